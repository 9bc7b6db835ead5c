/* runtime/files/array.c: an image from a client's array. */
#include "runtime/files/array.h"
#include "runtime/base/bytes.h"
#include "runtime/base/counts.h"
#include "runtime/files/reader.h"

#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

enum { AXES = MAX_DIM + 1, TILE_BYTES = 16 << 10, WIDEST_TILE = 64, LONG_RUN = 4 * CACHE_LINE };

typedef struct {
    int64_t size, from, to; /* the strides, in bytes, of the array and of the image */
} Axis;

/* The array as runs of `bytes` that lie in it just as they will in the image. */
typedef struct {
    int64_t bytes;
    int count;
    Axis axes[AXES]; /* fastest in the image first; those past `count` have the size 1 */
} Layout;

static Layout layout_of(const ImageArray *array)
{
    Layout layout = {.bytes = sample_bytes(array->type)};
    int64_t to = layout.bytes;
    for (int i = -1; i < array->dim; i++) {
        const Axis axis = i < 0 ? (Axis){array->components, array->component_stride, to}
                                : (Axis){array->size[i], array->stride[i], to};
        if (layout.count == 0 && axis.from == to)
            layout.bytes *= axis.size;
        else if (axis.size > 1)
            layout.axes[layout.count++] = axis;
        to *= axis.size;
    }
    for (int i = layout.count; i < AXES; i++)
        layout.axes[i].size = 1;
    return layout;
}

/* ---- Copying ---- */

/* Along whichever axis is longer. */
static void copy_tile(char *to, const char *from, Axis a, Axis b, int64_t bytes)
{
    const Axis inner = a.size >= b.size ? a : b, outer = a.size >= b.size ? b : a;
    for (int64_t i = 0; i < outer.size; i++)
        samples_copy(to + i * outer.to, inner.to, from + i * outer.from, inner.from, bytes,
                     inner.size);
}

/* The image's samples are close along `a`, and the array's along `b`. Tiles pass through a buffer,
 * as their rows would evict each other from the cache if the strides were powers of two. */
static void transpose_plane(char *to, const char *from, Axis a, Axis b, int64_t bytes)
{
    _Alignas(CACHE_LINE) char buffer[TILE_BYTES];
    int64_t side = WIDEST_TILE;
    while (side * side * bytes > TILE_BYTES)
        side /= 2;
    for (int64_t j = 0; j < b.size; j += side) {
        for (int64_t i = 0; i < a.size; i += side) {
            const int64_t rows = least(side, a.size - i), length = least(side, b.size - j);
            for (int64_t row = 0; row < rows; row++)
                samples_copy(buffer + row * side * bytes, bytes,
                             from + (i + row) * a.from + j * b.from, b.from, bytes, length);
            copy_tile(to + i * a.to + j * b.to, buffer, (Axis){rows, side * bytes, a.to},
                      (Axis){length, bytes, b.to}, bytes);
        }
    }
}

static void copy_samples(char *to, const char *from, Layout layout)
{
    Axis *axes = layout.axes;
    for (int i = 2; i < layout.count; i++) {
        if (llabs(axes[i].from) < llabs(axes[1].from)) {
            const Axis closer = axes[i];
            axes[i] = axes[1];
            axes[1] = closer;
        }
    }
    const bool crossed =
        layout.count > 1 && llabs(axes[1].from) < llabs(axes[0].from) && layout.bytes < LONG_RUN;
    for (int64_t l = 0; l < axes[3].size; l++) {
        for (int64_t k = 0; k < axes[2].size; k++) {
            char *plane = to + l * axes[3].to + k * axes[2].to;
            const char *source = from + l * axes[3].from + k * axes[2].from;
            if (crossed)
                transpose_plane(plane, source, axes[0], axes[1], layout.bytes);
            for (int64_t j = 0; !crossed && j < axes[1].size; j++)
                samples_copy(plane + j * axes[1].to, axes[0].to, source + j * axes[1].from,
                             axes[0].from, layout.bytes, axes[0].size);
        }
    }
}

/* ---- Borrowing ---- */

/* Nothing is known of the page after the array's last, so IMAGE_SLACK must not reach it. */
static bool has_slack(const char *end)
{
#ifdef __SANITIZE_ADDRESS__
    if (__asan_region_is_poisoned((void *)end, IMAGE_SLACK))
        return false;
#endif
    return ((uintptr_t)end - 1) % SMALL_PAGE < SMALL_PAGE - IMAGE_SLACK;
}

static bool can_borrow(const ImageArray *array, const Layout *layout)
{
    return array->lent && layout->count == 0 &&
           (uintptr_t)array->data % (uintptr_t)sample_bytes(array->type) == 0 &&
           has_slack((const char *)array->data + layout->bytes);
}

static bool place(Reader *r, const ImageArray *array)
{
    const double(*m)[MAX_DIM + 1] = array->affine.m;
    bool is_slice = false;
    for (int world = array->dim; world < MAX_DIM; world++)
        is_slice |= m[world][0] != 0 || m[world][array->dim - 1] != 0 || m[world][MAX_DIM] != 0;
    if (is_slice) {
        r->flat_axis = MAX_DIM - 1;
        return reader_place(r, &array->affine, array->space);
    }
    r->image.space = array->space;
    for (int world = 0; world < array->dim; world++) {
        memcpy(r->image.axes[world], m[world], array->dim * sizeof(double));
        r->image.origin[world] = m[world][MAX_DIM];
    }
    return reader_orient(r);
}

static bool read_array(Reader *r, const ImageArray *array)
{
    if (array->dim < 1 || array->dim > MAX_DIM)
        return reader_fail(r, "has dimension %d, but an image has 1 to %d", array->dim, MAX_DIM);
    FileAxes axes = {.count = array->dim + 1, .size = {array->components}, .component_axis = 0};
    memcpy(axes.size + 1, array->size, array->dim * sizeof array->size[0]);
    if (!reader_fit(r, &axes, array->type))
        return false;
    RtImage *image = &r->image;
    image->placement.unit = array->unit;
    if (!place(r, array))
        return false;
    const Layout layout = layout_of(array);
    if (can_borrow(array, &layout)) {
        image->samples = (void *)array->data;
        return true;
    }
    if (!reader_allocate(r))
        return false;
    copy_samples(image->samples, array->data, layout);
    return true;
}

RtImage *image_from_array(const ImageArray *array, const char *name, const RtType *type,
                          FileReport *report)
{
    Reader r = {.name = name, .type = type, .report = report};
    return reader_finish_image(&r, read_array(&r, array));
}
