// Convolves with a square mask. Pixels outside the picture count as zero.
__kernel void convolve_2d(__global const float *input, __constant float *mask, __global float *output,
                          int width, int height, int radius)
{
    int x = get_global_id(0);
    int y = get_global_id(1);

    if (x < width && y < height) {
        int side = 2 * radius + 1;
        float sum = 0.0f;
        for (int dy = -radius; dy <= radius; dy++) {
            for (int dx = -radius; dx <= radius; dx++) {
                int xx = x + dx;
                int yy = y + dy;
                if (xx >= 0 && xx < width && yy >= 0 && yy < height)
                    sum += input[yy * width + xx] * mask[(dy + radius) * side + (dx + radius)];
            }
        }
        output[y * width + x] = sum;
    }
}
