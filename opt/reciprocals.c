/* opt/reciprocals.c: x / u becomes x * (1 / u), where 1 / u need only be computed once: u is the
 * same for all strands, or is a length by which a whole tensor is divided.
 *
 * That can move the last bit, and people rely on exact quotients: floor(49 / 49.0) must be 1. So a
 * division stays unless all that is computed from it meets a rounded function such as sqrt, or the
 * result of one, before it is tested, printed or kept. */
#include "opt/costs.h"
#include "opt/opt.h"
#include "simple/edit.h"

#include <math.h>

static const double TINY = 0x1p-100;

typedef struct {
    Program *program;
    const bool *uniform;
    bool *rounded;  /* by id: it has a rounded function behind it */
    bool *observed; /* by id: an exact value of it could be noticed */
    int *divisions; /* by id: how many it is the divisor of */
} Exactness;

static bool keeps_exactness(Op op)
{
    return op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_DIV || op == OP_NEG ||
           op == OP_ABS;
}

/* Not asin and acos, which turn the last bit of 1 into a visible angle. */
static bool rounds(Op op)
{
    return op == OP_SQRT || op == OP_EXP || op == OP_SIN || op == OP_COS || op == OP_TAN ||
           op == OP_ATAN || op == OP_ATAN2 || op == OP_ERF || op == OP_ERFC;
}

static void survey(Inst *inst, void *context)
{
    Exactness *e = context;
    if (inst->op == OP_DIV)
        e->divisions[inst_arg(inst, 1)->id]++;
    if (!rounds(inst->op) && !keeps_exactness(inst->op))
        return;
    bool rounded = rounds(inst->op) && !is_uniform(e->uniform, inst_result(inst));
    FOR_EACH (arg, inst->args)
        rounded |= e->rounded[arg->id];
    e->rounded[inst_result(inst)->id] = rounded;
}

static void observe(Exactness *e, const Values *values)
{
    FOR_EACH (v, *values)
        e->observed[v->id] = true;
}

static void observe_through(Exactness *e, const Inst *arithmetic)
{
    const Values *args = &arithmetic->args;
    for (int i = 0; i < args->count; i++)
        if (args->count == 1 || !e->rounded[args->items[1 - i]->id])
            e->observed[args->items[i]->id] = true;
}

/* `|v| + 0.001`, say. Nobody expects a quotient by that to be exact. */
static bool is_padded_length(const Value *v)
{
    if (!value_is(v, OP_ADD) || !value_is(inst_arg(v->def, 0), OP_SQRT))
        return false;
    const Value *pad = inst_arg(v->def, 1);
    return value_is_constant(pad) && pad->real >= TINY && pad->real < 0.25;
}

static bool is_worth_inverting(const Exactness *e, const Inst *division)
{
    const Value *x = inst_arg(division, 0), *u = inst_arg(division, 1);
    const bool observed = e->observed[inst_result(division)->id];
    if (is_uniform(e->uniform, u))
        return !observed && !is_uniform(e->uniform, x);
    return e->divisions[u->id] > 1 && (is_padded_length(u) || (value_is(u, OP_SQRT) && !observed));
}

/* The reciprocal of a subnormal number overflows, so a divisor that might be one is first scaled
 * up, and the dividend with it. A square root is never so small. */
static void multiply_instead(Program *p, Inst *division)
{
    Builder b = ir_before(p, division);
    Value *x = inst_arg(division, 0), *u = inst_arg(division, 1), *one = ir_real(p, 1);
    const bool is_normal =
        value_is_constant(u) ? fabs(u->real) >= TINY : value_is(u, OP_SQRT) || is_padded_length(u);
    const bool is_negated = value_is(x, OP_NEG);
    x = is_negated ? inst_arg(x->def, 0) : x;
    if (!is_normal) {
        Value *is_tiny = IR_OP(&b, OP_LESS, IR_OP(&b, OP_ABS, u), ir_real(p, TINY));
        Value *scale = IR_OP(&b, OP_SELECT, is_tiny, ir_real(p, 0x1p64), one);
        x = IR_OP(&b, OP_MUL, x, scale);
        u = IR_OP(&b, OP_MUL, u, scale);
    }
    Value *inverse = IR_OP(&b, OP_DIV, one, u);
    inverse = is_negated ? IR_OP(&b, OP_NEG, inverse) : inverse;
    ir_replace(inst_result(division), IR_OP(&b, OP_MUL, x, inverse));
    ir_remove(division);
}

static void walk_backward(Exactness *e, Block *block)
{
    observe(e, &block->yields);
    for (Inst *inst = block->last, *previous = NULL; inst; inst = previous) {
        previous = inst->previous;
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            walk_backward(e, inst->blocks[i]);
        if (rounds(inst->op))
            continue;
        if (!keeps_exactness(inst->op))
            observe(e, &inst->args);
        else if (e->observed[inst_result(inst)->id])
            observe_through(e, inst);
        if (inst->op == OP_DIV && is_worth_inverting(e, inst))
            multiply_instead(e->program, inst);
    }
}

void opt_reciprocals(Program *p)
{
    if (!p->strand.update)
        return;
    Arena scratch = {0};
    Exactness e = {
        .program = p,
        .uniform = find_uniform_values(p, &scratch),
        .rounded = NEW_ARRAY(&scratch, bool, p->value_count),
        .observed = NEW_ARRAY(&scratch, bool, p->value_count),
        .divisions = NEW_ARRAY(&scratch, int, p->value_count),
    };
    block_walk(p->strand.update->body, survey, &e);
    walk_backward(&e, p->strand.update->body);
    ir_apply_replacements(p->strand.update->body);
    arena_free(&scratch);
}
