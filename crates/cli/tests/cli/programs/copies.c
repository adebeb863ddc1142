// copies MODE: large blocking copies both ways, with a kernel between them. Prints a digest for each thread.
// The modes are `plain`, `threads` (two on one queue), `out-of-order`, `user-event` (one that another thread sets),
// and `callbacks` (which enqueue on the same queue).
#include "common.h"
#include <pthread.h>
#include <unistd.h>

enum { COUNT = 9 * 1024 * 1024 + 77, ROUNDS = 4 };
static cl_command_queue queue;
static int has_user_event, has_callbacks;
static _Atomic int callbacks_due;

static void enqueue_marker(cl_event event, cl_int status, void *data)
{
    CHECK(status == CL_COMPLETE && data == &queue);
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL));
    callbacks_due--;
}

static void *set_later(void *event)
{
    usleep(20000);
    // A command of this thread must get into the queue while the copy waits.
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL));
    OK(clSetUserEventStatus(event, CL_COMPLETE));
    return NULL;
}

static void *work(void *result)
{
    unsigned *host = malloc(4 * COUNT), *sum = result;
    const size_t global = COUNT;
    cl_mem buffer = filled(COUNT + 3, 0, 0);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    SET(kernel, 0, buffer);
    for (int round = 0; round < ROUNDS; round++) {
        cl_event gate, written, launched, read;
        pthread_t setter;
        if (has_user_event)
            CHECK(!pthread_create(&setter, NULL, set_later, gate = clCreateUserEvent(context, NULL)));
        // The upload has to send what this earlier read leaves in the host's memory.
        OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 4 * COUNT, host, has_user_event, has_user_event ? &gate : NULL, &read));
        OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 12, 4 * COUNT, host, 1, &read, &written));
        memset(host, 0, 4 * COUNT);
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 1, &written, &launched));
        if (has_callbacks) {
            callbacks_due++;
            OK(clSetEventCallback(launched, CL_COMPLETE, enqueue_marker, &queue));
        }
        OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4, 4 * COUNT, host, 1, &launched, &read));
        for (size_t i = 0; i < COUNT; i++)
            *sum = *sum * 1000003 + host[i];

        cl_command_type type;
        cl_ulong started, ended;
        OK(clGetEventInfo(read, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
        OK(clGetEventProfilingInfo(read, CL_PROFILING_COMMAND_START, sizeof started, &started, NULL));
        OK(clGetEventProfilingInfo(read, CL_PROFILING_COMMAND_END, sizeof ended, &ended, NULL));
        CHECK(type == CL_COMMAND_READ_BUFFER && started <= ended);
        CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 16, 4 * COUNT, host, 0, NULL, NULL) == CL_INVALID_VALUE);
        CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4 * COUNT, host, 1, NULL, NULL) == CL_INVALID_EVENT_WAIT_LIST);
        if (has_user_event)
            pthread_join(setter, NULL);
    }
    return NULL;
}

int main(int count, char **words)
{
    start("k.cl");
    has_user_event = !strcmp(words[1], "user-event");
    has_callbacks = !strcmp(words[1], "callbacks");
    const int order = strcmp(words[1], "out-of-order") ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    queue = clCreateCommandQueue(context, device, order | CL_QUEUE_PROFILING_ENABLE, NULL);
    const int threads = strcmp(words[1], "threads") ? 1 : 2;
    unsigned sums[2] = {0};
    pthread_t all[2];
    for (int i = 0; i < threads; i++)
        CHECK(!pthread_create(all + i, NULL, work, sums + i));
    for (int i = 0; i < threads; i++)
        pthread_join(all[i], NULL);
    while (callbacks_due)
        usleep(1000);
    printf("%x %x\n", sums[0], sums[1]);
}
