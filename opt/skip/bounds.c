/* Rounding is monotonic, so a sum of bounds bounds the sum. Products and library functions are
 * widened a little, since the strand may fuse a product into a sum, or use other routines. */
#include "opt/skip/bounds.h"

#include "runtime/blocks/blocks.h"

#include <math.h>

enum { DEEPEST = 100 }; /* operands further back than this are unbounded */

/* The value is in lo..hi, neither of which is NaN; or, if `nan`, it may instead be NaN. */
typedef struct {
    Value *lo, *hi, *nan;
} Interval;

/* Whether a bool is sure to be false, and whether it is sure to be true. */
typedef struct {
    Value *sure[2];
} Truth;

#define OP(op, ...) TERM(&b->terms, op, __VA_ARGS__)

static Program *program(const Bounds *b)
{
    return b->terms.builder.program;
}

static Value *number(const Bounds *b, double x)
{
    return term_real(&b->terms, x);
}

static Value *flag(const Bounds *b, bool x)
{
    return ir_bool(program(b), x);
}

static void **memo(Bounds *b, Table *table, const Value *v)
{
    return value_place(program(b)->arena, table, v);
}

static Value *parameter(Bounds *b, ValueType type, const char *name)
{
    Value *param = ir_add_param(program(b), b->terms.builder.block, type);
    param->name = name;
    return param;
}

Bounds bounds_new(Terms terms, const Inst *probe)
{
    Bounds b = {.terms = terms, .probe = probe};
    b.lo = parameter(&b, TY_REAL, "lo");
    b.hi = parameter(&b, TY_REAL, "hi");
    return b;
}

bool bounds_is_fixed(Bounds *b, Value *v)
{
    if (v->kind != VALUE_RESULT)
        return value_is_constant(v);
    if (v->def->op == OP_GLOBAL)
        return !v->def->attr.global->changes;
    void **known = memo(b, &b->fixed, v);
    if (!*known) {
        bool fixed = is_term(v->def) && b->depth < DEEPEST;
        b->depth++;
        FOR_EACH (arg, v->def->args)
            fixed = fixed && bounds_is_fixed(b, arg);
        b->depth--;
        *known = flag(b, fixed);
    }
    return value_is_bool(*known, true);
}

static Value *capture(Bounds *b, Value *v)
{
    LIST_PUSH(program(b)->arena, b->captured, v);
    return parameter(b, v->type, v->name);
}

/* ---- Bounds that may be infinite at compile time ---- */

/* `side` is -1 for a lower bound or the lesser of two, and 1 for an upper one or the greater. */
static Value *extreme(Bounds *b, double side, Value *x, Value *y)
{
    if (x == y || value_is_real(x, side * INFINITY) || value_is_real(y, -side * INFINITY))
        return x;
    if (value_is_real(y, side * INFINITY) || value_is_real(x, -side * INFINITY))
        return y;
    return OP(side < 0 ? OP_MIN : OP_MAX, x, y);
}

/* A bound that came out as NaN says nothing. */
static Value *sound(Bounds *b, double side, Value *x)
{
    return OP(side < 0 ? OP_MAX : OP_MIN, number(b, side * INFINITY), x);
}

static Value *widened(Bounds *b, double side, Value *x, double ulps)
{
    Value *share = number(b, side * ulps * real_epsilon(program(b)));
    return sound(b, side, OP(OP_FMA, OP(OP_ABS, x), share, x));
}

static Interval widen(Bounds *b, Interval x, double ulps)
{
    return (Interval){widened(b, -1, x.lo, ulps), widened(b, 1, x.hi, ulps), x.nan};
}

static Value *is_less(Bounds *b, Op op, Value *x, Value *y)
{
    return value_is_real(x, INFINITY) || value_is_real(y, -INFINITY) ? flag(b, false)
                                                                     : OP(op, x, y);
}

static Interval unbounded(const Bounds *b)
{
    return (Interval){number(b, -INFINITY), number(b, INFINITY), flag(b, true)};
}

static bool is_unbounded(Interval x)
{
    return value_is_real(x.lo, -INFINITY) && value_is_real(x.hi, INFINITY);
}

static Value *magnitude(Bounds *b, Interval x)
{
    return extreme(b, 1, x.hi, OP(OP_NEG, x.lo));
}

