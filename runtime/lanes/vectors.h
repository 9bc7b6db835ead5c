/* runtime/lanes/vectors.h: the few operations on vectors that differ between CPUs.
 *
 * Everything else is written in the vector extensions that gcc and clang share. <immintrin.h>
 * or <arm_neon.h> would add a third of a second to every compile, so instructions are named
 * directly. Defining PORTABLE leaves them out, and VECTOR_BITS then chooses any width. */
#ifndef RUNTIME_LANES_VECTORS_H
#define RUNTIME_LANES_VECTORS_H

#include "runtime/lanes/widths.h"

/* ---- Masks ---- */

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
#elif NEON
    Lanes lanes;
    __asm__("addv %s0, %1.4s" : "=w"(lanes) : "w"(CONVERT(mask, vword) & 1 << LANE_NUMBERS));
    return lanes;
#else
    Lanes lanes = 0;
    for (int lane = 0; lane < LANES; lane++)
        lanes |= (Lanes)mask[lane] & 1U << lane;
    return lanes;
#endif
}

#if NEON

/* For a register of any masks. Pairing its words costs less than a reduction. */
#define ANY_BIT(mask)                                                     \
    ({                                                                    \
        uint64_t paired_;                                                 \
        __asm__("umaxp %0.4s, %1.4s, %1.4s" : "=w"(paired_) : "w"(mask)); \
        paired_ != 0;                                                     \
    })

INLINE bool vflag_any(vflag mask)
{
#if REAL_BITS == 32
    return ANY_BIT(mask);
#else
    return ANY_BIT(LOW_PAIR(mask) | HIGH_PAIR(mask));
#endif
}

#define vflag_all(live, mask) (!vflag_any((live) & ~(mask)))

#else
#define vflag_any(mask) (vflag_lanes(mask) != 0)
#define vflag_all(live, mask) ((vflag_lanes(live) & ~vflag_lanes(mask)) == 0)
#endif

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

/* ---- Arithmetic ---- */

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
#elif NEON
#define ARRANGED_ps ".4s"
#define ARRANGED_pd ".2d"
#define FUSED(kind, scalar, a, b, c)                                                    \
    ({                                                                                  \
        __auto_type sum_ = c;                                                           \
        __asm__("fmla %0" ARRANGED_##kind ", %1" ARRANGED_##kind ", %2" ARRANGED_##kind \
                : "+w"(sum_)                                                            \
                : "w"(a), "w"(b));                                                      \
        sum_;                                                                           \
    })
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
#elif NEON
    return JOIN_PAIRS(vreal, FUSED(pd, fma, LOW_PAIR(a), LOW_PAIR(b), LOW_PAIR(c)),
                      FUSED(pd, fma, HIGH_PAIR(a), HIGH_PAIR(b), HIGH_PAIR(c)));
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

/* Neither of Arm's own forms has Diderot's rule for NaN. */
INLINE vreal vreal_min(vreal a, vreal b)
{
    return vreal_select(vreal_less(b, a), b, a);
}

INLINE vreal vreal_max(vreal a, vreal b)
{
    return vreal_select(vreal_less(a, b), b, a);
}

#if NEON

#if REAL_BITS == 32
#define UNARY(instruction, x) IN_REGISTER(instruction, ".4s", x)
#else
#define UNARY(instruction, x) IN_PAIRS(vreal, instruction, x)
#endif

#define DEFINE_UNARY(name, instruction) \
    INLINE vreal name(vreal x)          \
    {                                   \
        return UNARY(instruction, x);   \
    }

DEFINE_UNARY(vreal_sqrt, "fsqrt")
DEFINE_UNARY(vreal_floor, "frintm")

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

/* From `whole` up every real is a whole number, so adding it rounds to one. */
INLINE vreal vreal_floor(vreal x)
{
    const real whole = REAL_BITS == 64 ? 0x1p52 : 0x1p23;
    const vreal nearest = vreal_signed_as((vreal_abs(x) + whole) - whole, x);
    const vreal below = vreal_select(vreal_less(x, nearest), nearest - 1, nearest);
    return vreal_select(vreal_less(vreal_abs(x), whole), below, x);
}

#endif
#endif

/* ---- Moving lanes ---- */

/* The order that brings the lanes of a set to the front. */
INLINE vword lanes_order(Lanes lanes)
{
#if LANES <= 8
    extern const uint64_t rt_packing_orders[256];
    typedef __attribute__((vector_size(8))) uint8_t Bytes;
    typedef __attribute__((vector_size(32))) int32_t Order;
    const Order order = CONVERT((Bytes)rt_packing_orders[lanes], Order);
    return SHUFFLE(order, order, EACH_LANE(LANE_NUMBER));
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
#if NEON
    vword moved;
    __asm__("tbl %0.16b, {%1.16b}, %2.16b"
            : "=w"(moved)
            : "w"(x), "w"(order * 0x04040404 + 0x03020100));
    return moved;
#elif !defined(__clang__)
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
