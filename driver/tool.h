/* driver/tool.h: running the C compiler, or any program of the toolchain. There is no shell. */
#ifndef DRIVER_TOOL_H
#define DRIVER_TOOL_H

#include "support/compiler.h"

typedef LIST(char *) Words;

/* The file that a command's name leads to, through PATH and links; "" if there is none. */
const char *tool_locate(Arena *a, const char *name);

/* Run them side by side to their ends, or report why one failed. They get no standard input or
 * output, as those belong to the program that --run will start. An interrupt is passed on to them,
 * and then takes effect here as soon as the caller is not holding it off. */
bool tool_run(Compiler *c, const Words *commands, int count, bool verbose);

#endif
