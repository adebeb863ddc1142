// Rung 7: the same ideas, shaped for a CPU.
//
// A core runs a group's work-items one after another, so barriers only cost time, and local memory
// is ordinary memory. Here a group is a single work-item that does what a BLAS library does. It
// owns a strip of C, TILE_M rows by VECTORS float16s, and keeps ROWS×VECTORS sums in vector
// registers: 4×4 fills half of the 32 that AVX-512 has. The cache takes the place of local memory.
//
// This rung takes any m, n and k. It is not for GPUs: a work-item holds up to 256 KiB of B.

#define TILE_N (16 * VECTORS)

// Loads up to 16 floats, and gives zeros for the rest. `count` may be negative.
static inline float16 load_some(__global const float *from, const int count)
{
    if (count >= 16)
        return vload16(0, from);
    float lanes[16] = {0.0f};
#pragma unroll 1
    for (int i = 0; i < count; i++)
        lanes[i] = from[i];
    return vload16(0, lanes);
}

// Stores up to 16 floats.
static inline void store_some(const float16 value, __global float *to, const int count)
{
    if (count >= 16) {
        vstore16(value, 0, to);
        return;
    }
    float lanes[16];
    vstore16(value, 0, lanes);
#pragma unroll 1
    for (int i = 0; i < count; i++)
        to[i] = lanes[i];
}

__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void gemm(__global const float *restrict a, __global const float *restrict b,
          __global float *restrict c, const int m, const int n, const int k)
{
    // Strips run along the first dimension, so consecutive groups find their rows of A in the cache.
    const int col0 = get_global_id(0) * TILE_N, cols = n - col0;
    const int row0 = get_global_id(1) * TILE_M, row_end = min(row0 + TILE_M, m);

    float16 panel[TILE_K][VECTORS];

    for (int k0 = 0; k0 < k; k0 += TILE_K) {
        const int depth = min(TILE_K, k - k0);

        // Rows of B lie far apart, often in the same few cache sets. A packed copy stays in the
        // cache for the whole strip, and its zero padding keeps the edge out of the inner loop.
        for (int p = 0; p < depth; p++) {
#pragma unroll
            for (int j = 0; j < VECTORS; j++)
                panel[p][j] = load_some(b + (k0 + p) * n + col0 + 16 * j, cols - 16 * j);
        }

        for (int row = row0; row < row_end; row += ROWS) {
            // A row beyond the strip repeats its last, and is never stored.
            __global const float *a_rows[ROWS];
            float16 sum[ROWS][VECTORS];
#pragma unroll
            for (int i = 0; i < ROWS; i++) {
                a_rows[i] = a + min(row + i, row_end - 1) * k + k0;
#pragma unroll
                for (int j = 0; j < VECTORS; j++)
                    sum[i][j] = 0.0f;
            }

            // ROWS + VECTORS loads feed ROWS × VECTORS independent multiply-adds.
            for (int p = 0; p < depth; p++) {
#pragma unroll
                for (int i = 0; i < ROWS; i++) {
#pragma unroll
                    for (int j = 0; j < VECTORS; j++)
                        sum[i][j] += a_rows[i][p] * panel[p][j];
                }
            }

            // C holds the total of the earlier panels.
#pragma unroll
            for (int i = 0; i < ROWS; i++) {
#pragma unroll
                for (int j = 0; j < VECTORS; j++) {
                    if (row + i < row_end) {
                        __global float *to = c + (row + i) * n + col0 + 16 * j;
                        if (k0 > 0)
                            sum[i][j] += load_some(to, cols - 16 * j);
                        store_some(sum[i][j], to, cols - 16 * j);
                    }
                }
            }
        }
    }
}
