/* runtime/lanes/vectors.h: the CPU's vectors, and the few operations that differ between CPUs.
 *
 * Everything else is written in the vector extensions that gcc and clang share. <immintrin.h>
 * would add a third of a second to every compile, so instructions are named directly. Defining
 * PORTABLE leaves them out, and VECTOR_BITS then chooses any width. */
#ifndef RUNTIME_LANES_VECTORS_H
#define RUNTIME_LANES_VECTORS_H

#include "runtime/lanes/scalars.h"

/* No vector is passed by value between files, so it does not matter how a wide one would be. */
#pragma GCC diagnostic ignored "-Wpsabi"

#ifndef VECTOR_BITS
#if defined(__AVX512DQ__) && defined(__AVX512VL__)
#define VECTOR_BITS 512
#elif defined(__AVX2__) && defined(__FMA__)
#define VECTOR_BITS 256
#else
#define VECTOR_BITS 128
#endif
#endif

/* Which x86 registers hold a vreal, or 0 for the portable form. Two doubles are too few to be
 * worth their masks, so a packet has at least four lanes. */
#if defined(PORTABLE) || !defined(__x86_64__) || VECTOR_BITS / REAL_BITS < 4
#define X86_BITS 0
#else
#define X86_BITS VECTOR_BITS
#endif

/* Some of the runtime is compiled for each real and CPU, under these names. */
#if X86_BITS == 512 && REAL_BITS == 32
#define FOR_THIS_CPU(name) name##_avx512_float
#elif X86_BITS == 512
#define FOR_THIS_CPU(name) name##_avx512_double
#elif X86_BITS == 256 && REAL_BITS == 32
#define FOR_THIS_CPU(name) name##_avx2_float
#elif X86_BITS == 256
#define FOR_THIS_CPU(name) name##_avx2_double
#elif REAL_BITS == 32
#define FOR_THIS_CPU(name) name##_float
#else
#define FOR_THIS_CPU(name) name##_double
#endif

#define FOUR_FROM(f, n) f(n), f((n) + 1), f((n) + 2), f((n) + 3)
#if VECTOR_BITS / REAL_BITS == 16
#define LANES 16
#define EACH_LANE(f) FOUR_FROM(f, 0), FOUR_FROM(f, 4), FOUR_FROM(f, 8), FOUR_FROM(f, 12)
#elif VECTOR_BITS / REAL_BITS == 8
#define LANES 8
#define EACH_LANE(f) FOUR_FROM(f, 0), FOUR_FROM(f, 4)
#else
#define LANES 4
#define EACH_LANE(f) FOUR_FROM(f, 0)
#endif

#define VECTOR_OF(T) __attribute__((vector_size(LANES * sizeof(T)))) T
#define CONVERT __builtin_convertvector
#define UNROLLED _Pragma("GCC unroll 8")

typedef VECTOR_OF(real) vreal;
typedef VECTOR_OF(integer) vinteger;
typedef VECTOR_OF(int32_t) vword;
typedef VECTOR_OF(uint32_t) vunsigned;
typedef VECTOR_OF(int8_t) vbyte;
typedef VECTOR_OF(double) vdouble;

/* A mask: each lane is all ones or all zeros, and as wide as a real. */
#if REAL_BITS == 64
typedef VECTOR_OF(long long) vflag;
#define PACKED "pd"
#else
typedef VECTOR_OF(int) vflag;
#define PACKED "ps"
#endif

/* A set of lanes, a bit to each. */
typedef uint32_t Lanes;

#define FOR_LANES(lane, lanes) \
    for (Lanes left_ = (lanes), lane; left_ && (lane = __builtin_ctz(left_), 1); left_ &= left_ - 1)

#define LANE_NUMBER(lane) (lane)
#define LANE_NUMBERS ((vword){EACH_LANE(LANE_NUMBER)})

INLINE Lanes vflag_lanes(vflag mask)
{
#if X86_BITS == 512 && REAL_BITS == 32
    return __builtin_ia32_cvtd2mask512(mask);
#elif X86_BITS == 512
    return __builtin_ia32_cvtq2mask512(mask);
#elif X86_BITS == 256 && REAL_BITS == 32
    return __builtin_ia32_movmskps256((vreal)mask);
#elif X86_BITS == 256
    return __builtin_ia32_movmskpd256((vreal)mask);
#elif X86_BITS == 128
    return __builtin_ia32_movmskps((vreal)mask);
#else
    Lanes lanes = 0;
    for (int lane = 0; lane < LANES; lane++)
        lanes |= (Lanes)mask[lane] & 1U << lane;
    return lanes;
#endif
}

INLINE vflag vflag_from_lanes(Lanes lanes)
{
    return CONVERT(((int32_t)lanes & 1 << LANE_NUMBERS) != 0, vflag);
}

INLINE vreal vreal_select(vflag test, vreal a, vreal b)
{
#if X86_BITS == 256
    vreal chosen; /* gcc would test the mask's sign again before its own blend */
    __asm__("vblendv" PACKED " %3, %1, %2, %0" : "=x"(chosen) : "x"(a), "x"(b), "x"(test));
    return chosen;
#else
    return (vreal)((test & (vflag)a) | (~test & (vflag)b));
#endif
}

INLINE vreal vreal_abs(vreal x)
{
    return (vreal)((vflag)x & ~(vflag) - (vreal){0});
}

