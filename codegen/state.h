/* codegen/state.h: which of a strand's state a method reads and assigns. */
#ifndef CODEGEN_STATE_H
#define CODEGEN_STATE_H

#include "simple/ir.h"

typedef LIST(StateVar *) StateVars;

static inline Value *param(const Function *f, int k)
{
    return f->body->params.items[k];
}

static inline Value *yield(const Function *f, int k)
{
    return f->body->yields.items[k];
}

bool method_assigns(const Function *f, const StateVar *var);

/* The state that the method reads or assigns. The rest stays in its columns. */
StateVars state_touched(const Program *p, const Function *f);

#endif
