/* simple/lower/checks.c: the faults that a running program looks for. */
#include "simple/lower/lowering.h"

/* Report the fault, with its two numbers, unless the test holds. */
static void require(Lowering *l, Value *holds, Fault fault, Value *a, Value *b)
{
    if (!l->testing)
        ir_emit(&l->b, OP_CHECK, 3, (Value *[]){holds, a, b})->attr.fault = fault;
}

void require_in_range(Lowering *l, Value *index, Value *length)
{
    if (value_is_constant(length) && is_known_within(index, length->integer))
        return;
    Value *not_negative = EMIT(l, LESS_EQUAL, ir_int(l->program, 0), index);
    require(l, EMIT(l, AND, not_negative, EMIT(l, LESS, index, length)), FAULT_INDEX, index,
            length);
}

void require_divisor(Lowering *l, Value *dividend, Value *divisor)
{
    if (value_is_constant(divisor) && divisor->integer != 0)
        return;
    Value *nonzero = EMIT(l, NOT, EMIT(l, EQUAL, divisor, ir_int(l->program, 0)));
    require(l, nonzero, FAULT_DIVISION, dividend, divisor);
}

void require_bins(Lowering *l, Value *count)
{
    Value *zero = ir_int(l->program, 0);
    require(l, EMIT(l, LESS_EQUAL, zero, count), FAULT_BINS, count, zero);
}

void require_same_length(Lowering *l, Value *bins, Value *weights)
{
    require(l, EMIT(l, EQUAL, bins, weights), FAULT_WEIGHTS, bins, weights);
}

/* ---- Looking for NaNs ---- */

static void check_not_nan(Lowering *l, Value *x)
{
    Value *zero = ir_int(l->program, 0);
    require(l, EMIT(l, EQUAL, x, x), FAULT_NAN, zero, zero);
}

static Value *has_no_nan(Lowering *l, Flat value)
{
    Value *none = ir_bool(l->program, true);
    for (int i = 0; i < value.count; i++)
        if (value.leaves[i]->type == TY_REAL)
            none = EMIT(l, AND, none, EMIT(l, EQUAL, value.leaves[i], value.leaves[i]));
    return none;
}

/* A NaN that was among the operands did not arise here. */
Flat check_result(Lowering *l, const Expr *e, Flats operands, Flat result)
{
    if (!l->compiler->settings.debug || type_innermost(e->type)->kind != TYPE_TENSOR ||
        type_holds_dynamic(e->type))
        return result;
    Value *zero = ir_int(l->program, 0);
    Value *inherited = EMIT(l, NOT, has_no_nan(l, flat_join(l, operands.count, operands.items)));
    require(l, EMIT(l, OR, has_no_nan(l, result), inherited), FAULT_NAN, zero, zero);
    return result;
}

/* Appending to an output or replacing a part of it is the common case, and there only the new items
 * need a look. */
static void check_items(Lowering *l, Flat old, Value *sequence)
{
    if (old.leaves && (value_is(sequence, OP_APPEND) || value_is(sequence, OP_REPLACE)) &&
        inst_arg(sequence->def, 0) == old.leaves[0]) {
        for (int i = 1 + value_is(sequence, OP_REPLACE); i < sequence->def->args.count; i++)
            check_not_nan(l, inst_arg(sequence->def, i));
        return;
    }
    const Loop loop = loop_below(l, EMIT(l, LENGTH, sequence));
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
