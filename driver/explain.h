/* driver/explain.h: what --explain prints. */
#ifndef DRIVER_EXPLAIN_H
#define DRIVER_EXPLAIN_H

#include "support/compiler.h"

/* The passes' remarks under their headings, in the order of the source, each once. */
void explain_print(Compiler *c, FILE *out);

#endif
