// A finite impulse response filter. The signal starts with taps - 1 earlier samples.
__kernel void fir(__global float *signal, __global float *coeff, __global float *filtered, unsigned int taps)
{
    unsigned int tid = get_global_id(0);

    float acc = 0;
    for (unsigned int i = 0; i < taps; i++)
        acc += coeff[i] * signal[tid + taps - 1 - i];
    filtered[tid] = acc;
}
