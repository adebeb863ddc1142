// The gravitational pull on each of n bodies from all the others.
//
// A body is a float4: its position in x, y and z, and its mass in w. `softening` is added to every
// squared distance. It keeps close pairs finite and makes a body's pull on itself zero, so the
// inner loop needs no branch.

// One hardware instruction stands in for a square root and a division. NVIDIA's native_rsqrt wraps it in
// three more for denormal arguments, whatever the build options, and `softening` rules those out.
inline float inverse_sqrt(float x)
{
#ifdef __NV_CL_C_VERSION
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return native_rsqrt(x);
#endif
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void n_body(__global const float4 *bodies, __global float4 *acceleration, const int n,
            const float gravity, const float softening)
{
    // The group reads each body from global memory once, and shares it through this tile.
    __local float4 tile[GROUP];
    const int lane = get_local_id(0);
    const int first = get_group_id(0) * GROUP * BODIES + lane;

    // A work-item keeps several bodies in registers, so that one read of the tile feeds several
    // independent chains of arithmetic. They lie GROUP apart, which keeps the loads coalesced.
    float x[BODIES], y[BODIES], z[BODIES], ax[BODIES], ay[BODIES], az[BODIES];
    #pragma unroll
    for (int b = 0; b < BODIES; b++) {
        // A work-item past the end cannot return: it must still fill the tile and meet the barriers.
        const float4 body = bodies[min(first + b * GROUP, n - 1)];
        x[b] = body.x;
        y[b] = body.y;
        z[b] = body.z;
        ax[b] = ay[b] = az[b] = 0.0f;
    }

    for (int start = 0; start < n; start += GROUP) {
        // Massless bodies fill up the last tile, so that the loop below has a fixed length.
        float4 next = bodies[min(start + lane, n - 1)];
        if (start + lane >= n)
            next.w = 0.0f;
        tile[lane] = next;
        barrier(CLK_LOCAL_MEM_FENCE);

        // On a GPU the loop's counter and branch take the same issue slots as the arithmetic.
        #pragma unroll 8
        for (int j = 0; j < GROUP; j++) {
            const float4 other = tile[j];
            #pragma unroll
            for (int b = 0; b < BODIES; b++) {
                const float dx = other.x - x[b];
                const float dy = other.y - y[b];
                const float dz = other.z - z[b];
                const float inverse = inverse_sqrt(fma(dx, dx, fma(dy, dy, fma(dz, dz, softening))));
                const float pull = (other.w * inverse) * (inverse * inverse);
                ax[b] = fma(dx, pull, ax[b]);
                ay[b] = fma(dy, pull, ay[b]);
                az[b] = fma(dz, pull, az[b]);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    #pragma unroll
    for (int b = 0; b < BODIES; b++)
        if (first + b * GROUP < n)
            acceleration[first + b * GROUP] = gravity * (float4)(ax[b], ay[b], az[b], 0.0f);
}

// Newton's law as it is written, with one body for each work-item.
__kernel void reference(__global const float4 *bodies, __global float4 *acceleration, const int n,
                        const float gravity, const float softening)
{
    const int i = get_global_id(0);
    if (i >= n)
        return;

    float4 sum = (float4)(0.0f);
    for (int j = 0; j < n; j++) {
        float4 apart = bodies[j] - bodies[i];
        apart.w = 0.0f;
        const float squared = dot(apart, apart) + softening;
        sum += apart * (bodies[j].w / (squared * sqrt(squared)));
    }
    acceleration[i] = gravity * sum;
}
