// c = a + b on the host.

void plain(const float *a, const float *b, float *c, int n)
{
    for (int i = 0; i < n; i++)
        c[i] = a[i] + b[i];
}

// The compiler already vectorises `plain`. Threads help only until the memory is saturated.
void fast(const float *restrict a, const float *restrict b, float *restrict c, int n)
{
#pragma omp parallel for simd schedule(simd : static)
    for (int i = 0; i < n; i++)
        c[i] = a[i] + b[i];
}
