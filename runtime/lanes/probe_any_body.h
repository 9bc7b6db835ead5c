/* runtime/lanes/probe_any_body.h: rt_probe_any, which is compiled once for each real and CPU.
 *
 * A border control costs little here. Along y and z it only chooses the rows. Along x a lane sums
 * the nearest columns that are within the image, and its taps then choose among those sums. A
 * constant border is `clamp` with no weight outside, and then a term for the fill. */
#define INT_BITS 32
#include "runtime/lanes/probe_any.h"
#include "runtime/lanes/rows.h"
#include "runtime/lanes/voxels.h"

enum { COMPONENTS_AT_ONCE = 16, MOST_PLACES = MAX_TAPS * COMPONENTS_AT_ONCE };

/* What is worth a copy of the code in which it is constant. */
typedef struct {
    int taps, dim, order, components, count;
} Form;

/* The weights along one axis, for one order of derivative. */
typedef struct {
    vreal inside, outside; /* their sums, under a constant border */
} Shares;

/* One packet's probes. */
typedef struct {
    image im;
    const ProbeGroup *group;
    vflag live;
    vreal fill;
    vflag filled;              /* the lanes that reach the fill */
    Weights *weights[MAX_DIM]; /* by order */
    Shares *shares[MAX_DIM];   /* by order, if any lane does */
    Indices columns;           /* the index along x of each tap */
    Indices index[MAX_DIM];    /* see Rows */
    Rows in_place;
    bool clear;    /* of the border, in every live lane */
    Lanes crooked; /* those whose columns do not follow one another */
    Lanes copied;  /* those whose rows must first be copied, as reals */
} Probes;

INLINE int taps_along(Form form, int axis)
{
    return axis < form.dim ? form.taps : 1;
}

/* ---- Weights and indices ---- */

INLINE void find_weights(Weights *weights, const ProbeGroup *group, vreal fraction, Form form)
{
    for (int order = 0; order <= form.order; order++) {
        const KernelWeights *terms = &group->weights[order];
        int power = group->degree > order ? group->degree - order : 0;
        Weights sums;
        UNROLLED
        for (int tap = 0; tap < form.taps; tap++)
            sums[tap] = vreal_splat((*terms)[tap][power]);
        while (power-- > 0) {
            UNROLLED
            for (int tap = 0; tap < form.taps; tap++)
                sums[tap] = vreal_fma(sums[tap], fraction, vreal_splat((*terms)[tap][power]));
        }
        UNROLLED
        for (int tap = 0; tap < form.taps; tap++)
            weights[order][tap] = sums[tap];
    }
}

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

/* Gives the lanes that needed the border control. */
INLINE vflag find_indices(vword *index, const Probes *p, vreal cell, int64_t size, int taps)
{
    const int32_t far = 1 << 29, length = size < far ? (int32_t)size : far;
    const vflag near = vreal_less(vreal_abs(cell), (real)far);
    const vword first = CONVERT(vreal_select(near, cell, vreal_splat(0)), vword) + (1 - taps / 2);
    const vflag within = near & INDEX_FITS(first, length - taps + 1);
    UNROLLED
    for (int tap = 0; tap < taps; tap++)
        index[tap] = first + tap;
    if (vflag_all(p->live, within))
        return vflag_splat(false);

    const Border given = p->group->shape.border;
    const Border border = given == BORDER_MIRROR || given == BORDER_WRAP ? given : BORDER_CLAMP;
    UNROLLED
    for (int tap = 0; tap < taps; tap++)
        index[tap] = fold_index(border, first + tap, length);
    const vflag found = near & vflag_splat(size < far) & INDEX_FITS(index[0], length) &
                        INDEX_FITS(index[taps - 1], length);
    if (!vflag_all(p->live, found))
        indices_by_lane(index, vflag_lanes(p->live & ~found), cell, taps, border, size);
    return p->live & ~within;
}

