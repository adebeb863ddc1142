// Ways to use memory and lanes, for comparing `explain` with a profiler. Groups have 256 work-items.
#define I get_global_id(0)
#define L get_local_id(0)

__kernel void every_third(__global const float *x, __global float *y)
{
    y[I] = x[3 * I];
}

__kernel void gather(__global const float *x, __global float *y)
{
    y[I] = x[(int)(x[I] * 1000.0f)];
}

__kernel void tile_by_columns(__global const float *x, __global float *y)
{
    __local float tile[16][16];
    tile[L % 16][L / 16] = x[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[I] = tile[L / 16][L % 16];
}

__kernel void strided_reduction(__global const float *x, __global float *y)
{
    __local float sums[256];
    sums[L] = x[I];
    for (int step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const int at = 2 * step * L;
        if (at < 256)
            sums[at] += sums[at + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    y[I] = sums[0];
}

__kernel void uneven_loops(__global const float *x, __global float *y)
{
    float value = x[I];
    const int passes = (int)(value * 200.0f);
    for (int pass = 0; pass < passes; pass++)
        value = sqrt(value * value + 0.25f);
    y[I] = value;
}

__kernel void rare_branch(__global const float *x, __global float *y)
{
    float value = x[I];
    if (value < 0.2f)
        for (int pass = 0; pass < 100; pass++)
            value = sqrt(value * value + 0.25f);
    y[I] = value;
}
