/* runtime/lanes/doubles.h: C's maths library for a register of doubles, on Arm.
 *
 * Each function is within 4 ulps, and needs fused multiply-adds for that. It gives NaN in the lanes
 * that its formula does not reach, which runtime/lanes/maths.h then hands to C's library. */
#ifndef RUNTIME_LANES_DOUBLES_H
#define RUNTIME_LANES_DOUBLES_H

#include "runtime/lanes/halves.h"

#define SIGN_BIT (1ULL << 63)
#define PICK(test, a, b) \
    ((Half)(((HalfBits)(test) & (HalfBits)(a)) | (~(HalfBits)(test) & (HalfBits)(b))))
#define ONLY_IF(test, x) ((Half)((HalfBits)(x) | ~(HalfBits)(test)))
#define SIZE_OF(x) ((Half)((HalfBits)(x) & ~SIGN_BIT))
#define TIMES_SIGN_OF(x, y) ((Half)((HalfBits)(y) ^ ((HalfBits)(x)&SIGN_BIT)))

/* A number to twice the precision, as a sum. */
typedef struct {
    Half high, low;
} Precise;

#define PRECISE(high, low) ((Precise){HALF(high), HALF(low)})
#define LN_2 PRECISE(0.6931471805599453, 2.3190468138462996e-17)

/* For an `a` that is 0, or the larger. */
INLINE Precise precise_sum(Half a, Half b)
{
    const Half high = a + b;
    return (Precise){high, (a - high) + b};
}

INLINE Precise precise_product(Half a, Half b)
{
    const Half high = a * b;
    return (Precise){high, half_fma(a, b, -high)};
}

INLINE Precise precise_scaled(Precise a, Half b)
{
    const Precise product = precise_product(a.high, b);
    return (Precise){product.high, half_fma(a.low, b, product.low)};
}

INLINE Precise precise_times(Precise a, Precise b)
{
    const Precise product = precise_scaled(a, b.high);
    return (Precise){product.high, half_fma(a.high, b.low, product.low)};
}

/* ---- Exponentials ---- */

/* Beyond this, a power of e might not be a normal double. */
#define MOST_EXPONENT 708.0

/* A power of e is scale × (1 + excess). */
typedef struct {
    Half scale, excess;
} Power;

INLINE Power power_of_e(Precise x)
{
    static const double terms[] = {0.5000000000000001,     0.16666666666666669,
                                   0.04166666666662413,    0.008333333333330062,
                                   0.0013888888917213717,  0.00019841269863053618,
                                   2.4801521295954376e-05, 2.7557268459997064e-06,
                                   2.7620088445409746e-07, 2.510038549551034e-08};
    const Half whole = half_fma(x.high, HALF(1.4426950408889634), HALF(ROUNDER)),
               n = ROUNDER - whole;
    const Half rest = half_fma(n, LN_2.high, x.high) + half_fma(n, LN_2.low, x.low);
    const Half excess = half_fma(rest * rest, POLYNOMIAL(terms, rest), rest);
    return (Power){(Half)((HalfBits)HALF(1.0) + ((HalfBits)whole << 52)),
                   ONLY_IF(SIZE_OF(x.high) < MOST_EXPONENT, excess)};
}

INLINE Half precise_exp(Precise x)
{
    const Power power = power_of_e(x);
    return half_fma(power.scale, power.excess, power.scale);
}

INLINE Half half_exp(Half x)
{
    return precise_exp((Precise){x, HALF(0.0)});
}

INLINE Half exp_less_1(Half x)
{
    const Power power = power_of_e((Precise){x, HALF(0.0)});
    return half_fma(power.scale, power.excess, power.scale - 1);
}

INLINE Half half_sinh(Half x)
{
    const Half t = exp_less_1(SIZE_OF(x));
    return TIMES_SIGN_OF(x, (t + t / (t + 1)) * 0.5);
}

INLINE Half half_cosh(Half x)
{
    const Half e = half_exp(SIZE_OF(x));
    return half_fma(e, HALF(0.5), 0.5 / e);
}

INLINE Half half_tanh(Half x)
{
    const Half t = exp_less_1(2 * PICK(SIZE_OF(x) > 20, HALF(20.0), SIZE_OF(x)));
    return TIMES_SIGN_OF(x, t / (t + 2));
}

/* ---- Logarithms ---- */

/* With m between √½ and √2, and s = (m - 1) / (m + 1), log m is 2s + ⅔s³ + s⁵ times this. */
static const double log_terms[] = {0.40000000000000024, 0.2857142857133856, 0.2222222227107745,
                                   0.18181808251607398, 0.1538557450045883, 0.1328596727389061,
                                   0.12913496066803234};

