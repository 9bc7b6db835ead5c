/* simple/lower/tables.c: large tensors that are filled in a part at a time, as histograms are.
 *
 * Assigning to h[k] would be a select for each component of h. So a variable to which that is done
 * holds a sequence of the components instead, and takes it apart where it is used as a whole. */
#include "simple/lower/lowering.h"

/* How many indices there are, if no `:` stands before one, so that the part is a run of items;
 * else 0. */
static int leading_count(Exprs indices)
{
    int count = 0;
    for (int axis = 0; axis < indices.count; axis++)
        if (indices.items[axis] && axis != count++)
            return 0;
    return count;
}

void consider_table(Lowering *l, const Stmt *s)
{
    const Variable *variable = s->assign.variable;
    if (variable->type->kind != TYPE_TENSOR || variable->kind == VAR_INPUT ||
        type_width(variable->type) <= WIDEST_IN_LEAVES || s->assign.path.count == 0)
        return;
    const Exprs indices = s->assign.path.items[0].indices;
    for (int axis = 0; axis < leading_count(indices); axis++)
        l->tables[variable->id] |= indices.items[axis]->kind != EXPR_INT;
}

Flat as_held(Lowering *l, const Variable *variable, Flat value)
{
    if (!l->tables[variable->id] || !value.leaves)
        return value;
    return flat_of(l, sequence_append(l, ir_zero(l->program, TY_REALS), value));
}

Flat as_used(Lowering *l, const Variable *variable, Flat held)
{
    if (!l->tables[variable->id])
        return held;
    return read_items(l, variable->type, held.leaves[0], ir_int(l->program, 0));
}

bool is_run_of_table(const Lowering *l, const Variable *variable, Exprs indices)
{
    return l->tables[variable->id] && leading_count(indices) > 0;
}

Run table_run(Lowering *l, const Variable *variable, Exprs indices)
{
    Program *p = l->program;
    const Shape shape = variable->type->shape;
    const int count = leading_count(indices);
    Value *first = ir_int(p, 0);
    for (int axis = 0; axis < count; axis++) {
        Value *index = lower_scalar(l, indices.items[axis]);
        require_in_range(l, index, ir_int(p, shape.sizes[axis]));
        const int stride = shape_count(shape_slice(shape, axis + 1, shape.rank));
        first = EMIT(l, ADD, first, EMIT(l, MUL, index, ir_int(p, stride)));
    }
    return (Run){first, type_tensor(l->arena, shape_slice(shape, count, shape.rank))};
}
