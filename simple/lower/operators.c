/* simple/lower/operators.c: what each pointwise operation does to tensors.
 *
 * A field is probed by probing its operands and applying the same code, so an operator has one
 * meaning. Shapes come from the AST, where a field has the shape of its values. */
#include "simple/lower/lowering.h"

#include <assert.h>
#include <math.h>

/* The built-ins that are one primitive on scalars. OP_ADD, which is zero, stands for none. */
static const Op scalar_ops[] = {
    [BUILTIN_ABS] = OP_ABS,     [BUILTIN_JOIN] = OP_CONCAT,   [BUILTIN_NOT] = OP_NOT,
    [BUILTIN_EQUAL] = OP_EQUAL, [BUILTIN_LESS] = OP_LESS,     [BUILTIN_LESS_EQUAL] = OP_LESS_EQUAL,
    [BUILTIN_SQRT] = OP_SQRT,   [BUILTIN_EXP] = OP_EXP,       [BUILTIN_SIN] = OP_SIN,
    [BUILTIN_COS] = OP_COS,     [BUILTIN_TAN] = OP_TAN,       [BUILTIN_ASIN] = OP_ASIN,
    [BUILTIN_ACOS] = OP_ACOS,   [BUILTIN_ATAN] = OP_ATAN,     [BUILTIN_LOG] = OP_LOG,
    [BUILTIN_LOG2] = OP_LOG2,   [BUILTIN_LOG10] = OP_LOG10,   [BUILTIN_ERF] = OP_ERF,
    [BUILTIN_ERFC] = OP_ERFC,   [BUILTIN_FLOOR] = OP_FLOOR,   [BUILTIN_CEIL] = OP_CEIL,
    [BUILTIN_TRUNC] = OP_TRUNC, [BUILTIN_ROUND] = OP_ROUND,   [BUILTIN_ATAN2] = OP_ATAN2,
    [BUILTIN_POW] = OP_POW,     [BUILTIN_FMOD] = OP_FMOD,     [BUILTIN_MAX] = OP_MAX,
    [BUILTIN_MIN] = OP_MIN,     [BUILTIN_TO_INT] = OP_TO_INT, [BUILTIN_RANDOM] = OP_RANDOM,
    [BUILTIN_SINH] = OP_SINH,   [BUILTIN_COSH] = OP_COSH,     [BUILTIN_TANH] = OP_TANH,
    [BUILTIN_CBRT] = OP_CBRT,
};

static Value *one(Lowering *l)
{
    return ir_real(l->program, 1);
}

Value *both(Lowering *l, Value *a, Value *b)
{
    return value_is_bool(a, true) || a == b ? b : EMIT(l, AND, a, b);
}

/* Either zero is its own sign, and so is NaN. The floor gives those no derivative. */
static Value *sign(Lowering *l, Value *x)
{
    Value *zero = ir_real(l->program, 0);
    Value *rest = EMIT(l, FLOOR, x);
    rest = EMIT(l, SELECT, EMIT(l, LESS, x, zero), ir_real(l->program, -1), rest);
    return EMIT(l, SELECT, EMIT(l, LESS, zero, x), one(l), rest);
}

/* ---- Component by component; a scalar goes with every component ---- */

static Value *component(Flat t, int i)
{
    return t.leaves[t.count == 1 ? 0 : i];
}

Flat zip(Lowering *l, Op op, Flat a, Flat b)
{
    const Flat result = flat_new(l, a.count > b.count ? a.count : b.count);
    for (int i = 0; i < result.count; i++)
        result.leaves[i] = IR_OP(&l->b, op, component(a, i), component(b, i));
    return result;
}

/* The language has no negative literals, and a range such as -1..1 should look constant. */
static Value *negated(Lowering *l, Value *x)
{
    if (value_is_constant(x) && x->type == TY_INT)
        return ir_int(l->program, (int64_t)(0 - (uint64_t)x->integer));
    return EMIT(l, NEG, x);
}

static Flat negate(Lowering *l, Flat t)
{
    const Flat result = flat_new(l, t.count);
    for (int i = 0; i < t.count; i++)
        result.leaves[i] = negated(l, t.leaves[i]);
    return result;
}

