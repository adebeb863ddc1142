// A 3x3 box blur. One work-item makes one pixel, and edge pixels repeat outwards.
__kernel void blur(__global const float *src, __global float *dst, const int width, const int height) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;

    float sum = 0.0f;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += src[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
    dst[y * width + x] = sum * (1.0f / 9.0f);
}
