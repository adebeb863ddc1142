// Rung 2: coalesced loads.
//
// The only change is that columns now run along the first dimension. Neighbouring work-items read
// the same element of A and consecutive elements of B, so a warp's loads merge into one or two
// transactions. Each multiply-add still costs two loads from global memory.

__kernel void gemm(__global const float *a, __global const float *b, __global float *c,
                   const int m, const int n, const int k)
{
    const int col = get_global_id(0);
    const int row = get_global_id(1);
    if (row >= m || col >= n)
        return;

    float sum = 0.0f;
    for (int p = 0; p < k; p++)
        sum += a[row * k + p] * b[p * n + col];
    c[row * n + col] = sum;
}
