/* runtime/formats/nrrd_axes.c: which axes of a NRRD array lie in space, and where. */
#include "runtime/formats/nrrd.h"

#include <math.h>

static bool has_direction(const NrrdAxisInfo *axis)
{
    return !isnan(axis->spaceDirection[0]);
}

static unsigned count_domains(const Nrrd *nrrd)
{
    unsigned count = 0;
    for (unsigned i = 0; i < nrrd->dim; i++)
        count += nrrd->axis[i].kind == nrrdKindUnknown || nrrdKindIsDomain(nrrd->axis[i].kind);
    return count;
}

/* The volumes of a series are components. ITK gives them the last axis of a 4-D space. */
static bool is_series(const Reader *r, const Nrrd *nrrd, const NrrdAxisInfo *axis)
{
    const unsigned dim = r->type->image_dim == ANY_SIZE ? MAX_DIM : r->type->image_dim;
    bool has_time = false;
    for (unsigned i = 0; i < nrrd->dim; i++)
        has_time |= nrrd->axis[i].kind == nrrdKindTime;
    if (count_domains(nrrd) != dim + 1)
        return false;
    return has_time ? axis->kind == nrrdKindTime
                    : dim == MAX_DIM && axis == nrrd->axis + nrrd->dim - 1 &&
                          (nrrd->spaceDim ? nrrd->spaceDim > MAX_DIM
                                          : nrrd->axis[0].kind != nrrdKindUnknown);
}

static bool is_spatial(const Reader *r, const Nrrd *nrrd, const NrrdAxisInfo *axis)
{
    if ((axis->kind != nrrdKindUnknown && !nrrdKindIsDomain(axis->kind)) ||
        is_series(r, nrrd, axis))
        return false;
    /* Without a kind to say so, components are marked by the direction `none`, which counts
     * when the other axes fill the space. */
    unsigned directions = 0;
    for (unsigned i = 0; i < nrrd->dim; i++)
        directions += has_direction(&nrrd->axis[i]);
    return has_direction(axis) || directions == 0 || directions < nrrd->spaceDim;
}

/* Fills `axes`, and `kept` with what Teem knows of each of them. */
static bool list_axes(Reader *r, const Nrrd *nrrd, FileAxes *axes, const NrrdAxisInfo **kept)
{
    for (unsigned i = 0; i < nrrd->dim; i++) {
        const NrrdAxisInfo *axis = &nrrd->axis[i];
        if (!r->as_sequence && !is_spatial(r, nrrd, axis)) {
            if (axis->size == 1)
                continue;
            if (axes->component_axis != NO_AXIS)
                return reader_fail(
                    r, "does not fit %s: by its `kinds` it has more than one axis of components",
                    r->type->spelling);
            axes->component_axis = axes->count;
        }
        axes->last_is_unmarked = axis->kind == nrrdKindUnknown && !has_direction(axis);
        if (axes->count == 0)
            axes->first_is_unmarked = axes->last_is_unmarked;
        kept[axes->count] = axis;
        axes->size[axes->count++] = (int64_t)axis->size;
    }
    return true;
}

/* A space may have time too, and a 2-D image may lie in a 3-D one. */
static bool space_is_filled(Reader *r, const Nrrd *nrrd, const FileAxes *axes)
{
    const int spatial = axes->count - (axes->component_axis != NO_AXIS), dim = (int)nrrd->spaceDim;
    const bool is_unsettled = axes->component_axis == NO_AXIS && axes->first_is_unmarked;
    return dim == 0 || spatial == dim || (is_unsettled && spatial == dim + 1) ||
           (spatial == dim - 1 &&
            (spatial == MAX_DIM || (spatial == 2 && r->type->image_dim != MAX_DIM))) ||
           reader_fail(
               r, "its space has dimension %d, but %d of its axes are spatial; they must agree",
               dim, spatial);
}

static ImageSpace space_of(const Nrrd *nrrd)
{
    switch (nrrd->space) {
    case nrrdSpaceRightAnteriorSuperior:
    case nrrdSpaceRightAnteriorSuperiorTime: return SPACE_RAS;
    case nrrdSpaceLeftAnteriorSuperior:
    case nrrdSpaceLeftAnteriorSuperiorTime: return SPACE_LAS;
    case nrrdSpaceLeftPosteriorSuperior:
    case nrrdSpaceLeftPosteriorSuperiorTime: return SPACE_LPS;
    default: return SPACE_UNNAMED;
    }
}

static void warn_of_unused_bounds(Reader *r, const NrrdAxisInfo *const *spatial, int count)
{
    for (int a = 0; a < count; a++) {
        if (fabs(spatial[a]->min) > 0 || !isnan(spatial[a]->max)) {
            reader_warn(
                r, "its `axis mins` or `axis maxs` do not place it, as they do only when every "
                   "spatial axis has both and there is no `space`");
            return;
        }
    }
}

