/* frontend/check_type.c: from the syntax of a type to a Type. */
#include "frontend/checker.h"

#include <inttypes.h>
#include <stdlib.h>

const Type *within_limits(Checker *k, Span at, const Type *t)
{
    double width = 1; /* cannot overflow */
    int nesting = 0;
    const Type *inner = t;
    for (; inner->element; inner = inner->element, nesting++)
        width *= inner->length ? inner->length : 1;
    for (int axis = 0; axis < inner->shape.rank; axis++)
        width *= inner->shape.sizes[axis];
    if (nesting > LIMIT_RANK) {
        diag_error(k->c, at, "limit", "sequences are nested more than %d deep, which is the limit",
                   LIMIT_RANK);
        return &type_error;
    }
    if (width > LIMIT_WIDTH) {
        diag_error(k->c, at, "limit", "%s has %.0f components, over the limit of %d", spell(k, t),
                   width, LIMIT_WIDTH);
        diag_note(k->c, at, "a dynamic sequence or an image can hold any number");
        return &type_error;
    }
    return t;
}

static int check_size(Checker *k, const Syntax *s, const char *what, int least, int most)
{
    if (k->program->version == 1 && s->kind != SYN_INT) {
        report_wrong_version(k->c, s->at, 2, "a size that is not a literal", NULL);
        return BAD_NUMBER;
    }
    int errors_before = k->c->error_count;
    Expr *size = fold(k, check_constant(k, s, &type_int, what));
    if (k->c->error_count > errors_before || (size && is_error(size)))
        return BAD_NUMBER;
    if (!size)
        diag_error(k->c, s->at, "not-constant", "cannot work out %s from this", what);
    else if (size->integer < least)
        diag_error(k->c, s->at, "bad-size", "%s must be at least %d, but this is %" PRId64, what,
                   least, size->integer);
    else if (size->integer > most)
        diag_error(k->c, s->at, most == LIMIT_WIDTH ? "limit" : "bad-size",
                   "%s is %" PRId64 ", over the limit of %d", what, size->integer, most);
    else
        return (int)size->integer;
    return BAD_NUMBER;
}

int check_dimension(Checker *k, const Syntax *s)
{
    return check_size(k, s, "the dimension", 1, MAX_DIM);
}

int check_axis(Checker *k, const Syntax *size)
{
    return check_size(k, size, "the size of an axis", 2, LIMIT_WIDTH);
}

const Type *check_square_type(Checker *k, const Syntax *size)
{
    const int n = check_axis(k, size);
    if (n == BAD_NUMBER)
        return &type_error;
    return within_limits(k, size->at, type_tensor(k->arena, (Shape){2, {n, n}}));
}

const Type *check_tensor_type(Checker *k, const Syntax *sizes)
{
    int rank = sizes->parts.count;
    if (rank > LIMIT_RANK) {
        diag_error(k->c, sizes->at, "limit", "this has %d axes, over the limit of %d", rank,
                   LIMIT_RANK);
        return &type_error;
    }
    Shape shape = {.rank = rank};
    for (int axis = 0; axis < rank; axis++) {
        shape.sizes[axis] = check_axis(k, part(sizes, axis));
        if (shape.sizes[axis] == BAD_NUMBER)
            return &type_error;
    }
    return within_limits(k, sizes->at, type_tensor(k->arena, shape));
}

int check_continuity(Checker *k, const Syntax *s)
{
    long continuity = strtol(s->text, NULL, 10);
    if (continuity < CONTINUITY_ANY)
        return (int)continuity;
    diag_error(k->c, s->at, "limit", "this continuity is too large");
    return CONTINUITY_ANY - 1;
}

