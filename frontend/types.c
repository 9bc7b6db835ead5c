#include "frontend/types.h"

#include <string.h>

const Type type_error = {.kind = TYPE_ERROR};
const Type type_bool = {.kind = TYPE_BOOL};
const Type type_int = {.kind = TYPE_INT};
const Type type_real = {.kind = TYPE_TENSOR};
const Type type_string = {.kind = TYPE_STRING};

static const Type *make(Arena *a, Type t)
{
    return arena_copy(a, &t, 1, sizeof t);
}

const Type *type_tensor(Arena *a, Shape shape)
{
    return shape.rank == 0 ? &type_real : make(a, (Type){.kind = TYPE_TENSOR, .shape = shape});
}

const Type *type_fixed(Arena *a, const Type *element, int length)
{
    return make(a, (Type){.kind = TYPE_FIXED, .element = element, .length = length});
}

const Type *type_dynamic(Arena *a, const Type *element)
{
    return make(a, (Type){.kind = TYPE_DYNAMIC, .element = element});
}

const Type *type_image(Arena *a, int dim, Shape shape)
{
    return make(a, (Type){.kind = TYPE_IMAGE, .dim = dim, .shape = shape});
}

const Type *type_kernel(Arena *a, int continuity)
{
    return make(a, (Type){.kind = TYPE_KERNEL, .continuity = continuity});
}

const Type *type_field(Arena *a, int continuity, int dim, Shape shape)
{
    return make(a,
                (Type){.kind = TYPE_FIELD, .continuity = continuity, .dim = dim, .shape = shape});
}

bool shape_equal(Shape a, Shape b)
{
    return a.rank == b.rank && memcmp(a.sizes, b.sizes, (size_t)a.rank * sizeof(int)) == 0;
}

bool type_equal(const Type *a, const Type *b)
{
    return a->kind == b->kind && shape_equal(a->shape, b->shape) && a->dim == b->dim &&
           a->continuity == b->continuity && a->length == b->length &&
           (!a->element || type_equal(a->element, b->element));
}

Shape shape_slice(Shape shape, int from, int to)
{
    Shape slice = {.rank = to - from};
    memcpy(slice.sizes, shape.sizes + from, (size_t)slice.rank * sizeof(int));
    return slice;
}

Shape shape_append(Shape first, Shape second)
{
    for (int axis = 0; axis < second.rank; axis++)
        first.sizes[first.rank++] = second.sizes[axis];
    return first;
}

Shape shape_of_space(int dim)
{
    return dim > 1 ? (Shape){1, {dim}} : (Shape){0};
}

int shape_count(Shape shape)
{
    int count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        count *= shape.sizes[axis];
    return count;
}

int type_width(const Type *t)
{
    if (t->kind == TYPE_FIXED)
        return t->length * type_width(t->element);
    return t->kind == TYPE_TENSOR ? shape_count(t->shape) : 1;
}

const Type *type_innermost(const Type *t)
{
    while (t->element)
        t = t->element;
    return t;
}

bool type_is_value(const Type *t)
{
    return !type_is_abstract(t) && type_innermost(t)->kind != TYPE_STRAND;
}

bool type_is_abstract(const Type *t)
{
    return t->kind == TYPE_IMAGE || t->kind == TYPE_KERNEL || t->kind == TYPE_FIELD;
}

bool type_is_real(const Type *t)
{
    return t->kind == TYPE_TENSOR && t->shape.rank == 0;
}

bool type_coerces(const Type *from, const Type *to)
{
    if (from->kind == TYPE_ERROR || to->kind == TYPE_ERROR)
        return true;
    if (from->kind == TYPE_INT && type_is_real(to))
        return true;
    if (from->kind == TYPE_FIXED && to->element)
        return (to->kind == TYPE_DYNAMIC || from->length == to->length) &&
               type_coerces(from->element, to->element);
    if (from->kind == TYPE_FIELD && to->kind == TYPE_FIELD)
        return from->continuity >= to->continuity && from->dim == to->dim &&
               shape_equal(from->shape, to->shape);
    return type_equal(from, to);
}

bool type_holds_dynamic(const Type *t)
{
    return t->kind == TYPE_DYNAMIC || (t->element && type_holds_dynamic(t->element));
}

bool type_is_unsettled(const Type *t)
{
    return t->element && type_innermost(t)->kind == TYPE_ERROR;
}

const Type *type_settled(Arena *a, const Type *t)
{
    if (!type_is_unsettled(t))
        return t;
    const Type *element = t->element->element ? type_settled(a, t->element) : &type_int;
    return t->kind == TYPE_FIXED ? type_fixed(a, element, t->length) : type_dynamic(a, element);
}

const Type *type_common(Arena *a, const Type *first, const Type *second)
{
    if (first->kind == TYPE_ERROR || (type_is_unsettled(first) && type_coerces(first, second)))
        return second;
    if (type_coerces(second, first))
        return first;
    if (type_coerces(first, second))
        return second;
    const Type *full = type_is_unsettled(first) ? second : first,
               *empty = full == first ? second : first;
    if (type_is_unsettled(empty) && empty->length == 0 && full->element &&
        !type_holds_dynamic(full))
        return type_dynamic(a, full->element);
    return NULL;
}

static const char *shape_spelling(Arena *a, Shape shape)
{
    const char *sizes = "";
    for (int axis = 0; axis < shape.rank; axis++)
        sizes = arena_format(a, "%s%s%d", sizes, axis ? "," : "", shape.sizes[axis]);
    return arena_format(a, "[%s]", sizes);
}

static const char *tensor_spelling(Arena *a, Shape shape, int version)
{
    int n = shape.sizes[0];
    if (shape.rank == 0)
        return "real";
    if (shape.rank == 1 && n <= 4)
        return arena_format(a, "vec%d", n);
    if (shape.rank == 2 && n <= 4 && shape.sizes[1] == n && version == 2)
        return arena_format(a, "mat%d", n);
    return arena_format(a, "tensor%s", shape_spelling(a, shape));
}

const char *type_spelling(Arena *a, const Type *t, int version)
{
    const char *element = t->element ? type_spelling(a, t->element, version) : NULL;
    if (type_is_unsettled(t))
        return t->element->element ? "a sequence of empty sequences" : "an empty sequence";
    switch (t->kind) {
    case TYPE_ERROR: return "?";
    case TYPE_BOOL: return "bool";
    case TYPE_INT: return "int";
    case TYPE_STRING: return "string";
    case TYPE_TENSOR: return tensor_spelling(a, t->shape, version);
    case TYPE_FIXED: return arena_format(a, version == 1 ? "%s{%d}" : "%s[%d]", element, t->length);
    case TYPE_DYNAMIC: return arena_format(a, version == 1 ? "%s{}" : "%s[]", element);
    case TYPE_IMAGE: return arena_format(a, "image(%d)%s", t->dim, shape_spelling(a, t->shape));
    case TYPE_KERNEL: return arena_format(a, "kernel#%d", t->continuity);
    case TYPE_FIELD:
        if (t->continuity == CONTINUITY_ANY)
            return arena_format(a, "field(%d)%s", t->dim, shape_spelling(a, t->shape));
        return arena_format(a, "field#%d(%d)%s", t->continuity, t->dim,
                            shape_spelling(a, t->shape));
    case TYPE_STRAND: break;
    }
    return t->name;
}