/* Moves the weights of the taps that lie outside from the samples to the fill. */
INLINE void share_with_fill(Probes *p, int axis, vreal cell, Form form)
{
    const real first = axis < form.dim ? (real)(1 - (form.taps >> 1)) : 0;
    for (int order = 0; order <= form.order; order++) {
        Shares shares = {0};
        UNROLLED
        for (int tap = 0; tap < taps_along(form, axis); tap++) {
            const vreal i = cell + (first + (real)tap), weight = p->weights[axis][order][tap];
            const vflag outside = vreal_less(i, 0) | vreal_less_equal((real)p->im->size[axis], i);
            p->weights[axis][order][tap] = (vreal)((vflag)weight & ~outside);
            shares.inside += p->weights[axis][order][tap];
            shares.outside += (vreal)((vflag)weight & outside);
            p->filled |= outside;
        }
        p->shares[axis][order] = shares;
    }
}

/* Chooses the first of the columns that each lane sums. Only the seam of `wrap`, and rows that are
 * shorter than the stencil, leave a lane's columns too far apart. */
INLINE void choose_columns(Probes *p, int taps)
{
    const integer last = (integer)p->im->size[0] - taps;
    vword first = p->columns[0], most = first;
    UNROLLED
    for (int tap = 1; tap < taps; tap++) {
        first = vinteger_min(first, p->columns[tap]);
        most = vinteger_max(most, p->columns[tap]);
    }
    p->index[0][0] = first = vinteger_min(first, vinteger_splat(last));
    p->copied |=
        p->crooked & vflag_lanes(vinteger_less(first, 0) | vinteger_less_equal(taps, most - first));
}

INLINE void follow_axes(Probes *p, const vreal *x, Form form)
{
    vreal cells[MAX_DIM];
    vflag at_border = {0};
    ptrdiff_t stride = (ptrdiff_t)form.components * sample_bytes(p->im->type);
    UNROLLED
    for (int axis = 0; axis < MAX_DIM; stride *= p->im->size[axis++]) {
        p->in_place.stride[axis] = stride;
        if (axis >= form.dim) {
            cells[axis] = vreal_splat(0);
            p->index[axis][0] = (vword){0};
            for (int order = 0; order <= form.order; order++)
                p->weights[axis][order][0] = vreal_splat(1);
            continue;
        }
        cells[axis] = vreal_floor(x[axis]);
        at_border |= find_indices(axis > 0 ? p->index[axis] : p->columns, p, cells[axis],
                                  p->im->size[axis], form.taps);
        if (axis == 0)
            p->crooked = vflag_lanes(at_border);
        find_weights(p->weights[axis], p->group, x[axis] - cells[axis], form);
    }
    p->index[0][0] = p->columns[0];
    p->clear = !vflag_any(at_border);
    if (p->crooked)
        choose_columns(p, form.taps);
    if (p->group->shape.border == BORDER_CONSTANT && vflag_any(at_border)) {
        UNROLLED
        for (int axis = 0; axis < MAX_DIM; axis++)
            share_with_fill(p, axis, cells[axis], form);
    }
}

/* ---- Sums along y and z ---- */

/* Each lane's rows, one after another, with room for LANES reals in each. */
typedef vreal Copies[LANES][MAX_TAPS][MAX_TAPS];

/* Copies the place of each row that lies `offset` bytes along it. */
#define COPY_COLUMN(id, suffix, T, name)                                            \
    case SAMPLE_##id:                                                               \
        for (int z = 0; z < job->planes; z++) {                                     \
            const char *plane = column + p->index[2][z][lane] * stride[2];          \
            for (int y = 0; y < job->taps; y++)                                     \
                rows[z][y][place] =                                                 \
                    (real) * (const T *)(plane + p->index[1][y][lane] * stride[1]); \
        }                                                                           \
        break;

