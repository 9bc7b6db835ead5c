#include "codegen/affine.h"

#include <math.h>

/* Literals that are added to an index are kept apart up to this size, far from wrapping. */
enum { LARGEST_CONSTANT = 1 << 16 };

static const Affine NOT_AFFINE;

static Value *tile_entry(Affinity *a, int entry)
{
    Inst *inst = ir_emit(&a->top, OP_TILE, 0, NULL);
    inst->attr.entry.row = entry;
    return ir_add_result(a->top.program, inst, TY_INT);
}

static const Affine *remember(Affinity *a, const Value *v, Affine form)
{
    Arena *arena = a->top.program->arena;
    return *value_place(arena, &a->forms, v) = arena_copy(arena, &form, 1, sizeof form);
}

Affinity affinity_of(Program *p, Function *stage)
{
    Block *body = stage->body;
    Affinity a = {.top = {p, body, body->first, stage->at}};
    for (int k = 0; k < body->params.count; k++) {
        Affine form = {.first = body->params.items[k]};
        if (k < 2) {
            form.first = tile_entry(&a, TILE_FIRST_X + k);
            form.step[k] = ir_int(p, 1);
        }
        remember(&a, body->params.items[k], form);
    }
    return a;
}

/* ---- Arithmetic in which NULL is 0 ---- */

static Value *plus(Affinity *a, Value *x, Value *y)
{
    return x && y ? IR_OP(&a->top, OP_ADD, x, y) : x ? x : y;
}

static Value *negated(Affinity *a, Value *x)
{
    return x ? IR_OP(&a->top, OP_NEG, x) : NULL;
}

Value *affine_start(Affinity *a, const Affine *form, ValueType type)
{
    Program *p = a->top.program;
    Value *start = plus(a, form->first, form->constant ? ir_int(p, form->constant) : NULL);
    return start ? start : ir_zero(p, type);
}

static Affine sum(Affinity *a, Affine x, Affine y)
{
    Affine total = {plus(a, x.first, y.first),
                    {plus(a, x.step[0], y.step[0]), plus(a, x.step[1], y.step[1])},
                    x.constant + y.constant,
                    false};
    if (total.constant < -LARGEST_CONSTANT || total.constant > LARGEST_CONSTANT) {
        total.first = affine_start(a, &total, TY_INT);
        total.constant = 0;
    }
    return total;
}

static Affine opposite(Affinity *a, Affine x)
{
    return (Affine){
        negated(a, x.first), {negated(a, x.step[0]), negated(a, x.step[1])}, -x.constant, false};
}

/* Applies a linear primitive to each coefficient, with `by` as its second operand if it has one. */
static Affine mapped(Affinity *a, Op op, const Affine *x, ValueType type, Value *by)
{
    Value *terms[] = {affine_start(a, x, type), x->step[0], x->step[1]};
    for (int i = 0; i < 3; i++)
        if (terms[i])
            terms[i] = ir_apply(&a->top, op, by ? 2 : 1, (Value *[]){terms[i], by});
    return (Affine){terms[0], {terms[1], terms[2]}, 0, false};
}

/* ---- Forms ---- */

static bool product(Affinity *a, const Affine *x, const Affine *y, ValueType type, Affine *result)
{
    if (!affine_is_still(x) && !affine_is_still(y))
        return false;
    const Affine *factor = affine_is_still(y) ? y : x;
    *result = mapped(a, OP_MUL, factor == y ? x : y, type, affine_start(a, factor, type));
    return true;
}

/* Any plain arithmetic on what holds still, holds still. A probe could warn where it had not run.
 */
static bool copy_to_top(Affinity *a, const Inst *inst, Affine *result)
{
    Program *p = a->top.program;
    if (inst->op == OP_PROBE || inst->op == OP_VOXEL || inst->op == OP_COMPONENT ||
        op_is(inst->op, ALLOCATION))
        return false;
    Values args = {0};
    FOR_EACH (arg, inst->args) {
        if (!affine_is_still(affine_form(a, arg)))
            return false;
        LIST_PUSH(p->arena, args, affine_start(a, affine_form(a, arg), arg->type));
    }
    Inst *copy = ir_emit(&a->top, inst->op, args.count, args.items);
    copy->attr = inst->attr;
    *result = (Affine){.first = ir_add_result(p, copy, inst_result(inst)->type)};
    return true;
}

