// tiny SOURCE LAUNCHES LOCAL: launches `tiny` back to back, and prints the cost of each and the peak memory.
#include <sys/resource.h>
#include <time.h>

#include "common.h"

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int count, char **words)
{
    start(words[1]);
    const long launches = atol(words[2]);
    const size_t global = 4096, local = atol(words[3]);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel kernel = clCreateKernel(program, "tiny", NULL);
    cl_mem out = filled(global, 1, 0);
    SET(kernel, 0, out);
    double started = 0;
    for (long i = -1000; i < launches; i++) {
        // A driver's own queue would otherwise grow without end.
        if (i % 10000 == 0)
            OK(clFinish(queue));
        if (i == 0)
            started = now();
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
    }
    OK(clFinish(queue));
    const double ns = (now() - started) / launches;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("{\"ns\": %.1f, \"peak_kib\": %ld}\n", ns, usage.ru_maxrss);
}
