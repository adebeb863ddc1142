// Labels each point with its nearest centre.
__kernel void kmeans_assign(__global float *points, __global float *centres, __global int *label,
                            int n_points, int n_clusters, int n_features)
{
    int p = get_global_id(0);
    if (p < n_points) {
        float best = FLT_MAX;
        int nearest = -1;
        for (int c = 0; c < n_clusters; c++) {
            float dist = 0;
            for (int f = 0; f < n_features; f++) {
                dist += (points[p * n_features + f] - centres[c * n_features + f])
                      * (points[p * n_features + f] - centres[c * n_features + f]);
            }
            if (dist < best) {
                best = dist;
                nearest = c;
            }
        }
        label[p] = nearest;
    }
}
