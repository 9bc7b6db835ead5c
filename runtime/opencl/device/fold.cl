/* runtime/opencl/device/fold.cl: a level of a reduction. The tree's shape depends only on the
 * number of rows, so every run and every device group the elements alike. */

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

/* Folds `length` elements into the first `count` of them. */
kernel void fold(ulong count, global uchar *elements, ulong length, ulong size, ulong type,
                 ulong reduction)
{
    FOR_WORK_ITEM(i);
    RtCell a = cell_load(elements, size, i);
    for (size_t k = i + count; k < length; k += count) {
        const RtCell b = cell_load(elements, size, k);
        a = type == TY_REAL
                ? real_cell(combine_reals(reduction, real_from_cell(a), real_from_cell(b)))
                : integer_cell(combine_integers(reduction, a, b));
    }
    cell_store(elements, size, i, a);
}
