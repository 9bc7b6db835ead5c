/* frontend/check_function.c: the program's own functions, their overloads, and calls of them and of
 * their derivatives. */
#include "frontend/checker.h"

/* Whether each of `f`'s parameters is, in the sense of `fits`, the same as `g`'s. */
static bool parameters_fit(const AstFunction *f, const AstFunction *g,
                           bool fits(const Type *, const Type *))
{
    bool all = f->params.count == g->params.count;
    for (int i = 0; all && i < f->params.count; i++)
        all = fits(f->params.items[i]->type, g->params.items[i]->type);
    return all;
}

static void refuse_twins(Checker *k, const Callee *callee)
{
    const AstFunction *f = callee->function;
    int count = 0;
    for (const Callee *earlier = callee->overload; earlier; earlier = earlier->overload) {
        bool same = parameters_fit(f, earlier->function, type_equal);
        if (++count == LIMIT_OVERLOADS)
            diag_fatal(k->c, f->at, "limit", "`%s` has more than %d overloads, which is the limit",
                       f->name, LIMIT_OVERLOADS);
        if (k->program->revision && !same)
            continue;
        diag_error(k->c, f->at, "redeclared", "there is already a function `%s`", f->name);
        diag_note(k->c, earlier->function->at, "it is defined here%s",
                  same ? ", with parameters of the same types" : "; to overload it, " NEEDS_RECENT);
        return;
    }
}

void check_function(Checker *k, const Syntax *s)
{
    const Syntax *name = part(s, 1);
    AstFunction *f = NEW(k->arena, AstFunction);
    *f = (AstFunction){.name = name->text, .at = name->at, .result = check_type(k, part(s, 0))};
    if (k->program->version == 1 && type_is_abstract(f->result))
        report_wrong_version(k->c, part(s, 0)->at, 2,
                             arena_format(k->arena, "a result of type %s", spell(k, f->result)),
                             NULL);
    void **place = table_place(k->arena, &own_names(k)->functions, f->name, strlen(f->name));
    Callee *callee = k->callee = NEW(k->arena, Callee);
    *callee = (Callee){.function = f, .usage = k->usage, .overload = *place};
    int mark = scope_open(k);
    f->params = check_parameters(k, part(s, 2), VAR_PARAM);
    refuse_twins(k, callee);
    Arm arm;
    f->body = check_body(k, part(s, 3), IN_FUNCTION, &arm);
    if (!arm.unreachable)
        diag_error(k->c, f->at, "missing-return",
                   "`%s` can reach its end without returning a value", f->name);
    scope_close(k, mark);
    k->callee = NULL;
    callee->weight = k->weight;
    *place = callee;
    LIST_PUSH(k->arena, k->callees, callee);
}

static const char *name_parameter(Checker *k, const Syntax *name, const Variable *param)
{
    return arena_format(k->arena, "`%s` of `%s`", param->name, name->text);
}

/* The arguments of the function or the strand `name`, which are the call's parts but the first. */
Exprs check_arguments(Checker *k, const Syntax *name, const Syntax *call, Variables params)
{
    int count = call->parts.count - 1;
    if (count != params.count)
        diag_error(k->c, call->at, "arguments", "`%s` takes %d argument%s, but is given %d",
                   name->text, params.count, params.count == 1 ? "" : "s", count);
    Exprs args = {0};
    for (int i = 0; i < count; i++) {
        const Variable *param = count == params.count ? params.items[i] : NULL;
        LIST_PUSH(k->arena, args,
                  check_as(k, part(call, i + 1), param ? param->type : &type_error,
                           param ? name_parameter(k, name, param) : ""));
    }
    return args;
}

static bool takes(const AstFunction *f, Exprs args)
{
    bool all = f->params.count == args.count;
    for (int i = 0; all && i < args.count; i++)
        all = type_coerces(args.items[i]->type, f->params.items[i]->type);
    return all;
}

static void note_overloads(Checker *k, const Callee *callee)
{
    if (callee->overload)
        note_overloads(k, callee->overload);
    diag_note(k->c, callee->function->at, "there is this one");
}

/* Of those that take the arguments, the one whose own parameters all the others would take. */
static Callee *best_overload(Checker *k, const Syntax *name, Callee *last, Exprs args)
{
    FOR_EACH (arg, args)
        if (is_error(arg))
            return NULL;
    Callee *best = NULL;
    for (Callee *one = last; one; one = one->overload)
        if (takes(one->function, args) &&
            (!best || parameters_fit(one->function, best->function, type_coerces)))
            best = one;
    bool clear = best != NULL;
    for (const Callee *one = last; one && clear; one = one->overload)
        clear = !takes(one->function, args) ||
                parameters_fit(best->function, one->function, type_coerces);
    if (clear)
        return best;
    diag_error(k->c, name->at, "operands", "%s `%s` takes %s", best ? "more than one" : "no",
               name->text, spell_arguments(k, args));
    note_overloads(k, last);
    return NULL;
}

