/* frontend/check_call.c: operators, calls and probes. */
#include "frontend/checker.h"
#include "frontend/overloads.h"

/* Checks the parts after the first. Those with no load go first, as their types help to tell
 * what the loads must be. */
static Exprs check_operands(Checker *k, const Syntax *call, const Type *hope)
{
    int count = call->parts.count - 1;
    Exprs args = {NEW_ARRAY(k->arena, Expr *, (size_t)count), count, count};
    for (int i = 0; i < count; i++)
        if (!part(call, i + 1)->has_load)
            args.items[i] = check_unsettled(k, part(call, i + 1), NULL);
    for (int i = 0; i < count; i++)
        if (!args.items[i])
            args.items[i] =
                check_unsettled(k, part(call, i + 1), hope_for_operand(k, call, i, hope, args));
    return args;
}

static bool is_derivative(Builtin builtin)
{
    return builtin == BUILTIN_GRADIENT || builtin == BUILTIN_JACOBIAN ||
           builtin == BUILTIN_DIVERGENCE || builtin == BUILTIN_CURL;
}

/* Gives the derivative's type, now that the field is known to be smooth enough. */
static const Type *check_derivative(Checker *k, const Expr *field, const Type *result, Span at)
{
    if (++k->weight.derivatives > LIMIT_DERIVATIVES) {
        diag_error(k->c, at, "limit", "this is a derivative of order %d, over the limit of %d",
                   k->weight.derivatives, LIMIT_DERIVATIVES);
        k->weight.derivatives = 0;
        return &type_error;
    }
    if (result->continuity >= 0)
        return result;
    if (result->continuity + result->leeway < 0) {
        diag_error(k->c, at, "not-differentiable", "cannot differentiate `%s`, which is a %s",
                   source_excerpt(k->c, field->at), spell(k, field->type));
        diag_note(
            k->c, at,
            "each derivative uses up one level of continuity, so use a smoother kernel and "
            "declare the field to match: ctmr allows one, bspln3 two, bspln5 and c4hexic four");
        return &type_error;
    }
    warn_of_leeway(k, field->at, field->type);
    Type *rough = arena_copy(k->arena, result, 1, sizeof *result);
    rough->continuity = 0;
    rough->leeway--;
    return rough;
}

static bool fold_exponent(Checker *k, Exprs args)
{
    Expr *exponent = args.items[1];
    suspect_int_as_real(k, exponent);
    Expr *known = exponent->type->kind == TYPE_INT ? fold(k, exponent) : NULL;
    if (known)
        args.items[1] = known;
    else if (args.items[0]->type->kind == TYPE_FIELD)
        diag_error(k->c, exponent->at, "not-constant",
                   "the exponent of a field must be a constant");
    return known || args.items[0]->type->kind != TYPE_FIELD;
}

/* Makes `sphere(r)` into `sphere(pos, r)`. */
static bool prepare_sphere(Checker *k, Overload *o, Span at)
{
    Binding *pos = check_sphere(k, at);
    if (!pos)
        return false;
    o->position = pos->variable->type;
    o->strand = k->strand_type;
    if (o->args.count == 1) {
        Expr *radius = o->args.items[0];
        o->args.items[0] = expr_read(k, pos, at);
        LIST_PUSH(k->arena, o->args, radius);
    }
    return true;
}

static bool may_stand_here(Checker *k, const Syntax *name, Builtin builtin)
{
    int flags = builtin_info[builtin].flags;
    if (!(flags & CONSTANT) && refuse_if_constant(k, name->at, name->text))
        return false;
    if (builtin >= BUILTIN_NUM_ACTIVE && builtin <= BUILTIN_NUM_STRANDS) {
        if (!k->has_strand && !k->program->is_module)
            diag_error(k->c, name->at, "misplaced", "there are no strands for `%s` to count",
                       name->text);
        note_count_read(k);
    }
    return !(flags & STAGED) ||
           require_staging(k, name->at, arena_format(k->arena, "`%s`", name->text));
}

/* `name` is an operator or a built-in function. */
Expr *apply_builtin(Checker *k, const Syntax *name, Exprs args, Span at)
{
    FOR_EACH (arg, args)
        if (is_error(arg))
            return expr_error(k, at);
    Overload o = {.arena = k->arena, .args = args, .recent = k->program->revision};
    if (is_word(name, "sphere") && !prepare_sphere(k, &o, at))
        return expr_error(k, at);
    args = o.args;
    const Type *type = overload_choose(&o, name->text);
    if (!type) {
        if (o.too_many_axes)
            diag_error(k->c, at, "limit", "this has more than %d axes, which is the limit",
                       LIMIT_RANK);
        else
            report_no_overload(k, name, args);
        return expr_error(k, at);
    }
    if (!may_stand_here(k, name, o.builtin))
        return expr_error(k, at);
    if (o.builtin == BUILTIN_TO_INT && args.items[0]->type->kind == TYPE_INT)
        return args.items[0];
    for (int i = 0; i < args.count; i++)
        args.items[i] = coerce(k, args.items[i], o.params[i], "this operand");
    if (o.builtin == BUILTIN_POWER && !fold_exponent(k, args))
        return expr_error(k, at);
    if (is_derivative(o.builtin))
        type = check_derivative(k, args.items[0], type, at);
    if (o.builtin == BUILTIN_SAMPLE)
        refuse_printing(k, at, k->weight.field_print);
    Expr *e = expr_new(k, EXPR_BUILTIN, at, within_limits(k, at, type));
    e->builtin.id = o.builtin;
    e->builtin.args = args;
    suspect_builtin(k, e);
    return e;
}

