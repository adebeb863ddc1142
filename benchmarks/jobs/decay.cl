// The squared error of an exponential decay with an offset.
float objective(const float *p, __global const float *x, __global const float *y)
{
    float sum = 0.0f;
    for (int i = 0; i < x_len; i++) {
        float residual = p[0] * exp(-p[1] * x[i]) + p[2] - y[i];
        sum += residual * residual;
    }
    return sum;
}
