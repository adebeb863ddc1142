// dst = the transpose of src, which has `rows` rows of `cols`. Both must be multiples of TILE.
//
// Copied directly, either the reads or the writes go down a column and waste most of each memory
// transaction. So a work-group reads a tile by rows, turns it in local memory, and writes by rows.

#define TILE 64
#define ROW_QUADS (TILE / 4)

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void transpose(__global const float *restrict src, __global float *restrict dst,
               const int rows, const int cols)
{
    // Without the spare float, a whole column would lie in one bank and be read one at a time.
    __local float tile[TILE][TILE + 1];

    // Groups that run together can share rows of dst (DOWN) or rows of src, but not both.
    const int id = get_local_id(0), group = get_group_id(0);
    const int row0 = TILE * (DOWN ? group % (rows / TILE) : group / (cols / TILE));
    const int col0 = TILE * (DOWN ? group / (rows / TILE) : group % (cols / TILE));
    src += (size_t)row0 * cols + col0;
    dst += (size_t)col0 * rows + row0;

    // Unrolled, so that several float4 loads are in flight at once.
#pragma unroll 4
    for (int i = 0; i < TILE * ROW_QUADS; i += GROUP) {
        const int y = (i + id) / ROW_QUADS, x = (i + id) % ROW_QUADS * 4;
        const float4 v = *(__global const float4 *)(src + y * cols + x);
        tile[y][x] = v.x;
        tile[y][x + 1] = v.y;
        tile[y][x + 2] = v.z;
        tile[y][x + 3] = v.w;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll 4
    for (int i = 0; i < TILE * ROW_QUADS; i += GROUP) {
        const int y = (i + id) / ROW_QUADS, x = (i + id) % ROW_QUADS * 4;
        *(__global float4 *)(dst + y * rows + x) =
            (float4)(tile[x][y], tile[x + 1][y], tile[x + 2][y], tile[x + 3][y]);
    }
}

__kernel void reference(__global const float *src, __global float *dst,
                        const int rows, const int cols)
{
    const size_t col = get_global_id(0), row = get_global_id(1);
    dst[col * rows + row] = src[row * cols + col];
}
