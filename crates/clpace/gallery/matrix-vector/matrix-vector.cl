// y = A x, for a row-major A. cols must be a multiple of four.
//
// With a work-item for each row, neighbours would read addresses a whole row apart. Here a
// work-group shares a row, so that neighbours read adjacent float4s and their loads coalesce.
// GROUP = 1 suits a CPU, whose core wants to stream through the row alone.

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void matrix_vector(__global const float *restrict a, __global const float *restrict x,
                   __global float *restrict y, const int rows, const int cols)
{
    __local float sums[GROUP];

    const int id = get_local_id(0), quads = cols / 4;
    __global const float4 *a4 = (__global const float4 *)a + get_group_id(0) * quads;
    __global const float4 *x4 = (__global const float4 *)x;

    // Four independent sums keep four loads of A in flight. x is small and stays in the cache.
    float4 s0 = (float4)(0.0f), s1 = s0, s2 = s0, s3 = s0;
    int i = id;
    for (; i + 3 * GROUP < quads; i += 4 * GROUP) {
        s0 += a4[i] * x4[i];
        s1 += a4[i + GROUP] * x4[i + GROUP];
        s2 += a4[i + 2 * GROUP] * x4[i + 2 * GROUP];
        s3 += a4[i + 3 * GROUP] * x4[i + 3 * GROUP];
    }
    for (; i < quads; i += GROUP)
        s0 += a4[i] * x4[i];

    const float4 s = (s0 + s1) + (s2 + s3);
    sums[id] = (s.x + s.y) + (s.z + s.w);

    // Fold the upper half onto the lower until one sum is left.
    for (int active = GROUP / 2; active > 0; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < active)
            sums[id] += sums[id + active];
    }
    if (id == 0)
        y[get_group_id(0)] = sums[0];
}

// In double, so that the tolerance need only cover the fast kernel's rounding.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
__kernel void reference(__global const float *a, __global const float *x, __global float *y,
                        const int rows, const int cols)
{
    const size_t row = get_global_id(0);
    if (row >= rows)
        return;
    double sum = 0.0;
    for (int col = 0; col < cols; col++)
        sum += (double)a[row * cols + col] * x[col];
    y[row] = (float)sum;
}
