// Joins the user's objective to the kernels. The user's macros are in force here, so every name is ours.

// How far `small <= large` is from holding.
static REAL clpace_excess(REAL clpace_small, REAL clpace_large)
{
    return clpace_small <= clpace_large ? (REAL)0 : clpace_small - clpace_large;
}

#undef x
static inline void clpace_measure(const REAL *clpace_point, __global const uchar *clpace_data,
                                  REAL *clpace_violation, REAL *clpace_value)
{
    CLPACE_ARRAYS
    *clpace_value = CLPACE_CALL;
    *clpace_violation = CLPACE_VIOLATION;
}
