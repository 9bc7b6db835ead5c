/* frontend/fold.c: works out the constants that types depend on: sizes, indices and exponents.
 * It knows scalar arithmetic and sequences, and declines whatever would fail or overflow. */
#include "frontend/checker.h"

#include <math.h>

static Expr *make_bool(Checker *k, const Expr *e, bool value)
{
    Expr *literal = expr_new(k, EXPR_BOOL, e->at, &type_bool);
    literal->flag = value;
    return literal;
}

static Expr *make_int(Checker *k, const Expr *e, __int128 value)
{
    if (value != (int64_t)value || !fits_int(k, (int64_t)value))
        return NULL;
    Expr *literal = expr_new(k, EXPR_INT, e->at, &type_int);
    literal->integer = (int64_t)value;
    return literal;
}

static Expr *make_real(Checker *k, const Expr *e, double value)
{
    if (isnan(value))
        return NULL;
    Expr *literal = expr_new(k, EXPR_REAL, e->at, &type_real);
    literal->real = round_real(k, value);
    return literal;
}

/* `order` is negative, zero or positive as the first operand is less, equal or greater. */
static Expr *fold_comparison(Checker *k, const Expr *e, int order)
{
    switch (e->builtin.id) {
    case BUILTIN_LESS: return make_bool(k, e, order < 0);
    case BUILTIN_LESS_EQUAL: return make_bool(k, e, order <= 0);
    case BUILTIN_GREATER: return make_bool(k, e, order > 0);
    case BUILTIN_GREATER_EQUAL: return make_bool(k, e, order >= 0);
    case BUILTIN_EQUAL: return make_bool(k, e, order == 0);
    case BUILTIN_NOT_EQUAL: return make_bool(k, e, order != 0);
    default: return NULL;
    }
}

static Expr *fold_bools(Checker *k, const Expr *e, bool a, bool b)
{
    switch (e->builtin.id) {
    case BUILTIN_NOT: return make_bool(k, e, !a);
    case BUILTIN_AND: return make_bool(k, e, a && b);
    case BUILTIN_OR: return make_bool(k, e, a || b);
    default: return fold_comparison(k, e, a - b);
    }
}

static Expr *fold_ints(Checker *k, const Expr *e, __int128 a, __int128 b)
{
    switch (e->builtin.id) {
    case BUILTIN_ADD: return make_int(k, e, a + b);
    case BUILTIN_SUBTRACT: return make_int(k, e, a - b);
    case BUILTIN_MULTIPLY: return make_int(k, e, a * b);
    case BUILTIN_DIVIDE: return b ? make_int(k, e, a / b) : NULL;
    case BUILTIN_REMAINDER: return b ? make_int(k, e, a % b) : NULL;
    case BUILTIN_NEGATE: return make_int(k, e, -a);
    case BUILTIN_NORM:
    case BUILTIN_ABS: return make_int(k, e, a < 0 ? -a : a);
    case BUILTIN_MAX: return make_int(k, e, a < b ? b : a);
    case BUILTIN_MIN: return make_int(k, e, b < a ? b : a);
    default: return fold_comparison(k, e, (a > b) - (a < b));
    }
}

/* Only operations that are exactly rounded, so that the running program would agree. */
static Expr *fold_reals(Checker *k, const Expr *e, double a, double b)
{
    switch (e->builtin.id) {
    case BUILTIN_ADD: return make_real(k, e, a + b);
    case BUILTIN_SUBTRACT: return make_real(k, e, a - b);
    case BUILTIN_MULTIPLY: return make_real(k, e, a * b);
    case BUILTIN_DIVIDE: return make_real(k, e, a / b);
    case BUILTIN_NEGATE: return make_real(k, e, -a);
    case BUILTIN_NORM:
    case BUILTIN_ABS: return make_real(k, e, fabs(a));
    case BUILTIN_MAX: return make_real(k, e, a < b ? b : a);
    case BUILTIN_MIN: return make_real(k, e, b < a ? b : a);
    case BUILTIN_SQRT: return make_real(k, e, sqrt(a));
    case BUILTIN_FLOOR: return make_real(k, e, floor(a));
    case BUILTIN_CEIL: return make_real(k, e, ceil(a));
    case BUILTIN_TRUNC: return make_real(k, e, trunc(a));
    case BUILTIN_ROUND: return make_real(k, e, round(a));
    case BUILTIN_TO_INT: return fabs(a) < 0x1p63 ? make_int(k, e, (int64_t)a) : NULL;
    default: return fold_comparison(k, e, (a > b) - (a < b));
    }
}

