// The built-in objectives. Each has its least value, 0, at z = 0.

#define TURN ((REAL)6.283185307179586)

static REAL rastrigin(const REAL *z)
{
    REAL sum = 0;
    for (int i = 0; i < DIM; i++)
        sum += z[i] * z[i] + 10 * (1 - cos(TURN * z[i]));
    return sum;
}

// With y = z + 1, as it is usually written. This form loses no digits near the minimum.
static REAL rosenbrock(const REAL *z)
{
    REAL sum = DIM == 1 ? z[0] * z[0] : 0;
    for (int i = 0; i + 1 < DIM; i++) {
        const REAL off_floor = z[i + 1] - z[i] * (z[i] + 2);
        sum += 100 * off_floor * off_floor + z[i] * z[i];
    }
    return sum;
}

static REAL ackley(const REAL *z)
{
    REAL squares = 0, waves = 0;
    for (int i = 0; i < DIM; i++) {
        squares += z[i] * z[i];
        waves += cos(TURN * z[i]) - 1;
    }
    return -20 * expm1(-sqrt(squares / DIM) / 5) - (REAL)2.718281828459045 * expm1(waves / DIM);
}

static REAL griewank(const REAL *z)
{
    REAL squares = 0, product = 1;
    for (int i = 0; i < DIM; i++) {
        squares += z[i] * z[i];
        product *= cos(z[i] / sqrt((REAL)(i + 1)));
    }
    return squares / 4000 + (1 - product);
}

// It has deeper valleys beyond 500, which a shift or a rotation would bring within the bounds. So out
// there it keeps its value at the edge, and rises.
static REAL schwefel(const REAL *z)
{
    REAL sum = 0;
    for (int i = 0; i < DIM; i++) {
        const REAL y = z[i] + (REAL)420.9687463599821, inside = fmin(fmax(y, (REAL)-500), (REAL)500);
        sum += (REAL)418.9828872724337 - inside * sin(sqrt(fabs(inside))) + (y - inside) * (y - inside) / 100;
    }
    return sum;
}

REAL objective(const REAL *x/* and a rotation */)
{
    REAL z[DIM];
    for (int i = 0; i < DIM; i++) {
#if ROTATED
        z[i] = 0;
        for (int j = 0; j < DIM; j++)
            z[i] += rotation[i * DIM + j] * (x[j] - MINIMUM);
#else
        z[i] = x[i] - MINIMUM;
#endif
    }
    return FUNCTION(z);
}
