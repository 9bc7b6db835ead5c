/* frontend/check_expr.c: the walk over expressions, variables and conditionals. */
#include "frontend/checker.h"

Expr *expr_new(Checker *k, ExprKind kind, Span at, const Type *type)
{
    Expr *e = NEW(k->arena, Expr);
    e->kind = kind;
    e->at = at;
    e->type = type;
    return e;
}

Expr *expr_error(Checker *k, Span at)
{
    return expr_new(k, EXPR_BOOL, at, &type_error);
}

bool refuse_if_constant(Checker *k, Span at, const char *culprit)
{
    if (k->constant)
        diag_error(k->c, at, "not-constant", "%s must be a constant, so it cannot use `%s`",
                   k->constant, culprit);
    return k->constant != NULL;
}

/* Counts a use, from here, of a function or a field of this weight. */
void add_weight(Checker *k, Weight weight, Span at)
{
    int depth = k->depth + weight.depth;
    if (depth > LIMIT_CALL_DEPTH)
        diag_fatal(k->c, at, "limit",
                   "with the functions and fields that it uses, this is nested more than %d deep, "
                   "which is the limit",
                   LIMIT_CALL_DEPTH);
    if (depth > k->weight.depth)
        k->weight.depth = depth;
    if (weight.derivatives > k->weight.derivatives)
        k->weight.derivatives = weight.derivatives;
    if (weight.print)
        k->weight.print = weight.print;
    if (weight.field_print)
        k->weight.field_print = weight.field_print;
}

Expr *expr_read(Checker *k, Binding *b, Span at)
{
    Variable *v = b->variable;
    v->used = true;
    if (v->kind != VAR_CONSTANT && refuse_if_constant(k, at, v->name))
        return expr_error(k, at);
    usage_note(k, b->usage);
    flow_read(k, b, at);
    add_weight(k, b->weight, at);
    Expr *e = expr_new(k, EXPR_VARIABLE, at, v->type);
    e->variable = v;
    return e;
}

static Expr *check_name(Checker *k, const Syntax *name)
{
    if (refuse_clash(k, name))
        return expr_error(k, name->at);
    Binding *b = find_variable(k, name->text);
    if (b)
        note_reference(k, name, b->variable->at);
    Expr *e = b ? expr_read(k, b, name->at) : check_builtin_name(k, name);
    if (e)
        return e;
    report_unknown(k, name, NAME_OF_VARIABLE);
    return expr_error(k, name->at);
}

/* h#k */
static Expr *check_smoothed(Checker *k, const Syntax *s)
{
    Expr *kernel = check_name(k, part(s, 0));
    if (kernel->type->kind != TYPE_KERNEL) {
        if (!is_error(kernel))
            diag_error(k->c, kernel->at, "type", "`#` needs a kernel, but this is %s",
                       spell(k, kernel->type));
        return expr_error(k, s->at);
    }
    const Type *type = type_kernel(k->arena, check_continuity(k, part(s, 1)));
    Expr *e = expr_new(k, EXPR_COERCE, s->at, type);
    e->operand = kernel;
    return e;
}

static Expr *check_conditional(Checker *k, const Syntax *s, const Type *hope)
{
    Expr *then = check_unsettled(k, part(s, 0), hope);
    Expr *test = check_as(k, part(s, 1), &type_bool, "the condition");
    Expr *otherwise = check_unsettled(k, part(s, 2), hope ? hope : then->type);
    if (is_error(then) || is_error(otherwise))
        return expr_error(k, s->at);
    const Type *type = type_common(k->arena, then->type, otherwise->type);
    if (!type) {
        diag_error(k->c, s->at, "type", "the arms of this conditional differ in type: %s and %s",
                   spell(k, then->type), spell(k, otherwise->type));
        return expr_error(k, s->at);
    }
    bool may_stage = (k->place & IN_INITIALIZATION) || (k->callee && k->program->revision);
    if (type_is_abstract(type) && may_stage && !k->in_stage) {
        require_staging(k, s->at, "this conditional");
    } else if (type_is_abstract(type)) {
        diag_error(k->c, s->at, "misplaced",
                   k->in_stage
                       ? "a comprehension over an image cannot choose a %s with a conditional"
                       : "only the initialization of globals can choose a %s with a conditional",
                   spell(k, type));
        diag_note(k->c, s->at, "probe in each arm: `F(p) if test else G(p)`");
        return expr_error(k, s->at);
    }
    Expr *e = expr_new(k, EXPR_CONDITIONAL, s->at, type);
    e->conditional.test = test;
    e->conditional.then = coerce(k, then, type, "this arm");
    e->conditional.otherwise = coerce(k, otherwise, type, "this arm");
    return e;
}

static bool is_negative_int(const Syntax *s)
{
    return s->parts.count == 2 && is_word(part(s, 0), "-") && part(s, 1)->kind == SYN_INT;
}

static Expr *check_by_kind(Checker *k, const Syntax *s, const Type *hope)
{
    switch (s->kind) {
    case SYN_WORD: return check_name(k, s);
    case SYN_SMOOTHED: return check_smoothed(k, s);
    case SYN_LOAD: return check_load(k, s, hope);
    case SYN_OPERATOR: return is_negative_int(s) ? check_literal(k, s) : check_operator(k, s, hope);
    case SYN_CONDITIONAL: return check_conditional(k, s, hope);
    case SYN_APPLY:
    case SYN_APPLY_BRACES: return check_apply(k, s, hope);
    case SYN_INDEX: return check_index(k, s);
    case SYN_MEMBER: return check_member(k, s);
    case SYN_TENSOR: return check_tensor(k, s, hope);
    case SYN_SEQUENCE: return check_sequence(k, s, hope);
    case SYN_COMPREHENSION: return check_comprehension(k, s);
    default: return check_literal(k, s);
    }
}

Expr *check_unsettled(Checker *k, const Syntax *s, const Type *hope)
{
    Weight beside = {.derivatives = k->weight.derivatives, .field_print = k->weight.field_print};
    k->weight.derivatives = 0;
    k->weight.field_print = NULL;
    k->depth++;
    Expr *e = check_by_kind(k, s, hope);
    note_type(k, s->at, e->type);
    if (e->type->kind != TYPE_FIELD)
        k->weight.field_print = NULL;
    add_weight(k, beside, s->at);
    k->depth--;
    return e;
}

Expr *check_expr(Checker *k, const Syntax *s)
{
    return settle(k, check_unsettled(k, s, NULL));
}

Expr *check_as(Checker *k, const Syntax *s, const Type *type, const char *what)
{
    return coerce(k, check_unsettled(k, s, type), type, what);
}

Expr *check_constant(Checker *k, const Syntax *s, const Type *type, const char *what)
{
    const char *outer = k->constant;
    k->constant = what;
    Expr *e = check_as(k, s, type, what);
    k->constant = outer;
    return e;
}
