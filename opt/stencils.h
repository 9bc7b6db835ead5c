/* opt/stencils.h: which probes read the same samples. Such probes are later expanded together, and
 * one in a nested block uses the samples that one in an enclosing block has fetched. */
#ifndef OPT_STENCILS_H
#define OPT_STENCILS_H

#include "simple/edit.h"

/* A table key. It has no padding. */
typedef struct {
    int image, kernel, border, interior;
    int position[MAX_DIM];
} StencilKey;

/* Of a PROBE or an INSIDE. */
static inline StencilKey stencil_key(const Inst *inst)
{
    const ProbeInfo *probe = &inst->attr.probe;
    StencilKey key = {.image = ir_resolve(inst_arg(inst, 0))->id,
                      .kernel = (int)probe->leaf.kernel,
                      .border = (int)probe->leaf.border,
                      .interior = probe->interior};
    for (int axis = 0; axis < probe->dim; axis++)
        key.position[axis] = ir_resolve(inst_arg(inst, 1 + axis))->id;
    return key;
}

#endif
