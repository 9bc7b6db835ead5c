/* runtime/lanes/probe_any_body.h: rt_probe_any, which is compiled once for each real and CPU. */
#define INT_BITS 32
#define FETCHES_IN_LOOPS
#include "runtime/lanes/probe_common.h"
#include "runtime/lanes/probe_general.h"
#include "runtime/lanes/probe_tensor.h"

enum { SCRATCH_BYTES = 1 << 17 };

INLINE StencilShape shape_for(image im, StencilShape shape)
{
    shape.sample_bytes = im ? im->components * sample_bytes(im->type) : 0;
    return shape;
}

Grid rt_grid_of_any(image im, StencilShape shape)
{
    return grid_of(im, shape_for(im, shape));
}

/* The forms of the code. The first two have a version for each number of taps and of orders. */
typedef enum { FORM_SCALAR, FORM_TENSOR, FORM_GENERAL } Form;

INLINE Form form_for(image im, const ProbeGroup *group)
{
    if (!is_common_type(im->type) || group->shape.dim == 1 ||
        group->shape.border == BORDER_CONSTANT || group->degree != 2 * group->shape.support - 1 ||
        group->degree >= COMMON_TAPS)
        return FORM_GENERAL;
    if (im->components == 1)
        return group->order <= (group->degree == 1 ? 1 : COMMON_ORDER) ? FORM_SCALAR : FORM_GENERAL;
    return group->order <= TENSOR_ORDER && im->components <= MOST_TENSOR_COMPONENTS ? FORM_TENSOR
                                                                                    : FORM_GENERAL;
}

INLINE void probe_as(Form form, Results results, const Stencil *stencil, image im,
                     const ProbeGroup *group, const vreal *x, int taps, int orders)
{
    if (form == FORM_TENSOR)
        probe_tensor(results, stencil, im, group, x, taps, orders);
    else
        probe_common(results, stencil, im->type, group, x, taps, orders);
}

INLINE void probe_packet(RtWorker *w, image im, const Grid *grid, const ProbeGroup *group,
                         Lanes live, const vreal *x, Results results)
{
    char scratch[SCRATCH_BYTES + IMAGE_SLACK];
    const Stencil stencil = stencil_at(w, im, grid, shape_for(im, group->shape),
                                       vflag_from_lanes(live), x[0], x[1], x[2], scratch);
    const Form form = form_for(im, group);
    const bool tent = group->shape.support == 1;
    if (form == FORM_GENERAL) {
        const Stencil in_memory = stencil; /* so that the common case keeps its own in registers */
        probe_uncommon(results, &in_memory, im, group, x);
    } else if (tent && group->order == 0)
        probe_as(form, results, &stencil, im, group, x, 2, 1);
    else if (tent)
        probe_as(form, results, &stencil, im, group, x, 2, 2);
    else if (group->order == 0)
        probe_as(form, results, &stencil, im, group, x, COMMON_TAPS, 1);
    else if (group->order == 1)
        probe_as(form, results, &stencil, im, group, x, COMMON_TAPS, 2);
    else
        probe_common(results, &stencil, im->type, group, x, COMMON_TAPS, 3);
}

/* For samples so wide that a packet's stencils would not fit on the stack. */
OUT_OF_LINE void probe_by_lane(RtWorker *w, image im, const ProbeGroup *group, Lanes live,
                               const vreal *x, Results results)
{
    const int dim = group->shape.dim, order = group->order;
    RtProbe probe = {group->kernel, group->shape.border, group->first, {0}};
    for (int *d = probe.order; probe.component < group->first + group->count; probe.component++) {
        for (d[0] = 0; d[0] <= order; d[0]++) {
            for (d[1] = 0; d[1] <= (dim > 1 ? order - d[0] : 0); d[1]++) {
                for (d[2] = 0; d[2] <= (dim > 2 ? order - d[0] - d[1] : 0); d[2]++) {
                    vreal value = {0};
                    FOR_LANES (lane, live) {
                        const double at[] = {x[0][lane], x[1][lane], x[2][lane]};
                        value[lane] = real_probe(w, group->shape.line, im, probe, at, x[dim][lane]);
                    }
                    put(&results, value);
                }
            }
        }
    }
}

void rt_probe_any(RtWorker *w, image im, const Grid *grid, const ProbeGroup *group, Lanes live,
                  int width, const void *x, void *results)
{
    const int dim = group->shape.dim, taps = 2 * group->shape.support;
    const int operands = dim + (group->shape.border == BORDER_CONSTANT);
    const int64_t places = (int64_t)taps * (dim > 1 ? taps : 1) * (dim > 2 ? taps : 1);
    const bool fits =
        im && LANES * places * shape_for(im, group->shape).sample_bytes <= SCRATCH_BYTES;
    for (int first = 0; first < width; first += LANES) {
        const Lanes lanes = live >> first & ((1U << LANES) - 1);
        const Results part = {(real *)results + first, width};
        vreal at[MAX_DIM + 1];
        UNROLLED for (int i = 0; i <= MAX_DIM; i++) at[i] =
            UNALIGNED(vreal, (const real *)x + (i < operands ? i * width : 0) + first);
        if (lanes && fits)
            probe_packet(w, im, grid, group, lanes, at, part);
        else
            probe_by_lane(w, im, group, lanes, at, part);
    }
}
