/* codegen/library/names.h: the exported names of inputs and outputs. */
#ifndef CODEGEN_LIBRARY_NAMES_H
#define CODEGEN_LIBRARY_NAMES_H

#include "support/table.h"

#include <stdbool.h>

/* Whether a Diderot name is a C identifier as it stands. */
bool name_is_plain(const char *name);

/* `action` and then `name`, with its Greek letters and primes spelt out. If that is in `taken`, it
 * gains `_2`, `_3` and so on. The result is added to `taken`. */
const char *name_claim(Arena *a, Table *taken, const char *action, const char *name);

#endif
