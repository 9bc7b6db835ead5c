/* runtime/lanes/windows.h: a rectangle of one component of an image's plane, as reals. This is
 * where patches meet sample types and border controls. */
#ifndef RUNTIME_LANES_WINDOWS_H
#define RUNTIME_LANES_WINDOWS_H

#include "runtime/lanes/patches.h"
#include "runtime/lanes/strands.h"

/* Some indices along one axis. Those from place `from` up to `to` are within the image. */
typedef struct {
    int64_t first, step;
    int count, from, to;
} Stretch;

typedef struct {
    image im;
    Border border;
    real fill;
    int component;
    Stretch x, y;
    bool long_int;   /* an index wraps round as the program's ints do */
    ptrdiff_t pitch; /* of its copies */
} Window;

static int whole_vectors(int count)
{
    return (count + LANES - 1) / LANES * LANES;
}

INLINE int64_t steps_to_cover(int64_t distance, int64_t pace)
{
    return distance <= 0 ? 0 : pace == 1 ? distance : (distance + pace - 1) / pace;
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
    const int64_t from = steps_to_cover(-start, pace), to = steps_to_cover(size - start, pace);
    s.from = (int)(from < count ? from : count);
    s.to = (int)(to < s.from ? s.from : to < count ? to : count);
    return s;
}

/* The image's index for a place on the window's x or y axis; -1 for the fill. */
INLINE int64_t index_at(const Window *window, int axis, int place)
{
    const Stretch *s = axis ? &window->y : &window->x;
    const int64_t index = (int64_t)((uint64_t)s->first + (uint64_t)s->step * (uint64_t)place);
    if (place >= s->from && place < s->to)
        return index;
    return image_border_index(window->border, window->long_int ? index : (int32_t)index,
                              window->im->size[axis]);
}

/* The columns that are not known to be within the image. */
#define FOR_MARGINS(column, x)                                   \
    for (int column = (x).from ? 0 : (x).to; column < (x).count; \
         column = column + 1 == (x).from ? (x).to : column + 1)

INLINE int64_t sample_place(const Window *window, int64_t x, int64_t y, int64_t z)
{
    const RtImage *im = window->im;
    return ((z * im->size[1] + y) * im->size[0] + x) * im->components + window->component;
}

/* Whether its rows can be read where they lie. */
INLINE bool lies_as_reals(const Window *window)
{
    return window->im->type == (REAL_BITS == 64 ? SAMPLE_F64 : SAMPLE_F32) && window->x.step == 1 &&
           window->im->components == 1;
}

/* gcc widens a vector of bytes a lane at a time, but sees a list of words for one instruction. */
#define LANE_OF_ROW(lane) from[(x + (lane)) * gap]
#define WORD_OF_ROW(lane) (int32_t) LANE_OF_ROW(lane)
#define REALS_OF_ROW(T)                                                              \
    (sizeof(T) < sizeof(int32_t) ? CONVERT(((vword){EACH_LANE(WORD_OF_ROW)}), vreal) \
                                 : CONVERT(((VECTOR_OF(T)){EACH_LANE(LANE_OF_ROW)}), vreal))

/* The last vector overlaps the one before, so that nothing is read or written past the end. */
#define CONVERT_VECTORS(T, by)                                                     \
    for (ptrdiff_t next = 0; next < count; next += LANES) {                        \
        const ptrdiff_t x = next + LANES < count ? next : count - LANES, gap = by; \
        STORE_UNALIGNED(out + x, REALS_OF_ROW(T));                                 \
    }

#define CONVERT_ROW(id, suffix, T, name)                 \
    case SAMPLE_##id: {                                  \
        const T *from = (const T *)im->samples + first;  \
        for (int x = 0; count < LANES && x < count; x++) \
            out[x] = (real)from[x * stride];             \
        if (count >= LANES && stride == 1)               \
            CONVERT_VECTORS(T, 1)                        \
        else if (count >= LANES)                         \
            CONVERT_VECTORS(T, stride)                   \
    } break;

static void convert_row(real *out, image im, int64_t first, int64_t stride, int count)
{
    switch (im->type) {
        FOR_SAMPLE_TYPES(CONVERT_ROW)
    }
}

/* The column within the image that a margin's repeats; -1 if the window has none. */
static int twin_of(const Window *window, int column)
{
    const Stretch *x = &window->x;
    const int64_t index = index_at(window, 0, column);
    if (index < 0 || x->step != 1 || x->from == x->to)
        return -1;
    return index >= x->first + x->from && index < x->first + x->to ? (int)(index - x->first) : -1;
}

static void copy_column(real *rows, const Window *window, int to, int from)
{
    for (int row = 0; row < window->y.count; row++, rows += window->pitch)
        rows[to] = rows[from];
}

static void fetch_column(real *out, const Window *window, int column, int64_t z)
{
    const RtImage *im = window->im;
    const int64_t x = index_at(window, 0, column);
    for (int row = 0; row < window->y.count; row++, out += window->pitch) {
        const int64_t y = index_at(window, 1, row);
        out[column] = x < 0 || y < 0 || z < 0 ? window->fill
                                              : (real)sample_value(im->type, im->samples,
                                                                   sample_place(window, x, y, z));
    }
}

/* Whether it is some whole rows of the image, which are to lie end to end as they do there. */
static bool is_one_run(const Window *window)
{
    const Stretch *x = &window->x, *y = &window->y;
    return x->first == 0 && x->step == 1 && x->count == window->im->size[0] &&
           window->pitch == x->count && y->step == 1 && y->to - y->from == y->count;
}

/* Copies the window of the plane `z`, which may be outside the image. */
static void fetch_window(real *out, const Window *window, int64_t z)
{
    const Stretch *x = &window->x;
    z = image_border_index(window->border, z, window->im->size[2]);
    if (z >= 0 && is_one_run(window)) {
        convert_row(out, window->im, sample_place(window, 0, window->y.first, z),
                    window->im->components, x->count * window->y.count);
        return;
    }
    for (int row = 0; x->from < x->to && row < window->y.count; row++) {
        const int64_t y = index_at(window, 1, row);
        real *line = out + row * window->pitch;
        if (y >= 0 && z >= 0)
            convert_row(line + x->from, window->im,
                        sample_place(window, index_at(window, 0, x->from), y, z),
                        x->to - x->from > 1 ? x->step * window->im->components : 1,
                        x->to - x->from);
        else
            for (int i = 0; i < x->count; i += LANES)
                STORE_UNALIGNED(line + i, vreal_splat(window->fill));
    }
    FOR_MARGINS(column, *x)
    {
        const int twin = twin_of(window, column);
        if (twin >= 0)
            copy_column(out, window, column, twin);
        else
            fetch_column(out, window, column, z);
    }
}

#endif
