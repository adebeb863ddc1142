// Joins the user's objective to the kernels. The user's macros are in force here, so every name is ours.

// By its bits, since fast mathematics lets the compiler assume that the answer is yes.
static bool clpace_is_finite(REAL clpace_x)
{
#if CLPACE_FP64
    return (as_ulong(clpace_x) >> 52 & 0x7FF) != 0x7FF;
#else
    return (as_uint(clpace_x) >> 23 & 0xFF) != 0xFF;
#endif
}

// How far `small <= large` is from holding.
static REAL clpace_excess(REAL clpace_small, REAL clpace_large)
{
    return clpace_small <= clpace_large ? 0 : clpace_small - clpace_large;
}

#undef x
static inline clpace_Score clpace_score_of(const REAL *x, __global const uchar *clpace_data)
{
    CLPACE_ARRAYS
    const REAL clpace_value = CLPACE_CALL;
    const REAL clpace_violation = CLPACE_VIOLATION;
    const bool clpace_usable = clpace_is_finite(clpace_value) && clpace_is_finite(clpace_violation);
    const clpace_Score clpace_score = {clpace_usable ? clpace_violation : INFINITY,
                                       clpace_usable ? clpace_value : INFINITY};
    return clpace_score;
}
