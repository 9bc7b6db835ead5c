#include "runtime/tally.h"

#include "runtime/services.h"

#include "runtime/base/bytes.h"
#include "runtime/base/machine.h"

#include <math.h>
#include <string.h>

enum { DIGIT_BITS = 32, LOWEST_EXPONENT = -1074 };

static const uint64_t DIGIT_MASK = 0xffffffff;

/* ---- Exact sums ---- */

static void add_exactly(Tally *tally, double x)
{
    if (!isfinite(x)) {
        tally->real += x;
        return;
    }
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    unsigned exponent = bits >> 52 & 0x7ff;
    uint64_t mantissa = (bits & ((1ULL << 52) - 1)) | (uint64_t)(exponent > 0) << 52;
    unsigned position = exponent - (exponent > 0), shift = position % DIGIT_BITS;
    int64_t sign = 1 - 2 * (int64_t)(bits >> 63);
    int64_t *digits = &tally->digits[position / DIGIT_BITS];
    uint64_t upper = mantissa >> (DIGIT_BITS - shift);
    digits[0] += sign * (int64_t)(mantissa << shift & DIGIT_MASK);
    digits[1] += sign * (int64_t)(upper & DIGIT_MASK);
    digits[2] += sign * (int64_t)(upper >> DIGIT_BITS);
}

/* Floats whose exponents differ by less than 8 add up exactly in a double, 2^21 times over. Several
 * sets of bins keep one addition from waiting for the last. */
static void add_floats(Tally *tally, const float *elements, int32_t count)
{
    enum { BINS = 32, SETS = 4 };
    double bins[BINS][SETS] = {0};
    uint32_t used = 0;
    for (int32_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &elements[i], sizeof bits);
        unsigned bin = bits >> 26 & (BINS - 1);
        bins[bin][(uint32_t)i % SETS] += elements[i];
        used |= 1U << bin;
    }
    for (; used; used &= used - 1) {
        const double *bin = bins[__builtin_ctz(used)];
        add_exactly(tally, bin[0] + bin[1] + bin[2] + bin[3]);
    }
}

/* Leaves every digit but the last in 0..2^32-1. */
static void carry(int64_t *digits)
{
    for (int i = 0; i < TALLY_DIGITS - 1; i++) {
        digits[i + 1] += digits[i] >> DIGIT_BITS;
        digits[i] &= (int64_t)DIGIT_MASK;
    }
}

/* The sum's leading three digits, with the lowest bit set if any is set below them, so that it
 * rounds as the whole sum would. */
static __int128 leading_digits(const Tally *tally, int *exponent)
{
    int64_t digits[TALLY_DIGITS];
    memcpy(digits, tally->digits, sizeof digits);
    carry(digits);
    int sign = digits[TALLY_DIGITS - 1] < 0 ? -1 : 1;
    for (int i = 0; i < TALLY_DIGITS; i++)
        digits[i] *= sign;
    carry(digits);
    int low = TALLY_DIGITS - 3;
    while (low > 0 && digits[low + 2] == 0)
        low--;
    __int128 leading = 0;
    for (int i = low + 2; i >= low; i--)
        leading = leading << DIGIT_BITS | digits[i];
    for (int i = 0; i < low; i++)
        leading |= digits[i] != 0;
    *exponent = low * DIGIT_BITS + LOWEST_EXPONENT;
    return sign * leading;
}

static double rounded_sum(const Tally *tally, bool to_float)
{
    if (tally->real != 0)
        return tally->real;
    int exponent;
    __int128 leading = leading_digits(tally, &exponent);
    return ldexp(to_float ? (double)(float)leading : (double)leading, exponent);
}

/* ---- Everything else ---- */

/* A NaN never wins, and -0 is below +0, so the order of the elements cannot matter. */
static double extreme(Reduction reduction, double best, double x)
{
    if (x == best)
        return (reduction == REDUCE_MAX) == (signbit(best) != 0) ? x : best;
    return (reduction == REDUCE_MAX ? x > best : x < best) ? x : best;
}

void tally_clear(Tally *tally, const RtProgram *program, const RtReducer *reducer)
{
    Reduction reduction = reducer->reduction;
    int64_t largest = program->long_int ? INT64_MAX : INT32_MAX;
    *tally = (Tally){.integer = reduction == REDUCE_ALL || reduction == REDUCE_PRODUCT};
    if (reduction == REDUCE_MAX || reduction == REDUCE_MIN) {
        tally->integer = reduction == REDUCE_MAX ? -largest - 1 : largest;
        tally->real = reduction == REDUCE_MAX ? -INFINITY : INFINITY;
    }
}

static void add_integers(Tally *tally, const RtProgram *program, const RtReducer *reducer,
                         const void *elements, int32_t count)
{
    int64_t total = tally->integer;
    for (int32_t i = 0; i < count; i++)
        total = tally_combine(reducer->reduction, total,
                              reducer->type == TY_BOOL ? ((const uint8_t *)elements)[i]
                              : program->long_int      ? ((const int64_t *)elements)[i]
                                                       : ((const int32_t *)elements)[i]);
    tally->integer = total;
}

static void add_each(Tally *tally, const RtProgram *program, const RtReducer *reducer,
                     const void *elements, int32_t count)
{
    if (reducer->type != TY_REAL) {
        add_integers(tally, program, reducer, elements, count);
    } else if (!reduction_adds(reducer->reduction)) {
        double best = tally->real;
        for (int32_t i = 0; i < count; i++)
            best = extreme(reducer->reduction, best, real_value(elements, program->use_double, i));
        tally->real = best;
    } else if (program->use_double) {
        for (int32_t i = 0; i < count; i++)
            add_exactly(tally, ((const double *)elements)[i]);
    } else {
        add_floats(tally, elements, count);
    }
}

