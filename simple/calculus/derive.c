/* simple/calculus/derive.c: which derivatives are needed, in what order, and through control flow.
 * Chains of operands can be as long as a program, so they are followed with stacks of our own. */
#include "simple/calculus/calculus.h"

#include "simple/calculus/eigen.h"
#include "simple/calculus/rules.h"
#include "simple/edit.h"
#include "support/diag.h"

/* Variables that were made together are independent, so derivatives by them commute. */
typedef struct {
    Value *value;
    Value *first; /* of those made with it; the others have higher ids, in order */
} Variable;

/* A value that was made as the derivative of another. */
typedef struct {
    Value *of;
    const Variable *by;
} Origin;

struct Calculus {
    Program *program;
    Clusters clusters;
    Values variables;
    Table variable_of; /* by id */
    Table origin_of;   /* by id */
    Table derivatives; /* by the ids of a value and a variable */
};

/* One request for a derivative. */
typedef struct {
    Calculus *calculus;
    const Variable *by;
    Arena *arena;
    Values wanted;
    Values open_params; /* carried values whose derivatives have no yield yet */
} Request;

Calculus *calculus_new(Program *p)
{
    Calculus *c = NEW(p->arena, Calculus);
    c->program = c->clusters.program = p;
    return c;
}

void calculus_variables(Calculus *c, Builder *b, int count, Value *const *position,
                        Value **variables)
{
    Program *p = c->program;
    for (int i = 0; i < count; i++) {
        /* Adding -0 changes nothing, and an outer derivative passes straight through it. */
        Value *x = variables[i] = IR_OP(b, OP_ADD, position[i], ir_real(p, -0.0));
        Variable *variable = NEW(p->arena, Variable);
        *variable = (Variable){x, variables[0]};
        *value_place(p->arena, &c->variable_of, x) = variable;
        LIST_PUSH(p->arena, c->variables, x);
    }
}

/* ---- What is known already ---- */

static bool has_derivative(const Value *v)
{
    return v->type == TY_REAL || v->type == TY_REALS;
}

static Value *zero_like(const Request *r, const Value *v)
{
    return ir_zero(r->calculus->program, v->type);
}

/* The derivative of `v`, or NULL if it has yet to be worked out. */
static Value *known(const Request *r, Value *v)
{
    const Value *x = r->by->value;
    v = ir_resolve(v);
    if (v == x)
        return ir_real(r->calculus->program, 1);
    /* A loop around the variable carries earlier turns' positions, which this probe holds fixed. */
    if (value_is_literal(v) || v->id < x->id ||
        (v->kind == VALUE_PARAM && block_contains(v->block, x->def->parent)))
        return zero_like(r, v);
    const int key[] = {v->id, x->id};
    return table_get(&r->calculus->derivatives, key, sizeof key);
}

static void remember(Request *r, Value *v, Value *derivative)
{
    Calculus *c = r->calculus;
    const int key[] = {v->id, r->by->value->id};
    *table_place(c->program->arena, &c->derivatives, key, sizeof key) = derivative;
}

/* ---- What a derivative is made from ---- */

static Value *carried_initial(const Value *param)
{
    const int k = value_position(param) - LOOP_FIRST_CARRIED;
    return loop_initial(param->block->owner, k);
}

static Value *carried_yield(const Value *param)
{
    return param->block->yields.items[value_position(param)];
}

static Value *carried_param(const Value *result)
{
    return loop_param(result->def, value_position(result));
}

static Value *arm_yield(const Value *result, int arm)
{
    return ir_resolve(result->def->blocks[arm]->yields.items[value_position(result)]);
}

static void push_unknown(Request *r, Values *stack, Value *v)
{
    if (has_derivative(v) && !known(r, v))
        LIST_PUSH(r->arena, *stack, ir_resolve(v));
}

