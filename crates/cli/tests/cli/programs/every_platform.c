// Launches one kernel five times on each platform, and prints the number of launches.
#include "common.h"

int main(void)
{
    const char *source = "kernel void k(global float *out) { out[get_global_id(0)] = 1; }";
    const size_t global = 64;
    cl_platform_id platforms[8];
    cl_uint count;
    int launches = 0;
    OK(clGetPlatformIDs(8, platforms, &count));
    for (cl_uint i = 0; i < count; i++) {
        OK(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL));
        CHECK(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
        program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        OK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
        cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
        cl_kernel kernel = clCreateKernel(program, "k", NULL);
        cl_mem out = filled(global, 1, 0);
        SET(kernel, 0, out);
        for (int pass = 0; pass < 5; pass++, launches++)
            OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL, NULL));
        OK(clFinish(queue));
    }
    printf("%d\n", launches);
}
