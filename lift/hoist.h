/* lift/hoist.h: the parts of lift_hoist, in the order in which they run. */
#ifndef LIFT_HOIST_H
#define LIFT_HOIST_H

#include "simple/ir.h"

/* Moves what is the same for every strand to `initialize` or `refresh`. Afterwards such a value
 * is, in strand code, a literal, a read of a global or a helper's parameter. */
void hoist_to_globals(Program *p);

/* Has the methods read a global in place of any state that is the same in every strand for ever.
 * Says whether there was such state, as more can then be hoisted. */
bool hoist_uniform_state(Program *p);

/* Keeps in new state the dear values that are the same in each of a strand's updates. */
void hoist_to_state(Program *p);

/* Moves the invariant work of each loop to before it. */
void hoist_from_loops(Program *p);

#endif
