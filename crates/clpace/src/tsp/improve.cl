// 3-opt over the candidate lists. A move breaks the edges t1-t2, t3-t4 and t5-t6, and joins t2-t3, t4-t5
// and t6-t1. The lanes each try a direction and a t3, and the best move is made.

#define SHIFT_FIRST 7
#define SHIFT_SECOND 3
#define MOVE_BITS 12
// The ways to close the tour: at once, or with t4 and t6 before or after t3 and t5.
#define TWO_OPT 0
#define BEFORE_BEFORE 1
#define BEFORE_AFTER 2
#define AFTER_BEFORE 3
#define AFTER_AFTER 4

static uint wrapped(uint place) { return place >= CITIES ? place - CITIES : place; }

// `way` is 1 for the tour's own direction and CITIES - 1 for the other.
static uint after(Ant ant, uint city, uint way) { return ant.tour[wrapped(ant.places[city] + way)]; }
static uint before(Ant ant, uint city, uint way) { return after(ant, city, CITIES - way); }

static uint steps_from(Ant ant, uint from, uint to, uint way)
{
    return wrapped(CITIES + (way == 1 ? ant.places[to] - ant.places[from] : ant.places[from] - ant.places[to]));
}

// The lesser code is the greater gain.
static uint code_of(int gain, uint move)
{
    return gain > 0 ? (~as_uint((float)gain) << 1 >> MOVE_BITS << MOVE_BITS) | move : NONE;
}

static uint best_move(Ant ant, uint t2)
{
    uint best = NONE;
    for (uint first = ant.lane; first < 32; first += LANES) {
        const uint way = first < 16 ? 1 : CITIES - 1, t1 = before(ant, t2, way);
        const uint t3 = first % 16 < NEAR ? ant.neighbours[t2 * NEAR + first % 16] : t2;
        const int opened = LENGTH(t1, t2) - LENGTH(t2, t3);
        if (t3 == t2 || opened <= 0) {
            // The list is sorted, so a lone lane skips the rest of it.
            first |= LANES == 1 ? 15 : 0;
            continue;
        }
        const uint span = steps_from(ant, t2, t3, way);
        for (int side = 0; side < 2; side++) {
            const uint t4 = side ? after(ant, t3, way) : before(ant, t3, way);
            const int broken = opened + LENGTH(t3, t4);
            if (side == 0)
                best = min(best, code_of(broken - LENGTH(t4, t1), first << SHIFT_FIRST | TWO_OPT));
            for (uint second = 0; second < DEEP; second++) {
                const uint t5 = ant.neighbours[t4 * NEAR + second], move = first << SHIFT_FIRST | second << SHIFT_SECOND;
                const int joined = broken - LENGTH(t4, t5);
                if (t5 == t4 || joined <= 0)
                    break;
                const uint along = steps_from(ant, t2, t5, way);
                const bool may_follow = along < span;
                const bool may_precede = side ? along > 0 && along <= span : along > span && t5 != t1;
                if (may_follow) {
                    const uint t6 = after(ant, t5, way);
                    const int gain = joined + LENGTH(t5, t6) - LENGTH(t6, t1);
                    best = min(best, code_of(gain, move | (side ? AFTER_AFTER : BEFORE_AFTER)));
                }
                if (may_precede) {
                    const uint t6 = before(ant, t5, way);
                    const int gain = joined + LENGTH(t5, t6) - LENGTH(t6, t1);
                    best = min(best, code_of(gain, move | (side ? AFTER_BEFORE : BEFORE_BEFORE)));
                }
            }
        }
    }
    return least(ant, best);
}

// Turns `a b ... c` into `a c ... b`, or the rest of the tour round if that is shorter. Gives the swaps.
static uint reverse(Ant ant, uint a, uint b, uint c)
{
    const bool forwards = after(ant, a, 1) == b;
    uint start = ant.places[forwards ? b : c];
    uint count = steps_from(ant, b, c, forwards ? 1 : CITIES - 1) + 1;
    if (2 * count > CITIES) {
        start = wrapped(start + count);
        count = CITIES - count;
    }
    MEET();
    for (uint nth = ant.lane; nth < count / 2; nth += LANES) {
        const uint low = wrapped(start + nth), high = wrapped(start + count - 1 - nth);
        const uint one = ant.tour[low], other = ant.tour[high];
        ant.tour[low] = other;
        ant.tour[high] = one;
        ant.places[other] = low;
        ant.places[one] = high;
    }
    MEET();
    return count / 2;
}

static uint make_move(Ant ant, uint t2, uint code)
{
    const uint first = code >> SHIFT_FIRST & 31, kind = code & 7, way = first < 16 ? 1 : CITIES - 1;
    const uint t1 = before(ant, t2, way), t3 = ant.neighbours[t2 * NEAR + first % 16];
    const uint t4 = kind >= AFTER_BEFORE ? after(ant, t3, way) : before(ant, t3, way);
    const uint t5 = kind == TWO_OPT ? t4 : ant.neighbours[t4 * NEAR + (code >> SHIFT_SECOND & 15)];
    const uint t6 = kind == TWO_OPT ? t4 : kind % 2 ? before(ant, t5, way) : after(ant, t5, way);
    if (ant.lane == 0) {
        const uint touched[] = {t1, t2, t3, t4, t5, t6};
        for (int nth = 0; nth < 6; nth++)
            ant.open[touched[nth] / 32] |= 1u << touched[nth] % 32;
    }
    // Every move is at most three reversals. One from a city to itself changes nothing.
    const uint turn = kind == AFTER_AFTER ? t3 : kind == AFTER_BEFORE ? t6 : t4;
    uint swaps = reverse(ant, t1, t2, turn) + reverse(ant, t1, turn, t6);
    const bool third = kind >= AFTER_BEFORE, kept_order = kind == AFTER_AFTER;
    swaps += reverse(ant, third ? (kept_order ? t3 : t2) : t1, third ? t5 : t6, third ? (kept_order ? t2 : t3) : t6);
    return swaps;
}

// Looks only at cities whose neighbours differ from those on a settled guide, and at those that a move
// touches. Gives whether it ended within its effort, which keeps a launch short on the largest maps.
static bool improve_tour(Ant ant, __global const uint *guide, bool settled, uint key)
{
    for (uint word = ant.lane; word < WORDS; word += LANES) {
        uint bits = 0;
        for (uint city = 32 * word; city < min(32 * word + 32, (uint)CITIES); city++) {
            const uint a = after(ant, city, 1), b = before(ant, city, 1), c = guide[2 * city], d = guide[2 * city + 1];
            bits |= (uint)!(settled && ((a == c && b == d) || (a == d && b == c))) << city % 32;
        }
        ant.open[word] = bits;
    }
    MEET();
    uint word = below(key, -2, WORDS), clear_words = 0, effort = 0;
    while (clear_words < WORDS && effort < EFFORT) {
        const uint bits = ant.open[word];
        if (bits == 0) {
            clear_words++;
            word = word + 1 == WORDS ? 0 : word + 1;
            continue;
        }
        const uint city = 32 * word + 31 - clz(bits), code = best_move(ant, city);
        MEET();
        if (code != NONE)
            effort += make_move(ant, city, code) / 128;
        else if (ant.lane == 0)
            ant.open[word] = bits & ~(1u << city % 32);
        MEET();
        clear_words = 0;
        effort++;
    }
    return clear_words == WORDS;
}
