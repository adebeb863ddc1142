float square(float x) { return x * x; }

// The weighted mean and variance of each column, and its largest value.
kernel void column_moments(global const float *table, global const float *weight, global float *mean,
                           global float *variance, global float *largest, int n_rows, int n_cols)
{
    int col = get_global_id(0);

    float sum_w = 0, sum_x = 0, sum_xx = 0;
    float top = -INFINITY;
    for (int row = 0; row < n_rows; row++) {
        float x = table[row * n_cols + col];
        sum_w += weight[row];
        sum_x += weight[row] * x;
        sum_xx += weight[row] * square(x);
        top = fmax(top, x);
    }
    mean[col] = sum_x / sum_w;
    variance[col] = sum_xx / sum_w - square(mean[col]);
    largest[col] = top;
}
