// A SIDE by SIDE filter over an n by n picture. `src` has a border, so its rows are SIDE - 1 longer.
// A work-item makes tile_y by tile_x pixels. With `staged`, a work-group first copies what it reads
// into local memory. With `unrolled`, the filter's rows are unrolled as well as its columns.
#define SIDE 9
#define GROUP_W (block_size_x * tile_x)
#define GROUP_H (block_size_y * tile_y)
#define PATCH_W (GROUP_W + SIDE - 1)
#define PATCH_H (GROUP_H + SIDE - 1)

__kernel void convolution(__global float *dst, __global const float *src, __constant float *weights, const int n) {
    const int x = get_local_id(0), y = get_local_id(1), pitch = n + SIDE - 1;
    const int left = get_group_id(0) * GROUP_W, top = get_group_id(1) * GROUP_H;

#if staged
    __local float patch[PATCH_H][PATCH_W];
    for (int at = y * block_size_x + x; at < PATCH_H * PATCH_W; at += block_size_x * block_size_y)
        patch[at / PATCH_W][at % PATCH_W] = src[(top + at / PATCH_W) * pitch + left + at % PATCH_W];
    barrier(CLK_LOCAL_MEM_FENCE);
#define PIXEL(row, column) patch[row][column]
#else
#define PIXEL(row, column) src[(top + (row)) * pitch + left + (column)]
#endif

    float sum[tile_y][tile_x] = {{0.0f}};
#if unrolled
#pragma unroll
#else
#pragma unroll 1
#endif
    for (int dy = 0; dy < SIDE; dy++)
#pragma unroll
        for (int dx = 0; dx < SIDE; dx++)
#pragma unroll
            for (int i = 0; i < tile_y; i++)
#pragma unroll
                for (int j = 0; j < tile_x; j++)
                    sum[i][j] += weights[dy * SIDE + dx] * PIXEL(y * tile_y + i + dy, j * block_size_x + x + dx);

#pragma unroll
    for (int i = 0; i < tile_y; i++)
#pragma unroll
        for (int j = 0; j < tile_x; j++)
            dst[(top + y * tile_y + i) * n + left + j * block_size_x + x] = sum[i][j];
}
