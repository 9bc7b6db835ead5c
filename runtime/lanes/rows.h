/* runtime/lanes/rows.h: where the rows of each lane's stencil lie, and summing them. */
#ifndef RUNTIME_LANES_ROWS_H
#define RUNTIME_LANES_ROWS_H

#include "runtime/lanes/stencils.h"
#include "runtime/lanes/strands.h"

#define REAL_SAMPLES (REAL_BITS == 64 ? SAMPLE_F64 : SAMPLE_F32)

typedef vreal Weights[MAX_TAPS];
typedef vword Indices[MAX_TAPS];

/* A lane's row (y, z) starts at the sample with the indices index[0][0], index[1][y], index[2][z].
 */
typedef struct {
    Lanes lanes;
    SampleType type; /* one that is_summed_in_place */
    const char *base;
    ptrdiff_t stride[MAX_DIM];
    const Indices *index;
} Rows;

INLINE bool is_summed_in_place(SampleType type)
{
    const unsigned types =
        1U << SAMPLE_U8 | 1U << SAMPLE_I16 | 1U << SAMPLE_U16 | 1U << SAMPLE_F32 | 1U << SAMPLE_F64;
    return types >> type & 1;
}

/* The sums for a value, a gradient and a Hessian fit in registers. */
enum { ORDERS_AT_ONCE = 3, PAIRS_AT_ONCE = ORDERS_AT_ONCE * (ORDERS_AT_ONCE + 1) / 2 };

/* Each pair of an order along y and one along z, whose total is below `orders`. */
#define FOR_ORDERS(j, k, orders)                \
    UNROLLED for (int j = 0; j < (orders); j++) \
        UNROLLED for (int k = 0; k < (orders); k++) if (j + k < (orders))

INLINE int pair_number(int j, int k)
{
    return (j + k) * (j + k + 1) / 2 + k;
}

typedef struct {
    const Rows *rows;
    int taps, planes, orders; /* the first two are the taps along y and along z */
    const Weights *along_y, *along_z;
    vreal (*sums)[LANES]; /* by pair and lane, a row */
} RowSums;

#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b

/* In assembly, since one instruction serves vectors of any width. */
#if X86_BITS >= 256
#define WIDEN(words, instruction, narrow) __asm__(instruction " %1, %0" : "=v"(words) : "m"(narrow))
#define ACCUMULATE(sum, a, b) __asm__("vfmadd231" PACKED " %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b))
#else
#define WIDEN(words, instruction, narrow) ((words) = CONVERT(narrow, __typeof__(words)))
#define ACCUMULATE(sum, a, b) ((sum) = vreal_fma(a, b, sum))
#endif

#define ROW_WIDTH 4
#include "runtime/lanes/row_sums.h"
#if LANES >= 8
#define ROW_WIDTH 8
#include "runtime/lanes/row_sums.h"
#endif
#if LANES >= 16
#define ROW_WIDTH 16
#include "runtime/lanes/row_sums.h"
#endif

/* For the first `places` of each row, of which there are at most LANES. It reads less than twice as
 * many, which is within an image's slack. */
INLINE void sum_rows(const RowSums *job, int places)
{
#if LANES >= 16
    if (places > 8) {
        sum_rows_16(job);
        return;
    }
#endif
#if LANES >= 8
    if (places > 4) {
        sum_rows_8(job);
        return;
    }
#endif
    (void)places;
    sum_rows_4(job);
}

#define LANE_ROW(lane) sizeof(vreal) * (lane)

/* From a row for each lane, a vector for each place. What the lanes that are not live hold could be
 * subnormal, and so slow. */
INLINE void deal_rows(vreal *to, const vreal *rows, int places, vflag live)
{
    const Stencil s = {(const char *)rows, .at = {EACH_LANE(LANE_ROW)}};
    for (int first = 0; first < places; first += 4) {
        const Samples four =
            REAL_BITS == 32 ? fetch_4_f32(&s, 0, 0, first) : fetch_4_f64(&s, 0, 0, first);
        UNROLLED
        for (int k = 0; k < 4; k++)
            to[first + k] = (vreal)((vflag)four.sample[k] & live);
    }
}

#endif
