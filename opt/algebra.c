#include "opt/algebra.h"

#include <math.h>
#include <stdlib.h>

/* Whether it is this int or real constant. The two real zeros differ. */
static bool is_number(const Value *v, double number)
{
    if (!value_is_constant(v))
        return false;
    if (v->type == TY_INT)
        return (double)v->integer == number;
    return v->real == number && !signbit(v->real) == !signbit(number);
}

static Value *operand(const Value *v, int i)
{
    return inst_arg(v->def, i);
}

/* The value whose negation this is, if that takes no work; otherwise NULL. */
static Value *negated(Program *p, Value *v)
{
    if (value_is(v, OP_NEG))
        return operand(v, 0);
    if (!value_is_constant(v))
        return NULL;
    return v->type == TY_REAL ? ir_real(p, -v->real) : ir_int(p, (int64_t) - (uint64_t)v->integer);
}

static bool search_for_sign(const Value *v, int *fuel)
{
    if (value_is_constant(v))
        return !signbit(v->real);
    if (v->kind != VALUE_RESULT || --*fuel < 0)
        return false;
    switch (v->def->op) {
    case OP_ABS:
    case OP_EXP: return true;
    case OP_SQRT: return search_for_sign(operand(v, 0), fuel);
    case OP_MUL:
    case OP_ADD:
        return (value_is(v, OP_MUL) && operand(v, 0) == operand(v, 1)) ||
               (search_for_sign(operand(v, 0), fuel) && search_for_sign(operand(v, 1), fuel));
    default: return false;
    }
}

/* Whether a real is plainly +0, above it, or NaN, as a sum of squares is. */
static bool is_unsigned(const Value *v)
{
    int fuel = 64;
    return v->type == TY_REAL && search_for_sign(v, &fuel);
}

/* ---- Arithmetic ---- */

static Value *simplify_add(Builder *b, Value *x, Value *y)
{
    if (is_number(y, -0.0) || (is_number(y, 0) && is_unsigned(x)))
        return x;
    if (value_is(y, OP_NEG))
        return IR_OP(b, OP_SUB, x, operand(y, 0));
    if (value_is(x, OP_NEG))
        return IR_OP(b, OP_SUB, y, operand(x, 0));
    if (x->type == TY_INT && value_is_constant(y) && value_is(x, OP_ADD) &&
        value_is_constant(operand(x, 1)))
        return IR_OP(b, OP_ADD, operand(x, 0), IR_OP(b, OP_ADD, operand(x, 1), y));
    return NULL;
}

static Value *simplify_sub(Builder *b, Value *x, Value *y)
{
    if (is_number(y, 0))
        return x;
    if (is_number(x, -0.0))
        return IR_OP(b, OP_NEG, y);
    if (value_is(y, OP_NEG) || (value_is_constant(y) && y->type == TY_INT))
        return IR_OP(b, OP_ADD, x, negated(b->program, y));
    return x == y && x->type == TY_INT ? ir_int(b->program, 0) : NULL;
}

/* For a product or a quotient, in which two signs cancel. */
static Value *cancel_signs(Builder *b, Op op, Value *x, Value *y)
{
    if (is_number(y, 1))
        return x;
    if (is_number(y, -1))
        return IR_OP(b, OP_NEG, x);
    if (!value_is(x, OP_NEG) && !value_is(y, OP_NEG))
        return NULL;
    Value *minus_x = negated(b->program, x), *minus_y = negated(b->program, y);
    return minus_x && minus_y ? IR_OP(b, op, minus_x, minus_y) : NULL;
}

static Value *simplify_mul(Builder *b, Value *x, Value *y)
{
    if (x->type == TY_INT && is_number(y, 0))
        return y;
    if (x == y && value_is(x, OP_ABS))
        return IR_OP(b, OP_MUL, operand(x, 0), operand(x, 0));
    return cancel_signs(b, OP_MUL, x, y);
}

static Value *simplify_div(Builder *b, Value *x, Value *y)
{
    /* A power of two has an exact reciprocal. */
    int exponent = 0;
    if (value_is_constant(y) && fabs(frexp(y->real, &exponent)) == 0.5 && abs(exponent) < 100)
        return IR_OP(b, OP_MUL, x, ir_real(b->program, 1 / y->real));
    return cancel_signs(b, OP_DIV, x, y);
}

static Value *simplify_abs(Builder *b, Value *x)
{
    if (value_is(x, OP_ABS) || is_unsigned(x))
        return x;
    return value_is(x, OP_NEG) ? IR_OP(b, OP_ABS, operand(x, 0)) : NULL;
}

