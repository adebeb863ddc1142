// OpenMP's ladder for C = A * B. All three are row-major: A is m by k, B is k by n and C is m by n.

#include <stdlib.h>
#include <string.h>

// Rung 1: the definition. The inner loop walks down a column of B, a cache line for each element,
// and each addition waits for the one before it.
void naive(const float *a, const float *b, float *c, int m, int n, int k)
{
    for (size_t i = 0; i < (size_t)m; i++) {
        for (size_t j = 0; j < (size_t)n; j++) {
            float sum = 0.0f;
            for (size_t p = 0; p < (size_t)k; p++)
                sum += a[i * k + p] * b[p * n + j];
            c[i * n + j] = sum;
        }
    }
}

// Rung 2: the inner loops change places, and threads share the rows. The inner loop now runs along
// rows of B and C, so it vectorizes, but each row of C still reads the whole of B.
void reordered(const float *a, const float *b, float *c, int m, int n, int k)
{
    #pragma omp parallel for
    for (size_t i = 0; i < (size_t)m; i++) {
        float *row = c + i * n;
        memset(row, 0, n * sizeof(float));
        for (size_t p = 0; p < (size_t)k; p++) {
            const float scale = a[i * k + p];
            #pragma omp simd
            for (size_t j = 0; j < (size_t)n; j++)
                row[j] += scale * b[p * n + j];
        }
    }
}

// Rung 3: packed panels and a tile of C in registers.
//
// The tile is MR rows of VECTORS vectors. It takes 24 of AVX-512's 32 registers, or 12 of AVX's 16,
// and leaves the rest for a row of B and an element of A.
#if defined(__AVX512F__)
enum { WIDTH = 16, VECTORS = 4 };
#elif defined(__AVX__)
enum { WIDTH = 8, VECTORS = 2 };
#else
enum { WIDTH = 4, VECTORS = 2 };
#endif

enum {
    MR = 6,
    NR = WIDTH * VECTORS,
    KC = 384,       // an MR by KC panel of A stays in the first-level cache
    NC = 256,       // a KC by NC block of B stays in the second
    MC = 8 * MR,    // a thread takes MC by NC elements of C at a time
};

// The small alignment lets it be read from, and written to, any row of C.
typedef float vector __attribute__((vector_size(WIDTH * sizeof(float)), aligned(4), may_alias));

static inline int min(int x, int y) { return x < y ? x : y; }

// Packing puts a panel in the order that it is read. Zeros fill it out at the matrix's edge.
static void pack_a(float *restrict panel, const float *restrict a, size_t stride, int rows, int depth)
{
    for (int p = 0; p < depth; p++)
        for (int i = 0; i < MR; i++)
            panel[p * MR + i] = i < rows ? a[i * stride + p] : 0.0f;
}

static void pack_b(float *restrict panel, const float *restrict b, size_t stride, int cols, int depth)
{
    if (cols == NR) {
        for (int p = 0; p < depth; p++)
            for (int v = 0; v < VECTORS; v++)
                ((vector *)(panel + p * NR))[v] = ((const vector *)(b + p * stride))[v];
        return;
    }
    memset(panel, 0, depth * NR * sizeof(float));
    for (int p = 0; p < depth; p++)
        memcpy(panel + p * NR, b + p * stride, cols * sizeof(float));
}

// Multiplies two panels into a whole tile of C, or adds the product to it.
static void multiply(const float *a, const float *b, float *c, size_t stride, int depth, int add)
{
    vector sum[MR][VECTORS];
    #pragma GCC unroll 8
    for (int i = 0; i < MR; i++) {
        #pragma GCC unroll 4
        for (int v = 0; v < VECTORS; v++) {
            sum[i][v] = (vector){0};
            __builtin_prefetch(c + i * stride + v * WIDTH, 1);
        }
    }

    // Fully unrolled, the inner loops index `sum` by constants, and it can live in registers.
    for (int p = 0; p < depth; p++, a += MR, b += NR) {
        #pragma GCC unroll 8
        for (int i = 0; i < MR; i++) {
            #pragma GCC unroll 4
            for (int v = 0; v < VECTORS; v++)
                sum[i][v] += a[i] * ((const vector *)b)[v];
        }
    }

    #pragma GCC unroll 8
    for (int i = 0; i < MR; i++) {
        vector *row = (vector *)(c + i * stride);
        #pragma GCC unroll 4
        for (int v = 0; v < VECTORS; v++) {
            if (add)
                sum[i][v] += row[v];
            row[v] = sum[i][v];
        }
    }
}

// A tile that hangs over the edge of C goes through a whole one on the stack.
static void multiply_edge(const float *a, const float *b, float *c, size_t stride, int depth, int add,
                          int rows, int cols)
{
    float tile[MR * NR];
    multiply(a, b, tile, NR, depth, 0);
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < cols; j++)
            c[i * stride + j] = tile[i * NR + j] + (add ? c[i * stride + j] : 0.0f);
}

void blocked(const float *a, const float *b, float *c, int m, int n, int k)
{
    const size_t padded_m = ((size_t)m + MR - 1) / MR * MR, padded_n = ((size_t)n + NR - 1) / NR * NR;
    float *packed_b = k > 0 ? aligned_alloc(64, (padded_n + padded_m) * KC * sizeof(float)) : NULL;
    if (!packed_b) {
        reordered(a, b, c, m, n, k);
        return;
    }
    float *packed_a = packed_b + padded_n * KC;

    #pragma omp parallel
    for (int p = 0; p < k; p += KC) {
        const int depth = min(KC, k - p);

        #pragma omp for nowait
        for (int j = 0; j < n; j += NR)
            pack_b(packed_b + (size_t)j * depth, b + (size_t)p * n + j, n, min(NR, n - j), depth);
        #pragma omp for
        for (int i = 0; i < m; i += MR)
            pack_a(packed_a + (size_t)i * depth, a + (size_t)i * k + p, k, min(MR, m - i), depth);

        // Consecutive blocks share their part of B, so a thread finds it in its cache.
        #pragma omp for collapse(2) schedule(guided)
        for (int left = 0; left < n; left += NC) {
            for (int top = 0; top < m; top += MC) {
                for (int i = top; i < min(top + MC, m); i += MR) {
                    for (int j = left; j < min(left + NC, n); j += NR) {
                        const float *panel_a = packed_a + (size_t)i * depth;
                        const float *panel_b = packed_b + (size_t)j * depth;
                        float *tile = c + (size_t)i * n + j;
                        if (i + MR <= m && j + NR <= n)
                            multiply(panel_a, panel_b, tile, n, depth, p > 0);
                        else
                            multiply_edge(panel_a, panel_b, tile, n, depth, p > 0, min(MR, m - i), min(NR, n - j));
                    }
                }
            }
        }
    }
    free(packed_b);
}
