// round_trips SOURCE MIB COUNT: blocking uploads and downloads from pageable memory. Prints a digest on stdout,
// and the time that the copies took on stderr.
#include <time.h>

#include "common.h"

int main(int count, char **words)
{
    start(words[1]);
    const size_t bytes = (size_t)atoi(words[2]) << 20;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = filled(bytes / 4, 1, 0);
    char *host = memset(malloc(bytes), 1, bytes);
    struct timespec started, ended;
    clock_gettime(CLOCK_MONOTONIC, &started);
    for (int trip = 0; trip < atoi(words[3]); trip++) {
        OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, host, 0, NULL, NULL));
        OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 4, bytes - 4, host, 0, NULL, NULL));
    }
    clock_gettime(CLOCK_MONOTONIC, &ended);
    printf("%lx\n", digest(queue, buffer, bytes / 4, NULL));
    fprintf(stderr, "copies took %ld ns\n", (ended.tv_sec - started.tv_sec) * 1000000000 + ended.tv_nsec - started.tv_nsec);
}
