/* runtime/lanes/probe_any.h: probing an image of any sample type, with code that is precompiled.
 *
 * A program has inline code only for the type that the compiler guessed, which keeps its compile
 * short. Other types, constant borders and very large stencils come here. */
#ifndef RUNTIME_LANES_PROBE_ANY_H
#define RUNTIME_LANES_PROBE_ANY_H

#include "runtime/lanes/stencils.h"

/* A kernel's weights for one order of derivative: a polynomial for each tap. */
typedef real KernelWeights[2 * MAX_SUPPORT][MAX_KERNEL_DEGREE + 1];

/* Every derivative up to a total `order`, of `count` components from `first` on. For each
 * component they come in order of x's order, then y's, then z's. */
typedef struct {
    StencilShape shape;
    Kernel kernel;
    int degree;
    const KernelWeights *weights; /* for each order */
    int order, first, count;
} ProbeGroup;

#define rt_grid_of_any FOR_THIS_CPU(rt_grid_of_any)
#define rt_probe_any FOR_THIS_CPU(rt_probe_any)

/* grid_of, for whatever sample type the image has. */
Grid rt_grid_of_any(image im, StencilShape shape);

/* `x` has a vector of `width` lanes for each axis, and one more for a constant border's fill;
 * `results` gets one for each result. The caller's packets may be wider than the callee's. */
void rt_probe_any(RtWorker *w, image im, const Grid *grid, const ProbeGroup *group, Lanes live,
                  int width, const void *x, void *results);

#endif
