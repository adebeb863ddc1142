// s = transpose(A) * r
__kernel void matvec_transposed(__global float *A, __global float *r, __global float *s, int nx, int ny)
{
    int j = get_global_id(0);

    if (j < ny) {
        s[j] = 0.0f;
        for (int i = 0; i < nx; i++) {
            s[j] += A[i * ny + j] * r[i];
        }
    }
}
