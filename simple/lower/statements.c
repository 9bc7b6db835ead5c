/* simple/lower/statements.c: statements, and how jumps become structure.
 *
 * `return`, `stabilize`, `die` and `continue` raise the flag `exited`, which is merged like any
 * variable, and `break` raises `broke`, which lasts to the end of its loop. When one arm of an `if`
 * always jumps, the `if` is left open and the statements after it go into the other arm, where what
 * the jump ruled out is known to hold. When a jump is only possible, they go under a test of the
 * flags. */
#include "simple/lower/lowering.h"

/* Past this depth the open `if`s are closed and the flag is tested, so a long run of early exits
 * does not nest without end. */
enum { MAX_OPEN_FORKS = 24 };

typedef LIST(Fork *) OpenForks;

static void lower_stmt(Lowering *l, const Stmt *s, OpenForks *open);

static void leave_open(Lowering *l, OpenForks *open, Fork *fork)
{
    LIST_PUSH(l->arena, *open, fork);
    l->open_forks++;
}

static void close_forks(Lowering *l, OpenForks *open, bool keep_declared)
{
    for (; open->count; l->open_forks--)
        fork_close(l, open->items[--open->count], keep_declared);
}

static bool always_jumps(const Lowering *l)
{
    return flag_is(l, l->exited, true) || flag_is(l, l->broke, true);
}

/* Go to where the next statement belongs; false if nothing can reach it. */
static bool reach_next(Lowering *l, OpenForks *open)
{
    if (always_jumps(l))
        return false;
    if (l->open_forks >= MAX_OPEN_FORKS && open->count > 1)
        close_forks(l, open, true);
    Value *test = jumped(l);
    if (value_is_bool(test, false))
        return true;
    Fork *guard = fork_open(l, test);
    if (flag_is(l, l->broke, false))
        flag_raise(l, l->exited);
    else if (flag_is(l, l->exited, false))
        flag_raise(l, l->broke);
    fork_switch(l, guard);
    flag_clear(l, l->exited);
    flag_clear(l, l->broke);
    leave_open(l, open, guard);
    return true;
}

static void lower_if(Lowering *l, const Stmt *s, OpenForks *open)
{
    Fork *fork = fork_open(l, lower_scalar(l, s->branch.test));
    lower_body(l, s->branch.then);
    const bool then_jumps = always_jumps(l);
    fork_switch(l, fork);
    lower_body(l, s->branch.otherwise);
    if (then_jumps == always_jumps(l)) {
        fork_close(l, fork, false);
        return;
    }
    if (!then_jumps)
        fork_switch(l, fork);
    leave_open(l, open, fork);
}

/* Once the initialization has stored a global, a reduction or a method may read it at any time. */
static void publish(Lowering *l, const Variable *variable)
{
    if (l->stored[variable->id].globals && !l->stores_wait)
        store_again(l, l->stored[variable->id], lookup(l, variable));
}

/* ---- Loops ---- */

static void lower_while_turn(Lowering *l, const Stmt *s)
{
    Value *test = lower_scalar(l, s->repeat.test);
    if (value_is_bool(test, true)) {
        lower_body(l, s->repeat.body);
        return;
    }
    Fork *fork = fork_open(l, test);
    lower_body(l, s->repeat.body);
    fork_switch(l, fork);
    flag_raise(l, l->broke);
    fork_close(l, fork, false);
}

static void lower_turn(Lowering *l, const Stmt *s, const Iteration *it, const Loop *loop)
{
    if (s->kind == STMT_WHILE) {
        loop->inst->attr.loop.endless = true;
        lower_while_turn(l, s);
        return;
    }
    introduce(l, s->loop.variable, iteration_element(l, it, loop->counter));
    lower_body(l, s->loop.body);
}

/* A sequence that is stored on each turn could be neither changed in place nor freed. */
static void lower_loop(Lowering *l, const Stmt *s, const Iteration *it, const Survey *body)
{
    const bool were_waiting = l->stores_wait;
    l->stores_wait = !body->stops;
    Loop loop = loop_open(l, it->first, it->last, body->assigned);
    do
        lower_turn(l, s, it, &loop);
    while (loop_starts_over(l, &loop));
    loop_close(l, &loop);
    l->stores_wait = were_waiting;
    if (!body->stops)
        FOR_EACH (variable, body->assigned)
            publish(l, variable);
}

