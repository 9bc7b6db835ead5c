/* runtime/base/counts.h: the arithmetic of cutting work and memory into pieces. */
#ifndef RUNTIME_BASE_COUNTS_H
#define RUNTIME_BASE_COUNTS_H

#include <stddef.h>
#include <stdint.h>

static inline int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t greatest(int64_t a, int64_t b)
{
    return a < b ? b : a;
}

/* How many it takes to cover the whole. The last may be short. */
static inline int64_t pieces(int64_t whole, int64_t piece)
{
    return (whole + piece - 1) / piece;
}

static inline size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

#endif