static void copy_rows(vreal rows[][MAX_TAPS], const Probes *p, const RowSums *job, int lane,
                      int first, int places)
{
    const ptrdiff_t *stride = p->in_place.stride;
    for (int z = 0; z < job->planes; z++)
        for (int y = 0; y < job->taps; y++)
            rows[z][y] = vreal_splat(0);
    for (int place = 0; place < places; place++) {
        const int tap = (first + place) / p->im->components;
        const ptrdiff_t component = (first + place) % p->im->components;
        const char *column = (const char *)p->im->samples + p->columns[tap][lane] * stride[0] +
                             component * sample_bytes(p->im->type);
        switch (p->im->type) {
            FOR_SAMPLE_TYPES(COPY_COLUMN)
        }
    }
}

OUT_OF_LINE void sum_copies(const RowSums *job, const Probes *p, int first, int places)
{
    Copies copies;
    Indices index[MAX_DIM];
    index[0][0] = LANE_NUMBERS;
    for (int tap = 0; tap < job->taps; tap++)
        index[1][tap] = index[2][tap] = vinteger_splat(tap);
    FOR_LANES (lane, p->copied)
        copy_rows(copies[lane], p, job, (int)lane, first, places);
    RowSums of_copies = *job;
    of_copies.rows = &(Rows){p->copied,
                             REAL_SAMPLES,
                             (const char *)copies,
                             {sizeof copies[0], sizeof copies[0][0][0], sizeof copies[0][0]},
                             index};
    sum_rows(&of_copies, places);
}

/* For each pair of orders along y and z, a vector for each place of a row. */
typedef vreal Dealt[PAIRS_AT_ONCE][MOST_PLACES + 4];

#define FOR_FOUR(i) UNROLLED for (int i = 0; i < 4; i++)

/* The same sums as those of row_sums.h, in the same order, but for all lanes at once. */
INLINE void sum_cubes_as(Dealt dealt, const Stencil *s, const RowSums *job, SampleType type,
                         int orders)
{
    vreal totals[ORDERS_AT_ONCE][ORDERS_AT_ONCE][4], sums[ORDERS_AT_ONCE][4];
    FOR_ORDERS(j, k, orders) FOR_FOUR(x) totals[j][k][x] = -(vreal){0};
    _Pragma("GCC unroll 1") for (int z = 0; z < 4; z++)
    {
        FOR_FOUR(y)
        {
            const Samples row = type == SAMPLE_U8    ? fetch_4_u8(s, y, z, 0)
                                : type == SAMPLE_I16 ? fetch_4_i16(s, y, z, 0)
                                : type == SAMPLE_U16 ? fetch_4_u16(s, y, z, 0)
                                                     : fetch_4_f32(s, y, z, 0);
            UNROLLED for (int j = 0; j < orders; j++) FOR_FOUR(x) sums[j][x] =
                y == 0 ? row.sample[x] * job->along_y[j][y]
                       : vreal_fma(job->along_y[j][y], row.sample[x], sums[j][x]);
        }
        FOR_ORDERS(j, k, orders)
        FOR_FOUR(x) totals[j][k][x] = vreal_fma(sums[j][x], job->along_z[k][z], totals[j][k][x]);
    }
    FOR_ORDERS(j, k, orders) FOR_FOUR(x) dealt[pair_number(j, k)][x] = totals[j][k][x];
}

