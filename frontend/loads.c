/* frontend/loads.c: a load has no type of its own, so it takes one from where its result goes.
 *
 * The type hoped for is passed down through the operators, each working out what its operand must
 * be. For an image only `dim` and `shape` count, whatever the hope's kind; `dim` is 0, or the rank
 * is UNKNOWN_RANK, while that much is unknown. A wrong guess is no danger: the operators are then
 * checked as usual. */
#include "frontend/checker.h"
#include "frontend/overloads.h"

enum { UNKNOWN_RANK = -1 };

static const Shape unknown = {.rank = UNKNOWN_RANK}, scalar = {0};

static bool has_shape(const Type *t)
{
    return t && (t->kind == TYPE_TENSOR || t->kind == TYPE_INT || t->kind == TYPE_FIELD ||
                 t->kind == TYPE_IMAGE);
}

static Shape shape_or_unknown(const Type *t)
{
    return has_shape(t) ? t->shape : unknown;
}

static Shape appended(Shape first, Shape second)
{
    if (first.rank < 0 || second.rank < 0 || first.rank + second.rank > LIMIT_RANK)
        return unknown;
    return shape_append(first, second);
}

/* One operand of a product that sums over `axes` axes, from the other and the result. */
static Shape factor(Shape result, Shape other, int axes, bool is_left)
{
    int theirs = other.rank - axes, ours = result.rank - theirs;
    if (result.rank < 0 || theirs < 0 || ours < 0)
        return unknown;
    if (is_left)
        return appended(shape_slice(result, 0, ours), shape_slice(other, 0, axes));
    return appended(shape_slice(other, theirs, other.rank),
                    shape_slice(result, theirs, result.rank));
}

static Shape operand_shape(Builtin builtin, int index, Shape result, Shape other, int dim)
{
    Shape vector = dim ? (Shape){1, {dim}} : unknown;
    switch (builtin) {
    case BUILTIN_ADD:
    case BUILTIN_SUBTRACT:
    case BUILTIN_MODULATE:
    case BUILTIN_BORDER_CONSTANT: return other.rank < 0 ? result : other;
    case BUILTIN_MULTIPLY: return other.rank == 0 ? result : scalar;
    case BUILTIN_DIVIDE: return index == 0 ? result : scalar;
    case BUILTIN_CROSS: return (Shape){1, {result.rank == 0 ? 2 : 3}};
    case BUILTIN_OUTER: return factor(result, other, 0, index == 0);
    case BUILTIN_DOT: return factor(result, other, 1, index == 0);
    case BUILTIN_DOUBLE_DOT: return factor(result, other, 2, index == 0);
    case BUILTIN_TRANSPOSE:
        return result.rank == 2 ? (Shape){2, {result.sizes[1], result.sizes[0]}} : unknown;
    case BUILTIN_GRADIENT:
    case BUILTIN_JACOBIAN:
        return dim > 1 && result.rank > 0 ? shape_slice(result, 0, result.rank - 1) : result;
    case BUILTIN_DIVERGENCE: return appended(result, vector);
    case BUILTIN_CURL: return vector;
    case BUILTIN_TRACE:
    case BUILTIN_DET:
    case BUILTIN_SIZE:
    case BUILTIN_ORIGIN:
    case BUILTIN_AXES:
    case BUILTIN_POSITION:
    case BUILTIN_SAMPLE:
    case BUILTIN_INSIDE: return unknown;
    default: return result;
    }
}

