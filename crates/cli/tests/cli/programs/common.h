// What the traced programs share. Any failed call ends the program.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) do { if (!(condition)) { fprintf(stderr, "line %d: %s\n", __LINE__, #condition); exit(99); } } while (0)
#define OK(call) CHECK((call) == CL_SUCCESS)
#define SET(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof value, &value))

static cl_device_id device;
static cl_context context;
static cl_program program;

// On a GPU where CLPACE_DEVICE is `gpu`, and else on a CPU.
static void start(const char *path)
{
    const char *wanted = getenv("CLPACE_DEVICE");
    cl_platform_id platforms[8];
    cl_uint count;
    OK(clGetPlatformIDs(8, platforms, &count));
    for (cl_uint i = 0; i < count && !device; i++)
        clGetDeviceIDs(platforms[i], wanted && !strcmp(wanted, "gpu") ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU, 1, &device, NULL);
    CHECK(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));

    static char text[1 << 16];
    const char *source = text;
    FILE *file = fopen(path, "r");
    CHECK(file && fread(text, 1, sizeof text - 1, file));
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 1, &device, getenv("OPTIONS"), NULL, NULL));
}

// Floats in [0, 1), or else the numbers from count - 1 down.
static inline cl_mem filled(size_t count, int floats, cl_mem_flags flags)
{
    union { float number; int index; } *data = malloc(4 * count);
    for (size_t i = 0; i < count; i++)
        floats ? (data[i].number = i * 2654435761u % 1000 / 1000.0f) : (data[i].index = count - 1 - i);
    cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR | flags, 4 * count, data, NULL);
    free(data);
    CHECK(memory);
    return memory;
}

static inline unsigned long digest(cl_command_queue queue, cl_mem memory, size_t count, cl_event *after)
{
    unsigned *data = malloc(4 * count);
    unsigned long sum = 0;
    OK(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, 4 * count, data, after != NULL, after, NULL));
    for (size_t i = 0; i < count; i++)
        sum = sum * 1000003 + data[i];
    free(data);
    return sum;
}
