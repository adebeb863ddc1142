// The kernels that find a device's ceilings. FLOAT, DOUBLE, HALF and UINT are the vector types that suit
// it, and LOAD the one that it reads memory with.

// CHAINS independent multiply-adds hide their latency. Squaring keeps a compiler from merging the steps.
#define ARITHMETIC(name, Vector, Scalar, start)                                         \
    __kernel void name(__global Vector *out, const int rounds, const float constant_) { \
        const Vector c = (Vector)((Scalar)constant_);                                   \
        Vector x[CHAINS];                                                               \
        _Pragma("unroll") for (int i = 0; i < CHAINS; i++) x[i] = (Vector)((Scalar)(start)) + out[1]; \
        for (int round = 0; round < rounds; round++)                                    \
            _Pragma("unroll") for (int step = 0; step < STEPS; step++)                  \
                _Pragma("unroll") for (int i = 0; i < CHAINS; i++) x[i] = x[i] * x[i] + c; \
        _Pragma("unroll") for (int i = 1; i < CHAINS; i++) x[0] += x[i];                \
        if (get_global_id(0) == 0 || rounds < 0) out[0] = x[0];                         \
        else if (*(Scalar *)x == (Scalar)77) out[2] = x[0];                             \
    }

#define FRACTION (get_local_id(0) % 8 + i) / 64.0f
ARITHMETIC(fp32, FLOAT, float, FRACTION)
ARITHMETIC(int32, UINT, uint, get_local_id(0) + i)
#ifdef DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
ARITHMETIC(fp64, DOUBLE, double, FRACTION)
#endif
#ifdef HALF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
ARITHMETIC(fp16, HALF, half, FRACTION)
#endif

// A group reads one block. Its work-items take turns, which for a group of one is a plain stream.
__kernel void read_global(__global LOAD *out, __global const LOAD *data, const int rounds) {
    data += get_group_id(0) * get_local_size(0) * rounds * LOADS + get_local_id(0);
    LOAD sum = 0;
    for (int round = 0; round < rounds; round++, data += LOADS * get_local_size(0))
#pragma unroll
        for (int i = 0; i < LOADS; i++) sum ^= data[i * get_local_size(0)] + i;
    if (all(sum == (LOAD)77)) out[2] = sum;
}

__kernel void read_local(__global LOAD *out, const int rounds) {
    __local LOAD tile[TILE];
    for (int at = get_local_id(0); at < TILE; at += get_local_size(0)) tile[at] = out[1] + at;
    barrier(CLK_LOCAL_MEM_FENCE);
    LOAD sum = 0;
    for (int round = 0; round < rounds; round++) {
        __local const LOAD *row = tile + ((get_local_id(0) + round * LOADS) & (TILE / 2 - 1));
#pragma unroll
        for (int i = 0; i < LOADS; i++) sum += row[i];
    }
    if (all(sum == (LOAD)77)) out[2] = sum;
}

__kernel void nothing(__global uint *out) {}
