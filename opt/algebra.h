/* opt/algebra.h: identities of the primitives.
 * They hold for every operand, so x * 0 stays (x may be NaN) and so does x + 0 (x may be -0). */
#ifndef OPT_ALGEBRA_H
#define OPT_ALGEBRA_H

#include "simple/build.h"

/* A simpler value equal to the one result of a pure instruction, or NULL. Any instructions that it
 * takes are put before this one. Either way, a commutative one's constant now comes second. */
Value *algebra_simplify(Program *p, Inst *inst);

#endif
