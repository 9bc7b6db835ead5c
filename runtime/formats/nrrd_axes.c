/* runtime/formats/nrrd_axes.c: which axes of a NRRD array lie in space, and where. */
#include "runtime/formats/nrrd.h"

#include <math.h>

static bool has_direction(const NrrdAxisInfo *axis)
{
    return !isnan(axis->spaceDirection[0]);
}

static bool is_spatial(const Nrrd *nrrd, const NrrdAxisInfo *axis)
{
    if (axis->kind != nrrdKindUnknown && !nrrdKindIsDomain(axis->kind))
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
        if (!r->as_sequence && !is_spatial(nrrd, axis)) {
            if (axis->size == 1)
                continue;
            if (axes->component_axis != NO_AXIS)
                return reader_fail(
                    r, "does not fit %s: by its `kinds` it has more than one axis of components",
                    r->type->spelling);
            axes->component_axis = axes->count;
        }
        if (axes->count == 0)
            axes->first_is_unmarked = axis->kind == nrrdKindUnknown && !has_direction(axis);
        kept[axes->count] = axis;
        axes->size[axes->count++] = (int64_t)axis->size;
    }
    return true;
}

static bool space_is_filled(Reader *r, const Nrrd *nrrd, int spatial)
{
    return nrrd->spaceDim == 0 || spatial == (int)nrrd->spaceDim ||
           reader_fail(
               r, "its space has dimension %u, but %d of its axes are spatial; they must agree",
               nrrd->spaceDim, spatial);
}

static void place_in_space(RtImage *image, const Nrrd *nrrd, const NrrdAxisInfo *const *spatial)
{
    image->space = nrrd->space == nrrdSpaceRightAnteriorSuperior   ? SPACE_RAS
                   : nrrd->space == nrrdSpaceLeftAnteriorSuperior  ? SPACE_LAS
                   : nrrd->space == nrrdSpaceLeftPosteriorSuperior ? SPACE_LPS
                                                                   : SPACE_UNNAMED;
    for (int world = 0; world < image->dim; world++) {
        image->origin[world] = isnan(nrrd->spaceOrigin[world]) ? 0 : nrrd->spaceOrigin[world];
        for (int a = 0; a < image->dim; a++)
            if (has_direction(spatial[a]))
                image->axes[world][a] = spatial[a]->spaceDirection[world];
    }
}

static void place_along_axes(RtImage *image, const NrrdAxisInfo *const *spatial)
{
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
    }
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
    if (axes.has_space && axes.first_is_unmarked && axes.component_axis == NO_AXIS &&
        axes.count == (int)nrrd->spaceDim + 1)
        axes.component_axis = 0;
    axes.first_is_unmarked &= !axes.has_space;
    if (!space_is_filled(r, nrrd, axes.count - (axes.component_axis != NO_AXIS)) ||
        !reader_fit(r, &axes, type))
        return false;

    for (int i = axes.component_axis; i != NO_AXIS && i + 1 < axes.count; i++)
        kept[i] = kept[i + 1];
    if (axes.has_space)
        place_in_space(&r->image, nrrd, kept);
    else
        place_along_axes(&r->image, kept);
    if (!isnan(nrrd->measurementFrame[0][0]))
        report_warn(r->report, r->name,
                    "input data measurement frame lost: components are used as stored");
    return reader_orient(r);
}
