/* runtime/lanes/probe_tensor.h: rt_probe_any for a vector or tensor image, a narrow kernel and no
 * more than first derivatives. Summing along x last lets one loop serve any number of components.
 */
#ifndef RUNTIME_LANES_PROBE_TENSOR_H
#define RUNTIME_LANES_PROBE_TENSOR_H

#include "runtime/lanes/columns.h"
#include "runtime/lanes/probe_common.h"

enum { TENSOR_ORDER = 1, MOST_TENSOR_COMPONENTS = 16 };

/* A stencil summed along y and z: a row with no derivative, and one with each of theirs. */
typedef struct {
    vreal plain[COMMON_TAPS * MOST_TENSOR_COMPONENTS];
    vreal by_y[COMMON_TAPS * MOST_TENSOR_COMPONENTS], by_z[COMMON_TAPS * MOST_TENSOR_COMPONENTS];
} Row;

/* What one plane adds to the row. */
typedef struct {
    const Stencil *stencil;
    int taps, orders, z;
    const Weights *along_y;
    vreal along_z[TENSOR_ORDER + 1];
} Plane;

INLINE void add_weighted(vreal *sum, const Plane *p, int order, vreal x)
{
    const vreal weight = p->along_z[order];
    *sum = p->z ? vreal_fma(x, weight, *sum) : x * weight;
}

INLINE void add_four(Row *row, const Plane *p, SampleType type, int first)
{
    vreal sums[TENSOR_ORDER + 1][4];
    UNROLLED for (int y = 0; y < p->taps; y++)
    {
        const Samples four = fetch_common(p->stencil, type, 4, y, p->z, first);
        UNROLLED for (int k = 0; k < 4; k++)
        {
            UNROLLED for (int j = 0; j < p->orders; j++) sums[j][k] =
                y ? vreal_fma(four.sample[k], p->along_y[j][y], sums[j][k])
                  : four.sample[k] * p->along_y[j][y];
        }
    }
    UNROLLED for (int k = 0; k < 4; k++)
    {
        add_weighted(&row->plain[first + k], p, 0, sums[0][k]);
        if (p->orders > 1) {
            add_weighted(&row->by_y[first + k], p, 0, sums[1][k]);
            add_weighted(&row->by_z[first + k], p, 1, sums[0][k]);
        }
    }
}

INLINE void add_plane(Row *row, const Plane *p, SampleType type, int places)
{
    int first = 0;
    for (; type == SAMPLE_F32 && p->orders == 1 && first + 8 <= places; first += 8) {
        const Columns eight = sum_columns(p->stencil, p->z, first, p->taps, p->along_y[0]);
        UNROLLED for (int k = 0; k < 8; k++)
            add_weighted(&row->plain[first + k], p, 0, eight.sum[k]);
    }
    for (; first < places; first += 4)
        add_four(row, p, type, first);
}

INLINE void put_along_x(Results *results, const vreal *row, int step, const vreal *weights,
                        int taps)
{
    vreal value;
    contract(&value, 1, row, 0, step, weights, taps);
    put(results, value);
}

INLINE void probe_tensor(Results results, const Stencil *stencil, image im, const ProbeGroup *group,
                         const vreal *x, int taps, int orders)
{
    const bool solid = group->shape.dim == MAX_DIM;
    const int components = im->components;
    Weights weights[MAX_DIM][TENSOR_ORDER + 1];
    UNROLLED for (int axis = 0; axis < MAX_DIM; axis++)
    {
        if (axis < 2 || solid)
            find_common_weights(weights[axis], group, taps, orders, x[axis]);
    }
    Row row;
    for (int z = 0; z < (solid ? taps : 1); z++) {
        Plane plane = {stencil, taps, orders, z, weights[1], {vreal_splat(1)}};
        UNROLLED for (int order = 0; solid && order < orders; order++) plane.along_z[order] =
            weights[2][order][z];
#define ADD_PLANE_AS(type) add_plane(&row, &plane, type, (taps * components))
        FOR_COMMON_TYPE(im->type, ADD_PLANE_AS);
    }
    for (int c = group->first; c < group->first + group->count; c++) {
        put_along_x(&results, row.plain + c, components, weights[0][0], taps);
        if (orders == 1)
            continue;
        if (solid)
            put_along_x(&results, row.by_z + c, components, weights[0][0], taps);
        put_along_x(&results, row.by_y + c, components, weights[0][0], taps);
        put_along_x(&results, row.plain + c, components, weights[0][1], taps);
    }
}

#endif
