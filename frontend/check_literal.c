/* frontend/check_literal.c: literals, and the names that stand for built-in values. */
#include "frontend/checker.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

static const struct {
    const char *name;
    Kernel kernel;
    int continuity;
} kernels[] = {
    {"tent", KERNEL_TENT, 0},     {"ctmr", KERNEL_CTMR, 1},       {"bspln3", KERNEL_BSPLN3, 2},
    {"bspln5", KERNEL_BSPLN5, 4}, {"c4hexic", KERNEL_C4HEXIC, 4}, {"c1tent", KERNEL_TENT, 1},
    {"c2tent", KERNEL_TENT, 2},   {"c2ctmr", KERNEL_CTMR, 2},
};
enum { KERNEL_NAMES = sizeof kernels / sizeof *kernels };

double round_real(const Checker *k, double value)
{
    return k->c->settings.use_double ? value : (float)value;
}

bool fits_int(const Checker *k, int64_t value)
{
    return k->c->settings.long_int || (value >= INT32_MIN && value <= INT32_MAX);
}

static Expr *real_expr(Checker *k, Span at, const Type *type, double value)
{
    Expr *e = expr_new(k, EXPR_REAL, at, type);
    e->real = round_real(k, value);
    return e;
}

static Expr *check_real(Checker *k, const Syntax *s)
{
    if (strcmp(s->text, "π") == 0)
        return real_expr(k, s->at, &type_real, M_PI);
    /* Read straight to the program's precision, as rounding twice can give another number. */
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    double value =
        k->c->settings.use_double ? strtod_l(s->text, NULL, plain) : strtof_l(s->text, NULL, plain);
    freelocale(plain);
    if (isinf(value) && strcmp(s->text, "inf") != 0)
        diag_warning(k->c, s->at, "large-number",
                     "this is too large for a real, so it is infinite");
    return real_expr(k, s->at, &type_real, value);
}

/* `s` is the digits, or their negation: the least int has no positive counterpart. */
static Expr *check_int(Checker *k, const Syntax *s)
{
    const char *text =
        s->kind == SYN_INT ? s->text : arena_format(k->arena, "-%s", part(s, 1)->text);
    Expr *e = expr_new(k, EXPR_INT, s->at, &type_int);
    errno = 0;
    e->integer = strtoll(text, NULL, 10);
    if (errno == ERANGE) {
        diag_error(k->c, s->at, "large-number", "this is too large for an int");
        diag_note(k->c, s->at, "add `.0` to make it a real");
        return expr_error(k, s->at);
    }
    if (!fits_int(k, e->integer))
        LIST_PUSH(k->arena, k->integers, e);
    return e;
}

void report_large_integers(Checker *k)
{
    FOR_EACH (e, k->integers) {
        if (e->kind != EXPR_INT)
            continue;
        diag_error(k->c, e->at, "large-number", "this is too large for an int of 32 bits");
        diag_note(k->c, e->at, "add `.0` to make it a real, or compile with --long-int");
    }
}

Expr *check_literal(Checker *k, const Syntax *s)
{
    Expr *e;
    switch (s->kind) {
    case SYN_BOOL:
        e = expr_new(k, EXPR_BOOL, s->at, &type_bool);
        e->flag = strcmp(s->text, "true") == 0;
        return e;
    case SYN_STRING:
        e = expr_new(k, EXPR_STRING, s->at, &type_string);
        e->text.bytes = s->text;
        e->text.length = s->length;
        return e;
    case SYN_REAL: return check_real(k, s);
    case SYN_ZEROS: return real_expr(k, s->at, check_tensor_type(k, part(s, 0)), 0);
    case SYN_NAN:
        return real_expr(k, s->at, part(s, 0) ? check_tensor_type(k, part(s, 0)) : &type_real, NAN);
    case SYN_IDENTITY: return expr_new(k, EXPR_IDENTITY, s->at, check_square_type(k, part(s, 0)));
    default: return check_int(k, s);
    }
}

/* NULL if the name is no kernel, nor `pi`. */
Expr *check_builtin_name(Checker *k, const Syntax *name)
{
    if (is_word(name, "pi"))
        return real_expr(k, name->at, &type_real, M_PI);
    if (is_word(name, "nearest") && k->program->revision)
        return expr_new(k, EXPR_NEAREST, name->at, type_kernel(k->arena, 0));
    for (int i = 0; i < KERNEL_NAMES; i++) {
        if (!is_word(name, kernels[i].name))
            continue;
        Expr *e = expr_new(k, EXPR_KERNEL, name->at, type_kernel(k->arena, kernels[i].continuity));
        e->kernel = kernels[i].kernel;
        return e;
    }
    return NULL;
}

/* Those names in turn, and then NULL. */
const char *builtin_value_name(int index)
{
    if (index < KERNEL_NAMES)
        return kernels[index].name;
    return index == KERNEL_NAMES ? "pi" : NULL;
}
