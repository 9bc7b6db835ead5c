/* simple/lower/expressions.c: each kind of expression, and the order of evaluation. */
#include "simple/lower/lowering.h"

Value *lower_scalar(Lowering *l, const Expr *e)
{
    return lower_expr(l, e).leaves[0];
}

Flats lower_exprs(Lowering *l, Exprs exprs)
{
    Flats values = {0};
    FOR_EACH (e, exprs)
        LIST_PUSH(l->arena, values, lower_expr(l, e));
    return values;
}

static Flat lower_conditional(Lowering *l, const Expr *e)
{
    Fork *fork = fork_open(l, lower_scalar(l, e->conditional.test));
    const Flat if_true = lower_expr(l, e->conditional.then);
    fork_switch(l, fork);
    const Flat if_false = lower_expr(l, e->conditional.otherwise);
    return fork_choose(l, fork, if_true, if_false);
}

/* `a && b` is `b if a else false`, and `a || b` is `true if a else b`. */
static Flat lower_logic(Lowering *l, const Expr *e)
{
    const bool is_or = e->builtin.id == BUILTIN_OR;
    const Expr *second = e->builtin.args.items[1];
    const Flat settled = flat_of(l, ir_bool(l->program, is_or));
    Fork *fork = fork_open(l, lower_scalar(l, e->builtin.args.items[0]));
    const Flat if_true = is_or ? settled : lower_expr(l, second);
    fork_switch(l, fork);
    const Flat if_false = is_or ? lower_expr(l, second) : settled;
    return fork_choose(l, fork, if_true, if_false);
}

static Flat emit_count(Lowering *l, StrandSet set)
{
    Value *count = ir_apply(&l->b, OP_COUNT, 0, NULL);
    count->def->attr.set = set;
    return flat_of(l, count);
}

/* Whether it is a short formula in globals and constants. */
static bool is_plainly_shared(const Value *v, int *fuel)
{
    if (v->kind != VALUE_RESULT)
        return value_is_constant(v);
    if (--*fuel < 0 || v->def->blocks[0])
        return false;
    FOR_EACH (arg, v->def->args)
        if (!is_plainly_shared(arg, fuel))
            return false;
    return true;
}

/* The order of neighbours depends on `radii_vary`, so that is settled before any optional pass. */
static Flat emit_sphere(Lowering *l, const Flat *centre_and_radius)
{
    const Flat args = flat_join(l, 2, centre_and_radius);
    l->program->strand.radii_vary |= !is_plainly_shared(args.leaves[args.count - 1], &(int){200});
    Inst *inst = ir_emit(&l->b, OP_SPHERE, args.count, args.leaves);
    return flat_of(l, ir_add_result(l->program, inst, TY_STRANDS));
}

static Flat emit_grid(Lowering *l, const Type *type, Flats args)
{
    const Flat all = flat_join(l, args.count, args.items);
    return image_of(l, type, ir_apply(&l->b, OP_GRID, all.count, all.leaves));
}

static Flat apply_builtin(Lowering *l, const Expr *e, Flats operands)
{
    const Flat *args = operands.items;
    const Flat none = {0};
    switch (e->builtin.id) {
    case BUILTIN_PREPEND:
    case BUILTIN_APPEND:
    case BUILTIN_CONCATENATE:
    case BUILTIN_LENGTH: return apply_sequence_builtin(l, e, args);
    case BUILTIN_SIZE:
    case BUILTIN_ORIGIN:
    case BUILTIN_AXES:
    case BUILTIN_POSITION:
    case BUILTIN_VOXEL:
    case BUILTIN_PREFILTER: return apply_image_builtin(l, e->builtin.id, operands);
    case BUILTIN_BLUR:
        return note_underivable(l, "blur", apply_image_builtin(l, BUILTIN_BLUR, operands));
    case BUILTIN_GRID: return note_underivable(l, "grid", emit_grid(l, e->type, operands));
    case BUILTIN_SAMPLE: return note_underivable(l, "sample", sample_field(l, e, args[0], args[1]));
    case BUILTIN_BORDER_CLAMP: return image_with_border(l, args[0], BORDER_CLAMP, none);
    case BUILTIN_BORDER_MIRROR: return image_with_border(l, args[0], BORDER_MIRROR, none);
    case BUILTIN_BORDER_WRAP: return image_with_border(l, args[0], BORDER_WRAP, none);
    case BUILTIN_BORDER_CONSTANT: return image_with_border(l, args[0], BORDER_CONSTANT, args[1]);
    case BUILTIN_INSIDE: return flat_of(l, field_inside(l, args[1], args[0]));
    case BUILTIN_SPHERE: return emit_sphere(l, args);
    default: return apply_operator(l, e, args);
    }
}

