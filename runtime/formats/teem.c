/* runtime/formats/teem.c: to and from the `Nrrd` arrays that a library's clients hold. */
#include "runtime/formats/teem.h"
#include "runtime/formats/nrrd.h"

#include <stdlib.h>
#include <string.h>

static bool copy_nrrd(Reader *r, const Nrrd *nrrd)
{
    if (!nrrd || !nrrd->data || nrrd->dim < 1 || nrrd->dim > NRRD_DIM_MAX)
        return reader_fail(r, "the Nrrd holds no array");
    if (!nrrd_normalise(r, nrrd) || !reader_allocate(r))
        return false;
    memcpy(r->image.samples, nrrd->data, image_sample_count(&r->image) * sample_bytes(r->stored));
    return true;
}

RtImage *image_from_nrrd(const Nrrd *nrrd, const char *name, const RtType *type, FileReport *report)
{
    Reader r = {.name = name, .type = type, .report = report};
    return reader_finish_image(&r, copy_nrrd(&r, nrrd));
}

bool sequence_from_nrrd(const Nrrd *nrrd, const char *name, const RtType *type, SampleType item,
                        RtSequence *sequence, FileReport *report)
{
    Reader r = {.name = name, .type = type, .wanted = item, .as_sequence = true, .report = report};
    return reader_finish_sequence(&r, copy_nrrd(&r, nrrd), sequence);
}

bool output_to_nrrd(const OutputArray *array, const char *name, Nrrd *nrrd, FileReport *report)
{
    if (!nrrd)
        return report_fail(report, name, "no Nrrd was given");
    const size_t bytes = output_sample_count(array) * sample_bytes(array->type);
    if (bytes == 0) {
        nrrdEmpty(nrrd);
        return true;
    }
    /* As in Teem, memory of the right size is used again: clients may have pointers into it. */
    void *data = nrrd->data;
    if (data && nrrdElementNumber(nrrd) * nrrdElementSize(nrrd) == bytes)
        nrrd->data = NULL;
    else if (!(data = malloc(bytes)))
        return report_no_memory(report, name);
    nrrdEmpty(nrrd);
    nrrd->data = memcpy(data, array->data, bytes);
    nrrd->type = nrrd_types[array->type].code;
    nrrd->dim = array->axis_count;
    for (int axis = 0; axis < array->axis_count; axis++) {
        nrrd->axis[axis].size = array->size[axis];
        nrrd->axis[axis].kind = airEnumVal(nrrdKind, axis_kind_name(array->kind[axis]));
    }
    return true;
}

void place_nrrd(Nrrd *nrrd, const RtImage *grid)
{
    static const int spaces[] = {[SPACE_RAS] = nrrdSpaceRightAnteriorSuperior,
                                 [SPACE_LAS] = nrrdSpaceLeftAnteriorSuperior,
                                 [SPACE_LPS] = nrrdSpaceLeftPosteriorSuperior};
    nrrd->space = grid->dim == MAX_DIM ? spaces[grid->space] : nrrdSpaceUnknown;
    nrrd->spaceDim = grid->dim;
    NrrdAxisInfo *spatial = nrrd->axis + nrrd->dim - grid->dim;
    for (int world = 0; world < grid->dim; world++) {
        nrrd->spaceOrigin[world] = grid->origin[world];
        for (int axis = 0; axis < grid->dim; axis++)
            spatial[axis].spaceDirection[world] = grid->axes[world][axis];
    }
}