static Value *simplify_pow(Builder *b, Value *x, Value *y)
{
    if (is_number(y, 0))
        return ir_real(b->program, 1);
    if (is_number(y, 2))
        return IR_OP(b, OP_MUL, x, x);
    if (is_number(y, 0.5) && is_unsigned(x))
        return IR_OP(b, OP_SQRT, x);
    return is_number(y, 1) ? x : NULL;
}

static bool is_whole(const Value *v)
{
    return v->kind == VALUE_RESULT && (v->def->op == OP_TO_REAL || op_is(v->def->op, ROUNDING));
}

/* ---- Tests and choices ---- */

static Value *simplify_order(Builder *b, Op op, Value *x, Value *y)
{
    if (x == y && (op == OP_LESS || x->type == TY_INT))
        return ir_bool(b->program, op == OP_LESS_EQUAL);
    /* The least int is its own negation, so only reals can be turned round. */
    if (x->type != TY_REAL || (!value_is(x, OP_NEG) && !value_is(y, OP_NEG)))
        return NULL;
    Value *minus_x = negated(b->program, x), *minus_y = negated(b->program, y);
    return minus_x && minus_y ? IR_OP(b, op, minus_y, minus_x) : NULL;
}

static Value *simplify_equal(Builder *b, Value *x, Value *y)
{
    if (x == y && x->type != TY_REAL)
        return ir_bool(b->program, true);
    if (y->type == TY_BOOL && value_is_constant(y))
        return y->flag ? x : IR_OP(b, OP_NOT, x);
    return NULL;
}

static bool is_opposite(const Value *x, const Value *y)
{
    return (value_is(x, OP_NOT) && operand(x, 0) == y) ||
           (value_is(y, OP_NOT) && operand(y, 0) == x);
}

static bool joins(const Value *whole, Op op, const Value *part)
{
    return value_is(whole, op) && (operand(whole, 0) == part || operand(whole, 1) == part);
}

static Value *simplify_connective(Builder *b, Op op, Value *x, Value *y)
{
    const bool decisive = op == OP_OR;
    const Op dual = op == OP_OR ? OP_AND : OP_OR;
    if (value_is_constant(y))
        return y->flag == decisive ? y : x;
    if (x == y || value_is_undefined(y) || joins(x, op, y) || joins(y, dual, x))
        return x;
    if (value_is_undefined(x) || joins(y, op, x) || joins(x, dual, y))
        return y;
    return is_opposite(x, y) ? ir_bool(b->program, decisive) : NULL;
}

static Value *select_bool(Builder *b, Value *test, Value *x, Value *y)
{
    if (x == test || value_is_bool(x, true))
        return IR_OP(b, OP_OR, test, y);
    if (y == test || value_is_bool(y, false))
        return IR_OP(b, OP_AND, test, x);
    if (value_is_constant(x))
        return IR_OP(b, OP_AND, IR_OP(b, OP_NOT, test), y);
    return value_is_constant(y) ? IR_OP(b, OP_OR, IR_OP(b, OP_NOT, test), x) : NULL;
}

/* The minimum or maximum, if that is what `x if comparison else y` gives. `clamp` is two such. */
static Value *select_extreme(Builder *b, const Inst *comparison, Value *x, Value *y)
{
    Value *left = inst_arg(comparison, 0), *right = inst_arg(comparison, 1);
    /* At a tie `<=` gives x where these give y, which matters if they are the two zeros. */
    const bool is_bound = x->type == TY_REAL && value_is_constant(x) && x->real != 0;
    if (comparison->op == OP_LESS_EQUAL && x->type != TY_INT && !is_bound)
        return NULL;
    if (left == x && right == y)
        return IR_OP(b, OP_MIN, y, x);
    const bool is_capped = is_bound && value_is(y, OP_MIN) && operand(y, 0) == left &&
                           value_is_constant(operand(y, 1)) && x->real < operand(y, 1)->real;
    return right == x && (left == y || is_capped) ? IR_OP(b, OP_MAX, y, x) : NULL;
}

static Value *simplify_select(Builder *b, Value *test, Value *x, Value *y)
{
    if (value_is_constant(test))
        return test->flag ? x : y;
    if (x == y || value_is_undefined(test) || value_is_undefined(y))
        return x;
    if (value_is_undefined(x))
        return y;
    if (value_is(test, OP_NOT))
        return IR_OP(b, OP_SELECT, operand(test, 0), y, x);
    if (value_is(x, OP_SELECT) && operand(x, 0) == test)
        return IR_OP(b, OP_SELECT, test, operand(x, 1), y);
    if (value_is(y, OP_SELECT) && operand(y, 0) == test)
        return IR_OP(b, OP_SELECT, test, x, operand(y, 2));
    if (value_is(test, OP_LESS) || value_is(test, OP_LESS_EQUAL)) {
        Value *extreme = select_extreme(b, test->def, x, y);
        if (extreme)
            return extreme;
    }
    return x->type == TY_BOOL ? select_bool(b, test, x, y) : NULL;
}