static Flat lower_builtin(Lowering *l, const Expr *e)
{
    switch (e->builtin.id) {
    case BUILTIN_AND:
    case BUILTIN_OR: return lower_logic(l, e);
    case BUILTIN_RANGE: return lower_collected(l, e);
    case BUILTIN_HISTOGRAM: return note_underivable(l, "histogram", lower_histogram(l, e));
    case BUILTIN_SORT:
    case BUILTIN_MEDIAN: return lower_sorted(l, e);
    case BUILTIN_NUM_ACTIVE: return emit_count(l, SET_ACTIVE);
    case BUILTIN_NUM_STABLE: return emit_count(l, SET_STABLE);
    case BUILTIN_NUM_STRANDS: return emit_count(l, SET_ALL);
    default: break;
    }
    const Flats args = lower_exprs(l, e->builtin.args);
    if (e->type->kind == TYPE_FIELD)
        return field_operation(l, e, args);
    const Flat result = apply_builtin(l, e, args);
    return e->builtin.id == BUILTIN_VOXEL ? result : check_result(l, e, args, result);
}

/* [a, b] or {a, b} */
static Flat lower_items(Lowering *l, const Expr *e)
{
    if (e->items.count == 0)
        return flat_zero(l, e->type);
    const Flats items = lower_exprs(l, e->items);
    if (e->type->kind == TYPE_FIELD)
        return field_operation(l, e, items);
    return sequence_of(l, e->type, flat_join(l, items.count, items.items));
}

static const Variable *variable_named(const Expr *e)
{
    return e->kind == EXPR_VARIABLE ? e->variable
           : e->kind == EXPR_STATE  ? e->state.variable
                                    : NULL;
}

static Flat lower_held(Lowering *l, const Expr *e)
{
    return e->kind == EXPR_STATE ? lower_state(l, e) : lookup(l, e->variable);
}

static Flat lower_slice(Lowering *l, const Expr *e)
{
    const Variable *variable = variable_named(e->slice.tensor);
    if (variable && is_run_of_table(l, variable, e->slice.indices)) {
        Value *table = lower_held(l, e->slice.tensor).leaves[0];
        const Run run = table_run(l, variable, e->slice.indices);
        return read_items(l, run.type, table, run.first);
    }
    const Shape *shape = &e->slice.tensor->type->shape;
    Flats args = {0};
    LIST_PUSH(l->arena, args, lower_expr(l, e->slice.tensor));
    for (int axis = 0; axis < shape->rank; axis++) {
        if (!e->slice.indices.items[axis])
            continue;
        const Flat index = lower_expr(l, e->slice.indices.items[axis]);
        require_in_range(l, index.leaves[0], ir_int(l->program, shape->sizes[axis]));
        LIST_PUSH(l->arena, args, index);
    }
    return e->type->kind == TYPE_FIELD ? field_operation(l, e, args)
                                       : apply_slice(l, e, args.items);
}

static Flat lower_element(Lowering *l, const Expr *e)
{
    const Type *type = e->element.sequence->type;
    const Flat sequence = lower_expr(l, e->element.sequence);
    Value *index = lower_scalar(l, e->element.index);
    require_in_range(l, index, sequence_length(l, type, sequence));
    return sequence_element(l, type, sequence, index);
}

