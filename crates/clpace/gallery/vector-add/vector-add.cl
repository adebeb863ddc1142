// c = a + b.
//
// Nothing is used twice, so all that a kernel can do is keep the memory busy. Each work-item moves
// a float4, which puts four times the bytes in flight for the same number of instructions.

__kernel void vector_add(__global const float *restrict a, __global const float *restrict b,
                         __global float *restrict c, const int n)
{
    const int i = 4 * get_global_id(0);

    if (i + 4 <= n) {
        // Buffers are aligned and i is a multiple of four, so these casts are safe.
        *(__global float4 *)(c + i) =
            *(__global const float4 *)(a + i) + *(__global const float4 *)(b + i);
    } else {
        // One work-item takes the last few elements. Those beyond it have none.
        for (int j = i; j < n; j++)
            c[j] = a[j] + b[j];
    }
}

__kernel void reference(__global const float *a, __global const float *b, __global float *c,
                        const int n)
{
    const int i = get_global_id(0);
    if (i < n)
        c[i] = a[i] + b[i];
}
