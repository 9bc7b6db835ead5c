/* runtime/files/fit.c: whether a file's shape and orientation suit the declared type. */
#include "runtime/files/reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int bundle_of(const FileAxes *axes)
{
    return axes->bundle ? axes->bundle : 1;
}

static bool sizes_are_within_limits(Reader *r, const FileAxes *axes, SampleType stored)
{
    const int bundle = bundle_of(axes);
    int64_t bytes = (int64_t)sample_bytes(stored) * bundle;
    for (int axis = 0; axis < axes->count; axis++) {
        const int64_t size = axes->size[axis];
        if (size < 1 || size > INT32_MAX / bundle)
            return reader_fail(r, "has the sizes %s, but each must be from 1 to %d",
                               sizes_text(axes->size, axes->count).text, INT32_MAX / bundle);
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

static int spatial_count(const FileAxes *axes)
{
    return axes->count - (axes->component_axis != NO_AXIS);
}

static int64_t component_count(const FileAxes *axes)
{
    return bundle_of(axes) *
           (axes->component_axis == NO_AXIS ? 1 : axes->size[axes->component_axis]);
}

static bool accepts(int wanted, int64_t found)
{
    return wanted == ANY_SIZE || wanted == found;
}

/* The likelier end for components that the file does not mark: the shorter. */
static int guess_component_axis(const FileAxes *axes)
{
    const int last = axes->count - 1;
    return axes->last_is_unmarked && axes->size[last] < axes->size[0] ? last : 0;
}

/* Without a mark, an end of the declared length will do. */
static void find_component_axis(Reader *r, FileAxes *axes)
{
    const int dim = r->type->image_dim, width = r->type->width, last = axes->count - 1;
    if (axes->component_axis != NO_AXIS || !axes->first_is_unmarked ||
        last != (dim == ANY_SIZE ? MAX_DIM : dim))
        return;
    const bool first_fits = axes->size[0] == width;
    const bool last_fits = axes->last_is_unmarked && axes->size[last] == width;
    if (first_fits || last_fits)
        axes->component_axis = first_fits ? 0 : last;
    else if (width == ANY_SIZE)
        axes->component_axis = guess_component_axis(axes);
    if (first_fits && last_fits && width > 1 && last == MAX_DIM)
        reader_warn(r, "has no `kinds`, so its first axis is taken for components, though its last "
                       "would fit too");
}

/* A 2-D image may lose any one axis, and a 1-D image only its last. */
static void drop_flat_axes(Reader *r, FileAxes *axes)
{
    const int wanted = r->type->image_dim;
    for (int axis = axes->count - 1; axis >= 0 && wanted > 0 && spatial_count(axes) > wanted;
         axis--) {
        if (axis == axes->component_axis || (axes->size[axis] > 1 && wanted == 2))
            continue;
        if (axes->size[axis] > 1)
            return;
        r->flat_axis = axis - (axes->component_axis != NO_AXIS && axes->component_axis < axis);
        axes->component_axis -= axes->component_axis > axis;
        memmove(axes->size + axis, axes->size + axis + 1,
                (--axes->count - axis) * sizeof *axes->size);
    }
}

/* The value of the type's open size that would fit such an image; or 0 if none would. */
static int64_t fitting_size(const RtType *type, int dim, int64_t components)
{
    if (!type->size_name || dim != type->image_dim)
        return 0;
    const int others = type->width / type->size_value;
    return components % others == 0 && components / others >= 2 ? components / others : 0;
}

static bool refuse_image(Reader *r, FileAxes axes)
{
    const SizesText sizes = sizes_text(axes.size, axes.count);
    const int most = r->type->size_name ? r->type->image_dim : MAX_DIM;
    const bool is_unmarked = spatial_count(&axes) == most + 1 && axes.first_is_unmarked &&
                             axes.component_axis == NO_AXIS;
    if (is_unmarked)
        axes.component_axis = guess_component_axis(&axes);
    const int dim = spatial_count(&axes);
    const int64_t components = component_count(&axes);
    if (dim < 1 || dim > MAX_DIM)
        return reader_fail(r,
                           "does not fit %s: with the sizes %s it has dimension %d in space, and "
                           "an image has 1 to %d",
                           r->type->spelling, sizes.text, dim, MAX_DIM);
    const int64_t size = fitting_size(r->type, dim, components);
    if (size)
        return reader_fail(r,
                           "does not fit %s: it has %" PRId64
                           " components (sizes %s); compile with --C%s=%" PRId64,
                           r->type->spelling, components, sizes.text, r->type->size_name, size);
    return reader_fail(r,
                       "does not fit %s: it has dimension %d and %" PRId64
                       " component%s (sizes %s%s); declare it as %s",
                       r->type->spelling, dim, components, components == 1 ? "" : "s", sizes.text,
                       is_unmarked ? ", with no `kinds` to say which axis they are on" : "",
                       image_type_text(dim, components).text);
}

static bool fit_image(Reader *r, FileAxes *axes)
{
    find_component_axis(r, axes);
    if (axes->may_be_slice)
        drop_flat_axes(r, axes);
    const int dim = spatial_count(axes);
    return (dim >= 1 && dim <= MAX_DIM && accepts(r->type->image_dim, dim) &&
            accepts(r->type->width, component_count(axes))) ||
           refuse_image(r, *axes);
}

static void begin_image(Reader *r, SampleType type, int components)
{
    RtImage *image = &r->image;
    r->stored = image->type = type;
    image->components = components;
    image->placement.unnamed = UNNAMED_NOWHERE;
    for (int axis = 0; axis < MAX_DIM; axis++) {
        image->size[axis] = 1;
        image->axes[axis][axis] = image->to_index[axis][axis] = 1;
    }
}

bool reader_fit(Reader *r, FileAxes *axes, SampleType stored)
{
    r->flat_axis = NO_AXIS;
    if (!sizes_are_within_limits(r, axes, stored) ||
        !(r->as_sequence ? fit_sequence(r, axes) : fit_image(r, axes)))
        return false;
    begin_image(r, stored, (int)component_count(axes));
    int64_t run = 1;
    for (int axis = 0; axis < axes->count; axis++) {
        if (axis == axes->component_axis)
            r->reversal = (Reversal){2, {axes->size[axis], run}, bundle_of(axes)};
        else
            r->image.size[r->image.dim++] = axes->size[axis];
        run *= axes->size[axis];
    }
    return true;
}

/* A 2 x 3 matrix is no 3 x 2 one, though either is a list of 6. */
static bool fit_shape(Reader *r, const FileAxes *axes, int dim)
{
    const RtType *type = r->type;
    int64_t shape[MAX_FILE_AXES];
    int rank = 0;
    for (int axis = dim; axis < axes->count; axis++)
        if (axes->size[axis] > 1)
            shape[rank++] = axes->size[axis];
    bool same = rank == type->rank;
    for (int axis = 0; same && axis < rank; axis++)
        same = shape[axis] == type->shape[axis];
    return same || rank < 2 || type->rank < 2 || type->width == ANY_SIZE || bundle_of(axes) > 1 ||
           reader_fail(r, "does not fit %s: its components have the sizes %s", type->spelling,
                       sizes_text(shape, rank).text);
}

bool reader_fit_volumes(Reader *r, FileAxes axes, int dim, SampleType stored)
{
    if (r->as_sequence)
        return reader_fail(r, "is an image, so it cannot be read as the sequence %s",
                           r->type->spelling);
    if (!sizes_are_within_limits(r, &axes, stored))
        return false;
    Reversal reversal = {.bundle = bundle_of(&axes)};
    int64_t volumes = 1;
    for (int axis = axes.count - 1; axis >= dim; axis--)
        volumes *= reversal.size[reversal.count++] = axes.size[axis];

    FileAxes joined = axes;
    joined.count = dim + (volumes > 1);
    joined.size[dim] = volumes;
    joined.component_axis = volumes > 1 ? dim : NO_AXIS;
    joined.may_be_slice = true;
    if (!reader_fit(r, &joined, stored) || !fit_shape(r, &axes, dim))
        return false;
    reversal.size[reversal.count++] = image_sample_count(&r->image) / r->image.components;
    r->reversal = reversal;
    r->image.placement.volumes = volumes > 1 ? volumes : 0;
    return true;
}

bool reader_fit_points(Reader *r, bool or_vec4)
{
    const int width = r->type->width;
    if (!r->as_sequence || r->type->item != TY_REAL || (width != 3 && !(width == 4 && or_vec4)))
        return reader_fail(r, "does not fit %s: it holds points; declare it as vec3[]%s",
                           r->type->spelling,
                           or_vec4 ? ", or as vec4[] to have each one's tract too" : "");
    begin_image(r, r->wanted, width);
    r->image.size[0] = 0;
    return true;
}

bool reader_orient(Reader *r)
{
    const char *flaw = image_orient(&r->image);
    return !flaw || reader_fail(r, "%s", flaw);
}

bool reader_place(Reader *r, const Affine *affine, ImageSpace space)
{
    r->image.space = space;
    image_place(&r->image, affine, r->flat_axis);
    return reader_orient(r);
}