/* Where the number of arguments decides, they are checked knowing their types, as a load needs. */
static Callee *choose_callee(Checker *k, const Syntax *call, const Syntax *name, Exprs *args)
{
    Callee *last = find_function(k, name->text), *chosen = last;
    int count = call->parts.count - 1, candidates = 0;
    for (Callee *one = last; one; one = one->overload) {
        if (one->function->params.count == count) {
            chosen = one;
            candidates++;
        }
    }
    if (candidates == 1 || !last->overload) {
        *args = check_arguments(k, name, call, chosen->function->params);
        return chosen;
    }
    for (int i = 0; i < count; i++)
        LIST_PUSH(k->arena, *args, check_unsettled(k, part(call, i + 1), NULL));
    chosen = best_overload(k, name, last, *args);
    for (int i = 0; chosen && i < count; i++) {
        const Variable *param = chosen->function->params.items[i];
        args->items[i] = coerce(k, args->items[i], param->type, name_parameter(k, name, param));
    }
    return chosen;
}

static const Type *derivative_type(Checker *k, const AstFunction *f, int order, Span at)
{
    const Type *x = f->params.count ? f->params.items[0]->type : NULL;
    if (!k->program->revision) {
        report_too_recent(k->c, at, "the derivative of a function");
        return &type_error;
    }
    if (f->result->kind == TYPE_ERROR || (x && x->kind == TYPE_ERROR))
        return &type_error;
    if (!x || x->kind != TYPE_TENSOR || f->result->kind != TYPE_TENSOR) {
        diag_error(k->c, at, "not-differentiable",
                   "`grad` needs a function whose first parameter and result are reals or tensors");
        diag_note(k->c, f->at, "`%s` is defined here", f->name);
        return &type_error;
    }
    if (order > LIMIT_DERIVATIVES || f->result->shape.rank + order * x->shape.rank > LIMIT_RANK) {
        diag_error(k->c, at, "limit", "this derivative is over the limit of %d orders or %d axes",
                   LIMIT_DERIVATIVES, LIMIT_RANK);
        return &type_error;
    }
    Shape shape = f->result->shape;
    for (int i = 0; i < order; i++)
        shape = shape_append(shape, x->shape);
    return within_limits(k, at, type_tensor(k->arena, shape));
}

static bool is_grad(const Checker *k, const Syntax *s)
{
    return s->kind == SYN_APPLY && s->parts.count == 2 && is_word(part(s, 0), "grad") &&
           !find_variable(k, "grad") && !find_function(k, "grad");
}

/* The name f, if this is `f(...)` or `grad(f)(...)` and so on, for a function of the program. */
const Syntax *called_function(const Checker *k, const Syntax *call, int *order)
{
    const Syntax *name = part(call, 0);
    for (*order = 0; is_grad(k, name); ++*order)
        name = part(name, 1);
    if (name->kind != SYN_WORD || (call->kind == SYN_APPLY && find_variable(k, name->text)))
        return NULL;
    return find_function(k, name->text) ? name : NULL;
}

static void check_staged_call(Checker *k, const Syntax *call, const Callee *callee)
{
    const char *name = callee->function->name;
    if (!require_staging(k, call->at, arena_format(k->arena, "a call of `%s`", name)))
        diag_note(k->c, callee->staged_at, "that is because of this, in `%s`", name);
    refuse_printing(k, call->at, k->weight.field_print);
}

Expr *check_function_call(Checker *k, const Syntax *call, const Syntax *name, int order)
{
    if (refuse_clash(k, name) || refuse_if_constant(k, name->at, name->text))
        return expr_error(k, call->at);
    Exprs args = {0};
    Callee *callee = choose_callee(k, call, name, &args);
    if (!callee)
        return expr_error(k, call->at);
    AstFunction *f = callee->function;
    note_reference(k, name, f->at);
    const Type *type = order ? derivative_type(k, f, order, part(call, 0)->at) : f->result;
    Expr *e = expr_new(k, order ? EXPR_DERIVATIVE : EXPR_CALL, call->at, type);
    e->call.function = f;
    e->call.args = args;
    e->call.order = order;
    if (f->staged)
        check_staged_call(k, call, callee);
    if (callee->reads_counts)
        note_count_read(k);
    usage_note(k, callee->usage);
    flow_call(k, callee, call->at);
    add_weight(k, callee->weight, call->at);
    return e;
}
