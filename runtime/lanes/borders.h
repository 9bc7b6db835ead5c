/* runtime/lanes/borders.h: what the general probe does for stencils that it cannot read as they
 * lie.
 *
 * A border control costs little. Along y and z it only chooses the rows. Along x a lane sums the
 * nearest columns that are within the image, and its taps then choose among those sums. A constant
 * border is `clamp` with no weight outside, and then a term for the fill. Rows are copied only at
 * the seam of `wrap`, if they are shorter than the stencil, or if their type is a rare one. */
#ifndef RUNTIME_LANES_BORDERS_H
#define RUNTIME_LANES_BORDERS_H

#include "runtime/lanes/dealt_sums.h"
#include "runtime/lanes/probe_any.h"
#include "runtime/lanes/voxels.h"

/* The sums of the weights along each axis, for one order of derivative. */
typedef struct {
    vreal inside[MAX_DIM], outside[MAX_DIM];
} Shares;

/* One packet's probes. */
typedef struct {
    image im;
    const ProbeGroup *group;
    int taps[MAX_DIM];
    ptrdiff_t stride[MAX_DIM];
    TapWeights *weights; /* by order */
    Shares *shares;      /* by order, if any lane reaches the fill */
    bool fills;
    Lanes crooked; /* those whose columns do not follow one another */
    Lanes copied;  /* those whose rows must first be copied, as reals */
    vflag live, filled;
    vreal fill;
    vword first_column, columns[MAX_TAPS]; /* those summed, and those of the taps */
    Rows rows;
    Cells cells;
} Probes;

/* ---- Indices ---- */

/* Beyond 2^62 any cell is as good as another, and a NaN has the least. */
OUT_OF_LINE void indices_by_lane(vword *index, Lanes lanes, vreal cell, int taps, Border border,
                                 int64_t size)
{
    FOR_LANES (lane, lanes) {
        const real far = 0x1p62F;
        const int64_t first = (int64_t)real_min(real_max(-far, cell[lane]), far) + 1 - taps / 2;
        for (int tap = 0; tap < taps; tap++)
            index[tap][lane] = (int32_t)image_border_index(border, first + tap, size);
    }
}

enum { FAR = 1 << 29 };

INLINE int32_t near_length(int64_t size)
{
    return size < FAR ? (int32_t)size : FAR;
}

/* The index of the first tap; or, for a cell that is far away or NaN, one that is no sample's. */
INLINE vword first_index(vreal cell, int taps)
{
    return CONVERT(vreal_min(vreal_max(vreal_splat(-FAR), cell), vreal_splat(FAR)), vword) +
           (1 - taps / 2);
}

INLINE vflag lies_within(vword first, int taps, int64_t size)
{
    return INDEX_FITS(first, near_length(size) - taps + 1);
}

INLINE void find_indices(vword *index, const Probes *p, vreal cell, int axis)
{
    const int taps = p->taps[axis];
    const int64_t size = p->im->size[axis];
    const vword first = first_index(cell, taps);
    const Border given = p->group->shape.border;
    const Border border = given == BORDER_MIRROR || given == BORDER_WRAP ? given : BORDER_CLAMP;
    for (int tap = 0; tap < taps; tap++)
        index[tap] = fold_index(border, first + tap, near_length(size));
    const vflag found = vreal_less(vreal_abs(cell), (real)FAR) & vflag_splat(size < FAR) &
                        lies_within(index[0], 1, size) & lies_within(index[taps - 1], 1, size);
    if (!vflag_all(p->live, found))
        indices_by_lane(index, vflag_lanes(p->live & ~found), cell, taps, border, size);
}

/* Chooses the first of the columns that each lane sums. */
INLINE void choose_columns(Probes *p)
{
    const int taps = p->taps[0];
    vword first = p->columns[0], most = first;
    vflag straight = vflag_splat(true);
    for (int tap = 1; tap < taps; tap++) {
        first = vinteger_min(first, p->columns[tap]);
        most = vinteger_max(most, p->columns[tap]);
        straight &= vinteger_equal(p->columns[tap], p->columns[0] + tap);
    }
    p->first_column = first = vinteger_min(first, vinteger_splat((integer)p->im->size[0] - taps));
    p->crooked = vflag_lanes(p->live & ~straight);
    p->copied |=
        p->crooked & vflag_lanes(vinteger_less(first, 0) | vinteger_less_equal(taps, most - first));
}

INLINE voffset offsets_of(vword index, ptrdiff_t stride)
{
    return CONVERT(index, voffset) * stride;
}

INLINE void choose_rows(voffset *offsets, const Probes *p, vreal cell, int axis)
{
    vword index[MAX_TAPS];
    index[0] = (vword){0};
    if (p->taps[axis] > 1)
        find_indices(index, p, cell, axis);
    for (int tap = 0; tap < p->taps[axis]; tap++)
        offsets[tap] = offsets_of(index[tap] & CONVERT(p->live, vword), p->stride[axis]);
}

/* ---- A constant border ---- */

/* Moves the weights of the taps that lie outside from the samples to the fill. */
INLINE void share_with_fill(Probes *p, vreal cell, int axis)
{
    const real first = (real) - ((p->taps[axis] - 1) >> 1), size = (real)p->im->size[axis];
    for (int order = 0; order <= p->group->order; order++) {
        vreal *weights = p->weights[order][axis], kept = {0}, moved = {0};
        for (int tap = 0; tap < p->taps[axis]; tap++) {
            const vreal i = cell + (first + (real)tap);
            const vflag outside = vreal_less(i, 0) | vreal_less_equal(size, i);
            moved += (vreal)((vflag)weights[tap] & outside);
            kept += weights[tap] = (vreal)((vflag)weights[tap] & ~outside);
            p->filled |= outside;
        }
        p->shares[order].inside[axis] = kept;
        p->shares[order].outside[axis] = moved;
    }
}

