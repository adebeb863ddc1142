// Rung 6: double buffering.
//
// Rung 5 waits for each slice of A and B before it multiplies. Here the next slice is on its way
// from global memory while this one is multiplied, and lands in a second pair of tiles. Nobody is
// reading that pair, so one barrier for each slice is enough. Registers get the same treatment:
// the operands of the next step along k are read before the products of this one.
//
//     global memory --FETCH--> a_next, b_next --STASH--> tiles --READ--> u, v --MULTIPLY--> sum
//
// This rung takes any m, n and k, at almost no cost to its loop. The one short slice of k goes
// first. Rows and columns beyond the edge are computed from whatever is safe to load, and dropped.

#define GROUP_X (TILE_N / ITEM_N)
#define GROUP_Y (TILE_M / ITEM_M)
#define GROUP (GROUP_X * GROUP_Y)

// The float4s that each work-item copies to the tiles, and how far apart they lie.
#define A_COPIES (TILE_M / 4 * TILE_K / GROUP)
#define B_COPIES (TILE_N / 4 * TILE_K / GROUP)
#define A_STRIDE (GROUP / TILE_K)
#define B_STRIDE (TILE_K / B_COPIES)

// `#pragma unroll`, in the form that a macro can hold.
#define UNROLL _Pragma("unroll")

#define CLEAR(v) v.x = v.y = v.z = v.w = 0.0f

// sum += s * v, for a float s and a float4 v.
#define ADD_SCALED(sum, s, v)   \
    sum.x = fma(s, v.x, sum.x); \
    sum.y = fma(s, v.y, sum.y); \
    sum.z = fma(s, v.z, sum.z); \
    sum.w = fma(s, v.w, sum.w)

// Gathers one column of four rows, which transposes A and needs no alignment.
#define FETCH_A(i)                     \
    {                                  \
        a_next[i].x = a[a_rows[i][0]]; \
        a_next[i].y = a[a_rows[i][1]]; \
        a_next[i].z = a[a_rows[i][2]]; \
        a_next[i].w = a[a_rows[i][3]]; \
    }

// Loads four columns of B, or as many as there are, at any alignment.
#define FETCH_B(i)                                         \
    {                                                      \
        __global const float *from = b + i * B_STRIDE * n; \
        b_next[i].x = from[0];                             \
        if (b_cols > 1) b_next[i].y = from[1];             \
        if (b_cols > 2) b_next[i].z = from[2];             \
        if (b_cols > 3) b_next[i].w = from[3];             \
    }

// Stores the fetched slice in one pair of tiles.
#define STASH(pair)                                           \
    UNROLL for (int i = 0; i < A_COPIES; i++)                 \
        a_tile[pair][a_p][a_quad + i * A_STRIDE] = a_next[i]; \
    UNROLL for (int i = 0; i < B_COPIES; i++)                 \
        b_tile[pair][b_p + i * B_STRIDE][b_quad] = b_next[i]

// Reads the operands of step p. Even and odd steps have their own registers.
#define READ(pair, p)                                     \
    UNROLL for (int i = 0; i < ITEM_M / 4; i++)           \
        u[(p) % 2][i] = a_tile[pair][p][y + i * GROUP_Y]; \
    UNROLL for (int j = 0; j < ITEM_N / 4; j++)           \
        v[(p) % 2][j] = b_tile[pair][p][x + j * GROUP_X]

// Adds the products of step p, one row of results at a time.
#define MULTIPLY_ROW(row, s, p) \
    UNROLL for (int j = 0; j < ITEM_N / 4; j++) { ADD_SCALED(sum[row][j], s, v[(p) % 2][j]); }
