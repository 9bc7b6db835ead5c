/* simple/lower/fields.c: building fields, probing them, and testing what is inside them.
 *
 * Building a field emits nothing: it makes a Form. A probe walks that form and emits the field's
 * formula at one position. A derivative has no rule for any operator: the field is evaluated at
 * independent variables, and simple/calculus/ differentiates the scalars that come out. */
#include "simple/lower/lowering.h"

typedef struct {
    Flat position;
    /* The position is variables that nothing in the field depends on, made in the current block. */
    bool independent;
} Site;

typedef Flat FieldQuery(Lowering *l, Flat field, Site site);

typedef struct {
    Flat answer;
    const Block *block;
} Memo;

/* ---- Building ---- */

static Flat derivative_of(Lowering *l, Flat field)
{
    return form_make(l, (Form){.kind = FORM_DERIVATIVE, .differentiates = true}, 1, &field);
}

static Flat lift(Lowering *l, const Expr *e, Flats args)
{
    Form head = {.kind = FORM_LIFTED, .expr = e};
    FOR_EACH (arg, args)
        head.differentiates |= arg.form && arg.form->differentiates;
    return form_make(l, head, args.count, args.items);
}

Flat field_operation(Lowering *l, const Expr *e, Flats args)
{
    if (e->kind != EXPR_BUILTIN)
        return lift(l, e, args);
    Flat *operands = args.items;
    switch (e->builtin.id) {
    case BUILTIN_CONVOLVE: {
        const bool kernel_first = e->builtin.args.items[0]->type->kind == TYPE_KERNEL;
        return image_convolve(l, operands[kernel_first], operands[!kernel_first]);
    }
    case BUILTIN_COMPOSE: {
        const Form head = {.kind = FORM_COMPOSITION,
                           .continuity = e->builtin.args.items[0]->type->continuity,
                           .differentiates = operands[1].form->differentiates};
        return form_make(l, head, 2, operands);
    }
    case BUILTIN_GRADIENT:
    case BUILTIN_JACOBIAN: return derivative_of(l, operands[0]);
    case BUILTIN_DIVERGENCE:
    case BUILTIN_CURL: operands[0] = derivative_of(l, operands[0]); return lift(l, e, args);
    default: return lift(l, e, args);
    }
}

Flat field_function(Lowering *l, const Expr *e)
{
    Flats captured = {0};
    const Survey survey = survey_expr(l, NULL, e);
    FOR_EACH (variable, survey.free)
        LIST_PUSH(l->arena, captured, lookup(l, variable));
    return form_make(l, (Form){.kind = FORM_FUNCTION, .expr = e}, captured.count, captured.items);
}

/* ---- What probing and testing share ---- */

/* Fields share their subfields, so without this a chain of n could cost 2^n. The answers last for
 * one probe in the source, which keeps each instruction's place in the source true. */
static Flat remembered(Lowering *l, FieldQuery *query, Flat field, Site site)
{
    Table *outer = l->probes;
    if (!outer)
        l->probes = NEW(l->arena, Table);
    Key key = {0};
    LIST_PUSH(l->arena, key, (uintptr_t)query);
    key_add_flat(l, &key, field);
    key_add_flat(l, &key, site.position);
    void **place = key_place(l, l->probes, &key);
    Memo *memo = *place;
    if (!memo || !block_contains(memo->block, l->b.block)) {
        const int prints = l->prints;
        lowering_enter(l);
        memo = NEW(l->arena, Memo);
        *memo = (Memo){query(l, field, site), l->b.block};
        lowering_leave(l);
        if (l->prints == prints)
            *place = memo;
    }
    l->probes = outer;
    return memo->answer;
}

static Flat ask_each_arm(Lowering *l, FieldQuery *query, Flat choice, Flat position)
{
    const Site site = {position, false};
    Fork *fork = fork_open(l, first_leaf(l, choice));
    const Flat if_true = remembered(l, query, form_part(l, choice, 1), site);
    fork_switch(l, fork);
    const Flat if_false = remembered(l, query, form_part(l, choice, 2), site);
    return fork_choose(l, fork, if_true, if_false);
}

/* A field function's formula, with its variables as they were when it was defined. The caller
 * unbinds them. */
static Flat evaluate_formula(Lowering *l, Flat field, Flat position)
{
    const Expr *e = field.form->expr;
    const Survey survey = survey_expr(l, NULL, e);
    for (int i = 0; i < survey.free.count; i++)
        introduce(l, survey.free.items[i], form_part(l, field, i));
    introduce(l, e->field_function.position, position);
    return lower_expr(l, e->field_function.body);
}

/* ---- Probing ---- */

static Flat value_at(Lowering *l, Flat field, Site site);

static Flat probe(Lowering *l, Flat field, Site site)
{
    return remembered(l, value_at, field, site);
}