OUT_OF_LINE void share_all_with_fill(Probes *p, const vreal *cells)
{
    p->filled = vflag_splat(false);
    for (int axis = 0; axis < MAX_DIM; axis++)
        share_with_fill(p, cells[axis], axis);
    p->fills = vflag_any(p->filled);
}

/* The part of the stencil that is outside along x, then the rest of it along y, and along z. */
INLINE vreal weight_of_fill(const Probes *p, int i, int j, int k)
{
    const Shares *x = &p->shares[i], *y = &p->shares[j], *z = &p->shares[k];
    const vreal in_planes = x->outside[0] * (real)(j == 0) + x->inside[0] * y->outside[1];
    return in_planes * (real)(k == 0) + x->inside[0] * y->inside[1] * z->outside[2];
}

/* Finds every lane's rows through the border control. */
OUT_OF_LINE void meet_border(Probes *p, const vreal *cells)
{
    p->copied = is_summed_in_place(p->im->type) ? 0 : vflag_lanes(p->live);
    find_indices(p->columns, p, cells[0], 0);
    choose_columns(p);
    p->rows.start = offsets_of(p->first_column & CONVERT(p->live, vword), p->stride[0]);
    choose_rows(p->rows.down, p, cells[1], 1);
    choose_rows(p->rows.deep, p, cells[2], 2);
    p->rows.alike = false;
    p->rows.lanes &= ~p->copied;
}

/* ---- Rows that are copied ---- */

/* A lane's rows, one after another, with room for LANES reals in each. */
typedef vreal Copy[MAX_TAPS][MAX_TAPS];

#define COPY_COLUMN(id, suffix, T, name)                                                 \
    case SAMPLE_##id:                                                                    \
        for (int z = 0; z < p->taps[2]; z++) {                                           \
            const char *plane = column + p->rows.deep[z][lane];                          \
            for (int y = 0; y < p->taps[1]; y++)                                         \
                copy[z][y][place] = (real) * (const T *)(plane + p->rows.down[y][lane]); \
        }                                                                                \
        break;

static void copy_rows(Copy copy, const Probes *p, int lane, int first, int places)
{
    for (int z = 0; z < p->taps[2]; z++)
        for (int y = 0; y < p->taps[1]; y++)
            copy[z][y] = vreal_splat(0);
    for (int place = 0; place < places; place++) {
        const int tap = (first + place) / p->im->components;
        const ptrdiff_t component = (first + place) % p->im->components;
        const char *column = (const char *)p->im->samples + p->columns[tap][lane] * p->stride[0] +
                             component * sample_bytes(p->im->type);
        switch (p->im->type) {
            FOR_SAMPLE_TYPES(COPY_COLUMN)
        }
    }
}

/* As sum_rows, for the lanes that are copied. */
OUT_OF_LINE void sum_copies(const RowSums *job, const Probes *p, Places places)
{
    Copy copies[LANES];
    Rows rows;
    rows.start = offsets_of(LANE_NUMBERS, sizeof(Copy));
    for (ptrdiff_t tap = 0; tap < MAX_TAPS; tap++) {
        rows.down[tap][0] = tap * (ptrdiff_t)sizeof copies[0][0][0];
        rows.deep[tap][0] = tap * (ptrdiff_t)sizeof copies[0][0];
    }
    rows.alike = true;
    rows.lanes = p->copied;
    rows.samples = (const char *)copies;
    rows.type = REAL_SAMPLES;
    for (int done = 0; done < places.count; done += LANES) {
        const int count = integer_min(places.count - done, LANES);
        FOR_LANES (lane, p->copied)
            copy_rows(copies[lane], p, (int)lane, places.first + done, count);
        sum_rows(job, &rows, (Places){0, count, places.to + done});
    }
}

/* ---- Columns that are crooked ---- */

/* Gives each tap the sum of its own column. The taps of a component lie `step` apart. */
INLINE void straighten(vreal *sums, const Probes *p, ptrdiff_t step, int taps)
{
    const vflag in_place = vflag_from_lanes(p->rows.lanes);
    vreal found[MAX_TAPS];
    FOR_FEW (tap, taps)
        found[tap] = sums[tap * step];
    FOR_FEW (tap, taps) {
        const vword place = p->columns[tap] - p->first_column;
        vreal sum = found[tap];
        FOR_FEW (other, taps)
            if (other != tap)
                sum = vreal_select(in_place & vinteger_equal(place, other), found[other], sum);
        sums[tap * step] = sum;
    }
}

OUT_OF_LINE void straighten_all(const RowSums *job, const Probes *p, int count, ptrdiff_t step)
{
    for (int pair = 0; pair < pair_number(job->orders, 0); pair++)
        for (vreal *sums = job->sums[pair]; sums < job->sums[pair] + count; sums++) {
            if (p->taps[0] == 2)
                straighten(sums, p, step, 2);
            else if (p->taps[0] == 4)
                straighten(sums, p, step, 4);
            else
                straighten(sums, p, step, MAX_TAPS);
        }
}

#endif
