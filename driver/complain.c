#include "driver/complain.h"

#include "support/diag.h"

bool complain(Compiler *c, const char *format, ...)
{
    diag_print(c);
    va_list args;
    va_start(args, format);
    fprintf(c->messages, "diderotc: error: %s\n", arena_vformat(&c->arena, format, args));
    va_end(args);
    c->error_count++;
    return false;
}
