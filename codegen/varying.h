/* codegen/varying.h: which values may differ between the lanes of a packet.
 * Gives: `varying` on each value of the function. The others are emitted as plain scalars, and an
 *        `if` or a loop that tests only such values needs no mask. */
#ifndef CODEGEN_VARYING_H
#define CODEGEN_VARYING_H

#include "simple/ir.h"

/* Unless `packets`, the function runs for one strand or none, and nothing varies. */
void mark_varying(Function *f, bool packets);

/* Whether the lanes may leave the loop at different turns. */
bool loop_diverges(const Inst *loop);

/* Whether a stage's packets each lie in one row, so that its second index does not vary. */
bool stage_goes_by_rows(const Function *f);

#endif
