/* simple/lower/comprehensions.c: going through a sequence, to collect or reduce its elements. */
#include "simple/lower/lowering.h"

enum {
    UNROLL_SIZE = 400, /* of all the copies of a body together */
    UNROLL_RANGE = 4,  /* enough for a loop over the axes of a tensor */
};

/* ---- Counting through it ---- */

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

int64_t iteration_known_length(const Iteration *it)
{
    if (!value_is_constant(it->first) || !value_is_constant(it->last))
        return -1;
    if (it->last->integer < it->first->integer)
        return 0;
    const uint64_t span = (uint64_t)it->last->integer - (uint64_t)it->first->integer;
    return span < INT32_MAX ? (int64_t)span + 1 : -1;
}

int iteration_unrolling(const Iteration *it, int body_size)
{
    const int64_t count = iteration_known_length(it);
    if ((!it->sequence.leaves || has_items(it->type)) && count > UNROLL_RANGE)
        return -1;
    return count * body_size <= UNROLL_SIZE ? (int)count : -1;
}

/* ---- Its elements, one at a time ---- */

Stream stream_of(Lowering *l, const Expr *e)
{
    if (e->kind != EXPR_COMPREHENSION)
        return (Stream){.it = iteration_of(l, e)};
    return (Stream){iteration_of(l, e->comprehension.sequence), e->comprehension.variable,
                    e->comprehension.test, e->comprehension.element};
}

int stream_size(Lowering *l, const Stream *s)
{
    return survey_expr(l, s->variable, s->test).size + survey_expr(l, s->variable, s->element).size;
}

Flat stream_element(Lowering *l, const Stream *s, Value *counter)
{
    const Flat element = iteration_element(l, &s->it, counter);
    if (!s->variable)
        return element;
    introduce(l, s->variable, element);
    return lower_expr(l, s->element);
}

static Flat fold_one(Lowering *l, const Stream *s, Value *counter, FoldStep *step, Op op,
                     Flat total)
{
    if (!s->test)
        return step(l, op, total, stream_element(l, s, counter));
    introduce(l, s->variable, iteration_element(l, &s->it, counter));
    Fork *fork = fork_open(l, lower_scalar(l, s->test));
    const Flat more = step(l, op, total, lower_expr(l, s->element));
    fork_switch(l, fork);
    return fork_choose(l, fork, more, total);
}

Flat stream_fold(Lowering *l, const Stream *s, FoldStep *step, Op op, Flat total)
{
    const int copies = iteration_unrolling(&s->it, stream_size(l, s));
    for (int i = 0; i < copies; i++)
        total = fold_one(l, s, ir_int(l->program, s->it.first->integer + i), step, op, total);
    if (copies >= 0)
        return total;
    const Loop loop = loop_open(l, s->it.first, s->it.last, (Variables){0});
    const Flat carried = loop_carry_all(l, &loop, total);
    total = loop_yield_all(l, &loop, carried, fold_one(l, s, loop.counter, step, op, carried));
    loop_close(l, &loop);
    return total;
}

/* ---- Collecting them ---- */

static Flat append_one(Lowering *l, Op op, Flat sequence, Flat element)
{
    (void)op;
    return flat_of(l, sequence_append(l, sequence.leaves[0], element));
}

Value *stream_collect(Lowering *l, const Stream *s, const Type *type)
{
    if (!s->variable && s->it.sequence.leaves)
        return convert(l, type, type_dynamic(l->arena, type->element), s->it.sequence).leaves[0];
    return stream_fold(l, s, append_one, OP_APPEND, flat_zero(l, type)).leaves[0];
}

Flat lower_collected(Lowering *l, const Expr *e)
{
    const Stream s = stream_of(l, e);
    return flat_of(l, stream_collect(l, &s, e->type));
}

/* ---- Reducing them ---- */

/* The total's last leaf counts the elements. */
static Flat add_and_count(Lowering *l, Op op, Flat total, Flat element)
{
    const Flat parts[] = {element, flat_of(l, ir_int(l->program, 1))};
    return zip(l, op, total, flat_join(l, 2, parts));
}

static Flat mean(Lowering *l, const Stream *s, Flat zero)
{
    const Flat none[] = {zero, flat_of(l, ir_int(l->program, 0))};
    const Flat total = stream_fold(l, s, add_and_count, OP_ADD, flat_join(l, 2, none));
    Value *count = s->test ? total.leaves[zero.count] : iteration_length(l, &s->it);
    return zip(l, OP_DIV, flat_range(total, 0, zero.count), flat_of(l, EMIT(l, TO_REAL, count)));
}

Flat lower_reduction(Lowering *l, const Expr *e)
{
    static const Op steps[] = {
        [REDUCE_ALL] = OP_AND, [REDUCE_EXISTS] = OP_OR, [REDUCE_MAX] = OP_MAX,
        [REDUCE_MIN] = OP_MIN, [REDUCE_SUM] = OP_ADD,   [REDUCE_PRODUCT] = OP_MUL,
    };
    const Reduction reduction = e->reduce.reduction;
    const Expr *sequence = e->reduce.sequence;
    if (sequence->kind == EXPR_OVER_IMAGE)
        return stage_elements(l, sequence, grid_of(l, sequence),
                              (StageInfo){.sink = SINK_REDUCTION, .reduction = reduction}, NULL);
    const Stream s = stream_of(l, sequence);
    const Flat none = flat_filled(l, type_width(e->type),
                                  ir_reduction_of_none(l->program, reduction, leaf_type(e->type)));
    return reduction == REDUCE_MEAN ? mean(l, &s, none)
                                    : stream_fold(l, &s, zip, steps[reduction], none);
}
