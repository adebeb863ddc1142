// y = A x on the host, for a row-major A.
#include <stddef.h>

void plain(const float *a, const float *x, float *y, int rows, int cols)
{
    for (int row = 0; row < rows; row++) {
        double sum = 0.0; // one float would drift over a long row
        for (int col = 0; col < cols; col++)
            sum += (double)a[(size_t)row * cols + col] * x[col];
        y[row] = (float)sum;
    }
}

// Four rows at a time share each load of x, and their sums do not wait for one another.
void fast(const float *restrict a, const float *restrict x, float *restrict y, int rows, int cols)
{
#pragma omp parallel for schedule(static)
    for (int row = 0; row < rows; row += 4) {
        // A short last block repeats the last row, and drops the extra sums.
        const float *r[4];
        for (int k = 0; k < 4; k++)
            r[k] = a + (size_t)(row + k < rows ? row + k : rows - 1) * cols;

        float s0 = 0.0f, s1 = 0.0f, s2 = 0.0f, s3 = 0.0f;
#pragma omp simd reduction(+ : s0, s1, s2, s3)
        for (int col = 0; col < cols; col++) {
            s0 += r[0][col] * x[col];
            s1 += r[1][col] * x[col];
            s2 += r[2][col] * x[col];
            s3 += r[3][col] * x[col];
        }

        const float sums[4] = {s0, s1, s2, s3};
        for (int k = 0; k < 4 && row + k < rows; k++)
            y[row + k] = sums[k];
    }
}
