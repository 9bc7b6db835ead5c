/* codegen/control.c: blocks, branches and loops.
 *
 * Where lanes disagree, each arm runs under a narrower mask, is skipped when that is empty, and
 * gives its results by a blend. So a block always has at least one live lane. */
#include "codegen/opencl.h"
#include "codegen/varying.h"

static void note_line(Emitter *e, const Inst *inst)
{
    const int line = line_of(e, inst);
    if (line != e->line)
        write_line(&e->out, "// line %d", line);
    e->line = line;
}

void emit_block(Emitter *e, const Block *block)
{
    if (emit_call_if_piece(e, block))
        return;
    FOR_EACH_INST (inst, block) {
        if (is_early(e, inst))
            continue;
        note_line(e, inst);
        emit_inst(e, inst);
    }
}

static void emit_under(Emitter *e, const char *mask, const Block *block)
{
    const char *outer = e->live;
    e->live = mask;
    emit_block(e, block);
    e->live = outer;
}

static void assign(Emitter *e, const Value *to, const char *from, const char *mask)
{
    const char *name = operand(e, to);
    if (mask)
        write_line(&e->out, "%s = %s_select(%s, %s, %s);", name, c_type_of(e, to), mask, from,
                   name);
    else
        write_line(&e->out, "%s = %s;", name, from);
}

/* Leaving an undefined real unset spares the stores of a probe's many kept sums. */
static void assign_results(Emitter *e, const Block *arm, bool may_leave_unset)
{
    for (int k = 0; k < arm->yields.count; k++) {
        const Value *result = arm->owner->results.items[k], *yield = arm->yields.items[k];
        if (!may_leave_unset || yield->kind != VALUE_UNDEFINED || yield->type != TY_REAL)
            assign(e, result, operand_as(e, yield, result->varying), NULL);
    }
}

static void emit_uniform_if(Emitter *e, const Inst *branch)
{
    const Value *test = inst_arg(branch, 0);
    const bool guess = value_is(test, OP_IN_PLACE);
    write_open(&e->out, guess ? "if (__builtin_expect(%s, 1))" : "if (%s)", operand(e, test));
    emit_block(e, branch->blocks[0]);
    assign_results(e, branch->blocks[0], guess);
    if (branch->blocks[1]->first || branch->results.count) {
        write_else(&e->out);
        emit_block(e, branch->blocks[1]);
        assign_results(e, branch->blocks[1], guess);
    }
    write_close(&e->out);
}

/* Opens the arm's C block, and gives its mask. */
static const char *open_arm(Emitter *e, const Inst *branch, int arm)
{
    const Value *test = inst_arg(branch, 0);
    const char *mask = FORMAT(e, "live%d", ++e->masks);
    write_line(&e->out, "const vflag %s = %s & %s%s;", mask, e->live, arm ? "~" : "",
               operand(e, test));
    write_open(&e->out, "if (vflag_any(%s))", mask);
    emit_under(e, mask, branch->blocks[arm]);
    return mask;
}

/* An arm with no code needs no test, so it sets the results and the other blends its own in. */
static int plain_arm(const Inst *branch)
{
    return branch->blocks[0]->first ? 1 : 0;
}

/* Whether `v` already equals `old` in every lane that is not live in `block`, as it does when a
 * nested `if` has blended it into `old`. */
static bool keeps_elsewhere(const Value *v, const Value *old, const Block *block)
{
    if (!value_is(v, OP_IF) || v->def->parent != block || !inst_arg(v->def, 0)->varying)
        return false;
    const Block *plain = v->def->blocks[plain_arm(v->def)];
    return !plain->first && plain->yields.items[value_position(v)] == old;
}

static void emit_varying_if(Emitter *e, const Inst *branch)
{
    const int first = plain_arm(branch);
    const Block *plain = branch->blocks[first], *blended = branch->blocks[!first];
    if (plain->first) {
        FOR_EACH (result, branch->results)
            assign(e, result, operand_as(e, ir_zero(e->p, result->type), true), NULL);
        open_arm(e, branch, first);
    }
    assign_results(e, plain, false);
    if (plain->first)
        write_close(&e->out);

    const char *mask = open_arm(e, branch, !first);
    for (int k = 0; k < branch->results.count; k++) {
        const Value *yield = blended->yields.items[k];
        const Value *old = plain->yields.items[k];
        const bool alone = old->kind == VALUE_UNDEFINED || keeps_elsewhere(yield, old, blended);
        if (yield->kind != VALUE_UNDEFINED)
            assign(e, branch->results.items[k], operand_as(e, yield, true), alone ? NULL : mask);
    }
    write_close(&e->out);
}

void emit_if(Emitter *e, const Inst *branch)
{
    FOR_EACH (result, branch->results)
        emit_declaration(e, result);
    if (inst_arg(branch, 0)->varying)
        emit_varying_if(e, branch);
    else
        emit_uniform_if(e, branch);
}

/* A yield that is itself a parameter is copied first, or a swap would lose one of its values. */
void emit_next_turn(Emitter *e, const Block *block, int first, const char *mask)
{
    const char **sources = NEW_ARRAY(e->p->arena, const char *, block->params.count);
    for (int k = first; k < block->params.count; k++) {
        const Value *param = block->params.items[k], *yield = block->yields.items[k];
        if (yield == param)
            continue;
        sources[k] = operand_as(e, yield, param->varying);
        if (yield->kind == VALUE_PARAM && yield->block == block) {
            write_line(&e->out, "const %s next%d = %s;", c_type_of(e, param), param->id,
                       sources[k]);
            sources[k] = FORMAT(e, "next%d", param->id);
        }
    }
    for (int k = first; k < block->params.count; k++)
        if (sources[k])
            assign(e, block->params.items[k], sources[k], mask);
}

