/* frontend/check_aggregate.c: making tensors and sequences, and taking them apart. */
#include "frontend/checker.h"
#include "frontend/overloads.h"

#include <inttypes.h>

/* False if any item has an error. */
static bool check_items(Checker *k, const Syntax *s, const Type *hope, Exprs *items)
{
    bool sound = true;
    FOR_EACH (child, s->parts) {
        Expr *item = check_unsettled(k, child, hope);
        sound &= !is_error(item);
        LIST_PUSH(k->arena, *items, item);
    }
    return sound;
}

static const Type *hope_for_row(Checker *k, const Type *hope)
{
    if (!hope || hope->shape.rank <= 0)
        return hope;
    Type *row = arena_copy(k->arena, hope, 1, sizeof *hope);
    row->shape = shape_slice(hope->shape, 1, hope->shape.rank);
    return row;
}

/* Makes the item a real if it is an int, and checks it against the first. */
static bool check_row(Checker *k, Exprs items, int index)
{
    Expr *item = items.items[index];
    if (item->type->kind == TYPE_INT)
        item = items.items[index] = coerce(k, item, &type_real, "this");
    const Type *t = item->type, *first = items.items[0]->type;
    if (t->kind != TYPE_TENSOR && t->kind != TYPE_FIELD) {
        diag_error(k->c, item->at, "type", "a tensor is made of numbers or tensors, but this is %s",
                   spell(k, t));
        diag_note(k->c, item->at, "a sequence is written in braces: `{a, b}`");
        return false;
    }
    if (!shape_equal(t->shape, first->shape)) {
        diag_error(k->c, item->at, "type",
                   "the items of a tensor have one shape, but this is %s and the first is %s",
                   spell(k, t), spell(k, first));
        return false;
    }
    return true;
}

Expr *check_tensor(Checker *k, const Syntax *s, const Type *hope)
{
    Exprs items = {0};
    if (!check_items(k, s, hope_for_row(k, hope), &items))
        return expr_error(k, s->at);
    if (items.count == 1) {
        diag_error(k->c, s->at, "bad-size", "a tensor needs at least two items");
        diag_note(k->c, s->at, "a position in one dimension is a plain real, with no brackets");
        return expr_error(k, s->at);
    }
    for (int i = 0; i < items.count; i++)
        if (!check_row(k, items, i))
            return expr_error(k, s->at);
    Overload stack = {.arena = k->arena, .args = items};
    const Type *type = overload_stack(&stack);
    if (!type) {
        diag_error(k->c, s->at, stack.too_many_axes ? "limit" : "type", "%s",
                   stack.too_many_axes ? "this tensor has more axes than the limit allows"
                                       : "these fields differ in their dimension");
        return expr_error(k, s->at);
    }
    Expr *e = expr_new(k, EXPR_TENSOR, s->at, within_limits(k, s->at, type));
    e->items = items;
    return e;
}

Expr *check_sequence(Checker *k, const Syntax *s, const Type *hope)
{
    Exprs items = {0};
    if (!check_items(k, s, hope ? hope->element : NULL, &items))
        return expr_error(k, s->at);
    const Type *element = &type_error;
    FOR_EACH (item, items) {
        const Type *common = type_common(k->arena, element, item->type);
        if (type_is_abstract(item->type))
            diag_error(k->c, item->at, "type", "a sequence cannot hold a %s", spell(k, item->type));
        else if (!common)
            diag_error(k->c, item->at, "type",
                       "the items of a sequence have one type, but this is %s and those before it "
                       "are %s",
                       spell(k, item->type), spell(k, element));
        if (!common || type_is_abstract(common))
            return expr_error(k, s->at);
        element = common;
    }
    for (int i = 0; i < items.count; i++)
        items.items[i] = coerce(k, items.items[i], element, "this item");
    const Type *type = type_fixed(k->arena, element, items.count);
    Expr *e = expr_new(k, EXPR_SEQUENCE, s->at, within_limits(k, s->at, type));
    e->items = items;
    return e;
}

static Expr *check_one_index(Checker *k, const Syntax *s)
{
    Expr *index = check_as(k, s, &type_int, "an index");
    Expr *known = fold(k, index);
    return known ? known : index;
}

static bool is_outside(const Expr *index, int size)
{
    return index->kind == EXPR_INT && (index->integer < 0 || index->integer >= size);
}

static const Type *check_sequence_subscript(Checker *k, const Type *of, const Syntax *brackets,
                                            Exprs *indices)
{
    if (brackets->kind == SYN_CURLY && k->program->version == 2)
        report_wrong_version(k->c, brackets->at, 1, "a subscript in braces", "`s[i]`");
    if (brackets->parts.count != 1 || part(brackets, 0)->kind == SYN_COLON) {
        diag_error(k->c, brackets->at, "bad-index", "a sequence (%s) takes exactly one index",
                   spell(k, of));
        return &type_error;
    }
    Expr *index = check_one_index(k, part(brackets, 0));
    if (of->kind == TYPE_FIXED && is_outside(index, of->length))
        diag_warning(k->c, index->at, "bad-index",
                     "index %" PRId64 " is outside %s, so the program will stop if it gets here",
                     index->integer, spell(k, of));
    LIST_PUSH(k->arena, *indices, index);
    return of->element;
}

