/* simple/lower/sequences.c: making sequences, and reading and replacing their elements.
 *
 * A short fixed sequence is the leaves of its elements, one after another. A dynamic one is a
 * single leaf: a run of items in which each element takes the same number. So is a long fixed one,
 * which would otherwise cost a select for each of its leaves wherever a variable indexes it. */
#include "simple/lower/lowering.h"

/* Where a long element was copied from. */
typedef struct {
    Value *sequence, *first;
} Excerpt;

static Flat items_of(Lowering *l, ValueType sequence, Flat element)
{
    return element.count ? element : flat_of(l, ir_zero(l->program, type_of_item(sequence)));
}

Value *first_item(Lowering *l, const Type *type, Value *index)
{
    const int stride = element_stride(type_width(type->element));
    return stride == 1 ? index : EMIT(l, MUL, index, ir_int(l->program, stride));
}

static bool is_long(Flat element)
{
    return element.count && type_is_sequence(element.leaves[0]->type);
}

Value *sequence_append(Lowering *l, Value *sequence, Flat element)
{
    if (is_long(element)) {
        for (int i = 0; i < element.count; i++)
            sequence = EMIT(l, CONCAT, sequence, element.leaves[i]);
        return sequence;
    }
    const Flat parts[] = {flat_of(l, sequence), items_of(l, sequence->type, element)};
    const Flat args = flat_join(l, 2, parts);
    return ir_apply(&l->b, OP_APPEND, args.count, args.leaves);
}

Flat sequence_of(Lowering *l, const Type *type, Flat items)
{
    if (!has_items(type))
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
    const int stride = element_stride(type_width(type->element));
    return stride == 1 ? items : EMIT(l, QUOT, items, ir_int(l->program, stride));
}

/* ---- Elements ----
 * In a[i][j], a long a[i] is copied out of `a`. What then reads or replaces a part of the copy goes
 * straight to `a` instead, which leaves the copy dead. */

static Value *copy_out(Lowering *l, Value *sequence, Value *first, int count)
{
    const Loop loop = loop_below(l, ir_int(l->program, count));
    Value *copy = loop_carry(l, &loop, ir_zero(l->program, sequence->type));
    Value *item = EMIT(l, ITEM, sequence, EMIT(l, ADD, first, loop.counter));
    copy = loop_yield(&loop, copy, EMIT(l, APPEND, copy, item));
    loop_close(l, &loop);
    return copy;
}

Flat read_items(Lowering *l, const Type *type, Value *sequence, Value *first)
{
    if (is_in_memory(type)) {
        Value *copy = copy_out(l, sequence, first, type_width(type));
        *value_place(l->arena, &l->excerpts, copy) =
            arena_copy(l->arena, &(Excerpt){sequence, first}, 1, sizeof(Excerpt));
        return flat_of(l, copy);
    }
    for (const Excerpt *from; (from = value_entry(&l->excerpts, sequence));
         sequence = from->sequence)
        first = EMIT(l, ADD, from->first, first);
    const Flat element = flat_new(l, type_width(type));
    for (int i = 0; i < element.count; i++) {
        Value *place = i ? EMIT(l, ADD, first, ir_int(l->program, i)) : first;
        element.leaves[i] = EMIT(l, ITEM, sequence, place);
    }
    return element;
}

/* Whether `part` is the items of `sequence` from `first` on, but for one REPLACE. */
static bool is_edited_excerpt(const Lowering *l, const Value *part, const Value *sequence,
                              const Value *first)
{
    const Excerpt *from =
        value_is(part, OP_REPLACE) ? value_entry(&l->excerpts, inst_arg(part->def, 0)) : NULL;
    return from && from->sequence == sequence && from->first == first;
}

Value *write_items(Lowering *l, Value *sequence, Value *first, Flat element)
{
    if (is_long(element)) {
        Value *part = element.leaves[0];
        if (!is_edited_excerpt(l, part, sequence, first))
            return sequence_copy(l, sequence, first, part, ir_int(l->program, 0),
                                 EMIT(l, LENGTH, part));
        const Values *edit = &part->def->args;
        first = EMIT(l, ADD, first, edit->items[1]);
        element = (Flat){NULL, edit->count - 2, edit->items + 2};
    }
    const Flat parts[] = {flat_of(l, sequence), flat_of(l, first),
                          items_of(l, sequence->type, element)};
    const Flat args = flat_join(l, 3, parts);
    return ir_apply(&l->b, OP_REPLACE, args.count, args.leaves);
}

Flat sequence_element(Lowering *l, const Type *type, Flat sequence, Value *index)
{
    if (has_items(type))
        return read_items(l, type->element, sequence.leaves[0], first_item(l, type, index));
    return type->length ? take_part(l, sequence, 1, type->length, index)
                        : flat_zero(l, type->element);
}

/* ---- Conversions and built-ins ---- */

static Value *items_as_reals(Lowering *l, Value *ints)
{
    const Loop loop = loop_below(l, EMIT(l, LENGTH, ints));
    Value *reals = loop_carry(l, &loop, ir_zero(l->program, TY_REALS));
    Value *item = EMIT(l, TO_REAL, EMIT(l, ITEM, ints, loop.counter));
    reals = loop_yield(&loop, reals, EMIT(l, APPEND, reals, item));
    loop_close(l, &loop);
    return reals;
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
    if (has_items(from) && has_items(to))
        return item_type(from) == item_type(to) ? value
                                                : flat_of(l, items_as_reals(l, value.leaves[0]));
    Flat *elements = NEW_ARRAY(l->arena, Flat, (size_t)from->length);
    for (int i = 0; i < from->length; i++) {
        elements[i] = convert(l, from->element, to->element,
                              sequence_element(l, from, value, ir_int(l->program, i)));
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
