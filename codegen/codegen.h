/* codegen/codegen.h: write a program as C.
 * Needs: verified Simple. Every optimisation is optional.
 * Gives: one translation unit that includes only the runtime's installed headers. For an
 *        executable it has a `main`. */
#ifndef CODEGEN_CODEGEN_H
#define CODEGEN_CODEGEN_H

#include "simple/ir.h"

/* The last pass: turns the probes of strand code into fetches and arithmetic, shared among a value
 * and its derivatives. The evaluator cannot run what this leaves. */
void codegen_expand_probes(Program *p);

void codegen_write_c(Program *p, FILE *out);

#endif
