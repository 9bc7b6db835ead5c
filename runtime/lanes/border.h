/* runtime/lanes/border.h: stencils that cannot be read where they lie.
 *
 * They are copied, in the image's own sample type, to where the code that reads the others can
 * read them too. So a strand gets the same bits whichever strands share its packet. */
#ifndef RUNTIME_LANES_BORDER_H
#define RUNTIME_LANES_BORDER_H

#include "runtime/base/program.h"
#include "runtime/image/image.h"

/* Lane l's row (y, z) starts at base + offset[l] + y * stride_y + z * stride_z. */
typedef struct {
    const char *base;
    size_t stride_y, stride_z;
    uint32_t offset[RT_MAX_LANES];
} RtStencils;

/* `cell` has each lane's whole position on each axis: any double, NaN too. `scratch` has room for
 * a stencil for each lane, and IMAGE_SLACK. Offsets outside `lanes` are left at 0. */
void rt_border_stencils(RtStencils *out, const RtImage *image, Border border, int support,
                        uint32_t lanes, const double *const cell[MAX_DIM], char *scratch);

#endif
