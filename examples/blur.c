// The kernel of blur.cl as a C function, which does the whole launch.
static int clamp(int value, int low, int high) { return value < low ? low : value > high ? high : value; }

void blur(const float *src, float *dst, const int width, const int height) {
#pragma omp parallel for
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            float sum = 0.0f;
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++)
                    sum += src[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
            dst[y * width + x] = sum * (1.0f / 9.0f);
        }
}
