/* simple/lower/calls.c: calls of the program's functions.
 *
 * A function is written out at each call until it has used up a budget. Later calls go to a helper,
 * of which there is one for each combination of forms among its arguments and the globals that it
 * uses. So code grows with the source, even when calls multiply. A helper cannot hold staged code.
 */
#include "simple/lower/lowering.h"

/* In the units of lowering_size. */
enum {
    ALWAYS_INLINE = 100,  /* a function this small is no larger than a call */
    INLINE_BUDGET = 8000, /* for the copies of one function in one method or stage */
};

typedef struct {
    Function *function;
    Flat result; /* in its own values. It yields those that are not parameters or literals */
    bool prints;
} Helper;

Flat lower_function_body(Lowering *l, const AstFunction *function, const Flat *args)
{
    const int mark = l->trail.count;
    for (int i = 0; i < function->params.count; i++)
        introduce(l, function->params.items[i], args[i]);
    flag_introduce(l, l->exited, false);
    introduce(l, l->result, (Flat){0});
    lower_body(l, function->body);
    const Flat result = l->values[l->result->id];
    const Flat all_inside = l->values[l->all_inside->id];
    unbind(l, mark);
    if (l->tracking)
        assign(l, l->all_inside, all_inside);
    return result;
}

void renew_inlining(Lowering *l)
{
    for (int i = 0; i < l->ast->functions.count; i++)
        l->callees[i].spent = 0;
}

static Flat inline_call(Lowering *l, const AstFunction *function, const Flat *args)
{
    Callee *callee = &l->callees[function->id];
    const int before = lowering_size(l);
    const Flat result = lower_function_body(l, function, args);
    callee->cost = lowering_size(l) - before;
    callee->spent += callee->cost;
    return result;
}

/* ---- Helpers. `args` is the function's arguments, and then its free variables. ---- */

static Flat add_params(Lowering *l, Flat model)
{
    const Flat params = flat_like(l, model);
    for (int i = 0; i < model.count; i++)
        params.leaves[i] = ir_add_param(l->program, l->b.block, model.leaves[i]->type);
    return params;
}

static Helper *make_helper(Lowering *l, const AstFunction *function, Flats args)
{
    const Frame frame = function_open(l, FUNCTION_HELPER, function->name, function->at);
    Flat *params = NEW_ARRAY(l->arena, Flat, (size_t)args.count);
    for (int i = 0; i < args.count; i++)
        params[i] = add_params(l, args.items[i]);
    const Variables *used = &l->callees[function->id].survey.free;
    for (int i = 0; i < used->count; i++)
        introduce(l, used->items[i], params[function->params.count + i]);
    Helper *helper = NEW(l->arena, Helper);
    const int prints_before = l->prints;
    helper->result = lower_function_body(l, function, params);
    helper->prints = l->prints > prints_before;
    for (int i = 0; i < helper->result.count; i++)
        if (helper->result.leaves[i]->kind == VALUE_RESULT)
            ir_add_yield(l->program, l->b.block, helper->result.leaves[i]);
    frame.function->effect = block_effect(l->b.block);
    helper->function = function_close(l, &frame);
    return helper;
}

static const Helper *find_helper(Lowering *l, const AstFunction *function, Flats args)
{
    Key key = {0};
    key_add(l, &key, function);
    FOR_EACH (arg, args)
        key_add(l, &key, arg.form);
    void **place = key_place(l, &l->helpers, &key);
    if (!*place)
        *place = make_helper(l, function, args);
    return *place;
}

/* What the helper only hands back is taken from the call's own operands. An image is always such,
 * so it stays plain that all lanes agree on it. */
static Flat call_helper(Lowering *l, const AstFunction *function, Flats args)
{
    FOR_EACH (variable, l->callees[function->id].survey.free)
        LIST_PUSH(l->arena, args, lookup(l, variable));
    const Helper *helper = find_helper(l, function, args);
    const Flat operands = flat_join(l, args.count, args.items);
    Inst *call = ir_emit(&l->b, OP_CALL, operands.count, operands.leaves);
    call->callee = helper->function;
    l->prints += helper->prints;
    const Flat result = flat_like(l, helper->result);
    for (int i = 0; i < result.count; i++) {
        Value *leaf = helper->result.leaves[i];
        result.leaves[i] = leaf->kind == VALUE_RESULT  ? ir_add_result(l->program, call, leaf->type)
                           : leaf->kind == VALUE_PARAM ? operands.leaves[value_position(leaf)]
                                                       : leaf;
    }
    return result;
}

Flat lower_call(Lowering *l, const Expr *e)
{
    const AstFunction *function = e->call.function;
    const Callee *callee = &l->callees[function->id];
    if (function->staged && callee->differentiated)
        return lower_traced_call(l, e);
    const Flats args = lower_exprs(l, e->call.args);
    if (l->must_inline || function->staged || callee->cost <= ALWAYS_INLINE ||
        callee->spent < INLINE_BUDGET)
        return inline_call(l, function, args.items);
    return call_helper(l, function, args);
}