OUT_OF_LINE void sum_cubes(Dealt dealt, const Probes *p, const RowSums *job)
{
    const ptrdiff_t *stride = p->in_place.stride;
    const vword live = CONVERT(p->live, vword);
    const vword x = p->index[0][0] & live, y = p->index[1][0] & live, z = p->index[2][0] & live;
#define CORNER(lane) (size_t)(x[lane] * stride[0] + y[lane] * stride[1] + z[lane] * stride[2])
    const Stencil s = {p->im->samples, (size_t)stride[1], (size_t)stride[2], {EACH_LANE(CORNER)}};
#define CUBES_OF(type)                                          \
    (job->orders == 1   ? sum_cubes_as(dealt, &s, job, type, 1) \
     : job->orders == 2 ? sum_cubes_as(dealt, &s, job, type, 2) \
                        : sum_cubes_as(dealt, &s, job, type, ORDERS_AT_ONCE))
    switch (p->im->type) {
    case SAMPLE_U8: CUBES_OF(SAMPLE_U8); break;
    case SAMPLE_I16: CUBES_OF(SAMPLE_I16); break;
    case SAMPLE_U16: CUBES_OF(SAMPLE_U16); break;
    default: CUBES_OF(SAMPLE_F32);
    }
}

/* A scan's rows of four are too short to fill a vector, so a full packet is quicker dealt first. */
INLINE bool has_cubes(const Probes *p, Form form)
{
    return form.taps == 4 && form.dim == MAX_DIM && form.components == 1 && p->clear &&
           !p->copied && p->im->type != SAMPLE_F64 &&
           __builtin_popcount(p->in_place.lanes) > LANES / 2;
}

/* Sums `count` places from `first` on, and deals them to those from `to` on. */
INLINE void sum_places(Dealt dealt, int to, Probes *p, const RowSums *job, int orders, int first,
                       int count)
{
    for (int done = 0; done < count; done += LANES) {
        const int places = count - done < LANES ? count - done : LANES;
        p->in_place.base =
            (const char *)p->im->samples + (ptrdiff_t)(first + done) * sample_bytes(p->im->type);
        if (p->in_place.lanes)
            sum_rows(job, places);
        if (p->copied)
            sum_copies(job, p, first + done, places);
        for (int pair = 0; pair < pair_number(orders, 0); pair++)
            deal_rows(&dealt[pair][to + done], job->sums[pair], places, p->live);
    }
}

/* Gives each tap the sum of its own column. The taps of a component lie `step` apart. */
INLINE void straighten(vreal *sums, const Probes *p, ptrdiff_t step, int taps)
{
    const vflag in_place = vflag_from_lanes(p->in_place.lanes);
    vreal found[MAX_TAPS];
    UNROLLED
    for (int tap = 0; tap < taps; tap++)
        found[tap] = sums[tap * step];
    UNROLLED
    for (int tap = 0; tap < taps; tap++) {
        const vword place = p->columns[tap] - p->index[0][0];
        vreal sum = found[0];
        UNROLLED
        for (int other = 1; other < taps; other++)
            sum = vreal_select(vinteger_equal(place, other), found[other], sum);
        sums[tap * step] = vreal_select(in_place, sum, found[tap]);
    }
}

/* ---- Sums along x ---- */

/* Where results go: the callee's lanes are a part of each of the caller's vectors. */
typedef struct {
    real *first;
    ptrdiff_t width;
} Results;

INLINE int derivative_count(int dim, int order)
{
    const int n = order + 1;
    return dim == 1 ? n : dim == 2 ? n * (n + 1) / 2 : n * (n + 1) * (n + 2) / 6;
}

/* The part of the stencil that is outside along x, then the rest of it along y, and along z. */
INLINE vreal weight_of_fill(const Probes *p, int i, int j, int k)
{
    const Shares x = p->shares[0][i], y = p->shares[1][j], z = p->shares[2][k];
    const vreal in_planes = x.outside * (real)(j == 0) + x.inside * y.outside;
    return in_planes * (real)(k == 0) + x.inside * y.inside * z.outside;
}

/* One derivative of `count` components. */
INLINE void sum_along_x(real *results, ptrdiff_t apart, const Probes *p, const vreal *sums,
                        const int *order, int count, ptrdiff_t step, int taps)
{
    const vreal *weights = p->weights[0][order[0]];
    const bool fills = vflag_any(p->filled);
    const vreal fill = fills ? p->fill * weight_of_fill(p, order[0], order[1], order[2]) : p->fill;
    for (ptrdiff_t c = 0; c < count; c++) {
        vreal sum = sums[c] * weights[0];
        UNROLLED
        for (int tap = 1; tap < taps; tap++)
            sum = vreal_fma(sums[c + tap * step], weights[tap], sum);
        STORE_UNALIGNED(results + c * apart,
                        fills ? vreal_select(p->filled, sum + fill, sum) : sum);
    }
}

