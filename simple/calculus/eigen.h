/* simple/calculus/eigen.h: what differentiation needs of eigensystems. Private to this folder. */
#ifndef SIMPLE_CALCULUS_EIGEN_H
#define SIMPLE_CALCULUS_EIGEN_H

#include "simple/ir.h"

/* Derivatives of an eigensystem divide by the gaps between its values, so where two values meet,
 * even a smooth function of them comes out as 0/0. This pushes values that are nearly equal a
 * little apart, which gives the exact derivatives, up to `order`, of a matrix very close by.
 * The caller must apply the replacements. */
void eigen_spread(Program *p, Inst *eigen, int order);

#endif
