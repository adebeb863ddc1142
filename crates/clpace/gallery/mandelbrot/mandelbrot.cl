// For each pixel c, counts the steps of z = z * z + c for which z stays within radius 4, up to `limit`.
//
// The iteration is chaotic: one different rounding changes a count near the set's edge. Every
// multiply-add is therefore an explicit fma, which leaves a compiler nothing to fuse in its own way.

// Steps between two tests for escape.
#define STRIDE 16

// Tries `steps` steps on each pixel, and keeps them only where z is still inside afterwards. A z that
// has left never returns, so one test stands for all the steps. An overflow to infinity or NaN fails
// the test too. Returns whether any pixel moved.
static inline int advance(float *x, float *y, int *count, const float *cx, const float cy,
                          const int steps, const int limit)
{
    float u[LANES], v[LANES];
    for (int l = 0; l < LANES; l++) {
        u[l] = x[l];
        v[l] = y[l];
    }
    for (int s = 0; s < steps; s++) {
        for (int l = 0; l < LANES; l++) {
            const float next = fma(u[l], u[l], fma(-v[l], v[l], cx[l]));
            v[l] = fma(u[l] + u[l], v[l], cy);
            u[l] = next;
        }
    }

    // Selects, not branches, so that a CPU can run the pixels in SIMD lanes.
    int moved = 0;
    for (int l = 0; l < LANES; l++) {
        const int keep = (fma(u[l], u[l], v[l] * v[l]) <= 16.0f) & (count[l] <= limit - steps);
        const float old_x = x[l], old_y = y[l], new_x = u[l], new_y = v[l];
        x[l] = keep ? new_x : old_x;
        y[l] = keep ? new_y : old_y;
        count[l] += keep ? steps : 0;
        moved |= keep;
    }
    return moved;
}

__kernel void mandelbrot(__global int *counts, const int width, const int height, const int limit,
                         const float left, const float top, const float step_x, const float step_y)
{
    // A work-item's pixels are neighbours, because neighbours tend to escape together.
    const int first = get_global_id(0) * LANES;
    const int row = get_global_id(1);
    if (first >= width || row >= height)
        return;

    const float cy = fma((float)row, step_y, top);
    float cx[LANES], x[LANES], y[LANES];
    int count[LANES];
    for (int l = 0; l < LANES; l++) {
        cx[l] = fma((float)(first + l), step_x, left);
        x[l] = y[l] = 0.0f;
        count[l] = 0;
    }

    // The test costs as much as a step. Take long strides, then single steps to find the exact count.
    while (advance(x, y, count, cx, cy, STRIDE, limit)) {}
    while (advance(x, y, count, cx, cy, 1, limit)) {}

    for (int l = 0; l < LANES; l++)
        if (first + l < width)
            counts[row * width + first + l] = count[l];
}

// One pixel for each work-item, tested after every step.
__kernel void reference(__global int *counts, const int width, const int height, const int limit,
                        const float left, const float top, const float step_x, const float step_y)
{
    const int col = get_global_id(0), row = get_global_id(1);
    if (col >= width || row >= height)
        return;

    const float c_re = fma((float)col, step_x, left), c_im = fma((float)row, step_y, top);
    float re = c_re, im = c_im;
    int count = 0;
    while (count < limit && fma(re, re, im * im) <= 16.0f) {
        const float twice = 2.0f * re;
        re = fma(re, re, fma(-im, im, c_re));
        im = fma(twice, im, c_im);
        count++;
    }
    counts[row * width + col] = count;
}
