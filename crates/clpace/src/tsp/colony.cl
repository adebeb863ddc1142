// What the ants and their colonies share.

// A choice packs a weight's high bits above a city, so that the least of several also names the city.
#define CITY_BITS 17
#define CITY_MASK ((1u << CITY_BITS) - 1)
#define PACKED(weight, city) ((as_uint(weight) << 1 & ~CITY_MASK) | (city))
#define WEIGHT_OF(choice) as_float(((choice) & ~CITY_MASK) >> 1)
// From each city an ant chooses among its NEAR candidates and its two neighbours on the colony's guide.
#define CHOICES (NEAR + 2)
#define NONE 0xFFFFFFFFu

typedef struct {
    // The shortest tour ever, and the shortest since the trails were last wiped.
    ulong record;
    ulong best;
    // Iterations since `best` fell.
    uint idle;
    // No move of the local search shortens the guide, which is the tour that last laid a trail.
    uint settled;
} Colony;

// Symmetric and whole, so that every move of the local search gains at least 1.
static int length_of(__global const GEOMETRY *geometry, uint a, uint b)
{
#if MATRIX
    return geometry[(size_t)a * CITIES + b];
#else
    const float dx = geometry[2 * a] - geometry[2 * b], dy = geometry[2 * a + 1] - geometry[2 * b + 1];
    return ROUNDED(sqrt(dx * dx + dy * dy));
#endif
}
