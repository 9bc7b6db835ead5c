/* runtime/image/placement.h: what a file says of an image's place, besides its origin and axes.
 *
 * No program can see this. It travels with a grid to the writers, so that a result overlays its
 * source in other tools. All zero is right for an image that came from no file. */
#ifndef RUNTIME_IMAGE_PLACEMENT_H
#define RUNTIME_IMAGE_PLACEMENT_H

#include "runtime/base/terms.h"

typedef struct RtImage RtImage;

typedef enum { SPACE_UNNAMED, SPACE_RAS, SPACE_LAS, SPACE_LPS } ImageSpace;

typedef struct {
    double m[MAX_DIM][MAX_DIM + 1]; /* [world][axis], with the origin at [world][MAX_DIM] */
} Affine;

#define AFFINE_IDENTITY ((Affine){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}})

/* What becomes of an image that names no space, in a format that must name one. */
typedef enum {
    UNNAMED_AS_IS,   /* its numbers are written as they are */
    UNNAMED_AS_LPS,  /* its file gave it an origin or directions, which ITK takes to be in LPS */
    UNNAMED_NOWHERE, /* its file gave it steps at most */
} UnnamedSpace;

/* The fields of a NIfTI header. Tools choose among them differently, so they are kept whole. */
typedef struct {
    int qform_code, sform_code, xyzt_units;
    double pixdim[5], quaternion[3], shift[3], sform[3][4], time_offset;
    bool qform_is_rival; /* ITK would choose it, and it differs from the sform */
} NiftiPlacement;

typedef struct {
    UnnamedSpace unnamed;
    double unit;     /* of length, in millimetres; 0 if the file states none */
    int64_t volumes; /* how many, if the file held its components as a series; otherwise 0 */

    /* A 2-D image is a slice if it is tilted, or if its file was a volume one sample thick. */
    bool is_slice, is_volume;
    int flat_axis; /* the volume's axis of size 1 */
    Affine volume; /* in LPS */

    bool is_nifti;
    NiftiPlacement nifti;
} Placement;

/* What a new grid shares with an image in the same world. */
Placement placement_of_grid(const Placement *other);

/* Sets the axes and the origin of an image that has its dimension and space. A 2-D image leaves out
 * the column `flat_axis`, or if that is negative the last. One that is tilted keeps its lengths and
 * angles, in a plane of its own. */
void image_place(RtImage *image, const Affine *affine, int flat_axis);

/* 1 or -1: what a coordinate is multiplied by to go from one space to another. */
double space_sign(ImageSpace from, ImageSpace to, int world);

/* Its space, or the one that other tools would take it to be in. */
ImageSpace image_assumed_space(const RtImage *image);

/* From a coordinate in the world of `image`, which may be NULL, to millimetres in RAS. */
double image_scale_to_ras(const RtImage *image, int world);

/* A unit of length is its millimetres. Unknown ones are 0 and NULL. */
double unit_named(const char *name);
const char *unit_name(double millimetres);

#endif
