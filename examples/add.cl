// A kernel in Kernel Tuner's style, whose local size is the parameter block_size_x.
__kernel void add(__global float *c, __global const float *a, __global const float *b, const int n) {
    const int i = get_group_id(0) * block_size_x + get_local_id(0);
    if (i < n) c[i] = a[i] + b[i];
}
