// Smooths a picture and keeps its edges.
__kernel void bilateral(__global const float *src, __global float *dst, const int w, const int h, const int r,
                        const float sigma_space, const float sigma_range)
{
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    if (x >= w || y >= h)
        return;

    const float centre = src[y * w + x];
    float sum = 0.0f, norm = 0.0f;
    for (int j = -r; j <= r; j++) {
        for (int i = -r; i <= r; i++) {
            const float v = src[min(max(y + j, 0), h - 1) * w + min(max(x + i, 0), w - 1)];
            const float weight = exp(-(i * i + j * j) / (2 * sigma_space * sigma_space)
                                     - (v - centre) * (v - centre) / (2 * sigma_range * sigma_range));
            sum += weight * v;
            norm += weight;
        }
    }
    dst[y * w + x] = sum / norm;
}
