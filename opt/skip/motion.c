/* Speeds are bounds on the values as they are computed, rounding included. Rounding depends on
 * size, so a leap starts only while each advancing variable is within RANGE steps of zero. That
 * makes every speed the same throughout a strand's life, for lift_hoist to move. */
#include "opt/skip/motion.h"

#include "opt/skip/lookup.h"
#include "runtime/blocks/blocks.h"

#include <math.h>

enum { RANGE = 1 << 16, LONGEST_LEAP = 600, LARGEST_COUNT = 64 };

/* Over the updates of one leap, a number changes by at most `speed` in each, and its magnitude
 * stays below `size`. Both are reals. */
typedef struct {
    Value *speed, *size;
} Motion;

typedef struct {
    const Idle *idle;
    Value *range; /* for the real variables: RANGE times the longest of their steps */
    Table steady, motions, lasting;
    bool failed;
} Tracker;

#define OP(op, ...) TERM(t->idle->terms, op, __VA_ARGS__)

static Program *program(const Tracker *t)
{
    return t->idle->terms->builder.program;
}

static Value *number(const Tracker *t, double x)
{
    return term_real(t->idle->terms, x);
}

static void **memo(Tracker *t, Table *table, const Value *v)
{
    return value_place(program(t)->arena, table, v);
}

static Value *as_real(Tracker *t, Value *v)
{
    return v->type == TY_INT ? OP(OP_TO_REAL, v) : v;
}

static bool is_scratch(const Tracker *t, const Value *v)
{
    return v->kind == VALUE_RESULT && v->def->parent == t->idle->terms->builder.block;
}

/* Whether it is the same in each idle update. */
static bool is_steady(Tracker *t, Value *v)
{
    if (v->kind == VALUE_PARAM)
        return !t->idle->steps[value_position(v)];
    if (!is_scratch(t, v))
        return value_is_constant(v);
    void **known = memo(t, &t->steady, v);
    if (!*known) {
        bool steady = true;
        FOR_EACH (arg, v->def->args)
            steady = steady && is_steady(t, arg);
        *known = ir_bool(program(t), steady);
    }
    return value_is_bool(*known, true);
}

static bool is_small_count(const Value *v)
{
    return value_is_constant(v) && v->integer >= -LARGEST_COUNT && v->integer <= LARGEST_COUNT;
}

static Value *range_of(Tracker *t, Value *step)
{
    return step->type == TY_INT ? number(t, RANGE * fabs((double)step->integer)) : t->range;
}

static Motion fail(Tracker *t)
{
    t->failed = true;
    return (Motion){number(t, 0), number(t, 0)};
}

/* Two roundings, of half a unit in the last place each, separate one update from a later one. */
static Motion rounded(Tracker *t, Value *speed, Value *size)
{
    return (Motion){OP(OP_FMA, size, number(t, real_epsilon(program(t))), speed), size};
}

static Motion motion(Tracker *t, Value *v);

static Motion scaled(Tracker *t, Op op, Value *moving, Value *factor)
{
    if (!is_steady(t, factor))
        return fail(t);
    const Motion m = motion(t, moving);
    Value *by = OP(OP_ABS, factor);
    return rounded(t, OP(op, m.speed, by), OP(op, m.size, by));
}

static Motion product(Tracker *t, Value *a, Value *b)
{
    return is_steady(t, a) ? scaled(t, OP_MUL, b, a) : scaled(t, OP_MUL, a, b);
}

static Motion apply_rule(Tracker *t, Value *v)
{
    if (v->kind == VALUE_PARAM) {
        Value *step = t->idle->steps[value_position(v)];
        Value *size = OP(OP_MUL, range_of(t, step), number(t, 1 + 2.0 * LONGEST_LEAP / RANGE));
        return rounded(t, OP(OP_ABS, as_real(t, step)), size);
    }
    if (!is_scratch(t, v) || !v->def->args.count)
        return fail(t);
    const Op op = v->def->op;
    Value *a = inst_arg(v->def, 0);
    Value *b = inst_arg(v->def, v->def->args.count - 1);
    /* An int may wrap, unless it stays near a counter. */
    if (v->type == TY_INT &&
        !((op == OP_ADD || op == OP_SUB) && (is_small_count(a) || is_small_count(b))))
        return fail(t);
    switch (op) {
    case OP_NEG:
    case OP_ABS:
    case OP_TO_REAL: return motion(t, a);
    case OP_MUL: return product(t, a, b);
    case OP_FMA: {
        const Motion x = product(t, a, inst_arg(v->def, 1));
        const Motion y = motion(t, b);
        return rounded(t, OP(OP_ADD, x.speed, y.speed), OP(OP_ADD, x.size, y.size));
    }
    case OP_DIV: return scaled(t, op, a, b);
    case OP_ADD:
    case OP_SUB:
    case OP_MIN:
    case OP_MAX: {
        const Motion x = motion(t, a);
        const Motion y = motion(t, b);
        Value *speed = is_steady(t, a)   ? y.speed
                       : is_steady(t, b) ? x.speed
                                         : OP(OP_ADD, x.speed, y.speed);
        return rounded(t, speed, OP(OP_ADD, x.size, y.size));
    }
    default: return fail(t);
    }
}

static Motion motion(Tracker *t, Value *v)
{
    if (is_steady(t, v))
        return (Motion){number(t, 0), OP(OP_ABS, as_real(t, v))};
    Motion **known = (Motion **)memo(t, &t->motions, v);
    if (!*known) {
        const Motion m = apply_rule(t, v);
        *known = arena_copy(program(t)->arena, &m, 1, sizeof m);
    }
    return **known;
}

