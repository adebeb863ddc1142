// Particle swarm with constriction. A particle's trial is its position, and its memory its velocity.
//
// A plain swarm settles in the first good valley. So a few scouts do not fly: each tries the leader's
// point with one coordinate changed.

#define MEMORY DIM
#define KEEPS_TRIAL 1
#define SCOUTS 8
#define INERTIA 0.7298f
#define PULL 1.49618f

INLINE void settle(const REAL *x, REAL *velocity, Score score)
{
    EACH(d, DIM) velocity[d] = 0;
}

INLINE void propose(REAL *x, REAL *velocity, View view)
{
    const bool scout = view.member < SCOUTS;
    const int changed = scout ? below(view.key, -1, DIM) : -1;
    const REAL step = jump(view.key, max(changed, 0));
    // The usual update, measured from the leader's point, so that a scout only needs zero coefficients.
    const REAL inertia = scout ? 0 : INERTIA, pull = scout ? 0 : PULL, offset = scout ? 0 : -1 - PULL;
    EACH(d, DIM) {
        const REAL own = POINT(view.member, d), leader = POINT(view.leader, d);
        REAL flown = fma(inertia, velocity[d], leader);
        flown = fma(fma(gene_factor(view.key, d, 0), pull, -pull), own - x[d], flown);
        flown = fma(fma(gene_factor(view.key, d, 1), pull, offset), leader - x[d], flown);
        const REAL next = within_bounds(d == changed ? flown + step : flown, d);
        velocity[d] = next - x[d];
        x[d] = next;
    }
}

INLINE void learn(const REAL *x, REAL *velocity, Score score, bool kept, View view) {}