/* Of `count` components from `first` on, the results whose orders along y and z are `j0` and `k0`,
 * or more by less than `orders` in all. A few components are summed as whole rows. Of many, some
 * are picked from each tap. */
INLINE void sum_components(Results results, Probes *p, Form form, int first, int count, int j0,
                           int k0, int orders)
{
    vreal sums[PAIRS_AT_ONCE][LANES];
    const RowSums job = {&p->in_place, taps_along(form, 1), taps_along(form, 2),
                         orders,       p->weights[1] + j0,  p->weights[2] + k0,
                         sums};
    Dealt dealt;
    const bool whole = form.components <= COMPONENTS_AT_ONCE;
    const int step = whole ? form.components : COMPONENTS_AT_ONCE;
    if (has_cubes(p, form))
        sum_cubes(dealt, p, &job);
    else
        for (int tap = 0; tap < (whole ? 1 : form.taps); tap++)
            sum_places(dealt, tap * step, p, &job, orders, tap * form.components + first,
                       whole ? (form.taps - 1) * step + count : count);
    for (int pair = 0; p->crooked && pair < pair_number(orders, 0); pair++)
        for (int c = 0; c < count; c++)
            straighten(&dealt[pair][c], p, step, form.taps);

    const ptrdiff_t apart = derivative_count(form.dim, form.order) * results.width;
    for (int i = 0; i <= form.order; i++)
        for (int j = 0; j <= (form.dim > 1 ? form.order - i : 0); j++)
            for (int k = 0; k <= (form.dim > 2 ? form.order - i - j : 0); k++) {
                if (j >= j0 && k >= k0 && j - j0 + k - k0 < orders)
                    sum_along_x(results.first, apart, p, dealt[pair_number(j - j0, k - k0)],
                                (int[]){i, j, k}, count, step, form.taps);
                results.first += results.width;
            }
}

/* ---- A packet ---- */

INLINE void probe_as(Form form, Results results, Probes *p, const vreal *x)
{
    Weights weights[MAX_DIM][form.order + 1];
    Shares shares[MAX_DIM][form.order + 1];
    for (int axis = 0; axis < MAX_DIM; axis++) {
        p->weights[axis] = weights[axis];
        p->shares[axis] = shares[axis];
    }
    p->filled = vflag_splat(false);
    p->copied = is_summed_in_place(p->im->type) ? 0 : vflag_lanes(p->live);
    follow_axes(p, x, form);
    p->in_place.lanes = vflag_lanes(p->live) & ~p->copied;
    p->in_place.type = p->im->type;
    p->in_place.index = p->index;

    /* Higher derivatives take a turn for each pair of orders. */
    const int most = form.dim > 1 && form.order >= ORDERS_AT_ONCE ? form.order : 0;
    const int orders = form.dim == 1 || most > 0 ? 1 : form.order + 1;
    for (int done = 0; done < form.count; done += COMPONENTS_AT_ONCE) {
        const int count = integer_min(form.count - done, COMPONENTS_AT_ONCE);
        for (int j = 0; j <= most; j++)
            for (int k = 0; k <= (form.dim > 2 ? most - j : 0); k++)
                sum_components(results, p, form, p->group->first + done, count, j, k, orders);
        results.first += (ptrdiff_t)count * derivative_count(form.dim, form.order) * results.width;
    }
}

