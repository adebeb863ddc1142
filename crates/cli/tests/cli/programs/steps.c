// steps N FIRST LAST SHRINK: `k(out, in, n, t)` for each t, over N x N work-items and SHRINK fewer rows each
// time. With ALIAS set, the last launch has one buffer for both. With WIDER set, `n` is N + 1.
// Prints a digest of `out`.
#include "common.h"

int main(int count, char **words)
{
    start("k.cl");
    const int n = atoi(words[1]), first = atoi(words[2]), last = atoi(words[3]), shrink = atoi(words[4]);
    const int pitch = n + (getenv("WIDER") != NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem out = filled(n * n, 1, 0), in = filled(n * n, 1, 0);
    for (int t = first; t <= last; t++) {
        const size_t global[] = {n, n - shrink * t}, local[] = {8, 1};
        cl_kernel kernel = clCreateKernel(program, "k", NULL);
        cl_mem from = getenv("ALIAS") && t == last ? out : in;
        SET(kernel, 0, out); SET(kernel, 1, from); SET(kernel, 2, pitch); SET(kernel, 3, t);
        OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL));
        OK(clReleaseKernel(kernel));
    }
    printf("%lx\n", digest(queue, out, n * n, NULL));
}
