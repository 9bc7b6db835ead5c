/* simple/lower/flat.c: values as rows of scalars, and the forms of fields. */
#include "simple/lower/lowering.h"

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
    if (is_in_memory(type))
        return flat_of(l, sequence_filled(l, ir_int(l->program, type_width(type)),
                                          ir_zero(l->program, item_type(type))));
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

Flat flat_select(Lowering *l, Value *test, Flat if_true, Flat if_false)
{
    const Flat chosen = flat_like(l, if_true);
    for (int i = 0; i < chosen.count; i++) {
        Value *a = if_true.leaves[i], *b = if_false.leaves[i];
        chosen.leaves[i] = a == b ? a : EMIT(l, SELECT, test, a, b);
    }
    return chosen;
}

/* ---- Forms ---- */

void key_add(Lowering *l, Key *key, const void *pointer)
{
    LIST_PUSH(l->arena, *key, (uintptr_t)pointer);
}

void key_add_flat(Lowering *l, Key *key, Flat value)
{
    key_add(l, key, value.form);
    for (int i = 0; i < value.count; i++)
        key_add(l, key, value.leaves[i]);
}

void **key_place(Lowering *l, Table *table, const Key *key)
{
    return table_place(l->arena, table, key->items, (size_t)key->count * sizeof *key->items);
}

static const Form *intern(Lowering *l, const Form *form)
{
    Key key = {0};
    key_add(l, &key, form->expr);
    const int numbers[] = {form->kind,   form->kernel, form->nearest,   form->continuity,
                           form->border, form->dim,    form->components};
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
    if (if_true.form == if_false.form && memcmp((void *)if_true.leaves, (void *)if_false.leaves,
                                                (size_t)if_true.count * sizeof(Value *)) == 0)
        return if_true;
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

Value *first_leaf(Lowering *l, Flat whole)
{
    return form_part(l, whole, 0).leaves[0];
}
