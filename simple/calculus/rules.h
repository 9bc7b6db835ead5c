/* simple/calculus/rules.h: the derivative of each primitive. Private to this folder.
 *
 * The derivative of a sequence of reals is the sequence of its items' derivatives, but may stop
 * short where the rest are zero. So the zero of either type is a constant, and costs nothing. */
#ifndef SIMPLE_CALCULUS_RULES_H
#define SIMPLE_CALCULUS_RULES_H

#include "simple/calculus/cluster.h"

static inline bool is_zero(const Value *v)
{
    return v->kind == VALUE_CONSTANT && (v->type == TY_REALS || v->real == 0);
}

/* Whether the primitive's result is a staircase, whose derivative is zero whatever its operands. */
bool rule_is_flat(Op op);

/* The derivative of the result `v`, given `d`: those of its instruction's operands, of which one
 * at least is not zero. An operand that has no derivative, such as an int, has NULL there. */
Value *rule_derive(Site *s, Value *v, Value *const *d);

#endif