/* The values whose derivatives must be known before that of `v`. A loop's yield is not one. */
static Values sources(Request *r, const Value *v)
{
    Values found = {0};
    if (v->kind == VALUE_PARAM) {
        LIST_PUSH(r->arena, found, carried_initial(v));
    } else if (v->def->op == OP_LOOP) {
        LIST_PUSH(r->arena, found, carried_param(v));
    } else if (v->def->op == OP_IF) {
        LIST_PUSH(r->arena, found, arm_yield(v, 0));
        LIST_PUSH(r->arena, found, arm_yield(v, 1));
    } else if (v->def->op == OP_STAGE) {
        found = stage_items(v->def);
        if (v->def->attr.stage.sink == SINK_REDUCTION)
            found = (Values){found.items + value_position(v), 1, 0};
    } else if (!op_is(v->def->op, ROUNDING)) {
        found = v->def->args;
    }
    return found;
}

Table calculus_sources(Calculus *c, const Value *variable, int count, Value *const *roots,
                       bool through_ints)
{
    Request r = {.calculus = c, .arena = c->program->arena};
    Table found = {0};
    Values stack = {arena_copy(r.arena, roots, (size_t)count, sizeof(Value *)), count, count};
    while (stack.count) {
        Value *v = ir_resolve(stack.items[--stack.count]);
        const bool counts =
            has_derivative(v) || v->type == TY_IMAGE || (through_ints && v->type != TY_BOOL);
        if (!counts || value_is_literal(v) || v->id < variable->id || value_entry(&found, v))
            continue;
        *value_place(r.arena, &found, v) = v;
        if (v->kind == VALUE_PARAM && v->block->owner->op == OP_STAGE)
            continue;
        if (v->kind == VALUE_PARAM)
            LIST_PUSH(r.arena, stack, carried_yield(v));
        const bool rounds = v->kind == VALUE_RESULT && op_is(v->def->op, ROUNDING);
        const Values next = rounds && through_ints ? v->def->args : sources(&r, v);
        FOR_EACH (source, next)
            LIST_PUSH(r.arena, stack, source);
    }
    return found;
}

/* Whether anything that flows into a carried value, on any turn, depends on the variable. */
static bool carries_variable(Request *r, Value *param)
{
    Table seen = {0};
    Values reached = {0};
    LIST_PUSH(r->arena, reached, param);
    for (int i = 0; i < reached.count; i++) {
        Value *v = reached.items[i];
        Values next = sources(r, v);
        if (v->kind == VALUE_PARAM)
            LIST_PUSH(r->arena, next, carried_yield(v));
        FOR_EACH (source, next) {
            if (!has_derivative(source))
                continue;
            const Value *derivative = known(r, source);
            if (derivative && !is_zero(derivative))
                return true;
            void **mark = value_place(r->arena, &seen, source);
            if (!*mark)
                push_unknown(r, &reached, source);
            *mark = source;
        }
    }
    FOR_EACH (v, reached)
        remember(r, v, zero_like(r, v));
    return false;
}

/* ---- One derivative, once those of its sources are known ---- */

static Value *derive_carried(Request *r, Value *param)
{
    if (!carries_variable(r, param))
        return zero_like(r, param);
    Inst *loop = param->block->owner;
    const int k = ir_add_carried(r->calculus->program, loop, known(r, carried_initial(param)));
    LIST_PUSH(r->arena, r->open_params, param);
    return loop_param(loop, k);
}

static Value *derive_loop_result(Request *r, Value *v)
{
    Value *d = known(r, carried_param(v));
    return is_zero(d) ? d : v->def->results.items[value_position(d) - LOOP_FIRST_CARRIED];
}

static Value *derive_merge(Request *r, Value *v)
{
    Value *if_true = known(r, arm_yield(v, 0));
    Value *if_false = known(r, arm_yield(v, 1));
    if (if_true == if_false || (is_zero(if_true) && is_zero(if_false)))
        return if_true;
    return ir_add_merge(r->calculus->program, v->def, if_true, if_false);
}

/* The derivative is one more item. Under `min` and `max` that is taken from the sample that wins.
 * Lowering lets no variable reach any other sink. */