static Flat clamp(Lowering *l, Flat low, Flat high, Flat t)
{
    const Flat result = flat_new(l, t.count);
    for (int i = 0; i < t.count; i++) {
        Value *x = t.leaves[i];
        Value *lo = component(low, i);
        Value *hi = component(high, i);
        Value *capped = EMIT(l, SELECT, EMIT(l, LESS_EQUAL, hi, x), hi, x);
        result.leaves[i] = EMIT(l, SELECT, EMIT(l, LESS_EQUAL, x, lo), lo, capped);
    }
    return result;
}

/* a, b, t; or a, b, x0, x, x1. */
static Flat lerp(Lowering *l, int count, const Flat *args)
{
    Flat t = args[2];
    if (count == 5) {
        const Flat along = zip(l, OP_SUB, args[3], args[2]);
        t = zip(l, OP_DIV, along, zip(l, OP_SUB, args[4], args[2]));
    }
    return zip(l, OP_ADD, args[0], zip(l, OP_MUL, t, zip(l, OP_SUB, args[1], args[0])));
}

static Flat clamped_lerp(Lowering *l, int count, const Flat *args)
{
    const Flat low = zip(l, OP_MIN, args[0], args[1]);
    const Flat high = zip(l, OP_MAX, args[0], args[1]);
    return clamp(l, low, high, lerp(l, count, args));
}

/* ---- Division and powers ---- */

static Flat divide_ints(Lowering *l, Op op, Flat a, Flat b)
{
    require_divisor(l, a.leaves[0], b.leaves[0]);
    return zip(l, op, a, b);
}

static Value *constant_power(Lowering *l, Value *x, int64_t n)
{
    Value *power = NULL;
    for (int64_t rest = n; rest; rest /= 2) {
        if (rest % 2)
            power = power ? EMIT(l, MUL, power, x) : x;
        if (rest / 2)
            x = EMIT(l, MUL, x, x);
    }
    if (!power)
        return one(l);
    return n < 0 ? EMIT(l, DIV, one(l), power) : power;
}

/* The same squaring as a loop. Halving toward zero works for the most negative int too. */
static Value *variable_power(Lowering *l, Value *x, Value *n)
{
    Program *p = l->program;
    Value *zero = ir_int(p, 0);
    const Loop loop = loop_open(l, ir_int(p, 1), ir_int(p, 64), (Variables){0});
    Value *power = loop_carry(l, &loop, one(l));
    Value *square = loop_carry(l, &loop, x);
    Value *rest = loop_carry(l, &loop, n);
    Value *half = EMIT(l, QUOT, rest, ir_int(p, 2));
    Value *even = EMIT(l, EQUAL, rest, EMIT(l, ADD, half, half));
    power = loop_yield(&loop, power, EMIT(l, SELECT, even, power, EMIT(l, MUL, power, square)));
    loop_yield(&loop, square, EMIT(l, MUL, square, square));
    loop_yield(&loop, rest, half);
    loop_go_on(&loop, EMIT(l, NOT, EMIT(l, EQUAL, half, zero)));
    loop_close(l, &loop);
    return EMIT(l, SELECT, EMIT(l, LESS, n, zero), EMIT(l, DIV, one(l), power), power);
}

static Value *power(Lowering *l, Value *x, Value *n)
{
    if (n->type == TY_REAL)
        return EMIT(l, POW, x, n);
    return value_is_constant(n) ? constant_power(l, x, n->integer) : variable_power(l, x, n);
}

/* ---- Linear algebra ---- */

Flat identity(Lowering *l, int n)
{
    const Flat m = flat_filled(l, n * n, ir_real(l->program, 0));
    for (int i = 0; i < m.count; i += n + 1)
        m.leaves[i] = one(l);
    return m;
}

Flat contract(Lowering *l, Flat a, Flat b, int n)
{
    const int columns = b.count / n;
    const Flat result = flat_new(l, a.count / n * columns);
    for (int i = 0; i < result.count; i++) {
        Value *sum = NULL;
        for (int k = 0; k < n; k++) {
            Value *term =
                EMIT(l, MUL, a.leaves[i / columns * n + k], b.leaves[k * columns + i % columns]);
            sum = sum ? EMIT(l, ADD, sum, term) : term;
        }
        result.leaves[i] = sum;
    }
    return result;
}