#define MULTIPLY(p)                                 \
    UNROLL for (int i = 0; i < ITEM_M / 4; i++) {   \
        MULTIPLY_ROW(4 * i + 0, u[(p) % 2][i].x, p) \
        MULTIPLY_ROW(4 * i + 1, u[(p) % 2][i].y, p) \
        MULTIPLY_ROW(4 * i + 2, u[(p) % 2][i].z, p) \
        MULTIPLY_ROW(4 * i + 3, u[(p) % 2][i].w, p) \
    }

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void gemm(__global const float *restrict a, __global const float *restrict b,
          __global float *restrict c, const int m, const int n, const int k)
{
    __local float4 a_tile[2][TILE_K][TILE_M / 4 + 1];
    __local float4 b_tile[2][TILE_K][TILE_N / 4];

    // The work is shared out as in rung 5.
    const int id = get_local_id(0);
    const int row0 = get_group_id(1) * TILE_M, col0 = get_group_id(0) * TILE_N;
    const int x = id / 2 % GROUP_X, y = id / (2 * GROUP_X) * 2 + id % 2;
    const int a_p = id % TILE_K, a_quad = id / TILE_K;
    const int b_p = id / (TILE_N / 4), b_quad = id % (TILE_N / 4);

    // Edges are settled once. A row beyond A becomes its last, and a quad beyond B its first.
    int a_rows[A_COPIES][4];
    UNROLL for (int i = 0; i < A_COPIES; i++) {
        UNROLL for (int r = 0; r < 4; r++)
            a_rows[i][r] = min(row0 + 4 * (a_quad + i * A_STRIDE) + r, m - 1) * k;
    }
    const int b_col = col0 + 4 * b_quad < n ? col0 + 4 * b_quad : 0;
    const int b_cols = n - b_col;
    const bool aligned = n % 4 == 0; // Every row of B starts on a float4.

    // From here on, a and b point at this work-item's part of the slice to fetch.
    a += a_p;
    b += b_p * n + b_col;

    float4 a_next[A_COPIES], b_next[B_COPIES];
    float4 u[2][ITEM_M / 4], v[2][ITEM_N / 4];
    float4 sum[ITEM_M][ITEM_N / 4];
    UNROLL for (int i = 0; i < ITEM_M; i++) {
        UNROLL for (int j = 0; j < ITEM_N / 4; j++)
            CLEAR(sum[i][j]);
    }

    // The first slice takes the remainder of k, padded with zeros, so that all others are whole.
    const int first = (k - 1) % TILE_K + 1;
    UNROLL for (int i = 0; i < A_COPIES; i++) {
        CLEAR(a_next[i]);
        if (a_p < first)
            FETCH_A(i)
    }
    UNROLL for (int i = 0; i < B_COPIES; i++) {
        CLEAR(b_next[i]);
        if (b_p + i * B_STRIDE < first)
            FETCH_B(i)
    }
    a += first;
    b += first * n;

    int pair = 0;
    STASH(pair);
    barrier(CLK_LOCAL_MEM_FENCE);
    READ(pair, 0);

    for (int fetched = first; fetched <= k; fetched += TILE_K) {
        // These loads only start here. Nothing waits for them until STASH.
        if (fetched < k) {
            UNROLL for (int i = 0; i < A_COPIES; i++)
                FETCH_A(i)
            if (aligned) {
                UNROLL for (int i = 0; i < B_COPIES; i++)
                    b_next[i] = *(__global const float4 *)(b + i * B_STRIDE * n);
            } else {
                UNROLL for (int i = 0; i < B_COPIES; i++)
                    FETCH_B(i)
            }
        }
        a += TILE_K;
        b += TILE_K * n;

        UNROLL for (int p = 0; p < TILE_K - 1; p++) {
            READ(pair, p + 1);
            MULTIPLY(p);
        }

        // The tiles swap one step early, so that the last products hide the next slice's first read.
        pair ^= 1;
        STASH(pair);
        barrier(CLK_LOCAL_MEM_FENCE);
        READ(pair, 0);
        MULTIPLY(TILE_K - 1);
    }

    UNROLL for (int i = 0; i < ITEM_M; i++) {
        const int row = row0 + 4 * (y + i / 4 * GROUP_Y) + i % 4;
        UNROLL for (int j = 0; j < ITEM_N / 4; j++) {
            const int col = col0 + 4 * (x + j * GROUP_X);
            if (row < m && col < n) {
                __global float *to = c + row * n + col;
                to[0] = sum[i][j].x;
                if (col + 1 < n) to[1] = sum[i][j].y;
                if (col + 2 < n) to[2] = sum[i][j].z;
                if (col + 3 < n) to[3] = sum[i][j].w;
            }
        }
    }
}
