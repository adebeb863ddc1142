// The cross-correlation of a patch with each place in a scene, divided by the scene's energy there.
__kernel void match_template(__global float *scene, __global float *patch, __global float *score,
                             int W, int H, int tw, int th)
{
    int u = get_global_id(0);
    int v = get_global_id(1);
    int places = W - tw + 1;

    if (u < places && v <= H - th)
    {
        float cross_term = 0.0f;
        float energy = 0.0f;
        for (int j = 0; j < th; ++j)
            for (int i = 0; i < tw; ++i)
            {
                float s = scene[(v + j) * W + (u + i)];
                cross_term += s * patch[j * tw + i];
                energy += s * s;
            }
        score[v * places + u] = cross_term / sqrt(energy);
    }
}
