#include "opt/facts.h"

#include "opt/stencils.h"

enum { FUEL = 100 };

/* The scope holds three kinds of fact, under keys of this form or of a StencilKey's. */
typedef struct {
    enum { ITS_INTERVAL, ITS_BOUNDS } kind;
    int id;
} FactKey;

/* The int that this belongs to is at most `value + gap`. */
typedef struct Bound {
    Value *value;
    Wide gap;
    const struct Bound *next;
} Bound;

Facts facts_new(const Program *p, Arena *scratch)
{
    const Wide largest = largest_int(p);
    return (Facts){.scope.arena = scratch, .any_int = {-largest - 1, largest}};
}

static Value *operand(const Value *v, int i)
{
    return ir_resolve(inst_arg(v->def, i));
}

/* ---- Intervals ---- */

static Wide least(Wide a, Wide b)
{
    return a < b ? a : b;
}

static Wide greatest(Wide a, Wide b)
{
    return a > b ? a : b;
}

Interval interval_union(Interval a, Interval b)
{
    return (Interval){least(a.lo, b.lo), greatest(a.hi, b.hi)};
}

static Interval spanning(Wide a, Wide b)
{
    return (Interval){least(a, b), greatest(a, b)};
}

static Wide magnitude(Interval a)
{
    return greatest(-a.lo, a.hi);
}

static bool fits(const Facts *f, Interval a)
{
    return a.lo >= f->any_int.lo && a.hi <= f->any_int.hi;
}

Interval facts_interval(const Facts *f, const Value *v)
{
    if (value_is_constant(v))
        return (Interval){v->integer, v->integer};
    const Interval *known =
        table_get(&f->scope.table, &(FactKey){ITS_INTERVAL, v->id}, sizeof(FactKey));
    return known ? *known : f->any_int;
}

void facts_confine(Facts *f, const Value *v, Interval within)
{
    const Interval old = facts_interval(f, v);
    const Interval both = {greatest(old.lo, within.lo), least(old.hi, within.hi)};
    /* An empty one means that this code never runs, which is not worth exploiting. */
    if (value_is_literal(v) || both.lo > both.hi || (both.lo == old.lo && both.hi == old.hi))
        return;
    scope_set(&f->scope, &(FactKey){ITS_INTERVAL, v->id}, sizeof(FactKey),
              arena_copy(f->scope.arena, &both, 1, sizeof both));
}

/* ---- Order ---- */

/* Take a constant addend off an int, unless the addition may have wrapped. Gives the addend. */
static Wide strip_addend(const Facts *f, Value **v)
{
    if (!value_is(*v, OP_ADD) || !value_is_constant(operand(*v, 1)))
        return 0;
    const Wide addend = operand(*v, 1)->integer;
    const Interval base = facts_interval(f, operand(*v, 0));
    if (!fits(f, (Interval){base.lo + addend, base.hi + addend}))
        return 0;
    *v = operand(*v, 0);
    return addend;
}

static const Bound *bounds_of(const Facts *f, const Value *v)
{
    return table_get(&f->scope.table, &(FactKey){ITS_BOUNDS, v->id}, sizeof(FactKey));
}

static void confine_both(Facts *f, const Value *x, const Value *y, Wide gap)
{
    facts_confine(f, x, (Interval){f->any_int.lo, facts_interval(f, y).hi + gap});
    facts_confine(f, y, (Interval){facts_interval(f, x).lo - gap, f->any_int.hi});
}

void facts_order(Facts *f, Value *x, Value *y, Wide gap)
{
    if (value_is_undefined(x) || value_is_undefined(y))
        return;
    confine_both(f, x, y, gap);
    gap += strip_addend(f, &y) - strip_addend(f, &x);
    confine_both(f, x, y, gap);
    if (value_is_literal(x) || value_is_literal(y))
        return;
    const Bound bound = {y, gap, bounds_of(f, x)};
    scope_set(&f->scope, &(FactKey){ITS_BOUNDS, x->id}, sizeof(FactKey),
              arena_copy(f->scope.arena, &bound, 1, sizeof bound));
}

