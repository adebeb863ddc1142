// Rung 3: tiles in local memory.
//
// A work-group computes a TILE×TILE square of C, in which each element of A and B is needed TILE
// times. So the group walks along k, copies one square of each matrix to local memory, and
// multiplies from there. Global loads fall by a factor of TILE, but each multiply-add still reads
// two floats from local memory.
//
// m, n and k must be multiples of TILE.

__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void gemm(__global const float *a, __global const float *b, __global float *c,
          const int m, const int n, const int k)
{
    __local float a_tile[TILE][TILE];
    __local float b_tile[TILE][TILE];

    const int x = get_local_id(0), col = get_global_id(0);
    const int y = get_local_id(1), row = get_global_id(1);

    float sum = 0.0f;
    for (int k0 = 0; k0 < k; k0 += TILE) {
        a_tile[y][x] = a[row * k + k0 + x];
        b_tile[y][x] = b[(k0 + y) * n + col];
        barrier(CLK_LOCAL_MEM_FENCE); // The tiles are whole before anyone reads them.

#pragma unroll
        for (int p = 0; p < TILE; p++)
            sum += a_tile[y][p] * b_tile[p][x];
        barrier(CLK_LOCAL_MEM_FENCE); // Everyone has finished before they are overwritten.
    }
    c[row * n + col] = sum;
}
