/* runtime/lanes/floats.h: the commonest functions of a packet of floats, worked out in doubles.
 *
 * Each is good to 43 bits before it is rounded. So it nearly always gives the very float that the
 * interpreter and global code get from C's library, and it is inline, which spares the spills of a
 * call. */
#ifndef RUNTIME_LANES_FLOATS_H
#define RUNTIME_LANES_FLOATS_H

#include "runtime/lanes/halves.h"

/* 2 to the power of x times y, which is NaN or within ±1000. */
INLINE Half rough_exp2(Half x, Half y)
{
    static const double terms[] = {
        1.0000000000000135,    0.6931471805599462,    0.2402265069564034,    0.05550410866465167,
        0.009618129193934313,  0.0013333558200794592, 0.0001540343375125101, 1.5252672924850737e-05,
        1.325964524488711e-06, 1.0205905413765595e-07};
    const Half whole = half_fma(x, y, HALF(ROUNDER)), rest = half_fma(x, y, ROUNDER - whole);
    return (Half)((HalfBits)POLYNOMIAL(terms, rest) + ((HalfBits)whole << 52));
}

/* Of a positive number. With m between √½ and √2, log m is 2 atanh((m - 1) / (m + 1)). */
INLINE Half rough_log2(Half x)
{
    static const double terms[] = {2.885390081777927,  0.9617966939243336, 0.5770780172467521,
                                   0.4121984019791472, 0.3206163931685336, 0.26144408195618823,
                                   0.24291815437461847};
    const Reduced r = half_reduced(x);
    const Half s = (r.m - 1) / (r.m + 1);
    return half_fma(s, POLYNOMIAL(terms, s * s), r.exponent);
}

/* sin(x + π `phase`), for an x within ±2^20. π is in two parts, so that the first is exact. */
INLINE Half rough_sine(Half x, double phase)
{
    static const double terms[] = {0.9999999999999496,     -0.16666666666466623,
                                   0.008333333320355765,   -0.00019841266682628128,
                                   2.7556952869227765e-06, -2.5030266460313165e-08,
                                   1.5411194278303235e-10};
    const Half per_pi = HALF(0.3183098861837907);
    const Half whole = phase != 0 ? half_fma(x, per_pi, HALF(phase)) + ROUNDER
                                  : half_fma(x, per_pi, HALF(ROUNDER));
    const Half turns = (whole - ROUNDER) - phase;
    const Half near = half_fma(turns, HALF(-0x1.921fb544p+1), x);
    const Half rest = half_fma(turns, HALF(-0x1.0b4611a626331p-33), near);
    return (Half)((HalfBits)(rest * POLYNOMIAL(terms, rest * rest)) ^ (HalfBits)whole << 63);
}

INLINE Half rough_pow(Half x, Half y)
{
    const Half power = y * rough_log2(x), far = HALF(200.0);
    const HalfBits sign = (HalfBits)power & 1ULL << 63;
    const HalfBits tame = (HalfBits)((Half)((HalfBits)power ^ sign) < far);
    return rough_exp2((Half)((tame & (HalfBits)power) | (~tame & ((HalfBits)far | sign))),
                      HALF(1.0));
}

/* The lanes that the formulas do not reach are handed to C's library. */
OUT_OF_LINE vreal with_sines(vreal result, Lanes lanes, vreal x, bool cosines)
{
    FOR_LANES (lane, lanes)
        result[lane] = cosines ? real_cos(x[lane]) : real_sin(x[lane]);
    return result;
}

OUT_OF_LINE vreal with_powers(vreal result, Lanes lanes, vreal x, vreal y)
{
    FOR_LANES (lane, lanes)
        result[lane] = real_pow(x[lane], y[lane]);
    return result;
}

BULKY vreal packet_exp(vreal x)
{
    const Halves in = halves_of(vreal_min(x, vreal_splat(100)));
    const Half log2_e = HALF(1.4426950408889634);
    return halves_rounded(rough_exp2(in.half[0], log2_e), rough_exp2(in.half[1], log2_e));
}

BULKY vreal packet_logarithm(vreal x, double log_2)
{
    const Halves in = halves_of(x);
    const vreal usual =
        halves_rounded(rough_log2(in.half[0]) * log_2, rough_log2(in.half[1]) * log_2);
    const vreal other =
        vreal_select(vreal_equal(x, 0), vreal_splat(-REAL_INFINITY), vreal_splat(REAL_NAN));
    return vreal_select(vreal_less(0, x), vreal_select(vreal_less(x, REAL_INFINITY), usual, x),
                        other);
}

BULKY vreal packet_sine(vreal x, double phase)
{
    const Halves in = halves_of(x);
    const vreal usual =
        halves_rounded(rough_sine(in.half[0], phase), rough_sine(in.half[1], phase));
    const Lanes far = vflag_lanes(vreal_less(0x1p20F, vreal_abs(x)));
    return __builtin_expect(far != 0, 0) ? with_sines(usual, far, x, phase != 0) : usual;
}

BULKY vreal packet_pow(vreal x, vreal y)
{
    const Halves base = halves_of(x), power = halves_of(y);
    const vreal usual = halves_rounded(rough_pow(base.half[0], power.half[0]),
                                       rough_pow(base.half[1], power.half[1]));
    const Lanes odd = vflag_lanes(~(vreal_less(0, x) & vreal_less(x, REAL_INFINITY) &
                                    vreal_less(vreal_abs(y), REAL_INFINITY)));
    return __builtin_expect(odd != 0, 0) ? with_powers(usual, odd, x, y) : usual;
}

/* By squaring, for an `n` that is not 0. */
INLINE vreal packet_whole_power(vreal x, unsigned n)
{
    const Halves base = halves_of(x);
    Half low = base.half[0], high = base.half[1];
    for (unsigned bit = 1U << (31 - __builtin_clz(n)); bit /= 2;) {
        low *= low;
        high *= high;
        if (n & bit) {
            low *= base.half[0];
            high *= base.half[1];
        }
    }
    return halves_rounded(low, high);
}

#define vreal_log(x) packet_logarithm(x, 0.6931471805599453)
#define vreal_log2(x) packet_logarithm(x, 1)
#define vreal_log10(x) packet_logarithm(x, 0.3010299956639812)
#define vreal_sin(x) packet_sine(x, 0)
#define vreal_cos(x) packet_sine(x, 0.5)

#endif