/* `size`, which is not negative, with the sign of `x`. */
INLINE vreal vreal_signed_as(vreal size, vreal x)
{
    return (vreal)((vflag)size | ((vflag)x ^ (vflag)vreal_abs(x)));
}

/* The C compiler may fuse nothing, so our own formulas say where they want one rounding for a
 * product and a sum. They get it if the CPU is quick at that, in scalars and vectors alike. */
#if X86_BITS >= 256 || defined(__ARM_FEATURE_FMA)
#define FUSES 1
#else
#define FUSES 0
#endif

#if !FUSES
#define FUSED(kind, scalar, a, b, c) ((a) * (b) + (c))
#elif __has_builtin(__builtin_elementwise_fma)
#define FUSED(kind, scalar, a, b, c) __builtin_elementwise_fma(a, b, c)
#elif X86_BITS == 512
#define FUSED(kind, scalar, a, b, c) __builtin_ia32_vfmadd##kind##512_mask(a, b, c, -1, 4)
#elif X86_BITS == 256
#define FUSED(kind, scalar, a, b, c) __builtin_ia32_vfmadd##kind##256(a, b, c)
#else
#define FUSED(kind, scalar, a, b, c)                             \
    ({                                                           \
        for (size_t i = 0; i < sizeof(a) / sizeof(a)[0]; i++)    \
            (a)[i] = __builtin_##scalar((a)[i], (b)[i], (c)[i]); \
        a;                                                       \
    })
#endif

INLINE real real_fma(real a, real b, real c)
{
    return FUSES ? EXACT(fma)(a, b, c) : a * b + c;
}

INLINE vreal vreal_fma(vreal a, vreal b, vreal c)
{
#if REAL_BITS == 32
    return FUSED(ps, fmaf, a, b, c);
#else
    return FUSED(pd, fma, a, b, c);
#endif
}

#if X86_BITS >= 256

#define DEFINE_UNARY(name, instruction)                         \
    INLINE vreal name(vreal x)                                  \
    {                                                           \
        vreal result;                                           \
        __asm__(instruction " %1, %0" : "=v"(result) : "v"(x)); \
        return result;                                          \
    }

/* The instructions give their last operand when either is NaN, and Diderot its first. */
#define DEFINE_EXTREME(name, instruction)                                   \
    INLINE vreal name(vreal a, vreal b)                                     \
    {                                                                       \
        vreal result;                                                       \
        __asm__(instruction " %1, %2, %0" : "=v"(result) : "v"(a), "v"(b)); \
        return result;                                                      \
    }

DEFINE_UNARY(vreal_sqrt, "vsqrt" PACKED)
DEFINE_EXTREME(vreal_min, "vmin" PACKED)
DEFINE_EXTREME(vreal_max, "vmax" PACKED)
#if X86_BITS == 512
DEFINE_UNARY(vreal_floor, "vrndscale" PACKED " $9,")
#else
/* vround has no encoding for the sixteen further registers of AVX-512. */
INLINE vreal vreal_floor(vreal x)
{
    vreal result;
    __asm__("vround" PACKED " $9, %1, %0" : "=x"(result) : "x"(x));
    return result;
}
#endif

#else

INLINE vreal vreal_sqrt(vreal x)
{
#if __has_builtin(__builtin_elementwise_sqrt)
    return __builtin_elementwise_sqrt(x);
#elif X86_BITS == 128
    return __builtin_ia32_sqrtps(x);
#else
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = real_sqrt(x[lane]);
    return x;
#endif
}

INLINE vreal vreal_min(vreal a, vreal b)
{
    return vreal_select((vflag)(b < a), b, a);
}

INLINE vreal vreal_max(vreal a, vreal b)
{
    return vreal_select((vflag)(a < b), b, a);
}

/* From `whole` up every real is a whole number, so adding it rounds to one. */
INLINE vreal vreal_floor(vreal x)
{
    const real whole = REAL_BITS == 64 ? 0x1p52 : 0x1p23;
    const vreal nearest = vreal_signed_as((vreal_abs(x) + whole) - whole, x);
    const vreal below = vreal_select((vflag)(nearest > x), nearest - 1, nearest);
    return vreal_select((vflag)(vreal_abs(x) < whole), below, x);
}

#endif

/* The order that brings the lanes of a set to the front. */
INLINE vword lanes_order(Lanes lanes)
{
#if LANES == 8
    extern const uint64_t rt_packing_orders[256];
    typedef __attribute__((vector_size(8))) uint8_t Bytes;
    return CONVERT((Bytes)rt_packing_orders[lanes], vword);
#elif LANES == 16 && X86_BITS
    return __builtin_ia32_compresssi512_mask(LANE_NUMBERS, (vword){0}, (uint16_t)lanes);
#else
    vword order = {0};
    int count = 0;
    FOR_LANES (lane, lanes)
        order[count++] = (int32_t)lane;
    return order;
#endif
}

INLINE vword vword_permute(vword x, vword order)
{
#if !defined(__clang__)
    return __builtin_shuffle(x, order);
#elif X86_BITS >= 256 && LANES == 8
    return __builtin_ia32_permvarsi256(x, order);
#elif X86_BITS == 512
    return __builtin_ia32_permvarsi512(x, order);
#else
#define LANE_IN_ORDER(lane) x[order[lane]]
    return (vword){EACH_LANE(LANE_IN_ORDER)};
#endif
}

#endif
