/* runtime/lanes/widths.h: how many lanes a packet has, its vectors' types, and how they lie in the
 * CPU's registers. */
#ifndef RUNTIME_LANES_WIDTHS_H
#define RUNTIME_LANES_WIDTHS_H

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

#if defined(__aarch64__) && !defined(PORTABLE) && VECTOR_BITS == 128
#define NEON 1
#else
#define NEON 0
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
#define SHUFFLE __builtin_shufflevector
#define UNROLLED _Pragma("GCC unroll 8")

typedef VECTOR_OF(real) vreal;
typedef VECTOR_OF(integer) vinteger;
typedef VECTOR_OF(int32_t) vword;
typedef VECTOR_OF(uint32_t) vunsigned;
typedef VECTOR_OF(int8_t) vbyte;
typedef VECTOR_OF(double) vdouble;
typedef VECTOR_OF(int64_t) vlong;

/* A mask: each lane is all ones or all zeros, and as wide as a real. */
#if REAL_BITS == 64
typedef VECTOR_OF(long long) vflag;
#define PACKED "pd"
#else
typedef VECTOR_OF(int) vflag;
#define PACKED "ps"
#endif

/* ---- Four lanes of 64 bits, in two registers ----
 * gcc splits their arithmetic into pairs for itself, but would do the rest a lane at a time. */

#define PAIR_OF(x, k)                                                  \
    ((union {                                                          \
         __typeof__(+(x)) all;                                         \
         __attribute__((vector_size(16))) __typeof__(+(x)[0]) pair[2]; \
     }){x}                                                             \
         .pair[k])
#define LOW_PAIR(x) PAIR_OF(x, 0)
#define HIGH_PAIR(x) PAIR_OF(x, 1)
#define JOIN_PAIRS(T, low, high)      \
    ({                                \
        __auto_type low_ = low;       \
        const union {                 \
            __typeof__(low_) pair[2]; \
            T all;                    \
        } joined_ = {{low_, high}};   \
        (T) joined_.all;              \
    })

#if NEON

/* An instruction of one operand, for each register. */
#define IN_REGISTER(instruction, arranged, x)                                               \
    ({                                                                                      \
        __auto_type result_ = x;                                                            \
        __asm__(instruction " %0" arranged ", %1" arranged : "=w"(result_) : "w"(result_)); \
        result_;                                                                            \
    })
#define IN_PAIRS(T, instruction, x)                             \
    JOIN_PAIRS(T, IN_REGISTER(instruction, ".2d", LOW_PAIR(x)), \
               IN_REGISTER(instruction, ".2d", HIGH_PAIR(x)))

/* Words and doubles become each other by way of longs. */
#define DEFINE_CONVERSION(From, To, Wide, Result, instruction) \
    INLINE Result From##_to_##To(From x)                       \
    {                                                          \
        const Wide wide = __builtin_convertvector(x, Wide);    \
        return IN_PAIRS(Result, instruction, wide);            \
    }

DEFINE_CONVERSION(vword, vdouble, vlong, vdouble, "scvtf")
DEFINE_CONVERSION(vunsigned, vdouble, vlong, vdouble, "scvtf")
DEFINE_CONVERSION(vdouble, vword, vdouble, vlong, "fcvtzs")

/* gcc would widen these too a lane at a time. */
#define DEFINE_WIDENING(name, T, Bits, instructions)       \
    typedef VECTOR_OF(T) name;                             \
    INLINE vword name##_to_vword(name x)                   \
    {                                                      \
        vword wide;                                        \
        __asm__(instructions : "=w"(wide) : "w"((Bits)x)); \
        return wide;                                       \
    }

DEFINE_WIDENING(vuchar, uint8_t, uint32_t, "uxtl %0.8h, %1.8b\n\tuxtl %0.4s, %0.4h")
DEFINE_WIDENING(vushort, uint16_t, vushort, "uxtl %0.4s, %1.4h")
DEFINE_WIDENING(vshort, int16_t, vshort, "sxtl %0.4s, %1.4h")

/* An arm of _Generic must be well typed even if it is not chosen. */
#define CONVERSION(From, To) \
    void (*)(From, To) : From##_to_##To(_Generic(from_, From : from_, default : (From){0}))

/* clang-format off */
#define CONVERT(x, T)                                                                       \
    ({                                                                                      \
        const __auto_type from_ = x;                                                        \
        __builtin_convertvector(_Generic((void (*)(__typeof__(from_), T))0,                 \
                                         CONVERSION(vuchar, vword),                         \
                                         CONVERSION(vushort, vword),                        \
                                         CONVERSION(vshort, vword),                         \
                                         CONVERSION(vword, vdouble),                        \
                                         CONVERSION(vunsigned, vdouble),                    \
                                         CONVERSION(vdouble, vword), default: from_), T);   \
    })
/* clang-format on */

#else
#define CONVERT __builtin_convertvector
#endif

/* A mask from two operands of type T, either of which may be a scalar. */
#define COMPARE_WHOLE(T, a, test, b) CONVERT((a)test(b), vflag)
#define COMPARE_PAIRS(T, a, test, b)                                       \
    ({                                                                     \
        const T first_ = (a) - (T){0}, second_ = (b) - (T){0};             \
        CONVERT(JOIN_PAIRS(vlong, LOW_PAIR(first_) test LOW_PAIR(second_), \
                           HIGH_PAIR(first_) test HIGH_PAIR(second_)),     \
                vflag);                                                    \
    })

#if VECTOR_BITS == 128 && REAL_BITS == 64
#define COMPARE_REALS COMPARE_PAIRS
#else
#define COMPARE_REALS COMPARE_WHOLE
#endif

#if VECTOR_BITS == 128 && INT_BITS == 64
#define COMPARE_INTEGERS COMPARE_PAIRS
#else
#define COMPARE_INTEGERS COMPARE_WHOLE
#endif

#define vreal_less(a, b) COMPARE_REALS(vreal, a, <, b)
#define vreal_less_equal(a, b) COMPARE_REALS(vreal, a, <=, b)
#define vreal_equal(a, b) COMPARE_REALS(vreal, a, ==, b)

#endif
