// What the methods share. The population is divided into islands, which evolve on their own within a launch.
//
// An island has a pool with each member's best point. A generation has two phases: every member proposes
// and scores a trial point while the pool stands still, and then the trials that did well enter the pool.
// LANES work-items share an island: one for each member on a GPU, and one in all on a CPU.

// Compilers fuse differently for different shapes, and one changed bit changes the whole run.
#pragma OPENCL FP_CONTRACT OFF

#define OWN (ISLAND / LANES)
#define LOCAL_POOL (LANES > 1 && SMALL_POOL)

#if LOCAL_POOL
#define POOL __local
#else
#define POOL __global
#endif

#if LANES == 1
// A CPU's vectors run along a point.
#define AT(member, d) ((member) * DIM + (d))
#define EACH(d, count) for (int d = 0; d < (count); d++)
#define MEET()
#else
// A GPU's lanes each have a member, so they read different banks of local memory.
#define AT(member, d) ((d) * ISLAND + (member))
#define MEET() barrier(LOCAL_POOL ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE)
#if DIM <= 48 
// Only an array with constant indices can stay in registers.
#define EACH(d, count) _Pragma("unroll") for (int d = 0; d < (count); d++)
#else
#define EACH(d, count) _Pragma("unroll 4") for (int d = 0; d < (count); d++)
#endif
#endif

typedef struct {
    REAL violation;
    REAL value;
} Score;

// It follows the user's source. A VECTOR has one number for each of WIDTH points.
INLINE void measure(const VECTOR *x, __global const uchar *data, VECTOR *violation, VECTOR *value);

// By its bits, since fast mathematics lets the compiler assume that the answer is yes.
static bool is_finite(REAL x)
{
#if BITS > 24
    return (as_ulong(x) >> 52 & 0x7FF) != 0x7FF;
#else
    return (as_uint(x) >> 23 & 0xFF) != 0xFF;
#endif
}

// For 1 to WIDTH points.
INLINE void score_points(REAL (*points)[DIM], int count, Score *scores, __global const uchar *data)
{
    union {
        VECTOR vectors[DIM];
        REAL numbers[DIM][WIDTH];
    } x;
    union {
        VECTOR vector;
        REAL numbers[WIDTH];
    } violation, value;
    for (int lane = 0; lane < WIDTH; lane++)
        EACH(d, DIM) x.numbers[d][lane] = points[min(lane, count - 1)][d];
    measure(x.vectors, data, &violation.vector, &value.vector);
    for (int lane = 0; lane < count; lane++) {
        const bool usable = is_finite(violation.numbers[lane]) && is_finite(value.numbers[lane]);
        scores[lane].violation = usable ? violation.numbers[lane] : INFINITY;
        scores[lane].value = usable ? value.numbers[lane] : INFINITY;
    }
}

// Nearer to feasible comes first, so constraints need no penalty weights.
static bool beats(Score a, Score b)
{
    return CONSTRAINED && a.violation != b.violation ? a.violation < b.violation : a.value < b.value;
}

// What a member sees in one generation.
typedef struct {
    POOL const REAL *points;
    POOL const Score *scores;
    uint island;
    int member;
    int leader;
    uint generation;
    // The generations that a cooling schedule has.
    uint horizon;
    // Its draws below 0 are for the methods. The others scatter the first generation.
    uint key;
} View;

#define POINT(member, d) view.points[AT(member, d)]

// Random bits for one dimension, of which the high ones are good. The key is random already, so this is
// one multiplication by a constant, where a full draw would be half of a method's work.
static uint gene_bits(uint key, int d, int nth) { return key * (scramble(2 * d + nth + 1) | 1); }

// In [1, 2).
static REAL gene_factor(uint key, int d, int nth) { return as_float(gene_bits(key, d, nth) >> 9 | 0x3F800000u); }

static REAL within_bounds(REAL x, int d) { return fmin(fmax(x, lower[d]), upper[d]); }

// A step along one dimension, of any scale from the whole range down to the last bit. Most are wide
// enough to leave a valley.
static REAL jump(uint key, int d)
{
    const float depth = fraction(key, -101);
    const uint halvings = depth * depth * depth * depth * BITS;
    const float share = (2 * fraction(key, -102) - 1) * as_float((127 - halvings) << 23);
    return (upper[d] - lower[d]) * share;
}
