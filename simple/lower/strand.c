/* simple/lower/strand.c: the strand's state, its creation, its methods, and reductions over it. */
#include "simple/lower/lowering.h"

/* ---- State: the strand's parameters, and then its variables ----
 * A parameter may be a field. Its form and its images are those that the creation clause gives,
 * the same for all strands, and only its other leaves are state. */

/* Where an image in strand code comes from; NULL for any other leaf. */
static Global *image_home(const Value *leaf)
{
    return leaf->type == TY_IMAGE ? leaf->def->attr.global : NULL;
}

static StateVar *state_leaf(const Lowering *l, const Variable *variable, int index)
{
    return l->program->strand.state.items[l->first_state[variable->id] + index];
}

static void define_variable(Lowering *l, const Variable *variable, Flat model)
{
    Program *p = l->program;
    Output output = {.name = variable->name};
    LIST_PUSH(l->arena, l->state, (Binding){variable, model, true});
    l->first_state[variable->id] = p->strand.state.count;
    for (int i = 0; i < model.count; i++) {
        if (image_home(model.leaves[i]))
            continue;
        StateVar *var =
            ir_new_state(p, model.leaves[i]->type, leaf_name(l, variable, i), variable->at);
        var->output = variable->output;
        LIST_PUSH(l->arena, output.state, var);
        if (variable == l->ast->strand.position) {
            var->shared = true;
            LIST_PUSH(l->arena, p->strand.position, var);
        }
    }
    if (variable->output) {
        output.type = output_type(l, variable);
        LIST_PUSH(l->arena, p->outputs, output);
    }
}

static void define_state(Lowering *l, Flats args)
{
    for (int i = 0; i < args.count; i++)
        define_variable(l, l->ast->strand.params.items[i], args.items[i]);
    FOR_EACH (variable, l->ast->strand.state)
        define_variable(l, variable, as_held(l, variable, flat_zero(l, variable->type)));
}

static void declare_state_as_params(Lowering *l)
{
    FOR_EACH (model, l->state) {
        const Flat value = flat_like(l, model.value);
        for (int i = 0; i < value.count; i++) {
            const Value *leaf = model.value.leaves[i];
            value.leaves[i] = image_home(leaf) ? read_global(l, image_home(leaf))
                                               : ir_add_param(l->program, l->b.block, leaf->type);
        }
        introduce(l, model.variable, value);
    }
}

static Flat current_state(Lowering *l)
{
    const Flat state = flat_new(l, l->program->strand.state.count);
    int next = 0;
    FOR_EACH (model, l->state) {
        const Flat value = lookup(l, model.variable);
        for (int i = 0; i < value.count; i++)
            if (!image_home(value.leaves[i]))
                state.leaves[next++] = value.leaves[i];
    }
    return state;
}

static bool fits_state(Flat model, Flat value)
{
    bool fits = value.form == model.form;
    for (int i = 0; fits && i < value.count; i++)
        fits = image_home(value.leaves[i]) == image_home(model.leaves[i]);
    return fits;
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
    const Flat value = flat_new(l, l->tables[variable->id] ? 1 : leaf_count(variable->type));
    for (int i = 0; i < value.count; i++) {
        Inst *read = ir_emit(&l->b, OP_NEIGHBOUR, 1, &strand);
        read->attr.state = state_leaf(l, variable, i);
        read->attr.state->shared = true;
        value.leaves[i] = ir_add_result(l->program, read, read->attr.state->type);
    }
    return value;
}

/* ---- Making strands ---- */

/* The state of a new strand. Its parent's, which is in the same variables, is left as it was. */
static Flat make_strand(Lowering *l, Flats args)
{
    const AstStrand *strand = &l->ast->strand;
    const Span outer = l->b.at;
    const int mark = l->trail.count;
    for (int i = 0; i < args.count; i++)
        introduce(l, strand->params.items[i], args.items[i]);
    FOR_EACH (variable, strand->state) {
        l->b.at = variable->at;
        const Flat value =
            variable->init ? lower_expr(l, variable->init) : flat_zero(l, variable->type);
        check_output(l, variable, value);
        introduce(l, variable, as_held(l, variable, value));
    }
    lower_body(l, strand->initialize);
    const Flat state = current_state(l);
    unbind(l, mark);
    l->b.at = outer;
    return state;
}

void lower_new(Lowering *l, Exprs args)
{
    const Flats values = lower_exprs(l, args);
    for (int i = 0; i < args.count; i++)
        if (!fits_state(l->state.items[i].value, values.items[i]))
            diag_fatal(
                l->compiler, args.items[i]->at, "limit",
                "`%s` must have the same formula, images and kernels in every strand, and this "
                "is not what the creation clause passes; pass numbers, and build it from them in "
                "the strand",
                l->state.items[i].variable->name);
    const Flat state = make_strand(l, values);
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
        LIST_PUSH(l->arena, l->program->strand.iterators, iterator);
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
                  l->program->strand.iterators.items[i].first
                      ? flat_of(l, EMIT(l, ADD, stored.leaves[0], place))
                      : sequence_element(l, source->sequence->type, stored, place));
    }
    const Flats args = lower_exprs(l, creation->args);
    define_state(l, args);
    yield(l, make_strand(l, args));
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

