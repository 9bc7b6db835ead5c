/* runtime/lanes/patches.h: what a stage reads of an image, found for a whole tile at once.
 *
 * Where a step of the grid is a whole number of an image's samples, every probe has the same
 * weights, so a kernel is applied an axis at a time to whole rows. The code is precompiled and
 * serves every sample type; a stage's own loop then only loads reals. */
#ifndef RUNTIME_LANES_PATCHES_H
#define RUNTIME_LANES_PATCHES_H

#include "runtime/lanes/probe_any.h"

/* Memory that the next tile will want, with `bytes` for each of its samples. The stage's loop asks
 * for it as it goes, so that it comes while there is arithmetic to do. */
typedef struct {
    const void *start;
    ptrdiff_t bytes;
} Forecast;

#define prefetch_forecast(forecast, place) \
    __builtin_prefetch((const char *)(forecast).start + (forecast).bytes * (place), 0, 2)

/* A real for each sample of a tile, with `pitch` to a row. A packet may be loaded from any. */
typedef struct {
    const real *values;
    ptrdiff_t pitch;
    bool strays;        /* some lie outside the image */
    int from[2], to[2]; /* the columns and the rows that lie inside */
    Forecast next;
} Patch;

/* What the compiler knows of the patches that one call makes. */
typedef struct {
    int dim, count;
    const RtProbe *leaves; /* they share their kernel and border control */
    int buffer; /* they may use this of the tile's buffers, and the `count` - 1 after it */
} PatchPlan;

/* The tile's buffers below this are for what is needed only while a patch is made. */
enum { FIRST_PATCH_BUFFER = 5 };

/* One coordinate of a position in index space, which is affine over the tile. */
typedef struct {
    real first;       /* at the tile's first sample */
    real along, down; /* what it gains with each column and each row */
    real rounding;    /* how far the stage's own arithmetic could be from this; or NaN */
} Course;

#define rt_patch_probes FOR_THIS_CPU(rt_patch_probes)
#define rt_patch_voxels FOR_THIS_CPU(rt_patch_voxels)

/* A patch for each leaf, with no gaps between its rows. False if the steps do not allow it. */
bool rt_patch_probes(RtWorker *w, const RtTile *tile, image im, const PatchPlan *plan,
                     const Course *courses, real fill, Patch *patches);

/* The samples from `first` on, at these `steps` along x and y, for `more` columns and rows than the
 * tile has. If there are no more, there are no gaps between its rows. */
Patch rt_patch_voxels(RtWorker *w, const RtTile *tile, image im, const PatchPlan *plan,
                      const int64_t *first, const int64_t *steps, const int *more, real fill);

/* Keeps in `lowest` the least line on which a live lane has read outside its image. */
INLINE void note_strays(int *lowest, int line, const Patch *patch, vflag live, vword column,
                        vword row)
{
    if (__builtin_expect(!patch->strays, 1))
        return;
    const vword inside = (column >= patch->from[0]) & (column < patch->to[0]) &
                         (row >= patch->from[1]) & (row < patch->to[1]);
    if (!vflag_all(live, CONVERT(inside, vflag)) && (!*lowest || line < *lowest))
        *lowest = line;
}

#endif
