// The kernels. Between two launches an island rests in global memory, exactly as it was, so a run does
// not depend on how its generations are divided into launches.

#define KEPT (MEMORY + KEEPS_TRIAL * DIM)
#if LANES == 1
#define KEPT_AT(member, i) ((member) * KEPT + (i))
#else
#define KEPT_AT(member, i) ((i) * ISLAND + (member))
#endif
#define EACH_OWN(k, member) for (int k = 0, member = lane; k < OWN; k++, member += LANES)

// By a knockout, whose matches overlap where a running minimum would wait for each.
static int leader_of(POOL const Score *scores)
{
    REAL violations[ISLAND], values[ISLAND];
    int members[ISLAND];
    _Pragma("unroll") for (int member = 0; member < ISLAND; member++) {
        violations[member] = scores[member].violation;
        values[member] = scores[member].value;
        members[member] = member;
    }
    _Pragma("unroll") for (int other = ISLAND - 1; other > 0; other--) {
        const int kept = other / 2;
        const Score challenger = {violations[other], values[other]}, holder = {violations[kept], values[kept]};
        const bool upset = beats(challenger, holder);
        violations[kept] = upset ? challenger.violation : holder.violation;
        values[kept] = upset ? challenger.value : holder.value;
        members[kept] = upset ? members[other] : members[kept];
    }
    return members[0];
}

static int straggler_of(POOL const Score *scores)
{
    int last = 0;
    for (int member = 1; member < ISLAND; member++)
        last = beats(scores[member], scores[last]) ? last : member;
    return last;
}

// Runs `count` generations from `first` on, all within one epoch. Generation 0 scatters the members.
//
// Each island then posts its leader on a board. There are two boards, for even and odd epochs: at an
// epoch's start, an island looks at `reach` entries of the last one, and takes in the best of them.
__kernel __attribute__((reqd_work_group_size(LANES * GROUP, 1, 1)))
void evolve(__global REAL *all_points, __global Score *all_scores, __global REAL *all_kept,
            __global REAL *board_points, __global Score *board_scores, __global const REAL *start,
            __global const uchar *data, uint islands, uint seed, uint first, uint count, uint horizon,
            uint reach, uint has_start)
{
    const uint island = get_global_id(0) / LANES;
    const int lane = get_global_id(0) % LANES;
    __global REAL *resting_points = all_points + (size_t)island * ISLAND * DIM;
    __global Score *resting_scores = all_scores + (size_t)island * ISLAND;
    __global REAL *kept = all_kept + (size_t)island * ISLAND * KEPT;
#if LOCAL_POOL
    __local REAL group_points[GROUP][ISLAND * DIM] __attribute__((aligned(16)));
    __local Score group_scores[GROUP][ISLAND] __attribute__((aligned(16)));
    POOL REAL *points = group_points[island % GROUP];
    POOL Score *scores = group_scores[island % GROUP];
#else
    POOL REAL *points = resting_points;
    POOL Score *scores = resting_scores;
#endif

    REAL trials[OWN][DIM], memories[OWN][MEMORY];
    Score trial_scores[OWN];
    EACH_OWN(k, member) {
        EACH(i, MEMORY) memories[k][i] = first ? kept[KEPT_AT(member, i)] : 0;
        EACH(d, DIM) trials[k][d] = KEEPS_TRIAL && first ? kept[KEPT_AT(member, MEMORY + d)] : 0;
        if (LOCAL_POOL && first) {
            EACH(d, DIM) points[AT(member, d)] = resting_points[AT(member, d)];
            scores[member] = resting_scores[member];
        }
    }
    MEET();

    const uint epoch = first / EPOCH;
    const bool exchanging = epoch > 0 && first % EPOCH == 0 && reach > 0;
    const int straggler = exchanging ? straggler_of(scores) : -1;
    MEET();
    EACH_OWN(k, member) if (member == straggler) {
        const uint key = key_of(~seed, island, epoch), board = (epoch + 1) % 2 * islands;
        size_t migrant = board + below(key, 0, islands);
        for (uint nth = 1; nth < reach; nth++) {
            const uint rival = board + below(key, nth, islands);
            migrant = beats(board_scores[rival], board_scores[migrant]) ? rival : migrant;
        }
        EACH(d, DIM) points[AT(member, d)] = trials[k][d] = board_points[migrant * DIM + d];
        scores[member] = board_scores[migrant];
        settle(trials[k], memories[k], board_scores[migrant]);
    }
    MEET();

    View view = {points, scores, island, 0, 0, 0, horizon, 0};
    for (uint generation = first; generation < first + count; generation++) {
        view.generation = generation;
        view.leader = generation ? leader_of(scores) : 0;
        EACH_OWN(k, member) {
            view.member = member;
            view.key = key_of(seed, island * ISLAND + member, generation);
            if (generation)
                propose(trials[k], memories[k], view);
            else if (has_start && island == 0 && member == 0)
                EACH(d, DIM) trials[k][d] = start[d];
            else
                EACH(d, DIM)
                    trials[k][d] = within_bounds(fma(upper[d] - lower[d], (REAL)fraction(view.key, d), lower[d]), d);
        }
        for (int k = 0; k < OWN; k += WIDTH)
            score_points(trials + k, min(OWN, WIDTH), trial_scores + k, data);
        MEET();
        EACH_OWN(k, member) {
            view.member = member;
            view.key = key_of(seed, island * ISLAND + member, generation);
            // A tie counts, so that members drift across a plateau.
            const bool wins = generation == 0 || !beats(scores[member], trial_scores[k]);
            if (wins) {
                EACH(d, DIM) points[AT(member, d)] = trials[k][d];
                scores[member] = trial_scores[k];
            }
            if (generation)
                learn(trials[k], memories[k], trial_scores[k], wins, view);
            else
                settle(trials[k], memories[k], trial_scores[k]);
        }
        MEET();
    }
    if (count == 0)
        return;

    EACH_OWN(k, member) {
        EACH(i, MEMORY) kept[KEPT_AT(member, i)] = memories[k][i];
        if (KEEPS_TRIAL)
            EACH(d, DIM) kept[KEPT_AT(member, MEMORY + d)] = trials[k][d];
        if (LOCAL_POOL) {
            EACH(d, DIM) resting_points[AT(member, d)] = points[AT(member, d)];
            resting_scores[member] = scores[member];
        }
    }
    const int leader = leader_of(scores);
    const size_t entry = epoch % 2 * islands + island;
    for (int d = lane; d < DIM; d += LANES)
        board_points[entry * DIM + d] = points[AT(leader, d)];
    if (lane == 0)
        board_scores[entry] = scores[leader];
}

// Scores the points that the polish asks for.
__kernel
void evaluate(__global const REAL *probes, __global Score *probe_scores, __global const uchar *data,
              uint count)
{
    const int first = get_global_id(0) * WIDTH, own = min((int)count - first, WIDTH);
    if (own <= 0)
        return;
    REAL points[WIDTH][DIM];
    Score scores[WIDTH];
    for (int k = 0; k < own; k++)
        EACH(d, DIM) points[k][d] = probes[(first + k) * DIM + d];
    score_points(points, own, scores, data);
    for (int k = 0; k < own; k++)
        probe_scores[first + k] = scores[k];
}
