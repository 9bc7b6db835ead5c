/* runtime/lanes/cells.h: the sums of rows.h, for a packet whose lanes lie in only a few cells.
 *
 * Neighbouring rays are mostly less than a sample apart. Each cell's rows are then loaded once, one
 * permutation deals a sample to every lane, and no part of a vector is idle in the sums. Only
 * AVX-512 has the permutations, and lanes enough to pay for them. */
#ifndef RUNTIME_LANES_CELLS_H
#define RUNTIME_LANES_CELLS_H

#include "runtime/lanes/rows.h"

/* A vector holds four places of each of some cells, and a permutation can choose from two. */
enum { CELLS_TO_A_VECTOR = LANES / 4, MOST_CELLS = 2 * CELLS_TO_A_VECTOR };

typedef struct {
    int count;
    vunsigned start; /* by cell, as in Rows */
    vword of_lane;
} Cells;

#if X86_BITS == 512

#define UNARY(T, instruction, x)                                \
    ({                                                          \
        T result;                                               \
        __asm__(instruction " %1, %0" : "=v"(result) : "v"(x)); \
        result;                                                 \
    })
#define MASKED(instruction, x, lanes)               \
    ({                                              \
        vword result;                               \
        __asm__(instruction " %1, %0%{%2%}%{z%}"    \
                : "=v"(result)                      \
                : "v"(x), "Yk"((uint16_t)(lanes))); \
        result;                                     \
    })

/* For rows that are alike, and within 4 GB. Gives whether there are few enough. */
INLINE bool find_cells(Cells *cells, const Rows *rows)
{
    const vword start = CONVERT(rows->start, vword);
    const vword earlier = UNARY(vword, "vpconflictd", start) & (int32_t)rows->lanes;
    const Lanes firsts = vflag_lanes(vinteger_equal(earlier, 0)) & rows->lanes;
    cells->count = __builtin_popcount(firsts);
    if (cells->count > MOST_CELLS || rows->type == SAMPLE_F64)
        return false;
    const vword same = earlier | 1 << LANE_NUMBERS;
    const vword first = 31 - UNARY(vword, "vplzcntd", same & -same);
    cells->start = (vunsigned)MASKED("vpcompressd", start, firsts);
    cells->of_lane = vword_permute(MASKED("vpexpandd", LANE_NUMBERS, firsts), first);
    return true;
}

enum { LONG_ROW = 32 };

/* Long rows fill the vectors of rows.h as well, so only the quickest loads beat those. */
INLINE bool cells_pay(const Cells *cells, Places places)
{
    return cells->count <= CELLS_TO_A_VECTOR || places.count < LONG_ROW;
}

INLINE Eight two_cells(const char *base, const size_t *at)
{
    Eight both;
    __asm__("vmovups %1, %x0\n\tvinsertf32x4 $1, %2, %0, %0"
            : "=&v"(both)
            : PLACE(Four, 0), PLACE(Four, 1));
    return both;
}

#define CELL_WORD(k) UNALIGNED(float, row + at[k])
#define CELL_LONG(k) UNALIGNED(double, row + at[k])
#if LANES == 16
#define EACH_CELL(f) FOUR_FROM(f, 0)
#define FLOATS_OF_CELLS SHUFFLE(two_cells(row, at), two_cells(row, at + 2), EACH_LANE(LANE_NUMBER))
#define REALS_OF(words) CONVERT(words, vreal)
#else
#define EACH_CELL(f) f(0), f(1)
#define FLOATS_OF_CELLS UNARY(vreal, "vcvtps2pd", two_cells(row, at))
#define REALS_OF(words) UNARY(vreal, "vcvtdq2pd", words)
#endif

INLINE vreal load_cells(const char *row, const size_t *at, SampleType type)
{
    if (type == SAMPLE_F32)
        return FLOATS_OF_CELLS;
    if (type == SAMPLE_U8) {
        const vword words = UNARY(vword, "vpmovzxbd", ((Four){EACH_CELL(CELL_WORD)}));
        return REALS_OF(words);
    }
    const __attribute__((vector_size(2 * LANES))) double longs = {EACH_CELL(CELL_LONG)};
    const vword words =
        type == SAMPLE_I16 ? UNARY(vword, "vpmovsxwd", longs) : UNARY(vword, "vpmovzxwd", longs);
    return REALS_OF(words);
}

/* What each copy of the code takes as constant. It sums `places` at a time. */
typedef struct {
    SampleType type;
    int vectors, orders, places, taps;
} CellForm;

INLINE vreal deal_sample(vreal low, vreal high, vflag order, CellForm form)
{
    vreal dealt = (vreal)order;
    if (form.vectors == 1)
        __asm__("vperm" PACKED " %2, %1, %0" : "=v"(dealt) : "v"(order), "v"(low));
    else
        __asm__("vpermi2" PACKED " %2, %1, %0" : "+v"(dealt) : "v"(low), "v"(high));
    return dealt;
}

typedef vreal FourSums[4];