/* A scalar volume's value and gradient have the least work, so the most to lose by loops. */
INLINE void probe_with_taps(int taps, Results results, Probes *p, const vreal *x)
{
    const ProbeGroup *group = p->group;
    const bool scalar_volume = group->shape.dim == MAX_DIM && p->im->components == 1;
    if (taps < MAX_TAPS && scalar_volume && group->order == 0)
        probe_as((Form){taps, MAX_DIM, 0, 1, 1}, results, p, x);
    else if (taps == 4 && scalar_volume && group->order == 1)
        probe_as((Form){taps, MAX_DIM, 1, 1, 1}, results, p, x);
    else
        probe_as((Form){taps, group->shape.dim, group->order, p->im->components, group->count},
                 results, p, x);
}

/* The lanes whose stencils lie wholly in a constant border. */
INLINE vflag beyond_the_image(image im, StencilShape shape, const vreal *x)
{
    vflag beyond = {0}, finite = vflag_splat(true);
    for (int axis = 0; axis < shape.dim; axis++) {
        beyond |= vreal_less(x[axis], (real)-shape.support) |
                  vreal_less_equal((real)(im->size[axis] + shape.support - 1), x[axis]);
        finite &= vreal_less(vreal_abs(x[axis]), REAL_INFINITY);
    }
    return beyond & finite;
}

INLINE void warn_if_outside(RtWorker *w, image im, StencilShape shape, vflag live, const vreal *x)
{
    vflag inside = live;
    for (int axis = 0; axis < shape.dim; axis++)
        inside &=
            vreal_less_equal(0, x[axis]) & vreal_less_equal(x[axis], (real)(im->size[axis] - 1));
    if (!vflag_all(live, inside))
        rt_probed_outside(w, shape.line);
}

/* In the lanes that have read no sample, the field is level. */
INLINE void put_fill(Results results, const Probes *p)
{
    const int derivatives = derivative_count(p->group->shape.dim, p->group->order);
    for (int c = 0; c < p->group->count; c++)
        for (int k = 0; k < derivatives; k++, results.first += results.width) {
            vreal value = k == 0 ? p->fill : p->fill * 0 + 0; /* or NaN */
            if (vflag_any(p->live))
                value = vreal_select(p->live, UNALIGNED(vreal, results.first), value);
            STORE_UNALIGNED(results.first, value);
        }
}

INLINE void probe_packet(Results results, RtWorker *w, image im, const ProbeGroup *group,
                         vflag live, const vreal *x)
{
    const StencilShape shape = group->shape;
    Probes p;
    p.im = im;
    p.group = group;
    p.fill = shape.border == BORDER_CONSTANT ? x[shape.dim] : vreal_splat(0);
    p.live = im ? live : vflag_splat(false);
    if (im && shape.border == BORDER_CONSTANT)
        p.live &= ~beyond_the_image(im, shape, x);
    if (im && shape.border == BORDER_NONE && !shape.interior)
        warn_if_outside(w, im, shape, live, x);

    switch (vflag_any(p.live) ? 2 * shape.support : 0) {
    case 0: put_fill(results, &p); return;
    case 2: probe_with_taps(2, results, &p, x); break;
    case 4: probe_with_taps(4, results, &p, x); break;
    default: probe_with_taps(MAX_TAPS, results, &p, x);
    }
    if (!vflag_all(live, p.live))
        put_fill(results, &p);
}

void rt_probe_any(RtWorker *w, image im, const ProbeGroup *group, Lanes live, int width,
                  const void *x, void *results)
{
    const int operands = group->shape.dim + (group->shape.border == BORDER_CONSTANT);
    for (int first = 0; first < width; first += LANES) {
        vreal at[MAX_DIM + 1];
        UNROLLED
        for (int i = 0; i <= MAX_DIM; i++)
            at[i] = UNALIGNED(vreal, (const real *)x + (i < operands ? i * width : 0) + first);
        probe_packet((Results){(real *)results + first, width}, w, im, group,
                     vflag_from_lanes(live >> first), at);
    }
}
