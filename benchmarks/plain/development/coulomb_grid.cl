typedef struct {
    float x, y, z;
    float charge;
} Atom;

// The electrostatic potential on one plane of a grid.
__kernel void coulomb_grid(__global Atom *atom, __global float *potential, int atoms, int grid,
                           float spacing, float z)
{
    size_t ix = get_global_id(0);
    size_t iy = get_global_id(1);

    if (ix < grid && iy < grid) {
        float energy = 0.0f;
        for (int a = 0; a < atoms; a++) {
            float dx = ix * spacing - atom[a].x;
            float dy = iy * spacing - atom[a].y;
            float dz = z - atom[a].z;
            energy += atom[a].charge / sqrt(dx*dx + dy*dy + dz*dz);
        }
        potential[iy * grid + ix] = energy;
    }
}
