// Simulated annealing, with a chain for each member. Its memory is where it stands, and the pool keeps
// the best point that it has passed.

#define MEMORY (DIM + 3)
#define KEEPS_TRIAL 0
#define VIOLATION DIM
#define VALUE (DIM + 1)
#define TEMPERATURE (DIM + 2)
// Over a schedule the temperature falls by e to this power.
#define COOLING 20
// Of the moves. These run parallel to the line between two other chains, which follows a slanted
// valley. The rest change one coordinate.
#define SLANTED 0.25f

INLINE void settle(const REAL *x, REAL *memory, Score score)
{
    EACH(d, DIM) memory[d] = x[d];
    memory[VIOLATION] = score.violation;
    memory[VALUE] = score.value;
}

INLINE void propose(REAL *x, REAL *memory, View view)
{
    // The gap between two random points gives the objective's scale.
    if (view.generation == 1) {
        const REAL gap = fabs(memory[VALUE] - view.scores[view.member ^ 1].value);
        memory[TEMPERATURE] = gap < INFINITY ? gap / DIM : 0;
    }
    memory[TEMPERATURE] *= (REAL)view.horizon / (view.horizon + COOLING);

    const bool slanted = fraction(view.key, -1) < SLANTED;
    const int from = below(view.key, -2, ISLAND), to = from ^ (1 + below(view.key, -3, ISLAND - 1));
    const float share = fraction(view.key, -4);
    const REAL weight = slanted ? share * share * share : 0;
    const int changed = slanted ? -1 : below(view.key, -5, DIM);
    const REAL step = jump(view.key, max(changed, 0));
    EACH(d, DIM) {
        const REAL moved = fma(weight, POINT(to, d) - POINT(from, d), memory[d]);
        x[d] = within_bounds(d == changed ? moved + step : moved, d);
    }
}

INLINE void learn(const REAL *x, REAL *memory, Score score, bool kept, View view)
{
    // Metropolis's rule, with the random number on the side of the standing point.
    const REAL allowance = -memory[TEMPERATURE] * native_log(1 - fraction(view.key, -6));
    const Score bar = {memory[VIOLATION], memory[VALUE] + allowance};
    if (!beats(bar, score))
        settle(x, memory, score);
}
