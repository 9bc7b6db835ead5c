/* Fuzzes the scanner, the parser and the type checker. Seed it with any folder of programs. */
#include "frontend/frontend.h"
#include "support/diag.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool accepts(Compiler *c, const char *text, size_t length)
{
    if (setjmp(*c->give_up))
        return false;
    AstProgram *program = source_set(c, "fuzz.diderot", text, length) ? frontend_parse(c) : NULL;
    return program && frontend_check(c, program);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    jmp_buf give_up;
    Compiler c = {.messages = fopen("/dev/null", "w"), .give_up = &give_up};
    /* A program is refused exactly when an error was reported. */
    if (accepts(&c, (const char *)data, size) != (c.error_count == 0))
        abort();
    diag_print(&c);
    fclose(c.messages);
    arena_free(&c.arena);
    return 0;
}
