/* simple/lower/loops.c: how values pass round a loop, and out of it. */
#include "simple/lower/lowering.h"

#include "simple/edit.h"

Value *loop_carry(Lowering *l, const Loop *loop, Value *initial)
{
    const int k = ir_add_carried(l->program, loop->inst, initial);
    return loop_param(loop->inst, k);
}

Value *loop_yield(const Loop *loop, const Value *carried, Value *next)
{
    const int position = value_position(carried);
    loop->inst->blocks[0]->yields.items[position] = next;
    return loop->inst->results.items[position - LOOP_FIRST_CARRIED];
}

Flat loop_carry_all(Lowering *l, const Loop *loop, Flat initial)
{
    const Flat carried = flat_like(l, initial);
    for (int i = 0; i < initial.count; i++)
        carried.leaves[i] = loop_carry(l, loop, initial.leaves[i]);
    return carried;
}

Flat loop_yield_all(Lowering *l, const Loop *loop, Flat carried, Flat next)
{
    const Flat after = flat_like(l, next);
    for (int i = 0; i < next.count; i++)
        after.leaves[i] = loop_yield(loop, carried.leaves[i], next.leaves[i]);
    return after;
}

void loop_go_on(const Loop *loop, Value *test)
{
    loop->inst->blocks[0]->yields.items[0] = test;
}

struct Carried {
    const Variable *variable;
    const Form *image;         /* if it is one, which is then carried as a row */
    Alternatives alternatives; /* that the row is made for */
    Flat params;               /* absent if it has no value before the loop */
};

static void carry_variable(Lowering *l, const Loop *loop, Carried *c)
{
    Flat initial = l->values[c->variable->id];
    if (!initial.leaves)
        return; /* so nothing reads it before a turn assigns it */
    c->image = image_form(initial);
    if (c->image) {
        l->b = ir_before(l->program, loop->inst);
        initial = image_spread(l, &c->alternatives, initial);
        l->b = ir_at_end(l->program, loop->inst->blocks[0], l->b.at);
    }
    c->params = loop_carry_all(l, loop, initial);
    assign(l, c->variable,
           c->image ? image_gather(l, &c->alternatives, c->image, c->params) : c->params);
}

static void begin_loop(Lowering *l, Loop *loop, Value *first, Value *last)
{
    loop->inst = ir_loop(&l->b, first, last);
    l->b.block = loop->inst->blocks[0];
    loop->counter = l->b.block->params.items[0];
    FOR_EACH (carried, loop->carried)
        carry_variable(l, loop, carried);
}

static void add_carried(Lowering *l, Loop *loop, const Variable *variable)
{
    Carried *carried = NEW(l->arena, Carried);
    carried->variable = variable;
    LIST_PUSH(l->arena, loop->carried, carried);
}

Loop loop_open(Lowering *l, Value *first, Value *last, Variables assigned)
{
    Loop loop = {.mark = l->trail.count};
    FOR_EACH (variable, assigned)
        add_carried(l, &loop, variable);
    if (l->tracking)
        add_carried(l, &loop, l->all_inside);
    begin_loop(l, &loop, first, last);
    return loop;
}

Loop loop_below(Lowering *l, Value *count)
{
    Program *p = l->program;
    Value *last = value_is_constant(count) && count->integer >= 0
                      ? ir_int(p, count->integer - 1)
                      : EMIT(l, SUB, count, ir_int(p, 1));
    return loop_open(l, ir_int(p, 0), last, (Variables){0});
}

bool loop_starts_over(Lowering *l, Loop *loop)
{
    bool grew = false;
    FOR_EACH (c, loop->carried) {
        const int known = c->alternatives.count;
        if (c->image)
            image_spread(l, &c->alternatives, lookup(l, c->variable));
        grew |= c->alternatives.count > known;
    }
    if (!grew)
        return false;
    Inst *first_try = loop->inst;
    unbind(l, loop->mark);
    l->b.block = first_try->parent;
    ir_remove(first_try);
    begin_loop(l, loop, inst_arg(first_try, 0), inst_arg(first_try, 1));
    return true;
}

/* Only the last turn can exit, so no turn needs to see what an exit sets. */
static void carry_exit(Lowering *l, Inst *loop, const Changes *body)
{
    const Variable *flags[] = {l->exited, l->stabilized, l->died};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        const Binding *flag = change_of(body, flags[i]);
        if (flag && !value_is_bool(flag->value.leaves[0], false))
            assign(
                l, flags[i],
                flat_of(l, carry_out(l, loop, ir_bool(l->program, false), flag->value.leaves[0])));
    }
    const Binding *result = change_of(body, l->result);
    if (result)
        assign(l, l->result, escape(l, loop->blocks[0], result->value));
}

/* Yield the variable's value, and give what will stand for it after the loop. */
static Flat yield_variable(Lowering *l, const Loop *loop, Carried *c)
{
    const Flat next = l->values[c->variable->id];
    if (!c->params.leaves) /* only a `while (true)` is sure to have had a turn */
        return loop->inst->attr.loop.endless ? escape(l, l->b.block, next) : (Flat){0};
    return loop_yield_all(l, loop, c->params,
                          c->image ? image_spread(l, &c->alternatives, next) : next);
}

void loop_close(Lowering *l, const Loop *loop)
{
    Value *stops = jumped(l);
    if (!value_is_bool(stops, false))
        loop_go_on(loop, EMIT(l, NOT, stops));
    /* Once a probe has been outside, the others give zeros, on which a `while` might never end. */
    if (l->tracking && loop->inst->attr.loop.endless)
        loop_go_on(loop, both(l, l->b.block->yields.items[0], flag_value(l, l->all_inside)));
    Flats after = {0};
    FOR_EACH (c, loop->carried)
        LIST_PUSH(l->arena, after, yield_variable(l, loop, c));
    const Changes body = take_changes(l, loop->mark);
    l->b.block = loop->inst->parent;
    for (int i = 0; i < after.count; i++) {
        const Carried *c = loop->carried.items[i];
        const Flat value = after.items[i];
        if (value.leaves)
            assign(l, c->variable,
                   c->image ? image_gather(l, &c->alternatives, c->image, value) : value);
    }
    carry_exit(l, loop->inst, &body);
}
