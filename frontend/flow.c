/* frontend/flow.c: definite assignment, worked out as the checker goes.
 *
 * An arm of an `if`, or a loop's body, is checked and then undone, and what it changed is joined
 * with what the other way changed. So the cost follows the assignments, not the variables. */
#include "frontend/checker.h"

void flow_read(Checker *k, Binding *b, Span at)
{
    const Variable *v = b->variable;
    if (b->certainty == SET || b->excused || k->flow.unreachable)
        return;
    if (k->callee && v->kind == VAR_GLOBAL) {
        LIST_PUSH(k->arena, k->callee->awaits, b);
        return;
    }
    b->excused = true;
    diag_error(k->c, at, "unassigned",
               b->certainty == UNSET ? "`%s` is read before it has a value"
                                     : "`%s` may have no value here: some path does not assign it",
               v->name);
    diag_note(k->c, v->at, "it is declared here without one");
}

static void read_awaited(Checker *k, Callee *callee, Span at)
{
    if (callee->cleared == k->flow.epoch + 1)
        return;
    callee->cleared = k->flow.epoch + 1;
    FOR_EACH (b, callee->awaits)
        flow_read(k, b, at);
    FOR_EACH (inner, callee->calls)
        read_awaited(k, inner, at);
}

/* A function may read a global that gets its value later, if it is not called until then. */
void flow_call(Checker *k, Callee *callee, Span at)
{
    if (k->flow.unreachable || callee->awaits.count + callee->calls.count == 0)
        return;
    if (k->callee)
        LIST_PUSH(k->arena, k->callee->calls, callee);
    else
        read_awaited(k, callee, at);
}

static void change(Checker *k, Binding *b, Certainty certainty)
{
    if (b->certainty == certainty)
        return;
    LIST_PUSH(k->arena, k->flow.trail, (Change){b, b->certainty});
    b->certainty = certainty;
}

void flow_assign(Checker *k, Binding *b)
{
    change(k, b, SET);
}

Arm flow_enter(Checker *k)
{
    return (Arm){.mark = k->flow.trail.count, .unreachable_before = k->flow.unreachable};
}

/* Keeps in the arm the certainty that it has come to for each variable. */
static void record(Checker *k, Arm *arm)
{
    for (int i = arm->mark; i < k->flow.trail.count; i++) {
        Binding *b = k->flow.trail.items[i].binding;
        LIST_PUSH(k->arena, arm->changes, (Change){b, b->certainty});
    }
    arm->unreachable = k->flow.unreachable;
}

/* Records the arm, and undoes it. */
void flow_leave(Checker *k, Arm *arm)
{
    Changes *trail = &k->flow.trail;
    record(k, arm);
    while (trail->count > arm->mark) {
        Change undone = trail->items[--trail->count];
        undone.binding->certainty = undone.certainty;
        k->flow.epoch += undone.binding->variable->kind == VAR_GLOBAL;
    }
    k->flow.unreachable = arm->unreachable_before;
}

void flow_join(Checker *k, const Arm *first, const Arm *second)
{
    k->flow.unreachable = first->unreachable && second->unreachable;
    if (first->unreachable || second->unreachable) {
        const Arm *survivor = first->unreachable ? second : first;
        FOR_EACH (made, survivor->changes)
            change(k, made.binding, made.certainty);
        return;
    }
    FOR_EACH (made, second->changes)
        made.binding->in_arm = UNSET;
    FOR_EACH (made, first->changes)
        made.binding->in_arm = made.certainty;
    FOR_EACH (made, second->changes) {
        bool both = made.certainty == SET && made.binding->in_arm == SET;
        change(k, made.binding, both ? SET : MAYBE_SET);
    }
    FOR_EACH (made, first->changes)
        if (made.binding->certainty == UNSET)
            change(k, made.binding, MAYBE_SET);
}

void flow_break(Checker *k)
{
    Arm way = {.mark = k->loop->mark};
    record(k, &way);
    LIST_PUSH(k->arena, k->loop->breaks, way);
    k->flow.unreachable = true;
}

/* A loop is left by a `break` or, unless it is endless, before its first turn or after any. */
void flow_end_loop(Checker *k, const Loop *loop, Arm body, bool endless)
{
    Arm left = {.unreachable = endless || k->flow.unreachable};
    body.unreachable |= endless;
    FOR_EACH (way, loop->breaks) {
        Arm either = flow_enter(k);
        flow_join(k, &left, &way);
        flow_leave(k, &either);
        left = either;
    }
    flow_join(k, &body, &left);
}
