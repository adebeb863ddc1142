// A 9×9 Gaussian blur on the host. Both functions use its separability, as the kernel does: for
// each row of the output, they blur down the columns into a line, and then along that line.
#include <stdlib.h>

enum { RADIUS = 4, TAPS = 2 * RADIUS + 1 };

static const float weight[TAPS] = {1 / 256.0f,  8 / 256.0f,  28 / 256.0f, 56 / 256.0f, 70 / 256.0f,
                                   56 / 256.0f, 28 / 256.0f, 8 / 256.0f,  1 / 256.0f};

static int clamp(int i, int size) { return i < 0 ? 0 : i >= size ? size - 1 : i; }

void plain(const float *src, float *dst, int width, int height)
{
    float *line = malloc(width * sizeof *line);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            float sum = 0.0f;
            for (int k = 0; k < TAPS; k++)
                sum += weight[k] * src[clamp(y + k - RADIUS, height) * width + x];
            line[x] = sum;
        }
        for (int x = 0; x < width; x++) {
            float sum = 0.0f;
            for (int k = 0; k < TAPS; k++)
                sum += weight[k] * line[clamp(x + k - RADIUS, width)];
            dst[y * width + x] = sum;
        }
    }
    free(line);
}

// The line has margins that repeat its ends, so the vectorised loops need no clamps.
void fast(const float *restrict src, float *restrict dst, int width, int height)
{
#pragma omp parallel
    {
        float *padded = malloc((width + 2 * RADIUS) * sizeof *padded), *line = padded + RADIUS;
#pragma omp for schedule(static)
        for (int y = 0; y < height; y++) {
            const float *rows[TAPS];
            for (int k = 0; k < TAPS; k++)
                rows[k] = src + clamp(y + k - RADIUS, height) * width;
#pragma omp simd
            for (int x = 0; x < width; x++) {
                float sum = 0.0f;
#pragma GCC unroll 9
                for (int k = 0; k < TAPS; k++)
                    sum += weight[k] * rows[k][x];
                line[x] = sum;
            }

            for (int k = 1; k <= RADIUS; k++) {
                line[-k] = line[0];
                line[width - 1 + k] = line[width - 1];
            }

            float *out = dst + y * width;
#pragma omp simd
            for (int x = 0; x < width; x++) {
                float sum = 0.0f;
#pragma GCC unroll 9
                for (int k = 0; k < TAPS; k++)
                    sum += weight[k] * padded[x + k];
                out[x] = sum;
            }
        }
        free(padded);
    }
}
