#include "simple/calculus/rules.h"

#include "simple/edit.h"
#include "support/diag.h"

#include <math.h>

/* ---- Arithmetic that emits nothing for zeros and ones ---- */

static Value *number(const Site *s, double x)
{
    return ir_real(s->clusters->program, x);
}

static bool both_constant(const Value *a, const Value *b)
{
    return value_is_constant(a) && value_is_constant(b);
}

static Value *neg(Site *s, Value *a)
{
    if (value_is_constant(a))
        return number(s, 0 - a->real);
    return value_is(a, OP_NEG) ? ir_resolve(inst_arg(a->def, 0)) : TERM(s, OP_NEG, a);
}

static Value *add(Site *s, Value *a, Value *b)
{
    if (both_constant(a, b))
        return number(s, a->real + b->real);
    return is_zero(a) ? b : is_zero(b) ? a : TERM(s, OP_ADD, a, b);
}

static Value *sub(Site *s, Value *a, Value *b)
{
    if (both_constant(a, b))
        return number(s, a->real - b->real);
    return is_zero(a) ? neg(s, b) : is_zero(b) ? a : TERM(s, OP_SUB, a, b);
}

static Value *mul(Site *s, Value *a, Value *b)
{
    if (is_zero(a) || is_zero(b))
        return number(s, 0);
    if (both_constant(a, b))
        return number(s, a->real * b->real);
    return value_is_real(a, 1) ? b : value_is_real(b, 1) ? a : TERM(s, OP_MUL, a, b);
}

/* a b + c, for the chain rule inside a probe. */
static Value *mul_add(Site *s, Value *a, Value *b, Value *c)
{
    if (value_is_constant(a) || value_is_constant(b) || is_zero(c))
        return add(s, c, mul(s, a, b));
    return TERM(s, OP_FMA, a, b, c);
}

/* By way of the reciprocal, so that all the derivatives of a quotient share one division. */
static Value *over(Site *s, Value *a, Value *b)
{
    if (is_zero(a))
        return a;
    const bool known = value_is_constant(b);
    return mul(s, a, known ? number(s, 1 / b->real) : TERM(s, OP_DIV, number(s, 1), b));
}

static Value *choose(Site *s, Value *test, Value *a, Value *b)
{
    if (value_is_constant(test))
        return test->flag ? a : b;
    return a == b ? a : TERM(s, OP_SELECT, test, a, b);
}

static Value *equals_zero(Site *s, Value *a)
{
    if (value_is_constant(a))
        return ir_bool(s->clusters->program, a->real == 0);
    return TERM(s, OP_EQUAL, a, number(s, 0));
}

static Value *both_zero(Site *s, Value *a, Value *b)
{
    if (value_is_constant(b))
        return equals_zero(s, is_zero(b) ? a : b);
    return TERM(s, OP_AND, equals_zero(s, a), equals_zero(s, b));
}

/* ---- Scalar functions ---- */

static Value *sign(Site *s, Value *a)
{
    Value *zero = number(s, 0);
    return choose(s, TERM(s, OP_LESS, zero, a), number(s, 1),
                  choose(s, TERM(s, OP_LESS, a, zero), number(s, -1), zero));
}

/* slope * da, for a root of `a`, whose slope at 0 is infinite. Where `a` rests at 0, as max(0, x)
 * does, the root rests too, and the product must not be NaN. */
static Value *root_term(Site *s, Value *slope, Value *a, Value *da)
{
    return mul(s, choose(s, both_zero(s, a, da), number(s, 0), slope), da);
}

static Value *derive_pow(Site *s, Value *v, Value *a, Value *b, Value *da, Value *db)
{
    Value *one = number(s, 1);
    Value *sum = number(s, 0);
    if (!is_zero(da) && !is_zero(b)) {
        /* 0 * pow(0, -1) would be NaN, and every whole power comes to it in the end. */
        Value *lower = choose(s, both_zero(s, a, b), number(s, 0), sub(s, b, one));
        Value *power = is_zero(lower)            ? one
                       : value_is_real(lower, 1) ? a
                                                 : TERM(s, OP_POW, a, lower);
        const bool gentle = value_is_constant(b) && b->real >= 1;
        sum = gentle ? mul(s, mul(s, b, power), da) : root_term(s, mul(s, b, power), a, da);
    }
    if (is_zero(db))
        return sum;
    Value *logarithm = TERM(s, OP_LOG, choose(s, equals_zero(s, a), one, a));
    return add(s, sum, mul(s, mul(s, v, logarithm), db));
}

