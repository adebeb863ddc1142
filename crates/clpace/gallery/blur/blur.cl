// A 9×9 Gaussian blur of a grey picture of any size. Beyond an edge, the edge's pixel repeats.
//
// The Gaussian is separable: blurring along rows and then down columns takes 18 taps, not 81.
// Each work-item does both for a strip 4 pixels wide and ROWS high. The blurred rows stay in its
// registers, so there is no second pass over memory and no barrier.

// The weights are row 8 of Pascal's triangle: a Gaussian with a variance of 2.
static inline float4 weigh(float4 a, float4 b, float4 c, float4 d, float4 e,
                           float4 f, float4 g, float4 h, float4 i)
{
    return ((a + i) + 8.0f * (b + h) + 28.0f * (c + g) + 56.0f * (d + f) + 70.0f * e) * (1.0f / 256);
}

// Pixels x to x + 3 of a row: one aligned load, or else four clamped ones.
static inline float4 load(__global const float *row, int x, int width, bool inside)
{
    if (inside)
        return *(__global const float4 *)(row + x);
    return (float4)(row[clamp(x, 0, width - 1)], row[clamp(x + 1, 0, width - 1)],
                    row[clamp(x + 2, 0, width - 1)], row[clamp(x + 3, 0, width - 1)]);
}

static inline void store(float4 v, __global float *row, int x, int width, bool inside)
{
    if (inside) {
        *(__global float4 *)(row + x) = v;
        return;
    }
    row[x] = v.x;
    if (x + 1 < width) row[x + 1] = v.y;
    if (x + 2 < width) row[x + 2] = v.z;
    if (x + 3 < width) row[x + 3] = v.w;
}

static inline __attribute__((always_inline))
void blur_strip(__global const float *restrict src, __global float *restrict dst,
                int width, int height, int x, int top, bool inside)
{
    // Unrolling makes every index a constant, which lets this array live in registers.
    float4 rows[ROWS + 8];
#pragma unroll
    for (int i = 0; i < ROWS + 8; i++) {
        __global const float *row = src + clamp(top + i - 4, 0, height - 1) * width;
        // Neighbours load l and r too, so the cache serves them.
        const float4 l = load(row, x - 4, width, inside);
        const float4 m = load(row, x, width, inside);
        const float4 r = load(row, x + 4, width, inside);
        rows[i] = weigh(l, (float4)(l.y, l.z, l.w, m.x), (float4)(l.z, l.w, m.x, m.y),
                        (float4)(l.w, m.x, m.y, m.z), m, (float4)(m.y, m.z, m.w, r.x),
                        (float4)(m.z, m.w, r.x, r.y), (float4)(m.w, r.x, r.y, r.z), r);

        // From the ninth on, each new row completes a row of the output.
        if (i >= 8 && (inside || top + i - 8 < height))
            store(weigh(rows[i - 8], rows[i - 7], rows[i - 6], rows[i - 5], rows[i - 4],
                        rows[i - 3], rows[i - 2], rows[i - 1], rows[i]),
                  dst + (top + i - 8) * width, x, width, inside);
    }
}

__kernel void blur(__global const float *restrict src, __global float *restrict dst,
                   const int width, const int height)
{
    const int x = 4 * get_global_id(0), top = ROWS * get_global_id(1);
    if (x >= width || top >= height)
        return;

    // Deciding once gives most strips a copy of the code with no branches between its loads.
    // Rows are aligned for float4 only if the width is a multiple of four.
    if (width % 4 == 0 && x >= 4 && x + 8 <= width && top + ROWS <= height)
        blur_strip(src, dst, width, height, x, top, true);
    else
        blur_strip(src, dst, width, height, x, top, false);
}

// All 81 taps, straight from the definition.
__kernel void reference(__global const float *src, __global float *dst,
                        const int width, const int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    const float weight[9] = {1, 8, 28, 56, 70, 56, 28, 8, 1};
    float sum = 0.0f;
    for (int j = 0; j < 9; j++) {
        float line = 0.0f;
        for (int i = 0; i < 9; i++)
            line += weight[i] * src[clamp(y + j - 4, 0, height - 1) * width + clamp(x + i - 4, 0, width - 1)];
        sum += weight[j] * line;
    }
    dst[y * width + x] = sum / 65536;
}
