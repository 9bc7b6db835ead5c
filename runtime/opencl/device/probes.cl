/* runtime/opencl/device/probes.cl: finding and fetching the samples round a position.
 *
 * The kernel is built when the images are known, so their sample types are constants here.
 * Samples are read from plain buffers: a texture unit interpolates with too few bits. */

constant SampleType sample_types[] = {SAMPLE_U8, SAMPLE_TYPES};

#define FACT(im, place) w->globals[FIRST_FACT + FACT_COUNT * (im) + (place)]
#define image_size(im, axis) ((integer)(int)FACT(im, FACT_SIZE + (axis)))
#define image_origin(im, axis) real_from_cell(FACT(im, FACT_ORIGIN + (axis)))
#define image_axis(im, row, column) real_from_cell(FACT(im, FACT_AXES + MAX_DIM * (row) + (column)))
#define image_to_index(im, row, column) \
    real_from_cell(FACT(im, FACT_TO_INDEX + (MAX_DIM + 1) * (row) + (column)))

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

/* What the program says of a probe. It is constant wherever the code below is inlined. */
typedef struct {
    image im;
    int dim, components;
    Kernel filter;
    int taps, degree;
    Border border;
    bool interior;
} Probe;

typedef struct {
    global const void *samples;
    Offset size[MAX_DIM], first[MAX_DIM]; /* the first tap's index is within the border's period */
    real fraction[MAX_DIM], fill;
} Stencil;

/* `interior` was proved in reals, which cannot count the cells of a very long axis. */
#define IS_STRAIGHT(p) ((p)->interior && !HAS_LONG_AXIS)

#define UNROLLED _Pragma("unroll")

INLINE void find_stencil(Stencil *s, RtWorker *w, const Probe *p, int line, real x, real y, real z,
                         real fill)
{
    const real position[] = {x, y, z};
    s->samples = w->samples[p->im];
    s->fill = fill;
    UNROLLED for (int axis = 0; axis < MAX_DIM; axis++) {
        const Offset size = axis < p->dim ? image_size(p->im, axis) : 1;
        const real along = position[axis];
        const Offset cell = IS_STRAIGHT(p) ? (Offset)along : near_cell(along, p->border, size);
        s->size[axis] = size;
        s->first[axis] = cell + 1 - p->taps / 2;
        s->fraction[axis] = along - floor(along);
        if (IS_STRAIGHT(p) || axis >= p->dim)
            continue;
        s->first[axis] = within_period(s->first[axis], p->border, size);
        if (p->border == BORDER_NONE && !(along >= 0 && along <= (real)(size - 1)))
            note_outside(w, line);
    }
}

/* The sample that the tap at `*index` reads along an axis, or BEYOND. It moves on to the next. */
INLINE Offset take_tap(Offset *index, const Stencil *s, const Probe *p, int axis)
{
    const Offset i = (*index)++;
    if (IS_STRAIGHT(p) || axis >= p->dim)
        return axis < p->dim ? i : 0;
    if (border_repeats(p->border) && *index == period_of(p->border, s->size[axis]))
        *index = 0;
    return reflected(i, p->border, s->size[axis]);
}

/* By kernel, order of derivative and tap: a polynomial. They are one table because each may count
 * as one of a kernel's constant arguments, and a device need allow only eight. */
constant real polynomials[][MAX_KERNEL_DEGREE + 1][MAX_TAPS][MAX_KERNEL_DEGREE + 1] = {POLYNOMIALS};

/* It is NaN if the position is. An axis that the image lacks has one tap, of weight 1. */
INLINE real weight_of(const Stencil *s, const Probe *p, int axis, int order, int tap)
{
    const real fraction = s->fraction[axis];
    const int degree = p->degree - order;
    if (axis >= p->dim || degree < 0)
        return axis >= p->dim ? 1 : 0 * fraction;
    real sum = polynomials[p->filter][order][tap][degree];
    UNROLLED for (int power = MAX_KERNEL_DEGREE - 1; power >= 0; power--)
        if (power < degree)
            sum = real_fma(sum, fraction, polynomials[p->filter][order][tap][power]);
    return degree > 0 ? sum : sum + 0 * fraction;
}

