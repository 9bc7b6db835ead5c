/* simple/lower/sequences.c: making sequences, and reading and replacing their elements.
 *
 * A fixed sequence is the leaves of its elements, one after another. A dynamic one is a single
 * leaf: a run of items in which each element takes the same number. */
#include "simple/lower/lowering.h"

/* An element with no leaves, such as `{}`, takes one item all the same, so that it is counted. */
static int stride_of(const Type *sequence)
{
    const int width = type_width(sequence->element);
    return width ? width : 1;
}

static Flat items_of(Lowering *l, ValueType sequence, Flat element)
{
    return element.count ? element : flat_of(l, ir_zero(l->program, type_of_item(sequence)));
}

static Value *first_item(Lowering *l, const Type *type, Value *index)
{
    const int stride = stride_of(type);
    return stride == 1 ? index : EMIT(l, MUL, index, ir_int(l->program, stride));
}

Value *sequence_append(Lowering *l, Value *sequence, Flat element)
{
    const Flat parts[] = {flat_of(l, sequence), items_of(l, sequence->type, element)};
    const Flat args = flat_join(l, 2, parts);
    return ir_apply(&l->b, OP_APPEND, args.count, args.leaves);
}

Flat sequence_of(Lowering *l, const Type *type, Flat items)
{
    if (type->kind == TYPE_FIXED)
        return items;
    Value *empty = ir_zero(l->program, leaf_type(type));
    return flat_of(l, items.count ? sequence_append(l, empty, items) : empty);
}

Value *sequence_filled(Lowering *l, Value *count, Value *item)
{
    const Loop loop = loop_below(l, count);
    Value *sequence = loop_carry(l, &loop, ir_zero(l->program, type_of_sequence(item->type)));
    sequence = loop_yield(&loop, sequence, EMIT(l, APPEND, sequence, item));
    loop_close(l, &loop);
    return sequence;
}

Value *sequence_copy(Lowering *l, Value *to, Value *at, Value *from, Value *first, Value *count)
{
    const Loop loop = loop_below(l, count);
    to = loop_carry(l, &loop, to);
    Value *item = EMIT(l, ITEM, from, EMIT(l, ADD, first, loop.counter));
    to = loop_yield(&loop, to, EMIT(l, REPLACE, to, EMIT(l, ADD, at, loop.counter), item));
    loop_close(l, &loop);
    return to;
}

Value *sequence_length(Lowering *l, const Type *type, Flat sequence)
{
    if (type->kind == TYPE_FIXED)
        return ir_int(l->program, type->length);
    Value *items = EMIT(l, LENGTH, sequence.leaves[0]);
    const int stride = stride_of(type);
    return stride == 1 ? items : EMIT(l, QUOT, items, ir_int(l->program, stride));
}

Flat sequence_element(Lowering *l, const Type *type, Flat sequence, Value *index)
{
    if (type->kind == TYPE_FIXED)
        return type->length ? take_part(l, sequence, 1, type->length, index)
                            : flat_zero(l, type->element);
    Value *first = first_item(l, type, index);
    const Flat element = flat_new(l, type_width(type->element));
    for (int i = 0; i < element.count; i++) {
        Value *place = i ? EMIT(l, ADD, first, ir_int(l->program, i)) : first;
        element.leaves[i] = EMIT(l, ITEM, sequence.leaves[0], place);
    }
    return element;
}

Flat sequence_replace(Lowering *l, const Type *type, Flat sequence, Value *index, Flat element)
{
    const Flat parts[] = {sequence, flat_of(l, first_item(l, type, index)),
                          items_of(l, leaf_type(type), element)};
    const Flat args = flat_join(l, 3, parts);
    return flat_of(l, ir_apply(&l->b, OP_REPLACE, args.count, args.leaves));
}

Flat convert(Lowering *l, const Type *from, const Type *to, Flat value)
{
    if (from->kind == TYPE_INT && to->kind == TYPE_TENSOR) {
        Value *n = value.leaves[0];
        return flat_of(l, value_is_constant(n) ? ir_real(l->program, (double)n->integer)
                                               : EMIT(l, TO_REAL, n));
    }
    if (from->kind != TYPE_FIXED)
        return value;
    const int width = type_width(from->element);
    Flat *elements = NEW_ARRAY(l->arena, Flat, (size_t)from->length);
    for (int i = 0; i < from->length; i++) {
        elements[i] = convert(l, from->element, to->element, flat_range(value, i * width, width));
        if (to->kind == TYPE_DYNAMIC)
            elements[i] = items_of(l, leaf_type(to), elements[i]);
    }
    return sequence_of(l, to, flat_join(l, from->length, elements));
}

Flat apply_sequence_builtin(Lowering *l, const Expr *e, const Flat *args)
{
    switch (e->builtin.id) {
    case BUILTIN_LENGTH:
        return flat_of(l, sequence_length(l, e->builtin.args.items[0]->type, args[0]));
    case BUILTIN_APPEND: return flat_of(l, sequence_append(l, args[0].leaves[0], args[1]));
    case BUILTIN_PREPEND: {
        Value *head = sequence_append(l, ir_zero(l->program, leaf_type(e->type)), args[0]);
        return flat_of(l, EMIT(l, CONCAT, head, args[1].leaves[0]));
    }
    default: return flat_of(l, EMIT(l, CONCAT, args[0].leaves[0], args[1].leaves[0]));
    }
}
