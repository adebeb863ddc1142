// One thread launches `k(counts)`, which adds 1 to each of a prime number of counts. Another copies them
// through the same in-order queue, so that each copy has to show the same count at both ends.
#include <pthread.h>
#include <stdatomic.h>

#include "common.h"

enum { GLOBAL = 100003 };
static cl_command_queue queue;
static cl_mem counts;
static atomic_int done;
static int torn;

static void *watch(void *unused)
{
    static int copy[GLOBAL];
    while (!done) {
        cl_event read;
        OK(clEnqueueReadBuffer(queue, counts, CL_FALSE, 0, sizeof copy, copy, 0, NULL, &read));
        OK(clWaitForEvents(1, &read));
        OK(clReleaseEvent(read));
        torn += copy[0] != copy[GLOBAL - 1];
    }
    return unused;
}

int main(void)
{
    start("k.cl");
    queue = clCreateCommandQueue(context, device, 0, NULL);
    counts = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * GLOBAL, calloc(4, GLOBAL), NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    SET(kernel, 0, counts);
    pthread_t watcher;
    pthread_create(&watcher, NULL, watch, NULL);
    for (int i = 0; i < 2000; i++) {
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){GLOBAL}, &(size_t){1}, 0, NULL, NULL));
        OK(clFinish(queue));
    }
    done = 1;
    pthread_join(watcher, NULL);
    printf("%d torn, %lx\n", torn, digest(queue, counts, GLOBAL, NULL));
}
