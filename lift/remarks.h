/* lift/remarks.h: telling --explain about staging, in the programmer's terms. One variable is many
 * values, so a remark may be made many times; --explain prints it once. */
#ifndef LIFT_REMARKS_H
#define LIFT_REMARKS_H

#include "eval/machine.h"
#include "support/diag.h"

/* The variable that a scalar is part of: "dir" for "dir[1]". NULL for a name that the
 * compiler made up, which has a space in it. */
const char *variable_name(Program *p, const char *name);

/* A known value as the programmer would write it, shortened if it is long. */
const char *datum_text(Program *p, ValueType type, Datum datum);

/* Says that a value is now computed `when`. One with no name is mentioned only if it is `final`:
 * the code that it left behind uses it. */
void remark_moved(Program *p, const Value *v, bool final, const char *when);

#endif
