// C = A * B, for square matrices.
__kernel void matmul(__global const float *A, __global const float *B, __global float *C, int n)
{
    int col = get_global_id(0);
    int row = get_global_id(1);

    float sum = 0.0f;
    for (int k = 0; k < n; k++)
        sum += A[row * n + k] * B[k * n + col];
    C[row * n + col] = sum;
}
