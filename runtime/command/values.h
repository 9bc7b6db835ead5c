/* runtime/command/values.h: values as they are spelt on a command line. An executable never calls
 * setlocale, so the decimal mark is always a point. */
#ifndef RUNTIME_COMMAND_VALUES_H
#define RUNTIME_COMMAND_VALUES_H

#include "runtime/command/command.h"

/* These report a word that will not do, as the value of `option`. Junk after a number is only
 * a warning, because scripts written for the Chicago compiler may rely on it. */
bool value_read_integer(Command *cmd, const char *option, const char *word, int64_t least,
                        int64_t most, int64_t *value);
bool value_read_real(Command *cmd, const char *option, const char *word, double *value);

/* A bool, int, real or string, in the program's precision. */
bool value_read(Command *cmd, const char *option, const char *word, ValueType type, RtCell *cell);

/* The shortest spelling that reads back as the same value. A string is in quotes. */
void value_print(const RtProgram *program, ValueType type, RtCell cell, FILE *out);

#endif
