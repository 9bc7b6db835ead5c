/* simple/calculus/rules.h: the derivative of each primitive. Private to this folder.
 *
 * The derivative of a sequence of reals is the sequence of its items' derivatives, but may stop
 * short where the rest are zero. So the zero of either type is a constant, and costs nothing. */
#ifndef SIMPLE_CALCULUS_RULES_H
#define SIMPLE_CALCULUS_RULES_H

#include "simple/calculus/cluster.h"

static inline bool is_zero(const Value *v)
{
    return value_is_constant(v) && (v->type == TY_REALS || v->real == 0);
}

/* The derivative of the result `v`, given `d`: those of its instruction's operands, of which one
 * at least is not zero. An operand that has no derivative, such as an int, has NULL there.
 * A ROUNDING has no rule: it is a staircase, whose derivative is zero whatever its operand. */
Value *rule_derive(Site *s, Value *v, Value *const *d);

#endif