static Value *simplify_pick(const Inst *pick)
{
    const Value *index = inst_arg(pick, 0);
    const int choices = pick->args.count - 1;
    if (value_is_constant(index) && index->integer >= 0 && index->integer < choices)
        return inst_arg(pick, 1 + (int)index->integer);
    for (int i = 2; i <= choices && !value_is_literal(index); i++)
        if (inst_arg(pick, i) != inst_arg(pick, 1))
            return NULL;
    return inst_arg(pick, 1);
}

/* ---- Sequences ---- */

static bool is_empty(const Value *v)
{
    return value_is_constant(v) && (v->type != TY_STRING || v->text.length == 0);
}

/* Whether it is written out, item by item. */
static bool is_listed(const Value *v)
{
    return value_is(v, OP_APPEND) && is_empty(operand(v, 0));
}

static Value *simplify_length(Builder *b, Value *sequence)
{
    if (is_listed(sequence))
        return ir_int(b->program, sequence->def->args.count - 1);
    return value_is(sequence, OP_REPLACE) ? IR_OP(b, OP_LENGTH, operand(sequence, 0)) : NULL;
}

static Value *simplify_item(Value *sequence, const Value *index)
{
    const bool known = is_listed(sequence) && value_is_constant(index) && index->integer >= 0 &&
                       index->integer < sequence->def->args.count - 1;
    return known ? operand(sequence, 1 + (int)index->integer) : NULL;
}

/* ---- All together ---- */

/* Nothing reads an undefined value, so nothing reads what is computed from one. The exceptions are
 * the primitives that may ignore an operand, or keep it apart from the others. */
static bool result_is_undefined(const Inst *inst)
{
    if (op_is(inst->op, ALLOCATION))
        return false;
    switch (inst->op) {
    case OP_AND:
    case OP_OR:
    case OP_SELECT:
    case OP_PICK:
    case OP_CALL:
    case OP_BLOCK_MAP: return false;
    default:
        FOR_EACH (arg, inst->args)
            if (value_is_undefined(arg))
                return true;
        return false;
    }
}

static Value *simplify_unary(Builder *b, Op op, Value *x)
{
    switch (op) {
    case OP_NEG:
    case OP_NOT: return value_is(x, op) ? operand(x, 0) : NULL;
    case OP_ABS: return simplify_abs(b, x);
    case OP_TO_INT: return value_is(x, OP_TRUNC) ? IR_OP(b, op, operand(x, 0)) : NULL;
    case OP_LENGTH: return simplify_length(b, x);
    default: return op_is(op, ROUNDING) && is_whole(x) ? x : NULL;
    }
}

static Value *simplify_binary(Builder *b, Op op, Value *x, Value *y)
{
    switch (op) {
    case OP_ADD: return simplify_add(b, x, y);
    case OP_SUB: return simplify_sub(b, x, y);
    case OP_MUL: return simplify_mul(b, x, y);
    case OP_DIV: return simplify_div(b, x, y);
    case OP_QUOT: return is_number(y, 1) ? x : NULL;
    case OP_REM: return is_number(y, 1) ? ir_int(b->program, 0) : NULL;
    case OP_MIN:
    case OP_MAX: return x == y ? x : NULL;
    case OP_POW: return simplify_pow(b, x, y);
    case OP_LESS:
    case OP_LESS_EQUAL: return simplify_order(b, op, x, y);
    case OP_EQUAL: return simplify_equal(b, x, y);
    case OP_AND:
    case OP_OR: return simplify_connective(b, op, x, y);
    case OP_ITEM: return simplify_item(x, y);
    case OP_CONCAT: return is_empty(x) ? y : is_empty(y) ? x : NULL;
    default: return NULL;
    }
}

Value *algebra_simplify(Program *p, Inst *inst)
{
    Value **args = inst->args.items;
    if ((prim_info[inst->op].flags & COMMUTES) && value_is_constant(args[0])) {
        Value *constant = args[0];
        args[0] = args[1];
        args[1] = constant;
    }
    if (result_is_undefined(inst))
        return ir_undefined(p, inst_result(inst)->type);
    Builder b = ir_before(p, inst);
    if (inst->op == OP_SELECT)
        return simplify_select(&b, args[0], args[1], args[2]);
    if (inst->op == OP_PICK)
        return simplify_pick(inst);
    if (inst->args.count == 1)
        return simplify_unary(&b, inst->op, args[0]);
    return inst->args.count == 2 ? simplify_binary(&b, inst->op, args[0], args[1]) : NULL;
}
