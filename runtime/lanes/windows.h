/* runtime/lanes/windows.h: rectangles of an image's planes as reals, weighted and summed along z.
 * This is where patches meet sample types and border controls. */
#ifndef RUNTIME_LANES_WINDOWS_H
#define RUNTIME_LANES_WINDOWS_H

#include "runtime/lanes/patches.h"
#include "runtime/lanes/stages.h"

/* The tile's buffers below FIRST_PATCH_BUFFER. */
enum { BUFFER_MEMO, BUFFER_LINES, BUFFER_SPARE, BUFFER_ROWS, BUFFER_SUMS };

/* The weights that are not 0, and where each applies. */
typedef struct {
    int count;
    int offset[MAX_TAPS];
    real weight[MAX_TAPS];
} Taps;

/* Some indices along one axis. Those from place `from` up to `to` are within the image. */
typedef struct {
    int64_t first, step;
    int count, from, to;
} Stretch;

typedef struct {
    image im;
    Border border;
    real fill;
    Stretch x, y;
    int64_t z;
    int component, width; /* each place has `width` reals: that one component, or all */
    int pitch;
} Window;

static real *reals_buffer(RtWorker *w, int number, size_t count)
{
    return rt_tile_buffer(w, number, sizeof(real) * (count + 2 * (size_t)LANES));
}

static int whole_vectors(int count)
{
    return (count + LANES - 1) / LANES * LANES;
}

/* An index wraps round as the program's ints do. */
static int64_t index_at(const RtWorker *w, const Stretch *s, int place)
{
    const uint64_t index = (uint64_t)s->first + (uint64_t)s->step * (uint64_t)place;
    return w->program->long_int ? (int64_t)index : (int32_t)index;
}

/* With a step so long that an index could wrap, it finds no more than the first to be within. */
static Stretch stretch_of(int64_t first, int64_t step, int count, int64_t size)
{
    Stretch s = {first, step, count, 0, 0};
    if (first < -INT32_MAX || first > INT32_MAX)
        return s;
    const int64_t start = step < 0 ? size - 1 - first : first;
    if (step == 0 || step < -INT32_MAX || step > INT32_MAX) {
        s.to = start < 0 || start >= size ? 0 : step == 0 ? count : 1;
        return s;
    }
    const int64_t pace = step < 0 ? -step : step;
    const int64_t from = start < 0 ? (pace - 1 - start) / pace : 0;
    const int64_t to = start < size ? (size - start + pace - 1) / pace : 0;
    s.from = (int)(from < count ? from : count);
    s.to = (int)(to < s.from ? s.from : to < count ? to : count);
    return s;
}

/* ---- Weighted sums of rows. They write whole vectors, so a little past the end. ---- */

INLINE void combine_some(real *out, const real *const *rows, const real *weights, int n, int count)
{
    const real *in[MAX_TAPS];
    vreal weight[MAX_TAPS];
    UNROLLED
    for (int t = 0; t < n; t++) {
        in[t] = rows[t];
        weight[t] = vreal_splat(weights[t]);
    }
    for (ptrdiff_t x = 0; x < count; x += LANES) {
        vreal sum = n > 0 ? UNALIGNED(vreal, in[0] + x) * weight[0] : vreal_splat(0);
        UNROLLED
        for (int t = 1; t < n; t++)
            sum = vreal_fma(UNALIGNED(vreal, in[t] + x), weight[t], sum);
        STORE_UNALIGNED(out + x, sum);
    }
}

INLINE void combine(real *out, const real *const *rows, const Taps *taps, int count)
{
    switch (taps->count) {
    case 0: combine_some(out, rows, taps->weight, 0, count); break;
    case 1: combine_some(out, rows, taps->weight, 1, count); break;
    case 2: combine_some(out, rows, taps->weight, 2, count); break;
    case 3: combine_some(out, rows, taps->weight, 3, count); break;
    case 4: combine_some(out, rows, taps->weight, 4, count); break;
    case 5: combine_some(out, rows, taps->weight, 5, count); break;
    default: combine_some(out, rows, taps->weight, 6, count); break;
    }
}

/* ---- Rows as reals ---- */

#define CONVERT_ROW(id, suffix, T, name)                                          \
    case SAMPLE_##id: {                                                           \
        const T *from = (const T *)samples + first;                               \
        for (; stride == 1 && x + LANES <= count; x += LANES, from += LANES)      \
            STORE_UNALIGNED(out + x, REALS_OF(T, UNALIGNED(VECTOR_OF(T), from))); \
        for (; x < count; x++, from += stride)                                    \
            out[x] = (real)*from;                                                 \
    } break;

/* gcc widens narrow ints to reals a lane at a time, but to words in one instruction. */
#define REALS_OF(T, v) \
    (sizeof(T) < sizeof(int32_t) ? CONVERT(CONVERT(v, vword), vreal) : CONVERT(v, vreal))

static void convert_row(real *out, image im, int64_t first, int64_t stride, int count)
{
    const void *samples = im->samples;
    int x = 0;
    switch (im->type) {
        FOR_SAMPLE_TYPES(CONVERT_ROW)
    }
}

INLINE bool holds_reals(image im)
{
    return im->type == (REAL_BITS == 64 ? SAMPLE_F64 : SAMPLE_F32);
}

/* How far apart the window's reals lie in a row of the image. */
INLINE int64_t window_stride(const Window *window)
{
    return window->x.step * (window->im->components / window->width);
}

