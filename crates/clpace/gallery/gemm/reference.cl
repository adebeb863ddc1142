// The right answer for every rung: C = A·B, where A is m×k, B is k×n and C is m×n, all row-major.

__kernel void reference(__global const float *a, __global const float *b, __global float *c,
                        const int m, const int n, const int k)
{
    const size_t col = get_global_id(0), row = get_global_id(1);
    if (row >= m || col >= n)
        return;

    float sum = 0.0f;
    for (size_t p = 0; p < k; p++)
        sum += a[row * k + p] * b[p * n + col];
    c[row * n + col] = sum;
}
