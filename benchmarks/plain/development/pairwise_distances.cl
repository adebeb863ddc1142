float euclidean(__global const float *p, __global const float *q, int dim)
{
    float sum = 0.0f;
    for (int d = 0; d < dim; d++) {
        float diff = p[d] - q[d];
        sum += diff * diff;
    }
    return sqrt(sum);
}

// The distance from each row of X to each row of Y.
__kernel void pairwise_distances(__global const float *X, __global const float *Y, __global float *D, int m, int dim)
{
    int i = get_global_id(0);
    int j = get_global_id(1);
    D[i * m + j] = euclidean(&X[i * dim], &Y[j * dim], dim);
}
