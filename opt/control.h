/* opt/control.h: the rewrites of `if`s and loops that opt_simplify makes. Each leaves its
 * replacements for the caller to apply. */
#ifndef OPT_CONTROL_H
#define OPT_CONTROL_H

#include "simple/ir.h"

/* If the test or the bounds settle what an `if` or a loop runs, put that code in its place. */
bool control_settle(Inst *inst);

/* Turn `if (!x)` into `if (x)`, with the arms exchanged. */
void control_drop_negation(Inst *branch);

/* Replace each result that is the test itself, or that does not depend on it. */
void control_drop_plain_results(Program *p, Inst *branch);

/* Whether running both arms in every lane is safe, and cheaper than testing a mask. */
bool control_is_cheap(const Inst *branch);

/* Put both arms in the place of the `if`, and select each result. */
void control_flatten(Program *p, Inst *branch);

/* If an `if` on the same test comes shortly before, make the two into one. */
bool control_join(Program *p, Inst *branch);

#endif
