// An OpenCL layer that stands for a driver which refuses some launches. Each refusal adds a line to
// refused.txt. With REFUSE=groups it refuses work-groups of more than one item. With REFUSE=remainders it
// refuses a local size for a launch that has an offset.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOT = 59 };
static __typeof__(clEnqueueNDRangeKernel) *real;

static cl_int own_call(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offset, const size_t *global,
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

#include "layer.h"