static Value *derive_stage(Request *r, Value *v)
{
    Program *p = r->calculus->program;
    Inst *stage = v->def;
    if (stage->attr.stage.sink != SINK_REDUCTION)
        return zero_like(r, v);
    Value *item = known(r, sources(r, v).items[0]);
    if (is_zero(item))
        return item;
    if (stage->attr.stage.reduction == REDUCE_PRODUCT)
        diag_fatal(p->compiler, stage->at, "not-differentiable",
                   "cannot differentiate a `product` over an image; take the `sum` of logarithms");
    ir_add_yield(p, stage->blocks[0], item);
    return ir_add_result(p, stage, TY_REAL);
}

static Value *derive_primitive(Request *r, Value *v)
{
    Inst *inst = v->def;
    if (op_is(inst->op, ROUNDING))
        return zero_like(r, v);
    Value **d = NEW_ARRAY(r->arena, Value *, (size_t)inst->args.count);
    bool moves = false;
    for (int i = 0; i < inst->args.count; i++) {
        d[i] = has_derivative(inst_arg(inst, i)) ? known(r, inst_arg(inst, i)) : NULL;
        moves |= d[i] && !is_zero(d[i]);
    }
    if (!moves)
        return zero_like(r, v);
    Site site = cluster_site(&r->calculus->clusters, inst);
    return rule_derive(&site, v, d);
}

static void derive_one(Request *r, Value *v)
{
    Calculus *c = r->calculus;
    const int first_new = c->program->value_count;
    Value *d = v->kind == VALUE_PARAM   ? derive_carried(r, v)
               : v->def->op == OP_LOOP  ? derive_loop_result(r, v)
               : v->def->op == OP_STAGE ? derive_stage(r, v)
               : v->def->op == OP_IF    ? derive_merge(r, v)
                                        : derive_primitive(r, v);
    remember(r, v, d);
    if (value_is_literal(d) || (d->id < first_new && !value_is(v, OP_LOOP)))
        return;
    Origin *origin = NEW(c->program->arena, Origin);
    *origin = (Origin){v, r->by};
    *value_place(c->program->arena, &c->origin_of, d) = origin;
}

static Value *derive_with_sources(Request *r, Value *root)
{
    push_unknown(r, &r->wanted, root);
    while (r->wanted.count) {
        const int depth = r->wanted.count;
        Value *v = r->wanted.items[depth - 1];
        if (known(r, v)) {
            r->wanted.count--;
            continue;
        }
        const Values needed = sources(r, v);
        FOR_EACH (source, needed)
            push_unknown(r, &r->wanted, source);
        if (r->wanted.count == depth)
            derive_one(r, v);
    }
    return known(r, root);
}

static Value *derive(Calculus *c, Value *v, const Variable *by)
{
    Request r = {.calculus = c, .by = by, .arena = c->program->arena};
    Value *d = derive_with_sources(&r, v);
    while (r.open_params.count) {
        Value *param = r.open_params.items[--r.open_params.count];
        Value *yield = derive_with_sources(&r, carried_yield(param));
        param->block->yields.items[value_position(known(&r, param))] = yield;
    }
    return d;
}

/* Partials by variables that commute are always taken in the same order, and so are shared. */
static Value *derive_in_order(Calculus *c, Value *v, const Variable *by)
{
    const Origin *origin = value_entry(&c->origin_of, v);
    if (origin && origin->by->first == by->first && origin->by->value->id > by->value->id)
        return derive_in_order(c, derive_in_order(c, origin->of, by), origin->by);
    return derive(c, v, by);
}

Value *calculus_derivative(Calculus *c, Value *v, Value *variable)
{
    return derive_in_order(c, ir_resolve(v), value_entry(&c->variable_of, variable));
}

void calculus_finish(Calculus *c)
{
    FOR_EACH (cluster, c->clusters.all)
        if (cluster->original->op == OP_EIGEN)
            eigen_spread(c->program, cluster->original, cluster->order);
    FOR_EACH (x, c->variables) {
        ir_replace(x, inst_arg(x->def, 0));
        ir_remove(x->def);
    }
    FOR_EACH (f, c->program->functions)
        ir_apply_replacements(f->body);
}
