/* runtime/opencl/device/borders.cl: the sample that stands for an index, under a border control.
 * An Offset is an int, unless some image is very large. */

enum { BEYOND = -1 }; /* the fill of BORDER_CONSTANT */

#define border_repeats(border) ((border) == BORDER_MIRROR || (border) == BORDER_WRAP)
#define period_of(border, size) ((border) == BORDER_MIRROR ? 2 * (size) : (size))

/* A GPU has no instruction that divides ints, and few indices need it. */
INLINE Offset within_period(Offset i, Border border, Offset size)
{
    const Offset period = period_of(border, size);
    if (!border_repeats(border) || (i >= 0 && i < period))
        return i;
    const Offset rest = i % period;
    return rest < 0 ? rest + period : rest;
}

/* `i` is within the period, if there is one. */
INLINE Offset reflected(Offset i, Border border, Offset size)
{
    switch (border) {
    case BORDER_MIRROR: return i < size ? i : 2 * size - 1 - i;
    case BORDER_WRAP: return i;
    case BORDER_CONSTANT: return i >= 0 && i < size ? i : BEYOND;
    default: return i < 0 ? 0 : i < size ? i : size - 1;
    }
}

INLINE Offset border_index(Offset i, Border border, Offset size)
{
    return reflected(within_period(i, border, size), border, size);
}

/* The host sends doubles only if they are the program's reals. */
#define double real
#define READ_SAMPLE(id, suffix, T, name) \
    case SAMPLE_##id: return ((global const T *)samples)[i];

INLINE real any_sample(global const void *samples, SampleType type, Offset i)
{
    switch (type) {
        FOR_SAMPLE_TYPES(READ_SAMPLE)
    }
    return 0;
}
#undef double
