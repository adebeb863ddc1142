// Prints what a program could notice a tracer by, launches `k` 5,000 times from four threads with a queue
// each, and ends with code 7, or by aborting if it has an argument.
#include <pthread.h>
#include <unistd.h>

#include "common.h"

static void *launch(void *unused)
{
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem out = filled(64, 1, 0);
    SET(kernel, 0, out);
    for (int i = 0; i < 1250; i++)
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){64}, &(size_t){8}, 0, NULL, NULL));
    digest(queue, out, 64, NULL);
    return unused;
}

int main(int count, char **words)
{
    start("k.cl");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, 0, 0}, NULL);
    cl_ulong flags, list[8] = {0}, stamp;
    size_t size;
    OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
    OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size));
    printf("flags %lu, list %zu %lu %lu\n", flags, size, list[0], list[1]);

    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_event gate = clCreateUserEvent(context, NULL), event;
    printf("unset %d\n", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){64}, NULL, 0, NULL, &event));
    cl_mem out = filled(64, 1, 0);
    SET(kernel, 0, out);
    printf("no sizes %d\n", clEnqueueNDRangeKernel(queue, kernel, 0, NULL, NULL, NULL, 0, NULL, NULL));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){64}, NULL, 1, &gate, &event));
    cl_uint references;
    OK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &event));
    printf("references %u, profiling %d\n", references, clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof stamp, &stamp, NULL));

    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(threads + i, NULL, launch, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    fflush(stdout);
    if (count > 1)
        abort();
    return 7;
}
