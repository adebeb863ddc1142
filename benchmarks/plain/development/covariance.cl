// The sample covariance of each pair of columns.
__kernel void covariance(__global const float *data, __global const float *mean, __global float *cov,
                         int samples, int features)
{
    int p = get_global_id(0);
    int q = get_global_id(1);
    if (p >= features) return;
    if (q >= features) return;

    float s = 0.0f;
    for (int t = 0; t < samples; t++) {
        float dp = data[t * features + p] - mean[p];
        float dq = data[t * features + q] - mean[q];
        s += dp * dq;
    }
    cov[p * features + q] = s / (samples - 1);
}