/* The place among the samples at which the row's components start; -1 for a row of fill. */
INLINE int64_t row_start(const Window *window, int64_t y, int64_t z)
{
    const RtImage *im = window->im;
    return y < 0 || z < 0
               ? -1
               : (z * im->size[1] + y) * im->size[0] * im->components + window->component;
}

/* The part of a row that is within the image along x: where it lies, or else put in `spare`. */
INLINE const real *inner_row(const Window *window, int64_t start, real *spare)
{
    const Stretch *x = &window->x;
    const int count = (x->to - x->from) * window->width;
    const int64_t first = start + (x->first + x->step * x->from) * window->im->components;
    if (start >= 0 && holds_reals(window->im) && window_stride(window) == 1)
        return (const real *)window->im->samples + first;
    if (start >= 0)
        convert_row(spare, window->im, first, window_stride(window), count);
    for (int i = 0; start < 0 && i < count; i += LANES)
        STORE_UNALIGNED(spare + i, vreal_splat(window->fill));
    return spare;
}

/* ---- Windows ---- */

/* The planes that some sets of taps use, from the offset `lowest` on. */
typedef struct {
    int lowest, count;
    int64_t z[MAX_TAPS];
} Planes;

static Planes planes_for(const Window *window, const Taps *taps, int sets)
{
    int lowest = MAX_TAPS, highest = -MAX_TAPS;
    for (const Taps *set = taps; set < taps + sets; set++)
        for (int t = 0; t < set->count; t++) {
            lowest = set->offset[t] < lowest ? set->offset[t] : lowest;
            highest = set->offset[t] > highest ? set->offset[t] : highest;
        }
    Planes planes = {lowest, highest < lowest ? 0 : highest - lowest + 1, {0}};
    for (int p = 0; p < planes.count; p++)
        planes.z[p] =
            image_border_index(window->border, window->z + lowest + p, window->im->size[2]);
    return planes;
}

INLINE int64_t row_at(const RtWorker *w, const Window *window, int row)
{
    const Stretch *y = &window->y;
    return row >= y->from && row < y->to
               ? y->first + y->step * row
               : image_border_index(window->border, index_at(w, y, row), window->im->size[1]);
}

INLINE real sample_or_fill(const Window *window, int64_t start, int64_t at)
{
    if (start < 0 || at < 0)
        return window->fill;
    return holds_reals(window->im)
               ? ((const real *)window->im->samples)[start + at]
               : (real)sample_value(window->im->type, window->im->samples, start + at);
}

/* One column that is not known to be within the image. Most are copies of one that is. */
static void sum_margin(const RtWorker *w, const Window *window, const Planes *planes,
                       const Taps *taps, int column, real *sums)
{
    const Stretch *x = &window->x;
    const int64_t index =
        image_border_index(window->border, index_at(w, x, column), window->im->size[0]);
    const int64_t twin = x->step == 1 && index >= 0 && x->from < x->to ? index - x->first : -1;
    const bool has_twin = twin >= x->from && twin < x->to;
    for (int c = 0; c < window->width; c++) {
        real *out = sums + (ptrdiff_t)column * window->width + c;
        const int64_t at = index < 0 ? -1 : index * window->im->components + c;
        for (int row = 0; has_twin && row < window->y.count; row++, out += window->pitch)
            *out = out[(twin - column) * window->width];
        for (int row = 0; !has_twin && row < window->y.count; row++, out += window->pitch) {
            const int64_t y = row_at(w, window, row);
            real sum = 0;
            for (int t = 0; t < taps->count; t++) {
                const int64_t start =
                    row_start(window, y, planes->z[taps->offset[t] - planes->lowest]);
                const real sample = sample_or_fill(window, start, at);
                sum = t > 0 ? real_fma(sample, taps->weight[t], sum) : sample * taps->weight[0];
            }
            *out = sum;
        }
    }
}

/* For each of some `sets` of taps, the window summed along z. */
static void sum_window(RtWorker *w, const Window *window, const Taps *taps, int sets,
                       real *const *sums)
{
    const Planes planes = planes_for(window, taps, sets);
    const Stretch *x = &window->x;
    const int count = (x->to - x->from) * window->width;
    real *spare = reals_buffer(w, BUFFER_ROWS, (size_t)(whole_vectors(count) + LANES) * MAX_TAPS);
    for (int row = 0; count > 0 && row < window->y.count; row++) {
        const int64_t y = row_at(w, window, row);
        const real *rows[MAX_TAPS], *used[MAX_TAPS];
        for (int p = 0; p < planes.count; p++)
            rows[p] = inner_row(window, row_start(window, y, planes.z[p]),
                                spare + (ptrdiff_t)p * (whole_vectors(count) + LANES));
        for (int set = 0; set < sets; set++) {
            for (int t = 0; t < taps[set].count; t++)
                used[t] = rows[taps[set].offset[t] - planes.lowest];
            combine(sums[set] + (ptrdiff_t)row * window->pitch + (ptrdiff_t)x->from * window->width,
                    used, &taps[set], count);
        }
    }
    for (int set = 0; set < sets; set++)
        for (int column = x->from ? 0 : x->to; column < x->count;
             column = column + 1 == x->from ? x->to : column + 1)
            sum_margin(w, window, &planes, &taps[set], column, sums[set]);
}

#endif
