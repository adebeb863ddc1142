// For each line of "registers shared-bytes group-size", prints the groups that a multiprocessor holds.
#include <cstdio>
#include <cuda_occupancy.h>
#include <cuda_runtime.h>

int main() {
    cudaDeviceProp queried;
    if (cudaGetDeviceProperties(&queried, 0) != cudaSuccess) return 1;
    const cudaOccDeviceProp device(queried);
    const cudaOccDeviceState state;
    cudaOccFuncAttributes kernel;
    kernel.maxThreadsPerBlock = queried.maxThreadsPerBlock;
    int group;
    while (scanf("%d %zu %d", &kernel.numRegs, &kernel.sharedSizeBytes, &group) == 3) {
        cudaOccResult result;
        if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, group, 0)) return 1;
        printf("%d\n", result.activeBlocksPerMultiprocessor);
    }
}
