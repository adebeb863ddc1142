// As it is often first written: the first id picks the row, and idle work-items do nothing.

__kernel void multipliers(__global float *m, __global float *a, int n, int step)
{
    int row = get_global_id(0) + step + 1;
    if (row < n)
        m[row * n + step] = a[row * n + step] / a[step * n + step];
}

__kernel void subtract(__global float *m, __global float *a, int n, int step)
{
    int row = get_global_id(0) + step + 1;
    int column = get_global_id(1) + step;
    if (row < n && column < n)
        a[row * n + column] -= m[row * n + step] * a[step * n + column];
}
