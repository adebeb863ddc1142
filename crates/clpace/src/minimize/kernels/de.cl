// Differential evolution. Each member adapts its own weight and crossover rate, as in jDE: now and then
// it tries new ones, and keeps them if its trial wins.
//
// Even islands explore, with rand/1. Odd ones converge, with current-to-best/1.

#define MEMORY 2
#define KEEPS_TRIAL 0
#define WEIGHT 0
#define RATE 1
#define RENEWAL 0.1f

INLINE void settle(const REAL *x, REAL *memory, Score score)
{
    memory[WEIGHT] = 0.5f;
    memory[RATE] = 0.9f;
}

static REAL weight_of(const REAL *memory, uint key)
{
    return fraction(key, -1) < RENEWAL ? 0.1f + 0.9f * fraction(key, -2) : memory[WEIGHT];
}

static REAL rate_of(const REAL *memory, uint key)
{
    return fraction(key, -3) < RENEWAL ? fraction(key, -4) : memory[RATE];
}

INLINE void propose(REAL *x, REAL *memory, View view)
{
    const bool greedy = view.island & 1;
    const int base = greedy ? view.member : below(view.key, -5, ISLAND);
    const int from = below(view.key, -6, ISLAND);
    const int to = (from + 1 + below(view.key, -7, ISLAND - 1)) % ISLAND;
    const int forced = below(view.key, -8, DIM);
    const REAL weight = weight_of(memory, view.key), greed = greedy ? weight : 0;
    const uint threshold = rate_of(memory, view.key) * 4294967040.0f;
    EACH(d, DIM) {
        const REAL own = POINT(view.member, d), start = POINT(base, d);
        const REAL drawn = fma(greed, POINT(view.leader, d) - start, start);
        const REAL mutant = fma(weight, POINT(to, d) - POINT(from, d), drawn);
        // Halfway to a bound that it would cross, since a population that lands on one cannot leave it.
        const REAL bounded = within_bounds(mutant, d);
        const REAL inside = bounded == mutant ? mutant : (own + bounded) / 2;
        x[d] = gene_bits(view.key, d, 0) < threshold || d == forced ? inside : own;
    }
}

INLINE void learn(const REAL *x, REAL *memory, Score score, bool kept, View view)
{
    if (kept) {
        memory[WEIGHT] = weight_of(memory, view.key);
        memory[RATE] = rate_of(memory, view.key);
    }
}
