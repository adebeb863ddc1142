// suite_host SOURCE KERNEL LAUNCHES GLOBAL LOCAL ARGUMENT...: an ordinary host program for any plain kernel.
// Sizes are written 64x64, and a local size of 0 is left to the driver. An argument is `TYPE=VALUE` or, for a
// buffer, `TYPE*BYTES`. Prints a digest on stdout, and the time that the kernels took on stderr.
#include "common.h"

static cl_uint read_sizes(char *text, size_t *sizes)
{
    cl_uint axes = 0;
    for (char *word = strtok(text, "x"); word; word = strtok(NULL, "x"))
        sizes[axes++] = atol(word);
    return axes;
}

static cl_mem buffer_of(const char *argument, size_t bytes)
{
    if (strncmp(argument, "double", 6))
        return filled(bytes / 4, 1, 0);
    double *data = malloc(bytes);
    for (size_t i = 0; i < bytes / 8; i++)
        data[i] = i * 2654435761u % 100003 / 100003.0;
    cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, data, NULL);
    free(data);
    return memory;
}

static void set_value(cl_kernel kernel, int index, const char *argument)
{
    const double wide = atof(strchr(argument, '=') + 1);
    const float narrow = wide;
    const int whole = wide;
    if (!strncmp(argument, "double", 6))
        SET(kernel, index, wide);
    else if (!strncmp(argument, "float", 5))
        SET(kernel, index, narrow);
    else
        SET(kernel, index, whole);
}

int main(int count, char **words)
{
    start(words[1]);
    cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_kernel kernel = clCreateKernel(program, words[2], NULL);
    size_t global[3], local[3], bytes[32] = {0};
    const cl_uint axes = read_sizes(words[4], global);
    read_sizes(words[5], local);
    cl_mem buffers[32];
    for (int index = 0; index < count - 6; index++) {
        const char *argument = words[6 + index], *star = strchr(argument, '*');
        if (star) {
            buffers[index] = buffer_of(argument, bytes[index] = atol(star + 1));
            SET(kernel, index, buffers[index]);
        } else {
            set_value(kernel, index, argument);
        }
    }
    cl_ulong total = 0, started, ended, sum = 0;
    for (int launch = 0; launch < atoi(words[3]); launch++) {
        cl_event event;
        OK(clEnqueueNDRangeKernel(queue, kernel, axes, NULL, global, local[0] ? local : NULL, 0, NULL, &event));
        OK(clWaitForEvents(1, &event));
        OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof started, &started, NULL));
        OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof ended, &ended, NULL));
        total += ended - started;
        clReleaseEvent(event);
    }
    for (int index = 0; index < count - 6; index++)
        sum = sum * 31 + (bytes[index] ? digest(queue, buffers[index], bytes[index] / 4, NULL) : 0);
    printf("%lx\n", sum);
    fprintf(stderr, "kernels took %lu ns\n", total);
}
