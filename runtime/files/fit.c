/* runtime/files/fit.c: whether a file's shape and orientation suit the declared type. */
#include "runtime/files/reader.h"

#include <inttypes.h>
#include <stdio.h>

static bool sizes_are_within_limits(Reader *r, const FileAxes *axes, SampleType stored)
{
    int64_t bytes = (int64_t)sample_bytes(stored) * r->bundle;
    for (int axis = 0; axis < axes->count; axis++) {
        const int64_t size = axes->size[axis];
        if (size < 1 || size > INT32_MAX / r->bundle)
            return reader_fail(r, "has the sizes %s, but each must be from 1 to %d",
                               sizes_text(axes->size, axes->count).text, INT32_MAX / r->bundle);
        /* Short of overflow, the limit waits until we can tell if the file is merely cut short. */
        if (__builtin_mul_overflow(bytes, size, &bytes) || bytes > INT64_MAX / 16)
            return reader_fail(
                r, "is truncated or too large: the sizes %s are over the limit of 1 TiB",
                sizes_text(axes->size, axes->count).text);
    }
    return true;
}

static bool fit_sequence(Reader *r, FileAxes *axes)
{
    const int width = r->type->width;
    if (axes->has_space)
        return reader_fail(r, "is an image with a `space`, so it cannot be read as the sequence %s",
                           r->type->spelling);
    axes->component_axis = axes->count == 2 ? 0 : NO_AXIS;
    if (axes->count == 2 ? axes->size[0] == width : axes->count == 1 && width == 1)
        return true;
    return reader_fail(r, "has the sizes %s, but %s needs %d x N: %d number%s for each element",
                       sizes_text(axes->size, axes->count).text, r->type->spelling, width, width,
                       width == 1 ? "" : "s");
}

typedef struct {
    char text[sizeof "image(16)[9223372036854775807] or image(16)[3,3]"];
} TypeText;

static TypeText image_type_text(int dim, int64_t components)
{
    TypeText type;
    const int side = components == 4 ? 2 : 3;
    if (components == 1)
        snprintf(type.text, sizeof type.text, "image(%d)[]", dim);
    else if (components == 4 || components == 9)
        snprintf(type.text, sizeof type.text, "image(%d)[%d] or image(%d)[%d,%d]", dim, side * side,
                 dim, side, side);
    else
        snprintf(type.text, sizeof type.text, "image(%d)[%" PRId64 "]", dim, components);
    return type;
}

static bool refuse_image(Reader *r, const FileAxes *axes, int dim, int64_t components)
{
    const SizesText sizes = sizes_text(axes->size, axes->count);
    if (dim == MAX_DIM + 1 && axes->first_is_unmarked && axes->component_axis == NO_AXIS) {
        dim--;
        components = axes->size[0];
    }
    if (dim < 1 || dim > MAX_DIM)
        return reader_fail(r,
                           "does not fit %s: with the sizes %s it has dimension %d in space, and "
                           "an image has 1 to %d",
                           r->type->spelling, sizes.text, dim, MAX_DIM);
    return reader_fail(r,
                       "does not fit %s: it has dimension %d and %" PRId64
                       " component%s (sizes %s); declare it as %s",
                       r->type->spelling, dim, components, components == 1 ? "" : "s", sizes.text,
                       image_type_text(dim, components).text);
}

static bool fit_image(Reader *r, FileAxes *axes)
{
    if (axes->component_axis == NO_AXIS && axes->first_is_unmarked &&
        axes->count == r->type->image_dim + 1 && axes->size[0] == r->type->width)
        axes->component_axis = 0;
    const bool scalar = axes->component_axis == NO_AXIS;
    const int dim = axes->count - !scalar;
    const int64_t components = r->bundle * (scalar ? 1 : axes->size[axes->component_axis]);
    return (dim == r->type->image_dim && components == r->type->width) ||
           refuse_image(r, axes, dim, components);
}

bool reader_fit(Reader *r, FileAxes *axes, SampleType stored)
{
    r->bundle = axes->bundle ? axes->bundle : 1;
    if (!sizes_are_within_limits(r, axes, stored) ||
        !(r->as_sequence ? fit_sequence(r, axes) : fit_image(r, axes)))
        return false;

    RtImage *image = &r->image;
    r->stored = image->type = stored;
    image->components = r->type->width;
    for (int axis = 0; axis < MAX_DIM; axis++) {
        image->size[axis] = 1;
        image->axes[axis][axis] = image->to_index[axis][axis] = 1;
    }
    r->run = 1;
    for (int axis = 0; axis < axes->count; axis++) {
        if (axis != axes->component_axis)
            image->size[image->dim++] = axes->size[axis];
        if (axis < axes->component_axis && image->components > r->bundle)
            r->run *= axes->size[axis];
    }
    return true;
}

bool reader_orient(Reader *r)
{
    const char *flaw = image_orient(&r->image);
    return !flaw || reader_fail(r, "%s", flaw);
}