INLINE real weighted_sum(const real *items, const real *weights, int count)
{
    real sum = weights[0] * items[0];
    UNROLLED for (int i = 1; i < MAX_TAPS; i++)
        if (i < count)
            sum = real_fma(weights[i], items[i], sum);
    return sum;
}

INLINE void fetch_row(real *samples, const Stencil *s, const Probe *p, const Offset *xs, Offset y,
                      Offset z, int component)
{
    const SampleType type = sample_types[p->im];
    const Offset start = IS_STRAIGHT(p) ? s->first[0] : 0;
    const Offset place = ((z * s->size[1] + y) * s->size[0] + start) * p->components + component;
    global const uchar *row = (global const uchar *)s->samples + (long)place * sample_bytes(type);
    UNROLLED for (int i = 0; i < MAX_TAPS; i++) {
        if (i >= p->taps)
            continue;
        const Offset x = IS_STRAIGHT(p) ? i : xs[i];
        const bool beyond = p->im == 0 || (p->border == BORDER_CONSTANT && (x | y | z) < 0);
        samples[i] = beyond ? s->fill : any_sample(row, type, x * p->components);
    }
}

#define TAPS_ALONG(axis, dim, taps) ((axis) < (dim) ? (taps) : 1)

/* All derivatives past a kernel's degree have the same weights. */
enum { ORDERS = MAX_KERNEL_DEGREE + 2 };
#define ALIKE(order) ((order) < ORDERS ? (order) : ORDERS - 1)

/* Adds to `results` one component's derivatives up to `order`, as in runtime/lanes/probe_any.h. It
 * is a macro, as not every compiler unrolls a loop whose bounds come from inlining. The loop over
 * planes stays a loop, or all the samples would be loaded first, and take twice the registers. */
#define SUM_STENCIL(results, s, p, component, dim, taps, order)                                \
    do {                                                                                       \
        Offset at[2][MAX_TAPS], next[] = {(s)->first[0], (s)->first[1], (s)->first[2]};        \
        real weights[2][ORDERS][MAX_TAPS], samples[MAX_TAPS][MAX_TAPS], rows[MAX_TAPS];        \
        UNROLLED for (int axis = 0; axis < 2; axis++)                                          \
            UNROLLED for (int i = 0; i < TAPS_ALONG(axis, dim, taps); i++) {                   \
                at[axis][i] = take_tap(&next[axis], s, p, axis);                               \
                UNROLLED for (int d = 0; d <= ALIKE(order); d++)                               \
                    weights[axis][d][i] = weight_of(s, p, axis, d, i);                         \
            }                                                                                  \
        _Pragma("unroll 1") for (int k = 0; k < TAPS_ALONG(2, dim, taps); k++) {               \
            const Offset z = take_tap(&next[2], s, p, 2);                                      \
            const int high = TAPS_ALONG(1, dim, taps);                                         \
            int n = 0;                                                                         \
            UNROLLED for (int j = 0; j < high; j++)                                            \
                fetch_row(samples[j], s, p, at[0], at[1][j], z, component);                    \
            UNROLLED for (int dx = 0; dx <= (order); dx++) {                                   \
                UNROLLED for (int j = 0; j < high; j++)                                        \
                    rows[j] = weighted_sum(samples[j], weights[0][ALIKE(dx)], taps);           \
                UNROLLED for (int dy = 0; dy <= ((dim) > 1 ? (order) : 0); dy++) {             \
                    const real sum = weighted_sum(rows, weights[1][ALIKE(dy)], high);          \
                    UNROLLED for (int dz = 0; dz <= ((dim) > 2 ? (order) : 0); dz++) {         \
                        if (dx + dy + dz > (order))                                            \
                            continue;                                                          \
                        (results)[n] = real_fma(weight_of(s, p, 2, dz, k), sum, (results)[n]); \
                        n++;                                                                   \
                    }                                                                          \
                }                                                                              \
            }                                                                                  \
        }                                                                                      \
    } while (0)

/* The same, for a program with so many probes that it would take too long to build. A compiler
 * would complain of loops that it cannot unroll. */
#undef UNROLLED
#define UNROLLED
static __attribute__((noinline)) void sum_stencil(real *results, const Stencil *s, const Probe *p,
                                                  int component, int order)
{
    SUM_STENCIL(results, s, p, component, p->dim, p->taps, order);
}
#undef UNROLLED
#define UNROLLED _Pragma("unroll")