#define HAS_LOG(x) (((x) >= __DBL_MIN__) & ((x) <= __DBL_MAX__))

/* Good to 62 bits, as `pow` needs, and as makes log10(100) exact. */
INLINE Precise precise_log(Half x)
{
    const Reduced r = half_reduced(x);
    const Half f = r.m - 1, d = r.m + 1, s = f / d;
    const Half s_low =
        half_fma(-s, r.m - (d - 1), half_fma(-s, d, f)) * half_fma(s, HALF(-0.5), HALF(0.5));
    const Precise square = precise_product(s, s), cube = precise_scaled(square, s);
    const Precise third = precise_times(cube, PRECISE(0.6666666666666666, 3.700743415417188e-17));
    const Half z = square.high, slope = 2 * half_fma(z, 1 + z, HALF(1.0));
    const Half tail =
        half_fma(cube.high * z, POLYNOMIAL(log_terms, z), half_fma(s_low, slope, third.low));

    const Precise of_m = precise_sum(2 * s, third.high), of_twos = precise_scaled(LN_2, r.exponent);
    const Precise sum = precise_sum(of_twos.high, of_m.high);
    const Half low = (of_twos.low + sum.low) + (of_m.low + tail);
    return precise_sum(sum.high, ONLY_IF(HAS_LOG(x), low));
}

/* 2s is f - sf, which keeps the rounding of s out of the largest term. */
INLINE Half half_log(Half x)
{
    const Reduced r = half_reduced(x);
    const Half f = r.m - 1, s = f / (r.m + 1), z = s * s;
    const Half less = half_fma(-z, half_fma(z, POLYNOMIAL(log_terms, z), HALF(2.0 / 3)), f);
    const Half low = half_fma(r.exponent, LN_2.low, half_fma(-s, less, f));
    return ONLY_IF(HAS_LOG(x), half_fma(r.exponent, LN_2.high, low));
}

INLINE Half log_times(Half x, Precise factor)
{
    const Precise product = precise_times(precise_log(x), factor);
    return product.high + product.low;
}

#define half_log2(x) log_times(x, PRECISE(1.4426950408889634, 2.0355273740931033e-17))
#define half_log10(x) log_times(x, PRECISE(0.4342944819032518, 1.098319650216765e-17))

INLINE Half half_pow(Half x, Half y)
{
    return precise_exp(precise_scaled(precise_log(x), y));
}

INLINE Half half_cbrt(Half x)
{
    const Precise third =
        precise_times(precise_log(SIZE_OF(x)), PRECISE(0.3333333333333333, 1.850371707708594e-17));
    return TIMES_SIGN_OF(x, precise_exp(third));
}

/* ---- Angles ---- */

#define HALF_PI PRECISE(1.5707963267948966, 6.123233995736766e-17)

/* A sine and a cosine. */
typedef struct {
    Half sine, cosine;
} Turn;

INLINE Turn turn_by(Half x)
{
    static const double odd[] = {-0.16666666666666666,    0.008333333333330948,
                                 -0.00019841269836756774, 2.7557316101617874e-06,
                                 -2.505113165023518e-08,  1.5918115263265974e-10};
    static const double even[] = {-0.5,
                                  0.04166666666666664,
                                  -0.001388888888888077,
                                  2.4801587293690305e-05,
                                  -2.755731556524682e-07,
                                  2.0875886564482672e-09,
                                  -1.1367988423294987e-11};
    const Half size = ONLY_IF(SIZE_OF(x) < 0x1p20, SIZE_OF(x));
    const Half whole = half_fma(size, HALF(0.6366197723675814), HALF(ROUNDER)), n = ROUNDER - whole;
    const Half near = half_fma(n, HALF_PI.low, half_fma(n, HALF_PI.high, size));
    const Half rest = half_fma(n, HALF(-1.4973849048591698e-33), near), z = rest * rest;
    const Half sine = half_fma(rest * z, POLYNOMIAL(odd, z), rest);
    const Half cosine = half_fma(z, POLYNOMIAL(even, z), HALF(1.0));
    const HalfBits quarters = (HalfBits)whole, swaps = -(quarters & 1);
    return (Turn){TIMES_SIGN_OF((HalfBits)x ^ quarters << 62, PICK(swaps, cosine, sine)),
                  TIMES_SIGN_OF((quarters + 1) << 62, PICK(swaps, sine, cosine))};
}

#define half_sin(x) turn_by(x).sine
#define half_cos(x) turn_by(x).cosine

INLINE Half half_tan(Half x)
{
    const Turn turn = turn_by(x);
    return turn.sine / turn.cosine;
}

