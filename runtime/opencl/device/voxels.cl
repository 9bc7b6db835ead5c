/* runtime/opencl/device/voxels.cl: samples by their indices, and windows of them in local memory. */

/* Where a sample's first component lies, or BEYOND. An index may be any integer. */
INLINE Offset find_voxel(RtWorker *w, image im, int dim, int components, Border border, int line,
                         integer i, integer j, integer k)
{
    const integer index[] = {i, j, k};
    Offset place = 0, stride = components;
    bool beyond = false;
#pragma unroll
    for (int axis = 0; axis < MAX_DIM; axis++) {
        if (axis >= dim)
            continue;
        const Offset size = image_size(im, axis);
        const integer n = index[axis];
        const bool outside = n < 0 || n >= size;
        const Offset near = !outside                 ? n
                            : border_repeats(border) ? n % period_of(border, size)
                            : n < 0                  ? 0
                                                     : size - 1;
        if (outside && border == BORDER_NONE)
            note_outside(w, line);
        beyond |= outside && border == BORDER_CONSTANT;
        place += stride * (outside ? border_index(near, border, size) : near);
        stride *= size;
    }
    return beyond ? BEYOND : place;
}

#define VOXEL(im, place) ((im) ? any_sample(w->samples[im], sample_types[im], place) : 0)

/* A window holds one component of the samples round a tile, from `low` before it. The reader sees
 * to the warning for BORDER_NONE and to the fill of BORDER_CONSTANT. */
INLINE void fill_window(RtWorker *w, local real *window, const uint *first, image im, int dim,
                        int components, int component, Border border, const int *low,
                        const int *extent)
{
    for (int n = get_local_id(0); n < extent[0] * extent[1] * extent[2]; n += GROUP_SIZE) {
        const Offset place = find_voxel(
            w, im, dim, components, border_repeats(border) ? border : BORDER_CLAMP, 0,
            (wrapping)first[0] + low[0] + n % extent[0],
            (wrapping)first[1] + low[1] + n / extent[0] % extent[1],
            (wrapping)first[2] + low[2] + n / (extent[0] * extent[1]));
        window[n] = any_sample(w->samples[im], sample_types[im], place + component);
    }
}

/* Where the tile's n-th sample lies in a window so wide and so high, if `low` is 0. */
INLINE int window_place(uint n, int dim, int width, int height)
{
    const uint across = box_side(dim, 0), down = box_side(dim, 1);
    return n % across + width * (n / across % down + height * (n / (across * down)));
}