static Value *arc_slope(Site *s, Value *a)
{
    Value *one = number(s, 1);
    return over(s, one, TERM(s, OP_SQRT, mul(s, sub(s, one, a), add(s, one, a))));
}

/* 1 - v² would cancel to nothing far from 0, and 1 / cosh² overflows there when differentiated. */
static Value *tanh_slope(Site *s, Value *v, Value *a)
{
    Value *one = number(s, 1);
    Value *size = TERM(s, OP_ABS, a);
    Value *fall = TERM(s, OP_EXP, mul(s, number(s, -2), size));
    Value *sum = add(s, one, fall);
    Value *far = over(s, mul(s, number(s, 4), fall), mul(s, sum, sum));
    return choose(s, TERM(s, OP_LESS, size, one), sub(s, one, mul(s, v, v)), far);
}

static Value *bell(Site *s, double scale, Value *a)
{
    return mul(s, number(s, scale), TERM(s, OP_EXP, neg(s, mul(s, a, a))));
}

/* f'(a), where v = f(a). */
static Value *slope(Site *s, Value *v, Value *a)
{
    Value *one = number(s, 1);
    switch (v->def->op) {
    case OP_ABS: return sign(s, a);
    case OP_EXP: return v;
    case OP_LOG: return over(s, one, a);
    case OP_LOG2: return over(s, number(s, M_LOG2E), a);
    case OP_LOG10: return over(s, number(s, M_LOG10E), a);
    case OP_SIN: return TERM(s, OP_COS, a);
    case OP_COS: return neg(s, TERM(s, OP_SIN, a));
    case OP_TAN: return add(s, one, mul(s, v, v));
    case OP_ASIN: return arc_slope(s, a);
    case OP_ACOS: return neg(s, arc_slope(s, a));
    case OP_ATAN: return over(s, one, add(s, one, mul(s, a, a)));
    case OP_SINH: return TERM(s, OP_COSH, a);
    case OP_COSH: return TERM(s, OP_SINH, a);
    case OP_TANH: return tanh_slope(s, v, a);
    case OP_ERF: return bell(s, M_2_SQRTPI, a);
    case OP_ERFC: return bell(s, -M_2_SQRTPI, a);
    default:
        diag_fatal(s->clusters->program->compiler, v->def->at, "not-differentiable",
                   "cannot differentiate through `%s`", prim_info[v->def->op].name);
    }
}

/* ---- Probes ---- */

static Value *derive_probe(Site *s, const Inst *inst, Value *const *d)
{
    const int count = inst->args.count;
    ProbeInfo probe;
    memcpy(&probe, &inst->attr.probe, sizeof probe);
    Value *sum = number(s, 0);
    for (int axis = 0; inst->op == OP_PROBE && axis < probe.dim; axis++) {
        if (is_zero(d[1 + axis]) || probe.leaf.order[axis] >= kernel_degree(probe.leaf.kernel))
            continue;
        probe.leaf.order[axis]++;
        Value *steeper = cluster_term(s, OP_PROBE, count, inst->args.items, &probe);
        probe.leaf.order[axis]--;
        sum = mul_add(s, steeper, d[1 + axis], sum);
    }
    if (probe.leaf.border != BORDER_CONSTANT || is_zero(d[count - 1]))
        return sum;

    /* A probe is linear in its fill, so two of them show the weight that lies beyond the edge. */
    Value *args[MAX_DIM + 2];
    memcpy((void *)args, (void *)inst->args.items, (size_t)count * sizeof(Value *));
    args[count - 1] = d[count - 1];
    Value *filled = cluster_term(s, inst->op, count, args, &probe);
    args[count - 1] = number(s, 0);
    return add(s, sum, sub(s, filled, cluster_term(s, inst->op, count, args, &probe)));
}

/* ---- Eigensystems ---- */

/* eᵢ • dM • eⱼ, where `d` is the upper triangle of dM. */
static Value *project(Site *s, int n, Value *const *vectors, Value *const *d, int i, int j)
{
    static const int upper[2][3][3] = {{{0, 1}, {1, 2}}, {{0, 1, 2}, {1, 3, 4}, {2, 4, 5}}};
    Value *const *left = vectors + (ptrdiff_t)n * (i > j ? i : j);
    Value *const *right = vectors + (ptrdiff_t)n * (i > j ? j : i);
    Value *sum = number(s, 0);
    for (int row = 0; row < n; row++) {
        Value *image = number(s, 0);
        for (int column = 0; column < n; column++)
            image = add(s, image, mul(s, d[upper[n - 2][row][column]], right[column]));
        sum = add(s, sum, mul(s, left[row], image));
    }
    return sum;
}

