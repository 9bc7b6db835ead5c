/* frontend/coerce.c: making a value fit the type of the place that it goes to. */
#include "frontend/checker.h"

Expr *settle(Checker *k, Expr *e)
{
    return coerce(k, e, type_settled(k->arena, e->type), "this");
}

void warn_of_leeway(Checker *k, Span at, const Type *field)
{
    diag_warning(k->c, at, "continuity", "this is only a %s, and is used as a smoother one",
                 spell(k, field));
    diag_note(k->c, at,
              "older compilers overrate the continuity of `•`, `⊗`, `/` and `∇•`, so this is "
              "allowed; a smoother kernel would make it right");
}

static bool coerces_with_leeway(const Type *from, const Type *to)
{
    Type claimed = *from;
    claimed.continuity += from->leeway;
    return type_coerces(&claimed, to);
}

/* Converts the items in braces one by one. An unsettled type comes only from braces, or from
 * conditionals between them. */
static Expr *retype(Checker *k, Expr *e, const Type *to)
{
    if (e->kind == EXPR_CONDITIONAL) {
        e->conditional.then = coerce(k, e->conditional.then, to, "this");
        e->conditional.otherwise = coerce(k, e->conditional.otherwise, to, "this");
        e->type = to;
        return e;
    }
    if (e->kind == EXPR_COERCE)
        return coerce(k, e->operand, to, "this");
    for (int i = 0; i < e->items.count; i++)
        e->items.items[i] = coerce(k, e->items.items[i], to->element, "this");
    e->type = e->items.count ? type_fixed(k->arena, to->element, e->items.count) : to;
    return e;
}

/* `what` names the place, for the message if the value does not fit. */
Expr *coerce(Checker *k, Expr *e, const Type *to, const char *what)
{
    if (is_error(e) || to->kind == TYPE_ERROR || type_equal(e->type, to))
        return e;
    if (!type_coerces(e->type, to)) {
        if (!coerces_with_leeway(e->type, to)) {
            report_mismatch(k, e, to, what);
            return expr_error(k, e->at);
        }
        warn_of_leeway(k, e->at, e->type);
    }
    if (e->kind == EXPR_INT) {
        /* In place, which excuses a literal that is too large for an int. */
        *e = (Expr){EXPR_REAL, e->at, to, .real = round_real(k, (double)e->integer)};
        return e;
    }
    if (e->type->kind == TYPE_INT)
        suspect_int_as_real(k, e);
    if (type_is_unsettled(e->type) || e->kind == EXPR_SEQUENCE)
        e = retype(k, e, to);
    if (type_equal(e->type, to))
        return e;
    Expr *converted = expr_new(k, EXPR_COERCE, e->at, to);
    converted->operand = e;
    return converted;
}
