/* simple/lower/strand.c: the strand's state, its creation, its methods, and reductions over it. */
#include "simple/lower/lowering.h"

/* ---- State: the strand's parameters, and then its variables ---- */

static StateVar *state_leaf(const Lowering *l, const Variable *variable, int index)
{
    return l->program->state.items[l->first_state[variable->id] + index];
}

static void define_variable(Lowering *l, Variable *variable)
{
    Program *p = l->program;
    const Type *type = variable->type;
    Output output = {.name = variable->name};
    LIST_PUSH(l->arena, l->state, variable);
    l->first_state[variable->id] = p->state.count;
    for (int i = 0; i < type_width(type); i++) {
        StateVar *var = ir_new_state(p, leaf_type(type), leaf_name(l, variable, i), variable->at);
        var->output = variable->output;
        LIST_PUSH(l->arena, output.state, var);
        if (variable == l->ast->strand.position) {
            var->shared = true;
            LIST_PUSH(l->arena, p->position, var);
        }
    }
    if (variable->output) {
        output.type = *runtime_type(l, type);
        LIST_PUSH(l->arena, p->outputs, output);
    }
}

void define_state(Lowering *l)
{
    FOR_EACH (param, l->ast->strand.params)
        define_variable(l, param);
    FOR_EACH (variable, l->ast->strand.state)
        define_variable(l, variable);
}

static void declare_state_as_params(Lowering *l)
{
    FOR_EACH (variable, l->state) {
        const Flat value = flat_new(l, type_width(variable->type));
        for (int i = 0; i < value.count; i++)
            value.leaves[i] = ir_add_param(l->program, l->b.block, leaf_type(variable->type));
        introduce(l, variable, value);
    }
}

static Flat current_state(Lowering *l)
{
    Flats values = {0};
    FOR_EACH (variable, l->state)
        LIST_PUSH(l->arena, values, lookup(l, variable));
    return flat_join(l, values.count, values.items);
}

static void yield(Lowering *l, Flat value)
{
    for (int i = 0; i < value.count; i++)
        ir_add_yield(l->program, l->b.block, value.leaves[i]);
}

/* A global block holds no strand but the one that its reducer is given. */
Flat lower_state(Lowering *l, const Expr *e)
{
    const Variable *variable = e->state.variable;
    Value *strand = lower_scalar(l, e->state.strand);
    if (l->b.block->function->kind == FUNCTION_REDUCER)
        return lookup(l, variable);
    const Flat value = flat_new(l, type_width(variable->type));
    for (int i = 0; i < value.count; i++) {
        Inst *read = ir_emit(&l->b, OP_NEIGHBOUR, 1, &strand);
        read->attr.state = state_leaf(l, variable, i);
        read->attr.state->shared = true;
        value.leaves[i] = ir_add_result(l->program, read, read->attr.state->type);
    }
    return value;
}

/* ---- Looking for NaNs ---- */

static void check_not_nan(Lowering *l, Value *x)
{
    Value *zero = ir_int(l->program, 0);
    Value *const args[] = {EMIT(l, EQUAL, x, x), zero, zero};
    ir_emit(&l->b, OP_CHECK, 3, args)->attr.fault = FAULT_NAN;
}

/* Appending to an output is the common case, and there only the new items need a look. */
static void check_items(Lowering *l, Flat old, Value *sequence)
{
    if (old.leaves && value_is(sequence, OP_APPEND) &&
        inst_arg(sequence->def, 0) == old.leaves[0]) {
        for (int i = 1; i < sequence->def->args.count; i++)
            check_not_nan(l, inst_arg(sequence->def, i));
        return;
    }
    Value *last = EMIT(l, SUB, EMIT(l, LENGTH, sequence), ir_int(l->program, 1));
    const Loop loop = loop_open(l, ir_int(l->program, 0), last, (Variables){0});
    check_not_nan(l, EMIT(l, ITEM, sequence, loop.counter));
    loop_close(l, &loop);
}

void check_output(Lowering *l, const Variable *variable, Flat value)
{
    if (!variable->output || !l->compiler->settings.debug)
        return;
    for (int i = 0; i < value.count; i++) {
        if (value.leaves[i]->type == TY_REAL)
            check_not_nan(l, value.leaves[i]);
        else if (value.leaves[i]->type == TY_REALS)
            check_items(l, l->values[variable->id], value.leaves[i]);
    }
}

/* ---- Making strands ---- */

/* The state of a new strand. Its parent's, which is in the same variables, is left as it was. */
static Flat make_strand(Lowering *l, Exprs arguments)
{
    const AstStrand *strand = &l->ast->strand;
    const Flats args = lower_exprs(l, arguments);
    const Span outer = l->b.at;
    const int mark = l->trail.count;
    for (int i = 0; i < args.count; i++)
        introduce(l, strand->params.items[i], args.items[i]);
    FOR_EACH (variable, strand->state) {
        l->b.at = variable->at;
        const Flat value =
            variable->init ? lower_expr(l, variable->init) : flat_zero(l, variable->type);
        check_output(l, variable, value);
        introduce(l, variable, value);
    }
    lower_body(l, strand->initialize);
    const Flat state = current_state(l);
    unbind(l, mark);
    l->b.at = outer;
    return state;
}

