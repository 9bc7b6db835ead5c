/* simple/lower/indexing.c: reading and replacing a part of a tensor or a sequence.
 *
 * Tensors and short fixed sequences are not in memory, so an index that is known only at run time
 * picks among their scalars, and an assignment through one is a select for each. */
#include "simple/lower/lowering.h"

/* One index on the way from a variable to the part that is assigned. */
typedef struct {
    Flat whole;
    int outer, length; /* see take_part; both are 0 if `whole` has items */
    Value *index;      /* and then this counts in those */
} Step;

typedef LIST(Step) Steps;

bool is_known_within(const Value *index, int64_t length)
{
    return value_is_constant(index) && index->integer >= 0 && index->integer < length;
}

/* Where leaf `i` of the part at `index` stands in the whole. */
static int place_of(int i, int index, int length, int inner)
{
    return (i / inner * length + index) * inner + i % inner;
}

/* Whether `v` is the component `step` places after `first`, of the same sample. */
static bool is_later_component(const Value *first, const Value *v, int step)
{
    if (!value_is(v, OP_VOXEL) || v->def->args.count != first->def->args.count)
        return false;
    const RtProbe *a = &first->def->attr.probe.leaf, *b = &v->def->attr.probe.leaf;
    return a->border == b->border && b->border != BORDER_CONSTANT &&
           b->component == a->component + step &&
           memcmp((void *)first->def->args.items, (void *)v->def->args.items,
                  (size_t)v->def->args.count * sizeof(Value *)) == 0;
}

/* `args` is an index and the options. From a long sample, as of a diffusion series, only the
 * component that is wanted is fetched. */
static Value *pick(Lowering *l, Flat args)
{
    enum { FEWEST_COMPONENTS = 10 };
    Program *p = l->program;
    const Value *first = args.leaves[1];
    const int count = args.count - 1;
    bool of_sample = count >= FEWEST_COMPONENTS && value_is(first, OP_VOXEL);
    for (int k = 0; of_sample && k < count; k++)
        of_sample = is_later_component(first, args.leaves[1 + k], k);
    if (!of_sample)
        return ir_apply(&l->b, OP_PICK, args.count, args.leaves);
    const Inst *voxel = first->def;
    Value *index = EMIT(l, MIN, EMIT(l, MAX, args.leaves[0], ir_int(p, 0)), ir_int(p, count - 1));
    const Flat parts[] = {{NULL, voxel->args.count, voxel->args.items},
                          flat_of(l, EMIT(l, ADD, index, voxel_component(p, voxel)))};
    const Flat operands = flat_join(l, 2, parts);
    Value *component = ir_apply(&l->b, OP_COMPONENT, operands.count, operands.leaves);
    component->def->at = voxel->at;
    memcpy(&component->def->attr, &voxel->attr, sizeof voxel->attr);
    return component;
}

Flat take_part(Lowering *l, Flat whole, int outer, int length, Value *index)
{
    const Flat part = flat_new(l, whole.count / length);
    const int inner = part.count / outer;
    for (int i = 0; i < part.count; i++) {
        if (is_known_within(index, length)) {
            part.leaves[i] = whole.leaves[place_of(i, (int)index->integer, length, inner)];
            continue;
        }
        const Flat args = flat_filled(l, 1 + length, index);
        for (int k = 0; k < length; k++)
            args.leaves[1 + k] = whole.leaves[place_of(i, k, length, inner)];
        part.leaves[i] = pick(l, args);
    }
    return part;
}

static Flat put_part(Lowering *l, const Step *step, Flat part)
{
    const Flat whole = flat_join(l, 1, &step->whole);
    const bool known = value_is_constant(step->index);
    for (int k = 0; k < step->length; k++) {
        if (known && step->index->integer != k)
            continue;
        Value *here = known ? NULL : EMIT(l, EQUAL, step->index, ir_int(l->program, k));
        for (int i = 0; i < part.count; i++) {
            Value **leaf = &whole.leaves[place_of(i, k, step->length, part.count / step->outer)];
            *leaf = known ? part.leaves[i] : EMIT(l, SELECT, here, part.leaves[i], *leaf);
        }
    }
    return whole;
}

Flat apply_slice(Lowering *l, const Expr *e, const Flat *args)
{
    const Shape *shape = &e->slice.tensor->type->shape;
    Flat part = *args++;
    for (int axis = 0, outer = 1; axis < shape->rank; axis++) {
        if (e->slice.indices.items[axis])
            part = take_part(l, part, outer, shape->sizes[axis], (args++)->leaves[0]);
        else
            outer *= shape->sizes[axis];
    }
    return part;
}

/* Follow one pair of brackets, and give the part that it names. */
static Flat descend(Lowering *l, Steps *steps, const Subscript *subscript, Flat whole)
{
    const Type *type = subscript->of;
    if (type->kind != TYPE_TENSOR) {
        Value *index = lower_scalar(l, subscript->indices.items[0]);
        require_in_range(l, index, sequence_length(l, type, whole));
        if (!has_items(type)) {
            LIST_PUSH(l->arena, *steps, (Step){whole, 1, type->length, index});
            return sequence_element(l, type, whole, index);
        }
        Value *first = first_item(l, type, index);
        LIST_PUSH(l->arena, *steps, (Step){whole, 0, 0, first});
        return read_items(l, type->element, whole.leaves[0], first);
    }
    for (int axis = 0, outer = 1; axis < type->shape.rank; axis++) {
        const int length = type->shape.sizes[axis];
        if (!subscript->indices.items[axis]) {
            outer *= length;
            continue;
        }
        Value *index = lower_scalar(l, subscript->indices.items[axis]);
        require_in_range(l, index, ir_int(l->program, length));
        LIST_PUSH(l->arena, *steps, (Step){whole, outer, length, index});
        whole = take_part(l, whole, outer, length, index);
    }
    return whole;
}

static Flat lower_assigned_run(Lowering *l, const Stmt *s)
{
    Value *table = lookup(l, s->assign.variable).leaves[0];
    const Run run = table_run(l, s->assign.variable, s->assign.path.items[0].indices);
    l->target = read_items(l, run.type, table, run.first);
    return flat_of(l, write_items(l, table, run.first, lower_expr(l, s->assign.value)));
}

Flat lower_assigned_value(Lowering *l, const Stmt *s)
{
    Steps steps = {0};
    const Variable *variable = s->assign.variable;
    if (s->assign.path.count && is_run_of_table(l, variable, s->assign.path.items[0].indices))
        return lower_assigned_run(l, s);
    Flat part = s->assign.path.count ? as_used(l, variable, lookup(l, variable)) : (Flat){0};
    FOR_EACH (subscript, s->assign.path)
        part = descend(l, &steps, &subscript, part);
    l->target = part;
    Flat value = lower_expr(l, s->assign.value);
    for (int i = steps.count - 1; i >= 0; i--) {
        const Step *step = &steps.items[i];
        value = step->outer ? put_part(l, step, value)
                            : flat_of(l, write_items(l, step->whole.leaves[0], step->index, value));
    }
    return as_held(l, variable, value);
}