INLINE void clear_sums(FourSums *sums, int count, CellForm form)
{
    FOR_FEW (k, count) {
        FOR_FEW (x, form.places)
            sums[k][x] = -(vreal){0}; /* adding to this changes no product */
    }
}

INLINE void add_row(FourSums *sums, const RowSums *job, const char *row, const size_t *at,
                    vflag order, int y, CellForm form)
{
    const vreal low = load_cells(row, at, form.type);
    const vreal high = form.vectors > 1 ? load_cells(row, at + CELLS_TO_A_VECTOR, form.type) : low;
    FOR_FEW (x, form.places) {
        const vreal sample = deal_sample(low, high, order + x, form);
        FOR_FEW (j, form.orders) {
            if (form.taps && y == 0)
                MULTIPLY(sums[j][x], job->along_y[j][1][y], sample);
            else
                ACCUMULATE(sums[j][x], job->along_y[j][1][y], sample);
        }
    }
}

INLINE void add_plane(FourSums *totals, FourSums *sums, const RowSums *job, int z, CellForm form)
{
    FOR_ORDERS (j, k, form.orders) {
        FOR_FEW (x, form.places)
            ACCUMULATE(totals[pair_number(j, k)][x], sums[j][x], job->along_z[k][2][z]);
    }
}

INLINE void keep_totals(const RowSums *job, int to, FourSums *totals, CellForm form)
{
    FOR_FEW (pair, pair_number(form.orders, 0)) {
        FOR_FEW (x, form.places)
            job->sums[pair][to + x] = totals[pair][x];
    }
}

#define CELL_START(k) cells->start[k]

INLINE void sum_cells_as(RowSums job, const Rows *rows, const Cells *cells, Places places,
                         CellForm form)
{
    const size_t at[] = {FOUR_FROM(CELL_START, 0), FOUR_FROM(CELL_START, 4)};
    const ptrdiff_t down = rows->down[1][0], deep = rows->deep[1][0];
    const vflag order = CONVERT(4 * cells->of_lane, vflag);
    for (int done = 0; done < places.count; done += form.places) {
        const char *plane =
            rows->samples + (ptrdiff_t)(places.first + done) * sample_bytes(form.type);
        FourSums totals[PAIRS_AT_ONCE], sums[ORDERS_AT_ONCE];
        clear_sums(totals, pair_number(form.orders, 0), form);
        for (int z = 0; z < job.planes; z++, plane += deep) {
            clear_sums(sums, form.orders, form);
            const char *row = plane;
            if (form.taps) {
                FOR_FEW (y, form.taps) {
                    add_row(sums, &job, row, at, order, y, form);
                    row = opaque(row + down);
                }
            } else
                for (int y = 0; y < job.taps; y++, row += down)
                    add_row(sums, &job, opaque(row), at, order, y, form);
            add_plane(totals, sums, &job, z, form);
        }
        keep_totals(&job, places.to + done, totals, form);
    }
}

#define SUM_CELLS(...) sum_cells_as(*job, rows, cells, places, (CellForm){__VA_ARGS__})

/* Four places at a time are best, unless there would be a ragged end, or too few registers. */
INLINE void sum_cells_of(const RowSums *job, const Rows *rows, const Cells *cells, Places places,
                         SampleType type, int vectors, int taps)
{
    const bool ragged = places.count % 4 != 0 && places.count % 3 == 0 && places.count < LONG_ROW;
    if (job->orders == ORDERS_AT_ONCE)
        SUM_CELLS(type, vectors, ORDERS_AT_ONCE, 2, taps);
    else if (job->orders == 2)
        ragged ? SUM_CELLS(type, vectors, 2, 3, taps) : SUM_CELLS(type, vectors, 2, 4, taps);
    else
        SUM_CELLS(type, vectors, 1, 4, taps);
}

/* As sum_rows and then deal_sums. */
OUT_OF_LINE void sum_cells(const RowSums *job, const Rows *rows, const Cells *cells, Places places)
{
#define WITH_TYPE(type, taps)                                                                  \
    (cells->count <= CELLS_TO_A_VECTOR ? sum_cells_of(job, rows, cells, places, type, 1, taps) \
                                       : sum_cells_of(job, rows, cells, places, type, 2, taps))
    switch (rows->type) {
    case SAMPLE_U8: WITH_TYPE(SAMPLE_U8, 0); break;
    case SAMPLE_I16: WITH_TYPE(SAMPLE_I16, 0); break;
    case SAMPLE_U16: WITH_TYPE(SAMPLE_U16, 0); break;
    default:
        if (job->taps ==
            4) /* vectors and tensors are floats, and their sums are most of the work */
            WITH_TYPE(SAMPLE_F32, 4);
        else if (job->taps == MAX_TAPS)
            WITH_TYPE(SAMPLE_F32, MAX_TAPS);
        else
            WITH_TYPE(SAMPLE_F32, 0);
    }
}

#else
#define find_cells(cells, rows) false
#define cells_pay(cells, places) false
#define sum_cells(...) (void)0
#endif

#endif