static Flat value_at_variables(Lowering *l, Flat field, Flat position)
{
    const Flat variables = flat_new(l, position.count);
    calculus_variables(l->calculus, &l->b, position.count, position.leaves, variables.leaves);
    const bool outer = l->must_inline;
    l->must_inline = true;
    const Flat value = value_at(l, field, (Site){variables, true});
    l->must_inline = outer;
    return value;
}

static Flat lifted_at(Lowering *l, Flat field, Site site)
{
    const Form *form = field.form;
    Flat *args = NEW_ARRAY(l->arena, Flat, (size_t)form->parts.count);
    for (int i = 0; i < form->parts.count; i++) {
        const Flat part = form_part(l, field, i);
        args[i] = part.form ? probe(l, part, site) : part;
    }
    return form->expr->kind == EXPR_SLICE ? apply_slice(l, form->expr, args)
                                          : apply_operator(l, form->expr, args);
}

static Flat value_at(Lowering *l, Flat field, Site site)
{
    if (field.form->differentiates && !site.independent)
        return value_at_variables(l, field, site.position);
    switch (field.form->kind) {
    case FORM_CONVOLUTION: return convolution_probe(l, field, site.position);
    case FORM_DERIVATIVE:
        return differentiate(l, probe(l, form_part(l, field, 0), site), site.position);
    case FORM_CHOICE: return ask_each_arm(l, value_at, field, site.position);
    case FORM_COMPOSITION: {
        const Flat inner = probe(l, form_part(l, field, 1), site);
        return note_probe(l, field.form->continuity, inner,
                          probe(l, form_part(l, field, 0), (Site){inner, false}));
    }
    case FORM_FUNCTION: {
        const int mark = l->trail.count;
        const Flat value = evaluate_formula(l, field, site.position);
        unbind(l, mark);
        return value;
    }
    default: return lifted_at(l, field, site);
    }
}

/* ---- Testing ---- */

static Flat inside_at(Lowering *l, Flat field, Site site);

static Flat test(Lowering *l, Flat field, Flat position)
{
    return remembered(l, inside_at, field, (Site){position, false});
}

static Value *parts_inside(Lowering *l, Flat field, Flat position)
{
    Value *inside = ir_bool(l->program, true);
    for (int i = 0; i < field.form->parts.count; i++)
        if (field.form->parts.items[i].form)
            inside = both(l, inside, test(l, form_part(l, field, i), position).leaves[0]);
    return inside;
}

/* The inner field is probed only where it is defined, so the test itself draws no warning. */
static Flat composition_inside(Lowering *l, Flat field, Site site)
{
    const Flat inner = form_part(l, field, 1);
    Fork *fork = fork_open(l, test(l, inner, site.position).leaves[0]);
    const Flat inside = test(l, form_part(l, field, 0), probe(l, inner, site));
    fork_switch(l, fork);
    return fork_choose(l, fork, inside, flat_of(l, ir_bool(l->program, false)));
}

/* Run the formula, and let each probe that it makes report to `all_inside`. */
static Flat formula_inside(Lowering *l, Flat field, Flat position)
{
    const int mark = l->trail.count;
    flag_introduce(l, l->all_inside, true);
    l->tracking = true;
    evaluate_formula(l, field, position);
    l->tracking = false;
    const Flat inside = lookup(l, l->all_inside);
    unbind(l, mark);
    return inside;
}

static Flat inside_at(Lowering *l, Flat field, Site site)
{
    switch (field.form->kind) {
    case FORM_CONVOLUTION: return flat_of(l, convolution_inside(l, field, site.position));
    case FORM_CHOICE: return ask_each_arm(l, inside_at, field, site.position);
    case FORM_COMPOSITION: return composition_inside(l, field, site);
    case FORM_FUNCTION: return formula_inside(l, field, site.position);
    default: return flat_of(l, parts_inside(l, field, site.position));
    }
}

Value *field_inside(Lowering *l, Flat field, Flat position)
{
    const bool must_inline = l->must_inline;
    const bool testing = l->testing;
    const bool tracking = l->tracking;
    l->must_inline = l->testing = true;
    l->tracking = false;
    Value *inside = test(l, field, position).leaves[0];
    l->must_inline = must_inline;
    l->testing = testing;
    l->tracking = tracking;
    return inside;
}

/* Once some probe has been outside the answer is known, and later ones are not made. */
static Flat tracked_probe(Lowering *l, const Type *type, Flat field, Flat position)
{
    Value *inside = both(l, flag_value(l, l->all_inside), field_inside(l, field, position));
    assign(l, l->all_inside, flat_of(l, inside));
    l->tracking = false;
    Fork *fork = fork_open(l, inside);
    const Flat value = probe(l, field, (Site){position, false});
    fork_switch(l, fork);
    l->tracking = true;
    return fork_choose(l, fork, value, flat_zero(l, type_tensor(l->arena, type->shape)));
}

Flat field_probe(Lowering *l, const Type *type, Flat field, Flat position)
{
    if (l->tracking)
        return tracked_probe(l, type, field, position);
    return note_probe(l, type->continuity, position, probe(l, field, (Site){position, false}));
}
