// C = A B for square matrices. A work-item holds tile_y by tile_x results in registers, and a work-group
// passes `depth` columns of A and rows of B through local memory at a time.
#define GROUP_W (block_size_x * tile_x)
#define GROUP_H (block_size_y * tile_y)

__kernel void matmul(__global float *c, __global const float *a, __global const float *b, const int n) {
    __local float a_part[GROUP_H][depth], b_part[depth][GROUP_W];
    const int x = get_local_id(0), y = get_local_id(1), item = y * block_size_x + x;
    const int left = get_group_id(0) * GROUP_W, top = get_group_id(1) * GROUP_H;
    float sum[tile_y][tile_x] = {{0.0f}};

    for (int start = 0; start < n; start += depth) {
        for (int at = item; at < GROUP_H * depth; at += block_size_x * block_size_y)
            a_part[at / depth][at % depth] = a[(top + at / depth) * n + start + at % depth];
        for (int at = item; at < depth * GROUP_W; at += block_size_x * block_size_y)
            b_part[at / GROUP_W][at % GROUP_W] = b[(start + at / GROUP_W) * n + left + at % GROUP_W];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int k = 0; k < depth; k++)
#pragma unroll
            for (int row = 0; row < tile_y; row++)
#pragma unroll
                for (int column = 0; column < tile_x; column++)
                    sum[row][column] += a_part[y + row * block_size_y][k] * b_part[k][x + column * block_size_x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int row = 0; row < tile_y; row++)
        for (int column = 0; column < tile_x; column++)
            c[(top + y + row * block_size_y) * n + left + x + column * block_size_x] = sum[row][column];
}
