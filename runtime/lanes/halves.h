/* runtime/lanes/halves.h: a packet of floats, or one of NEON's doubles, as two registers of
 * doubles. */
#ifndef RUNTIME_LANES_HALVES_H
#define RUNTIME_LANES_HALVES_H

#include "runtime/lanes/packets.h"

/* gcc would keep a vector that is wider than a register in memory. */
typedef __attribute__((vector_size(VECTOR_BITS / 8))) double Half;
typedef __attribute__((vector_size(VECTOR_BITS / 8))) uint64_t HalfBits;

typedef union {
    vdouble all;
    Half half[2];
} Halves;

INLINE Halves halves_of(vreal x)
{
    return (Halves){CONVERT(x, vdouble)};
}

INLINE vreal halves_rounded(Half low, Half high)
{
    const Halves both = {.half = {low, high}};
    return CONVERT(both.all, vreal);
}

#define HALF(x) ((x) - (Half){0})

/* Adding this rounds a double to a whole number, and leaves that in its lowest bits. */
#define ROUNDER 0x1.8p52

INLINE Half half_fma(Half a, Half b, Half c)
{
    return FUSED(pd, fma, a, b, c);
}

/* Its terms interpolate a function at the Chebyshev points, and have the lowest power first. The
 * even and the odd powers are summed apart, which halves the chain of operations. */
INLINE Half half_polynomial(const double *terms, int count, Half x)
{
    Half sums[2];
    _Pragma("GCC unroll 32") for (int i = count - 1; i >= 0; i--) sums[i % 2] =
        i + 2 < count ? half_fma(sums[i % 2], x * x, HALF(terms[i])) : HALF(terms[i]);
    return half_fma(sums[1], x, sums[0]);
}

#define POLYNOMIAL(terms, x) half_polynomial(terms, sizeof(terms) / sizeof *(terms), x)

/* A positive, normal number as m times a power of 2, with m between √½ and √2. */
typedef struct {
    Half m, exponent;
} Reduced;

INLINE Reduced half_reduced(Half x)
{
    const HalfBits least = (HalfBits)HALF(0.7071067811865476);
    const HalfBits moved = (HalfBits)x + ((HalfBits)HALF(1.0) - least);
    return (Reduced){(Half)((moved & ((1ULL << 52) - 1)) + least),
                     (Half)(moved >> 52 | (HalfBits)HALF(ROUNDER)) - (ROUNDER + 1023)};
}

#endif
