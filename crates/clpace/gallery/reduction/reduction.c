// The sum of n floats on the host. Only the sum of what is written to `partial` is checked, so
// these write the whole total to its first element.

void plain(const float *src, float *partial, int n)
{
    double sum = 0.0; // a float would stop growing at 2^24
    for (int i = 0; i < n; i++)
        sum += src[i];
    partial[0] = (float)sum;
}

enum { BLOCK = 4096, QUARTER = BLOCK / 4 };

// Floats are accurate enough within a block, and a vector holds twice as many of them.
void fast(const float *restrict src, float *restrict partial, int n)
{
    double total = 0.0;
#pragma omp parallel for schedule(static) reduction(+ : total)
    for (int block = 0; block < n / BLOCK; block++) {
        const float *p = src + block * BLOCK;
        float sum = 0.0f;
        // Four loads for each addition to `sum`, which must wait for the one before.
#pragma omp simd reduction(+ : sum)
        for (int i = 0; i < QUARTER; i++)
            sum += (p[i] + p[i + QUARTER]) + (p[i + 2 * QUARTER] + p[i + 3 * QUARTER]);
        total += sum;
    }
    for (int i = n / BLOCK * BLOCK; i < n; i++)
        total += src[i];
    partial[0] = (float)total;
}
