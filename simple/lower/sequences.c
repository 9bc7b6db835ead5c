/* simple/lower/sequences.c: sequences, going through them, and reducing them.
 *
 * A fixed sequence is the leaves of its elements, one after another. A dynamic one is a single
 * leaf: a run of items in which each element takes the same number. */
#include "simple/lower/lowering.h"

#include <math.h>

enum {
    UNROLL_SIZE = 400, /* of all the copies of a body together */
    UNROLL_RANGE = 4,  /* enough for a loop over the axes of a tensor */
};

/* ---- Elements and items ---- */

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

static Value *append(Lowering *l, Value *sequence, Flat element)
{
    const Flat parts[] = {flat_of(l, sequence), items_of(l, sequence->type, element)};
    const Flat args = flat_join(l, 2, parts);
    return ir_apply(&l->b, OP_APPEND, args.count, args.leaves);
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
    const Flat all = flat_join(l, from->length, elements);
    if (to->kind == TYPE_FIXED)
        return all;
    Value *empty = ir_zero(l->program, leaf_type(to));
    return flat_of(l, all.count ? append(l, empty, all) : empty);
}

Flat apply_sequence_builtin(Lowering *l, const Expr *e, const Flat *args)
{
    switch (e->builtin.id) {
    case BUILTIN_LENGTH:
        return flat_of(l, sequence_length(l, e->builtin.args.items[0]->type, args[0]));
    case BUILTIN_APPEND: return flat_of(l, append(l, args[0].leaves[0], args[1]));
    case BUILTIN_PREPEND: {
        Value *head = append(l, ir_zero(l->program, leaf_type(e->type)), args[0]);
        return flat_of(l, EMIT(l, CONCAT, head, args[1].leaves[0]));
    }
    default: return flat_of(l, EMIT(l, CONCAT, args[0].leaves[0], args[1].leaves[0]));
    }
}

/* ---- Going through a sequence ---- */

Iteration iteration_of(Lowering *l, const Expr *sequence)
{
    Program *p = l->program;
    Iteration it = {.type = sequence->type};
    if (sequence->kind == EXPR_BUILTIN && sequence->builtin.id == BUILTIN_RANGE) {
        it.first = lower_scalar(l, sequence->builtin.args.items[0]);
        it.last = lower_scalar(l, sequence->builtin.args.items[1]);
        return it;
    }
    it.sequence = lower_expr(l, sequence);
    it.first = ir_int(p, 0);
    it.last = it.type->kind == TYPE_FIXED
                  ? ir_int(p, it.type->length - 1)
                  : EMIT(l, SUB, sequence_length(l, it.type, it.sequence), ir_int(p, 1));
    return it;
}

Flat iteration_element(Lowering *l, const Iteration *it, Value *counter)
{
    if (!it->sequence.leaves)
        return flat_of(l, counter);
    return sequence_element(l, it->type, it->sequence, counter);
}

Value *iteration_length(Lowering *l, const Iteration *it)
{
    if (it->sequence.leaves)
        return sequence_length(l, it->type, it->sequence);
    /* A range with more elements than an int can count must not wrap round to an empty one. */
    Value *zero = ir_int(l->program, 0);
    Value *count = EMIT(l, ADD, EMIT(l, SUB, it->last, it->first), ir_int(l->program, 1));
    count = EMIT(l, SELECT, EMIT(l, LESS, zero, count), count,
                 ir_int(l->program, largest_int(l->program)));
    return EMIT(l, SELECT, EMIT(l, LESS, it->last, it->first), zero, count);
}

int iteration_unrolling(const Iteration *it, int body_size)
{
    if (!value_is_constant(it->first) || !value_is_constant(it->last))
        return -1;
    if (it->last->integer < it->first->integer)
        return 0;
    const uint64_t span = (uint64_t)it->last->integer - (uint64_t)it->first->integer;
    if (!it->sequence.leaves && span >= UNROLL_RANGE)
        return -1;
    const int count = (int)span + 1;
    return (int64_t)count * body_size <= UNROLL_SIZE ? count : -1;
}

/* ---- Comprehensions and reductions ---- */

/* The elements of a sequence, one at a time. A comprehension's are made as they are needed. */
typedef struct {
    Iteration it;
    const Variable *variable; /* of a comprehension, or NULL */
    const Expr *element;
} Stream;

static Stream stream_of(Lowering *l, const Expr *e)
{
    if (e->kind != EXPR_COMPREHENSION)
        return (Stream){.it = iteration_of(l, e)};
    return (Stream){iteration_of(l, e->comprehension.sequence), e->comprehension.variable,
                    e->comprehension.element};
}

static Value *fold_one(Lowering *l, const Stream *s, Value *counter, Op op, Value *total)
{
    Flat element = iteration_element(l, &s->it, counter);
    if (s->variable) {
        introduce(l, s->variable, element);
        element = lower_expr(l, s->element);
    }
    return op == OP_APPEND ? append(l, total, element) : IR_OP(&l->b, op, total, element.leaves[0]);
}

static Value *fold(Lowering *l, const Stream *s, Op op, Value *total)
{
    const int copies = iteration_unrolling(&s->it, survey_expr(l, s->variable, s->element).size);
    for (int i = 0; i < copies; i++)
        total = fold_one(l, s, ir_int(l->program, s->it.first->integer + i), op, total);
    if (copies >= 0)
        return total;
    const Loop loop = loop_open(l, s->it.first, s->it.last, (Variables){0});
    Value *carried = loop_carry(l, &loop, total);
    total = loop_yield(&loop, carried, fold_one(l, s, loop.counter, op, carried));
    loop_close(l, &loop);
    return total;
}

Flat lower_collected(Lowering *l, const Expr *e)
{
    const Stream s = stream_of(l, e);
    return flat_of(l, fold(l, &s, OP_APPEND, ir_zero(l->program, leaf_type(e->type))));
}

static Value *reduce(Lowering *l, const Stream *s, Reduction reduction, ValueType type)
{
    Program *p = l->program;
    const bool real = type == TY_REAL;
    switch (reduction) {
    case REDUCE_ALL: return fold(l, s, OP_AND, ir_bool(p, true));
    case REDUCE_EXISTS: return fold(l, s, OP_OR, ir_bool(p, false));
    case REDUCE_MIN:
        return fold(l, s, OP_MIN, real ? ir_real(p, INFINITY) : ir_int(p, largest_int(p)));
    case REDUCE_MAX:
        return fold(l, s, OP_MAX, real ? ir_real(p, -INFINITY) : ir_int(p, -largest_int(p) - 1));
    case REDUCE_PRODUCT: return fold(l, s, OP_MUL, real ? ir_real(p, 1) : ir_int(p, 1));
    case REDUCE_SUM:
    case REDUCE_MEAN: break;
    }
    Value *sum = fold(l, s, OP_ADD, ir_zero(p, type));
    if (reduction == REDUCE_SUM)
        return sum;
    return EMIT(l, DIV, sum, EMIT(l, TO_REAL, iteration_length(l, &s->it)));
}

Flat lower_reduction(Lowering *l, const Expr *e)
{
    const Stream s = stream_of(l, e->reduce.sequence);
    return flat_of(l, reduce(l, &s, e->reduce.reduction, leaf_type(e->type)));
}
