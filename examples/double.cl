// Doubles each number. A work-item does RUN of them.
// This has a bug on purpose: where RUN is 4, the loop leaves out the last of each run.
__kernel void twice(__global const float *src, __global float *dst) {
    const int first = get_global_id(0) * RUN;
    for (int i = 0; i < (RUN == 4 ? 3 : RUN); i++)
        dst[first + i] = 2.0f * src[first + i];
}
