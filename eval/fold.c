/* eval/fold.c: one primitive, applied to constants. */
#include "eval/eval.h"
#include "eval/machine.h"
#include "simple/edit.h"

/* The longest string worth folding. Without a limit, a few lines that double one fill memory. */
enum { FOLD_FUEL = 4096 };

static Datum decline(Machine *m, const Inst *inst)
{
    (void)m;
    (void)inst;
    return DATUM_UNKNOWN;
}

Value *eval_fold(Program *p, const Inst *inst)
{
    if (inst->results.count != 1)
        return NULL;
    FOR_EACH (arg, inst->args)
        if (!value_is_constant(ir_resolve(arg)))
            return NULL;
    Table strings = {0};
    Machine m = {.program = p, .host = decline, .strings = &strings, .fuel = FOLD_FUEL};
    return datum_constant(p, inst_result(inst)->type, machine_apply(&m, inst));
}
