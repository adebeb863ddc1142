#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// C += alpha * (A * transpose(B) + B * transpose(A))
__kernel void rank_2k_update(__global double *A, __global double *B, __global double *C, double alpha, int n, int m)
{
    int j = get_global_id(0);
    int i = get_global_id(1);

    if (i < n && j < n) {
        for (int k = 0; k < m; k++) {
            C[i * n + j] += alpha * A[i * m + k] * B[j * m + k] + alpha * B[i * m + k] * A[j * m + k];
        }
    }
}
