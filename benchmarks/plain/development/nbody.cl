// The gravitational acceleration of each body. A body's mass is its w.
__kernel void nbody(__global const float4 *body, __global float4 *acceleration, float softening)
{
    int i = get_global_id(0);
    int n = get_global_size(0);

    float4 me = body[i];
    float3 a = (float3)(0.0f, 0.0f, 0.0f);
    for (int j = 0; j < n; j++) {
        float4 other = body[j];
        float3 r = other.xyz - me.xyz;
        float inverse = rsqrt(r.x * r.x + r.y * r.y + r.z * r.z + softening * softening);
        a += other.w * inverse * inverse * inverse * r;
    }
    acceleration[i] = (float4)(a, 0.0f);
}
