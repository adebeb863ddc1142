__kernel void tiny(__global float *out) { out[get_global_id(0)] += 1.0f; }

__kernel void smooth(__global float *out, __global const float *in, __global const int *unused, int n)
{
    const int i = get_global_id(0);
    out[i] = (in[max(i - 1, 0)] + in[i] + in[min(i + 1, n - 1)]) / 3.0f;
}

// One row for each work-item.
__kernel void product(__global float *out, __global const float *matrix, __global const int *vector, int n)
{
    const int row = get_global_id(0);
    float sum = 0.0f;
    for (int column = 0; column < n; column++)
        sum += matrix[row * n + column] * vector[column];
    out[row] = sum;
}
