// One step of Jacobi's method. The border is left alone.
__kernel void relax(__global const float *u, __global float *v, int w, int h)
{
    int x = get_global_id(0), y = get_global_id(1), at = y * w + x;
    if (x > 0 && y > 0 && x < w - 1 && y < h - 1)
        v[at] = 0.25f * (u[at - 1] + u[at + 1] + u[at - w] + u[at + w]);
}
