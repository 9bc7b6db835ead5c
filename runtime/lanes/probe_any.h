/* runtime/lanes/probe_any.h: probing any image anywhere, with code that is precompiled.
 *
 * A program has inline code only for small stencils of the type that the compiler guessed, and only
 * for packets that need no border control. The rest come here. Both sum a stencil along y, then z,
 * then x, from the first tap to the last, so a probe has the same bits whichever serves it. */
#ifndef RUNTIME_LANES_PROBE_ANY_H
#define RUNTIME_LANES_PROBE_ANY_H

#include "runtime/lanes/stencils.h"

/* A kernel's weights for one order of derivative: a polynomial for each tap. */
typedef real KernelWeights[MAX_TAPS][MAX_KERNEL_DEGREE + 1];

/* Every derivative up to a total `order`, of `count` components from `first` on. For each
 * component they come in order of x's order, then y's, then z's. */
typedef struct {
    StencilShape shape;
    int degree;
    const KernelWeights *weights; /* for each order */
    int order, first, count;
} ProbeGroup;

#define rt_probe_any FOR_THIS_CPU(rt_probe_any)

/* `x` has a vector of `width` lanes for each axis, and one more for a constant border's fill;
 * `results` gets one for each result. The caller's packets may be wider than the callee's. */
void rt_probe_any(RtWorker *w, image im, const ProbeGroup *group, Lanes live, int width,
                  const void *x, void *results);

#endif
