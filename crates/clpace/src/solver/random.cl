// Counter-based random numbers. A draw depends only on its key and its number, never on which
// work-item makes it or in what order, so a seed gives one answer under every launch shape.

static uint scramble(uint bits)
{
    bits = (bits ^ bits >> 16) * 0x21F0AAADu;
    bits = (bits ^ bits >> 15) * 0x735A2D97u;
    return bits ^ bits >> 15;
}

// For one member or ant at one step of a run.
static uint key_of(uint seed, uint who, uint when)
{
    return scramble(scramble(seed + who) ^ when * 0x85EBCA6Bu);
}

static uint draw(uint key, int nth) { return scramble(key + (uint)nth * 0x9E3779B9u); }

// In [0, 1). Setting a mantissa is cheaper than converting.
static float fraction(uint key, int nth) { return as_float(draw(key, nth) >> 9 | 0x3F800000u) - 1.0f; }

static int below(uint key, int nth, int limit) { return mul_hi(draw(key, nth), (uint)limit); }
