// C = A B for n by n matrices. A work-item makes ROWS by COLUMNS elements of C.
__kernel void multiply(__global const float *a, __global const float *b, __global float *c, const int n) {
    const int left = get_global_id(0) * COLUMNS, top = get_global_id(1) * ROWS;
    float sum[ROWS][COLUMNS] = {{0.0f}};

    for (int k = 0; k < n; k++)
#pragma unroll
        for (int y = 0; y < ROWS; y++)
#pragma unroll
            for (int x = 0; x < COLUMNS; x++)
                sum[y][x] += a[(top + y) * n + k] * b[k * n + left + x];

    for (int y = 0; y < ROWS; y++)
        for (int x = 0; x < COLUMNS; x++)
            c[(top + y) * n + left + x] = sum[y][x];
}