static const Type *check_tensor_subscript(Checker *k, const Type *of, const Syntax *brackets,
                                          Exprs *indices)
{
    int rank = of->shape.rank, given = brackets->parts.count;
    if (given != rank) {
        diag_error(k->c, brackets->at, "bad-index", "%s takes %d %s, not %d", spell(k, of), rank,
                   rank == 1 ? "index" : "indices", given);
        if (given < rank)
            diag_note(k->c, brackets->at, "write `m[i,j]` for an entry, and `m[i,:]` for a row");
        return &type_error;
    }
    Type *rest = arena_copy(k->arena, of, 1, sizeof *of);
    rest->shape = (Shape){0};
    for (int axis = 0; axis < rank; axis++) {
        int size = of->shape.sizes[axis];
        const Syntax *s = part(brackets, axis);
        Expr *index = s->kind == SYN_COLON ? NULL : check_one_index(k, s);
        if (!index)
            rest->shape.sizes[rest->shape.rank++] = size;
        else if (is_outside(index, size))
            diag_error(k->c, s->at, "bad-index",
                       "index %" PRId64 " is outside %s, where it runs from 0 to %d",
                       index->integer, spell(k, of), size - 1);
        LIST_PUSH(k->arena, *indices, index);
    }
    return rest;
}

/* Gives the type of the part that the brackets pick. */
const Type *check_subscript(Checker *k, const Type *of, const Syntax *brackets, Exprs *indices)
{
    if (of->element)
        return check_sequence_subscript(k, of, brackets, indices);
    bool has_axes = (of->kind == TYPE_TENSOR || of->kind == TYPE_FIELD) && of->shape.rank > 0;
    if (has_axes && brackets->kind == SYN_SQUARE)
        return check_tensor_subscript(k, of, brackets, indices);
    if (has_axes)
        diag_error(k->c, brackets->at, "bad-index", "%s is indexed with square brackets",
                   spell(k, of));
    else if (of->kind != TYPE_ERROR)
        diag_error(k->c, brackets->at, "bad-index", "%s cannot be indexed", spell(k, of));
    return &type_error;
}

/* img[i, j, k] */
static Expr *check_voxel(Checker *k, const Syntax *s, Expr *image)
{
    const Syntax *brackets = part(s, 1);
    int dim = image->type->dim;
    if (!k->program->revision) {
        report_too_recent(k->c, brackets->at, "indexing an image");
        return expr_error(k, s->at);
    }
    bool fits = brackets->kind == SYN_SQUARE && brackets->parts.count == dim;
    FOR_EACH (index, brackets->parts)
        fits &= index->kind != SYN_COLON;
    if (!fits) {
        diag_error(k->c, brackets->at, "bad-index", "%s takes an int for each axis: `img[%s]`",
                   spell(k, image->type), spell_indices(dim));
        if (brackets->parts.count > dim && image->type->shape.rank > 0)
            diag_note(k->c, brackets->at, "a component of a sample is `img[%s][n]`",
                      spell_indices(dim));
        else if (brackets->parts.count == 1)
            diag_note(k->c, brackets->at, "at a position, probe a field: `(tent ⊛ img)(p)`");
        return expr_error(k, s->at);
    }
    Expr *e = expr_new(k, EXPR_BUILTIN, s->at, type_tensor(k->arena, image->type->shape));
    e->builtin.id = BUILTIN_VOXEL;
    LIST_PUSH(k->arena, e->builtin.args, image);
    FOR_EACH (index, brackets->parts)
        LIST_PUSH(k->arena, e->builtin.args, check_one_index(k, index));
    return e;
}

Expr *check_index(Checker *k, const Syntax *s)
{
    Expr *whole = check_expr(k, part(s, 0));
    if (whole->type->kind == TYPE_IMAGE)
        return check_voxel(k, s, whole);
    Exprs indices = {0};
    const Type *type = check_subscript(k, whole->type, part(s, 1), &indices);
    if (type->kind == TYPE_ERROR)
        return expr_error(k, s->at);
    Expr *e = expr_new(k, whole->type->element ? EXPR_ELEMENT : EXPR_SLICE, s->at, type);
    if (e->kind == EXPR_ELEMENT) {
        e->element.sequence = whole;
        e->element.index = indices.items[0];
    } else {
        e->slice.tensor = whole;
        e->slice.indices = indices;
    }
    return e;
}
