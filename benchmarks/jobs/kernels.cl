// Kernels that range from all transfer to all arithmetic.

__kernel void add(__global const float *a, __global const float *b, __global float *sum) {
    const size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
}

__kernel void waves(__global const float *phase, __global float *height) {
    const size_t i = get_global_id(0);
    height[i] = 2.0f + sin(phase[i]) * exp(-phase[i]);
}

__kernel void contract(__global const float *x, __global float *y) {
    const size_t i = get_global_id(0);
    float value = x[i];
    for (int round = 0; round < ROUNDS; round++) value = 0.25f * value * value + 0.5f * x[i];
    y[i] = value;
}

__kernel void potential(__global const float4 *bodies, __global float *energy) {
    const float4 own = bodies[get_global_id(0)];
    float sum = 0.0f;
    for (size_t other = 0; other < get_global_size(0); other++) {
        const float3 apart = bodies[other].xyz - own.xyz;
        sum += bodies[other].w * rsqrt(dot(apart, apart) + 0.01f);
    }
    energy[get_global_id(0)] = sum;
}

__kernel void square(__global const float *a, __global float *product) {
    const size_t column = get_global_id(0), row = get_global_id(1), n = get_global_size(0);
    float sum = 0.0f;
    for (size_t k = 0; k < n; k++) sum += a[row * n + k] * a[k * n + column];
    product[row * n + column] = sum;
}

__kernel void brighten(__global const uchar4 *pixels, __global uchar4 *brighter) {
    const size_t i = get_global_id(0);
    brighter[i] = add_sat(pixels[i], (uchar4)(20));
}

// One long chain of dependent steps for each work-item, which suits a CPU until there are many.
__kernel void scramble(__global const ushort *seed, __global uint *state) {
    uint x = seed[get_global_id(0)] + 1;
    for (int round = 0; round < 64 * ROUNDS; round++) x = (x ^ (x >> 7)) * 5 + round;
    state[get_global_id(0)] = x;
}
