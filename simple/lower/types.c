/* simple/lower/types.c: what the source's types mean for leaves, and for the runtime. */
#include "simple/lower/lowering.h"

/* Choosing among fewer costs little more than handling the one that is chosen. */
enum { FEWEST_PARTS = 5 };

bool is_in_memory(const Type *type)
{
    if (type_width(type) <= WIDEST_IN_LEAVES)
        return false;
    int parts = 1;
    const Type *part = type;
    for (; part->kind == TYPE_FIXED; part = part->element)
        parts *= part->length;
    return parts >= FEWEST_PARTS && leaf_type(part) <= TY_REAL;
}

int leaf_count(const Type *type)
{
    return is_in_memory(type) ? 1 : type_width(type);
}

ValueType item_type(const Type *type)
{
    return leaf_type(type_innermost(type));
}

ValueType leaf_type(const Type *type)
{
    switch (type->kind) {
    case TYPE_BOOL: return TY_BOOL;
    case TYPE_INT: return TY_INT;
    case TYPE_STRING: return TY_STRING;
    case TYPE_STRAND: return TY_STRAND;
    case TYPE_IMAGE: return TY_IMAGE;
    case TYPE_FIXED:
        return is_in_memory(type) ? type_of_sequence(item_type(type)) : leaf_type(type->element);
    case TYPE_DYNAMIC: return type_of_sequence(item_type(type));
    default: return TY_REAL;
    }
}

const char *leaf_name(Lowering *l, const Variable *variable, int index)
{
    const char *name = variable->name;
    const Type *type = variable->type;
    for (; type->kind == TYPE_FIXED && !is_in_memory(type); type = type->element) {
        const int width = type_width(type->element);
        name = arena_format(l->arena, "%s[%d]", name, index / width);
        index %= width;
    }
    if (type->kind != TYPE_TENSOR || l->tables[variable->id])
        return name;
    int stride = shape_count(type->shape);
    for (int axis = 0; axis < type->shape.rank; axis++) {
        stride /= type->shape.sizes[axis];
        name = arena_format(l->arena, "%s%c%d%s", name, axis ? ',' : '[', index / stride,
                            axis + 1 == type->shape.rank ? "]" : "");
        index %= stride;
    }
    return name;
}

const RtType *runtime_type(Lowering *l, const Type *type)
{
    RtType *rt = NEW(l->arena, RtType);
    rt->spelling = type_spelling(l->arena, type, l->ast->version);
    rt->in_memory = is_in_memory(type);
    rt->dynamic = type->kind == TYPE_DYNAMIC;
    if (rt->dynamic)
        type = type->element;
    const bool image = type->kind == TYPE_IMAGE;
    rt->image_dim = image ? type->dim : 0;
    rt->item = image ? TY_REAL : item_type(type);
    rt->size_name = type->size_name;
    rt->size_value = type->size_value;
    rt->width = image ? shape_count(type->shape) : type_width(type);
    LIST(int) lengths = {0};
    for (; type->kind == TYPE_FIXED; type = type->element)
        LIST_PUSH(l->arena, lengths, type->length);
    rt->depth = lengths.count;
    rt->lengths = lengths.items;
    rt->rank = type->shape.rank;
    rt->shape = type->shape.sizes;
    return rt;
}

RtType output_type(Lowering *l, const Variable *variable)
{
    RtType type = *runtime_type(l, variable->type);
    type.in_memory |= l->tables[variable->id];
    return type;
}
