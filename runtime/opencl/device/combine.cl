/* runtime/opencl/device/combine.cl: one step of a reduction. */

/* As on the CPU, a NaN is never the greatest or the least, and -0 is below +0. */
INLINE real combine_reals(Reduction reduction, real a, real b)
{
    switch (reduction) {
    case REDUCE_MAX: return b > a || isnan(a) || (b == a && signbit(a)) ? b : a;
    case REDUCE_MIN: return b < a || isnan(a) || (b == a && signbit(b)) ? b : a;
    case REDUCE_PRODUCT: return a * b;
    default: return a + b;
    }
}

INLINE integer combine_integers(Reduction reduction, integer a, integer b)
{
    switch (reduction) {
    case REDUCE_ALL:
    case REDUCE_MIN: return integer_min(a, b);
    case REDUCE_EXISTS:
    case REDUCE_MAX: return integer_max(a, b);
    case REDUCE_PRODUCT: return (integer)((wrapping)a * (wrapping)b);
    default: return (integer)((wrapping)a + (wrapping)b);
    }
}

INLINE RtCell combine(Reduction reduction, ValueType type, RtCell a, RtCell b)
{
    return type == TY_REAL
               ? real_cell(combine_reals(reduction, real_from_cell(a), real_from_cell(b)))
               : integer_cell(combine_integers(reduction, a, b));
}
