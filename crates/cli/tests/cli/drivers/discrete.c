// An OpenCL layer under which each device seems to have memory of its own.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

enum { SLOT = 3 };
static __typeof__(clGetDeviceInfo) *real;

static cl_int own_call(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *needed)
{
    const cl_int status = real(device, name, size, value, needed);
    if (status == CL_SUCCESS && name == CL_DEVICE_HOST_UNIFIED_MEMORY && value)
        *(cl_bool *)value = CL_FALSE;
    return status;
}

#include "layer.h"
