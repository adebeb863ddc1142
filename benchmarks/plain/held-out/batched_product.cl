// Multiplies many pairs of square matrices, which are stored by columns.
__kernel void batched_product(__global const float *left, __global const float *right, __global float *result,
                              int n, int batches)
{
    size_t row = get_global_id(0);
    size_t col = get_global_id(1);
    size_t b = get_global_id(2);
    if (row >= n || col >= n || b >= batches) return;

    size_t offset = b * n * n;
    float value = 0.0f;
    for (size_t k = 0; k < n; k++) {
        value += left[offset + row + k * n] * right[offset + k + col * n];
    }
    result[offset + row + col * n] = value;
}
