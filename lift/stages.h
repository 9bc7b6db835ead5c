/* lift/stages.h: the binding-time analysis, which every move in lift/ follows.
 *
 * A value's stage is the earliest at which its operands are known. Plain arithmetic is total, so
 * the tests around it do not matter; work that `needs_guard` must wait for those tests too. */
#ifndef LIFT_STAGES_H
#define LIFT_STAGES_H

#include "simple/ir.h"

/* The earliest stage at which values of both stages are known. */
Stage stage_join(Stage a, Stage b);

/* Whether a value of this stage is the same for every strand, throughout a super-step. */
static inline bool stage_is_global(Stage stage)
{
    return stage <= STAGE_PER_STEP;
}

/* Whether a pure instruction may run only where the program would have run it: because its cost
 * has no bound, or because it is a probe, which may warn and whose image may be null. */
bool needs_guard(const Inst *inst);

/* Sets Global.stage, and Value.stage in the initialization. `visit`, unless NULL, is told the stage
 * of each outermost instruction of `initialize`. An effect is no earlier than those before it. */
typedef void StageVisitor(Inst *inst, Stage stage, void *context);
void stages_of_globals(Program *p, StageVisitor *visit, void *context);

/* After that, sets Value.stage in strand code. The caller sets it for a helper's parameters. */
void stages_of_function(Program *p, Function *f);

#endif
