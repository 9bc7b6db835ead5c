/* runtime/image/placement.h: what a file says of an image's place, besides its origin and axes.
 *
 * No program can see this. It travels with a grid to the writers, so that a result overlays its
 * source in other tools. All zero is right for an image that came from no file. */
#ifndef RUNTIME_IMAGE_PLACEMENT_H
#define RUNTIME_IMAGE_PLACEMENT_H

#include "runtime/base/terms.h"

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
} NiftiPlacement;

typedef struct {
    UnnamedSpace unnamed;
    double unit;     /* of length, in millimetres; 0 if the file states none */
    int64_t volumes; /* how many, if the file held its components as a series; otherwise 0 */

    /* Where a 2-D image lies, if its file placed it in three dimensions. */
    bool is_slice, is_volume;            /* the second, if the file had a third axis of size 1 */
    int flat_axis;                       /* which axis that is */
    double volume[MAX_DIM][MAX_DIM + 1]; /* [world][axis] and then the origin, in LPS */

    bool is_nifti;
    NiftiPlacement nifti;
} Placement;

#endif