/* A local reaches the reducer through Globals, which the initialization sets to zero. A leaf that
 * is a Global which never changes, as an image is, is read from there instead. */
static Stored pass_local(Lowering *l, const Variable *variable)
{
    const Flat value = lookup(l, variable);
    const Stored stored = store_changing(l, variable, value);
    Builder start = ir_at_end(l->program, l->program->initialize->body, variable->at);
    for (int i = 0; i < value.count; i++) {
        const Value *leaf = value.leaves[i];
        ir_store_global(&start, stored.globals[i], ir_zero(l->program, leaf->type));
        if (value_is(leaf, OP_GLOBAL) && !leaf->def->attr.global->changes)
            stored.globals[i] = leaf->def->attr.global;
    }
    return stored;
}

/* What the reducers of one expression take from the global block. */
typedef struct {
    const Expr *e;
    Variables used;
    LIST(Stored) passed;
} Reducers;

static Reducers reducers_for(Lowering *l, const Expr *e)
{
    Reducers r = {e, survey_expr(l, NULL, e).free, {0}};
    FOR_EACH (variable, r.used)
        LIST_PUSH(l->arena, r.passed,
                  variable_is_global(variable) ? l->stored[variable->id] : pass_local(l, variable));
    return r;
}

/* One leaf of `element`, which is 1 if that is NULL; but `otherwise` where the test fails. */
static Value *strand_element(Lowering *l, const Expr *test, const Expr *element, int leaf,
                             Value *otherwise)
{
    Fork *fork = test ? fork_open(l, lower_scalar(l, test)) : NULL;
    const Flat value =
        element ? flat_range(lower_expr(l, element), leaf, 1) : flat_of(l, ir_int(l->program, 1));
    if (!fork)
        return value.leaves[0];
    fork_switch(l, fork);
    return fork_choose(l, fork, value, flat_of(l, otherwise)).leaves[0];
}

static Value *reduce_strands(Lowering *l, const Reducers *r, Reduction reduction,
                             const Expr *element, int leaf)
{
    const Expr *e = r->e;
    const ValueType type = element ? leaf_type(element->type) : TY_INT;
    const Frame frame = function_open(l, FUNCTION_REDUCER, "reduce", e->at);
    frame.function->reduction = reduction;
    frame.function->set = e->reduce_strands.set;
    declare_state_as_params(l);
    for (int i = 0; i < r->used.count; i++)
        introduce(l, r->used.items[i], read_stored(l, r->passed.items[i]));
    introduce(l, e->reduce_strands.variable, flat_of(l, ir_zero(l->program, TY_STRAND)));
    const bool lists = reduction == REDUCE_LIST;
    /* A histogram drops a bin of -1. */
    Value *otherwise = lists && type == TY_INT ? ir_int(l->program, -1)
                                               : ir_reduction_of_none(l->program, reduction, type);
    yield(l, flat_of(l, strand_element(l, e->reduce_strands.test, element, leaf, otherwise)));
    function_close(l, &frame);

    Inst *reduce = ir_emit(&l->b, OP_REDUCE, 0, NULL);
    reduce->callee = frame.function;
    return ir_add_result(l->program, reduce, lists ? type_of_sequence(type) : type);
}

/* A reducer gives one number, so a tensor takes one for each component. */
Flat lower_strand_reduction(Lowering *l, const Expr *e)
{
    const Reducers r = reducers_for(l, e);
    const Reduction reduction = e->reduce_strands.reduction;
    const bool counts = reduction == REDUCE_MEAN && e->reduce_strands.test;
    const Flat result = flat_new(l, type_width(e->type));
    for (int i = 0; i < result.count; i++)
        result.leaves[i] =
            reduce_strands(l, &r, counts ? REDUCE_SUM : reduction, e->reduce_strands.element, i);
    if (!counts)
        return result;
    Value *count = reduce_strands(l, &r, REDUCE_SUM, NULL, 0);
    return zip(l, OP_DIV, result, flat_of(l, EMIT(l, TO_REAL, count)));
}

Flat lower_strand_histogram(Lowering *l, const Expr *e)
{
    Value *length = lower_scalar(l, e->reduce_strands.length);
    require_bins(l, length);
    const Reducers r = reducers_for(l, e);
    const Expr *weight = e->reduce_strands.weight;
    Value *bins = reduce_strands(l, &r, REDUCE_LIST, e->reduce_strands.element, 0);
    return histogram_of(l, length, bins,
                        weight ? reduce_strands(l, &r, REDUCE_LIST, weight, 0) : NULL);
}
