// The sum of n floats, as one partial sum for each CHUNK of them.
//
// Work-groups cannot wait for one another, so each sums its own chunk and the host adds the few
// results. Nearly all the adding happens in registers; local memory only joins the work-items'
// totals. GROUP = 1 suits a CPU, whose core wants to stream through the chunk alone.

#define QUADS (CHUNK / 4)

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void reduction(__global const float *restrict src, __global float *restrict partial, const int n)
{
    __local float sums[GROUP];

    const int id = get_local_id(0), start = get_group_id(0) * CHUNK;
    __global const float4 *src4 = (__global const float4 *)(src + start);

    // Neighbours read adjacent float4s, so their loads coalesce. Memory is slow to answer, so each
    // work-item asks for several before it needs the first.
    float4 s0 = (float4)(0.0f), s1 = s0, s2 = s0, s3 = s0;
    if (n - start >= CHUNK) {
#pragma unroll 2
        for (int i = 0; i < QUADS; i += 4 * GROUP) {
            s0 += src4[i + id];
            s1 += src4[i + id + GROUP];
            s2 += src4[i + id + 2 * GROUP];
            s3 += src4[i + id + 3 * GROUP];
        }
    } else {
        // Only the last group can be short, so only it pays for bounds checks.
        for (int i = id; i < (n - start) / 4; i += GROUP)
            s0 += src4[i];
        for (int i = n / 4 * 4 + id; i < n; i += GROUP)
            s1.x += src[i];
    }

    const float4 s = (s0 + s1) + (s2 + s3);
    sums[id] = (s.x + s.y) + (s.z + s.w);

    // Fold the upper half onto the lower until one sum is left.
    for (int active = GROUP / 2; active > 0; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < active)
            sums[id] += sums[id + active];
    }
    if (id == 0)
        partial[get_group_id(0)] = sums[0];
}

// One work-item for each chunk, in double so that it does not drift.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
__kernel void reference(__global const float *src, __global float *partial, const int n)
{
    const int first = get_global_id(0) * CHUNK;
    if (first >= n)
        return;
    double sum = 0.0;
    for (int i = first; i < n && i - first < CHUNK; i++)
        sum += src[i];
    partial[get_global_id(0)] = (float)sum;
}
