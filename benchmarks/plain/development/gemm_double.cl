#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef double real;

/* c = alpha * a * b + beta * c */
__kernel void gemm_double(__global real *a, __global real *b, __global real *c,
                          real alpha, real beta, int ni, int nj, int nk)
{
    int j = get_global_id(0);
    int i = get_global_id(1);

    if ((i < ni) && (j < nj))
    {
        c[i * nj + j] *= beta;
        int k;
        for (k = 0; k < nk; k++)
        {
            c[i * nj + j] += alpha * a[i * nk + k] * b[k * nj + j];
        }
    }
}
