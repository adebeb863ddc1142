// launch SOURCE GLOBAL LOCAL N KERNEL...: three launches of each `kernel(out, in, map, n)` on an out-of-order
// queue. Prints a digest of `out` after each kernel. LOCAL 0 is NULL. With ALIAS set, `in` is a part of `out`.
#include "common.h"

int main(int count, char **words)
{
    start(words[1]);
    const size_t global = atol(words[2]), local = atol(words[3]), len = getenv("LEN") ? (size_t)atol(getenv("LEN")) : global;
    const int n = atoi(words[4]);
    cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE, NULL);
    for (int word = 5; word < count; word++) {
        cl_mem out = filled(len, 1, 0), in = filled(len, 1, CL_MEM_HOST_NO_ACCESS), map = filled(global, 0, 0);
        if (getenv("ALIAS"))
            in = clCreateSubBuffer(out, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 4 * len}, NULL);
        cl_kernel kernel = clCreateKernel(program, words[word], NULL);
        SET(kernel, 0, out); SET(kernel, 1, in); SET(kernel, 2, map); SET(kernel, 3, n);
        // Nothing may run, and nothing may wait, until all is enqueued.
        cl_event events[4] = {clCreateUserEvent(context, NULL)};
        for (int i = 0; i < 3; i++)
            OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local ? &local : NULL, 1, events + i, events + i + 1));
        OK(clSetUserEventStatus(events[0], CL_COMPLETE));
        printf("%s %lx\n", words[word], digest(queue, out, len, events + 3));
        cl_ulong started, ended;
        OK(clGetEventProfilingInfo(events[3], CL_PROFILING_COMMAND_START, sizeof started, &started, NULL));
        OK(clGetEventProfilingInfo(events[3], CL_PROFILING_COMMAND_END, sizeof ended, &ended, NULL));
        fprintf(stderr, "%s took %lu ns\n", words[word], ended - started);
        for (int i = 0; i < 4; i++)
            OK(clReleaseEvent(events[i]));
    }
}
