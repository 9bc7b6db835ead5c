/* lift/lift.h: staged initialization. Each computation moves to the earliest time at which its
 * operands are known. Every pass takes and leaves verified Simple, with dead code for opt/. */
#ifndef LIFT_LIFT_H
#define LIFT_LIFT_H

#include "simple/ir.h"

/* Evaluates what is known at compile time, under a fuel limit, and puts constants in its place.
 * Then guesses each probe's sample type from the header of the file that its image would load with
 * the inputs at their defaults. A guess only ever sets ProbeInfo.guess. */
void lift_statics(Program *p);

/* Moves the pure work of strand code to `initialize`, to `refresh` or into the strand's state, and
 * the invariant work of any loop to before the loop. */
void lift_hoist(Program *p);

/* Moves to `before_load` the part of `initialize` that needs no file. Effects keep their order.
 * It runs once, after the other two, which know nothing of `before_load`. */
void lift_split(Program *p);

#endif
