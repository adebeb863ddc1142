// Sobel's edge detector on the host.
#include <math.h>

// The result at column x of the row `mid`, whose neighbouring columns are l and r.
static inline float edge(const float *up, const float *mid, const float *down, int l, int x, int r)
{
    const float gx = (up[r] - up[l]) + 2.0f * (mid[r] - mid[l]) + (down[r] - down[l]);
    const float gy = (down[l] - up[l]) + 2.0f * (down[x] - up[x]) + (down[r] - up[r]);
    return 0.25f * sqrtf(gx * gx + gy * gy);
}

static inline int clamp(int i, int size) { return i < 0 ? 0 : i >= size ? size - 1 : i; }

void plain(const float *src, float *dst, int width, int height)
{
    for (int y = 0; y < height; y++) {
        const float *up = src + clamp(y - 1, height) * width;
        const float *mid = src + y * width;
        const float *down = src + clamp(y + 1, height) * width;
        for (int x = 0; x < width; x++)
            dst[y * width + x] = edge(up, mid, down, clamp(x - 1, width), x, clamp(x + 1, width));
    }
}

// With the first and last columns done apart, the loop has no clamps and reads whole vectors.
void fast(const float *restrict src, float *restrict dst, int width, int height)
{
#pragma omp parallel for schedule(static)
    for (int y = 0; y < height; y++) {
        const float *up = src + clamp(y - 1, height) * width;
        const float *mid = src + y * width;
        const float *down = src + clamp(y + 1, height) * width;
        float *out = dst + y * width;
        const int last = width - 1;

        out[0] = edge(up, mid, down, 0, 0, clamp(1, width));
#pragma omp simd
        for (int x = 1; x < last; x++)
            out[x] = edge(up, mid, down, x - 1, x, x + 1);
        out[last] = edge(up, mid, down, clamp(last - 1, width), last, last);
    }
}
