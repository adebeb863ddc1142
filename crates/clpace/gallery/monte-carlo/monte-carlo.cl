// Estimates pi by throwing random points at the unit square and counting those in the quarter circle:
// pi is about 4 * sum(hits) / (streams * samples).
//
// Each stream has its own generator, Blackman and Vigna's xoshiro128+, seeded from the stream's
// number. The counts therefore do not depend on which work-item runs a stream, or when.

// MurmurHash3's finalizer, which turns neighbouring numbers into unrelated ones.
uint scramble(uint h)
{
    h = (h ^ (h >> 16)) * 0x85ebca6bu;
    h = (h ^ (h >> 13)) * 0xc2b2ae35u;
    return h ^ (h >> 16);
}

// Steps a generator. The top 24 bits fit a float exactly, so no device rounds them.
float draw(uint *a, uint *b, uint *c, uint *d)
{
    const uint bits = *a + *d;
    const uint ac = *a ^ *c, bd = *b ^ *d;
    *c = ac ^ (*b << 9);
    *d = (bd << 11) | (bd >> 21);
    *a ^= bd;
    *b ^= ac;
    return (float)(int)(bits >> 8) * (1.0f / 16777216.0f);
}

__kernel void monte_carlo(__global int *hits, const int streams, const int samples, const uint seed)
{
    // A generator is a serial chain. A GPU hides that behind other work-items, and wants one stream
    // in each. A CPU needs several in one work-item to fill its SIMD lanes.
    const int first = get_global_id(0) * LANES;

    // All the state is private: memory is touched once, for the result.
    uint a[LANES], b[LANES], c[LANES], d[LANES];
    int count[LANES];
    for (int l = 0; l < LANES; l++) {
        const uint key = scramble(seed) + 4u * (first + l);
        a[l] = scramble(key);
        b[l] = scramble(key + 1);
        c[l] = scramble(key + 2);
        d[l] = scramble(key + 3);
        count[l] = 0;
    }

    for (int s = 0; s < samples; s++) {
        for (int l = 0; l < LANES; l++) {
            const float x = draw(&a[l], &b[l], &c[l], &d[l]);
            const float y = draw(&a[l], &b[l], &c[l], &d[l]);
            // Given x * x + y * y, each compiler may fuse either product or neither, and points on
            // the rim would change sides. An explicit fma rounds the same way everywhere.
            count[l] += fma(x, x, y * y) < 1.0f;
        }
    }

    // One count for each stream needs no atomics.
    for (int l = 0; l < LANES; l++)
        if (first + l < streams)
            hits[first + l] = count[l];
}

// One stream for each work-item, with the generator in its textbook form.
__kernel void reference(__global int *hits, const int streams, const int samples, const uint seed)
{
    const uint stream = get_global_id(0);
    if (stream >= (uint)streams)
        return;

    uint state[4];
    for (uint word = 0; word < 4; word++)
        state[word] = scramble(scramble(seed) + 4 * stream + word);

    int inside = 0;
    for (int s = 0; s < samples; s++) {
        float point[2];
        for (int axis = 0; axis < 2; axis++) {
            point[axis] = (float)((state[0] + state[3]) >> 8) * (1.0f / 16777216.0f);
            const uint shifted = state[1] << 9;
            state[2] ^= state[0];
            state[3] ^= state[1];
            state[1] ^= state[2];
            state[0] ^= state[3];
            state[2] ^= shifted;
            state[3] = (state[3] << 11) | (state[3] >> 21);
        }
        if (fma(point[0], point[0], point[1] * point[1]) < 1.0f)
            inside++;
    }
    hits[stream] = inside;
}
