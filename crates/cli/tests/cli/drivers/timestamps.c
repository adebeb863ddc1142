// An OpenCL library that is the real one, except for its timestamps.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef int Query(void *event, unsigned name, size_t size, uint64_t *value, size_t *size_out);

int clGetEventProfilingInfo(void *event, unsigned name, size_t size, uint64_t *value, size_t *size_out) {
    Query *real = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetEventProfilingInfo");
    const int status = real(event, name, size, value, size_out);
    const char *fault = getenv("FAULT");
    if (!value) return status;
    if (!strcmp(fault, "zero")) *value = 0;
    if (!strcmp(fault, "backwards")) *value = UINT64_MAX - *value;
    if (!strcmp(fault, "slow")) *value /= 42;
    if (!strcmp(fault, "fast")) *value *= 42;
    return status;
}
