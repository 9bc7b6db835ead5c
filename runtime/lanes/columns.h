/* runtime/lanes/columns.h: summing the rows of a stencil of floats before they are dealt to lanes.
 *
 * Each lane's row is a vector as it lies in memory, and it takes many shuffles to turn such vectors
 * into one for each sample. Summing along y first leaves one row of each plane to be turned. */
#ifndef RUNTIME_LANES_COLUMNS_H
#define RUNTIME_LANES_COLUMNS_H

#include "runtime/lanes/samples.h"

/* The weighted sums down four or eight columns of plane z, from the `first`-th on. */
typedef struct {
    vreal sum[8];
} Columns;

/* Shuffles that keep within each four lanes, and so are the quickest. */
#define FIRST_OF_FOUR(k) ((k) / 4 * 4)
#define LOW_PAIRS(k) (FIRST_OF_FOUR(k) + (k) % 4 / 2 + (k) % 2 * LANES)
#define HIGH_PAIRS(k) (LOW_PAIRS(k) + 2)
#define LOW_HALVES(k) (FIRST_OF_FOUR(k) + (k) % 2 + (k) % 4 / 2 * LANES)
#define HIGH_HALVES(k) (LOW_HALVES(k) + 2)

INLINE Samples transposed_by_fours(vreal q0, vreal q1, vreal q2, vreal q3)
{
    const vreal a = SHUFFLE(q0, q1, EACH_LANE(LOW_PAIRS)),
                b = SHUFFLE(q2, q3, EACH_LANE(LOW_PAIRS));
    const vreal c = SHUFFLE(q0, q1, EACH_LANE(HIGH_PAIRS));
    const vreal d = SHUFFLE(q2, q3, EACH_LANE(HIGH_PAIRS));
    return (Samples){{SHUFFLE(a, b, EACH_LANE(LOW_HALVES)), SHUFFLE(a, b, EACH_LANE(HIGH_HALVES)),
                      SHUFFLE(c, d, EACH_LANE(LOW_HALVES)), SHUFFLE(c, d, EACH_LANE(HIGH_HALVES))}};
}

#if REAL_BITS == 32

/* Four floats from each of the lanes q, q + 4 and so on, where `at` points to lane q's place. */
INLINE vreal rows_of_every_fourth(const char *base, const size_t *at)
{
#if X86_BITS >= 256
    const Eight low = two_rows(base, at), high = LANES > 8 ? two_rows(base, at + 8) : low;
    return SHUFFLE(low, high, EACH_LANE(LANE_NUMBER));
#else
#define FLOAT_OF_ROW(k) UNALIGNED(Four, base + at[(k) / 4 * 4])[(k) % 4]
    return (vreal){EACH_LANE(FLOAT_OF_ROW)};
#endif
}

#define EVERY_FOURTH(x, q) SHUFFLE(x, x, EACH_LANE((q) + FIRST_OF_FOUR))

#define SUM_EVERY_FOURTH(q)                                                  \
    ({                                                                       \
        vreal sum = {0};                                                     \
        UNROLLED for (int y = 0; y < taps; y++)                              \
        {                                                                    \
            const vreal rows = rows_of_every_fourth(ROW(s, 4), s->at + (q)); \
            const vreal weight = EVERY_FOURTH(weights[y], q);                \
            sum = y ? vreal_fma(rows, weight, sum) : rows * weight;          \
        }                                                                    \
        sum;                                                                 \
    })

INLINE Columns sum_4_columns(const Stencil *s, int z, int first, int taps, const vreal *weights)
{
    const Samples four = transposed_by_fours(SUM_EVERY_FOURTH(0), SUM_EVERY_FOURTH(1),
                                             SUM_EVERY_FOURTH(2), SUM_EVERY_FOURTH(3));
    return (Columns){{four.sample[0], four.sample[1], four.sample[2], four.sample[3]}};
}

#if X86_BITS >= 256

/* gcc would shuffle a register, which costs more than this load. */
INLINE Eight weight_of_lane(const vreal *weight, int lane)
{
    Eight everywhere;
    __asm__("vbroadcastss %1, %0" : "=x"(everywhere) : "m"(((const float *)weight)[lane]));
    return everywhere;
}

INLINE Eight eight_fma(Eight a, Eight b, Eight c)
{
#if __has_builtin(__builtin_elementwise_fma)
    return __builtin_elementwise_fma(a, b, c);
#else
    return __builtin_ia32_vfmaddps256(a, b, c);
#endif
}

INLINE Eight columns_of_lane(const Stencil *s, int lane, int z, int first, int taps,
                             const vreal *weights)
{
    Eight sum = {0};
    UNROLLED for (int y = 0; y < taps; y++)
    {
        const Eight row = UNALIGNED(Eight, ROW(s, 4) + s->at[lane]);
        const Eight weight = weight_of_lane(&weights[y], lane);
        sum = y ? eight_fma(row, weight, sum) : row * weight;
    }
    return sum;
}

typedef struct {
    EightWords left, right;
} EightColumns;

/* For the eight lanes from `lane` on. */
INLINE EightColumns columns_of_eight(const Stencil *s, int lane, int z, int first, int taps,
                                     const vreal *weights)
{
    Eight left[4], right[4];
    UNROLLED for (int q = 0; q < 4; q++)
    {
        const Eight a = columns_of_lane(s, lane + q, z, first, taps, weights);
        const Eight b = columns_of_lane(s, lane + q + 4, z, first, taps, weights);
        left[q] = SHUFFLE(a, b, 0, 1, 2, 3, 8, 9, 10, 11);
        right[q] = SHUFFLE(a, b, 4, 5, 6, 7, 12, 13, 14, 15);
    }
    return (EightColumns){transposed(left[0], left[1], left[2], left[3]),
                          transposed(right[0], right[1], right[2], right[3])};
}

INLINE Columns sum_8_columns(const Stencil *s, int z, int first, int taps, const vreal *weights)
{
    const EightColumns low = columns_of_eight(s, 0, z, first, taps, weights);
    const EightColumns high = LANES > 8 ? columns_of_eight(s, 8, z, first, taps, weights) : low;
    return (Columns){
        {FOUR_JOINED(vreal, low.left, high.left), FOUR_JOINED(vreal, low.right, high.right)}};
}

#else

INLINE Columns sum_8_columns(const Stencil *s, int z, int first, int taps, const vreal *weights)
{
    Columns left = sum_4_columns(s, z, first, taps, weights);
    const Columns right = sum_4_columns(s, z, first + 4, taps, weights);
    UNROLLED for (int k = 0; k < 4; k++) left.sum[4 + k] = right.sum[k];
    return left;
}

#endif
#endif

#endif
