// An ordinary OpenCL program that knows nothing of clpace, and launches its kernel with a poor local size.
// Build it with: cc program.c -o program -l:libOpenCL.so.1
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 20, LAUNCHES = 20 };

static const char *SOURCE = "__kernel void grow(__global float *values) {\n"
                            "    const size_t i = get_global_id(0);\n"
                            "    values[i] = 0.5f * values[i] + 1.0f;\n"
                            "}\n";

static void check(cl_int status) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "OpenCL error %d\n", status);
    exit(1);
}

int main(void) {
    static float values[COUNT];
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status);
    cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, &status);
    check(status);
    check(clBuildProgram(program, 1, &device, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "grow", &status);
    check(status);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, &status);
    check(status);

    check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    const size_t global = COUNT, local = 1;
    for (int launch = 0; launch < LAUNCHES; launch++)
        check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    printf("The first value is %f\n", values[0]);
}
