// Rung 4: tiles in registers.
//
// Each work-item now keeps ITEM_M×ITEM_N sums. For each step along k it reads ITEM_M values of A
// and ITEM_N of B, and multiplies every pair. At 8×8 that is 16 local reads for 64 multiply-adds,
// where rung 3 needed 128. The group's tile grows to TILE_M×TILE_N, which saves global loads too.
//
// m, n and k must be multiples of TILE_M, TILE_N and TILE_K.

#define GROUP_X (TILE_N / ITEM_N)
#define GROUP_Y (TILE_M / ITEM_M)
#define GROUP (GROUP_X * GROUP_Y)

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void gemm(__global const float *a, __global const float *b, __global float *c,
          const int m, const int n, const int k)
{
    __local float a_tile[TILE_M][TILE_K];
    __local float b_tile[TILE_K][TILE_N];

    const int id = get_local_id(0);
    const int row0 = get_group_id(1) * TILE_M, col0 = get_group_id(0) * TILE_N;

    // A work-item's columns lie GROUP_X apart, so that neighbours read different banks of b_tile
    // and write consecutive elements of C.
    const int x = id % GROUP_X, y = id / GROUP_X;

    // An array stays in registers only if every index is a constant, so its loops are unrolled.
    float sum[ITEM_M][ITEM_N] = {{0.0f}};

    for (int k0 = 0; k0 < k; k0 += TILE_K) {
        // The tiles have more elements than the group has work-items, so each copies several.
#pragma unroll
        for (int i = 0; i < TILE_M * TILE_K / GROUP; i++) {
            const int row = id / TILE_K + i * (GROUP / TILE_K), p = id % TILE_K;
            a_tile[row][p] = a[(row0 + row) * k + k0 + p];
        }
#pragma unroll
        for (int i = 0; i < TILE_K * TILE_N / GROUP; i++) {
            const int p = id / TILE_N + i * (GROUP / TILE_N), col = id % TILE_N;
            b_tile[p][col] = b[(k0 + p) * n + col0 + col];
        }
        barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
        for (int p = 0; p < TILE_K; p++) {
#pragma unroll
            for (int i = 0; i < ITEM_M; i++) {
#pragma unroll
                for (int j = 0; j < ITEM_N; j++) // The compiler reads each value only once.
                    sum[i][j] += a_tile[y + i * GROUP_Y][p] * b_tile[p][x + j * GROUP_X];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

#pragma unroll
    for (int i = 0; i < ITEM_M; i++) {
#pragma unroll
        for (int j = 0; j < ITEM_N; j++)
            c[(row0 + y + i * GROUP_Y) * n + col0 + x + j * GROUP_X] = sum[i][j];
    }
}
