// What an instrumented kernel calls. `layout.rs` defines the macros that place things in the two added buffers:
// the report, which the host reads, and the shadow, which remembers who last touched each piece of memory.

#define CLPACE_INLINE static inline __attribute__((always_inline))
#define CLPACE_APART static __attribute__((noinline))
#define CLPACE_STATE __private clpace_state *clpace
#define CLPACE_CELLS volatile __global ulong *

// A record is a work-item, the barriers that it had passed, whether the access was atomic, a digest of the value
// that it stored, and the access's number.
#define CLPACE_LAST_EPOCH 4095u
#define CLPACE_ATOMIC (1ul << 19)
#define CLPACE_SITE_MASK ((1ul << CLPACE_SITE_BITS) - 1)
#define CLPACE_VALUE_MASK (CLPACE_ATOMIC - 1 - CLPACE_SITE_MASK)

#if defined(cl_khr_int64_base_atomics) && !CLPACE_IS_CPU
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define clpace_swap atom_xchg
#else
// Two work-items in the same instant may miss each other here, which loses a fault and never invents one.
CLPACE_INLINE ulong clpace_swap(CLPACE_CELLS cell, ulong record)
{
    const ulong before = *cell;
    *cell = record;
    return before;
}
#endif

typedef struct {
    __global uint *report;
    CLPACE_CELLS shadow;
    // The part of the shadow that serves this group. Other groups take turns with it.
    CLPACE_CELLS slot;
    __global ulong *events;
    __global uint *sample;
    size_t base[CLPACE_REGIONS];
    uint count[CLPACE_BLOCKS];
    uint reached[CLPACE_BARRIERS];
    uint item, first_item, group_size, phase;
    // The barriers so far: those with each fence, and all.
    uint local_epoch, global_epoch, any_epoch, decisions;
    uint used, muted_until;
} clpace_state;

// Only the first of each kind at each access is kept.
CLPACE_APART void clpace_report(__global uint *report, uint entry, uint item, ulong other, uint region, long offset)
{
    volatile __global uint *words = report + CLPACE_FAULTS_AT + entry * CLPACE_FAULT_WORDS;
    if (words[0] || atomic_cmpxchg(words, 0u, 1u))
        return;
    words[1] = item;
    words[2] = (uint)(other >> 32);
    words[3] = (uint)other;
    words[4] = region;
    words[5] = (uint)offset;
    words[6] = (uint)((ulong)offset >> 32);
}

// Says whether this work-item runs. `plan` has which groups run, which memory is watched, and which are sampled.
CLPACE_INLINE bool clpace_start(CLPACE_STATE, __global uint *report, __global ulong *shadow, uint4 plan)
{
    const uint groups = (uint)(get_num_groups(0) * get_num_groups(1) * get_num_groups(2));
    const uint group = (uint)(get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2)));
    const uint size = (uint)(get_local_size(0) * get_local_size(1) * get_local_size(2));
    const uint lane = (uint)(get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)));
    const uint period = plan.x, stratum = group / plan.z;
    const bool is_sampled = CLPACE_TRACES && group % plan.z == (stratum * 2654435761u >> 8) % plan.z;
    if (group == 0 && lane == 0) {
        report[0] = (uint)get_local_size(0);
        report[1] = (uint)get_local_size(1);
        report[2] = (uint)get_local_size(2);
    }
    const uint sample = stratum * size + lane, trace = stratum / plan.w * size + lane;
    const bool is_traced = is_sampled && stratum % plan.w == plan.w / 2 && trace < CLPACE_TRACED_ITEMS;
    clpace->report = report;
    clpace->shadow = shadow;
    clpace->slot = shadow + CLPACE_SLOTS_AT + (size_t)(group % CLPACE_SLOTS) * CLPACE_SLOT_CELLS;
    clpace->events = is_traced ? (__global ulong *)(report + CLPACE_EVENTS_AT) + (size_t)trace * CLPACE_EVENTS : 0;
    clpace->sample = is_sampled && sample < CLPACE_SAMPLED_ITEMS ? report + CLPACE_SAMPLES_AT + sample * CLPACE_BLOCKS : 0;
    clpace->first_item = group * size;
    clpace->item = group * size + lane;
    clpace->group_size = size;
    clpace->phase = plan.y;
    // Neighbours run in pairs, so that a race between them shows. Edges go wrong most, so the last two run as well.
    return period != 0 && (group / 2 % period == 0 || is_sampled || (CLPACE_CHECKS && group + 2 >= groups));
}

