/* runtime/lanes/rows.h: summing each lane's stencil along y and z, and dealing out the sums.
 *
 * A row of a stencil is a vector as it lies in memory, and dealing it to the lanes takes many
 * shuffles. So each lane sums its own rows first, and only the sums are dealt. */
#ifndef RUNTIME_LANES_ROWS_H
#define RUNTIME_LANES_ROWS_H

#include "runtime/lanes/columns.h"
#include "runtime/lanes/strands.h"

#define REAL_SAMPLES (REAL_BITS == 64 ? SAMPLE_F64 : SAMPLE_F32)

/* For one order of derivative. */
typedef vreal TapWeights[MAX_DIM][MAX_TAPS];

typedef VECTOR_OF(ptrdiff_t) voffset;

/* A lane's row (y, z) is start[lane] + down[y][lane] + deep[z][lane] bytes into the samples. */
typedef struct {
    voffset start, down[MAX_TAPS], deep[MAX_TAPS];
    bool alike; /* lane 0's `down` and `deep` serve for all */
    Lanes lanes;
    const char *samples;
    SampleType type; /* one that is_summed_in_place */
} Rows;

INLINE bool is_summed_in_place(SampleType type)
{
    const unsigned types =
        1U << SAMPLE_U8 | 1U << SAMPLE_I16 | 1U << SAMPLE_U16 | 1U << SAMPLE_F32 | 1U << SAMPLE_F64;
    return types >> type & 1;
}

/* The sums for a value, a gradient and a Hessian fit in registers. */
enum { ORDERS_AT_ONCE = 3, PAIRS_AT_ONCE = ORDERS_AT_ONCE * (ORDERS_AT_ONCE + 1) / 2 };

#define FOR_FEW(i, count) UNROLLED for (int i = 0; i < (count); i++)

/* Each pair of an order along y and one along z, whose total is below `orders`. */
#define FOR_ORDERS(j, k, orders) \
    FOR_FEW (j, orders)          \
        FOR_FEW (k, orders)      \
            if (j + k < (orders))

INLINE int pair_number(int j, int k)
{
    return (j + k) * (j + k + 1) / 2 + k;
}

/* For each pair of orders, a vector for each place of a row. The few more keep the pairs from
 * lying a multiple of a page apart. */
enum { COMPONENTS_AT_ONCE = 16, MOST_PLACES = MAX_TAPS * COMPONENTS_AT_ONCE };
typedef vreal Sums[PAIRS_AT_ONCE][MOST_PLACES + 4];

typedef struct {
    int taps, planes, orders; /* the first two are the taps along y and along z */
    const TapWeights *along_y, *along_z;
    vreal (*sums)[MOST_PLACES + 4];
} RowSums;

/* `count` places of a row from the `first`-th on, whose sums go to those from `to` on. */
typedef struct {
    int first, count, to;
} Places;

/* What each copy of the code takes as constant. */
typedef struct {
    SampleType type;
    int taps, orders;
} RowForm;

/* A lane stores its sums in pieces of four, each among the four lanes that deal_sums will give it
 * to, since shuffles are quickest within those. */
enum { PIECE = 4 };
typedef __attribute__((vector_size(PIECE * sizeof(real)))) real Piece;
enum { PIECES_TO_A_PAIR = sizeof(Sums) / PAIRS_AT_ONCE / sizeof(Piece) };

INLINE Piece *piece_of_lane(vreal *places, size_t lane)
{
    return (Piece *)&places[lane % PIECE] + lane / PIECE;
}

#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b

/* In assembly, since one instruction serves vectors of any width. */
#if X86_BITS >= 256
#define WIDEN(words, instruction, where, narrow) \
    __asm__(instruction " %1, %0" : "=v"(words) : where(narrow))
#define MULTIPLY(product, a, b) \
    __asm__("vmul" PACKED " %2, %1, %0" : "=v"(product) : "v"(a), "v"(b))
#define ACCUMULATE(sum, a, b) __asm__("vfmadd231" PACKED " %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b))
#else
#define WIDEN(words, instruction, where, narrow) ((words) = CONVERT(narrow, __typeof__(words)))
#define MULTIPLY(product, a, b) ((product) = (a) * (b))
#define ACCUMULATE(sum, a, b) ((sum) = vreal_fma(a, b, sum))
#endif

/* Hides how an address was found. gcc would work out all that it can beforehand, and run out of
 * registers. */
INLINE const void *opaque(const void *pointer)
{
    __asm__("" : "+r"(pointer));
    return pointer;
}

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

/* It reads less than a vector too far, which is within an image's slack. */
INLINE void sum_rows(const RowSums *job, const Rows *rows, Places places)
{
    const int rest = places.count % LANES > (LANES > 4 ? LANES / 2 : 0) ? 0 : places.count % LANES;
    const int whole = places.count - rest;
    if (whole > 0)
        JOIN(sum_rows_, LANES)(job, rows, (Places){places.first, whole, places.to});
    const Places last = {places.first + whole, rest, places.to + whole};
#if LANES > 8
    if (rest > 4) {
        sum_rows_8(job, rows, last);
        return;
    }
#endif
    if (rest > 0)
        sum_rows_4(job, rows, last);
}

/* From the lanes' pieces, a vector for each place. What the lanes that are not live hold could be
 * subnormal, and so slow. */
INLINE void deal_sums(vreal *sums, int places, vflag live)
{
    for (vreal *at = sums; at < sums + places; at += PIECE) {
        const Samples dealt = transposed_by_fours(at[0], at[1], at[2], at[3]);
        FOR_FEW (k, PIECE)
            at[k] = (vreal)((vflag)dealt.sample[k] & live);
    }
}

#endif