/* Arithmetic makes a NaN only out of a NaN or an infinity, or by dividing by zero. */
static Value *either_wild(Bounds *b, Interval x, Interval y)
{
    Value *size = extreme(b, 1, magnitude(b, x), magnitude(b, y));
    return OP(OP_OR, OP(OP_OR, x.nan, y.nan), OP(OP_EQUAL, size, number(b, INFINITY)));
}

static Interval choose(Bounds *b, Value *test, Interval x, Interval y)
{
    return (Interval){OP(OP_SELECT, test, x.lo, y.lo), OP(OP_SELECT, test, x.hi, y.hi),
                      OP(OP_SELECT, test, x.nan, y.nan)};
}

/* ---- The rules ---- */

static Interval negation(Bounds *b, Interval x)
{
    return (Interval){OP(OP_NEG, x.hi), OP(OP_NEG, x.lo), x.nan};
}

static Interval absolute(Bounds *b, Interval x)
{
    Value *least = extreme(b, 1, number(b, 0), extreme(b, 1, x.lo, OP(OP_NEG, x.hi)));
    return (Interval){least, magnitude(b, x), x.nan};
}

static Value *bound_sum(Bounds *b, double side, Value *x, Value *y)
{
    if (value_is_real(x, side * INFINITY) || value_is_real(y, side * INFINITY))
        return number(b, side * INFINITY);
    return sound(b, side, OP(OP_ADD, x, y));
}

static Interval sum(Bounds *b, Interval x, Interval y)
{
    return (Interval){bound_sum(b, -1, x.lo, y.lo), bound_sum(b, 1, x.hi, y.hi),
                      either_wild(b, x, y)};
}

/* MIN and MAX pass over a NaN corner, 0 times infinity, whose limits the other corners give. */
static Interval corners(Bounds *b, Op op, Interval x, Interval y)
{
    Value *const all[] = {OP(op, x.lo, y.lo), OP(op, x.lo, y.hi), OP(op, x.hi, y.lo),
                          OP(op, x.hi, y.hi)};
    Interval z = {all[0], all[0], either_wild(b, x, y)};
    for (int i = 1; i < 4; i++) {
        z.lo = extreme(b, -1, z.lo, all[i]);
        z.hi = extreme(b, 1, z.hi, all[i]);
    }
    return widen(b, z, 4);
}

static Interval product(Bounds *b, Interval x, Interval y)
{
    if (!is_unbounded(x) && !is_unbounded(y))
        return corners(b, OP_MUL, x, y);
    Value *zero = number(b, 0);
    Value *vanishes = OP(OP_EQUAL, magnitude(b, is_unbounded(x) ? y : x), zero);
    return choose(b, vanishes, (Interval){zero, zero, flag(b, true)}, unbounded(b));
}

static Interval square(Bounds *b, Interval x)
{
    x = absolute(b, x);
    return widen(b, (Interval){OP(OP_MUL, x.lo, x.lo), OP(OP_MUL, x.hi, x.hi), x.nan}, 4);
}

static Interval quotient(Bounds *b, Interval x, Interval y)
{
    if (is_unbounded(x))
        return unbounded(b);
    Value *clear = is_less(b, OP_LESS, number(b, 0), absolute(b, y).lo);
    return choose(b, clear, corners(b, OP_DIV, x, y), unbounded(b));
}

/* MIN and MAX give their first operand when the second is NaN. */
static Interval extremum(Bounds *b, double side, Interval x, Interval y)
{
    const Interval z = {extreme(b, side, x.lo, y.lo), extreme(b, side, x.hi, y.hi), x.nan};
    const Interval or_first = {side < 0 ? z.lo : x.lo, side < 0 ? x.hi : z.hi, x.nan};
    return choose(b, y.nan, or_first, z);
}

static Interval rising(Bounds *b, Op op, Interval x)
{
    const Interval z = {OP(op, x.lo), OP(op, x.hi), x.nan};
    return prim_info[op].flags & COSTLY ? widen(b, z, 64) : z;
}

/* The part of the interval that is not below 0, where roots and logarithms are NaN. */
static Interval from_zero(Bounds *b, Interval x)
{
    Value *zero = number(b, 0);
    return (Interval){extreme(b, 1, zero, x.lo), extreme(b, 1, zero, x.hi),
                      OP(OP_OR, x.nan, OP(OP_LESS, x.lo, zero))};
}

