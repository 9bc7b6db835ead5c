/* runtime/lanes/probe_any_body.h: rt_probe_any, which is compiled once for each real and CPU. */
#define INT_BITS 32
#include "runtime/lanes/probe_any.h"

enum {
    MAX_TAPS = 2 * MAX_SUPPORT,
    MAX_ROWS = MAX_TAPS * MAX_TAPS,
    TOGETHER = 4, /* components that one fetch brings */
    SCRATCH_BYTES = 1 << 17,
};

#define UNROLLED _Pragma("GCC unroll 6")

typedef vreal Weights[MAX_TAPS];

INLINE StencilShape shape_for(image im, StencilShape shape)
{
    shape.sample_bytes = im ? im->components * sample_bytes(im->type) : 0;
    return shape;
}

Grid rt_grid_of_any(image im, StencilShape shape)
{
    return grid_of(im, shape_for(im, shape));
}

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
                sum[tap] * fraction + group->weights[order][tap][power];
        }
        UNROLLED for (int tap = 0; tap < taps; tap++) weights[order][tap] = sum[tap];
    }
}

/* sums[i] is the weighted sum of the taps of run i. */
INLINE void contract(vreal *restrict sums, int runs, const vreal *items, ptrdiff_t run_step,
                     ptrdiff_t tap_step, const vreal *restrict weights, int taps)
{
    for (int i = 0; i < runs; i++, items += run_step) {
        vreal sum = items[0] * weights[0];
        UNROLLED for (int tap = 1; tap < taps; tap++) sum += items[tap * tap_step] * weights[tap];
        sums[i] = sum;
    }
}

/* Where results go: the callee's lanes are a part of each of the caller's vectors. */
typedef struct {
    real *next;
    int width;
} Results;

INLINE void put(Results *results, vreal value)
{
    __builtin_memcpy(results->next, &value, sizeof value);
    results->next += results->width;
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

INLINE void probe_packet(RtWorker *w, image im, const Grid *grid, const ProbeGroup *group,
                         Lanes live, const vreal *x, Results results, int taps)
{
    const int dim = group->shape.dim, order = group->order;
    char scratch[SCRATCH_BYTES + IMAGE_SLACK];
    const Stencil stencil = stencil_at(w, im, grid, shape_for(im, group->shape),
                                       vflag_from_lanes(live), x[0], x[1], x[2], scratch);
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
            fetch_all[im->type](&fetched, &stencil, group->first + i);
        if (group->shape.border == BORDER_CONSTANT)
            fill_outside(&fetched, i % TOGETHER, im, taps, x);
        put_derivatives(&results, &fetched, i % TOGETHER, dim, order, weights, taps);
    }
}

/* For samples so wide that a packet's stencils would not fit on the stack. */
static void probe_by_lane(RtWorker *w, image im, const ProbeGroup *group, Lanes live,
                          const vreal *x, Results results)
{
    const int dim = group->shape.dim, order = group->order;
    RtProbe probe = {group->kernel, group->shape.border, group->first, {0}};
    for (int *d = probe.order; probe.component < group->first + group->count; probe.component++) {
        for (d[0] = 0; d[0] <= order; d[0]++) {
            for (d[1] = 0; d[1] <= (dim > 1 ? order - d[0] : 0); d[1]++) {
                for (d[2] = 0; d[2] <= (dim > 2 ? order - d[0] - d[1] : 0); d[2]++) {
                    vreal value = {0};
                    FOR_LANES(lane, live)
                    {
                        const double at[] = {x[0][lane], x[1][lane], x[2][lane]};
                        value[lane] = real_probe(w, group->shape.line, im, probe, at, x[dim][lane]);
                    }
                    put(&results, value);
                }
            }
        }
    }
}

void rt_probe_any(RtWorker *w, image im, const Grid *grid, const ProbeGroup *group, Lanes live,
                  int width, const void *x, void *results)
{
    const int dim = group->shape.dim, taps = 2 * group->shape.support;
    const int operands = dim + (group->shape.border == BORDER_CONSTANT);
    const int64_t places = (int64_t)taps * (dim > 1 ? taps : 1) * (dim > 2 ? taps : 1);
    const bool fits =
        im && LANES * places * shape_for(im, group->shape).sample_bytes <= SCRATCH_BYTES;
    for (int first = 0; first < width; first += LANES) {
        const Lanes lanes = live >> first & ((1U << LANES) - 1);
        const Results part = {(real *)results + first, width};
        vreal at[MAX_DIM + 1];
        UNROLLED for (int i = 0; i <= MAX_DIM; i++) at[i] =
            UNALIGNED(vreal, (const real *)x + (i < operands ? i * width : 0) + first);
        if (!lanes || !fits)
            probe_by_lane(w, im, group, lanes, at, part);
        else if (taps == 2)
            probe_packet(w, im, grid, group, lanes, at, part, 2);
        else if (taps == 4)
            probe_packet(w, im, grid, group, lanes, at, part, 4);
        else
            probe_packet(w, im, grid, group, lanes, at, part, MAX_TAPS);
    }
}
