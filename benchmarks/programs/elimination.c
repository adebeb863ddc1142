// elimination SOURCE N: Gaussian elimination without pivoting, with two launches for each step. Prints the
// matrix's digest on stdout, and the kernels' time by their events on stderr.
#include "common.h"

int main(int count, char **words)
{
    start(words[1]);
    const int n = atoi(words[2]);
    cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    float *matrix = malloc(sizeof(float) * n * n);
    for (size_t i = 0; i < (size_t)n * n; i++)
        matrix[i] = i * 2654435761u % 1000 / 1000.0f + (i % (n + 1) == 0) * n;
    cl_mem a = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(float) * n * n, matrix, NULL), m = filled((size_t)n * n, 1, 0);
    cl_kernel kernels[] = {clCreateKernel(program, "multipliers", NULL), clCreateKernel(program, "subtract", NULL)};
    cl_event *events = malloc(sizeof(cl_event) * 2 * n);
    const size_t global[] = {n, n};
    for (int step = 0; step < n - 1; step++) {
        for (int which = 0; which < 2; which++) {
            SET(kernels[which], 0, m); SET(kernels[which], 1, a); SET(kernels[which], 2, n); SET(kernels[which], 3, step);
            OK(clEnqueueNDRangeKernel(queue, kernels[which], which + 1, NULL, global, NULL, 0, NULL, events + 2 * step + which));
        }
    }
    printf("%lx\n", digest(queue, a, (size_t)n * n, NULL));
    cl_ulong ns = 0, started, ended;
    for (int i = 0; i < 2 * (n - 1); i++) {
        OK(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_START, sizeof started, &started, NULL));
        OK(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, sizeof ended, &ended, NULL));
        ns += ended - started;
    }
    fprintf(stderr, "elimination took %lu ns\n", ns);
}
