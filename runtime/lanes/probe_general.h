/* runtime/lanes/probe_general.h: rt_probe_any for every other case. The stencil is fetched into
 * memory, and then summed one axis at a time. */
#ifndef RUNTIME_LANES_PROBE_GENERAL_H
#define RUNTIME_LANES_PROBE_GENERAL_H

#include "runtime/lanes/sums.h"

enum {
    MAX_ROWS = MAX_TAPS * MAX_TAPS,
    TOGETHER = 4, /* components that one fetch brings */
};

/* Up to four components of a stencil, as reals. */
typedef struct {
    int taps_y, taps_z;
    int fetches, fetch_step; /* for each row, and the samples from one to the next */
    int tap_step;            /* from one tap of a component to its next, in `rows` */
    vreal *rows;
} Fetched;

#define DEFINE_FETCH_ALL(type)                                                              \
    static void fetch_all_##type(const Fetched *into, const Stencil *from, int first)       \
    {                                                                                       \
        const Stencil s = *from;                                                            \
        const Fetched f = *into;                                                            \
        for (int i = 0; i < f.fetches; i++) {                                               \
            vreal *to = f.rows + (ptrdiff_t)i * TOGETHER;                                   \
            for (int z = 0; z < f.taps_z; z++) {                                            \
                for (int y = 0; y < f.taps_y; y++, to += (ptrdiff_t)f.fetches * TOGETHER) { \
                    const Samples got = fetch_4_##type(&s, y, z, first + i * f.fetch_step); \
                    to[0] = got.sample[0];                                                  \
                    to[1] = got.sample[1];                                                  \
                    to[2] = got.sample[2];                                                  \
                    to[3] = got.sample[3];                                                  \
                }                                                                           \
            }                                                                               \
        }                                                                                   \
    }

DEFINE_FETCH_ALL(i8)
DEFINE_FETCH_ALL(u8)
DEFINE_FETCH_ALL(i16)
DEFINE_FETCH_ALL(u16)
DEFINE_FETCH_ALL(i32)
DEFINE_FETCH_ALL(u32)
DEFINE_FETCH_ALL(i64)
DEFINE_FETCH_ALL(u64)
DEFINE_FETCH_ALL(f32)
DEFINE_FETCH_ALL(f64)

static void (*const fetch_all[])(const Fetched *, const Stencil *, int) = {
    [SAMPLE_I8] = fetch_all_i8,   [SAMPLE_U8] = fetch_all_u8,   [SAMPLE_I16] = fetch_all_i16,
    [SAMPLE_U16] = fetch_all_u16, [SAMPLE_I32] = fetch_all_i32, [SAMPLE_U32] = fetch_all_u32,
    [SAMPLE_I64] = fetch_all_i64, [SAMPLE_U64] = fetch_all_u64, [SAMPLE_F32] = fetch_all_f32,
    [SAMPLE_F64] = fetch_all_f64,
};

INLINE void find_weights(Weights *weights, const ProbeGroup *group, int taps, vreal x)
{
    const vreal fraction = x - vreal_floor(x);
    for (int order = 0; order <= group->order; order++) {
        const int degree = group->degree > order ? group->degree - order : 0;
        Weights sum;
        UNROLLED for (int tap = 0; tap < taps; tap++) sum[tap] =
            vreal_splat(group->weights[order][tap][degree]);
        for (int power = degree - 1; power >= 0; power--) {
            UNROLLED for (int tap = 0; tap < taps; tap++) sum[tap] =
                vreal_fma(sum[tap], fraction, vreal_splat(group->weights[order][tap][power]));
        }
        UNROLLED for (int tap = 0; tap < taps; tap++) weights[order][tap] = sum[tap];
    }
}

INLINE void put_derivatives(Results *results, const Fetched *f, int component, int dim, int order,
                            const Weights *weights, int taps)
{
    const Weights *along_y = weights + order + 1, *along_z = along_y + order + 1;
    vreal rows[MAX_ROWS], planes[MAX_TAPS], value;
    for (int x = 0; x <= order; x++) {
        contract(rows, f->taps_y * f->taps_z, f->rows + component, (ptrdiff_t)f->fetches * TOGETHER,
                 f->tap_step, weights[x], taps);
        if (dim == 1)
            put(results, rows[0]);
        for (int y = 0; dim > 1 && x + y <= order; y++) {
            contract(planes, f->taps_z, rows, taps, 1, along_y[y], taps);
            if (dim == 2)
                put(results, planes[0]);
            for (int z = 0; dim > 2 && x + y + z <= order; z++) {
                contract(&value, 1, planes, 0, 1, along_z[z], taps);
                put(results, value);
            }
        }
    }
}

/* The stencil was fetched as if clamped: put the fill where it reaches past the edge. */
static void fill_outside(const Fetched *f, int component, image im, int taps, const vreal *x)
{
    vflag within[MAX_DIM][MAX_TAPS];
    const int first_tap = 1 - taps / 2;
    for (int axis = 0; axis < MAX_DIM; axis++) {
        for (int tap = 0; tap < taps; tap++) {
            const vreal i =
                axis < im->dim ? vreal_floor(x[axis]) + (real)(first_tap + tap) : (vreal){0};
            within[axis][tap] = vreal_less_equal(0, i) & vreal_less(i, (real)im->size[axis]);
        }
    }
    for (int row = 0; row < f->taps_y * f->taps_z; row++) {
        const vflag row_within = within[1][row % f->taps_y] & within[2][row / f->taps_y];
        for (int tap = 0; tap < taps; tap++) {
            vreal *sample = &f->rows[row * f->fetches * TOGETHER + tap * f->tap_step + component];
            *sample = vreal_select(row_within & within[0][tap], *sample, x[im->dim]);
        }
    }
}

INLINE void probe_general(Results results, const Stencil *stencil, image im,
                          const ProbeGroup *group, const vreal *x, int taps)
{
    const int dim = group->shape.dim, order = group->order;
    Weights weights[MAX_DIM * (order + 1)];
    for (int axis = 0; axis < dim; axis++)
        find_weights(&weights[(ptrdiff_t)axis * (order + 1)], group, taps, x[axis]);

    /* A few components are fetched as whole rows; of many, four are picked from each tap. */
    const bool whole_rows = im->components <= TOGETHER;
    vreal rows[MAX_ROWS * MAX_TAPS * TOGETHER];
    const Fetched fetched = {
        .taps_y = dim > 1 ? taps : 1,
        .taps_z = dim > 2 ? taps : 1,
        .fetches = whole_rows ? (taps * im->components + TOGETHER - 1) / TOGETHER : taps,
        .fetch_step = whole_rows ? TOGETHER : im->components,
        .tap_step = whole_rows ? im->components : TOGETHER,
        .rows = rows,
    };
    for (int i = 0; i < group->count; i++) {
        if (i % TOGETHER == 0)
            fetch_all[im->type](&fetched, stencil, group->first + i);
        if (group->shape.border == BORDER_CONSTANT)
            fill_outside(&fetched, i % TOGETHER, im, taps, x);
        put_derivatives(&results, &fetched, i % TOGETHER, dim, order, weights, taps);
    }
}

OUT_OF_LINE void probe_uncommon(Results results, const Stencil *stencil, image im,
                                const ProbeGroup *group, const vreal *x)
{
    switch (group->shape.support) {
    case 1: probe_general(results, stencil, im, group, x, 2); break;
    case 2: probe_general(results, stencil, im, group, x, 4); break;
    default: probe_general(results, stencil, im, group, x, MAX_TAPS);
    }
}

#endif