/* Updates in which something at this speed is sure not to cover the distance; 0 for a NaN. */
static Value *steps_within(Tracker *t, Value *distance, Value *speed)
{
    return OP(OP_MAX, number(t, 0), OP(OP_MUL, distance, OP(OP_DIV, number(t, 0.99), speed)));
}

/* A position stays inside until one axis leaves, and outside until all have entered. */
static Value *stays_on_its_side(Tracker *t, Value *inside)
{
    const Inst *inst = inside->def;
    Value *image = inst_arg(inst, 0);
    t->failed |= !is_steady(t, image);
    const int support = kernel_support(inst->attr.probe.leaf.kernel);
    Value *in = number(t, INFINITY);
    Value *out = number(t, 0);
    for (int axis = 0; axis < inst->attr.probe.dim; axis++) {
        Value *x = inst_arg(inst, 1 + axis);
        Value *size = ir_image_entry(&t->idle->terms->builder, OP_IMAGE_SIZE, image, axis, 0);
        Value *end = OP(OP_TO_REAL, OP(OP_SUB, size, ir_int(program(t), support)));
        Value *beyond = OP(OP_MAX, OP(OP_SUB, number(t, support - 1), x), OP(OP_SUB, x, end));
        Value *speed = motion(t, x).speed;
        in = OP(OP_MIN, in, steps_within(t, OP(OP_NEG, beyond), speed));
        out = OP(OP_MAX, out, steps_within(t, beyond, speed));
    }
    FOR_EACH (premise, t->idle->premises)
        if (premise.test == inside)
            return premise.outcome ? in : out;
    return OP(OP_MAX, in, out);
}

static Value *lasts(Tracker *t, Value *test);

static Value *lasts_by_rule(Tracker *t, Value *test)
{
    const Inst *inst = test->def;
    if (inst->op == OP_INSIDE)
        return stays_on_its_side(t, test);
    if (inst->op == OP_NOT || inst->op == OP_AND || inst->op == OP_OR || inst->op == OP_SELECT) {
        Value *least = number(t, INFINITY);
        FOR_EACH (arg, inst->args)
            least = OP(OP_MIN, least, lasts(t, arg));
        return least;
    }
    if (!inst_compares(inst, TY_REAL) && !inst_compares(inst, TY_INT))
        return fail(t).speed;
    Value *a = inst_arg(inst, 0);
    Value *b = inst_arg(inst, 1);
    return steps_within(t, OP(OP_ABS, OP(OP_SUB, as_real(t, a), as_real(t, b))),
                        OP(OP_ADD, motion(t, a).speed, motion(t, b).speed));
}

/* For how many more updates a bool is sure to keep its value. */
static Value *lasts(Tracker *t, Value *test)
{
    if (is_steady(t, test))
        return number(t, INFINITY);
    if (!is_scratch(t, test))
        return fail(t).speed;
    void **known = memo(t, &t->lasting, test);
    if (!*known)
        *known = lasts_by_rule(t, test);
    return *known;
}

static Value *stays_in_dead_blocks(Tracker *t, const Inst *lookup, Value *byte)
{
    Value *speed = number(t, 0);
    /* MAX would pass over a speed that is NaN, so MIN first makes it infinite. */
    for (int axis = 0; axis < lookup->attr.probe.dim; axis++) {
        Value *x = idle_term(t->idle, lookup_position(lookup, axis));
        speed = OP(OP_MAX, speed, OP(OP_MIN, number(t, INFINITY), motion(t, x).speed));
    }
    speed = OP(OP_MUL, speed, number(t, 1.0 / BLOCK_CELLS));
    return steps_within(t, OP(OP_SUB, OP(OP_TO_REAL, byte), number(t, 1)), speed);
}

/* Check the steps, set the range, and give a bool: whether each variable is within it. */
static Value *is_in_range(Tracker *t)
{
    const Values *state = &program(t)->strand.update->body->params;
    Value *const *steps = t->idle->steps;
    t->range = number(t, 0);
    for (int i = 0; i < state->count; i++) {
        if (steps[i] && steps[i]->type == TY_INT)
            t->failed |= !is_small_count(steps[i]);
        else if (steps[i] && is_steady(t, steps[i]))
            t->range = OP(OP_MAX, t->range, OP(OP_MUL, OP(OP_ABS, steps[i]), number(t, RANGE)));
        else if (steps[i])
            t->failed = true;
    }
    Value *within = ir_bool(program(t), true);
    for (int i = 0; i < state->count && !t->failed; i++)
        if (steps[i])
            within =
                OP(OP_AND, within,
                   OP(OP_LESS, OP(OP_ABS, as_real(t, state->items[i])), range_of(t, steps[i])));
    return within;
}

Value *motion_safe_steps(const Idle *idle, Value *const *bytes)
{
    Tracker tracker = {.idle = idle};
    Tracker *t = &tracker;
    Value *within = is_in_range(t);
    if (t->failed)
        return NULL;
    Value *least = number(t, LONGEST_LEAP);
    FOR_EACH (premise, idle->premises)
        if (!is_steady(t, premise.test))
            least = OP(OP_MIN, least, lasts(t, premise.test));
    for (int i = 0; i < idle->lookups.count; i++)
        least = OP(OP_MIN, least, stays_in_dead_blocks(t, idle->lookups.items[i], bytes[i]));
    return t->failed ? NULL : OP(OP_TO_INDEX, OP(OP_SELECT, within, least, number(t, 0)));
}
