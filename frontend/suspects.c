/* frontend/suspects.c: warnings of what is legal, but nearly always a mistake. */
#include "frontend/checker.h"

#include <math.h>

static bool is_builtin(const Expr *e, Builtin id)
{
    return e->kind == EXPR_BUILTIN && e->builtin.id == id;
}

/* Whether it is written in numbers alone. One who divides a named constant may mean to round. */
static bool is_numerals(const Checker *k, const Expr *e)
{
    const char *text = source_text(k->c, e->at.start);
    for (int i = 0; i < e->at.end - e->at.start; i++)
        if (!strchr("0123456789+-*/() \t", text[i]))
            return false;
    return true;
}

/* Whether this quotient of ints surely loses a fraction, as 4/3 does, or is 1/n. */
static bool drops_fraction(Checker *k, const Expr *e)
{
    Expr *top = e->builtin.args.items[0], *bottom = e->builtin.args.items[1];
    if (!is_numerals(k, e))
        return top->kind == EXPR_INT && top->integer == 1;
    const Expr *a = fold(k, top), *b = fold(k, bottom);
    return a && b && b->integer != 0 && (__int128)a->integer % b->integer != 0;
}

void suspect_int_as_real(Checker *k, const Expr *e)
{
    if (e->type->kind != TYPE_INT)
        return;
    if (is_builtin(e, BUILTIN_DIVIDE) && drops_fraction(k, e)) {
        diag_warning(k->c, e->at, "int-division", "`%s` divides ints, so its fraction is lost",
                     source_excerpt(k->c, e->at));
        diag_note(k->c, e->at, "make one of them a real, as in `1.0/2`");
    } else if (is_builtin(e, BUILTIN_MULTIPLY) || is_builtin(e, BUILTIN_NEGATE) ||
               is_builtin(e, BUILTIN_ADD) || is_builtin(e, BUILTIN_SUBTRACT)) {
        FOR_EACH (operand, e->builtin.args)
            suspect_int_as_real(k, operand);
    }
}

static bool is_known(Checker *k, Expr *e)
{
    if (e->kind != EXPR_TENSOR)
        return e->kind == EXPR_REAL || fold(k, e);
    FOR_EACH (item, e->items)
        if (!is_known(k, item))
            return false;
    return true;
}

static bool is_named(const Expr *e, const char *prefix, const char *part)
{
    e = e->kind == EXPR_COERCE ? e->operand : e;
    const char *name = e->kind == EXPR_VARIABLE ? e->variable->name : "";
    return strncmp(name, prefix, strlen(prefix)) == 0 || strcasestr(name, part);
}

/* Whether these look like NumPy's and GLSL's `clamp(x, low, high)`. */
static bool has_value_first(Checker *k, Expr *first, Expr *second, Expr *third)
{
    const Expr *low = fold(k, first), *high = fold(k, second);
    if (low && high)
        return !is_error(low) && !is_error(high) && low->real > high->real;
    if (is_named(second, "lo", "min") && is_named(third, "hi", "max"))
        return true;
    if (is_known(k, first) || !is_known(k, second))
        return false;
    const Expr *written = first->kind == EXPR_COERCE ? first->operand : first;
    bool is_bound = is_builtin(written, BUILTIN_NEGATE) || is_named(first, "lo", "min");
    return is_known(k, third) || (high && high->real == 0 && !is_bound);
}

static bool is_nan(const Expr *e)
{
    return e->kind == EXPR_REAL && isnan(e->real);
}

void suspect_builtin(Checker *k, const Expr *e)
{
    Expr *const *args = e->builtin.args.items;
    switch (e->builtin.id) {
    case BUILTIN_CLAMP:
        if (!has_value_first(k, args[0], args[1], args[2]))
            return;
        diag_warning(k->c, e->at, "clamp-order",
                     "this takes `%s` for the lower bound, and `%s` for the value",
                     source_excerpt(k->c, args[0]->at), source_excerpt(k->c, args[2]->at));
        diag_note(k->c, e->at, "the value comes last: `clamp(low, high, x)`");
        return;
    case BUILTIN_EQUAL:
    case BUILTIN_NOT_EQUAL:
        if (is_nan(args[0]) == is_nan(args[1]))
            return;
        diag_warning(k->c, e->at, "nan-test", "nothing equals `nan`, so this is always %s",
                     e->builtin.id == BUILTIN_EQUAL ? "false" : "true");
        diag_note(k->c, e->at, "test for it with `%s`",
                  k->program->revision ? "isnan(x)" : "x != x");
        return;
    default: return;
    }
}
