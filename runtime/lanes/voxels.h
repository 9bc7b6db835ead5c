/* runtime/lanes/voxels.h: an image's samples by their indices, wherever each lane's lie. */
#ifndef RUNTIME_LANES_VOXELS_H
#define RUNTIME_LANES_VOXELS_H

#include "runtime/lanes/packets.h"

/* What the compiler knows of `img[i, j, k]`. */
typedef struct {
    int dim;
    Border border;
    int line;
} VoxelShape;

static inline real real_voxel(RtWorker *w, image im, VoxelShape shape, integer i, integer j,
                              integer k, integer component, real fill)
{
    const int64_t at[] = {i, j, k};
    if (!im)
        return 0;
    if (shape.border == BORDER_NONE && !image_has_voxel(im, at))
        rt_probed_outside(w, shape.line);
    return (real)image_voxel(im, shape.border, (int)component, at, fill);
}

OUT_OF_LINE vreal voxels_by_lane(RtWorker *w, image im, VoxelShape shape, Lanes lanes, vinteger i,
                                 vinteger j, vinteger k, vinteger component, vreal fill)
{
    FOR_LANES (lane, lanes)
        fill[lane] =
            real_voxel(w, im, shape, i[lane], j[lane], k[lane], component[lane], fill[lane]);
    return fill;
}

/* What the border control makes of an index that is no more than the image's size outside it. */
INLINE vinteger fold_index(Border border, vinteger i, integer size)
{
    const vflag low = vinteger_less(i, 0), high = vinteger_less_equal(size, i);
    if (border == BORDER_CLAMP)
        return vinteger_select(low, vinteger_splat(0),
                               vinteger_select(high, vinteger_splat(size - 1), i));
    if (border == BORDER_MIRROR)
        return vinteger_select(low, -1 - i, vinteger_select(high, (size - i) + (size - 1), i));
    if (border == BORDER_WRAP)
        return vinteger_select(low, i + size, vinteger_select(high, i - size, i));
    return i;
}

#define LANE_BYTES(lane) (size_t)(uint32_t) places[lane] * bytes
#define LANE_DOUBLE(lane) ((const double *)im->samples)[(uint32_t)places[lane]]

/* Of any type but the 64-bit ints. */
INLINE vreal gather_samples(image im, vword places)
{
    if (im->type == SAMPLE_F64)
        return CONVERT(((vdouble){EACH_LANE(LANE_DOUBLE)}), vreal);
    const size_t bytes = (size_t)sample_bytes(im->type);
    const vunsigned words =
        (vunsigned)words_1(im->samples, (size_t[]){EACH_LANE(LANE_BYTES)}).word[0];
    if (im->type == SAMPLE_F32)
        return CONVERT((VECTOR_OF(float))words, vreal);
    const int spare = 32 - 8 * (int)bytes;
    if (im->type == SAMPLE_U8 || im->type == SAMPLE_U16 || im->type == SAMPLE_U32)
        return CONVERT(words << spare >> spare, vreal);
    return CONVERT((vword)(words << spare) >> spare, vreal);
}

BULKY vreal vreal_voxel(RtWorker *w, image im, VoxelShape shape, vflag live, vinteger i, vinteger j,
                        vinteger k, vinteger component, vreal fill)
{
    if (im && image_sample_count(im) <= INT32_MAX && im->type != SAMPLE_I64 &&
        im->type != SAMPLE_U64) {
        const vinteger at[] = {i, j, k};
        vflag inside = live;
        vinteger place = vinteger_splat(0);
        UNROLLED
        for (int axis = shape.dim - 1; axis >= 0; axis--) {
            const integer size = (integer)im->size[axis];
            const vinteger index = fold_index(shape.border, at[axis], size);
            inside &= INDEX_FITS(index, size);
            place = place * size + index;
        }
        place = (place * im->components + component) & CONVERT(inside, vinteger);
        if (shape.border == BORDER_CONSTANT || __builtin_expect(vflag_all(live, inside), 1))
            return vreal_select(inside, gather_samples(im, CONVERT(place, vword)), fill);
    }
    return voxels_by_lane(w, im, shape, vflag_lanes(live), i, j, k, component, fill);
}

#endif
