int pixel(__global const uchar *image, int x, int y, int width, int height)
{
    x = clamp(x, 0, width - 1);
    y = clamp(y, 0, height - 1);
    return image[y * width + x];
}

// The strength of the edges in a grey picture.
__kernel void sobel(__global const uchar *image, __global uchar *edges, int width, int height)
{
    const int weights[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height) return;

    int gx = 0, gy = 0;
    for (int r = 0; r < 3; r++) {
        for (int c = 0; c < 3; c++) {
            int value = pixel(image, x + c - 1, y + r - 1, width, height);
            gx += weights[r][c] * value;
            gy += weights[c][r] * value;
        }
    }
    float magnitude = sqrt((float)(gx * gx + gy * gy));
    edges[y * width + x] = magnitude > 255.0f ? 255 : (uchar)magnitude;
}