/* The hope for `call`'s operand `index`. `known` has the operands checked so far, and NULLs. */
const Type *hope_for_operand(Checker *k, const Syntax *call, int index, const Type *hope,
                             Exprs known)
{
    const Expr *beside = known.count == 2 ? known.items[1 - index] : NULL;
    const Type *other = beside ? beside->type : NULL;
    if ((hope && hope->kind == TYPE_ERROR) || (beside && is_error(beside)))
        return &type_error;
    if (is_word(part(call, 0), "@"))
        return other && other->kind == TYPE_DYNAMIC ? other : hope;
    int builtin = part(call, 0)->kind == SYN_WORD ? builtin_find(part(call, 0)->text) : NO_BUILTIN;
    if (builtin == NO_BUILTIN)
        return NULL;
    int dim = other && other->dim ? other->dim : hope ? hope->dim : 0;
    Shape result = shape_or_unknown(hope);
    if (builtin == BUILTIN_COMPOSE && other && other->kind == TYPE_FIELD) {
        if (index == 0)
            return type_image(k->arena, shape_count(other->shape), result);
        return type_image(k->arena, hope ? hope->dim : 0, shape_of_space(dim));
    }
    Shape shape = operand_shape((Builtin)builtin, index, result, shape_or_unknown(other), dim);
    return type_image(k->arena, dim, shape);
}

/* Several arguments are taken for coordinates, so that it is they that draw the message. */
const Type *hope_for_probed(Checker *k, Exprs args, const Type *hope)
{
    const Expr *position = args.count == 1 ? args.items[0] : NULL;
    if ((position && is_error(position)) || (hope && hope->kind == TYPE_ERROR))
        return &type_error;
    const int dim = position ? shape_count(position->type->shape) : args.count;
    return type_image(k->arena, dim, shape_or_unknown(hope));
}

/* NULL if the hope does not tell enough. */
static const Type *loaded_type(Checker *k, const Syntax *keyword, const Type *hope)
{
    if (!hope)
        return NULL;
    if (hope->kind == TYPE_DYNAMIC)
        return is_word(keyword, "image") || is_word(keyword, "load_image") ? NULL : hope;
    bool complete = hope->dim >= 1 && hope->dim <= MAX_DIM && hope->shape.rank >= 0;
    if (!complete || is_word(keyword, "load_sequence"))
        return NULL;
    return hope->size_name ? hope : type_image(k->arena, hope->dim, hope->shape);
}

Expr *check_load(Checker *k, const Syntax *s, const Type *hope)
{
    const Syntax *keyword = part(s, 0);
    if (refuse_if_constant(k, s->at, keyword->text))
        return expr_error(k, s->at);
    if (!(k->place & IN_INITIALIZATION) || k->in_stage) {
        diag_error(k->c, s->at, "misplaced",
                   k->in_stage ? "a comprehension over an image cannot load a file"
                               : "files can be loaded only while globals are initialized");
        diag_note(k->c, s->at, "load it into a global, and use that here");
        return expr_error(k, s->at);
    }
    Expr *file = k->in_default ? check_constant(k, part(s, 1), &type_string, "a default file name")
                               : check_as(k, part(s, 1), &type_string, "a file name");
    /* Such a hope comes from an earlier mistake, or else from a `{}`, which tells nothing. */
    const bool hopeless = hope && type_innermost(hope)->kind == TYPE_ERROR;
    if (hopeless && k->c->error_count > 0)
        return expr_error(k, s->at);
    const Type *type = hopeless ? NULL : loaded_type(k, keyword, hope);
    if (!type) {
        diag_error(k->c, s->at, "load-type", "cannot tell what type `%s` should give here",
                   keyword->text);
        diag_note(
            k->c, s->at, "%s",
            k->program->version == 1
                ? "declare it on its own: `image(3)[] img = image(...);` or `real{} xs = "
                  "load(...);`"
                : "declare it on its own: `image(3)[] img = load_image(...);` or `real[] xs = "
                  "load_sequence(...);`");
        return expr_error(k, s->at);
    }
    if (type_innermost(type)->kind == TYPE_STRING) {
        diag_error(k->c, s->at, "load-type", "a file holds numbers, so it cannot give %s",
                   spell(k, type));
        return expr_error(k, s->at);
    }
    Expr *e = expr_new(k, EXPR_LOAD, s->at, within_limits(k, s->at, type));
    e->operand = file;
    return e;
}
