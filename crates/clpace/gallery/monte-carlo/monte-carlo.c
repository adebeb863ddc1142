// The Monte Carlo kernel in C, with the same generator and so the same counts.

#include <math.h>
#include <stdint.h>

// MurmurHash3's finalizer.
static inline uint32_t scramble(uint32_t h)
{
    h = (h ^ (h >> 16)) * 0x85ebca6bu;
    h = (h ^ (h >> 13)) * 0xc2b2ae35u;
    return h ^ (h >> 16);
}

// One step of xoshiro128+, as a float in [0, 1).
static inline float draw(uint32_t *a, uint32_t *b, uint32_t *c, uint32_t *d)
{
    uint32_t bits = *a + *d;
    uint32_t ac = *a ^ *c, bd = *b ^ *d;
    *c = ac ^ (*b << 9);
    *d = (bd << 11) | (bd >> 21);
    *a ^= bd;
    *b ^= ac;
    return (float)(int32_t)(bits >> 8) * (1.0f / 16777216.0f);
}

void plain(int *hits, int streams, int samples, uint32_t seed)
{
    for (int stream = 0; stream < streams; stream++) {
        uint32_t key = scramble(seed) + 4u * stream;
        uint32_t a = scramble(key), b = scramble(key + 1), c = scramble(key + 2), d = scramble(key + 3);
        int count = 0;
        for (int s = 0; s < samples; s++) {
            float x = draw(&a, &b, &c, &d);
            float y = draw(&a, &b, &c, &d);
            if (fmaf(x, x, y * y) < 1.0f)
                count++;
        }
        hits[stream] = count;
    }
}

// On Intel's processors gcc keeps to 256-bit vectors unless it is asked.
#if defined(__AVX512F__) && !defined(__clang__)
#pragma GCC target("prefer-vector-width=512")
#endif

enum { LANES = 32 };

// A generator cannot be vectorized along its sequence, so each SIMD lane runs a stream of its own.
void fast(int *hits, int streams, int samples, uint32_t seed)
{
    #pragma omp parallel for schedule(guided)
    for (int first = 0; first < streams; first += LANES) {
        uint32_t a[LANES], b[LANES], c[LANES], d[LANES];
        int count[LANES] = {0};
        for (int l = 0; l < LANES; l++) {
            uint32_t key = scramble(seed) + 4u * (first + l);
            a[l] = scramble(key);
            b[l] = scramble(key + 1);
            c[l] = scramble(key + 2);
            d[l] = scramble(key + 3);
        }

        for (int s = 0; s < samples; s++) {
            #pragma omp simd
            for (int l = 0; l < LANES; l++) {
                float x = draw(&a[l], &b[l], &c[l], &d[l]);
                float y = draw(&a[l], &b[l], &c[l], &d[l]);
                count[l] += fmaf(x, x, y * y) < 1.0f;
            }
        }

        for (int l = 0; l < LANES && first + l < streams; l++)
            hits[first + l] = count[l];
    }
}
