// Rung 1: one work-item for each element of C = A·B. A is m×k, B is k×n, and all are row-major.
//
// This is the textbook loop, with rows along the first dimension. A GPU runs neighbours in that
// dimension together, 32 to a warp on NVIDIA. Here their elements of A lie a whole row apart, so
// one load touches up to 32 cache lines and uses four bytes of each.

__kernel void gemm(__global const float *a, __global const float *b, __global float *c,
                   const int m, const int n, const int k)
{
    const int row = get_global_id(0);
    const int col = get_global_id(1);
    if (row >= m || col >= n)
        return;

    float sum = 0.0f;
    for (int p = 0; p < k; p++)
        sum += a[row * k + p] * b[p * n + col];
    c[row * n + col] = sum;
}
