/* runtime/base/borders.h: the sample that stands for an index, under a border control. It is both C
 * and OpenCL C. Whoever includes it defines INLINE, and Offset as an int of enough bits. */
#ifndef RUNTIME_BASE_BORDERS_H
#define RUNTIME_BASE_BORDERS_H

enum { BEYOND = -1 }; /* the fill of BORDER_CONSTANT */

#define border_repeats(border) ((border) == BORDER_MIRROR || (border) == BORDER_WRAP)
#define period_of(border, size) ((border) == BORDER_MIRROR ? 2 * (size) : (size))

/* Dividing is slow, on a GPU above all, and few indices need it. */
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

#endif
