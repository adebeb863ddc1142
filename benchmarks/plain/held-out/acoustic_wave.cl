#define HALO 4

__constant float coefficient[HALO + 1] = {-205.0f / 72, 8.0f / 5, -1.0f / 5, 8.0f / 315, -1.0f / 560};

// One step of the wave equation, to eighth order in space.
__kernel void acoustic_wave(__global const float *previous, __global const float *current,
                            __global const float *velocity, __global float *future,
                            int nx, int nz, float dt, float h)
{
    int cell = get_global_id(0);
    int ix = cell % nx;
    int iz = cell / nx;
    if (ix < HALO || ix >= nx - HALO || iz < HALO || iz >= nz - HALO) return;

    float lap = 2 * coefficient[0] * current[cell];
    for (int k = 1; k <= HALO; k++) {
        lap += coefficient[k] * (current[cell + k] + current[cell - k] + current[cell + k * nx] + current[cell - k * nx]);
    }
    float courant = velocity[cell] * dt / h;
    future[cell] = 2 * current[cell] - previous[cell] + courant * courant * lap;
}
