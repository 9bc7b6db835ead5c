/* opt/helpers.h: carrying what is known across calls. */
#ifndef OPT_HELPERS_H
#define OPT_HELPERS_H

#include "simple/ir.h"

/* Where every call passes the same constant, or passes one value twice, use that in the helper.
 * Says whether there was any such parameter. */
bool helpers_take_arguments(Program *p);

/* Replace each result of the call that is a constant or one of its operands. */
void helpers_take_results(Program *p, Inst *call);

/* Bring each helper's `effect` up to date. */
void helpers_update_effects(Program *p);

#endif
