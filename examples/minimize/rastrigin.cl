// Rastrigin's function, with its minimum of 0 moved to 1.3 in every dimension.
float objective(const float *x)
{
    float sum = 0.0f;
    for (int i = 0; i < DIM; i++) {
        const float z = x[i] - 1.3f;
        sum += z * z + 10.0f * (1.0f - cos(2.0f * M_PI_F * z));
    }
    return sum;
}
