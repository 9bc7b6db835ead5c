/* simple/verify.h: the rules of Simple, checked after every pass in time linear in the program. */
#ifndef SIMPLE_VERIFY_H
#define SIMPLE_VERIFY_H

#include "simple/ir.h"

/* NULL if the program is sound; otherwise the first fault, with values named as ir_print does. */
const char *ir_verify(Program *p);

#endif
