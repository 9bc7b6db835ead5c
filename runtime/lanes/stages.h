/* runtime/lanes/stages.h: moving a tile's samples into lanes, and their items out. */
#ifndef RUNTIME_LANES_STAGES_H
#define RUNTIME_LANES_STAGES_H

#include "runtime/lanes/strands.h"

/* The row of each place in a tile. Places are small, so the product cannot round to another. */
INLINE vword rows_of_places(vword places, float per_length)
{
    typedef VECTOR_OF(float) vfloat;
    return CONVERT((CONVERT(places, vfloat) + 0.5F) * per_length, vword);
}

/* Lanes past the end of a row are stored too, and the next row's replace them. But what follows
 * the tile's `end` may be another thread's. */
#define STORE_ITEMS(T, column, place, end, x)                               \
    do {                                                                    \
        T last[LANES];                                                      \
        if (__builtin_expect((place) + LANES <= (end), 1)) {                \
            STORE_UNALIGNED((T *)(column) + (place), x);                    \
            break;                                                          \
        }                                                                   \
        STORE_UNALIGNED(last, x);                                           \
        __asm__("" : "+m"(last)); /* or gcc would store there every time */ \
        for (int lane = 0; lane < (end) - (place); lane++)                  \
            ((T *)(column))[(place) + lane] = last[lane];                   \
    } while (0)

INLINE void vreal_put(void *column, ptrdiff_t place, ptrdiff_t end, vreal x)
{
    STORE_ITEMS(real, column, place, end, x);
}

INLINE void vinteger_put(void *column, ptrdiff_t place, ptrdiff_t end, vinteger x)
{
    STORE_ITEMS(integer, column, place, end, x);
}

INLINE void vflag_put(void *column, ptrdiff_t place, ptrdiff_t end, vflag x)
{
    STORE_ITEMS(uint8_t, column, place, end, low_bytes(CONVERT(x, vword) & 1));
}

#endif
