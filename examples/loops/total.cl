// One pass of a sum: each work-item adds RUN numbers.
kernel void add_runs(global const uint *numbers, global uint *sums, int left)
{
    const int first = get_global_id(0) * RUN;
    uint sum = 0;
    for (int at = first; at < min(first + RUN, left); at++)
        sum += numbers[at];
    if (first < left)
        sums[get_global_id(0)] = sum;
}
