/* simple/lower/flow.c: variables, and how their values pass through `if`s and loops.
 *
 * Each variable has one current value. A trail of what was replaced lets an arm be undone in time
 * that depends on what the arm assigned, not on how many variables there are. */
#include "simple/lower/lowering.h"

#include "simple/edit.h"

/* ---- Variables ---- */

static void bind(Lowering *l, Binding binding)
{
    const Variable *variable = binding.variable;
    LIST_PUSH(l->arena, l->trail, (Binding){variable, l->values[variable->id], binding.declares});
    l->values[variable->id] = binding.value;
    for (int i = 0; variable->name && i < binding.value.count; i++) {
        Value *leaf = binding.value.leaves[i];
        /* The numbers in a field or an image are only parts of its formula. */
        const bool is_whole = !binding.value.form || leaf->type == TY_IMAGE;
        if (is_whole && !leaf->name && !value_is_literal(leaf))
            leaf->name = leaf_name(l, variable, i);
    }
}

void introduce(Lowering *l, const Variable *variable, Flat value)
{
    bind(l, (Binding){variable, value, true});
}

void assign(Lowering *l, const Variable *variable, Flat value)
{
    bind(l, (Binding){variable, value, false});
}

Flat lookup(Lowering *l, const Variable *variable)
{
    const Flat value = l->values[variable->id];
    if (!value.leaves)
        diag_fatal(l->compiler, l->b.at, "unassigned", "`%s` is needed here, before it has a value",
                   variable->name);
    return value;
}

void unbind(Lowering *l, int mark)
{
    while (l->trail.count > mark) {
        const Binding *old = &l->trail.items[--l->trail.count];
        l->values[old->variable->id] = old->value;
    }
}

void flag_introduce(Lowering *l, const Variable *flag, bool value)
{
    introduce(l, flag, flat_of(l, ir_bool(l->program, value)));
}

void flag_raise(Lowering *l, const Variable *flag)
{
    assign(l, flag, flat_of(l, ir_bool(l->program, true)));
}

void flag_clear(Lowering *l, const Variable *flag)
{
    if (!flag_is(l, flag, false))
        assign(l, flag, flat_of(l, ir_bool(l->program, false)));
}

Value *flag_value(const Lowering *l, const Variable *flag)
{
    return l->values[flag->id].leaves[0];
}

bool flag_is(const Lowering *l, const Variable *flag, bool value)
{
    return value_is_bool(flag_value(l, flag), value);
}

/* Undo the bindings made since `mark`, and give their net effect. */
static Changes take_changes(Lowering *l, int mark)
{
    Changes changes = {.exited = flag_is(l, l->exited, true), .died = flag_is(l, l->died, true)};
    for (int i = mark; i < l->trail.count; i++) {
        Binding first = l->trail.items[i];
        const int id = first.variable->id;
        void **place = table_place(l->arena, &changes.by_variable, &id, sizeof id);
        if (*place)
            continue;
        first.value = l->values[id];
        *place = arena_copy(l->arena, &first, 1, sizeof first);
        LIST_PUSH(l->arena, changes.bindings, *place);
    }
    l->work += changes.bindings.count;
    unbind(l, mark);
    return changes;
}

static const Binding *change_of(const Changes *changes, const Variable *variable)
{
    return table_get(&changes->by_variable, &variable->id, sizeof variable->id);
}

/* ---- Leaving a block ---- */

/* What stands for a leaf on a path that has none. The collector follows pointers, and any leaf of
 * a field may be stored in a global, so those are zero and not undefined. */
static Value *filler(Lowering *l, Flat value, ValueType type)
{
    const bool number = type == TY_BOOL || type == TY_INT || type == TY_REAL;
    return number && !value.form ? ir_undefined(l->program, type) : ir_zero(l->program, type);
}

static Value *carry(Lowering *l, Inst *loop, Value *initial, Value *next)
{
    const int k = ir_add_carried(l->program, loop, initial);
    loop_set_next(loop, k, next);
    return loop->results.items[k];
}

/* Make a value visible after the `if` or loop, for the paths that went through `block`. */
static Flat escape(Lowering *l, const Block *block, Flat value)
{
    if (!value.leaves)
        return value;
    Inst *owner = block->owner;
    const Flat outside = flat_like(l, value);
    for (int i = 0; i < value.count; i++) {
        Value *leaf = value.leaves[i];
        Value *other = filler(l, value, leaf->type);
        if (value_block(leaf) != block)
            outside.leaves[i] = leaf;
        else if (owner->op == OP_LOOP)
            outside.leaves[i] = carry(l, owner, other, leaf);
        else if (block == owner->blocks[0])
            outside.leaves[i] = ir_add_merge(l->program, owner, leaf, other);
        else
            outside.leaves[i] = ir_add_merge(l->program, owner, other, leaf);
    }
    return outside;
}

/* ---- Branches ---- */

/* Whether the two can be merged leaf by leaf. Lanes must agree on an image, so only global code
 * may choose between two. */
