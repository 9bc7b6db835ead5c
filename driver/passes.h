/* driver/passes.h: the table of passes, and the order in which they run. */
#ifndef DRIVER_PASSES_H
#define DRIVER_PASSES_H

#include "simple/ir.h"

/* A bit for each pass. */
typedef uint32_t PassSet;

/* Add to `set` the passes in `names`, which has commas between them; `all` is every one. */
bool passes_choose_dumped(Compiler *c, const char *names, PassSet *set);
bool passes_choose_disabled(Compiler *c, const char *names, PassSet *set);

void passes_list(FILE *out);

/* Take a program fresh from lowering through the pipeline, verifying it after each pass. Dumps go
 * to standard output. False if an error was reported. */
bool passes_run(Program *p, PassSet dumped, PassSet disabled);

#endif
