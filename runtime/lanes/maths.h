/* runtime/lanes/maths.h: division, and C's maths library, for a packet.
 *
 * glibc's libmvec has the library for x86, and runtime/lanes/doubles.h for Arm; elsewhere each lane
 * calls libm. Floats go through the functions of doubles, since libmvec's of floats miss even
 * log10(100). A lane's result never depends on the other lanes, so neither does it on how strands
 * are dealt into packets. */
#ifndef RUNTIME_LANES_MATHS_H
#define RUNTIME_LANES_MATHS_H

#include "runtime/lanes/packets.h"
#if REAL_BITS == 32
#include "runtime/lanes/floats.h"
#endif
#if NEON
#include "runtime/lanes/doubles.h"
#endif

#define DEFINE_BY_LANE_1(prefix, name)           \
    static inline vreal prefix##name(vreal x)    \
    {                                            \
        for (int lane = 0; lane < LANES; lane++) \
            x[lane] = real_##name(x[lane]);      \
        return x;                                \
    }
#define DEFINE_BY_LANE_2(prefix, name)                 \
    static inline vreal prefix##name(vreal x, vreal y) \
    {                                                  \
        for (int lane = 0; lane < LANES; lane++)       \
            x[lane] = real_##name(x[lane], y[lane]);   \
        return x;                                      \
    }

/* The names are those of the x86-64 vector function ABI. */
#if X86_BITS == 512
#define VECTOR_ABI "_ZGVeN8"
#elif X86_BITS == 256
#define VECTOR_ABI "_ZGVdN4"
#else
#define VECTOR_ABI "_ZGVbN2"
#endif
#define SYMBOL(operands, name) __asm__(VECTOR_ABI operands "_" #name) __attribute__((const))

#if NEON

OUT_OF_LINE vreal mended_1(vreal result, double f(double), vreal x)
{
    FOR_LANES (lane, vflag_lanes(~vreal_equal(result, result)))
        result[lane] = (real)f(x[lane]);
    return result;
}

OUT_OF_LINE vreal mended_2(vreal result, double f(double, double), vreal x, vreal y)
{
    FOR_LANES (lane, vflag_lanes(~vreal_equal(result, result)))
        result[lane] = (real)f(x[lane], y[lane]);
    return result;
}