static bool are_alike(const Lowering *l, Flat a, Flat b)
{
    if (a.form != b.form)
        return false;
    if (block_is_global(l->b.block))
        return true;
    for (int i = 0; i < a.count; i++)
        if (a.leaves[i]->type == TY_IMAGE && a.leaves[i] != b.leaves[i])
            return false;
    return true;
}

static Value *merge_leaves(Program *p, Inst *branch, Value *a, Value *b)
{
    if (a == b)
        return a;
    if (value_is_bool(a, true) && value_is_bool(b, false))
        return inst_arg(branch, 0);
    return ir_add_merge(p, branch, a, b);
}

static Flat merge(Lowering *l, Inst *branch, Flat a, Flat b)
{
    if (!a.leaves)
        return escape(l, branch->blocks[1], b);
    if (!b.leaves)
        return escape(l, branch->blocks[0], a);
    if (!are_alike(l, a, b)) {
        a = escape(l, branch->blocks[0], a);
        b = escape(l, branch->blocks[1], b);
        const Flat choice = form_choice(l, inst_arg(branch, 0), a, b);
        return image_form(choice) && block_is_global(l->b.block) ? image_settle(l, choice) : choice;
    }
    const Flat merged = flat_like(l, a);
    for (int i = 0; i < a.count; i++)
        merged.leaves[i] = merge_leaves(l->program, branch, a.leaves[i], b.leaves[i]);
    return merged;
}

Fork *fork_open(Lowering *l, Value *test)
{
    Fork *fork = NEW(l->arena, Fork);
    fork->inst = ir_if(&l->b, test);
    fork->mark = l->trail.count;
    l->b.block = fork->inst->blocks[0];
    return fork;
}

void fork_switch(Lowering *l, Fork *fork)
{
    fork->changes[fork->arm] = take_changes(l, fork->mark);
    fork->arm = !fork->arm;
    l->b.block = fork->inst->blocks[fork->arm];
    FOR_EACH (binding, fork->changes[fork->arm].bindings)
        bind(l, *binding);
}

/* A variable's value at the end of an arm; absent if nothing can read it after that arm. */
static Flat value_after(const Lowering *l, const Changes *arm, const Binding *changed)
{
    const Variable *variable = changed->variable;
    if ((arm->exited && variable->kind == VAR_LOCAL) || (arm->died && variable->kind == VAR_STATE))
        return (Flat){0};
    const Binding *own = change_of(arm, variable);
    if (own)
        return own->value;
    return changed->declares ? (Flat){0} : l->values[variable->id];
}

void fork_close(Lowering *l, Fork *fork, bool keep_declared)
{
    const Changes *arms = fork->changes;
    fork->changes[fork->arm] = take_changes(l, fork->mark);
    l->b.block = fork->inst->parent;
    for (int arm = 0; arm < 2; arm++) {
        FOR_EACH (changed, arms[arm].bindings) {
            const bool done = arm == 1 && change_of(&arms[0], changed->variable);
            if (done || (changed->declares && !keep_declared))
                continue;
            const Flat merged = merge(l, fork->inst, value_after(l, &arms[0], changed),
                                      value_after(l, &arms[1], changed));
            if (merged.leaves || changed->declares)
                bind(l, (Binding){changed->variable, merged, changed->declares});
        }
    }
}

Flat fork_choose(Lowering *l, Fork *fork, Flat if_true, Flat if_false)
{
    fork_close(l, fork, false);
    return merge(l, fork->inst, if_true, if_false);
}

/* ---- Loops ---- */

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
            assign(l, flags[i],
                   flat_of(l, carry(l, loop, ir_bool(l->program, false), flag->value.leaves[0])));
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

Value *jumped(Lowering *l)
{
    Value *exited = flag_value(l, l->exited), *broke = flag_value(l, l->broke);
    if (value_is_bool(broke, false) || value_is_bool(exited, true))
        return exited;
    return value_is_constant(exited) || value_is_constant(broke) ? broke
                                                                 : EMIT(l, OR, exited, broke);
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

/* ---- Functions ---- */

Frame function_open(Lowering *l, FunctionKind kind, const char *name, Span at)
{
    const Frame frame = {ir_new_function(l->program, kind, name, at), l->b, l->reads,
                         l->trail.count, l->open_forks};
    l->b = ir_at_end(l->program, frame.function->body, at);
    l->reads = NEW(l->arena, Table);
    l->open_forks = 0;
    flag_introduce(l, l->exited, false);
    flag_introduce(l, l->broke, false);
    flag_introduce(l, l->stabilized, false);
    flag_introduce(l, l->died, false);
    /* Each method has the whole budget for inlining, whatever the initialization used. */
    for (int i = 0; !frame.b.block && i < l->ast->functions.count; i++)
        l->callees[i].spent = 0;
    return frame;
}

Function *function_close(Lowering *l, const Frame *frame)
{
    unbind(l, frame->mark);
    l->b = frame->b;
    l->reads = frame->reads;
    l->open_forks = frame->open_forks;
    LIST_PUSH(l->arena, l->finished, frame->function);
    return frame->function;
}
