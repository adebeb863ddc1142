// Sums the first terms of the series for exp(x). The type and the number of terms are parameters.
__kernel void series(__global const real *x, __global real *y) {
    const int i = get_global_id(0);
    real sum = 1;
    for (int k = TERMS; k > 0; k--)
        sum = 1 + sum * x[i] / k;
    y[i] = sum;
}