void lower_new(Lowering *l, Exprs args)
{
    const Flat state = make_strand(l, args);
    ir_emit(&l->b, OP_SPAWN, state.count, state.leaves);
}

static Global *store_pinned(Lowering *l, const char *what, const Variable *variable, Value *v)
{
    const char *name = arena_format(l->arena, "%s %s", what, variable->name);
    Global *global = ir_new_global(l->program, TY_INT, name, variable->at);
    global->pinned = true;
    ir_store_global(&l->b, global, v);
    return global;
}

Stored *lower_iterators(Lowering *l)
{
    const AstCreation *creation = &l->ast->creation;
    Stored *sequences = NEW_ARRAY(l->arena, Stored, (size_t)creation->iterators.count);
    for (int i = 0; i < creation->iterators.count; i++) {
        const AstIterator *source = &creation->iterators.items[i];
        l->b.at = source->sequence->at;
        const Iteration it = iteration_of(l, source->sequence);
        Iterator iterator = {.name = source->variable->name};
        iterator.count = store_pinned(l, "count of", source->variable, iteration_length(l, &it));
        if (it.sequence.leaves) {
            const Variable whole = {.name = arena_format(l->arena, "each %s", iterator.name),
                                    .at = l->b.at,
                                    .type = it.type};
            sequences[i] = store_once(l, &whole, it.sequence);
        } else {
            iterator.first = store_pinned(l, "first", source->variable, it.first);
            sequences[i] = store_once(l, source->variable, flat_of(l, it.first));
        }
        LIST_PUSH(l->arena, l->program->iterators, iterator);
    }
    return sequences;
}

Function *lower_create(Lowering *l, const Stored *sequences)
{
    const AstCreation *creation = &l->ast->creation;
    const Frame frame = function_open(l, FUNCTION_CREATE, "create", creation->at);
    declare_globals(l);
    for (int i = 0; i < creation->iterators.count; i++) {
        const AstIterator *source = &creation->iterators.items[i];
        Value *place = ir_add_param(l->program, l->b.block, TY_INT);
        const Flat stored = read_stored(l, sequences[i]);
        introduce(l, source->variable,
                  l->program->iterators.items[i].first
                      ? flat_of(l, EMIT(l, ADD, stored.leaves[0], place))
                      : sequence_element(l, source->sequence->type, stored, place));
    }
    yield(l, make_strand(l, creation->args));
    return function_close(l, &frame);
}

/* ---- Methods and reducers ---- */

Function *lower_method(Lowering *l, FunctionKind kind, const char *name, const Stmt *body)
{
    if (!body)
        return NULL;
    const Frame frame = function_open(l, kind, name, body->at);
    declare_state_as_params(l);
    declare_globals(l);
    lower_body(l, body);
    yield(l, current_state(l));
    if (kind == FUNCTION_METHOD) {
        yield(l, lookup(l, l->stabilized));
        yield(l, lookup(l, l->died));
    }
    return function_close(l, &frame);
}

/* A local reaches the reducer through Globals, which the initialization sets to zero. */
static Stored pass_local(Lowering *l, const Variable *variable)
{
    const Flat value = lookup(l, variable);
    const Stored stored = store_changing(l, variable, value);
    Builder start = ir_at_end(l->program, l->program->initialize->body, variable->at);
    for (int i = 0; i < value.count; i++)
        ir_store_global(&start, stored.globals[i], ir_zero(l->program, value.leaves[i]->type));
    return stored;
}

Flat lower_strand_reduction(Lowering *l, const Expr *e)
{
    const Variables used = survey_expr(l, NULL, e).free;
    LIST(Stored) passed = {0};
    FOR_EACH (variable, used)
        LIST_PUSH(l->arena, passed,
                  variable_is_global(variable) ? l->stored[variable->id] : pass_local(l, variable));

    const Frame frame = function_open(l, FUNCTION_REDUCER, "reduce", e->at);
    frame.function->reduction = e->reduce_strands.reduction;
    frame.function->set = e->reduce_strands.set;
    declare_state_as_params(l);
    for (int i = 0; i < used.count; i++)
        introduce(l, used.items[i], read_stored(l, passed.items[i]));
    introduce(l, e->reduce_strands.variable, flat_of(l, ir_zero(l->program, TY_STRAND)));
    yield(l, lower_expr(l, e->reduce_strands.element));
    function_close(l, &frame);

    Inst *reduce = ir_emit(&l->b, OP_REDUCE, 0, NULL);
    reduce->callee = frame.function;
    return flat_of(l, ir_add_result(l->program, reduce, leaf_type(e->type)));
}
