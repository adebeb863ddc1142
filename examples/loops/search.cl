// One level of a breadth-first search, in a graph where each vertex has `degree` edges.
kernel void expand(global const int *edges, global int *level, global const int *queue, global const int *queued,
                   global int *next_queue, global int *next_queued, int degree, int depth)
{
    for (int at = get_global_id(0); at < queued[0]; at += get_global_size(0))
        for (int edge = 0; edge < degree; edge++) {
            const int neighbour = edges[queue[at] * degree + edge];
            if (atomic_cmpxchg(level + neighbour, -1, depth) == -1)
                next_queue[atomic_inc(next_queued)] = neighbour;
        }
}
