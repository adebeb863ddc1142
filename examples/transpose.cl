// Transposes a matrix through a tile in local memory, so that reads and writes both run along rows.
// A work-group is TILE wide and ROWS high. PADDING shifts each row of the tile to other memory banks.
__kernel void transpose(__global const float *src, __global float *dst, const int width, const int height) {
    __local float tile[TILE][TILE + PADDING];
    const int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    const int x = get_local_id(0);

    for (int y = get_local_id(1); y < TILE; y += ROWS)
        tile[y][x] = src[(top + y) * width + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int y = get_local_id(1); y < TILE; y += ROWS)
        dst[(left + y) * height + top + x] = tile[x][y];
}