static bool place_in_space(Reader *r, const Nrrd *nrrd, const NrrdAxisInfo *const *spatial,
                           int count)
{
    Affine affine = AFFINE_IDENTITY;
    if (count < MAX_DIM && nrrd->spaceDim == MAX_DIM) {
        r->flat_axis = count;
        affine.m[count][count] = 0; /* so that it gets the plane's normal */
    }
    for (unsigned world = 0; world < nrrd->spaceDim && world < MAX_DIM; world++) {
        affine.m[world][MAX_DIM] = isnan(nrrd->spaceOrigin[world]) ? 0 : nrrd->spaceOrigin[world];
        for (int a = 0; a < count; a++)
            affine.m[world][a] = has_direction(spatial[a]) ? spatial[a]->spaceDirection[world]
                                 : isnan(spatial[a]->spacing)
                                     ? affine.m[world][a]
                                     : affine.m[world][a] * spatial[a]->spacing;
    }
    warn_of_unused_bounds(r, spatial, count);
    r->image.placement.unnamed = UNNAMED_AS_LPS;
    return reader_place(r, &affine, space_of(nrrd));
}

static bool place_along_axes(Reader *r, const NrrdAxisInfo *const *spatial)
{
    RtImage *image = &r->image;
    bool bounded = true;
    for (int a = 0; a < image->dim; a++)
        bounded &= !isnan(spatial[a]->min) && !isnan(spatial[a]->max);
    for (int a = 0; a < image->dim; a++) {
        const NrrdAxisInfo *axis = spatial[a];
        const bool on_nodes = axis->center == nrrdCenterNode;
        if (bounded) {
            const double steps = (double)(axis->size - on_nodes);
            image->axes[a][a] = steps > 0 ? (axis->max - axis->min) / steps : 1;
            image->origin[a] = axis->min + (on_nodes ? 0 : image->axes[a][a] / 2);
        } else if (!isnan(axis->spacing)) {
            image->axes[a][a] = axis->spacing;
        }
        if (image->origin[a] != 0 || image->axes[a][a] < 0)
            image->placement.unnamed = UNNAMED_AS_LPS;
    }
    if (!bounded)
        warn_of_unused_bounds(r, spatial, image->dim);
    return reader_orient(r);
}

/* A frame that is not known is NaN, which differs from nothing. */
static bool has_turned_frame(const Nrrd *nrrd)
{
    for (int i = 0; i < NRRD_SPACE_DIM_MAX; i++)
        for (int j = 0; j < NRRD_SPACE_DIM_MAX; j++)
            if (fabs(nrrd->measurementFrame[i][j] - (i == j)) > 0)
                return true;
    return false;
}

static void remove_axis(const NrrdAxisInfo **axes, int axis)
{
    for (int i = axis; i != NO_AXIS && i + 1 < NRRD_DIM_MAX; i++)
        axes[i] = axes[i + 1];
}

bool nrrd_normalise(Reader *r, const Nrrd *nrrd)
{
    SampleType type = SAMPLE_I8;
    while (nrrd_types[type].code != nrrd->type)
        if (type++ == SAMPLE_F64)
            return reader_fail(r, "its samples are not numbers, but of the type `%s`",
                               airEnumStr(nrrdType, nrrd->type));

    FileAxes axes = {.component_axis = NO_AXIS, .has_space = nrrd->spaceDim > 0};
    const NrrdAxisInfo *kept[NRRD_DIM_MAX] = {0};
    if (!list_axes(r, nrrd, &axes, kept))
        return false;
    if (r->as_sequence)
        return reader_fit(r, &axes, type);
    const int marked = axes.component_axis;
    const int spatial = axes.count - (marked != NO_AXIS);
    axes.first_is_unmarked &= !axes.has_space || spatial == (int)nrrd->spaceDim + 1;
    axes.may_be_slice = spatial == MAX_DIM && r->type->image_dim == 2 &&
                        (!axes.has_space || nrrd->spaceDim == MAX_DIM);
    if (!space_is_filled(r, nrrd, &axes) || !reader_fit(r, &axes, type))
        return false;

    remove_axis(kept, marked != NO_AXIS ? marked : axes.component_axis);
    if (r->image.components > 1 && has_turned_frame(nrrd))
        reader_warn(r, "input data measurement frame lost: components are used as stored");
    if (axes.has_space)
        return place_in_space(r, nrrd, kept, r->image.dim + (r->flat_axis != NO_AXIS));
    remove_axis(kept, r->flat_axis);
    return place_along_axes(r, kept);
}
