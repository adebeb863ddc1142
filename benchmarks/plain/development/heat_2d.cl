#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define IDX(i, j) ((i) * ny + (j))

// One explicit step of the heat equation, with fixed edges.
__kernel void heat_2d(__global const double *u, __global double *u_new, int nx, int ny,
                      double kappa, double dt, double dx)
{
    int i = get_global_id(0);
    int j = get_global_id(1);
    if (i >= nx || j >= ny) return;

    if (i == 0 || j == 0 || i == nx - 1 || j == ny - 1) {
        u_new[IDX(i, j)] = u[IDX(i, j)];
        return;
    }
    double laplacian = (u[IDX(i + 1, j)] + u[IDX(i - 1, j)] + u[IDX(i, j + 1)] + u[IDX(i, j - 1)]
                        - 4.0 * u[IDX(i, j)]) / (dx * dx);
    u_new[IDX(i, j)] = u[IDX(i, j)] + kappa * dt * laplacian;
}
