/* runtime/opencl/device/probes.cl: finding and fetching the samples round a position.
 *
 * The kernel is built when the images are known, so their sizes and types are constants here.
 * Samples are read from plain buffers: a texture unit interpolates with too few bits. */

typedef struct {
    SampleType type;
    int components, size[MAX_DIM];
    real origin[MAX_DIM], axes[MAX_DIM][MAX_DIM], to_index[MAX_DIM][MAX_DIM + 1];
} ImageFacts;

constant ImageFacts images[] = {{SAMPLE_U8}, IMAGE_FACTS};
#define SAMPLE_0 uchar

#define image_size(im, axis) ((integer)images[im].size[axis])
#define image_origin(im, axis) images[im].origin[axis]
#define image_axis(im, row, column) images[im].axes[row][column]
#define image_to_index(im, row, column) images[im].to_index[row][column]

enum { BEYOND = -1 };

/* Tap (x, y, z) is sample corner + at[0][x] + at[1][y] + at[2][z]. An Offset is an int unless some
 * image is very large. Under BORDER_CONSTANT, a tap that is off the image is at BEYOND. */
typedef struct {
    global const void *samples;
    Offset corner, at[MAX_DIM][MAX_TAPS];
} Stencil;

#define SAMPLE(T, s, x, y, z, component)    \
    ((real)((global const T *)(s).samples + \
            (s).corner)[(s).at[0][x] + (s).at[1][y] + (s).at[2][z] + (component)])

INLINE Offset modulo(Offset i, Offset period)
{
    const Offset rest = i % period;
    return rest < 0 ? rest + period : rest;
}

/* A cell near the image that has the same samples as that of `x`, which may be anything. */
INLINE Offset near_cell(real x, Border border, Offset size)
{
    const real cell = floor(x), near = sizeof(Offset) == 4 ? 0x1p30F : 0x1p62F, far = 0x1p62F;
    if (border != BORDER_MIRROR && border != BORDER_WRAP)
        return (Offset)(cell > near ? near : cell > -near ? cell : -near);
    const Offset period = border == BORDER_MIRROR ? 2 * size : size;
    if (fabs(cell) < near)
        return modulo((Offset)cell, period);
    return (Offset)((long)(cell > far ? far : cell > -far ? cell : -far) % period);
}

INLINE Offset border_index(Offset i, Border border, Offset size)
{
    switch (border) {
    case BORDER_MIRROR: i = modulo(i, 2 * size); return i < size ? i : 2 * size - 1 - i;
    case BORDER_WRAP: return modulo(i, size);
    case BORDER_CONSTANT: return i >= 0 && i < size ? i : BEYOND;
    default: return i < 0 ? 0 : i < size ? i : size - 1;
    }
}

/* `interior` was proved in reals, which cannot count the cells of a very long axis. */
INLINE void find_stencil(Stencil *s, RtWorker *w, image im, int dim, int support, Border border,
                         bool interior, int line, real x, real y, real z)
{
    const real position[] = {x, y, z};
    s->samples = w->samples[im];
    s->corner = 0;
    Offset stride = images[im].components;
#pragma unroll
    for (int axis = 0; axis < MAX_DIM; axis++) {
        s->at[axis][0] = 0;
        if (axis >= dim)
            continue;
        const Offset size = images[im].size[axis] > 0 ? images[im].size[axis] : 1;
        const real along = position[axis];
        const bool straight = interior && size <= 1 << 23;
        const Offset cell = straight ? (Offset)along : near_cell(along, border, size);
        if (straight)
            s->corner += (cell + 1 - support) * stride;
        else if (border == BORDER_NONE && !(along >= 0 && along <= (real)(size - 1)) &&
                 w->attempt == ATTEMPT_RUNNING && line < w->outside_line)
            w->outside_line = line;
#pragma unroll
        for (int tap = 0; tap < MAX_TAPS; tap++) {
            const Offset i = straight ? tap : border_index(cell + 1 - support + tap, border, size);
            s->at[axis][tap] = border == BORDER_CONSTANT && i == BEYOND ? BEYOND : i * stride;
        }
        stride *= size;
    }
}

/* ---- Any probe, in loops: for constant borders, helpers and very large stencils ---- */

/* By kernel, order of derivative and tap: a polynomial. They are one table because each may count
 * as one of a kernel's constant arguments, and a device need allow only eight. */
constant real polynomials[][MAX_KERNEL_DEGREE + 1][MAX_TAPS][MAX_KERNEL_DEGREE + 1] = {POLYNOMIALS};

INLINE real any_sample(const Stencil *s, SampleType type, int x, int y, int z, int component)
{
    switch (type) {
    case SAMPLE_I8: return SAMPLE(char, *s, x, y, z, component);
    case SAMPLE_U8: return SAMPLE(uchar, *s, x, y, z, component);
    case SAMPLE_I16: return SAMPLE(short, *s, x, y, z, component);
    case SAMPLE_U16: return SAMPLE(ushort, *s, x, y, z, component);
    case SAMPLE_I32: return SAMPLE(int, *s, x, y, z, component);
    case SAMPLE_U32: return SAMPLE(uint, *s, x, y, z, component);
    case SAMPLE_I64: return SAMPLE(long, *s, x, y, z, component);
    case SAMPLE_U64: return SAMPLE(ulong, *s, x, y, z, component);
    case SAMPLE_F32: return SAMPLE(float, *s, x, y, z, component);
    default: return SAMPLE(real, *s, x, y, z, component); /* the host has made them reals */
    }
}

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
            sum = sum * fraction + polynomials[group->filter][order][tap][power];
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
            sum += weights[tap] * *items++;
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
                    *next++ = im == 0 || (s->at[0][i] | s->at[1][j] | s->at[2][k]) < 0
                                  ? x[MAX_DIM]
                                  : any_sample(s, images[im].type, i, j, k, component);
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
