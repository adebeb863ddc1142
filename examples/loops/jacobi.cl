// Jacobi's iteration for Laplace's equation on a square. Each work-item has ROWS points of a column.
kernel void relax(global const float *u, global float *next, global int *moved, int n, float tolerance)
{
    const int x = get_global_id(0);
    for (int y = get_global_id(1) * ROWS; y < (get_global_id(1) + 1) * ROWS; y++) {
        const int at = y * n + x;
        const bool is_edge = x == 0 || y == 0 || x == n - 1 || y == n - 1;
        next[at] = is_edge ? u[at] : 0.25f * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n]);
        if (fabs(next[at] - u[at]) > tolerance)
            moved[0] = 1;
    }
}