/* dλᵢ = eᵢ•dM•eᵢ, and deᵢ = Σ eⱼ (eⱼ•dM•eᵢ) / (λᵢ - λⱼ) over the other j. No gap is ever zero:
 * see eigen_spread. */
static Value *derive_eigen(Site *s, Value *v, Value *const *d)
{
    const int n = v->def->args.count == 3 ? 2 : 3;
    Value *const *values = v->def->results.items;
    Value *const *vectors = values + n;
    const int at = value_position(v);
    if (at < n)
        return project(s, n, vectors, d, at, at);
    const int i = at / n - 1;
    Value *sum = number(s, 0);
    for (int j = 0; j < n; j++) {
        if (j == i)
            continue;
        Value *gap = sub(s, values[i < j ? i : j], values[i < j ? j : i]);
        Value *turn =
            mul(s, over(s, project(s, n, vectors, d, i, j), gap), vectors[n * j + at % n]);
        sum = i < j ? add(s, sum, turn) : sub(s, sum, turn);
    }
    return sum;
}

/* ---- Sequences and choices ---- */

/* The derivative `d` of a sequence, with its missing zeros appended. */
static Value *padded(Site *s, Value *d, Value *sequence)
{
    if (value_is_literal(sequence))
        return d;
    Program *p = s->clusters->program;
    Builder b = ir_before(p, s->cluster->original); /* a loop is a cluster of its own */
    Value *first = IR_OP(&b, OP_ADD, IR_OP(&b, OP_LENGTH, d), ir_int(p, 1));
    Inst *loop = ir_loop(&b, first, IR_OP(&b, OP_LENGTH, sequence));
    ir_add_carried(p, loop, d);
    Builder inside = ir_at_end(p, loop->blocks[0], b.at);
    loop_set_next(loop, 0, IR_OP(&inside, OP_APPEND, loop_param(loop, 0), number(s, 0)));
    return inst_result(loop);
}

/* A primitive that only moves reals about does the same to their derivatives. */
static Value *derive_move(Site *s, const Inst *inst, Value *const *d)
{
    const int count = inst->args.count;
    Value **args = NEW_ARRAY(s->clusters->program->arena, Value *, (size_t)count);
    for (int i = 0; i < count; i++)
        args[i] = d[i] ? d[i] : inst_arg(inst, i);
    if (op_is(inst->op, ALLOCATION))
        args[0] = padded(s, d[0], inst_arg(inst, 0));
    return cluster_term(s, inst->op, count, args, NULL);
}

Value *rule_derive(Site *s, Value *v, Value *const *d)
{
    const Inst *inst = v->def;
    Value *a = inst_arg(inst, 0);
    Value *b = inst->args.count > 1 ? inst_arg(inst, 1) : a;
    switch (inst->op) {
    case OP_ADD: return add(s, d[0], d[1]);
    case OP_SUB: return sub(s, d[0], d[1]);
    case OP_NEG: return neg(s, d[0]);
    case OP_MUL: return add(s, mul(s, d[0], b), mul(s, a, d[1]));
    case OP_FMA: return mul_add(s, d[0], b, mul_add(s, a, d[1], d[2]));
    case OP_DIV: return over(s, sub(s, d[0], mul(s, v, d[1])), b);
    case OP_MIN: return choose(s, TERM(s, OP_LESS, b, a), d[1], d[0]);
    case OP_MAX: return choose(s, TERM(s, OP_LESS, a, b), d[1], d[0]);
    case OP_SELECT: return choose(s, a, d[1], d[2]);
    case OP_SQRT: return root_term(s, over(s, number(s, 0.5), v), a, d[0]);
    case OP_CBRT: return root_term(s, over(s, number(s, 1.0 / 3), mul(s, v, v)), a, d[0]);
    case OP_POW: return derive_pow(s, v, a, b, d[0], d[1]);
    case OP_ATAN2:
        return over(s, sub(s, mul(s, b, d[0]), mul(s, a, d[1])),
                    add(s, mul(s, a, a), mul(s, b, b)));
    case OP_FMOD:
        if (is_zero(d[1]))
            return d[0];
        return sub(s, d[0], mul(s, TERM(s, OP_ROUND, over(s, sub(s, a, v), b)), d[1]));
    case OP_VOXEL:
    case OP_PROBE: return derive_probe(s, inst, d);
    case OP_EIGEN: return derive_eigen(s, v, d);
    case OP_PICK:
    case OP_ITEM:
    case OP_APPEND:
    case OP_CONCAT:
    case OP_REPLACE: return derive_move(s, inst, d);
    default: return mul(s, slope(s, v, a), d[0]);
    }
}
