// c = a * transpose(b), where a is m x p and b is n x p.
__kernel void matmul_transposed(__global float *a, __global float *b, __global float *c,
                                const int m, const int n, const int p)
{
    const int j = get_global_id(0);
    const int i = get_global_id(1);
    if (i >= m || j >= n) return;

    float dot_product = 0;
    for (int k = 0; k < p; ++k) {
        dot_product += a[i*p + k] * b[j*p + k];
    }
    c[i*n + j] = dot_product;
}
