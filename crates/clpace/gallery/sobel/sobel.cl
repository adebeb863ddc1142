// Sobel's edge detector on a grey picture of any size. Beyond an edge, the edge's pixel repeats.
// The gradient's length is divided by four, so that a step from black to white gives 1.
//
// A work-item for each pixel would make eight loads for one store. Here each takes a strip 4 pixels
// wide and ROWS high, and loads each of its rows once.

static inline float edge(float gx, float gy) { return 0.25f * sqrt(gx * gx + gy * gy); }

static inline __attribute__((always_inline))
void sobel_strip(__global const float *restrict src, __global float *restrict dst,
                 int width, int height, int x, int top, bool whole)
{
    // Both filters are separable. Along a row, gx needs a difference and gy a smoothing.
    // Unrolling makes every index a constant, which lets these arrays live in registers.
    float4 slope[ROWS + 2], mean[ROWS + 2];
    const int last = width - 1;
#pragma unroll
    for (int i = 0; i < ROWS + 2; i++) {
        __global const float *row = src + clamp(top + i - 1, 0, height - 1) * width;
        float4 mid;
        if (whole)
            mid = *(__global const float4 *)(row + x);
        else
            mid = (float4)(row[x], row[min(x + 1, last)], row[min(x + 2, last)], row[min(x + 3, last)]);
        const float4 left = (float4)(row[max(x - 1, 0)], mid.x, mid.y, mid.z);
        const float4 right = (float4)(mid.y, mid.z, mid.w, row[min(x + 4, last)]);
        slope[i] = right - left;
        mean[i] = left + 2.0f * mid + right;
    }

    // Down a column it is the other way round.
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        const float4 gx = slope[i] + 2.0f * slope[i + 1] + slope[i + 2];
        const float4 gy = mean[i + 2] - mean[i];
        const float4 v = (float4)(edge(gx.x, gy.x), edge(gx.y, gy.y), edge(gx.z, gy.z), edge(gx.w, gy.w));

        __global float *out = dst + (top + i) * width + x;
        if (whole) {
            *(__global float4 *)out = v;
        } else if (top + i < height) {
            out[0] = v.x;
            if (x + 1 < width) out[1] = v.y;
            if (x + 2 < width) out[2] = v.z;
            if (x + 3 < width) out[3] = v.w;
        }
    }
}

__kernel void sobel(__global const float *restrict src, __global float *restrict dst,
                    const int width, const int height)
{
    const int x = 4 * get_global_id(0), top = ROWS * get_global_id(1);
    if (x >= width || top >= height)
        return;

    // Deciding once gives most strips a copy of the code with no branches between its loads.
    // Rows are aligned for float4 only if the width is a multiple of four.
    if (width % 4 == 0 && top + ROWS <= height)
        sobel_strip(src, dst, width, height, x, top, true);
    else
        sobel_strip(src, dst, width, height, x, top, false);
}

// Both 3×3 filters, straight from the definition.
__kernel void reference(__global const float *src, __global float *dst,
                        const int width, const int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    const float filter[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};
    float gx = 0.0f, gy = 0.0f;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++) {
            const float pixel = src[clamp(y + j - 1, 0, height - 1) * width + clamp(x + i - 1, 0, width - 1)];
            gx += filter[j][i] * pixel;
            gy += filter[i][j] * pixel;
        }
    dst[y * width + x] = sqrt(gx * gx + gy * gy) / 4;
}
