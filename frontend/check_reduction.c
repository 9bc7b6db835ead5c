/* frontend/check_reduction.c: reductions and histograms, of a sequence or over a set of strands. */
#include "frontend/checker.h"

/* The names in the order of Reduction, and then NULL. */
const char *reduction_name(int index)
{
    static const char *const names[] = {"all", "exists",  "max",  "min",
                                        "sum", "product", "mean", NULL};
    return names[index];
}

bool find_reduction(const char *name, Reduction *reduction)
{
    for (int i = 0; reduction_name(i); i++) {
        if (strcmp(name, reduction_name(i)) == 0) {
            *reduction = (Reduction)i;
            return true;
        }
    }
    return false;
}

/* The type in which the reduction combines elements of this type; `type_error` if there is none. */
static const Type *reduced_type(Checker *k, Reduction reduction, const Type *element,
                                bool coercible, Span at)
{
    bool logical = reduction == REDUCE_ALL || reduction == REDUCE_EXISTS;
    bool is_int = element->kind == TYPE_INT || element->kind == TYPE_ERROR;
    if (logical && type_coerces(element, &type_bool))
        return &type_bool;
    if (!logical && is_int && reduction != REDUCE_MEAN)
        return &type_int;
    if (!logical && (type_is_real(element) || (is_int && coercible)))
        return &type_real;
    bool adds = reduction == REDUCE_SUM || reduction == REDUCE_MEAN;
    if (adds && element->kind == TYPE_TENSOR) {
        if (k->program->revision)
            return element;
        report_too_recent(k->c, at, "adding up tensors");
        return &type_error;
    }
    const char *wanted = reduction == REDUCE_MEAN ? "reals" : "ints or reals";
    diag_error(k->c, at, "type", "`%s` combines %s, but these are of type %s",
               reduction_name((int)reduction), logical ? "bools" : wanted, spell(k, element));
    if (!logical && is_int)
        diag_note(k->c, at, "convert each with `real(i)`");
    else if (!logical && element->kind == TYPE_TENSOR)
        diag_note(k->c, at, "reduce each component on its own");
    return &type_error;
}

/* The set that a comprehension ranges over; or 0 if this is something else. */
static StrandSet set_ranged_over(const Checker *k, const Syntax *s)
{
    bool plain = s->kind == SYN_COMPREHENSION && part(part(s, 1), 0)->kind == SYN_WORD;
    return plain ? strand_set(k, part(part(s, 1), 1)) : 0;
}

/* The result has the type of the elements, until the caller knows better. */
static Expr *check_over_strands(Checker *k, const Syntax *call, const Syntax *comprehension)
{
    const Syntax *iterator = part(comprehension, 1);
    if (k->place != IN_GLOBAL_BLOCK || k->loops > 0)
        return refuse_set(k, part(iterator, 1)->at);
    if (refuse_if_constant(k, call->at, part(call, 0)->text))
        return expr_error(k, call->at);
    Expr *e = expr_new(k, EXPR_REDUCE_STRANDS, call->at, NULL);
    e->reduce_strands.set = set_ranged_over(k, comprehension);
    int mark = scope_open(k);
    e->reduce_strands.variable =
        declare(k, VAR_ITERATOR, part(iterator, 0), k->strand_type)->variable;
    e->reduce_strands.element = check_element(k, comprehension, &e->reduce_strands.test);
    scope_close(k, mark);
    e->type = e->reduce_strands.element->type;
    return e;
}

static Expr *check_strand_reduction(Checker *k, const Syntax *call, Reduction reduction)
{
    Expr *e = check_over_strands(k, call, part(call, 1));
    if (is_error(e))
        return e;
    e->type = reduced_type(k, reduction, e->type, false, e->reduce_strands.element->at);
    e->reduce_strands.reduction = reduction;
    return e;
}

/* Whether the two are written alike, but for the name `a_name` in one being `b_name` in the other.
 */
static bool alike(const Syntax *a, const Syntax *b, const char *a_name, const char *b_name)
{
    if (!a || !b)
        return a == b;
    if (is_word(a, a_name) || is_word(b, b_name))
        return is_word(a, a_name) && is_word(b, b_name);
    bool same = a->kind == b->kind && a->parts.count == b->parts.count &&
                (!a->text || strcmp(a->text, b->text) == 0);
    for (int i = 0; same && i < a->parts.count; i++)
        same = alike(part(a, i), part(b, i), a_name, b_name);
    return same;
}

/* Strands make no sequence, so the weights must be a second element for the bins' own strands. */
static Expr *check_weights(Checker *k, const Expr *tally, const Syntax *bins, const Syntax *weights)
{
    Variable *strand = tally->reduce_strands.variable;
    if (set_ranged_over(k, weights) != tally->reduce_strands.set ||
        !alike(part(bins, 2), part(weights, 2), strand->name, part(part(weights, 1), 0)->text)) {
        diag_error(k->c, weights->at, "arguments",
                   "the weights must range over the same strands as the bins, with the same test");
        return expr_error(k, weights->at);
    }
    int mark = scope_open(k);
    declare_alias(k, part(part(weights, 1), 0), strand);
    k->loops++;
    Expr *weight = check_as(k, part(weights, 0), &type_real, "a weight");
    k->loops--;
    scope_close(k, mark);
    return weight;
}

Expr *check_histogram(Checker *k, const Syntax *call)
{
    int count = call->parts.count - 1;
    if (count < 2 || count > 3 || !set_ranged_over(k, part(call, 2)))
        return check_operator(k, call, NULL);
    Expr *length = check_as(k, part(call, 1), &type_int, "the number of bins");
    Expr *e = check_over_strands(k, call, part(call, 2));
    if (is_error(e))
        return e;
    e->kind = EXPR_TALLY_STRANDS;
    e->type = type_dynamic(k->arena, count == 3 ? &type_real : &type_int);
    e->reduce_strands.length = length;
    e->reduce_strands.element = coerce(k, e->reduce_strands.element, &type_int, "a bin");
    if (count == 3)
        e->reduce_strands.weight = check_weights(k, e, part(call, 2), part(call, 3));
    return e;
}

Expr *check_reduction(Checker *k, const Syntax *call, Reduction reduction)
{
    const char *name = part(call, 0)->text;
    if (call->parts.count != 2) {
        diag_error(k->c, call->at, "arguments",
                   "`%s` takes one sequence, but is given %d arguments", name,
                   call->parts.count - 1);
        return expr_error(k, call->at);
    }
    const Syntax *s = part(call, 1);
    if (set_ranged_over(k, s))
        return check_strand_reduction(k, call, reduction);
    Expr *sequence = check_unsettled(k, s, NULL);
    const Type *t = sequence->type;
    if (!t->element) {
        if (!is_error(sequence))
            diag_error(k->c, s->at, "type", "`%s` takes a sequence, but this is %s", name,
                       spell(k, t));
        if (t->kind == TYPE_IMAGE)
            diag_note(k->c, s->at,
                      "in version 2.1, range over its samples: `%s { img[%s] | (%s) in img }`",
                      name, spell_indices(t->dim), spell_indices(t->dim));
        return expr_error(k, call->at);
    }
    const Type *type = reduced_type(k, reduction, t->element, t->kind == TYPE_FIXED, s->at);
    if (type->kind == TYPE_ERROR)
        return expr_error(k, call->at);
    if (t->kind == TYPE_FIXED)
        sequence = coerce(k, sequence, type_fixed(k->arena, type, t->length), "this");
    Expr *e = expr_new(k, EXPR_REDUCE, call->at, type);
    e->reduce.reduction = reduction;
    e->reduce.sequence = sequence;
    return e;
}
