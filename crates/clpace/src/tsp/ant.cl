// One ant, which a work-group of LANES work-items runs: they weigh its choices side by side, and agree
// on the least.

#define WORDS ((CITIES + 31) / 32)
#define LOCAL_TOUR (LANES > 1 && SMALL_TOUR && LOCAL_SEARCH)
#if LOCAL_TOUR
#define TOUR __local
#else
#define TOUR __global
#endif
#if LANES == 1
#define MEET()
#else
#define MEET() barrier(LOCAL_TOUR ? CLK_LOCAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

typedef struct {
    __global const GEOMETRY *geometry;
    __global const uint *neighbours;
    TOUR CITY *tour;
    // Each city's place in `tour`.
    TOUR CITY *places;
    // A bit for each city: first those not yet visited, then those that the local search has to look at.
    __local uint *open;
    __local uint *ballot;
    int lane;
} Ant;

#define LENGTH(a, b) length_of(ant.geometry, a, b)

static uint least(Ant ant, uint own)
{
#if LANES == 32 && WARP_MINIMUM
    asm volatile("redux.sync.min.u32 %0, %0, 0xffffffff;" : "+r"(own));
#elif LANES > 1
    if (ant.lane == 0)
        *ant.ballot = NONE;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own != NONE)
        atomic_min(ant.ballot, own);
    barrier(CLK_LOCAL_MEM_FENCE);
    own = *ant.ballot;
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return own;
}

static uint nearest_open(Ant ant, uint from)
{
    uint nearest = NONE;
    for (uint word = ant.lane; word < WORDS; word += LANES)
        for (uint bits = ant.open[word]; bits; bits &= bits - 1) {
            const uint city = 32 * word + 31 - clz(bits & -bits);
            nearest = min(nearest, PACKED((float)LENGTH(from, city), city));
        }
    return least(ant, nearest);
}

// Each open candidate draws an exponential waiting time, divided by its weight. The first to finish wins,
// which is a draw in proportion to the weights with no running sum.
static void build_tour(Ant ant, __global const uint *choices, uint key)
{
    for (uint word = ant.lane; word < WORDS; word += LANES)
        ant.open[word] = word < CITIES / 32 ? NONE : (1u << CITIES % 32) - 1;
    uint city = below(key, -1, CITIES);
    for (uint step = 0; step < CITIES; step++) {
        MEET();
        if (ant.lane == 0) {
            ant.open[city / 32] &= ~(1u << city % 32);
            ant.tour[step] = city;
            if (LOCAL_SEARCH)
                ant.places[city] = step;
        }
        MEET();
        uint winner = NONE;
        for (uint slot = ant.lane; slot < CHOICES; slot += LANES) {
            const uint choice = choices[city * CHOICES + slot], next = choice & CITY_MASK;
            if (ant.open[next / 32] >> next % 32 & 1) {
                const float wait = fabs(native_log(1 - fraction(key, step * CHOICES + slot)));
                winner = min(winner, PACKED(wait * WEIGHT_OF(choice), next));
            }
        }
        winner = least(ant, winner);
        city = (winner == NONE ? nearest_open(ant, city) : winner) & CITY_MASK;
    }
    MEET();
}
