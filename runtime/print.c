/* runtime/print.c: turning values into text, and handing text to the world's printer. */
#include "runtime/state.h"

#include <inttypes.h>
#include <stdio.h>

static int format_real(const RtWorld *world, char *digits, size_t room, RtCell value)
{
    /* A library's client may have chosen a decimal comma. */
    locale_t previous = uselocale(world->c_locale);
    int length = world->program->use_double ? snprintf(digits, room, "%.17g", value.f64)
                                            : snprintf(digits, room, "%.9g", (double)value.f32);
    uselocale(previous);
    return length;
}

void format_value(Worker *w, Bytes *text, ValueType type, RtCell value)
{
    if (type == TY_STRING) {
        if (value.sequence)
            worker_append(w, text, value.sequence->items, (size_t)value.sequence->length);
        return;
    }
    char digits[32];
    int length;
    if (type == TY_BOOL)
        length = snprintf(digits, sizeof digits, "%s", value.flag ? "true" : "false");
    else if (type == TY_INT)
        length = snprintf(digits, sizeof digits, "%" PRId64, cell_int(w->public.program, value));
    else
        length = format_real(w->world, digits, sizeof digits, value);
    worker_append(w, text, digits, (size_t)length);
}

void world_deliver(RtWorld *world, Bytes *text)
{
    size_t length = text->size;
    text->size = 0;
    if (length == 0 || !world->printer || !world->leader || world->halt == HALT_CANNOT_PRINT)
        return;
    ((char *)text->data)[length] = '\0';
    if (!world->printer(world->printer_data, text->data, length))
        world_halt(world, HALT_CANNOT_PRINT);
}
