// A real-coded genetic algorithm. Each member mates with the winner of a tournament, and gives way to
// a better child.

#define MEMORY 1
#define KEEPS_TRIAL 0
// Of the children. These lie on the line through their parents, which follows a slanted valley.
#define ON_LINE 0.25f
#define MUTATED 0.5f

INLINE void settle(const REAL *x, REAL *memory, Score score) { memory[0] = 0; }

INLINE void propose(REAL *x, REAL *memory, View view)
{
    const int one = (view.member + 1 + below(view.key, -1, ISLAND - 1)) % ISLAND;
    const int other = (view.member + 1 + below(view.key, -2, ISLAND - 1)) % ISLAND;
    const int mate = beats(view.scores[one], view.scores[other]) ? one : other;

    const bool on_line = fraction(view.key, -3) < ON_LINE;
    const float along = 3 * fraction(view.key, -4) - 1;
    // The share of genes that cross over is mostly small.
    const float crossing = fraction(view.key, -5) * fraction(view.key, -6);
    const int mutated = !on_line && fraction(view.key, -7) < MUTATED ? below(view.key, -8, DIM) : -1;
    const REAL step = jump(view.key, max(mutated, 0));
    EACH(d, DIM) {
        const REAL blend = gene_factor(view.key, d, 0) - 1 < crossing ? gene_factor(view.key, d, 1) - 0.5f : 0;
        const REAL own = POINT(view.member, d);
        const REAL gene = fma(on_line ? along : blend, POINT(mate, d) - own, own);
        x[d] = within_bounds(d == mutated ? gene + step : gene, d);
    }
}

INLINE void learn(const REAL *x, REAL *memory, Score score, bool kept, View view) {}
