/* runtime/base/primitives.h: Simple's primitives on one value, as both C and OpenCL C.
 *
 * runtime/lanes/scalars.h and runtime/opencl/device/values.cl each define the types and INLINE for
 * it, and name the functions of their own maths library: EXACT(name) those that IEEE 754 gives one
 * result, and ROUNDED(name) the others. */
#ifndef RUNTIME_BASE_PRIMITIVES_H
#define RUNTIME_BASE_PRIMITIVES_H

#define INTEGER_MIN (-INTEGER_MAX - 1)

#define DEFINE_CHOICE(T)                     \
    INLINE T T##_select(flag test, T a, T b) \
    {                                        \
        return test ? a : b;                 \
    }

DEFINE_CHOICE(flag)
DEFINE_CHOICE(integer)
DEFINE_CHOICE(real)
DEFINE_CHOICE(strand)
DEFINE_CHOICE(sequence)
DEFINE_CHOICE(image)

#define DEFINE_NUMBER(T)                 \
    INLINE flag T##_less(T a, T b)       \
    {                                    \
        return a < b;                    \
    }                                    \
    INLINE flag T##_less_equal(T a, T b) \
    {                                    \
        return a <= b;                   \
    }                                    \
    INLINE flag T##_equal(T a, T b)      \
    {                                    \
        return a == b;                   \
    }                                    \
    INLINE T T##_min(T a, T b)           \
    {                                    \
        return b < a ? b : a;            \
    }                                    \
    INLINE T T##_max(T a, T b)           \
    {                                    \
        return a < b ? b : a;            \
    }

DEFINE_NUMBER(integer)
DEFINE_NUMBER(real)

#define flag_not(a) (!(a))
#define flag_equal(a, b) ((a) == (b))

/* OpenCL leaves a signed overflow undefined, so ints are added and multiplied as `wrapping`. */
#define integer_negative(a) ((integer)(0 - (wrapping)(a)))
#define integer_to_real(a) ((real)(a))
#define integer_random(seed, n) ((real)random_real(seed, n))

INLINE integer integer_abs(integer a)
{
    return a < 0 ? integer_negative(a) : a;
}

/* The machine traps on the least integer over -1, as it does on zero. */
INLINE integer integer_quot(integer a, integer b)
{
    return b == 0 ? 0 : b == -1 ? integer_negative(a) : a / b;
}

INLINE integer integer_rem(integer a, integer b)
{
    return b == 0 ? a : b == -1 ? 0 : a % b;
}

INLINE integer real_to_int(real x)
{
    const real limit = -(real)INTEGER_MIN;
    return x >= limit ? INTEGER_MAX : x > -limit ? (integer)x : x < 0 ? INTEGER_MIN : 0;
}

#define real_to_index real_to_int
#define real_abs EXACT(fabs)
#define real_floor EXACT(floor)
#define real_ceil EXACT(ceil)
#define real_trunc EXACT(trunc)
#define real_round EXACT(round)
#define real_sqrt EXACT(sqrt)
#define real_fmod EXACT(fmod)
#define real_exp ROUNDED(exp)
#define real_log ROUNDED(log)
#define real_log2 ROUNDED(log2)
#define real_log10 ROUNDED(log10)
#define real_sin ROUNDED(sin)
#define real_cos ROUNDED(cos)
#define real_tan ROUNDED(tan)
#define real_asin ROUNDED(asin)
#define real_acos ROUNDED(acos)
#define real_atan ROUNDED(atan)
#define real_sinh ROUNDED(sinh)
#define real_cosh ROUNDED(cosh)
#define real_tanh ROUNDED(tanh)
#define real_cbrt ROUNDED(cbrt)
#define real_erf ROUNDED(erf)
#define real_erfc ROUNDED(erfc)
#define real_atan2 ROUNDED(atan2)
#ifndef real_pow
#define real_pow ROUNDED(pow)
#endif

#endif