static bool apply_rule(Affinity *a, const Inst *inst, Affine *result)
{
    const Affine *x[3] = {0};
    for (int i = 0; i < inst->args.count && i < 3; i++)
        if (!(x[i] = affine_form(a, inst_arg(inst, i))))
            return false;
    const ValueType type = inst_result(inst)->type;
    switch (inst->op) {
    case OP_ADD: *result = sum(a, *x[0], *x[1]); return true;
    case OP_SUB: *result = sum(a, *x[0], opposite(a, *x[1])); return true;
    case OP_NEG: *result = opposite(a, *x[0]); return true;
    case OP_TO_REAL: *result = mapped(a, OP_TO_REAL, x[0], TY_INT, NULL); return true;
    case OP_MUL: return product(a, x[0], x[1], type, result);
    case OP_FMA:
        if (!product(a, x[0], x[1], type, result))
            return false;
        *result = sum(a, *result, *x[2]);
        return true;
    case OP_DIV:
        if (affine_is_still(x[1]))
            *result = mapped(a, OP_DIV, x[0], type, affine_start(a, x[1], type));
        return affine_is_still(x[1]);
    default: return copy_to_top(a, inst, result);
    }
}

/* An index plus a literal cannot, nor can what holds still. */
static bool may_wrap(Affinity *a, const Inst *inst)
{
    FOR_EACH (arg, inst->args) {
        const Affine *form = affine_form(a, arg);
        if (form->may_wrap ||
            (inst->op == OP_TO_REAL && !affine_is_still(form) && !value_is(form->first, OP_TILE)))
            return true;
    }
    return false;
}

const Affine *affine_form(Affinity *a, Value *v)
{
    const Affine *known = value_entry(&a->forms, v);
    if (known)
        return known == &NOT_AFFINE ? NULL : known;
    if (value_is_constant(v) && v->type == TY_INT && v->integer >= -LARGEST_CONSTANT &&
        v->integer <= LARGEST_CONSTANT)
        return remember(a, v, (Affine){.constant = v->integer});
    if (value_is_literal(v))
        return remember(a, v, (Affine){.first = v});
    Affine form;
    const Inst *inst = v->def;
    if (v->kind == VALUE_RESULT && !inst->blocks[0] && !inst->callee && inst->results.count == 1 &&
        inst_effect(inst) == PURE && apply_rule(a, inst, &form)) {
        form.may_wrap = may_wrap(a, inst);
        return remember(a, v, form);
    }
    *value_place(a->top.program->arena, &a->forms, v) = (void *)&NOT_AFFINE;
    return NULL;
}

/* ---- Rounding ---- */

static Value *real_size(Affinity *a, Value *integer)
{
    return IR_OP(&a->top, OP_ABS, IR_OP(&a->top, OP_TO_REAL, integer));
}

static Value *size_of_int(Affinity *a, const Affine *form)
{
    Builder *b = &a->top;
    Value *size = real_size(a, affine_start(a, form, TY_INT));
    for (int k = 0; k < 2; k++)
        if (form->step[k])
            size = plus(a, size,
                        IR_OP(b, OP_MUL, real_size(a, form->step[k]),
                              real_size(a, tile_entry(a, TILE_LENGTH + k))));
    Value *safe = IR_OP(b, OP_LESS, size, ir_real(b->program, (double)largest_int(b->program)));
    return IR_OP(b, OP_SELECT, safe, size, ir_real(b->program, NAN));
}

static Value *size_of(Affinity *a, Value *v);

static Value *size_by_rule(Affinity *a, Value *v)
{
    Builder *b = &a->top;
    Value *const *args = v->kind == VALUE_RESULT ? v->def->args.items : NULL;
    if (value_is(v, OP_ADD) || value_is(v, OP_SUB))
        return plus(a, size_of(a, args[0]), size_of(a, args[1]));
    if (value_is(v, OP_NEG))
        return size_of(a, args[0]);
    if (value_is(v, OP_MUL) || value_is(v, OP_FMA))
        return plus(a, IR_OP(b, OP_MUL, size_of(a, args[0]), size_of(a, args[1])),
                    value_is(v, OP_FMA) ? size_of(a, args[2]) : NULL);
    if (value_is(v, OP_DIV))
        return IR_OP(b, OP_DIV, size_of(a, args[0]),
                     IR_OP(b, OP_ABS, affine_start(a, affine_form(a, args[1]), TY_REAL)));
    if (value_is(v, OP_TO_REAL))
        return size_of_int(a, affine_form(a, args[0]));
    return IR_OP(b, OP_ABS, affine_start(a, affine_form(a, v), TY_REAL));
}

/* The most that it could be in the tile if none of its terms cancelled. */
static Value *size_of(Affinity *a, Value *v)
{
    Value *size = value_entry(&a->sizes, v);
    if (!size) {
        size = size_by_rule(a, v);
        *value_place(a->top.program->arena, &a->sizes, v) = size;
    }
    return size;
}

/* A position goes through about six roundings, each of half an epsilon of its terms at most. */
Value *affine_rounding(Affinity *a, Value *v)
{
    Program *p = a->top.program;
    return IR_OP(&a->top, OP_MUL, size_of(a, v), ir_real(p, 3 * real_epsilon(p)));
}
