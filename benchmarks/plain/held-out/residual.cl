#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// r = b - A * x
__kernel void residual(const int m, const int n, __global double *A, __global double *x,
                       __global double *b, __global double *r)
{
    const int i = get_global_id(0);
    if (i >= m) return;

    r[i] = b[i];
    for (int j = 0; j < n; j++)
        r[i] -= A[i * n + j] * x[j];
}
