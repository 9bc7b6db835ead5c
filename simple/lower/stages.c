/* simple/lower/stages.c: comprehensions over an image, each of which is a STAGE.
 *
 * A sample's position is written out as the affine function of its indices that it is, for the
 * emitter to see. */
#include "simple/lower/lowering.h"

Grid grid_of(Lowering *l, const Expr *e)
{
    const Expr *image = e->over_image.image;
    return (Grid){image_handle(l, lower_expr(l, image)), image->type->dim};
}

Sweep sweep_open(Lowering *l, Grid grid, StageInfo info, Value *target)
{
    renew_inlining(l);
    info.dim = grid.dim;
    Inst *inst = ir_stage(&l->b, info, grid_sizes(l, grid).leaves, target);
    l->b.block = inst->blocks[0];
    return (Sweep){inst, {NULL, grid.dim, l->b.block->params.items}, l->trail.count};
}

/* What the sink makes of an item of this type. */
static ValueType result_type(const Inst *stage, ValueType item)
{
    switch (stage->attr.stage.sink) {
    case SINK_IMAGE: return TY_IMAGE;
    case SINK_REDUCTION: return item;
    default: return type_of_sequence(item);
    }
}

Flat sweep_close(Lowering *l, const Sweep *sweep, Value *keep, Flat items)
{
    Inst *inst = sweep->inst;
    l->b.block->yields.items[0] = keep;
    for (int i = 0; i < items.count; i++)
        ir_add_yield(l->program, l->b.block, items.leaves[i]);
    unbind(l, sweep->mark);
    l->b.block = inst->parent;
    const bool each = inst->attr.stage.sink == SINK_REDUCTION;
    const Flat results = flat_new(l, each ? items.count : 1);
    for (int i = 0; i < results.count; i++) {
        const ValueType item = items.leaves[each ? i : items.count - 1]->type;
        results.leaves[i] = ir_add_result(l->program, inst, result_type(inst, item));
    }
    return results;
}

void name_sample(Lowering *l, const Expr *e, Grid grid, Flat indices)
{
    if (e->over_image.position)
        introduce(l, e->over_image.position, grid_position(l, grid, indices));
    for (int axis = 0; axis < e->over_image.indices.count; axis++)
        introduce(l, e->over_image.indices.items[axis], flat_range(indices, axis, 1));
}

Value *visit_sample(Lowering *l, const Expr *e, Grid grid, Flat indices)
{
    name_sample(l, e, grid, indices);
    return e->over_image.test ? lower_scalar(l, e->over_image.test) : ir_bool(l->program, true);
}

Flat lower_if_kept(Lowering *l, Value *keep, const Expr *element)
{
    if (value_is_bool(keep, true))
        return lower_expr(l, element);
    Fork *fork = fork_open(l, keep);
    const Flat value = lower_expr(l, element);
    fork_switch(l, fork);
    return fork_choose(l, fork, value, (Flat){0});
}

Flat stage_elements(Lowering *l, const Expr *e, Grid grid, StageInfo info, Value *target)
{
    const Sweep sweep = sweep_open(l, grid, info, target);
    Value *keep = visit_sample(l, e, grid, sweep.indices);
    const Flat element = lower_if_kept(l, keep, e->over_image.element);
    return sweep_close(l, &sweep, keep, element);
}

/* ---- Making images ---- */

Flat lower_sample(Lowering *l, const Expr *e)
{
    const Grid grid = grid_of(l, e);
    const Flat made = stage_elements(l, e, grid, (StageInfo){.sink = SINK_IMAGE}, grid.image);
    return image_of(l, e->type, made.leaves[0]);
}

Flat sample_field(Lowering *l, const Expr *e, Flat field, Flat image)
{
    const Grid grid = {image_handle(l, image), e->type->dim};
    const Sweep sweep = sweep_open(l, grid, (StageInfo){.sink = SINK_IMAGE}, grid.image);
    const Flat value = field_probe(l, e->builtin.args.items[0]->type, field,
                                   grid_position(l, grid, sweep.indices));
    const Flat made = sweep_close(l, &sweep, ir_bool(l->program, true), value);
    return image_of(l, e->type, made.leaves[0]);
}

/* ---- Making sequences ---- */

/* A stage's items are bools and numbers, and its sequence has no derivative. Where that will not
 * do, it finds the samples that pass, and a loop then goes through those. */
static Flat collect_by_indices(Lowering *l, const Expr *e, Grid grid)
{
    const Sweep sweep = sweep_open(l, grid, (StageInfo){.sink = SINK_SEQUENCE}, NULL);
    Value *keep = visit_sample(l, e, grid, sweep.indices);
    const Flat passed = sweep_close(l, &sweep, keep, sweep.indices);
    const Type *type = type_dynamic(l->arena, type_fixed(l->arena, &type_int, grid.dim));
    const Loop loop = loop_below(l, sequence_length(l, type, passed));
    Value *before = loop_carry(l, &loop, ir_zero(l->program, leaf_type(e->type)));
    name_sample(l, e, grid, sequence_element(l, type, passed, loop.counter));
    Value *after = sequence_append(l, before, lower_expr(l, e->over_image.element));
    Value *all = loop_yield(&loop, before, after);
    loop_close(l, &loop);
    return flat_of(l, all);
}

Flat collect_samples(Lowering *l, const Expr *e, Grid grid)
{
    const Type *element = e->type->element;
    if (leaf_type(element) > TY_REAL || type_width(element) == 0 ||
        (l->open_traces && leaf_type(element) == TY_REAL))
        return collect_by_indices(l, e, grid);
    return stage_elements(l, e, grid, (StageInfo){.sink = SINK_SEQUENCE}, NULL);
}
