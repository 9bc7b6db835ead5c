/* eval/eval.h: the evaluator of Simple, as the rest of the compiler uses it.
 *
 * Folding, compile-time evaluation and the interpreter share one definition of each primitive, so
 * the time at which a value is computed never changes it. */
#ifndef EVAL_EVAL_H
#define EVAL_EVAL_H

#include "simple/ir.h"

/* The constant that a one-result primitive gives when its operands are all constants. NULL if they
 * are not, if it needs a running program, or if no constant can hold the result. */
Value *eval_fold(Program *p, const Inst *inst);

/* Runs the program a strand at a time, as its executable would run with this command line, and
 * gives the exit status. It takes any verified Simple whose probes have not been expanded. */
int eval_run(Program *p, int argc, char **argv);

#endif
