#include "codegen/state.h"

bool method_assigns(const Function *f, const StateVar *var)
{
    return f->kind == FUNCTION_CREATE || yield(f, var->index) != param(f, var->index);
}

static void note_params(const Values *values, const Function *f, Table *read, Arena *arena)
{
    for (int k = 0; k < values->count; k++) {
        Value *v = values->items[k];
        const bool passed_on = values == &f->body->yields && f->kind != FUNCTION_REDUCER &&
                               k < f->body->params.count && v == param(f, k);
        if (v->kind == VALUE_PARAM && !passed_on)
            *value_place(arena, read, v) = v;
    }
}

static void find_params(const Block *block, Table *read, Arena *arena)
{
    FOR_EACH_INST (inst, block) {
        note_params(&inst->args, block->function, read, arena);
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            find_params(inst->blocks[i], read, arena);
    }
    note_params(&block->yields, block->function, read, arena);
}

StateVars state_touched(const Program *p, const Function *f)
{
    Table read = {0};
    StateVars touched = {0};
    find_params(f->body, &read, p->arena);
    FOR_EACH (var, p->strand.state) {
        if (value_entry(&read, param(f, var->index)) ||
            (f->kind != FUNCTION_REDUCER && method_assigns(f, var)))
            LIST_PUSH(p->arena, touched, var);
    }
    return touched;
}