static Flat norm(Lowering *l, Flat t)
{
    if (t.count == 1)
        return flat_of(l, EMIT(l, ABS, t.leaves[0]));
    return flat_of(l, EMIT(l, SQRT, contract(l, t, t, t.count).leaves[0]));
}

/* a[i]*b[j] - a[j]*b[i] */
static Value *wedge(Lowering *l, Flat a, Flat b, int i, int j)
{
    Value *forward = EMIT(l, MUL, a.leaves[i], b.leaves[j]);
    return EMIT(l, SUB, forward, EMIT(l, MUL, a.leaves[j], b.leaves[i]));
}

static Flat cross(Lowering *l, Flat a, Flat b)
{
    if (a.count == 2)
        return flat_of(l, wedge(l, a, b, 0, 1));
    const Flat result = flat_new(l, 3);
    for (int i = 0; i < 3; i++)
        result.leaves[i] = wedge(l, a, b, (i + 1) % 3, (i + 2) % 3);
    return result;
}

/* Of each n by n matrix in `t`. */
static Flat trace(Lowering *l, Flat t, int n)
{
    const Flat result = flat_new(l, t.count / (n * n));
    for (int i = 0; i < result.count; i++) {
        const Flat m = flat_range(t, i * n * n, n * n);
        result.leaves[i] = m.leaves[0];
        for (int k = 1; k < n; k++)
            result.leaves[i] = EMIT(l, ADD, result.leaves[i], m.leaves[k * n + k]);
    }
    return result;
}

static Flat transpose(Lowering *l, Flat m, int rows)
{
    const int columns = m.count / rows;
    const Flat result = flat_new(l, m.count);
    for (int i = 0; i < m.count; i++)
        result.leaves[i % columns * rows + i / columns] = m.leaves[i];
    return result;
}

static Flat cofactor_row(Lowering *l, Flat m, int row)
{
    return cross(l, flat_range(m, (row + 1) % 3 * 3, 3), flat_range(m, (row + 2) % 3 * 3, 3));
}

static Flat determinant(Lowering *l, Flat m, int n)
{
    if (n > 3)
        return flat_of(l, eliminate(l, n, m, flat_new(l, 0)).det);
    if (m.count == 4)
        return cross(l, flat_range(m, 0, 2), flat_range(m, 2, 2));
    return contract(l, flat_range(m, 0, 3), cofactor_row(l, m, 0), 3);
}

static Flat adjugate(Lowering *l, Flat m)
{
    if (m.count == 9) {
        Flat rows[3];
        for (int i = 0; i < 3; i++)
            rows[i] = cofactor_row(l, m, i);
        return transpose(l, flat_join(l, 3, rows), 3);
    }
    const Flat parts[] = {flat_range(m, 3, 1), negate(l, flat_range(m, 1, 2)), flat_range(m, 0, 1)};
    return flat_join(l, 3, parts);
}

static Flat inverse(Lowering *l, Flat m, int n)
{
    if (m.count == 1)
        return flat_of(l, EMIT(l, DIV, one(l), m.leaves[0]));
    if (n > 3)
        return eliminate(l, n, m, identity(l, n)).x;
    const Flat det = determinant(l, m, n);
    return zip(l, OP_DIV, adjugate(l, m), det);
}

/* The n values, and then the n vectors. */
static Flat eigensystem(Lowering *l, Flat m, int n)
{
    Value *upper[6];
    int count = 0;
    for (int row = 0; row < n; row++)
        for (int column = row; column < n; column++)
            upper[count++] = m.leaves[row * n + column];
    Inst *inst = ir_emit(&l->b, OP_EIGEN, count, upper);
    const Flat result = flat_new(l, n + n * n);
    for (int i = 0; i < result.count; i++)
        result.leaves[i] = ir_add_result(l->program, inst, TY_REAL);
    return result;
}

