// Rung 5: vector loads and stores.
//
// Every load takes a turn that a multiply-add could have had, so this rung moves four floats at a
// time. A work-item's results become 4×4 quads, each fed by one float4 of A and one of B. Four
// rows of A must then be adjacent, so its tile is stored transposed.
//
// m, n and k must be multiples of TILE_M, TILE_N and TILE_K.

#define GROUP_X (TILE_N / ITEM_N)
#define GROUP_Y (TILE_M / ITEM_M)
#define GROUP (GROUP_X * GROUP_Y)

// The float4s that each work-item copies to the tiles.
#define A_COPIES (TILE_M / 4 * TILE_K / GROUP)
#define B_COPIES (TILE_N / 4 * TILE_K / GROUP)

// sum += s * v, for a float s and a float4 v.
#define ADD_SCALED(sum, s, v)   \
    sum.x = fma(s, v.x, sum.x); \
    sum.y = fma(s, v.y, sum.y); \
    sum.z = fma(s, v.z, sum.z); \
    sum.w = fma(s, v.w, sum.w)

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void gemm(__global const float *a, __global const float *b, __global float *c,
          const int m, const int n, const int k)
{
    // a_tile is written down its columns. The spare float4 puts each row in different banks.
    __local float4 a_tile[TILE_K][TILE_M / 4 + 1];
    __local float4 b_tile[TILE_K][TILE_N / 4];

    const int id = get_local_id(0);
    const int row0 = get_group_id(1) * TILE_M, col0 = get_group_id(0) * TILE_N;

    // Each run of four work-items covers 2×2 quads. It reads only two different float4s from
    // either tile, and a warp's shared reads are served together.
    const int x = id / 2 % GROUP_X, y = id / (2 * GROUP_X) * 2 + id % 2;

    // This work-item's first float4 in each tile, when copying.
    const int a_p = id % TILE_K, a_quad = id / TILE_K;
    const int b_p = id / (TILE_N / 4), b_quad = id % (TILE_N / 4);

    float4 sum[ITEM_M][ITEM_N / 4];
#pragma unroll
    for (int i = 0; i < ITEM_M; i++) {
#pragma unroll
        for (int j = 0; j < ITEM_N / 4; j++)
            sum[i][j].x = sum[i][j].y = sum[i][j].z = sum[i][j].w = 0.0f;
    }

    for (int k0 = 0; k0 < k; k0 += TILE_K) {
        // Gathering four rows transposes A. Neighbours lie along k, so the loads still coalesce.
#pragma unroll
        for (int i = 0; i < A_COPIES; i++) {
            const int quad = a_quad + i * (GROUP / TILE_K);
            __global const float *from = a + (row0 + 4 * quad) * k + k0 + a_p;
            float4 v;
            v.x = from[0];
            v.y = from[k];
            v.z = from[2 * k];
            v.w = from[3 * k];
            a_tile[a_p][quad] = v;
        }
#pragma unroll
        for (int i = 0; i < B_COPIES; i++) {
            const int p = b_p + i * (TILE_K / B_COPIES);
            b_tile[p][b_quad] = *(__global const float4 *)(b + (k0 + p) * n + col0 + 4 * b_quad);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
        for (int p = 0; p < TILE_K; p++) {
#pragma unroll
            for (int i = 0; i < ITEM_M / 4; i++) {
                const float4 u = a_tile[p][y + i * GROUP_Y];
#pragma unroll
                for (int j = 0; j < ITEM_N / 4; j++) {
                    const float4 v = b_tile[p][x + j * GROUP_X];
                    ADD_SCALED(sum[4 * i + 0][j], u.x, v);
                    ADD_SCALED(sum[4 * i + 1][j], u.y, v);
                    ADD_SCALED(sum[4 * i + 2][j], u.z, v);
                    ADD_SCALED(sum[4 * i + 3][j], u.w, v);
                }
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

#pragma unroll
    for (int i = 0; i < ITEM_M; i++) {
        const int row = row0 + 4 * (y + i / 4 * GROUP_Y) + i % 4;
#pragma unroll
        for (int j = 0; j < ITEM_N / 4; j++)
            *(__global float4 *)(c + row * n + col0 + 4 * (x + j * GROUP_X)) = sum[i][j];
    }
}
