#include "opt/skip/idle.h"

enum { MOST_ROUNDS = 8 };

static Program *program(const Idle *idle)
{
    return idle->terms->builder.program;
}

static Value *unless_settled(const Idle *idle, Value *term)
{
    FOR_EACH (premise, idle->premises)
        if (premise.test == term)
            return ir_bool(program(idle), premise.outcome);
    return term;
}

static Value *reduce_primitive(Idle *idle, Inst *inst)
{
    Program *p = program(idle);
    if (idle->in_dead_blocks && inst->op == OP_LOOKUP) {
        LIST_PUSH(p->arena, idle->lookups, inst);
        return ir_int(p, 1); /* a guard asks only whether it is 0 */
    }
    Value **args = NEW_ARRAY(p->arena, Value *, (size_t)inst->args.count);
    for (int i = 0; i < inst->args.count; i++)
        args[i] = idle_term(idle, inst_arg(inst, i));
    Value *term = term_like(idle->terms, inst, args);
    if (value_is(term, OP_INSIDE))
        LIST_PUSH(p->arena, idle->insides, term);
    return unless_settled(idle, term);
}

static void reduce_block(Idle *idle, const Block *block);

static void reduce_if(Idle *idle, const Inst *branch)
{
    Value *test = idle_term(idle, inst_arg(branch, 0));
    const Block *first = branch->blocks[value_is_bool(test, false)];
    const Block *second = branch->blocks[!value_is_bool(test, true)];
    reduce_block(idle, first);
    if (second != first)
        reduce_block(idle, second);
    for (int k = 0; k < branch->results.count; k++) {
        Value *term = TERM(idle->terms, OP_SELECT, test, idle_term(idle, first->yields.items[k]),
                           idle_term(idle, second->yields.items[k]));
        idle->term_of[branch->results.items[k]->id] = unless_settled(idle, term);
    }
}

static void reduce_block(Idle *idle, const Block *block)
{
    for (Inst *inst = block->first; inst; inst = inst->next) {
        if (inst->op == OP_IF) {
            reduce_if(idle, inst);
        } else if (is_term(inst)) {
            idle->term_of[inst_result(inst)->id] = reduce_primitive(idle, inst);
        } else {
            idle->has_effect |= inst_effect(inst) == EFFECT;
            FOR_EACH (result, inst->results)
                idle->term_of[result->id] = result;
        }
    }
}

/* Take on the simplest premises that follow from the term's having this outcome. */
static void assume(Idle *idle, Value *term, bool outcome)
{
    if (value_is_literal(unless_settled(idle, term)))
        return;
    if (value_is(term, OP_NOT)) {
        assume(idle, inst_arg(term->def, 0), !outcome);
        return;
    }
    if (value_is(term, outcome ? OP_AND : OP_OR)) {
        assume(idle, inst_arg(term->def, 0), outcome);
        assume(idle, inst_arg(term->def, 1), outcome);
        return;
    }
    for (int arm = 1; arm <= 2 && value_is(term, OP_SELECT); arm++) {
        if (value_is_bool(inst_arg(term->def, 3 - arm), !outcome)) {
            assume(idle, inst_arg(term->def, 0), arm == 1);
            assume(idle, inst_arg(term->def, arm), outcome);
            return;
        }
    }
    LIST_PUSH(program(idle)->arena, idle->premises, (Premise){term, outcome});
}

/* Each round's premises may fold more of the tests that stop the strand. */
static bool keeps_going(Idle *idle, const Block *body)
{
    for (int round = 0; round < MOST_ROUNDS; round++) {
        idle->has_effect = false;
        idle->lookups.count = idle->insides.count = 0;
        reduce_block(idle, body);
        Value *stops =
            TERM(idle->terms, OP_OR, idle_term(idle, body->yields.items[body->params.count]),
                 idle_term(idle, body->yields.items[body->params.count + 1]));
        if (value_is_literal(stops))
            return value_is_bool(stops, false);
        assume(idle, stops, false);
    }
    return false;
}

/* What the term adds to the variable; NULL if it is no such sum. */
static Value *step_of(Idle *idle, const Value *term, const Value *variable)
{
    if (value_is(term, OP_SUB) && inst_arg(term->def, 0) == variable)
        return TERM(idle->terms, OP_NEG, inst_arg(term->def, 1));
    for (int i = 0; i < 2 && value_is(term, OP_ADD); i++)
        if (inst_arg(term->def, i) == variable)
            return inst_arg(term->def, 1 - i);
    return NULL;
}

bool idle_find(Idle *idle)
{
    Program *p = program(idle);
    const Block *body = p->strand.update->body;
    idle->term_of = NEW_ARRAY(p->arena, Value *, (size_t)p->value_count);
    idle->steps = NEW_ARRAY(p->arena, Value *, (size_t)p->strand.state.count);
    if (!keeps_going(idle, body) || idle->has_effect)
        return false;
    bool advances = false;
    for (int i = 0; i < p->strand.state.count; i++) {
        const Value *term = idle_term(idle, body->yields.items[i]);
        if (term == body->params.items[i])
            continue;
        idle->steps[i] = step_of(idle, term, body->params.items[i]);
        if (!idle->steps[i])
            return false;
        advances = true;
    }
    return advances;
}
