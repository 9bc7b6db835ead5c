/* simple/print.h: Simple as text, for --dump and for tests. */
#ifndef SIMPLE_PRINT_H
#define SIMPLE_PRINT_H

#include "simple/ir.h"

/* A value is written `name%id`. Stages are shown once lift/ has recorded them. The program need
 * not be sound, so that what the verifier rejects can be looked at. */
void ir_print(const Program *p, FILE *out);

const char *ir_type_name(ValueType type);

/* A string as the source would spell it, quotes included. */
const char *ir_quote(Arena *a, const char *bytes, int length);

#endif