static const Type *check_named_type(Checker *k, const Syntax *name)
{
    static const struct {
        const char *name;
        Type type;
    } named[] = {
        {"bool", {.kind = TYPE_BOOL}},
        {"int", {.kind = TYPE_INT}},
        {"string", {.kind = TYPE_STRING}},
        {"real", {.kind = TYPE_TENSOR}},
        {"vec2", {.kind = TYPE_TENSOR, .shape = {1, {2}}}},
        {"vec3", {.kind = TYPE_TENSOR, .shape = {1, {3}}}},
        {"vec4", {.kind = TYPE_TENSOR, .shape = {1, {4}}}},
        {"mat2", {.kind = TYPE_TENSOR, .shape = {2, {2, 2}}}},
        {"mat3", {.kind = TYPE_TENSOR, .shape = {2, {3, 3}}}},
        {"mat4", {.kind = TYPE_TENSOR, .shape = {2, {4, 4}}}},
    };
    if (k->strand_type && is_word(name, k->strand_type->name))
        return k->strand_type;
    for (size_t i = 0; i < sizeof named / sizeof *named; i++) {
        bool exists = k->program->version == 2 || named[i].type.shape.rank < 2;
        if (exists && is_word(name, named[i].name))
            return &named[i].type;
    }
    report_unknown(k, name, NAME_OF_TYPE);
    return &type_error;
}

static const Type *check_suffix(Checker *k, const Type *element, const Syntax *brackets)
{
    if (brackets->kind == SYN_CURLY && k->program->version == 2)
        report_wrong_version(k->c, brackets->at, 1, "a sequence type in braces", "`T[3]` or `T[]`");
    if (brackets->kind == SYN_SQUARE && k->program->version == 1)
        report_wrong_version(k->c, brackets->at, 2, "a sequence type in square brackets",
                             "`T{3}` or `T{}`");
    if (element->kind == TYPE_DYNAMIC) {
        diag_error(k->c, brackets->at, "bad-type", "a sequence cannot hold dynamic sequences");
        return &type_error;
    }
    if (brackets->parts.count == 0)
        return within_limits(k, brackets->at, type_dynamic(k->arena, element));
    if (brackets->parts.count > 1 || part(brackets, 0)->kind == SYN_COLON) {
        diag_error(k->c, brackets->at, "bad-type", "a sequence type has one length");
        diag_note(k->c, brackets->at, "a matrix is a `tensor[m,n]`");
        return &type_error;
    }
    int length = check_size(k, part(brackets, 0), "the length of a fixed sequence", 0, LIMIT_WIDTH);
    if (length == BAD_NUMBER)
        return &type_error;
    return within_limits(k, brackets->at, type_fixed(k->arena, element, length));
}

/* An image's or a field's type, which ends with a dimension and a shape. */
static const Type *check_spatial_type(Checker *k, const Syntax *s)
{
    int last = s->parts.count - 1;
    int dim = check_dimension(k, part(s, last - 1));
    const Type *range = check_tensor_type(k, part(s, last));
    if (dim == BAD_NUMBER || range->kind == TYPE_ERROR)
        return &type_error;
    if (s->kind == SYN_IMAGE_TYPE)
        return type_image(k->arena, dim, range->shape);
    int continuity = part(s, 0) ? check_continuity(k, part(s, 0)) : CONTINUITY_ANY;
    return type_field(k->arena, continuity, dim, range->shape);
}

const Type *check_type(Checker *k, const Syntax *s)
{
    switch (s->kind) {
    case SYN_WORD: return check_named_type(k, s);
    case SYN_TENSOR_TYPE: return check_tensor_type(k, part(s, 0));
    case SYN_KERNEL_TYPE: return type_kernel(k->arena, check_continuity(k, part(s, 0)));
    case SYN_IMAGE_TYPE:
    case SYN_FIELD_TYPE: return check_spatial_type(k, s);
    default: break;
    }
    const Type *t = check_type(k, part(s, 0));
    FOR_EACH (brackets, part(s, 1)->parts)
        if (t->kind != TYPE_ERROR)
            t = check_suffix(k, t, brackets);
    return t;
}
