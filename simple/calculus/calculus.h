/* simple/calculus/calculus.h: derivatives of Simple values, by the chain rule in forward mode.
 *
 * To probe a derivative field, lowering makes variables of the position, evaluates the field at
 * them, and asks for the derivatives of what it gets:
 *
 *   calculus_variables(c, b, 2, position, x);
 *   Value *f = ...x[0]...x[1]...;
 *   Value *fxy = calculus_derivative(c, calculus_derivative(c, f, x[0]), x[1]);
 *
 * This nests: a position may itself depend on outer variables. Between a variable and a value that
 * is differentiated there must be no CALL that depends on the variable, and no `if` or loop that is
 * still being built. Until calculus_finish, no instruction may be moved or removed. */
#ifndef SIMPLE_CALCULUS_CALCULUS_H
#define SIMPLE_CALCULUS_CALCULUS_H

#include "simple/build.h"

typedef struct Calculus Calculus;

/* One serves a whole program. */
Calculus *calculus_new(Program *p);

/* Emit independent variables that equal `position`. Each is a new Value even if the position is
 * constant, so that other uses of the position are not differentiated. */
void calculus_variables(Calculus *c, Builder *b, int count, Value *const *position,
                        Value **variables);

/* The derivative of a real with respect to a variable; the constant 0 if it does not depend on it.
 * Its code follows the code of `v`, so it is visible wherever `v` is. Asking again, or for a mixed
 * partial in another order, gives the same Value. */
Value *calculus_derivative(Calculus *c, Value *v, Value *variable);

/* The set of values, by id, that the roots are computed from, back as far as this variable. Tests
 * do not count, nor do ints and roundings unless `through_ints`. */
Table calculus_sources(Calculus *c, const Value *variable, int count, Value *const *roots,
                       bool through_ints);

/* Once every function is complete: put each position in place of its variable. */
void calculus_finish(Calculus *c);

/* Replace each EIGEN by arithmetic with no branches. The values descend, the vectors are
 * orthonormal and right-handed, and they are the coordinate axes if all the values are equal. */
void calculus_expand_eigen(Program *p);

#endif
