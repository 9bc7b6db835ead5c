/* runtime/lanes/probe_any_body.h: rt_probe_any, which is compiled once for each real and CPU. */
#define INT_BITS 32
#include "runtime/lanes/borders.h"

/* What is worth a copy of the code in which it is constant. */
typedef struct {
    int taps, dim, order;
    bool whole; /* there are so few components that whole rows are summed */
} Form;

/* ---- Weights and rows ---- */

INLINE void horner_step(vreal *sums, const vreal *fractions, real even, real odd)
{
    FOR_FEW (k, 2 * MAX_DIM)
        sums[k] = vreal_fma(sums[k], fractions[k / 2], vreal_splat(k % 2 ? odd : even));
}

/* Two taps of every axis go together, so that no step of Horner's rule waits for the last. */
INLINE void weigh_two_taps(TapWeights weights, int tap, const KernelWeights terms, ptrdiff_t power,
                           const vreal *fractions)
{
    vreal sums[2 * MAX_DIM];
    FOR_FEW (k, 2 * MAX_DIM)
        sums[k] = vreal_splat(terms[tap + k % 2][power]);
    while (power-- > 0)
        horner_step(sums, fractions, terms[tap][power], terms[tap + 1][power]);
    FOR_FEW (k, 2 * MAX_DIM)
        weights[k / 2][tap + k % 2] = sums[k];
}

INLINE void find_weights(TapWeights *weights, const ProbeGroup *group, const vreal *fractions,
                         Form form)
{
    const KernelWeights *terms = group->weights;
    const int degree = group->degree;
    for (int order = 0; order <= form.order; order++) {
        FOR_FEW (pair, form.taps / 2)
            weigh_two_taps(weights[order], 2 * pair, terms[order], integer_max(degree - order, 0),
                           fractions);
        for (int axis = form.dim; axis < MAX_DIM; axis++)
            weights[order][axis][0] = vreal_splat(1);
    }
}

INLINE void find_rows(Probes *p, const vreal *cells, Form form)
{
    const image im = p->im;
    ptrdiff_t stride = (ptrdiff_t)im->components * sample_bytes(im->type);
    vflag within = vflag_splat(is_summed_in_place(im->type));
    voffset start = {0};
    FOR_FEW (axis, MAX_DIM) {
        p->stride[axis] = stride;
        p->taps[axis] = axis < form.dim ? form.taps : 1;
        if (axis < form.dim) {
            const vword first = first_index(cells[axis], form.taps);
            const vflag fits = lies_within(first, form.taps, im->size[axis]);
            within &= fits;
            start += offsets_of(first & CONVERT(fits, vword), stride);
        }
        stride *= im->size[axis];
    }
    p->rows.start = start;
    FOR_FEW (tap, form.taps) {
        p->rows.down[tap][0] = tap * p->stride[1];
        p->rows.deep[tap][0] = tap * p->stride[2];
    }
    p->rows.alike = true;
    p->rows.lanes = vflag_lanes(p->live);
    p->rows.samples = im->samples;
    p->rows.type = im->type;
    p->crooked = p->copied = 0;
    p->fills = false;
    p->cells.count = LANES;
    if (!vflag_all(p->live, within))
        meet_border(p, cells);
    else if (stride <= UINT32_MAX)
        find_cells(&p->cells, &p->rows);
}

/* ---- Sums ---- */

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

OUT_OF_LINE void sum_lane_by_lane(const RowSums *job, const Probes *p, Places places)
{
    sum_rows(job, &p->rows, places);
    if (p->copied)
        sum_copies(job, p, places);
    for (int pair = 0; pair < pair_number(job->orders, 0); pair++)
        deal_sums(&job->sums[pair][places.to], places.count, p->live);
}

INLINE void sum_places(const RowSums *job, const Probes *p, Places places)
{
    if (dealing_first_pays(&p->rows, &p->cells, places))
        sum_dealt(job, &p->rows, &p->cells, places);
    else
        sum_lane_by_lane(job, p, places);
}

/* One derivative of `count` components, whose taps lie `step` apart. */
INLINE void sum_along_x(real *results, ptrdiff_t apart, const vreal *sums, const vreal *along_x,
                        int count, ptrdiff_t step, int taps)
{
    vreal weights[MAX_TAPS];
    FOR_FEW (tap, taps)
        weights[tap] = along_x[tap];
    do {
        vreal sum = sums[0] * weights[0];
        FOR_FEW (tap, taps - 1)
            sum = vreal_fma(sums[(tap + 1) * step], weights[tap + 1], sum);
        STORE_UNALIGNED(results, sum);
        results += apart;
        sums++;
    } while (--count > 0);
}

/* A derivative's orders along x, y and z. */
typedef struct {
    int i, j, k;
} Derivative;

