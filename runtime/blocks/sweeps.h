/* runtime/blocks/sweeps.h: the loops over samples and blocks. Private to this folder.
 * They work in whole chunks of a fixed length, which compilers vectorise even at -O2. */
#ifndef RUNTIME_BLOCKS_SWEEPS_H
#define RUNTIME_BLOCKS_SWEEPS_H

#include "runtime/blocks/blocks.h"

enum {
    SWEEP_CHUNK = 32,                                 /* bytes */
    SWEEP_WIDEST = BLOCK_CELLS + 2 * MAX_SUPPORT - 1, /* samples under a block, on one axis */
};

typedef struct {
    double lo, hi; /* `lo` is NaN if a sample is not finite */
} SampleRange;

/* Rows of an image that lie side by side, and the blocks along them. */
typedef struct {
    const void *const *rows;
    int row_count;
    int64_t length, block_count;
    int components, component, support;
    void *lows, *highs; /* each with room for a row and one chunk more */
} Bundle;

/* For each block, the range of all the samples that its stencils touch. */
void sweep_ranges(SampleType type, const Bundle *bundle, SampleRange *ranges);

/* Turn bytes that are 0 for live and 1 for dead into distances. Without memory, it leaves them. */
void sweep_distances(uint8_t *map, const int64_t count[MAX_DIM]);

#endif