static Expr *fold_builtin(Checker *k, const Expr *e)
{
    Exprs args = e->builtin.args;
    if (args.count < 1 || args.count > 2)
        return NULL;
    const Expr *a = fold(k, args.items[0]);
    const Expr *b = a && args.count == 2 ? fold(k, args.items[1]) : a;
    if (b && (is_error(a) || is_error(b)))
        return expr_error(k, e->at);
    if (!b || a->kind != b->kind)
        return NULL;
    switch (a->kind) {
    case EXPR_BOOL: return fold_bools(k, e, a->flag, b->flag);
    case EXPR_INT: return fold_ints(k, e, a->integer, b->integer);
    case EXPR_REAL: return fold_reals(k, e, a->real, b->real);
    case EXPR_STRING:
        return fold_comparison(k, e,
                               a->text.length != b->text.length ||
                                   memcmp(a->text.bytes, b->text.bytes, (size_t)a->text.length) !=
                                       0);
    default: return e->builtin.id == BUILTIN_LENGTH ? make_int(k, e, a->items.count) : NULL;
    }
}

static Expr *fold_sequence(Checker *k, const Expr *e)
{
    Expr *sequence = expr_new(k, EXPR_SEQUENCE, e->at, e->type);
    FOR_EACH (item, e->items) {
        Expr *known = fold(k, item);
        if (!known)
            return NULL;
        LIST_PUSH(k->arena, sequence->items, known);
    }
    return sequence;
}

/* A literal that belongs to a constant, copied to the place that uses it. */
static Expr *copy_to(Checker *k, const Expr *literal, Span at)
{
    Expr *copy = arena_copy(k->arena, literal, 1, sizeof *literal);
    copy->at = at;
    return copy;
}

static Expr *fold_element(Checker *k, const Expr *e)
{
    const Expr *index = e->element.index;
    const Expr *sequence = index->kind == EXPR_INT ? fold(k, e->element.sequence) : NULL;
    if (!sequence || is_error(sequence) || index->integer < 0 ||
        index->integer >= sequence->items.count)
        return NULL;
    return copy_to(k, sequence->items.items[index->integer], e->at);
}

static Expr *fold_coercion(Checker *k, const Expr *e)
{
    Expr *known = fold(k, e->operand);
    if (known && is_error(known))
        return known;
    if (known && known->kind == EXPR_INT)
        return make_real(k, e, (double)known->integer);
    bool same_items = known && known->kind == EXPR_SEQUENCE &&
                      type_equal(e->operand->type->element, e->type->element);
    return same_items ? known : NULL;
}

Expr *fold(Checker *k, Expr *e)
{
    if (is_error(e))
        return e;
    const Expr *known;
    switch (e->kind) {
    case EXPR_BOOL:
    case EXPR_INT:
    case EXPR_STRING: return e;
    case EXPR_REAL: return type_is_real(e->type) && !isnan(e->real) ? e : NULL;
    case EXPR_VARIABLE:
        known = k->all.items[e->variable->id]->folded;
        return known ? copy_to(k, known, e->at) : NULL;
    case EXPR_CONDITIONAL:
        known = fold(k, e->conditional.test);
        if (known && is_error(known))
            return expr_error(k, e->at);
        return known ? fold(k, known->flag ? e->conditional.then : e->conditional.otherwise) : NULL;
    case EXPR_COERCE: return fold_coercion(k, e);
    case EXPR_BUILTIN: return fold_builtin(k, e);
    case EXPR_SEQUENCE: return fold_sequence(k, e);
    case EXPR_ELEMENT: return fold_element(k, e);
    default: return NULL;
    }
}
