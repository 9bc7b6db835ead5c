/* frontend/check_comprehension.c: ranging over a sequence, or over an image's samples. */
#include "frontend/checker.h"

static Expr *require_sequence(Checker *k, Expr *e)
{
    if (e->type->element || is_error(e))
        return e;
    diag_error(k->c, e->at, "type", "only a sequence can be iterated over, but this is %s",
               spell(k, e->type));
    if (e->type->kind == TYPE_INT)
        diag_note(k->c, e->at, "a range is written `0..n-1`");
    else if (e->type->kind == TYPE_IMAGE)
        diag_note(k->c, e->at,
                  "in version 2.1, a global can hold its positions: `{ p | p in img }`");
    return expr_error(k, e->at);
}

/* A sequence to loop over. `element` is the declared type of the loop's variable, or NULL. */
Expr *check_iterated(Checker *k, const Syntax *s, const Type *element)
{
    const Type *hope = element ? type_dynamic(k->arena, element) : NULL;
    Expr *e = check_unsettled(k, s, hope);
    bool empty = e->kind == EXPR_SEQUENCE && e->items.count == 0;
    return require_sequence(k, empty && hope ? coerce(k, e, hope, "this") : settle(k, e));
}

/* The element and the test of any comprehension, once its variables are declared. */
Expr *check_element(Checker *k, const Syntax *comprehension, Expr **test)
{
    k->loops++;
    Expr *element = check_expr(k, part(comprehension, 0));
    if (part(comprehension, 2))
        *test = check_as(k, part(comprehension, 2), &type_bool, "the test");
    k->loops--;
    return element;
}

static const Type *sequence_of(Checker *k, const Expr *element, Span at)
{
    if (is_error(element))
        return &type_error;
    if (type_is_abstract(element->type) || type_holds_dynamic(element->type)) {
        diag_error(k->c, element->at, "type", "a dynamic sequence cannot hold %s",
                   spell(k, element->type));
        return &type_error;
    }
    return within_limits(k, at, type_dynamic(k->arena, element->type));
}

static Variables declare_indices(Checker *k, const Syntax *names)
{
    Variables indices = {0};
    FOR_EACH (name, names->parts)
        LIST_PUSH(k->arena, indices, declare(k, VAR_ITERATOR, name, &type_int)->variable);
    return indices;
}

static Expr *check_over_image(Checker *k, const Syntax *s, Expr *image)
{
    const Syntax *names = part(part(s, 1), 0);
    int dim = image->type->dim;
    if (!k->program->revision) {
        report_too_recent(k->c, image->at, "a comprehension over an image");
        return expr_error(k, s->at);
    }
    if (!require_staging(k, s->at, "a comprehension over an image"))
        return expr_error(k, s->at);
    if (names->kind == SYN_LIST && names->parts.count != dim) {
        diag_error(k->c, names->at, "bad-index", "a sample of %s has %d %s, not %d",
                   spell(k, image->type), dim, dim == 1 ? "index" : "indices", names->parts.count);
        return expr_error(k, s->at);
    }
    Expr *e = expr_new(k, EXPR_OVER_IMAGE, s->at, NULL);
    e->over_image.image = image;
    if (names->kind == SYN_LIST)
        e->over_image.indices = declare_indices(k, names);
    else
        e->over_image.position =
            declare(k, VAR_ITERATOR, names, type_tensor(k->arena, shape_of_space(dim)))->variable;
    const Stmt *print_beside = k->weight.print;
    k->weight.print = NULL;
    k->in_stage = true;
    e->over_image.element = check_element(k, s, &e->over_image.test);
    k->in_stage = false;
    refuse_printing(k, s->at, k->weight.print);
    k->weight.print = print_beside;
    e->type = sequence_of(k, e->over_image.element, s->at);
    return e;
}

static Expr *check_over_sequence(Checker *k, const Syntax *s, Expr *sequence)
{
    const Syntax *name = part(part(s, 1), 0);
    if (name->kind == SYN_LIST) {
        if (!is_error(sequence))
            diag_error(k->c, name->at, "type",
                       "indices in parentheses range over an image, but this is over %s",
                       spell(k, sequence->type));
        if (k->c->settings.for_editor) { /* to which an image of unknown size is in error too */
            Expr *test;
            declare_indices(k, name);
            check_element(k, s, &test);
        }
        return expr_error(k, s->at);
    }
    const Type *type = is_error(sequence) ? &type_error : sequence->type->element;
    Expr *e = expr_new(k, EXPR_COMPREHENSION, s->at, NULL);
    e->comprehension.variable = declare(k, VAR_ITERATOR, name, type)->variable;
    e->comprehension.sequence = sequence;
    e->comprehension.element = check_element(k, s, &e->comprehension.test);
    e->type = is_error(sequence) ? &type_error : sequence_of(k, e->comprehension.element, s->at);
    return e;
}

Expr *check_comprehension(Checker *k, const Syntax *s)
{
    if (refuse_if_constant(k, s->at, "{ e | x in s }"))
        return expr_error(k, s->at);
    Expr *over = check_expr(k, part(part(s, 1), 1));
    int mark = scope_open(k);
    Expr *e = over->type->kind == TYPE_IMAGE ? check_over_image(k, s, over)
                                             : check_over_sequence(k, s, require_sequence(k, over));
    scope_close(k, mark);
    return e;
}

/* sample { e | p in img } */
Expr *check_sample(Checker *k, const Syntax *call)
{
    Expr *e = check_expr(k, part(call, 1));
    if (is_error(e))
        return e;
    if (e->kind != EXPR_OVER_IMAGE) {
        diag_error(k->c, e->comprehension.sequence->at, "type",
                   "`sample` ranges over an image, but this is %s",
                   spell(k, e->comprehension.sequence->type));
        diag_note(k->c, e->comprehension.sequence->at,
                  "`grid(sizes, origin, axes)` makes an image to range over");
        return expr_error(k, call->at);
    }
    Expr *element = e->over_image.element;
    if (e->over_image.test) {
        diag_error(k->c, e->over_image.test->at, "syntax",
                   "`sample` gives every sample a value, so it takes no test");
        diag_note(k->c, e->over_image.test->at, "choose the value: `e if test else 0`");
    }
    if (element->type->kind != TYPE_INT && element->type->kind != TYPE_TENSOR) {
        diag_error(k->c, element->at, "type", "a sample is a number or a tensor, but this is %s",
                   spell(k, element->type));
        if (element->type->kind == TYPE_BOOL)
            diag_note(k->c, element->at, "a mask is `1 if test else 0`");
        return expr_error(k, call->at);
    }
    const Type *type = type_tensor(k->arena, element->type->shape);
    e->kind = EXPR_SAMPLE;
    e->at = call->at;
    e->type = type_image(k->arena, e->over_image.image->type->dim, type->shape);
    e->over_image.element = coerce(k, element, type, "this");
    return e;
}
