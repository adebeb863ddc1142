// Keeps LIVE values in registers and FLOATS in local memory.
__kernel void pressure(__global float *x, const int rounds) {
    __local float tile[FLOATS];
    for (int at = get_local_id(0); at < FLOATS; at += get_local_size(0)) tile[at] = at;
    barrier(CLK_LOCAL_MEM_FENCE);
    x += get_global_id(0) * LIVE;
    float live[LIVE];
#pragma unroll
    for (int i = 0; i < LIVE; i++) live[i] = x[i];
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < LIVE; i++) live[i] = 0.5f * live[i] * live[(i + 1) % LIVE];
#pragma unroll
    for (int i = 0; i < LIVE; i++) x[i] = live[i] + tile[(get_local_id(0) + 1) % FLOATS];
}
