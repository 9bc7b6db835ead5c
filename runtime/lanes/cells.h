/* runtime/lanes/cells.h: dealing samples to a packet whose lanes lie in only a few cells.
 *
 * Neighbouring rays are mostly less than a sample apart. Each cell's rows are then loaded once, and
 * one permutation deals a sample to every lane. */
#ifndef RUNTIME_LANES_CELLS_H
#define RUNTIME_LANES_CELLS_H

#include "runtime/lanes/rows.h"

/* A vector holds four places of each of some cells. AVX-512 can permute two vectors at once, and
 * four lanes are too few to gain. */
#define CELL_VECTORS (X86_BITS == 512 ? 2 : X86_BITS == 256 && LANES == 8)
enum { CELLS_TO_A_VECTOR = LANES / 4, MOST_CELLS = CELL_VECTORS * CELLS_TO_A_VECTOR };

typedef struct {
    int count;
    vunsigned start; /* by cell, as in Rows */
    vword of_lane;
} Cells;

#if CELL_VECTORS

#define UNARY(T, instruction, x)                                \
    ({                                                          \
        T result;                                               \
        __asm__(instruction " %1, %0" : "=v"(result) : "v"(x)); \
        result;                                                 \
    })

#if X86_BITS == 512

#define MASKED(instruction, x, lanes)               \
    ({                                              \
        vword result;                               \
        __asm__(instruction " %1, %0%{%2%}%{z%}"    \
                : "=v"(result)                      \
                : "v"(x), "Yk"((uint16_t)(lanes))); \
        result;                                     \
    })

/* For rows that are alike, and within 4 GB. */
INLINE void find_cells(Cells *cells, const Rows *rows)
{
    const vword start = CONVERT(rows->start, vword);
    const vword earlier = UNARY(vword, "vpconflictd", start) & (int32_t)rows->lanes;
    const Lanes firsts = vflag_lanes(vinteger_equal(earlier, 0)) & rows->lanes;
    cells->count = __builtin_popcount(firsts);
    if (cells->count > MOST_CELLS)
        return;
    const vword same = earlier | 1 << LANE_NUMBERS;
    const vword first = 31 - UNARY(vword, "vplzcntd", same & -same);
    cells->start = (vunsigned)MASKED("vpcompressd", start, firsts);
    cells->of_lane = vword_permute(MASKED("vpexpandd", LANE_NUMBERS, firsts), first);
}

/* As two_rows, but into any of the 32 registers. */
INLINE Eight two_cells(const char *base, const size_t *at)
{
    Eight both;
    __asm__("vmovups %1, %x0\n\tvinsertf32x4 $1, %2, %0, %0"
            : "=&v"(both)
            : PLACE(Four, 0), PLACE(Four, 1));
    return both;
}

#else

/* The first live lane's cell, and that of the first lane that is elsewhere. */
INLINE void find_cells(Cells *cells, const Rows *rows)
{
    const vunsigned start = CONVERT(rows->start, vunsigned);
    const uint32_t first = (uint32_t)rows->start[__builtin_ctz(rows->lanes)];
    const Lanes elsewhere = rows->lanes & vflag_lanes(start != first);
    const uint32_t second =
        (uint32_t)rows->start[__builtin_ctz(elsewhere ? elsewhere : rows->lanes)];
    if (!(elsewhere & vflag_lanes(start != second)))
        *cells = (Cells){MOST_CELLS, {first, second}, (start != first) & 1};
}

#define two_cells(row, at) two_rows(row, (size_t[]){(at)[0], [4] = (at)[1]})

#endif

#define CELL_WORD(k) UNALIGNED(float, row + at[k])
#define CELL_LONG(k) UNALIGNED(double, row + at[k])
#if LANES == 16
#define EACH_CELL(f) FOUR_FROM(f, 0)
#define FLOATS_OF_CELLS SHUFFLE(two_cells(row, at), two_cells(row, at + 2), EACH_LANE(LANE_NUMBER))
#else
#define EACH_CELL(f) f(0), f(1)
#define FLOATS_OF_CELLS two_cells(row, at)
#endif
#if REAL_BITS == 32
#define REALS_OF(instruction, x) CONVERT(x, vreal)
#else
#define REALS_OF(instruction, x) UNARY(vreal, instruction, x) /* gcc would convert by halves */
#endif

INLINE vreal load_cells(const char *row, const size_t *at, SampleType type)
{
    if (type == SAMPLE_F32)
        return REALS_OF("vcvtps2pd", FLOATS_OF_CELLS);
    if (type == SAMPLE_U8) {
        const vword words = UNARY(vword, "vpmovzxbd", ((Four){EACH_CELL(CELL_WORD)}));
        return REALS_OF("vcvtdq2pd", words);
    }
    const __attribute__((vector_size(2 * LANES))) double longs = {EACH_CELL(CELL_LONG)};
    const vword words =
        type == SAMPLE_I16 ? UNARY(vword, "vpmovsxwd", longs) : UNARY(vword, "vpmovzxwd", longs);
    return REALS_OF("vcvtdq2pd", words);
}

/* Four places of a row, for cells that fill one or two `vectors`. */
INLINE Samples deal_cells(const char *row, const size_t *at, vflag order, SampleType type,
                          int vectors)
{
    const vreal low = load_cells(row, at, type);
    const vreal high = vectors > 1 ? load_cells(row, at + CELLS_TO_A_VECTOR, type) : low;
    Samples dealt;
    FOR_FEW (x, 4) {
        dealt.sample[x] = (vreal)(order + x);
        if (vectors == 1)
            __asm__("vperm" PACKED " %2, %1, %0"
                    : "=v"(dealt.sample[x])
                    : "v"(order + x), "v"(low));
        else
            __asm__("vpermi2" PACKED " %2, %1, %0" : "+v"(dealt.sample[x]) : "v"(low), "v"(high));
    }
    return dealt;
}

#else
#define find_cells(cells, rows) (void)0
#define deal_cells(row, at, order, type, vectors) ((void)(order), (Samples){0})
#endif

#endif
