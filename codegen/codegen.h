/* codegen/codegen.h: write a program as C.
 * Needs: verified Simple. Every optimisation is optional.
 * Gives: one translation unit that includes only the runtime's installed headers. For an
 *        executable it has a `main`. A function's head is one line, and only the braces round its
 *        body are alone on theirs. All that is not static follows the last function that is. */
#ifndef CODEGEN_CODEGEN_H
#define CODEGEN_CODEGEN_H

#include "simple/ir.h"

/* In each outlined stage, has the reads that move with the grid use codegen/patches.h. */
void codegen_make_patches(Program *p);

/* The last pass: turns the probes of strand code into fetches and arithmetic, shared among a value
 * and its derivatives. The evaluator cannot run what this leaves. A program that cannot run on an
 * OpenCL device has its target changed first, with a warning. */
void codegen_expand_probes(Program *p);

/* Gives the OpenCL C that the C carries, or NULL if the strands run on the CPU. */
const char *codegen_write_c(Program *p, FILE *out);

#endif