static Flat curl(Lowering *l, Flat jacobian)
{
    Value *const *d = jacobian.leaves;
    if (jacobian.count == 4)
        return flat_of(l, EMIT(l, SUB, d[2], d[1]));
    const Flat result = flat_new(l, 3);
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3;
        const int k = (i + 2) % 3;
        result.leaves[i] = EMIT(l, SUB, d[k * 3 + j], d[j * 3 + k]);
    }
    return result;
}

/* ---- Choosing among them ---- */

static Flat apply_scalar(Lowering *l, Builtin id, int count, const Flat *args)
{
    assert(id < sizeof scalar_ops / sizeof *scalar_ops && scalar_ops[id] != OP_ADD);
    return flat_of(l, ir_apply(&l->b, scalar_ops[id], count, flat_join(l, count, args).leaves));
}

Flat apply_operator(Lowering *l, const Expr *e, const Flat *args)
{
    if (e->kind == EXPR_TENSOR)
        return flat_join(l, e->items.count, args);
    const int count = e->builtin.args.count;
    const Type *type = e->builtin.args.items[0]->type;
    const int *sizes = type->shape.sizes;
    const int last = type->shape.rank - 1;
    const Flat a = args[0];
    const Flat b = args[count > 1];
    switch (e->builtin.id) {
    case BUILTIN_ADD: return zip(l, OP_ADD, a, b);
    case BUILTIN_SUBTRACT: return zip(l, OP_SUB, a, b);
    case BUILTIN_MULTIPLY:
    case BUILTIN_MODULATE: return zip(l, OP_MUL, a, b);
    case BUILTIN_DIVIDE:
        return type->kind == TYPE_INT ? divide_ints(l, OP_QUOT, a, b) : zip(l, OP_DIV, a, b);
    case BUILTIN_REMAINDER: return divide_ints(l, OP_REM, a, b);
    case BUILTIN_POWER: return flat_of(l, power(l, a.leaves[0], b.leaves[0]));
    case BUILTIN_NEGATE: return negate(l, a);
    case BUILTIN_GREATER: return zip(l, OP_LESS, b, a);
    case BUILTIN_GREATER_EQUAL: return zip(l, OP_LESS_EQUAL, b, a);
    case BUILTIN_NOT_EQUAL: return flat_of(l, EMIT(l, NOT, zip(l, OP_EQUAL, a, b).leaves[0]));
    case BUILTIN_ISNAN: return flat_of(l, EMIT(l, NOT, zip(l, OP_EQUAL, a, a).leaves[0]));
    case BUILTIN_ISFINITE:
        return zip(l, OP_LESS, norm(l, a), flat_of(l, ir_real(l->program, INFINITY)));
    case BUILTIN_SIGN: return flat_of(l, sign(l, a.leaves[0]));
    case BUILTIN_CLAMP: return clamp(l, a, b, args[2]);
    case BUILTIN_LERP: return lerp(l, count, args);
    case BUILTIN_CLERP: return clamped_lerp(l, count, args);
    case BUILTIN_NORM: return norm(l, a);
    case BUILTIN_NORMALIZE: return zip(l, OP_DIV, a, norm(l, a));
    case BUILTIN_OUTER: return contract(l, a, b, 1);
    case BUILTIN_DOT: return contract(l, a, b, sizes[last]);
    case BUILTIN_DOUBLE_DOT: return contract(l, a, b, sizes[last - 1] * sizes[last]);
    case BUILTIN_CROSS: return cross(l, a, b);
    case BUILTIN_TRACE: return trace(l, a, sizes[last]);
    case BUILTIN_TRANSPOSE: return transpose(l, a, sizes[0]);
    case BUILTIN_DET: return determinant(l, a, sizes[0]);
    case BUILTIN_INV: return inverse(l, a, sizes[0]);
    case BUILTIN_SOLVE: return eliminate(l, sizes[0], a, b).x;
    case BUILTIN_EVALS: return flat_range(eigensystem(l, a, sizes[0]), 0, sizes[0]);
    case BUILTIN_EVECS: return flat_range(eigensystem(l, a, sizes[0]), sizes[0], a.count);
    case BUILTIN_DIVERGENCE: return trace(l, a, type->dim);
    case BUILTIN_CURL: return curl(l, a);
    default: return apply_scalar(l, e->builtin.id, count, args);
    }
}
