// An OpenCL library that defines FLAW as 1 on devices with several compute units, and as 0 on the others.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#define REAL(name) ((int (*)())dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), name))
#define CL_DEVICE_MAX_COMPUTE_UNITS 0x1002

int clBuildProgram(void *program, unsigned count, void **devices, const char *options, void *notify, void *data) {
    unsigned units = 0;
    char extended[4096];
    REAL("clGetDeviceInfo")(devices[0], CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    snprintf(extended, sizeof extended, "%s -DFLAW=%d", options, units > 1);
    return REAL("clBuildProgram")(program, count, devices, extended, notify, data);
}