#define DEFINE_1(prefix, name)                                                                \
    double name(double);                                                                      \
    OUT_OF_LINE vreal prefix##name(vreal x)                                                   \
    {                                                                                         \
        const Halves in = halves_of(x);                                                       \
        const vreal usual = halves_rounded(half_##name(in.half[0]), half_##name(in.half[1])); \
        return vflag_any(~vreal_equal(usual, usual)) ? mended_1(usual, name, x) : usual;      \
    }
#define DEFINE_2(prefix, name)                                                                    \
    double name(double, double);                                                                  \
    OUT_OF_LINE vreal prefix##name(vreal x, vreal y)                                              \
    {                                                                                             \
        const Halves a = halves_of(x), b = halves_of(y);                                          \
        const vreal usual =                                                                       \
            halves_rounded(half_##name(a.half[0], b.half[0]), half_##name(a.half[1], b.half[1])); \
        return vflag_any(~vreal_equal(usual, usual)) ? mended_2(usual, name, x, y) : usual;       \
    }

#elif !X86_BITS || !defined(__GLIBC__) || __GLIBC_MINOR__ < 35
#define DEFINE_1 DEFINE_BY_LANE_1
#define DEFINE_2 DEFINE_BY_LANE_2
#elif REAL_BITS == 64
#define DEFINE_1(prefix, name) vreal prefix##name(vreal x) SYMBOL("v", name);
#define DEFINE_2(prefix, name) vreal prefix##name(vreal x, vreal y) SYMBOL("vv", name);
#else
#define DEFINE_1(prefix, name)                                                   \
    Half half_##name(Half x) SYMBOL("v", name);                                  \
    OUT_OF_LINE vreal prefix##name(vreal x)                                      \
    {                                                                            \
        const Halves in = halves_of(x);                                          \
        return halves_rounded(half_##name(in.half[0]), half_##name(in.half[1])); \
    }
#define DEFINE_2(prefix, name)                                    \
    Half half_##name(Half x, Half y) SYMBOL("vv", name);          \
    OUT_OF_LINE vreal prefix##name(vreal x, vreal y)              \
    {                                                             \
        const Halves a = halves_of(x), b = halves_of(y);          \
        return halves_rounded(half_##name(a.half[0], b.half[0]),  \
                              half_##name(a.half[1], b.half[1])); \
    }
#endif

DEFINE_1(vreal_, tan)
DEFINE_1(vreal_, asin)
DEFINE_1(vreal_, acos)
DEFINE_1(vreal_, atan)
DEFINE_1(vreal_, sinh)
DEFINE_1(vreal_, cosh)
DEFINE_1(vreal_, tanh)
DEFINE_1(vreal_, erf)
DEFINE_1(vreal_, erfc)
DEFINE_2(vreal_, atan2)
DEFINE_BY_LANE_2(vreal_, fmod)

#if REAL_BITS == 32 || NEON
DEFINE_1(vreal_, cbrt)
#else
DEFINE_BY_LANE_1(vreal_, cbrt) /* libmvec's misses the root of 27 */
#endif

#if REAL_BITS == 64
DEFINE_1(vreal_, log)
DEFINE_1(vreal_, log2)
DEFINE_1(vreal_, log10)
DEFINE_1(vreal_, sin)
DEFINE_1(vreal_, cos)
DEFINE_1(packet_, exp)
DEFINE_2(packet_, pow)
#endif

/* A lane whose result is zero takes a slow path, in the library or in the CPU. Gaussians and
 * highlights make many such lanes, so these two answer them first. */

BULKY vreal vreal_exp(vreal x)
{
    const vflag vanishes = vreal_less(x, (real)(REAL_BITS == 64 ? -746 : -104));
    const vreal zero = vreal_splat(0);
    return vreal_select(vanishes, zero, packet_exp(vreal_select(vanishes, zero, x)));
}

BULKY vreal vreal_pow(vreal x, vreal y)
{
    const vflag vanishes = COMPARE_REALS(vflag, (vflag)x, ==, 0) & vreal_less(0, y);
    return vreal_select(vanishes, x, packet_pow(vreal_select(vanishes, vreal_splat(1), x), y));
}

#define REAL_MAX ((real)(REAL_BITS == 64 ? __DBL_MAX__ : __FLT_MAX__))

/* ---- With a second operand that all lanes share ---- */

/* Such an exponent is often whole, as a highlight's is. Squaring in doubles is then several times
 * quicker, and its errors stay far below a float's. */
BULKY vreal vreal_shared_pow(vreal x, real y)
{
#if REAL_BITS == 32
    enum { MOST_WHOLE = 1024 };
    if (y >= 1 && y <= MOST_WHOLE && y == (real)(int)y)
        return packet_whole_power(x, (unsigned)y);
#endif
    return vreal_pow(x, vreal_splat(y));
}

#if X86_BITS >= 256 && !defined(__SSE4A__) /* which marks AMD's CPUs, whose dividers are quick */

/* The very bits of x / c, without the divider. The product with the rounded reciprocal is corrected
 * by its remainder, which a fused operation finds exactly, provided that nothing overflows or
 * underflows. So x must be 0 or in the middle half of the exponents, whose top two bits differ. */
INLINE vreal vreal_shared_div(vreal x, real c)
{
    const vflag bits = (vflag)x, extreme = (vflag)((bits << 1 ^ bits << 2) >= 0) & (vflag)(x != 0);
    if (!(c >= 0x1p-30F && c <= 0x1p30F) || __builtin_expect(vflag_any(extreme), 0))
        return x / c;
    const vreal inverse = vreal_splat(1 / c), near = x * inverse;
    return vreal_fma(vreal_fma(near, vreal_splat(c), -x), -inverse, near);
}

#else
#define vreal_shared_div(x, c) ((x) / (c))
#endif

/* The very bits of x / c + k, for a `k` of a size from 2^-40 to 2^40, as in the weights of many
 * filters. That swamps whatever the recipe above gets wrong near zero, so it needs no test of x,
 * and beats every divider. A divisor of at least 1 rules out overflow. */
INLINE vreal vreal_shared_div_add(vreal x, real c, real k)
{
    const real scale = c < 1 ? 0x1p30F : 1;
    if (X86_BITS < 256 || !(c >= 0x1p-30F && c <= 0x1p30F))
        return x / c + k;
    const vreal inverse = vreal_splat(1 / (c * scale)), near = x * inverse;
    const vreal excess = vreal_fma(near, vreal_splat(c * scale), -x); /* NaN if x is infinite */
    const vreal quotient = vreal_fma(vreal_max(vreal_splat(-REAL_MAX), excess), -inverse, near);
    return scale == 1 && __builtin_constant_p(c)
               ? quotient + k
               : vreal_fma(quotient, vreal_splat(scale), vreal_splat(k));
}

/* The C compiler turns division by a literal into a multiplication. */
INLINE vinteger vinteger_shared_quot(vinteger a, integer b)
{
    return __builtin_constant_p(b) && b > 0 ? a / b : vinteger_quot(a, vinteger_splat(b));
}

#define vinteger_shared_rem(a, b) ((a)-vinteger_shared_quot(a, b) * (b))

#endif