Expr *check_operator(Checker *k, const Syntax *s, const Type *hope)
{
    return apply_builtin(k, part(s, 0), check_operands(k, s, hope), s->at);
}

/* real(i) */
static Expr *check_conversion(Checker *k, const Syntax *s)
{
    Expr *e = check_expr(k, part(s, 1));
    if (e->type->kind == TYPE_INT || is_error(e))
        return coerce(k, e, &type_real, "this");
    diag_error(k->c, e->at, "type", "`real` converts an int, but this is %s", spell(k, e->type));
    return expr_error(k, s->at);
}

static void report_not_a_field(Checker *k, const Syntax *s, const Expr *e)
{
    diag_error(k->c, e->at, "not-a-field", "`%s` is %s, which cannot be probed or called",
               source_excerpt(k->c, e->at), spell(k, e->type));
    Reduction reduction;
    if (e->type->kind == TYPE_IMAGE)
        diag_note(k->c, e->at, "convolve it with a kernel to make a field: `(tent ⊛ img)(p)`");
    else if (s->kind == SYN_WORD && (find_function(k, s->text) || has_builtin(k, s->text) ||
                                     find_reduction(s->text, &reduction)))
        diag_note(k->c, e->variable->at, "this variable hides the function `%s`", s->text);
    else if (e->type->element || e->type->shape.rank > 0)
        diag_note(k->c, e->at, "an index is written in square brackets");
}

static Expr *check_probe(Checker *k, const Syntax *s, const Type *hope)
{
    Exprs args = check_operands(k, s, NULL);
    Expr *position = args.count == 1 ? args.items[0] : NULL;
    Expr *field = check_unsettled(k, part(s, 0), hope_for_probed(k, args, hope));
    if (field->type->kind != TYPE_FIELD) {
        if (!is_error(field))
            report_not_a_field(k, part(s, 0), field);
        return expr_error(k, s->at);
    }
    int dim = field->type->dim;
    if (!position) {
        diag_error(k->c, s->at, "arguments", "a field is probed at one position, but is given %d",
                   args.count);
        if (args.count == dim)
            diag_note(k->c, s->at, "put the coordinates in a vector: `F([x, y])`");
        return expr_error(k, s->at);
    }
    Expr *e = expr_new(k, EXPR_PROBE, s->at, type_tensor(k->arena, field->type->shape));
    e->probe.field = field;
    e->probe.position = coerce(k, position, type_tensor(k->arena, shape_of_space(dim)),
                               arena_format(k->arena, "a position in a %d-D field", dim));
    return e;
}

static bool is_derivative_symbol(const Syntax *s)
{
    return s->kind == SYN_OPERATOR && strncmp(part(s, 0)->text, "∇", strlen("∇")) == 0;
}

static bool may_give_field(const Checker *k, const Syntax *name)
{
    if (name->kind != SYN_WORD || find_variable(k, name->text))
        return false;
    const Callee *callee = find_function(k, name->text);
    if (!callee)
        return has_builtin(k, name->text);
    while (callee && callee->function->result->kind != TYPE_FIELD)
        callee = callee->overload;
    return callee != NULL;
}

static Syntax *with_part(Checker *k, const Syntax *s, int index, Syntax *replacement)
{
    Syntax *copy = arena_copy(k->arena, s, 1, sizeof *s);
    copy->parts.items =
        arena_copy(k->arena, s->parts.items, (size_t)s->parts.count, sizeof(Syntax *));
    copy->parts.items[index] = replacement;
    return copy;
}

/* `∇f(x)` parses as a probe of `∇f`, but if f is a function it can only mean `∇(f(x))`. Gives that,
 * or NULL. `head` is the call's first part, or what is left of it under some of its derivatives. */
static Syntax *derivative_of_call(Checker *k, const Syntax *call, Syntax *head)
{
    Syntax *made = NULL;
    if (is_derivative_symbol(head)) {
        Syntax *inner = derivative_of_call(k, call, head->parts.items[1]);
        made = inner ? with_part(k, head, 1, inner) : NULL;
    } else if (head != part(call, 0) && may_give_field(k, head)) {
        made = with_part(k, call, 0, head);
    }
    if (made) {
        made->at = (Span){head->at.start, call->at.end};
        made->has_load = call->has_load;
    }
    return made;
}

Expr *check_apply(Checker *k, const Syntax *s, const Type *hope)
{
    const Syntax *name = part(s, 0);
    const Syntax *derived = derivative_of_call(k, s, s->parts.items[0]);
    if (derived)
        return check_operator(k, derived, hope);
    int order;
    const Syntax *function = called_function(k, s, &order);
    if (function)
        return check_function_call(k, s, function, order);
    /* No field is probed at a comprehension, so `sum { ... }` works beside a variable `sum`. */
    if (name->kind != SYN_WORD || (s->kind == SYN_APPLY && find_variable(k, name->text)))
        return check_probe(k, s, hope);
    if (is_word(name, "real"))
        return check_conversion(k, s);
    Reduction reduction;
    bool reduces = find_reduction(name->text, &reduction);
    bool exists = has_builtin(k, name->text);
    if (reduces && (s->parts.count == 2 || !exists))
        return check_reduction(k, s, reduction);
    if (exists && is_word(name, "sample") && s->parts.count == 2 &&
        part(s, 1)->kind == SYN_COMPREHENSION)
        return check_sample(k, s);
    if (exists && is_word(name, "histogram"))
        return check_histogram(k, s);
    if (exists)
        return check_operator(k, s, hope);
    report_unknown(k, name, NAME_OF_FUNCTION);
    return expr_error(k, s->at);
}
