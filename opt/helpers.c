#include "opt/helpers.h"

#include "simple/edit.h"

typedef struct {
    Arena scratch;
    /* For each helper's parameter, by id: the constant or earlier parameter that it equals in all
     * the calls seen so far, itself if there is none, or NULL before the first call. */
    Value **equals;
} Arguments;

/* What the k-th operand of a call is to the callee. `first_with` maps operands to parameters. */
static Value *as_seen_inside(Arena *scratch, Table *first_with, const Inst *call, int k)
{
    Value *arg = inst_arg(call, k);
    if (value_is_literal(arg))
        return arg;
    void **first = value_place(scratch, first_with, arg);
    if (!*first)
        *first = call->callee->body->params.items[k];
    return *first;
}

static void meet_call(Inst *inst, void *context)
{
    Arguments *a = context;
    if (!inst->callee)
        return;
    const Values *params = &inst->callee->body->params;
    Table first_with = {0};
    for (int k = 0; k < params->count; k++) {
        Value *param = params->items[k], **equals = &a->equals[param->id];
        Value *here =
            inst->op == OP_CALL ? as_seen_inside(&a->scratch, &first_with, inst, k) : param;
        *equals = !*equals || *equals == here ? here : param;
    }
}

/* The parameters stay, unused, so a replacement must not outlive this call. */
static void substitute(Function *helper, Value *const *equals)
{
    FOR_EACH (param, helper->body->params)
        if (equals[param->id])
            ir_replace(param, equals[param->id]);
    ir_apply_replacements(helper->body);
    FOR_EACH (param, helper->body->params)
        param->replacement = NULL;
}

static bool knows_any(const Function *helper, Value *const *equals)
{
    FOR_EACH (param, helper->body->params)
        if (equals[param->id] && equals[param->id] != param)
            return true;
    return false;
}

bool helpers_take_arguments(Program *p)
{
    Arguments a = {0};
    a.equals = NEW_ARRAY(&a.scratch, Value *, p->value_count);
    bool found = false;
    /* Callers come first, so a constant goes down a whole chain of calls. */
    for (int i = p->functions.count - 1; i >= 0; i--) {
        Function *f = p->functions.items[i];
        if (f->kind == FUNCTION_HELPER && knows_any(f, a.equals)) {
            substitute(f, a.equals);
            found = true;
        }
        block_walk(f->body, meet_call, &a);
    }
    arena_free(&a.scratch);
    return found;
}

void helpers_take_results(Program *p, Inst *call)
{
    for (int k = 0; k < call->results.count; k++) {
        Value *yield = call->callee->body->yields.items[k], *result = call->results.items[k];
        if (yield->kind == VALUE_RESULT)
            continue;
        ir_replace(result, value_is_literal(yield) ? yield : inst_arg(call, value_position(yield)));
        /* The call must still have a result here, which nothing now uses. */
        Value *unused = ir_add_result(p, call, result->type);
        call->results.items[k] = unused;
        call->results.count--;
    }
}

void helpers_update_effects(Program *p)
{
    FOR_EACH (f, p->functions)
        if (f->kind == FUNCTION_HELPER)
            f->effect = block_effect(f->body);
}
