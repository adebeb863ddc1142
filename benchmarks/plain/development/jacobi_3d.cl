inline int at(int x, int y, int z, int nx, int ny)
{
    return x + nx * (y + ny * z);
}

// One Jacobi sweep for Poisson's equation.
__kernel void jacobi_3d(__global float *phi, __global float *rho, __global float *next,
                        int nx, int ny, int nz, float h)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);

    if (x > 0 && x < nx - 1 && y > 0 && y < ny - 1 && z > 0 && z < nz - 1) {
        float neighbours = phi[at(x - 1, y, z, nx, ny)] + phi[at(x + 1, y, z, nx, ny)]
                         + phi[at(x, y - 1, z, nx, ny)] + phi[at(x, y + 1, z, nx, ny)]
                         + phi[at(x, y, z - 1, nx, ny)] + phi[at(x, y, z + 1, nx, ny)];
        next[at(x, y, z, nx, ny)] = (neighbours + h * h * rho[at(x, y, z, nx, ny)]) / 6.0f;
    }
}
