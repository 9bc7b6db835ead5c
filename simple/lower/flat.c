/* simple/lower/flat.c: values as rows of scalars, the forms of fields, and the limits on both. */
#include "simple/lower/lowering.h"

enum {
    DEPTH_LIMIT = 3 * LIMIT_CALL_DEPTH, /* a level of the source may take a few steps here */
    WORK_LIMIT = 5 * LIMIT_EXPANSION,   /* for what takes time and yet makes no values */
};

int lowering_size(const Lowering *l)
{
    return l->work + l->program->value_count;
}

void lowering_check_size(Lowering *l)
{
    if (l->program->value_count > LIMIT_EXPANSION || l->work > WORK_LIMIT)
        diag_fatal(l->compiler, l->b.at, "limit",
                   "the program is too large: with its fields, functions and tensors written out, "
                   "it passes the limit of %d operations here",
                   LIMIT_EXPANSION);
}

void lowering_enter(Lowering *l)
{
    l->work++;
    lowering_check_size(l);
    if (++l->depth > DEPTH_LIMIT)
        diag_fatal(l->compiler, l->b.at, "limit",
                   "fields and functions are built on one another more than %d deep here",
                   DEPTH_LIMIT);
}

void lowering_leave(Lowering *l)
{
    l->depth--;
}

/* ---- Rows of leaves ---- */

Flat flat_new(Lowering *l, int count)
{
    l->work += count;
    lowering_check_size(l);
    return (Flat){NULL, count, NEW_ARRAY(l->arena, Value *, (size_t)count)};
}

Flat flat_like(Lowering *l, Flat model)
{
    Flat copy = flat_new(l, model.count);
    copy.form = model.form;
    return copy;
}

Flat flat_filled(Lowering *l, int count, Value *leaf)
{
    const Flat flat = flat_new(l, count);
    for (int i = 0; i < count; i++)
        flat.leaves[i] = leaf;
    return flat;
}

Flat flat_of(Lowering *l, Value *leaf)
{
    return flat_filled(l, 1, leaf);
}

Flat flat_zero(Lowering *l, const Type *type)
{
    return flat_filled(l, type_width(type), ir_zero(l->program, leaf_type(type)));
}

Flat flat_range(Flat whole, int first, int count)
{
    return (Flat){NULL, count, whole.leaves + first};
}

Flat flat_join(Lowering *l, int count, const Flat *parts)
{
    int total = 0;
    for (int i = 0; i < count; i++)
        total += parts[i].count;
    const Flat whole = flat_new(l, total);
    for (int i = 0, next = 0; i < count; i++)
        for (int k = 0; k < parts[i].count; k++)
            whole.leaves[next++] = parts[i].leaves[k];
    return whole;
}

/* ---- Forms ---- */

void key_add(Lowering *l, Key *key, const void *pointer)
{
    LIST_PUSH(l->arena, *key, (uintptr_t)pointer);
}

void **key_place(Lowering *l, Table *table, const Key *key)
{
    return table_place(l->arena, table, key->items, (size_t)key->count * sizeof *key->items);
}

static const Form *intern(Lowering *l, const Form *form)
{
    Key key = {0};
    key_add(l, &key, form->expr);
    const int numbers[] = {form->kind, form->kernel, form->border, form->dim, form->components};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        LIST_PUSH(l->arena, key, (uintptr_t)numbers[i]);
    FOR_EACH (part, form->parts) {
        key_add(l, &key, part.form);
        LIST_PUSH(l->arena, key, (uintptr_t)part.count);
        for (int i = 0; i < part.count; i++)
            LIST_PUSH(l->arena, key, (uintptr_t)part.slots[i]);
    }
    void **place = key_place(l, &l->forms, &key);
    if (!*place)
        *place = arena_copy(l->arena, form, 1, sizeof *form);
    return *place;
}

Flat form_make(Lowering *l, Form head, int count, const Flat *parts)
{
    Flat whole = flat_join(l, count, parts);
    whole.count = 0;
    Table slot_of = {0};
    for (int i = 0; i < count; i++) {
        int *slots = NEW_ARRAY(l->arena, int, (size_t)parts[i].count);
        for (int k = 0; k < parts[i].count; k++) {
            Value *leaf = parts[i].leaves[k];
            void **first = value_place(l->arena, &slot_of, leaf);
            slots[k] = *first ? *(int *)*first : whole.count++;
            *first = &slots[k];
            whole.leaves[slots[k]] = leaf;
        }
        LIST_PUSH(l->arena, head.parts, (FormPart){parts[i].form, parts[i].count, slots});
    }
    whole.form = intern(l, &head);
    return whole;
}

Flat form_choice(Lowering *l, Value *test, Flat if_true, Flat if_false)
{
    const Flat parts[] = {flat_of(l, test), if_true, if_false};
    return form_make(l, (Form){.kind = FORM_CHOICE}, 3, parts);
}

Flat form_part(Lowering *l, Flat whole, int index)
{
    const FormPart *part = &whole.form->parts.items[index];
    Flat flat = flat_new(l, part->count);
    flat.form = part->form;
    for (int i = 0; i < part->count; i++)
        flat.leaves[i] = whole.leaves[part->slots[i]];
    return flat;
}

/* ---- Types and names ---- */

ValueType leaf_type(const Type *type)
{
    switch (type->kind) {
    case TYPE_BOOL: return TY_BOOL;
    case TYPE_INT: return TY_INT;
    case TYPE_STRING: return TY_STRING;
    case TYPE_STRAND: return TY_STRAND;
    case TYPE_IMAGE: return TY_IMAGE;
    case TYPE_FIXED: return leaf_type(type->element);
    case TYPE_DYNAMIC: return type_of_sequence(leaf_type(type->element));
    default: return TY_REAL;
    }
}

const char *leaf_name(Lowering *l, const Variable *variable, int index)
{
    const char *name = variable->name;
    const Type *type = variable->type;
    for (; type->kind == TYPE_FIXED; type = type->element) {
        const int width = type_width(type->element);
        name = arena_format(l->arena, "%s[%d]", name, index / width);
        index %= width;
    }
    if (type->kind != TYPE_TENSOR)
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
    rt->dynamic = type->kind == TYPE_DYNAMIC;
    if (rt->dynamic)
        type = type->element;
    const bool image = type->kind == TYPE_IMAGE;
    rt->image_dim = image ? type->dim : 0;
    rt->item = image ? TY_REAL : leaf_type(type);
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
