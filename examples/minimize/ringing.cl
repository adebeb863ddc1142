// Fits a damped oscillation to the columns t and y, by least squares. The data in ringing.csv is
// synthetic: amplitude 2.5, decay 0.3, frequency 4.2, phase 0.8 and offset 0.4, with noise of 0.05.
float objective(const float *x, __global const float *t, __global const float *y)
{
    const float amplitude = x[0], decay = x[1], frequency = x[2], phase = x[3], offset = x[4];
    float sum = 0.0f;
    for (int i = 0; i < t_len; i++) {
        const float residual = amplitude * exp(-decay * t[i]) * cos(frequency * t[i] + phase) + offset - y[i];
        sum += residual * residual;
    }
    return sum;
}
