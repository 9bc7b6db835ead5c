/* runtime/lanes/dealt_sums.h: the sums of rows.h, but with the samples dealt to the lanes first.
 *
 * No part of a vector is then idle. That pays if dealing is cheap, as the lanes share a few cells;
 * or if the rows are those of scalars, which are too short to fill a vector. */
#ifndef RUNTIME_LANES_DEALT_SUMS_H
#define RUNTIME_LANES_DEALT_SUMS_H

#include "runtime/lanes/cells.h"

/* What each copy of the code takes as constant. */
typedef struct {
    SampleType type;
    int vectors;        /* that hold the cells; or 0 if each lane's row is loaded */
    int orders, places; /* that are summed at a time */
    int taps;           /* or 0 for any number */
} DealtForm;

INLINE Samples deal_lanes(const char *row, const size_t *at, DealtForm form)
{
    const int to_a_word = (int)sizeof(int32_t) / sample_bytes(form.type);
    const int words = (form.places + to_a_word - 1) / to_a_word;
    const Words found = words == 1   ? words_1(row, at)
                        : words == 2 ? words_2(row, at)
                                     : words_4(row, at);
    Samples dealt;
    FOR_FEW (x, 4) {
        const vword word = found.word[x / to_a_word];
        dealt.sample[x] = form.type == SAMPLE_U8    ? unpack_u8(word, x)
                          : form.type == SAMPLE_I16 ? unpack_i16(word, x % 2)
                          : form.type == SAMPLE_U16 ? unpack_u16(word, x % 2)
                                                    : REALS((VECTOR_OF(float))word);
    }
    return dealt;
}

typedef vreal FourSums[4];

INLINE void clear_sums(FourSums *sums, int count, DealtForm form)
{
    FOR_FEW (k, count) {
        FOR_FEW (x, form.places)
            sums[k][x] = -(vreal){0}; /* adding to this changes no product */
    }
}

INLINE void add_row(FourSums *sums, const RowSums *job, const char *row, const size_t *at,
                    vflag order, int y, DealtForm form)
{
    const Samples dealt = form.vectors ? deal_cells(row, at, order, form.type, form.vectors)
                                       : deal_lanes(row, at, form);
    FOR_FEW (x, form.places) {
        const vreal sample = dealt.sample[x];
        FOR_FEW (j, form.orders) {
            if (form.taps && y == 0)
                MULTIPLY(sums[j][x], job->along_y[j][1][y], sample);
            else
                ACCUMULATE(sums[j][x], job->along_y[j][1][y], sample);
        }
    }
}

INLINE void add_rows(FourSums *sums, const RowSums *job, const char *row, ptrdiff_t down,
                     const size_t *at, vflag order, DealtForm form)
{
    FOR_FEW (y, form.taps) {
        add_row(sums, job, row, at, order, y, form);
        row = opaque(row + down);
    }
    for (int y = 0; !form.taps && y < job->taps; y++, row += down)
        add_row(sums, job, opaque(row), at, order, y, form);
}

INLINE void add_plane(FourSums *totals, FourSums *sums, const RowSums *job, int z, DealtForm form)
{
    FOR_ORDERS (j, k, form.orders) {
        FOR_FEW (x, form.places)
            ACCUMULATE(totals[pair_number(j, k)][x], sums[j][x], job->along_z[k][2][z]);
    }
}

INLINE void keep_totals(const RowSums *job, int to, FourSums *totals, DealtForm form)
{
    FOR_FEW (pair, pair_number(form.orders, 0)) {
        FOR_FEW (x, form.places)
            job->sums[pair][to + x] = totals[pair][x];
    }
}

#define START(k) (form.vectors ? cells->start[k] : (size_t)rows->start[k])

INLINE void sum_dealt_as(RowSums job, const Rows *rows, const Cells *cells, Places places,
                         DealtForm form)
{
    const size_t at[] = {EACH_LANE(START)};
    const ptrdiff_t down = rows->down[1][0], deep = rows->deep[1][0];
    const vflag order = form.vectors ? CONVERT(4 * cells->of_lane, vflag) : (vflag){0};
    for (int done = 0; done < places.count; done += form.places) {
        const char *plane =
            rows->samples + (ptrdiff_t)(places.first + done) * sample_bytes(form.type);
        FourSums totals[PAIRS_AT_ONCE], sums[ORDERS_AT_ONCE];
        clear_sums(totals, pair_number(form.orders, 0), form);
        for (int z = 0; z < job.planes; z++, plane += deep) {
            clear_sums(sums, form.orders, form);
            if (form.taps == 4) /* gcc would keep its weights in registers, and spill the sums */
                __asm__ volatile("" : "+r"(job.along_y));
            add_rows(sums, &job, plane, down, at, order, form);
            add_plane(totals, sums, &job, z, form);
        }
        keep_totals(&job, places.to + done, totals, form);
    }
}