/* Loops of a fixed length, which the C compiler turns into vector code. */
#define FOLD_LANES(T, first, combined)                                              \
    do {                                                                            \
        T all[RT_MAX_LANES];                                                        \
        for (int lane = 0; lane < RT_MAX_LANES; lane++)                             \
            all[lane] = (first);                                                    \
        for (int32_t at = 0; at < count; at += RT_MAX_LANES)                        \
            _Pragma("GCC unroll 4") for (int lane = 0; lane < RT_MAX_LANES; lane++) \
            {                                                                       \
                const T a = all[lane], x = ((const T *)elements + at)[lane];        \
                all[lane] = (combined);                                             \
            }                                                                       \
        memcpy(lanes, all, sizeof all);                                             \
    } while (0)

/* Reduces whole packets to one, in the common cases; false in the others. */
static bool fold_packets(void *lanes, const RtProgram *program, const RtReducer *reducer,
                         const void *elements, int32_t count)
{
    const bool ints = reducer->type == TY_INT && !program->long_int;
    const bool floats = reducer->type == TY_REAL && !program->use_double;
    const Reduction how = reducer->reduction;
    if (how == REDUCE_ALL)
        FOLD_LANES(uint8_t, 1, a & x);
    else if (how == REDUCE_EXISTS)
        FOLD_LANES(uint8_t, 0, a | x);
    else if (ints && how == REDUCE_SUM)
        FOLD_LANES(uint32_t, 0, a + x);
    else if (ints && how == REDUCE_MIN)
        FOLD_LANES(int32_t, INT32_MAX, x < a ? x : a);
    else if (ints && how == REDUCE_MAX)
        FOLD_LANES(int32_t, INT32_MIN, x > a ? x : a);
    else if (floats && how == REDUCE_MIN)
        FOLD_LANES(float, INFINITY, x < a ? x : a);
    else if (floats && how == REDUCE_MAX)
        FOLD_LANES(float, -INFINITY, x > a ? x : a);
    else
        return false;
    return true;
}

static WITH_AVX2 bool fold_with_avx2(void *lanes, const RtProgram *program,
                                     const RtReducer *reducer, const void *elements, int32_t count)
{
    return fold_packets(lanes, program, reducer, elements, count);
}

void tally_add(Tally *tally, const RtProgram *program, const RtReducer *reducer,
               const void *elements, int32_t count)
{
    union {
        float floats[RT_MAX_LANES];
        int32_t ints[RT_MAX_LANES];
    } lanes;
    int32_t folded = count - count % RT_MAX_LANES;
    if (folded > 0 &&
        (CPU_HAS_AVX2 ? fold_with_avx2 : fold_packets)(&lanes, program, reducer, elements, folded))
        add_each(tally, program, reducer, &lanes, RT_MAX_LANES);
    else
        folded = 0;
    if (reducer->type == TY_REAL && tally->real == 0) /* the lanes may have kept the wrong sign */
        folded = 0;
    const size_t size = reducer->type == TY_BOOL ? 1 : sizeof(float);
    add_each(tally, program, reducer, (const char *)elements + size * (size_t)folded,
             count - folded);
    tally->count += count;
}

void tally_merge(Tally *tally, const RtReducer *reducer, const Tally *other)
{
    tally->count += other->count;
    tally->integer = tally_combine(reducer->reduction, tally->integer, other->integer);
    tally->real = reduction_adds(reducer->reduction)
                      ? tally->real + other->real
                      : extreme(reducer->reduction, tally->real, other->real);
    for (int i = 0; i < TALLY_DIGITS; i++)
        tally->digits[i] += other->digits[i];
}

RtCell int_cell_of(const RtProgram *program, int64_t n)
{
    return program->long_int ? (RtCell){.i64 = n} : (RtCell){.i32 = (int32_t)n};
}

RtCell real_cell_of(const RtProgram *program, double x)
{
    x = isnan(x) ? NAN : x; /* which NaN survives a sum depends on the order */
    return program->use_double ? (RtCell){.f64 = x} : (RtCell){.f32 = (float)x};
}

RtCell tally_result(const Tally *tally, const RtProgram *program, const RtReducer *reducer)
{
    if (reducer->type == TY_BOOL)
        return (RtCell){.flag = tally->integer != 0};
    if (reducer->type == TY_INT)
        return int_cell_of(program, tally->integer);
    if (reducer->reduction == REDUCE_MEAN)
        return real_cell_of(program, rounded_sum(tally, false) / (double)tally->count);
    return real_cell_of(program, reduction_adds(reducer->reduction)
                                     ? rounded_sum(tally, !program->use_double)
                                     : tally->real);
}

RtCell tally_product(const RtProgram *program, const void *factors, int64_t count)
{
    double product = 1;
    for (int64_t i = 0; i < count; i++) {
        product *= real_value(factors, program->use_double, i);
        product = program->use_double ? product : (float)product;
    }
    return real_cell_of(program, product);
}

RtCell tally_in_order(RtWorker *host, const RtReducer *reducer, const void *elements, int64_t count)
{
    if (reducer->reduction != REDUCE_LIST)
        return tally_product(host->program, elements, count);
    return (RtCell){.sequence =
                        rt_append(host, type_of_sequence(reducer->type), NULL, elements, count)};
}
