/* driver/complain.h: errors that have no place in the source. */
#ifndef DRIVER_COMPLAIN_H
#define DRIVER_COMPLAIN_H

#include "support/diag.h"

/* Always false, so that a caller can return it. */
bool complain(Compiler *c, const char *format, ...) PRINTF_LIKE(2);

#endif
