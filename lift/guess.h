/* lift/guess.h: the second half of lift_statics. */
#ifndef LIFT_GUESS_H
#define LIFT_GUESS_H

#include "simple/ir.h"

/* Sets ProbeInfo.guess from the headers of the files that the program would load by default, and
 * lists every file that it looks for in Compiler.headers_read. It changes nothing else. */
void guess_sample_types(Program *p);

#endif
