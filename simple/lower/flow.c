/* simple/lower/flow.c: variables, and how their values pass through `if`s.
 *
 * Each variable has one current value. A trail of what was replaced lets an arm be undone in time
 * that depends on what the arm assigned, not on how many variables there are. */
#include "simple/lower/lowering.h"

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

Value *jumped(Lowering *l)
{
    Value *exited = flag_value(l, l->exited), *broke = flag_value(l, l->broke);
    if (value_is_bool(broke, false) || value_is_bool(exited, true))
        return exited;
    return value_is_constant(exited) || value_is_constant(broke) ? broke
                                                                 : EMIT(l, OR, exited, broke);
}

Changes take_changes(Lowering *l, int mark)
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

const Binding *change_of(const Changes *changes, const Variable *variable)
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

Value *carry_out(Lowering *l, Inst *loop, Value *initial, Value *next)
{
    const int k = ir_add_carried(l->program, loop, initial);
    loop_set_next(loop, k, next);
    return loop->results.items[k];
}

Flat escape(Lowering *l, const Block *block, Flat value)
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
            outside.leaves[i] = carry_out(l, owner, other, leaf);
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
    if (!frame.b.block)
        renew_inlining(l);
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
