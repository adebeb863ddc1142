// An OpenCL layer that stands for a driver which refuses some launches. Each refusal adds a line to
// refused.txt. With REFUSE=groups it refuses work-groups of more than one item. With REFUSE=remainders it
// refuses a local size for a launch that has an offset.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ENQUEUE_SLOT = 59, MOST_SLOTS = 512 };
static void *table[MOST_SLOTS];
static __typeof__(clEnqueueNDRangeKernel) *real;

static cl_int enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offset, const size_t *global,
                      const size_t *local, cl_uint count, const cl_event *waits, cl_event *event)
{
    const int is_refused = strcmp(getenv("REFUSE"), "groups") ? local && offset && offset[0] : local && local[0] > 1;
    if (!is_refused)
        return real(queue, kernel, axes, offset, global, local, count, waits, event);
    FILE *log = fopen("refused.txt", "a");
    fputs("refused\n", log);
    fclose(log);
    return CL_OUT_OF_RESOURCES;
}

// A loader asks only for the version of the layers' interface.
cl_int clGetLayerInfo(cl_uint name, size_t size, cl_uint *value, size_t *needed)
{
    if (name != 0x4240) return CL_INVALID_VALUE;
    if (value) *value = 100;
    if (needed) *needed = sizeof *value;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, void *const *below, cl_uint *own_count, void ***own)
{
    real = below[ENQUEUE_SLOT];
    table[ENQUEUE_SLOT] = enqueue;
    *own_count = count;
    *own = table;
    return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint count, void *const *below, cl_uint *own_count, void ***own, const void *properties)
{
    return clInitLayer(count, below, own_count, own);
}

cl_int clDeinitLayer(void) { return CL_SUCCESS; }
