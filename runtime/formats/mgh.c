/* runtime/formats/mgh.c: FreeSurfer's volumes, .mgh and the gzipped .mgz. */
#include "runtime/formats/format.h"

#include <string.h>

enum { HEADER_BYTES = 284 };

/* The header starts with these, in big-endian order, and has 16 bits between them that say if the
 * second is meant. */
typedef struct {
    int32_t version, size[4], type, degrees_of_freedom;
} Shape;

typedef struct {
    float step[3], directions[3][3], centre[3];
} Place;

static bool recognises(const Reader *r, Stream *file)
{
    (void)r;
    const uint8_t *start;
    return stream_peek(file, 4, &start) >= 4 && memcmp(start, "\0\0\0\1", 4) == 0;
}

static bool find_sample_type(Reader *r, int32_t code, SampleType *type)
{
    switch (code) {
    case 0: *type = SAMPLE_U8; return true;
    case 1: *type = SAMPLE_I32; return true;
    case 3: *type = SAMPLE_F32; return true;
    case 4: *type = SAMPLE_I16; return true;
    case 10: *type = SAMPLE_U16; return true;
    default: return reader_fail(r, "is corrupt, or no MGH volume: its type is %d", code);
    }
}

/* The header gives the place of the index N/2. */
static Affine find_affine(const Shape *shape, const Place *place)
{
    Affine affine;
    for (int world = 0; world < MAX_DIM; world++) {
        affine.m[world][MAX_DIM] = place->centre[world];
        for (int axis = 0; axis < MAX_DIM; axis++) {
            affine.m[world][axis] = (double)place->directions[axis][world] * place->step[axis];
            affine.m[world][MAX_DIM] -= affine.m[world][axis] * shape->size[axis] / 2;
        }
    }
    return affine;
}

static bool read_mgh(Reader *r, Stream *file)
{
    char bytes[HEADER_BYTES];
    const size_t got = stream_read(file, bytes, sizeof bytes);
    if (got < sizeof bytes)
        return reader_fail(r, "is truncated: an MGH header has %zu bytes, but there are %zu",
                           sizeof bytes, got);
    Shape shape;
    Place place;
    const char *is_placed = bytes + sizeof shape;
    memcpy(&shape, bytes, sizeof shape);
    memcpy(&place, is_placed + 2, sizeof place);
    r->swapped = !machine_is_big_endian();
    if (r->swapped) {
        swap_bytes(&shape, 4, sizeof shape / 4);
        swap_bytes(&place, 4, sizeof place / 4);
    }
    if (!is_placed[0] && !is_placed[1])
        place = (Place){.step = {1, 1, 1}, .directions = {{-1, 0, 0}, {0, 0, 1}, {0, -1, 0}}};

    const FileAxes axes = {
        4, {shape.size[0], shape.size[1], shape.size[2], shape.size[3]}, .bundle = 1};
    const Affine affine = find_affine(&shape, &place);
    SampleType type;
    r->has_footer = true;
    r->image.placement.unit = 1;
    return find_sample_type(r, shape.type, &type) && reader_fit_volumes(r, axes, MAX_DIM, type) &&
           reader_place(r, &affine, SPACE_RAS) && (r->header_only || reader_take_all(r, file, 0));
}

const Format mgh_format = {.recognises = recognises, .read = read_mgh};
