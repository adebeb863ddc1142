#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// The nearest image in a periodic box of side 1.
double wrap(double d)
{
    return d - rint(d);
}

// The force on each particle from all others within the cutoff.
__kernel void lennard_jones(__global const double *x, __global const double *y, __global const double *z,
                            __global double *force, int N, double sigma, double cutoff)
{
    int i = get_global_id(0);
    if (i >= N) return;

    double fx = 0.0, fy = 0.0, fz = 0.0;
    for (int j = 0; j < N; j++) {
        if (j == i) continue;
        double dx = wrap(x[i] - x[j]);
        double dy = wrap(y[i] - y[j]);
        double dz = wrap(z[i] - z[j]);
        double r2 = dx * dx + dy * dy + dz * dz;
        if (r2 < cutoff * cutoff) {
            double s2 = sigma * sigma / r2;
            double s6 = s2 * s2 * s2;
            double f = 24.0 * s6 * (2.0 * s6 - 1.0) / r2;
            fx += f * dx;
            fy += f * dy;
            fz += f * dz;
        }
    }
    force[3 * i + 0] = fx;
    force[3 * i + 1] = fy;
    force[3 * i + 2] = fz;
}
