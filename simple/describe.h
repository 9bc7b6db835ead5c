/* simple/describe.h: a program's tables, as the runtime wants them. */
#ifndef SIMPLE_DESCRIBE_H
#define SIMPLE_DESCRIBE_H

#include "runtime/base/program.h"
#include "simple/ir.h"

/* Numbers the globals and the state, and fills in all but the code: every function pointer is NULL,
 * the reducers' too. The result lives in the program's arena. */
RtProgram *describe_program(Program *p);

/* A reducer's or a stage's place in its table, which is in the order of Program.functions. */
int describe_function_index(const Program *p, const Function *f);

#endif
