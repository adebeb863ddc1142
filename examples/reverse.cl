// Reverses each group's elements. The barrier between the store and the load is missing.
kernel void reverse(global const float *x, global float *y)
{
    local float tile[64];
    tile[get_local_id(0)] = x[get_global_id(0)];
    y[get_global_id(0)] = tile[63 - get_local_id(0)];
}
