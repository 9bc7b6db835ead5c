/* simple/lower/print.c: `print`, as scalars with the brackets and commas between them. */
#include "simple/lower/lowering.h"

typedef struct {
    Lowering *l;
    Values pending; /* the operands of the next PRINT */
} Printer;

static void print_value(Printer *out, const Type *type, Flat value);

static void put(Printer *out, Value *v)
{
    LIST_PUSH(out->l->arena, out->pending, v);
}

static Value *text(Printer *out, const char *characters)
{
    return ir_string(out->l->program, characters, (int)strlen(characters));
}

static void flush(Printer *out)
{
    if (out->pending.count)
        ir_emit(&out->l->b, OP_PRINT, out->pending.count, out->pending.items);
    out->l->work += out->pending.count;
    out->pending.count = 0;
}

static void print_tensor(Printer *out, const Shape *shape, int axis, Flat t)
{
    if (axis == shape->rank) {
        put(out, t.leaves[0]);
        return;
    }
    const int width = t.count / shape->sizes[axis];
    for (int i = 0; i < shape->sizes[axis]; i++) {
        put(out, text(out, i ? "," : "["));
        print_tensor(out, shape, axis + 1, flat_range(t, i * width, width));
    }
    put(out, text(out, "]"));
}

static void print_fixed(Printer *out, const Type *type, Flat sequence)
{
    for (int i = 0; i < type->length; i++) {
        if (i)
            put(out, text(out, ","));
        Value *index = ir_int(out->l->program, i);
        print_value(out, type->element, sequence_element(out->l, type, sequence, index));
    }
}

static void print_items(Printer *out, const Type *type, Flat sequence)
{
    Lowering *l = out->l;
    flush(out);
    Value *zero = ir_int(l->program, 0);
    const Loop loop = loop_below(l, sequence_length(l, type, sequence));
    put(out, EMIT(l, SELECT, EMIT(l, EQUAL, loop.counter, zero), text(out, ""), text(out, ",")));
    print_value(out, type->element, sequence_element(l, type, sequence, loop.counter));
    flush(out);
    loop_close(l, &loop);
}

static void print_value(Printer *out, const Type *type, Flat value)
{
    if (type->kind != TYPE_FIXED && type->kind != TYPE_DYNAMIC) {
        print_tensor(out, &type->shape, 0, value);
        return;
    }
    put(out, text(out, "{"));
    if (!has_items(type))
        print_fixed(out, type, value);
    else
        print_items(out, type, value);
    put(out, text(out, "}"));
}

void lower_print(Lowering *l, Exprs args)
{
    /* All of them first: one may call a function that prints. */
    const Flats values = lower_exprs(l, args);
    if (l->testing)
        return;
    l->prints++;
    Printer out = {.l = l};
    for (int i = 0; i < args.count; i++)
        print_value(&out, args.items[i]->type, values.items[i]);
    flush(&out);
}