static Interval power(Bounds *b, Interval x, Interval y)
{
    Value *zero = number(b, 0);
    Value *tame =
        OP(OP_AND, is_less(b, OP_LESS_EQUAL, zero, x.lo), is_less(b, OP_LESS, zero, y.lo));
    tame = OP(OP_AND, tame, OP(OP_NOT, either_wild(b, x, y)));
    return choose(b, tame, widen(b, corners(b, OP_POW, x, y), 1024), unbounded(b));
}

/* A derivative's weights sum to 0, so it is bounded by the spread of the samples. */
static Interval probed(Bounds *b, const Inst *inst)
{
    const RtProbe *leaf = &inst->attr.probe.leaf;
    const RtProbe *mapped = &b->probe->attr.probe.leaf;
    if (!probes_same_place(inst, b->probe) || leaf->kernel != mapped->kernel ||
        leaf->component != mapped->component || leaf->border != mapped->border ||
        mapped_border(inst) != mapped_border(b->probe))
        return unbounded(b);
    const Interval value = {b->lo, b->hi, flag(b, false)};
    if (!memcmp(leaf->order, mapped->order, sizeof leaf->order))
        return value;
    Value *rounding = number(b, 2 * block_rounding(program(b)->compiler->settings.use_double));
    Value *spread = OP(OP_FMA, magnitude(b, value), rounding, OP(OP_SUB, b->hi, b->lo));
    Value *most = OP(OP_MUL, spread, number(b, block_gain(leaf, inst->attr.probe.dim) / 2));
    return (Interval){OP(OP_NEG, most), most, flag(b, false)};
}

static Interval interval(Bounds *b, Value *v);
static Truth truth(Bounds *b, Value *v);

/* The test and the two alternatives of a SELECT or of an `if`'s result. */
static Value *alternative(const Value *v, int i)
{
    if (v->def->op == OP_SELECT || i == 0)
        return inst_arg(v->def, i);
    return v->def->blocks[i - 1]->yields.items[value_position(v)];
}

static Interval choice(Bounds *b, const Value *v)
{
    const Truth test = truth(b, alternative(v, 0));
    const Interval x = interval(b, alternative(v, 1));
    const Interval y = interval(b, alternative(v, 2));
    const Interval either = {extreme(b, -1, x.lo, y.lo), extreme(b, 1, x.hi, y.hi),
                             OP(OP_OR, x.nan, y.nan)};
    return choose(b, test.sure[true], x, choose(b, test.sure[false], y, either));
}

static Interval fixed_or_unbounded(Bounds *b, Value *v)
{
    if (!bounds_is_fixed(b, v))
        return unbounded(b);
    Value *x = capture(b, v);
    const Interval z = {sound(b, -1, x), sound(b, 1, x), OP(OP_NOT, OP(OP_EQUAL, x, x))};
    return prim_info[v->def->op].flags & COSTLY ? widen(b, z, 1024) : z;
}

static Interval apply_rule(Bounds *b, Value *v)
{
    const Inst *inst = v->def;
    if (inst->op == OP_IF || inst->op == OP_SELECT)
        return choice(b, v);
    if (inst->op == OP_PROBE)
        return probed(b, inst);
    if (!is_term(inst) || inst->args.count > 3 || !inst->args.count ||
        inst_arg(inst, 0)->type != TY_REAL)
        return fixed_or_unbounded(b, v);
    const Interval x = interval(b, inst_arg(inst, 0));
    const Interval y = inst->args.count > 1 ? interval(b, inst_arg(inst, 1)) : x;
    switch (inst->op) {
    case OP_ADD: return sum(b, x, y);
    case OP_SUB: return sum(b, x, negation(b, y));
    case OP_NEG: return negation(b, x);
    case OP_ABS: return absolute(b, x);
    case OP_MUL: return inst_arg(inst, 0) == inst_arg(inst, 1) ? square(b, x) : product(b, x, y);
    case OP_FMA: return sum(b, product(b, x, y), interval(b, inst_arg(inst, 2)));
    case OP_DIV: return quotient(b, x, y);
    case OP_MIN: return extremum(b, -1, x, y);
    case OP_MAX: return extremum(b, 1, x, y);
    case OP_POW: return power(b, x, y);
    case OP_SQRT:
    case OP_LOG:
    case OP_LOG2:
    case OP_LOG10: return rising(b, inst->op, from_zero(b, x));
    case OP_EXP:
    case OP_ATAN:
    case OP_ERF: return rising(b, inst->op, x);
    default: return op_is(inst->op, ROUNDING) ? rising(b, inst->op, x) : fixed_or_unbounded(b, v);
    }
}

