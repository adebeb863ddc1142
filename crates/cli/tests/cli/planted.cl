// Kernels with one fault each, for groups of 64 and buffers of one float for each work-item. A comment names the
// fault on each line that takes part in it.
#define I get_global_id(0)
#define L get_local_id(0)
#define N get_global_size(0)
#define KERNEL(name) kernel void name(global float *x, global float *y)
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)

KERNEL(reads_past_the_end) {
    y[I] = x[I + 1]; // out-of-bounds
}
KERNEL(reads_before_the_start) {
    y[I] = x[(int)I - 1]; // out-of-bounds
}
KERNEL(writes_past_the_end) {
    y[I + 1] = x[I]; // out-of-bounds
}
KERNEL(writes_far_away) {
    y[I == 77 ? 1000 * N : I] = x[I]; // out-of-bounds
}
KERNEL(vector_crosses_the_end) {
    y[I] = vload4(0, x + I).w; // out-of-bounds
}
float neighbour(global const float *from, int step) {
    return from[step]; // out-of-bounds
}
KERNEL(helper_overruns) {
    y[I] = neighbour(x + I, 2);
}
KERNEL(one_tile_runs_into_the_next) {
    local float first[64], second[64];
    first[L] = x[I];
    second[L] = 1;
    WAIT;
    y[I] = second[L] + first[L + 1]; // out-of-bounds
}
KERNEL(tile_is_too_short) {
    local float tile[4][8];
    tile[L / 8][L % 8] = x[I]; // out-of-bounds
    WAIT;
    y[I] = tile[0][L % 8];
}
KERNEL(atomic_overruns) {
    atomic_inc((global int *)y + I + 1); // out-of-bounds
}

KERNEL(barrier_is_missing) {
    local float tile[64];
    tile[L] = x[I]; // race
    y[I] = tile[63 - L]; // race
}
KERNEL(second_barrier_is_missing) {
    local float tile[64];
    float sum = 0;
    for (int pass = 0; pass < 3; pass++) {
        tile[L] = x[I] + pass; // race
        WAIT;
        sum += tile[(L + 1) % 64]; // race
    }
    y[I] = sum;
}
KERNEL(reduction_trusts_the_warp) {
    local float tile[64];
    tile[L] = x[I];
    WAIT;
    for (int half_way = 32; half_way > 0; half_way /= 2)
        if (L < half_way)
            tile[L] += tile[L + half_way]; // race
    WAIT;
    y[I] = tile[0];
}
KERNEL(scan_in_place) {
    local float tile[64];
    tile[L] = x[I];
    for (int step = 1; step < 64; step *= 2) {
        WAIT;
        if (L >= step)
            tile[L] += tile[L - step]; // race
    }
    y[I] = tile[L];
}
KERNEL(flag_is_read_too_soon) {
    local float first;
    if (L == 0)
        first = x[I]; // race
    y[I] = first; // race
}
KERNEL(histogram_is_read_too_soon) {
    local int bins[64];
    bins[L] = 0;
    WAIT;
    atomic_inc(bins + L / 2); // race
    y[I] = bins[L]; // race
}
KERNEL(fence_is_for_the_wrong_memory) {
    x[I] = I; // race
    WAIT;
    y[I] = x[I ^ 1]; // race
}
KERNEL(sum_is_not_atomic) {
    y[0] += x[I]; // race
}
KERNEL(pairs_store_to_one_place) {
    y[I / 2] = I; // race
}
KERNEL(stencil_in_place) {
    x[I] = x[(I + 1) % N] / 2; // race
}
KERNEL(two_groups_meet_once) {
    if (I == 0 || I == N - 1)
        y[5] = I; // race
}
KERNEL(bytes_overlap) {
    vstore2((uchar2)(1, 2), 0, (global uchar *)y + I); // race
}

KERNEL(barrier_in_a_branch) {
    if (L < 32)
        WAIT; // barrier-divergence
    y[I] = x[I];
}
KERNEL(return_before_a_barrier) {
    if (I >= N - 5)
        return;
    WAIT; // barrier-divergence
    y[I] = x[I];
}
KERNEL(passes_differ) {
    for (int at = L; at < 100; at += 64) {
        y[I] += x[at];
        WAIT; // barrier-divergence
    }
}
void wait_here(void) {
    WAIT; // barrier-divergence
}
KERNEL(helper_waits_in_a_branch) {
    if (L % 2)
        wait_here();
    y[I] = x[I];
}
