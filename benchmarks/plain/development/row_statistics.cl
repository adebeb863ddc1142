#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// The mean and standard deviation of each time series, in two passes.
__kernel void row_statistics(__global double *values, __global double *mean, __global double *deviation,
                             int series, int points)
{
    int id = get_global_id(0);
    if (id >= series)
        return;

    mean[id] = 0.0;
    for (int t = 0; t < points; t++)
        mean[id] += values[id * points + t];
    mean[id] /= points;

    double variance = 0.0;
    for (int t = 0; t < points; t++) {
        double d = values[id * points + t] - mean[id];
        variance += d * d;
    }
    deviation[id] = sqrt(variance / points);
}
