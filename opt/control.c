#include "opt/control.h"

#include "opt/costs.h"
#include "simple/edit.h"

enum {
    /* What a mask test and a branch cost, when the lanes make it hard to predict. */
    FLAT_BUDGET = 12,
    /* An `&&` or `||` gets enough for an `inside`: the code under it then shares the position. */
    FLAT_CONDITION_BUDGET = 40,
    /* How far back to look for an `if` to join. */
    JOIN_DISTANCE = 32,
    /* A join visits each of the first `if`'s results, so a long run is joined in stretches. */
    JOIN_RESULTS = 128,
};

/* Put a block's code in the place of its owner, whose results become `values`. */
static void dissolve(Inst *owner, Block *block, Value *const *values)
{
    if (block)
        ir_move_all(block, owner->parent, owner);
    for (int k = 0; k < owner->results.count; k++)
        ir_replace(owner->results.items[k], values[k]);
    ir_remove(owner);
}

static bool settle_branch(Inst *branch)
{
    const Value *test = inst_arg(branch, 0);
    if (!value_is_literal(test))
        return false;
    Block *taken = branch->blocks[value_is_bool(test, true) ? 0 : 1];
    dissolve(branch, taken, taken->yields.items);
    return true;
}

static bool settle_loop(Inst *loop)
{
    Value *first = inst_arg(loop, 0), *last = inst_arg(loop, 1);
    Value **initial = loop->args.items + LOOP_FIRST_INITIAL;
    Block *body = loop->blocks[0];
    if (value_is_constant(first) && value_is_constant(last) && last->integer < first->integer) {
        dissolve(loop, NULL, initial);
        return true;
    }
    if (first != last)
        return false;
    ir_replace(body->params.items[0], first);
    for (int k = 0; k < loop->results.count; k++)
        ir_replace(loop_param(loop, k), initial[k]);
    dissolve(loop, body, body->yields.items + LOOP_FIRST_CARRIED);
    return true;
}

bool control_settle(Inst *inst)
{
    return inst->op == OP_IF ? settle_branch(inst) : settle_loop(inst);
}

void control_drop_negation(Inst *branch)
{
    const Value *test = inst_arg(branch, 0);
    if (!value_is(test, OP_NOT))
        return;
    branch->args.items[0] = inst_arg(test->def, 0);
    Block *if_true = branch->blocks[0];
    branch->blocks[0] = branch->blocks[1];
    branch->blocks[1] = if_true;
}

static Value *plain_result(Program *p, Inst *branch, int k)
{
    Value *test = inst_arg(branch, 0), *yes = ir_bool(p, true), *no = ir_bool(p, false);
    Value *x = branch->blocks[0]->yields.items[k], *y = branch->blocks[1]->yields.items[k];
    if (x == y || (value_is_undefined(y) && value_block(x) != branch->blocks[0]))
        return x;
    if (value_is_undefined(x) && value_block(y) != branch->blocks[1])
        return y;
    if ((x == yes || x == test) && (y == no || y == test))
        return test;
    Builder after = ir_after(p, branch);
    return x == no && y == yes ? IR_OP(&after, OP_NOT, test) : NULL;
}

void control_drop_plain_results(Program *p, Inst *branch)
{
    for (int k = branch->results.count - 1; k >= 0; k--) {
        Value *plain = plain_result(p, branch, k);
        if (plain) {
            ir_replace(branch->results.items[k], plain);
            ir_remove_result(branch, k);
        }
    }
}

bool control_is_cheap(const Inst *branch)
{
    FOR_EACH (result, branch->results)
        if (result->type == TY_IMAGE)
            return false;
    const bool is_condition = branch->results.count == 1 && inst_result(branch)->type == TY_BOOL;
    int budget = is_condition ? FLAT_CONDITION_BUDGET : FLAT_BUDGET;
    for (int arm = 0; arm < 2; arm++)
        for (const Inst *inst = branch->blocks[arm]->first; inst && budget >= 0; inst = inst->next)
            budget -= speculation_cost(inst);
    return budget >= 0;
}

void control_flatten(Program *p, Inst *branch)
{
    Block *if_true = branch->blocks[0], *if_false = branch->blocks[1];
    ir_move_all(if_true, branch->parent, branch);
    ir_move_all(if_false, branch->parent, branch);
    Builder b = ir_before(p, branch);
    for (int k = 0; k < branch->results.count; k++)
        ir_replace(branch->results.items[k],
                   IR_OP(&b, OP_SELECT, inst_arg(branch, 0), if_true->yields.items[k],
                         if_false->yields.items[k]));
    ir_remove(branch);
}

static bool reads_result_of(const Inst *reader, const Inst *inst)
{
    FOR_EACH (arg, reader->args)
        if (arg->kind == VALUE_RESULT && arg->def == inst)
            return true;
    return false;
}

/* The nearest `if` before this one, if it has the same test and can be moved down to it. */
static Inst *find_partner(const Inst *branch)
{
    Inst *earlier = branch->previous;
    for (int distance = 0; earlier && !earlier->blocks[0]; distance++) {
        if (distance == JOIN_DISTANCE || inst_effect(earlier) != PURE)
            return NULL;
        earlier = earlier->previous;
    }
    if (!earlier || earlier->op != OP_IF || inst_arg(earlier, 0) != inst_arg(branch, 0) ||
        earlier->results.count > JOIN_RESULTS)
        return NULL;
    for (const Inst *between = earlier->next; between != branch; between = between->next)
        if (reads_result_of(between, earlier))
            return NULL;
    return earlier;
}

/* Within `block` alone, have the results of `branch` become what one of its arms yields. */
static void read_from_arm(Block *block, const Inst *branch, const Block *arm)
{
    ir_apply_replacements(block);
    for (int k = 0; k < branch->results.count; k++)
        branch->results.items[k]->replacement = arm->yields.items[k];
    ir_apply_replacements(block);
    FOR_EACH (result, branch->results)
        result->replacement = NULL;
}

bool control_join(Program *p, Inst *branch)
{
    Inst *earlier = find_partner(branch);
    if (!earlier)
        return false;
    ir_move(earlier, branch->parent, branch);
    for (int arm = 0; arm < 2; arm++) {
        Block *from = branch->blocks[arm], *to = earlier->blocks[arm];
        read_from_arm(from, earlier, to);
        ir_move_all(from, to, NULL);
        FOR_EACH (yield, from->yields)
            ir_add_yield(p, to, yield);
    }
    FOR_EACH (result, branch->results) {
        result->def = earlier;
        LIST_PUSH(p->arena, earlier->results, result);
    }
    ir_remove(branch);
    return true;
}
