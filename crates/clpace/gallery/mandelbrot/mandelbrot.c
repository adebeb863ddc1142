// The Mandelbrot kernel in C, with the same fused multiply-adds and so the same counts.

#include <math.h>

void plain(int *counts, int width, int height, int limit, float left, float top, float step_x, float step_y)
{
    for (int row = 0; row < height; row++) {
        for (int col = 0; col < width; col++) {
            float cx = fmaf(col, step_x, left), cy = fmaf(row, step_y, top);
            float x = cx, y = cy;
            int count = 0;
            while (count < limit && fmaf(x, x, y * y) <= 16.0f) {
                float next = fmaf(x, x, fmaf(-y, y, cx));
                y = fmaf(x + x, y, cy);
                x = next;
                count++;
            }
            counts[row * width + col] = count;
        }
    }
}

// On Intel's processors gcc keeps to 256-bit vectors unless it is asked.
#if defined(__AVX512F__) && !defined(__clang__)
#pragma GCC target("prefer-vector-width=512")
#endif

// Several vectors of pixels are in flight, because each step must wait for the one before it.
enum { LANES = 64, STRIDE = 16 };

// Tries `steps` steps on each pixel, and keeps them only where z is still inside afterwards.
// Returns whether any pixel moved.
static inline __attribute__((always_inline))
int advance(float *x, float *y, int *count, const float *cx, float cy, int steps, int limit)
{
    float u[LANES], v[LANES];
    for (int l = 0; l < LANES; l++) {
        u[l] = x[l];
        v[l] = y[l];
    }
    for (int s = 0; s < steps; s++) {
        #pragma omp simd
        for (int l = 0; l < LANES; l++) {
            float next = fmaf(u[l], u[l], fmaf(-v[l], v[l], cx[l]));
            v[l] = fmaf(u[l] + u[l], v[l], cy);
            u[l] = next;
        }
    }

    int moved = 0;
    for (int l = 0; l < LANES; l++) {
        int keep = (fmaf(u[l], u[l], v[l] * v[l]) <= 16.0f) & (count[l] <= limit - steps);
        x[l] = keep ? u[l] : x[l];
        y[l] = keep ? v[l] : y[l];
        count[l] += keep ? steps : 0;
        moved |= keep;
    }
    return moved;
}

void fast(int *counts, int width, int height, int limit, float left, float top, float step_x, float step_y)
{
    // Rows through the set cost far more than rows beside it, so threads take them one at a time.
    #pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < height; row++) {
        float cy = fmaf(row, step_y, top);
        for (int first = 0; first < width; first += LANES) {
            float cx[LANES], x[LANES] = {0}, y[LANES] = {0};
            int count[LANES] = {0};
            for (int l = 0; l < LANES; l++)
                cx[l] = fmaf(first + l, step_x, left);

            while (advance(x, y, count, cx, cy, STRIDE, limit)) {}
            while (advance(x, y, count, cx, cy, 1, limit)) {}

            int valid = width - first < LANES ? width - first : LANES;
            for (int l = 0; l < valid; l++)
                counts[row * width + first + l] = count[l];
        }
    }
}
