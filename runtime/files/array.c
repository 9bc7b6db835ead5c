/* runtime/files/array.c: an image from a client's array. */
#include "runtime/files/array.h"
#include "runtime/files/reader.h"

#include <string.h>

static char *copy_row(char *to, const char *from, const ImageArray *array)
{
    const int64_t bytes = sample_bytes(array->type), sample = bytes * array->components;
    const bool together = array->components == 1 || array->component_stride == bytes;
    if (together && array->stride[0] == sample)
        return mempcpy(to, from, sample * array->size[0]);
    for (int64_t c = 0; c < array->components; c++)
        samples_copy(to + c * bytes, sample, from + c * array->component_stride, array->stride[0],
                     bytes, array->size[0]);
    return to + sample * array->size[0];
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
    image->space = array->space;
    for (int world = 0; world < array->dim; world++) {
        memcpy(image->axes[world], array->affine[world], array->dim * sizeof(double));
        image->origin[world] = array->affine[world][MAX_DIM];
    }
    if (!reader_orient(r) || !reader_allocate(r))
        return false;
    char *to = image->samples;
    for (int64_t k = 0; k < image->size[2]; k++)
        for (int64_t j = 0; j < image->size[1]; j++)
            to = copy_row(
                to, (const char *)array->data + k * array->stride[2] + j * array->stride[1], array);
    return true;
}

RtImage *image_from_array(const ImageArray *array, const char *name, const RtType *type,
                          FileReport *report)
{
    Reader r = {.name = name, .type = type, .report = report};
    return reader_finish_image(&r, read_array(&r, array));
}
