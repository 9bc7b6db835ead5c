/* runtime/opencl/device/probes.cl: finding and fetching the samples round a position.
 *
 * The kernel is built when the images are known, so their sample types are constants here.
 * Samples are read from plain buffers: a texture unit interpolates with too few bits. */

constant SampleType sample_types[] = {SAMPLE_U8, SAMPLE_TYPES};
#define SAMPLE_0 uchar

#define FACT(im, place) w->globals[FIRST_FACT + FACT_COUNT * (im) + (place)]
#define image_size(im, axis) ((integer)(int)FACT(im, FACT_SIZE + (axis)))
#define image_origin(im, axis) real_from_cell(FACT(im, FACT_ORIGIN + (axis)))
#define image_axis(im, row, column) real_from_cell(FACT(im, FACT_AXES + MAX_DIM * (row) + (column)))
#define image_to_index(im, row, column) \
    real_from_cell(FACT(im, FACT_TO_INDEX + (MAX_DIM + 1) * (row) + (column)))

/* Tap (x, y, z) is sample corner + at[0][x] + at[1][y] + at[2][z]. Under BORDER_CONSTANT, a tap
 * that is off the image is at BEYOND. */
typedef struct {
    global const void *samples;
    Offset corner, at[MAX_DIM][MAX_TAPS];
} Stencil;

#define SAMPLE(T, s, x, y, z, component)    \
    ((real)((global const T *)(s).samples + \
            (s).corner)[(s).at[0][x] + (s).at[1][y] + (s).at[2][z] + (component)])

#define IS_BEYOND(s, x, y, z) (((s).at[0][x] | (s).at[1][y] | (s).at[2][z]) < 0)

INLINE void note_outside(RtWorker *w, int line)
{
    if (w->attempt == ATTEMPT_RUNNING && line < w->outside_line)
        w->outside_line = line;
}

/* A cell that has the same samples round it as that of `x`, which may be anything. */
INLINE Offset near_cell(real x, Border border, Offset size)
{
    const real cell = floor(x), near = sizeof(Offset) == 4 ? 0x1p30F : 0x1p62F, far = 0x1p62F;
    if (!border_repeats(border) || fabs(cell) < near)
        return (Offset)(cell > near ? near : cell > -near ? cell : -near);
    return (Offset)((long)(cell > far ? far : cell > -far ? cell : -far) % period_of(border, size));
}

/* `interior` was proved in reals, which cannot count the cells of a very long axis. */
INLINE void find_stencil(Stencil *s, RtWorker *w, image im, int dim, int components, int support,
                         Border border, bool interior, int line, real x, real y, real z)
{
    const real position[] = {x, y, z};
    const bool straight = interior && !HAS_LONG_AXIS;
    s->samples = w->samples[im];
    s->corner = 0;
    Offset stride = components;
#pragma unroll
    for (int axis = 0; axis < MAX_DIM; axis++) {
        s->at[axis][0] = 0;
        if (axis >= dim)
            continue;
        const Offset size = image_size(im, axis);
        const real along = position[axis];
        Offset next = (straight ? (Offset)along : near_cell(along, border, size)) + 1 - support;
        if (straight)
            s->corner += next * stride;
        else if (border == BORDER_NONE && !(along >= 0 && along <= (real)(size - 1)))
            note_outside(w, line);
        else
            next = within_period(next, border, size);
#pragma unroll
        for (int tap = 0; tap < MAX_TAPS; tap++) {
            const Offset i = straight ? tap : reflected(next, border, size);
            s->at[axis][tap] = border == BORDER_CONSTANT && i == BEYOND ? BEYOND : i * stride;
            next = border_repeats(border) && next + 1 == period_of(border, size) ? 0 : next + 1;
        }
        stride *= size;
    }
}

/* ---- Any probe, in loops: for helpers and very large stencils ---- */

/* By kernel, order of derivative and tap: a polynomial. They are one table because each may count
 * as one of a kernel's constant arguments, and a device need allow only eight. */
constant real polynomials[][MAX_KERNEL_DEGREE + 1][MAX_TAPS][MAX_KERNEL_DEGREE + 1] = {POLYNOMIALS};

typedef struct {
    int dim, taps;
    Kernel filter;
    int degree;
    int order, first, count; /* as in runtime/lanes/probe_any.h */
} ProbeGroup;

static void find_weights(real *weights, const ProbeGroup *group, int order, real x)
{
    const real fraction = x - floor(x);
    for (int tap = 0; tap < group->taps; tap++) {
        real sum = 0 * fraction; /* which is NaN if the position is */
        for (int power = group->degree - order; power >= 0; power--)
            sum = real_fma(sum, fraction, polynomials[group->filter][order][tap][power]);
        weights[tap] = sum;
    }
}

/* Sums each of `runs` runs of taps. An axis that the image lacks has one tap, of weight 1. */
static void sum_along(real *sums, const real *items, int runs, const ProbeGroup *group, int axis,
                      int order, const real *x)
{
    const int taps = axis < group->dim ? group->taps : 1;
    real weights[MAX_TAPS] = {1};
    if (axis < group->dim)
        find_weights(weights, group, order, x[axis]);
    for (int run = 0; run < runs; run++) {
        real sum = 0;
        for (int tap = 0; tap < taps; tap++)
            sum = real_fma(weights[tap], *items++, sum);
        sums[run] = sum;
    }
}

/* `x` is the position, and then a constant border's fill. */
static __attribute__((noinline)) void probe_any(const Stencil *s, image im, const ProbeGroup *group,
                                                const real *x, real *results)
{
    const int dim = group->dim, high = dim > 1 ? group->taps : 1, deep = dim > 2 ? group->taps : 1;
    real samples[MAX_TAPS * MAX_TAPS * MAX_TAPS], rows[MAX_TAPS * MAX_TAPS], planes[MAX_TAPS];
    for (int component = group->first; component < group->first + group->count; component++) {
        real *next = samples;
        for (int k = 0; k < deep; k++)
            for (int j = 0; j < high; j++)
                for (int i = 0; i < group->taps; i++)
                    *next++ = im == 0 || IS_BEYOND(*s, i, j, k)
                                  ? x[MAX_DIM]
                                  : any_sample(s->samples, sample_types[im],
                                               s->corner + s->at[0][i] + s->at[1][j] + s->at[2][k] +
                                                   component);
        for (int dx = 0; dx <= group->order; dx++) {
            sum_along(rows, samples, high * deep, group, 0, dx, x);
            for (int dy = 0; dy <= (dim > 1 ? group->order - dx : 0); dy++) {
                sum_along(planes, rows, deep, group, 1, dy, x);
                for (int dz = 0; dz <= (dim > 2 ? group->order - dx - dy : 0); dz++)
                    sum_along(results++, planes, 1, group, 2, dz, x);
            }
        }
    }
}
