// The city-block distance from each query's profile to each reference's.
__kernel void manhattan(__global float *query, __global float *reference, __global float *dissimilarity,
                        uint queries, uint references, uint genes)
{
    uint pair = get_global_id(0);

    if (pair < queries * references) {
        uint q = pair / references;
        uint r = pair % references;
        float d = 0.0f;
        for (uint g = 0; g < genes; g++)
            d += fabs(query[q * genes + g] - reference[r * genes + g]);
        dissimilarity[pair] = d;
    }
}
