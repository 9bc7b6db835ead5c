#include "opt/costs.h"

int speculation_cost(const Inst *inst)
{
    const PrimFlags flags = prim_info[inst->op].flags;
    if ((flags & NESTS) || inst_effect(inst) != PURE)
        return TOO_DEAR;
    if (inst->op == OP_GLOBAL || op_is(inst->op, GEOMETRY))
        return 0;
    switch (inst->op) {
    case OP_DIV:
    case OP_SQRT:
    case OP_INSIDE: return 7;
    case OP_ITEM:
    case OP_LENGTH:
    case OP_BLOCK_BYTE: return 12;
    case OP_PICK: return inst->args.count;
    case OP_EQUAL: return inst_arg(inst, 0)->type == TY_STRING ? TOO_DEAR : 1;
    default: return flags & COSTLY ? TOO_DEAR : 1;
    }
}

static void note_if_uniform(Inst *inst, void *context)
{
    bool *uniform = context;
    if (inst->blocks[0] || inst_effect(inst) != PURE)
        return;
    FOR_EACH (arg, inst->args)
        if (!is_uniform(uniform, arg))
            return;
    FOR_EACH (result, inst->results)
        uniform[result->id] = true;
}

bool *find_uniform_values(const Program *p, Arena *scratch)
{
    bool *uniform = NEW_ARRAY(scratch, bool, p->value_count);
    FOR_EACH (f, p->functions)
        block_walk(f->body, note_if_uniform, uniform);
    return uniform;
}
