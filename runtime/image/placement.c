/* runtime/image/placement.c: slices in volumes, units of length, and the spaces that files want. */
#include "runtime/image/image.h"

#include <math.h>
#include <string.h>

static const struct {
    double millimetres;
    const char *names[9];
} units[] = {
    {1e3, {"m", "meter", "metre"}},
    {25.4, {"in", "inch"}},
    {10, {"cm"}},
    {1, {"mm", "millimeter", "millimetre"}},
    {1e-3, {"um", "\u00b5m", "\u03bcm", "\\u00B5m", "&#181;m", "micron", "microns", "micrometer"}},
    {1e-6, {"nm", "nanometer"}},
};

enum { UNIT_COUNT = sizeof units / sizeof *units };

double unit_named(const char *name)
{
    for (int i = 0; i < UNIT_COUNT; i++)
        for (const char *const *known = units[i].names; *known; known++)
            if (strcasecmp(name, *known) == 0)
                return units[i].millimetres;
    return 0;
}

const char *unit_name(double millimetres)
{
    for (int i = 0; i < UNIT_COUNT; i++)
        if (units[i].millimetres == millimetres)
            return units[i].names[0];
    return NULL;
}

double space_sign(ImageSpace from, ImageSpace to, int world)
{
    if (from == SPACE_UNNAMED || to == SPACE_UNNAMED || world == 2)
        return 1;
    const ImageSpace odd_one = world == 0 ? SPACE_RAS : SPACE_LPS;
    return (from == odd_one) == (to == odd_one) ? 1 : -1;
}

ImageSpace image_assumed_space(const RtImage *image)
{
    return image->space == SPACE_UNNAMED && image->placement.unnamed == UNNAMED_AS_LPS
               ? SPACE_LPS
               : image->space;
}

double image_scale_to_ras(const RtImage *image, int world)
{
    if (!image)
        return 1;
    return space_sign(image_assumed_space(image), SPACE_RAS, world) *
           (image->placement.unit ? image->placement.unit : 1);
}

Placement placement_of_grid(const Placement *other)
{
    return (Placement){
        .unnamed = other->unnamed == UNNAMED_AS_LPS ? UNNAMED_AS_LPS : UNNAMED_AS_IS,
        .unit = other->unit,
        .nifti = {.sform_code = other->nifti.sform_code, .xyzt_units = other->nifti.xyzt_units},
    };
}

/* ---- Slices ---- */

static double dot_column(const double *vector, const Affine *affine, int column)
{
    return vector[0] * affine->m[0][column] + vector[1] * affine->m[1][column] +
           vector[2] * affine->m[2][column];
}

/* Scales it to the length 1, with a sign that makes its component `forward` positive. */
static void normalise(double *v, int forward)
{
    const double length = copysign(hypot(hypot(v[0], v[1]), v[2]), v[forward] + 0.0);
    for (int i = 0; i < MAX_DIM; i++)
        v[i] = length != 0 ? v[i] / length : i == forward;
}

/* The world's axes, turned as little as will bring x and y into the plane of these columns. */
static void frame_plane(double frame[MAX_DIM][MAX_DIM], const Affine *affine, const int *columns)
{
    double *n = frame[2];
    for (int i = 0; i < MAX_DIM; i++) {
        const double *next = affine->m[(i + 1) % MAX_DIM], *last = affine->m[(i + 2) % MAX_DIM];
        n[i] = next[columns[0]] * last[columns[1]] - last[columns[0]] * next[columns[1]];
    }
    normalise(n, 2);
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++)
            frame[i][j] = (i == j) - n[i] * n[j] / (1 + n[2]);
        frame[i][2] = -n[i];
    }
}

static void remember_volume(RtImage *image, const Affine *affine, const double *normal)
{
    Placement *placement = &image->placement;
    const int flat = placement->flat_axis;
    const bool has_thickness = fabs(dot_column(normal, affine, flat)) > 0;
    placement->is_slice = placement->is_volume || hypot(normal[0], normal[1]) > 1e-5;
    for (int world = 0; world < MAX_DIM; world++)
        for (int column = 0; column <= MAX_DIM; column++)
            placement->volume.m[world][column] =
                space_sign(image->space, SPACE_LPS, world) *
                (column != flat || has_thickness ? affine->m[world][column] : normal[world]);
}

void image_place(RtImage *image, const Affine *affine, int flat_axis)
{
    int columns[MAX_DIM] = {0, 1, 2};
    double frame[MAX_DIM][MAX_DIM] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    if (image->dim == 1) {
        for (int world = 0; world < MAX_DIM; world++)
            frame[0][world] = affine->m[world][0];
        normalise(frame[0], 0);
    } else if (image->dim == 2) {
        image->placement.is_volume = flat_axis >= 0;
        image->placement.flat_axis = flat_axis >= 0 ? flat_axis : 2;
        for (int axis = image->placement.flat_axis; axis < 2; axis++)
            columns[axis]++;
        frame_plane(frame, affine, columns);
        remember_volume(image, affine, frame[2]);
    }
    for (int world = 0; world < image->dim; world++) {
        for (int axis = 0; axis < image->dim; axis++)
            image->axes[world][axis] = dot_column(frame[world], affine, columns[axis]) + 0.0;
        image->origin[world] = dot_column(frame[world], affine, MAX_DIM) + 0.0; /* no -0 */
    }
}