/* The angle is a number of eighths of a turn, and an arctangent of at most tan(π/8) either way. */
INLINE Half half_atan2(Half y, Half x)
{
    static const double terms[] = {-0.3333333333333333,  0.19999999999995516,  -0.14285714284665682,
                                   0.11111111015187018,  -0.0909090457530649,  0.07692183125376892,
                                   -0.06664510525508936, 0.05858140904866327,  -0.05085407834589479,
                                   0.03923044778479294,  -0.019175404711104755};
    const HalfBits steep = (HalfBits)(SIZE_OF(y) > SIZE_OF(x));
    const Half most = PICK(steep, SIZE_OF(y), SIZE_OF(x)),
               least = PICK(steep, SIZE_OF(x), SIZE_OF(y));
    const HalfBits slants = (HalfBits)(least > most * 0.41421356237309503);
    const Half a = PICK(slants, least - most, least) / PICK(slants, least + most, most), z = a * a;
    const Half rest = half_fma(a * z, POLYNOMIAL(terms, z), a);

    const Half from_axis = PICK(slants, HALF(0.5), HALF(0.0));
    const Half right = PICK(steep, 1 - from_axis, from_axis),
               quarters = PICK(x < 0, 2 - right, right);
    const Half signed_rest = TIMES_SIGN_OF(steep ^ (HalfBits)(x < 0), rest);
    const Half angle =
        half_fma(quarters, HALF_PI.high, half_fma(quarters, HALF_PI.low, signed_rest));
    return ONLY_IF((most > 0x1p-1000) & (most < 0x1p1000), TIMES_SIGN_OF(y, angle));
}

#define half_atan(x) half_atan2(x, HALF(1.0))

/* √(1 - x²) */
INLINE Half other_leg(Half x)
{
    const Half square = half_fma(-x, x, HALF(1.0));
    return IN_REGISTER("fsqrt", ".2d", square);
}

#define half_asin(x) half_atan2(x, other_leg(x))
#define half_acos(x) half_atan2(other_leg(x), x)

/* ---- The error function ---- */

/* For an x that is not negative, (1 + 2x) exp(x²) erfc(x) is near 1, and smooth in (x - 4) / (x +
 * 4). */
INLINE Half upper_tail(Half x)
{
    static const double terms[] = {
        0.2329951186255525,      -0.1396211168405629,     0.01537965210262074,
        0.06809705425473732,     -0.10103906603635213,    0.09373283499679412,
        -0.06633036581152939,    0.03716751556249286,     -0.016197734059115006,
        0.005031969755895426,    -0.00075777334141333,    -0.00019925550755614952,
        0.000150622243948303,    -2.4403169244974074e-05, -1.1224789135154701e-05,
        5.717887284632185e-06,   3.0135049944875413e-07,  -8.351619688696845e-07,
        6.2707271571983e-08,     1.1534943745754137e-07,  -7.715418614417835e-09,
        -1.3670989863347302e-08, -1.8206098680308401e-09};
    const Half excess = POLYNOMIAL(terms, (x + x) / (x + 4) - 1),
               inverse = 1 / half_fma(x, HALF(2.0), HALF(1.0));
    const Half near = half_fma(excess, inverse, inverse);
    const Half scaled = half_fma(half_fma(near, -2 * x, 1 - near) + excess, inverse, near);
    const Power power = power_of_e(precise_product(-x, x));
    return power.scale * half_fma(scaled, power.excess, scaled);
}

/* From here on, the tail is lost beside 1. */
#define NO_TAIL 6.0

INLINE Half half_erfc(Half x)
{
    const Half tail = upper_tail(PICK(x < -NO_TAIL, HALF(NO_TAIL), SIZE_OF(x)));
    return PICK(x < 0, 2 - tail, tail);
}

INLINE Half half_erf(Half x)
{
    static const double terms[] = {
        0.12837916709551256,     -0.37612638903183543,   0.11283791670945006,
        -0.02686617064323777,    0.0052239776071164225,  -0.0008548325975389692,
        0.00012055294904839707,  -1.492473690741966e-05, 1.6447424703317362e-06,
        -1.6208483801871705e-07, 1.3720064546777681e-08, -7.795898827002135e-10};
    const Half size = PICK(SIZE_OF(x) > NO_TAIL, HALF(NO_TAIL), SIZE_OF(x));
    const Half small = half_fma(size, POLYNOMIAL(terms, size * size), size);
    return TIMES_SIGN_OF(x,
                         ANY_BIT(size >= 1) ? PICK(size >= 1, 1 - upper_tail(size), small) : small);
}

#endif