/* Whether x <= y + gap. */
static bool is_ordered(Facts *f, Value *x, Value *y, Wide gap)
{
    if (facts_interval(f, x).hi <= facts_interval(f, y).lo + gap)
        return true;
    gap += strip_addend(f, &y) - strip_addend(f, &x);
    if (x == y)
        return gap >= 0;
    if (facts_interval(f, x).hi <= facts_interval(f, y).lo + gap)
        return true;
    if (value_is(x, OP_MAX) && --f->fuel > 0 && is_ordered(f, operand(x, 0), y, gap) &&
        is_ordered(f, operand(x, 1), y, gap))
        return true;
    for (const Bound *bound = bounds_of(f, x); bound && --f->fuel > 0; bound = bound->next)
        if (is_ordered(f, bound->value, y, gap - bound->gap))
            return true;
    return false;
}

/* ---- The primitives ---- */

static Interval quotient(Interval a, Interval b)
{
    if (b.lo <= 0)
        return (Interval){-magnitude(a), magnitude(a)};
    return interval_union(spanning(a.lo / b.lo, a.lo / b.hi), spanning(a.hi / b.lo, a.hi / b.hi));
}

/* It has the dividend's sign, and is the dividend itself if the divisor is 0. */
static Interval remainder_of(Interval a, Interval b)
{
    const Wide most = b.lo > 0 || b.hi < 0 ? magnitude(b) - 1 : magnitude(a);
    return (Interval){greatest(least(a.lo, 0), -most), least(greatest(a.hi, 0), most)};
}

/* What the primitive gives, were there no wrapping. */
static Interval exact_interval(const Facts *f, const Inst *inst)
{
    const int count = inst->args.count;
    const bool binary = count >= 2 && inst_arg(inst, count - 2)->type == TY_INT;
    const bool unary = count >= 1 && inst_arg(inst, count - 1)->type == TY_INT;
    const Interval a = binary ? facts_interval(f, inst_arg(inst, count - 2)) : f->any_int;
    const Interval b = unary ? facts_interval(f, inst_arg(inst, count - 1)) : f->any_int;
    switch (inst->op) {
    case OP_ADD: return (Interval){a.lo + b.lo, a.hi + b.hi};
    case OP_SUB: return (Interval){a.lo - b.hi, a.hi - b.lo};
    case OP_MUL:
        return interval_union(spanning(a.lo * b.lo, a.lo * b.hi),
                              spanning(a.hi * b.lo, a.hi * b.hi));
    case OP_NEG: return (Interval){-b.hi, -b.lo};
    case OP_ABS: return (Interval){greatest(0, greatest(b.lo, -b.hi)), magnitude(b)};
    case OP_MIN: return (Interval){least(a.lo, b.lo), least(a.hi, b.hi)};
    case OP_MAX: return (Interval){greatest(a.lo, b.lo), greatest(a.hi, b.hi)};
    case OP_QUOT: return quotient(a, b);
    case OP_REM: return remainder_of(a, b);
    case OP_SELECT: return interval_union(a, b);
    case OP_PICK: {
        Interval any = b;
        for (int i = 1; i < count; i++)
            any = interval_union(any, facts_interval(f, inst_arg(inst, i)));
        return any;
    }
    case OP_LENGTH:
    case OP_COUNT:
    case OP_IMAGE_SIZE: return (Interval){0, f->any_int.hi};
    default: return f->any_int;
    }
}

/* How the result of a primitive that has not wrapped compares with its two operands. */
static void relate_to_operands(Facts *f, Op op, Value *result, Value *x, Value *y)
{
    const Interval a = facts_interval(f, x), b = facts_interval(f, y);
    f->fuel = FUEL;
    if (op == OP_MIN || (op == OP_QUOT && a.lo >= 0))
        facts_order(f, result, x, 0);
    if (op == OP_MIN || (op == OP_REM && b.lo > 0))
        facts_order(f, result, y, op == OP_MIN ? 0 : -1);
    if (op == OP_SUB)
        facts_order(f, result, x, -b.lo);
    if (op == OP_SUB && is_ordered(f, y, x, 0))
        facts_confine(f, result, (Interval){is_ordered(f, y, x, -1), f->any_int.hi});
}

void facts_define(Facts *f, const Inst *inst)
{
    const Interval exact = exact_interval(f, inst);
    if (!fits(f, exact))
        return;
    facts_confine(f, inst_result(inst), exact);
    if (inst->op == OP_MIN || inst->op == OP_QUOT || inst->op == OP_REM || inst->op == OP_SUB)
        relate_to_operands(f, inst->op, inst_result(inst), inst_arg(inst, 0), inst_arg(inst, 1));
}

/* ---- Images ---- */

