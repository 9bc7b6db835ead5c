/* runtime/filters/convolver.h: the inner loops of a filter, on the program's reals.
 *
 * They are compiled for each real and CPU, and a program names those that it was built for. So an
 * executable gives the same bits wherever it runs, as its MPI processes must. Each sum takes its
 * pairs of samples from the outermost in, whatever the width of a vector. */
#ifndef RUNTIME_FILTERS_CONVOLVER_H
#define RUNTIME_FILTERS_CONVOLVER_H

#include "runtime/services.h"

enum {
    ROWS_AT_ONCE = 8,
    CONVOLVER_SLACK = 256, /* bytes after each row of a buffer that the loops may read or write */
};

/* weights[k] is that of the two samples at distance k. */
typedef struct {
    int64_t radius;
    const void *weights;
} RealTaps;

struct RtConvolver {
    /* Along a row of `count` reals, in which neighbours lie `step` apart. Both are buffers. */
    void (*along)(void *to, const void *from, int64_t count, int64_t step, RealTaps taps);

    /* Across rows of `count` reals, giving from 1 to ROWS_AT_ONCE rows, `stride` reals apart. The
     * first of them takes the place of rows[0], and those are buffers. Meanwhile it prefetches what
     * lies `ahead` bytes past each place that it writes. */
    void (*across)(void *to, int64_t stride, const void *const *rows, int row_count, int64_t count,
                   RealTaps taps, int64_t ahead);
};

#endif