/* Every lane's sequences are kept, since items are read even in the lanes that are not live. */
static void emit_sweep(Emitter *e, const Inst *loop)
{
    if (!loop->attr.loop.sweeps)
        return;
    const Values *params = &loop->blocks[0]->params;
    const char *mark = FORMAT(e, "&mark%d", params->items[0]->id);
    write_open(&e->out, "if (rt_sweep_is_due(w, %s))", mark);
    open_lanes(e, "vflag_splat(true)");
    FOR_EACH (v, *params)
        if (type_is_on_heap(v->type))
            write_line(&e->out, "rt_keep(w, %s, %s, %s);", mark, type_constant(v->type),
                       operand(e, v));
    close_lanes(e);
    write_line(&e->out, "rt_sweep(w, %s);", mark);
    write_close(&e->out);
}

/* Whether it is over too soon for anyone to wait for. */
static bool is_brief(const Inst *loop)
{
    enum { MOST_TURNS = 1024 };
    const Value *first = inst_arg(loop, 0), *last = inst_arg(loop, 1);
    return value_is_constant(first) && value_is_constant(last) &&
           (uint64_t)last->integer - (uint64_t)first->integer < MOST_TURNS &&
           !block_uses(loop->blocks[0], OP_LOOP) && !block_allocates(loop->blocks[0]);
}

/* An expression for whether a loop that all live lanes are in may take another turn. */
static const char *may_go_on(Emitter *e, const Inst *loop)
{
    if (e->kernels)
        return opencl_loop_test(e, loop);
    if (is_brief(loop))
        return "true";
    return e->packets ? FORMAT(e, "!all_are_doomed(w, rows, %s)", e->live) : "!is_doomed(w)";
}

/* The test comes before the counter is raised, so a loop may end at the greatest int. */
static void emit_uniform_loop(Emitter *e, const Inst *loop)
{
    const Block *body = loop->blocks[0];
    const Value *counter = body->params.items[0];
    const char *i = operand(e, counter), *last = operand(e, inst_arg(loop, 1));
    write_line(&e->out, "integer %s = %s;", i, operand(e, inst_arg(loop, 0)));
    write_open(&e->out, "for (flag more%d = %s <= %s; more%d; %s += 1)", counter->id, i, last,
               counter->id, i);
    emit_block(e, body);
    write_line(&e->out, "more%d = %s && %s && %s;", counter->id, operand(e, body->yields.items[0]),
               loop->attr.loop.endless ? "true" : FORMAT(e, "%s < %s", i, last),
               may_go_on(e, loop));
    emit_next_turn(e, body, LOOP_FIRST_CARRIED, NULL);
    emit_sweep(e, loop);
    write_close(&e->out);
}

static void emit_varying_loop(Emitter *e, const Inst *loop)
{
    const Block *body = loop->blocks[0];
    const Value *counter = body->params.items[0];
    const char *i = operand_as(e, counter, true), *last = operand_as(e, inst_arg(loop, 1), true);
    const char *mask = FORMAT(e, "live%d", ++e->masks);
    write_line(&e->out, "%s %s = %s;", c_type_of(e, counter), operand(e, counter),
               operand(e, inst_arg(loop, 0)));
    write_line(&e->out, "vflag %s = %s & vinteger_less_equal(%s, %s);", mask, e->live, i, last);
    write_open(&e->out, "for (; vflag_any(%s); %s += 1)", mask, operand(e, counter));
    emit_under(e, mask, body);
    write_line(&e->out, "const vflag more%d = %s%s;", counter->id,
               operand_as(e, body->yields.items[0], true),
               loop->attr.loop.endless ? "" : FORMAT(e, " & vinteger_less(%s, %s)", i, last));
    emit_next_turn(e, body, LOOP_FIRST_CARRIED, mask);
    emit_sweep(e, loop);
    write_line(&e->out, "%s &= more%d;", mask, counter->id);
    if (!is_brief(loop))
        write_line(&e->out, "%s = drop_the_doomed(w, rows, %s);", mask, mask);
    write_close(&e->out);
}

void emit_loop(Emitter *e, const Inst *loop)
{
    Value *const *carried = loop->blocks[0]->params.items + LOOP_FIRST_CARRIED;
    for (int k = 0; k < loop->results.count; k++)
        write_line(&e->out, "%s %s = %s;", c_type_of(e, carried[k]), operand(e, carried[k]),
                   operand_as(e, inst_arg(loop, LOOP_FIRST_INITIAL + k), carried[k]->varying));
    if (loop->attr.loop.sweeps)
        write_line(&e->out, "RtMark mark%d = rt_mark(w);", loop->blocks[0]->params.items[0]->id);
    if (loop_diverges(loop))
        emit_varying_loop(e, loop);
    else
        emit_uniform_loop(e, loop);
    for (int k = 0; k < loop->results.count; k++)
        emit_definition(e, loop->results.items[k], operand(e, carried[k]));
}