#define SUM_DEALT(...) sum_dealt_as(*job, rows, cells, places, (DealtForm){__VA_ARGS__})

enum { LONG_ROW = 32 };

/* Four places at a time are best, unless there would be a ragged end, or too few registers. */
INLINE void sum_dealt_of(const RowSums *job, const Rows *rows, const Cells *cells, Places places,
                         SampleType type, int vectors, int taps)
{
    const bool ragged = places.count % 4 != 0 && places.count % 3 == 0 && places.count < LONG_ROW;
    if (job->orders == ORDERS_AT_ONCE)
        SUM_DEALT(type, vectors, ORDERS_AT_ONCE, vectors ? 2 : 4, taps);
    else if (job->orders == 2)
        ragged ? SUM_DEALT(type, vectors, 2, 3, taps) : SUM_DEALT(type, vectors, 2, 4, taps);
    else
        SUM_DEALT(type, vectors, 1, 4, taps);
}

INLINE bool has_few(const Cells *cells, int most)
{
    return CELL_VECTORS && cells->count <= most;
}

/* Each is a function of its own, as gcc finds registers badly in one with hundreds of loops. */
#define DEFINE_SUMS(name, type, taps)                                                              \
    OUT_OF_LINE void name(const RowSums *job, const Rows *rows, const Cells *cells, Places places) \
    {                                                                                              \
        if (has_few(cells, CELLS_TO_A_VECTOR))                                                     \
            sum_dealt_of(job, rows, cells, places, type, 1, taps);                                 \
        else if (CELL_VECTORS > 1 && has_few(cells, MOST_CELLS))                                   \
            sum_dealt_of(job, rows, cells, places, type, 2, taps);                                 \
        else if (!(taps))                                                                          \
            sum_dealt_of(job, rows, cells, places, type, 0, 0);                                    \
    }

DEFINE_SUMS(sum_dealt_u8, SAMPLE_U8, 0)
DEFINE_SUMS(sum_dealt_i16, SAMPLE_I16, 0)
DEFINE_SUMS(sum_dealt_u16, SAMPLE_U16, 0)
DEFINE_SUMS(sum_dealt_f32, SAMPLE_F32, 0)
DEFINE_SUMS(sum_cells_of_4, SAMPLE_F32, 4)
DEFINE_SUMS(sum_cells_of_6, SAMPLE_F32, MAX_TAPS)

/* As sum_rows and then deal_sums, for rows that are alike. Vectors and tensors are floats, and
 * their sums are most of the work, so those are unrolled. */
INLINE void sum_dealt(const RowSums *job, const Rows *rows, const Cells *cells, Places places)
{
    const int taps = has_few(cells, MOST_CELLS) ? job->taps : 0;
    (rows->type == SAMPLE_U8    ? sum_dealt_u8
     : rows->type == SAMPLE_I16 ? sum_dealt_i16
     : rows->type == SAMPLE_U16 ? sum_dealt_u16
     : taps == 4                ? sum_cells_of_4
     : taps == MAX_TAPS         ? sum_cells_of_6
                                : sum_dealt_f32)(job, rows, cells, places);
}

/* Long rows fill the vectors of rows.h as well, so only the quickest dealing beats those. */
INLINE bool dealing_first_pays(const Rows *rows, const Cells *cells, Places places)
{
    const int shortest_to_sum = X86_BITS == 512 ? MAX_TAPS : LANES;
    const bool short_rows =
        places.count < shortest_to_sum && __builtin_popcount(rows->lanes) > LANES / 2;
    return rows->alike && rows->type != SAMPLE_F64 &&
           (short_rows || has_few(cells, places.count < LONG_ROW ? MOST_CELLS : CELLS_TO_A_VECTOR));
}

#endif
