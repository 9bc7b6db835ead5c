/* runtime/formats/trk.c: TrackVis's tracts. Their points are in millimetres along the axes of an
 * image, from the corner of its first voxel, and the header places that image in RAS. */
#include "runtime/files/figures.h"
#include "runtime/formats/format.h"

#include <nifti2_io.h>

typedef struct {
    char magic[6];
    int16_t size[3];
    float step[3];
    char unused[416];
    float to_ras[4][4];
    char reserved[444], voxel_order[4], unused_too[36];
    int32_t count, version, header_bytes;
} Header;

_Static_assert(sizeof(Header) == 1000, "the format's own size");

/* The direction that each axis lies nearest to. Readers flip the points if they find otherwise, so
 * this follows nibabel: the nearest rotation, and then each axis in turn. */
static void name_directions(Header *h)
{
    nifti_dmat33 directions;
    for (int world = 0; world < MAX_DIM; world++)
        for (int axis = 0; axis < MAX_DIM; axis++)
            directions.m[world][axis] = h->to_ras[world][axis] / h->step[axis];
    nifti_dmat33 rotation = nifti_dmat33_polar(directions);
    for (int axis = 0; axis < MAX_DIM; axis++) {
        int best = 0;
        for (int world = 1; world < MAX_DIM; world++)
            if (fabs(rotation.m[world][axis]) > fabs(rotation.m[best][axis]))
                best = world;
        h->voxel_order[axis] = (rotation.m[best][axis] < 0 ? "LPI" : "RAS")[best];
        memset(rotation.m[best], 0, sizeof rotation.m[best]);
    }
}

/* With no volume to refer to, the voxels are the world's own millimetres. */
static Header describe(const Writer *w, nifti_dmat44 *to_index)
{
    const RtImage *image = w->style->like ? w->style->like : w->style->reference;
    const bool has_volume = image && image->dim == MAX_DIM;
    Header h = {.magic = "TRACK", .to_ras[3][3] = 1, .version = 2, .header_bytes = sizeof h};
    nifti_dmat44 to_ras = {.m[3][3] = 1};
    for (int world = 0; world < MAX_DIM; world++) {
        const double scale = image_scale_to_ras(image, world);
        for (int axis = 0; axis < MAX_DIM; axis++)
            h.to_ras[world][axis] = has_volume ? scale * image->axes[world][axis] : world == axis;
        h.to_ras[world][MAX_DIM] = has_volume ? scale * image->origin[world] : 0;
        for (int column = 0; column <= MAX_DIM; column++)
            to_ras.m[world][column] = h.to_ras[world][column];
    }
    for (int axis = 0; axis < MAX_DIM; axis++) {
        h.size[axis] = has_volume ? (int16_t)fmin((double)image->size[axis], INT16_MAX) : 1;
        h.step[axis] = hypot(hypot(to_ras.m[0][axis], to_ras.m[1][axis]), to_ras.m[2][axis]);
    }
    name_directions(&h);
    h.count = (int32_t)filled_line_count(w->array);
    *to_index = nifti_dmat44_inverse(to_ras);
    return h;
}

static bool write_trk(const Writer *w, FILE *to)
{
    if (!check_tracts(w))
        return false;
    nifti_dmat44 to_index;
    const Header h = describe(w, &to_index);
    fwrite(&h, sizeof h, 1, to);
    for (int64_t i = 0, lines = line_count(w->array); i < lines; i++) {
        const Line line = line_at(w->array, i);
        if (line.count > 0)
            put_number(to, line.count, SAMPLE_I32, machine_is_big_endian());
        for (int64_t at = 0; at < line.count; at++) {
            const Point p = point_in_ras(w, line.first + at);
            for (int axis = 0; axis < MAX_DIM; axis++) {
                const double *row = to_index.m[axis];
                const double index =
                    row[0] * p.at[0] + row[1] * p.at[1] + row[2] * p.at[2] + row[3];
                put_number(to, (index + 0.5) * h.step[axis], SAMPLE_F32, machine_is_big_endian());
            }
        }
    }
    return true;
}

const Format trk_format = {
    .extensions = {".trk"},
    .write = write_trk,
    .suits = holds_lines,
    .needs = "tracts are sequences of positions, such as a `vec3[]` for each strand",
    .holds_sequences = true,
    .may_be_empty = true,
};