/* In the order of a ProbeGroup's results. */
INLINE Derivative next_derivative(Derivative d, int dim, int order)
{
    if (dim > 2 && d.i + d.j + d.k < order)
        return (Derivative){d.i, d.j, d.k + 1};
    if (dim > 1 && d.i + d.j < order)
        return (Derivative){d.i, d.j + 1, 0};
    return (Derivative){d.i + 1, 0, 0};
}

/* Of `count` components from `first` on, the results whose orders along y and z are `j0` and `k0`,
 * or more by less than `orders` in all. */
INLINE void sum_components(Results results, const Probes *p, Form form, int first, int count,
                           int j0, int k0, int orders)
{
    Sums sums;
    const RowSums job = {p->taps[1], p->taps[2], orders, p->weights + j0, p->weights + k0, sums};
    const int components = p->im->components, step = form.whole ? components : COMPONENTS_AT_ONCE;
    if (form.whole)
        sum_places(&job, p, (Places){first, (form.taps - 1) * step + count, 0});
    for (int tap = 0; !form.whole && tap < form.taps; tap++)
        sum_places(&job, p, (Places){tap * components + first, count, tap * step});
    if (p->crooked)
        straighten_all(&job, p, count, step);

    const int derivatives = derivative_count(form.dim, form.order);
    Derivative d = {0};
#pragma GCC unroll 10
    for (int n = 0; n < derivatives; n++) {
        const int j = d.j - j0, k = d.k - k0;
        if (j >= 0 && k >= 0 && j + k < orders)
            sum_along_x(results.first + n * results.width, derivatives * results.width,
                        sums[pair_number(j, k)], p->weights[d.i][0], count, step, form.taps);
        d = next_derivative(d, form.dim, form.order);
    }
}

OUT_OF_LINE void add_fill(Results results, const Probes *p)
{
    const int dim = p->im->dim, order = p->group->order;
    const ptrdiff_t apart = derivative_count(dim, order) * results.width;
    for (Derivative d = {0}; d.i <= order; d = next_derivative(d, dim, order)) {
        const vreal fill = p->fill * weight_of_fill(p, d.i, d.j, d.k);
        for (int c = 0; c < p->group->count; c++) {
            const vreal sum = UNALIGNED(vreal, results.first + c * apart);
            STORE_UNALIGNED(results.first + c * apart, vreal_select(p->filled, sum + fill, sum));
        }
        results.first += results.width;
    }
}

/* ---- A packet ---- */

INLINE void probe_as(Form form, Results results, Probes *p, const vreal *x)
{
    const ProbeGroup *group = p->group;
    TapWeights weights[form.order + 1];
    Shares shares[form.order + 1];
    p->weights = weights;
    p->shares = shares;
    vreal cells[MAX_DIM], fractions[MAX_DIM];
    FOR_FEW (axis, MAX_DIM) {
        cells[axis] = axis < form.dim ? vreal_floor(x[axis]) : vreal_splat(0);
        fractions[axis] = x[axis] - cells[axis];
    }
    find_rows(p, cells, form); /* first, as it is a long chain that the weights can overlap */
    find_weights(weights, group, fractions, form);
    if (!p->rows.alike && group->shape.border == BORDER_CONSTANT)
        share_all_with_fill(p, cells);

    /* Higher derivatives take a turn for each pair of orders. */
    const int most = form.dim > 1 && form.order >= ORDERS_AT_ONCE ? form.order : 0;
    const int orders = form.dim == 1 || most > 0 ? 1 : form.order + 1;
    Results part = results;
    int done = 0;
    do {
        const int count =
            form.whole ? group->count : integer_min(group->count - done, COMPONENTS_AT_ONCE);
        for (int j = 0; j <= most; j++)
            for (int k = 0; k <= (form.dim > 2 ? most - j : 0); k++)
                sum_components(part, p, form, group->first + done, count, j, k, orders);
        part.first += (ptrdiff_t)count * derivative_count(form.dim, form.order) * part.width;
    } while (!form.whole && (done += COMPONENTS_AT_ONCE) < group->count);
    if (p->fills)
        add_fill(results, p);
}

INLINE void probe_lanes(Results results, Probes *p, const vreal *x, int taps)
{
    const int dim = p->group->shape.dim, order = p->group->order;
    const bool whole = p->im->components <= COMPONENTS_AT_ONCE;
    switch (dim == MAX_DIM && whole ? order : -1) {
    case 0: probe_as((Form){taps, MAX_DIM, 0, true}, results, p, x); break;
    case 1: probe_as((Form){taps, MAX_DIM, 1, true}, results, p, x); break;
    case 2: probe_as((Form){taps, MAX_DIM, 2, true}, results, p, x); break;
    default: probe_as((Form){taps, dim, order, whole}, results, p, x);
    }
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
    case 2: probe_lanes(results, &p, x, 2); break;
    case 4: probe_lanes(results, &p, x, 4); break;
    default: probe_lanes(results, &p, x, MAX_TAPS);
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
