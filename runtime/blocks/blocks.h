/* runtime/blocks/blocks.h: the map of an image's empty space, which rt_block_map builds.
 *
 * A block is BLOCK_CELLS index positions along each axis, counted from 0, and the map has a byte
 * for each, with axis 0 fastest. A block is dead if the test fails for every value that the probe
 * can have in it. The byte of a live block is 0. That of a dead one is n > 0, where every block
 * less than n away on each axis is dead too.
 *
 * Blocks whose stencils hold a NaN or an infinity are live. So are those at the image's edge,
 * unless block_edges_may_die. BORDER_CONSTANT here means the constant 0. The map is empty if too
 * few blocks are dead to repay looking them up. The test must be pure, and must hold for a range if
 * it holds for a part of it. */
#ifndef RUNTIME_BLOCKS_BLOCKS_H
#define RUNTIME_BLOCKS_BLOCKS_H

#include "runtime/base/terms.h"

enum { BLOCK_CELLS = 4 };

/* Whether a block at the edge can speak for all the positions beyond it. */
static inline bool block_edges_may_die(Border border)
{
    return border == BORDER_CLAMP || border == BORDER_CONSTANT;
}

/* A bound on the sum of the magnitudes of the probe's weights: 1 if none is negative. */
double block_gain(const RtProbe *probe, int dim);

/* A bound on a probe's rounding error, as a share of its gain times its largest sample. */
static inline double block_rounding(bool use_double)
{
    return use_double ? 0x1p-44 : 0x1p-15;
}

#endif