CLPACE_INLINE void clpace_note(CLPACE_STATE, uint position, ulong detail)
{
    if (CLPACE_TRACES && clpace->events && position > clpace->muted_until && clpace->used < CLPACE_EVENTS) {
        clpace->muted_until = 0;
        clpace->events[clpace->used++] = (ulong)position << CLPACE_POSITION_SHIFT | detail;
    }
}

CLPACE_INLINE void clpace_block(CLPACE_STATE, uint block, uint position)
{
    if (CLPACE_COUNTS)
        clpace->count[block]++;
    clpace_note(clpace, position, 0);
}

// A long loop is traced only at its start, so that the trace has room for what follows.
CLPACE_INLINE void clpace_loop(CLPACE_STATE, uint block, uint position, uint end)
{
    if (CLPACE_COUNTS)
        clpace->count[block]++;
    if (CLPACE_TRACES && clpace->events && position > clpace->muted_until) {
        const bool is_long = clpace->count[block] > (clpace->used > CLPACE_EVENTS / 2 ? 4 : 512);
        clpace_note(clpace, position, is_long);
        clpace->muted_until = is_long ? end : 0;
    }
}

CLPACE_INLINE void clpace_passed(CLPACE_STATE, uint nth, uint position, uint fences)
{
    clpace->reached[nth]++;
    clpace->any_epoch += clpace->any_epoch < CLPACE_LAST_EPOCH;
    clpace->local_epoch += (fences & CLK_LOCAL_MEM_FENCE) && clpace->local_epoch < CLPACE_LAST_EPOCH;
    clpace->global_epoch += (fences & CLK_GLOBAL_MEM_FENCE) && clpace->global_epoch < CLPACE_LAST_EPOCH;
    clpace_note(clpace, position, 0);
}

CLPACE_INLINE bool clpace_is_of_group(ulong record, uint first_item, uint group_size)
{
    return record != 0 && (uint)(record >> 32) - first_item < group_size;
}

CLPACE_APART void clpace_compare(__global uint *report, CLPACE_CELLS cell, uint entry, ulong mine, uint first_item, uint group_size, uint alike)
{
    const ulong other = clpace_swap(cell, mine);
    const uint difference = (uint)(other ^ mine);
    if (clpace_is_of_group(other, first_item, group_size) && difference != 0 && (difference & alike) == 0)
        clpace_report(report, entry, (uint)(mine >> 32), other, (uint)mine, 0);
}

// For a test on which reaching a barrier depends. A CPU driver follows the first work-item's way for all, so
// a difference has to be seen before the branch. The `volatile` keeps a compiler from moving this into it.
CLPACE_INLINE long clpace_decide(CLPACE_STATE, long way)
{
    const uint nth = ++clpace->decisions;
    const ulong mine = (ulong)clpace->item << 32 | nth << 8 | (uchar)way;
    volatile long taken = way;
    clpace_compare(clpace->report, clpace->slot + nth % CLPACE_DECISION_CELLS, CLPACE_DECISION_ENTRY, mine, clpace->first_item, clpace->group_size, ~255u);
    return taken;
}

// Whether nothing orders another work-item's access with this one.
CLPACE_INLINE bool clpace_is_unordered(ulong other, ulong mine, uint first_item, uint group_size, bool is_local)
{
    if (other == 0 || other >> 32 == mine >> 32)
        return false;
    if (!clpace_is_of_group(other, first_item, group_size))
        return !is_local;
    return (uint)other >> 20 == (uint)mine >> 20 && (uint)mine >> 20 != CLPACE_LAST_EPOCH;
}

typedef struct {
    __global uint *report;
    CLPACE_CELLS cells;
    // For comparing with stores, and with loads. A load has its value before any barrier, so that needs no fence.
    ulong record, record_for_loads;
    uint first_item, group_size, phase;
} clpace_watcher;

CLPACE_INLINE clpace_watcher clpace_watcher_of(CLPACE_STATE, bool is_local, ulong cells_at, ulong site)
{
    const uint epoch = is_local ? clpace->local_epoch : clpace->global_epoch;
    const ulong own = (ulong)clpace->item << 32 | site;
    const clpace_watcher watcher = {
        clpace->report, (is_local ? clpace->slot : clpace->shadow) + cells_at, own | epoch << 20, own | clpace->any_epoch << 20,
        clpace->first_item, clpace->group_size, clpace->phase,
    };
    return watcher;
}