static Interval interval(Bounds *b, Value *v)
{
    if (value_is_constant(v) && !isnan(v->real))
        return (Interval){v, v, flag(b, false)};
    if (v->kind != VALUE_RESULT || b->depth >= DEEPEST)
        return unbounded(b);
    Interval **known = (Interval **)memo(b, &b->intervals, v);
    if (!*known) {
        b->depth++;
        const Interval x = apply_rule(b, v);
        b->depth--;
        *known = arena_copy(program(b)->arena, &x, 1, sizeof x);
    }
    return **known;
}

/* ---- Tests ---- */

/* Every comparison with a NaN is false. */
static Truth comparison(Bounds *b, const Inst *inst)
{
    const Interval x = interval(b, inst_arg(inst, 0));
    const Interval y = interval(b, inst_arg(inst, 1));
    Value *numbers = OP(OP_NOT, OP(OP_OR, x.nan, y.nan));
    if (inst->op == OP_EQUAL) {
        Value *apart = OP(OP_OR, is_less(b, OP_LESS, x.hi, y.lo), is_less(b, OP_LESS, y.hi, x.lo));
        Value *same = OP(OP_AND, is_less(b, OP_LESS_EQUAL, x.hi, y.lo),
                         is_less(b, OP_LESS_EQUAL, y.hi, x.lo));
        return (Truth){{apart, OP(OP_AND, numbers, same)}};
    }
    return (Truth){{is_less(b, inst->op == OP_LESS ? OP_LESS_EQUAL : OP_LESS, y.hi, x.lo),
                    OP(OP_AND, numbers, is_less(b, inst->op, x.hi, y.lo))}};
}

static Truth choice_of_truths(Bounds *b, Truth test, Truth x, Truth y)
{
    Truth z;
    for (int i = 0; i < 2; i++)
        z.sure[i] = OP(OP_AND, OP(OP_OR, x.sure[i], test.sure[false]),
                       OP(OP_OR, y.sure[i], test.sure[true]));
    return z;
}

static Truth apply_logic(Bounds *b, Value *v)
{
    const Inst *inst = v->def;
    const Truth no = truth(b, flag(b, false));
    const Truth yes = truth(b, flag(b, true));
    switch (inst->op) {
    case OP_NOT: return choice_of_truths(b, truth(b, inst_arg(inst, 0)), no, yes);
    case OP_AND:
        return choice_of_truths(b, truth(b, inst_arg(inst, 0)), truth(b, inst_arg(inst, 1)), no);
    case OP_OR:
        return choice_of_truths(b, truth(b, inst_arg(inst, 0)), yes, truth(b, inst_arg(inst, 1)));
    case OP_IF:
    case OP_SELECT:
        return choice_of_truths(b, truth(b, alternative(v, 0)), truth(b, alternative(v, 1)),
                                truth(b, alternative(v, 2)));
    default: break;
    }
    if (inst_compares(inst, TY_REAL))
        return comparison(b, inst);
    if (!bounds_is_fixed(b, v))
        return (Truth){{flag(b, false), flag(b, false)}};
    Value *x = capture(b, v);
    return (Truth){{OP(OP_NOT, x), x}};
}

static Truth truth(Bounds *b, Value *v)
{
    if (v->kind != VALUE_RESULT || b->depth >= DEEPEST)
        return (Truth){{flag(b, value_is_bool(v, false)), flag(b, value_is_bool(v, true))}};
    Truth **known = (Truth **)memo(b, &b->truths, v);
    if (!*known) {
        b->depth++;
        const Truth x = apply_logic(b, v);
        b->depth--;
        *known = arena_copy(program(b)->arena, &x, 1, sizeof x);
    }
    return **known;
}

Value *bounds_prove(Bounds *b, Premise premise)
{
    return truth(b, premise.test).sure[premise.outcome];
}
