/* runtime/lanes/columns.h: summing the rows of a stencil of floats before they are dealt to lanes.
 *
 * Each lane's row is a vector as it lies in memory, and it takes many shuffles to turn such vectors
 * into one for each sample. Summing along y first leaves one row of each plane to be turned. */
#ifndef RUNTIME_LANES_COLUMNS_H
#define RUNTIME_LANES_COLUMNS_H

#include "runtime/lanes/stencils.h"

/* The weighted sums down eight columns of plane z, from the `first`-th on. */
typedef struct {
    vreal sum[8];
} Columns;

#if X86_BITS >= 256 && REAL_BITS == 32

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

INLINE Columns sum_columns(const Stencil *s, int z, int first, int taps, const vreal *weights)
{
    const EightColumns low = columns_of_eight(s, 0, z, first, taps, weights);
    const EightColumns high = LANES > 8 ? columns_of_eight(s, 8, z, first, taps, weights) : low;
    return (Columns){
        {FOUR_JOINED(vreal, low.left, high.left), FOUR_JOINED(vreal, low.right, high.right)}};
}

#else

INLINE Columns sum_columns(const Stencil *s, int z, int first, int taps, const vreal *weights)
{
    Columns columns = {0};
    UNROLLED for (int y = 0; y < taps; y++)
    {
        const Samples row[] = {fetch_4_f32(s, y, z, first), fetch_4_f32(s, y, z, first + 4)};
        UNROLLED for (int k = 0; k < 8; k++)
        {
            const vreal sample = row[k / 4].sample[k % 4];
            columns.sum[k] =
                y ? vreal_fma(sample, weights[y], columns.sum[k]) : sample * weights[y];
        }
    }
    return columns;
}

#endif

#endif