// Each grain of a region has a cell for its last store and, with a `width` of 3, two for loads.
CLPACE_INLINE void clpace_watch(clpace_watcher by, uint region, bool is_local, uint grain, uint width, bool stores, ulong offset, uint bytes, __private const uchar *value)
{
    for (uint done = 0; done < bytes; done += grain) {
        const ulong nth = (offset + done) / grain, chunk = nth / CLPACE_CHUNK_GRAINS;
        const uint fold = is_local ? 1 : CLPACE_FOLD;
        if (!is_local && chunk % fold != by.phase)
            continue;
        CLPACE_CELLS cells = by.cells + (chunk / fold * CLPACE_CHUNK_GRAINS + nth % CLPACE_CHUNK_GRAINS) * width;
        ulong mine = by.record, others[3] = {0, 0, 0};
        if (value) {
            uint digest = 1;
            for (uint at = 0; at < grain; at++)
                digest = (digest + value[done + at]) * 2654435761u;
            mine |= (digest >> 13 & CLPACE_VALUE_MASK) | (CLPACE_SITE_MASK + 1);
        }
        if (stores) {
            others[0] = clpace_swap(cells, mine);
            if (width > 1) {
                others[1] = cells[1];
                others[2] = cells[2];
            }
        } else {
            // Of two different readers, at least one differs from whoever stores later.
            if (!clpace_is_unordered(cells[1], by.record_for_loads, by.first_item, by.group_size, is_local))
                cells[1] = by.record_for_loads;
            if (cells[1] != by.record_for_loads)
                cells[2] = by.record_for_loads;
            others[0] = cells[0];
        }
        for (uint which = 0; which < (stores ? width : 1); which++) {
            const ulong other = others[which];
            if (!clpace_is_unordered(other, which ? by.record_for_loads : mine, by.first_item, by.group_size, is_local) || (other & mine & CLPACE_ATOMIC))
                continue;
            const bool is_same_value = value && ((other ^ mine) & CLPACE_VALUE_MASK) == 0;
            const uint kind = is_same_value ? CLPACE_SAME_VALUE : clpace_is_of_group(other, by.first_item, by.group_size) ? CLPACE_IN_GROUP : CLPACE_BETWEEN_GROUPS;
            clpace_report(by.report, (uint)(mine & CLPACE_SITE_MASK) * CLPACE_KINDS + kind, (uint)(mine >> 32), other, region, offset + done);
        }
    }
}

#define CLPACE_HOLDS(region, room, bytes) \
    (clpace_offset = clpace_address - clpace->base[region], (room) >= (bytes) && clpace_offset <= (room) - (bytes))

// An access outside all that it may be meant for is blamed on the nearest.
#define CLPACE_BLAME(region, room)                                                                         \
    if (abs((long)(ptrdiff_t)clpace_offset - (long)(room) / 2) < clpace_distance) {                         \
        clpace_distance = abs((long)(ptrdiff_t)clpace_offset - (long)(room) / 2);                           \
        clpace_nearest = region;                                                                           \
        clpace_beyond = (ptrdiff_t)clpace_offset;                                                          \
    }

// A sum of two words, spread over several places so that work-items seldom meet.
CLPACE_APART void clpace_add(__global uint *report, uint block, uint item, uint count)
{
    volatile __global uint *low = report + CLPACE_COUNTS_AT + 2 * block * CLPACE_TALLIES + item % CLPACE_TALLIES;
    if (count != 0 && atomic_add(low, count) + count < count)
        atomic_inc(low + CLPACE_TALLIES);
}

CLPACE_INLINE void clpace_total(CLPACE_STATE, uint block)
{
    clpace_add(clpace->report, block, clpace->item, clpace->count[block]);
    if (CLPACE_TRACES && clpace->sample)
        clpace->sample[block] = clpace->count[block];
}

CLPACE_INLINE void clpace_agree(CLPACE_STATE, uint nth)
{
    const ulong mine = (ulong)clpace->item << 32 | (clpace->reached[nth] + 1);
    clpace_compare(clpace->report, clpace->slot + CLPACE_DECISION_CELLS + nth, CLPACE_BARRIER_ENTRIES + nth, mine, clpace->first_item, clpace->group_size, 0);
}
