// What a program can see of its own program and kernel. With CACHE set, it keeps its binary in that file.
#include "common.h"

static void load_or_save(const char *path)
{
    static unsigned char bytes[1 << 24];
    const unsigned char *binary = bytes;
    size_t size;
    FILE *file = fopen(path, "rb");
    if (file) {
        size = fread(bytes, 1, sizeof bytes, file);
        OK(clReleaseProgram(program));
        CHECK(program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL));
        OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
        return;
    }
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    CHECK((file = fopen(path, "wb")) && fwrite(bytes, 1, size, file) == size && !fclose(file));
}

int main(void)
{
    start("k.cl");
    if (getenv("CACHE"))
        load_or_save(getenv("CACHE"));
    cl_build_status status;
    cl_program own;
    cl_kernel kernel;
    char text[1000];
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, NULL));
    OK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    CHECK(status == CL_BUILD_SUCCESS && clBuildProgram(program, 0, NULL, NULL, NULL, NULL) == CL_INVALID_OPERATION);
    // The kernel keeps its program alive.
    OK(clReleaseProgram(program));
    OK(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof own, &own, NULL));
    OK(clGetProgramInfo(own, getenv("CACHE") ? CL_PROGRAM_KERNEL_NAMES : CL_PROGRAM_SOURCE, sizeof text, text, NULL));
    CHECK(own == program);

    const size_t global = 1 << 20, local = 1;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem out = filled(global, 1, 0);
    SET(kernel, 0, out);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
    printf("%s %lx\n", text, digest(queue, out, global, NULL));
    OK(clReleaseKernel(kernel));
    OK(clReleaseContext(context));
}
