/* codegen/patches.h: what a stage's reads of images become, where they move with the grid.
 *
 *   patch         = VOXEL_PATCH(image, fill, x, y, z, step x, step y, more columns, more rows)
 *   fits, patch.. = PROBE_PATCHES(image, fill, a Course for each axis, a leaf for each patch)
 *   real          = PATCH_ITEM(patch, i, columns on, rows on)
 *
 * The first two stand at the top of the function, and call runtime/lanes/patches.h once for each
 * tile. A Course is four reals; a leaf is a component and three orders, as constants. Each carries
 * the ProbeInfo of a read that it stands for. */
#ifndef CODEGEN_PATCHES_H
#define CODEGEN_PATCHES_H

#include "simple/ir.h"

enum { PATCH_FILL = 1, PATCH_FIRST_OPERAND, COURSE_OPERANDS = 4, LEAF_OPERANDS = 4 };
enum { VOXEL_STEPS = PATCH_FIRST_OPERAND + MAX_DIM, VOXEL_MARGINS = VOXEL_STEPS + 2 };

/* One with none has no gaps between its rows. */
static inline bool patch_has_margins(const Inst *patch)
{
    return patch->op == OP_VOXEL_PATCH &&
           (inst_arg(patch, VOXEL_MARGINS)->integer || inst_arg(patch, VOXEL_MARGINS + 1)->integer);
}

#endif
