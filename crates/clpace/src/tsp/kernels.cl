// An iteration of the MAX-MIN ant system is `walk` and then `lay`. Colonies of ANTS ants are independent.

// A length's lowest bit says that the local search did not finish.
__kernel __attribute__((reqd_work_group_size(LANES, 1, 1)))
void walk(__global const GEOMETRY *geometry, __global const uint *neighbours, __global const Colony *colonies,
          __global const uint *choices, __global const uint *guides, __global CITY *tours,
          __global CITY *scratch_places, __global ulong *lengths, uint seed, uint iteration)
{
    const size_t number = get_group_id(0), colony = number / ANTS;
    __local uint open[WORDS], ballot[1];
    __local ulong sums[LANES];
#if LOCAL_TOUR
    __local CITY tour[CITIES], places[CITIES];
#else
    __global CITY *tour = tours + number * CITIES, *places = scratch_places + LOCAL_SEARCH * number * CITIES;
#endif
    const Ant ant = {geometry, neighbours, tour, places, open, ballot, get_local_id(0)};
    if (iteration == 0)
        return;
    const uint key = key_of(seed, number, iteration);
    build_tour(ant, choices + colony * CITIES * CHOICES, key);
    const bool finished =
        !LOCAL_SEARCH || improve_tour(ant, guides + colony * CITIES * 2, colonies[colony].settled, key);

    ulong sum = 0;
    for (uint place = ant.lane; place < CITIES; place += LANES) {
        sum += LENGTH(tour[place], tour[wrapped(place + 1)]);
        if (LOCAL_TOUR)
            tours[number * CITIES + place] = tour[place];
    }
    sums[ant.lane] = sum;
    MEET();
    if (ant.lane == 0) {
        for (int lane = 1; lane < LANES; lane++)
            sum += sums[lane];
        lengths[number] = 2 * sum + !finished;
    }
}

// A work-group updates one colony's trails, which lie between LEAST_TRAIL and 1. Iteration 0 only wipes them.
__kernel
void lay(__global const uint *neighbours, __global const CITY *tours, __global const ulong *lengths,
         __global Colony *colonies, __global CITY *records, __global CITY *bests, __global uint *guides,
         __global float *trails, __global uint *choices, uint iteration, uint lanes)
{
    const size_t number = get_group_id(0);
    const uint lane = get_local_id(0);
    __global CITY *best = bests + number * CITIES;
    __global uint *guide = guides + number * CITIES * 2;

    size_t winner = number * ANTS;
    for (size_t ant = winner + 1; ant < (number + 1) * ANTS; ant++)
        winner = lengths[ant] < lengths[winner] ? ant : winner;
    const ulong found = iteration ? lengths[winner] : ULONG_MAX;
    Colony colony = {ULONG_MAX, ULONG_MAX, 0, 0};
    if (iteration)
        colony = colonies[number];
    const bool wiped = iteration == 0 || colony.idle >= PATIENCE;
    // The iteration's winner mostly lays the trail, which explores. The best tour calls the colony back.
    const bool recalled = found > colony.best && iteration % RECALL == 0;
    __global const CITY *tour = recalled ? best : tours + winner * CITIES;
    for (uint place = lane; place < CITIES; place += lanes) {
        const uint city = iteration ? tour[place] : place;
        if (found < colony.record)
            records[number * CITIES + place] = city;
        if (found <= colony.best)
            best[place] = city;
        guide[2 * city] = wiped ? city : tour[wrapped(place + 1)];
        guide[2 * city + 1] = wiped ? city : tour[wrapped(place + CITIES - 1)];
    }
    barrier(CLK_GLOBAL_MEM_FENCE);

    for (uint edge = lane; edge < CITIES * CHOICES; edge += lanes) {
        const uint city = edge / CHOICES, slot = edge % CHOICES;
        const size_t at = number * CITIES * CHOICES + edge;
        uint next = slot < NEAR ? neighbours[city * NEAR + slot] : guide[2 * city + slot - NEAR];
        float trail = 1, rank = NEAR / 2;
        if (slot >= NEAR) {
            // A candidate is not offered twice. The ant's own city is never open.
            for (uint other = 0; other < NEAR; other++)
                next = neighbours[city * NEAR + other] == next ? city : next;
        } else {
            const bool laid = next == guide[2 * city] || next == guide[2 * city + 1];
            trail = wiped ? 1 : fmax((1 - EVAPORATION) * trails[at] + (laid ? EVAPORATION : 0), LEAST_TRAIL);
            trails[at] = trail;
            rank = slot + 1;
        }
        // Nearness goes by rank, which needs no scale and takes two cities on one spot.
        choices[at] = PACKED(rank * rank / trail, next);
    }
    if (lane == 0) {
        const Colony next = {min(colony.record, found), wiped ? ULONG_MAX : min(colony.best, found),
                             wiped || found < colony.best ? 0 : colony.idle + 1,
                             !wiped && (recalled ? colony.best : found) % 2 == 0};
        colonies[number] = next;
    }
}