static void lower_while(Lowering *l, const Stmt *s)
{
    const Iteration it = {.first = ir_int(l->program, 0),
                          .last = ir_int(l->program, largest_int(l->program))};
    const Survey body = survey_stmt(l, NULL, s->repeat.body);
    lower_loop(l, s, &it, &body);
}

static void lower_foreach(Lowering *l, const Stmt *s, OpenForks *open)
{
    const Iteration it = iteration_of(l, s->loop.sequence);
    const Survey body = survey_stmt(l, s->loop.variable, s->loop.body);
    const int copies = iteration_unrolling(&it, body.size);
    if (copies < 0) {
        lower_loop(l, s, &it, &body);
        return;
    }
    OpenForks own = {0}; /* what a `break` skips ends with the last copy */
    if (body.breaks)
        open = &own;
    for (int i = 0; i < copies && reach_next(l, open); i++) {
        Value *counter = ir_int(l->program, it.first->integer + i);
        introduce(l, s->loop.variable, iteration_element(l, &it, counter));
        lower_stmt(l, s->loop.body, open);
    }
    close_forks(l, &own, false);
    flag_clear(l, l->broke);
}

/* ---- The other statements ---- */

void lower_declaration(Lowering *l, const Variable *variable)
{
    introduce(l, variable,
              variable->init ? as_held(l, variable, lower_expr(l, variable->init)) : (Flat){0});
    if (variable->type->kind == TYPE_FIELD && l->b.block->function->kind != FUNCTION_GLOBAL)
        diag_remark(l->compiler, TOPIC_HOISTED, variable->at,
                    "the field `%s` is resolved at compile time: nothing is built when this runs",
                    variable->name);
}

static void lower_assignment(Lowering *l, const Stmt *s)
{
    const Variable *variable = s->assign.variable;
    const Flat value = lower_assigned_value(l, s);
    check_output(l, variable, value);
    assign(l, variable, value);
    publish(l, variable);
}

/* In a global block these act on every strand, and the block goes on. */
static void lower_stop(Lowering *l, Op on_all, const Variable *flag)
{
    if (l->b.block->function->kind == FUNCTION_GLOBAL) {
        ir_emit(&l->b, on_all, 0, NULL);
        return;
    }
    flag_raise(l, flag);
    flag_raise(l, l->exited);
}

static void lower_by_kind(Lowering *l, const Stmt *s, OpenForks *open)
{
    switch (s->kind) {
    case STMT_BLOCK:
        FOR_EACH (inner, s->block)
            lower_stmt(l, inner, open);
        break;
    case STMT_DECLARE: lower_declaration(l, s->variable); break;
    case STMT_ASSIGN: lower_assignment(l, s); break;
    case STMT_IF: lower_if(l, s, open); break;
    case STMT_FOREACH: lower_foreach(l, s, open); break;
    case STMT_WHILE: lower_while(l, s); break;
    case STMT_BREAK: flag_raise(l, l->broke); break;
    case STMT_PRINT: lower_print(l, s->args); break;
    case STMT_NEW: lower_new(l, s->args); break;
    case STMT_STABILIZE: lower_stop(l, OP_STABILIZE_ALL, l->stabilized); break;
    case STMT_DIE: lower_stop(l, OP_KILL_ALL, l->died); break;
    case STMT_CONTINUE: flag_raise(l, l->exited); break;
    case STMT_RETURN:
        assign(l, l->result, lower_expr(l, s->value));
        flag_raise(l, l->exited);
        break;
    }
}

static void lower_stmt(Lowering *l, const Stmt *s, OpenForks *open)
{
    const Span outer = node_enter(l, s, s->at);
    if (reach_next(l, open))
        lower_by_kind(l, s, open);
    node_leave(l, outer);
}

void lower_body(Lowering *l, const Stmt *s)
{
    OpenForks open = {0};
    if (s)
        lower_stmt(l, s, &open);
    close_forks(l, &open, false);
}