/* Only the very same values will do: a position computed twice may be rounded two ways. */
static StencilKey place_of(const Inst *probe)
{
    StencilKey key = stencil_key(probe);
    key.kernel = key.border = key.interior = 0;
    return key;
}

bool facts_cover(const Facts *f, const Inst *probe)
{
    const StencilKey key = place_of(probe);
    const Inst *widest = table_get(&f->scope.table, &key, sizeof key);
    return widest && kernel_support(widest->attr.probe.leaf.kernel) >=
                         kernel_support(probe->attr.probe.leaf.kernel);
}

/* ---- Tests ---- */

static void assume_comparison(Facts *f, Op op, Value *x, Value *y, bool outcome)
{
    if (op != OP_EQUAL) {
        facts_order(f, outcome ? x : y, outcome ? y : x, (op == OP_LESS) == outcome ? -1 : 0);
    } else if (outcome) {
        facts_order(f, x, y, 0);
        facts_order(f, y, x, 0);
    } else if (is_ordered(f, x, y, 0)) {
        facts_order(f, x, y, -1);
    } else if (is_ordered(f, y, x, 0)) {
        facts_order(f, y, x, -1);
    }
}

static void assume(Facts *f, Value *test, bool outcome);

/* If one of two choices cannot give this outcome, the other was taken. */
static void assume_choice(Facts *f, Value *chooser, Value *if_true, Value *if_false, bool outcome)
{
    for (int arm = 0; arm < 2; arm++) {
        const Value *other = arm == 0 ? if_false : if_true;
        if (value_is_bool(other, !outcome)) {
            assume(f, chooser, arm == 0);
            assume(f, arm == 0 ? if_true : if_false, outcome);
            return;
        }
    }
}

static void assume(Facts *f, Value *test, bool outcome)
{
    if (test->kind != VALUE_RESULT || --f->fuel < 0)
        return;
    Inst *inst = test->def;
    if (inst->op == OP_NOT) {
        assume(f, operand(test, 0), !outcome);
    } else if (inst->op == (outcome ? OP_AND : OP_OR)) {
        assume(f, operand(test, 0), outcome);
        assume(f, operand(test, 1), outcome);
    } else if (inst->op == OP_IF) {
        const int k = value_position(test);
        assume_choice(f, operand(test, 0), inst->blocks[0]->yields.items[k],
                      inst->blocks[1]->yields.items[k], outcome);
    } else if (inst->op == OP_INSIDE && outcome && !facts_cover(f, inst)) {
        const StencilKey key = place_of(inst);
        scope_set(&f->scope, &key, sizeof key, inst);
    } else if (inst_compares(inst, TY_INT)) {
        assume_comparison(f, inst->op, operand(test, 0), operand(test, 1), outcome);
    }
}

void facts_assume(Facts *f, Value *test, bool outcome)
{
    f->fuel = FUEL;
    assume(f, test, outcome);
}

static Verdict decide_comparison(Facts *f, Op op, Value *x, Value *y)
{
    if (op == OP_EQUAL)
        return is_ordered(f, x, y, -1) || is_ordered(f, y, x, -1) ? NEVER : UNSURE;
    if (is_ordered(f, x, y, op == OP_LESS ? -1 : 0))
        return ALWAYS;
    return is_ordered(f, y, x, op == OP_LESS ? 0 : -1) ? NEVER : UNSURE;
}

static Verdict decide(Facts *f, Value *test)
{
    if (value_is_constant(test))
        return test->flag ? ALWAYS : NEVER;
    if (test->kind != VALUE_RESULT || --f->fuel < 0)
        return UNSURE;
    const Op op = test->def->op;
    if (op == OP_NOT) {
        const Verdict opposite = decide(f, operand(test, 0));
        return opposite == UNSURE ? UNSURE : opposite == NEVER ? ALWAYS : NEVER;
    }
    if (op == OP_AND || op == OP_OR) {
        const Verdict a = decide(f, operand(test, 0)), b = decide(f, operand(test, 1));
        const Verdict decisive = op == OP_OR ? ALWAYS : NEVER;
        return a == b ? a : a == decisive || b == decisive ? decisive : UNSURE;
    }
    if (op == OP_INSIDE)
        return facts_cover(f, test->def) ? ALWAYS : UNSURE;
    return inst_compares(test->def, TY_INT)
               ? decide_comparison(f, op, operand(test, 0), operand(test, 1))
               : UNSURE;
}

Verdict facts_decide(Facts *f, Value *test)
{
    f->fuel = FUEL;
    return decide(f, test);
}
