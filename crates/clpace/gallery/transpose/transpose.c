// dst = the transpose of src on the host.
#include <stddef.h>
#include <string.h>

void plain(const float *src, float *dst, int rows, int cols)
{
    for (int row = 0; row < rows; row++)
        for (int col = 0; col < cols; col++)
            dst[(size_t)col * rows + row] = src[(size_t)row * cols + col];
}

enum { TILE = 64 }; // divides rows and cols

// As on the GPU, a tile is turned in a small buffer, so that memory sees only whole cache lines.
// Turned in place, rows a power of two apart would evict one another from the cache.
void fast(const float *restrict src, float *restrict dst, int rows, int cols)
{
#pragma omp parallel for collapse(2) schedule(static)
    for (int col0 = 0; col0 < cols; col0 += TILE)
        for (int row0 = 0; row0 < rows; row0 += TILE) {
            float tile[TILE][TILE];
            for (int y = 0; y < TILE; y++)
                memcpy(tile[y], src + (size_t)(row0 + y) * cols + col0, sizeof tile[y]);
            for (int x = 0; x < TILE; x++) {
                float *out = dst + (size_t)(col0 + x) * rows + row0;
#pragma omp simd
                for (int y = 0; y < TILE; y++)
                    out[y] = tile[y][x];
            }
        }
}
