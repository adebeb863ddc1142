// Repeatable data, a digest of every bit of a result, and a queue on the first device.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

inline std::vector<float> random_floats(size_t count) {
    static std::minstd_rand random(1);
    std::vector<float> values(count);
    for (float &value : values) value = float(random()) / float(random.max()) - 0.5f;
    return values;
}

inline void print_digest(const std::vector<float> &values) {
    uint64_t digest = 14695981039346656037u;
    auto bytes = reinterpret_cast<const unsigned char *>(values.data());
    for (size_t i = 0; i < values.size() * sizeof(float); i++) digest = (digest ^ bytes[i]) * 1099511628211u;
    std::printf("digest %016llx\n", static_cast<unsigned long long>(digest));
}

inline void check(int status) {
    if (status == 0) return;
    std::fprintf(stderr, "error %d\n", status);
    std::exit(1);
}

struct Device {
    cl_context context;
    cl_command_queue queue;

    Device() {
        cl_platform_id platform;
        cl_device_id device;
        check(clGetPlatformIDs(1, &platform, nullptr));
        check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
        context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
        queue = clCreateCommandQueue(context, device, 0, nullptr);
    }

    cl_mem upload(std::vector<float> values) const {
        cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
        return clCreateBuffer(context, flags, values.size() * sizeof(float), values.data(), nullptr);
    }

    std::vector<float> download(cl_mem buffer, size_t count) const {
        std::vector<float> values(count);
        check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof(float), values.data(), 0, nullptr, nullptr));
        return values;
    }
};