static Flat lower_probe(Lowering *l, const Expr *e)
{
    const Flat field = lower_expr(l, e->probe.field);
    Flat position = lower_expr(l, e->probe.position);
    const Flat value = field_probe(l, e->probe.field->type, field, position);
    return check_result(l, e, (Flats){&position, 1, 1}, value);
}

static Flat lower_load(Lowering *l, const Expr *e)
{
    const bool is_image = e->type->kind == TYPE_IMAGE;
    Value *name = lower_scalar(l, e->operand);
    Inst *load = ir_emit(&l->b, is_image ? OP_LOAD_IMAGE : OP_LOAD_SEQUENCE, 1, &name);
    load->attr.file_type = runtime_type(l, e->type);
    Value *loaded = ir_add_result(l->program, load, leaf_type(e->type));
    return is_image ? image_of(l, e->type, loaded) : flat_of(l, loaded);
}

static Flat lower_by_kind(Lowering *l, const Expr *e)
{
    Program *p = l->program;
    switch (e->kind) {
    case EXPR_BOOL: return flat_of(l, ir_bool(p, e->flag));
    case EXPR_INT: return flat_of(l, ir_int(p, e->integer));
    case EXPR_REAL: return flat_filled(l, type_width(e->type), ir_real(p, e->real));
    case EXPR_STRING: return flat_of(l, ir_string(p, e->text.bytes, e->text.length));
    case EXPR_IDENTITY: return identity(l, e->type->shape.sizes[0]);
    case EXPR_KERNEL:
        return form_make(l, (Form){.kind = FORM_KERNEL, .kernel = e->kernel}, 0, NULL);
    case EXPR_NEAREST: return form_make(l, (Form){.kind = FORM_KERNEL, .nearest = true}, 0, NULL);
    case EXPR_VARIABLE:
    case EXPR_STATE: return as_used(l, variable_named(e), lower_held(l, e));
    case EXPR_TARGET: return l->target;
    case EXPR_COERCE: return convert(l, e->operand->type, e->type, lower_expr(l, e->operand));
    case EXPR_BUILTIN: return lower_builtin(l, e);
    case EXPR_CALL: return lower_call(l, e);
    case EXPR_DERIVATIVE: return check_result(l, e, (Flats){0}, lower_derivative(l, e));
    case EXPR_PROBE: return lower_probe(l, e);
    case EXPR_CONDITIONAL: return lower_conditional(l, e);
    case EXPR_TENSOR:
    case EXPR_SEQUENCE: return lower_items(l, e);
    case EXPR_SLICE: return lower_slice(l, e);
    case EXPR_ELEMENT: return lower_element(l, e);
    case EXPR_COMPREHENSION: return lower_collected(l, e);
    case EXPR_OVER_IMAGE: return collect_samples(l, e, grid_of(l, e));
    case EXPR_SAMPLE: return note_underivable(l, "sample", lower_sample(l, e));
    case EXPR_REDUCE: return check_result(l, e, (Flats){0}, lower_reduction(l, e));
    case EXPR_REDUCE_STRANDS: return check_result(l, e, (Flats){0}, lower_strand_reduction(l, e));
    case EXPR_TALLY_STRANDS: return lower_strand_histogram(l, e);
    case EXPR_LOAD: return lower_load(l, e);
    case EXPR_FIELD_FUNCTION: return field_function(l, e);
    }
    __builtin_unreachable();
}

Span node_enter(Lowering *l, const void *node, Span at)
{
    void **visited = table_place(l->arena, &l->visited, &node, sizeof node);
    if (*visited)
        *table_place(l->arena, &l->program->repeated, &at, sizeof at) = l;
    *visited = l;
    const Span outer = l->b.at;
    l->b.at = at;
    lowering_enter(l);
    return outer;
}

void node_leave(Lowering *l, Span outer)
{
    lowering_leave(l);
    l->b.at = outer;
}

Flat lower_expr(Lowering *l, const Expr *e)
{
    const Span outer = node_enter(l, e, e->at);
    const Flat value = lower_by_kind(l, e);
    node_leave(l, outer);
    return value;
}
