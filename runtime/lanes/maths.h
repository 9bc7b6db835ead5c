/* runtime/lanes/maths.h: C's maths library for a packet.
 *
 * glibc's libmvec has it for x86; elsewhere each lane calls libm. Either way a lane's result does
 * not depend on the other lanes, so neither does it on how strands are dealt into packets. */
#ifndef RUNTIME_LANES_MATHS_H
#define RUNTIME_LANES_MATHS_H

#include "runtime/lanes/packets.h"

#define DEFINE_BY_LANE_1(name)                   \
    static inline vreal packet_##name(vreal x)   \
    {                                            \
        for (int lane = 0; lane < LANES; lane++) \
            x[lane] = real_##name(x[lane]);      \
        return x;                                \
    }
#define DEFINE_BY_LANE_2(name)                          \
    static inline vreal packet_##name(vreal x, vreal y) \
    {                                                   \
        for (int lane = 0; lane < LANES; lane++)        \
            x[lane] = real_##name(x[lane], y[lane]);    \
        return x;                                       \
    }

#if X86_BITS && defined(__GLIBC__) && __GLIBC_MINOR__ >= 35
/* The names are those of the x86-64 vector function ABI. */
#define QUOTED(x) #x
#define DIGITS(x) QUOTED(x)
#if X86_BITS == 512
#define VECTOR_ABI "_ZGVeN" DIGITS(LANES)
#elif X86_BITS == 256
#define VECTOR_ABI "_ZGVdN" DIGITS(LANES)
#else
#define VECTOR_ABI "_ZGVbN" DIGITS(LANES)
#endif
#if REAL_BITS == 32
#define SYMBOL(operands, name) __asm__(VECTOR_ABI operands "_" name "f") __attribute__((const))
#else
#define SYMBOL(operands, name) __asm__(VECTOR_ABI operands "_" name) __attribute__((const))
#endif
#define DEFINE_1(name) vreal packet_##name(vreal x) SYMBOL("v", #name);
#define DEFINE_2(name) vreal packet_##name(vreal x, vreal y) SYMBOL("vv", #name);
#else
#define DEFINE_1 DEFINE_BY_LANE_1
#define DEFINE_2 DEFINE_BY_LANE_2
#endif

DEFINE_1(exp)
DEFINE_1(log)
DEFINE_1(log2)
DEFINE_1(log10)
DEFINE_1(sin)
DEFINE_1(cos)
DEFINE_1(tan)
DEFINE_1(asin)
DEFINE_1(acos)
DEFINE_1(atan)
DEFINE_1(erf)
DEFINE_1(erfc)
DEFINE_2(atan2)
DEFINE_2(pow)
DEFINE_BY_LANE_2(fmod)

#define vreal_log packet_log
#define vreal_log2 packet_log2
#define vreal_log10 packet_log10
#define vreal_sin packet_sin
#define vreal_cos packet_cos
#define vreal_tan packet_tan
#define vreal_asin packet_asin
#define vreal_acos packet_acos
#define vreal_atan packet_atan
#define vreal_erf packet_erf
#define vreal_erfc packet_erfc
#define vreal_atan2 packet_atan2
#define vreal_fmod packet_fmod

/* libmvec hands a lane whose result is zero to scalar code. Gaussians and highlights make many
 * such lanes, so these two answer them first. */

BULKY vreal vreal_exp(vreal x)
{
    const vflag vanishes = vreal_less(x, (real)(REAL_BITS == 64 ? -746 : -104));
    const vreal zero = vreal_splat(0);
    return vreal_select(vanishes, zero, packet_exp(vreal_select(vanishes, zero, x)));
}

BULKY vreal vreal_pow(vreal x, vreal y)
{
    const vflag vanishes = ((vflag)x == 0) & vreal_less(0, y);
    return vreal_select(vanishes, x, packet_pow(vreal_select(vanishes, vreal_splat(1), x), y));
}

/* An exponent that all lanes share is often whole, as a highlight's is. Squaring in doubles is
 * then several times quicker than the library, and its errors stay far below a float's. */
BULKY vreal vreal_shared_pow(vreal x, real y)
{
    enum { MOST_WHOLE = 1024 };
    if (REAL_BITS == 64 || !(y >= 1 && y <= MOST_WHOLE && y == (real)(int)y))
        return vreal_pow(x, vreal_splat(y));
    /* gcc would keep a vector that is wider than a register in memory. */
    typedef __attribute__((vector_size(sizeof(vdouble) / 2))) double Half;
    union {
        vdouble all;
        Half halves[2];
    } wide = {CONVERT(x, vdouble)};
    const Half low = wide.halves[0], high = wide.halves[1];
    Half low_power = low, high_power = high;
    const unsigned n = (unsigned)y;
    for (unsigned bit = 1U << (31 - __builtin_clz(n)); bit /= 2;) {
        low_power *= low_power;
        high_power *= high_power;
        if (n & bit) {
            low_power *= low;
            high_power *= high;
        }
    }
    wide.halves[0] = low_power;
    wide.halves[1] = high_power;
    return CONVERT(wide.all, vreal);
}

#endif
