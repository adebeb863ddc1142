// More of a pretended GPU. It logs each launch of `k`, and is reset by one whose groups are smaller than
// RESET_BELOW. Its kernels take only KERNEL_LIMIT work-items in a group.
#include <stdio.h>
#include <stdlib.h>

static int was_reset;

static size_t setting(const char *name) { return getenv(name) ? strtoul(getenv(name), NULL, 10) : 0; }

int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned axes, size_t *offset, size_t *global, size_t *local,
                           unsigned waits, void *events, void *event)
{
    char name[256] = "";
    size_t group = 1, items = 1;
    REAL(clGetKernelInfo)(kernel, 0x1190, sizeof name, name, NULL);
    for (unsigned axis = 0; axis < axes; axis++) {
        group *= local ? local[axis] : 1;
        items *= global[axis];
    }
    if (setting("KERNEL_LIMIT") && group > setting("KERNEL_LIMIT")) return -54;
    if (!strcmp(name, "k")) {
        FILE *log = fopen(getenv("LAUNCH_LOG"), "a");
        was_reset |= group < setting("RESET_BELOW");
        fprintf(log, "%s %zu %zu\n", was_reset ? "reset" : "ran", group, items);
        fclose(log);
    }
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, global, local, waits, events, event);
}

int clGetEventInfo(void *event, unsigned name, size_t size, int *value, size_t *written)
{
    const int status = REAL(clGetEventInfo)(event, name, size, value, written);
    if (was_reset && value && name == 0x11D3) *value = -5;
    return status;
}

int clGetKernelWorkGroupInfo(void *kernel, void *device, unsigned name, size_t size, size_t *value, size_t *written)
{
    const int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, name, size, value, written);
    if (value && name == 0x11B0 && setting("KERNEL_LIMIT")) *value = setting("KERNEL_LIMIT");
    return status;
}
