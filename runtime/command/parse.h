/* runtime/command/parse.h: reading a program's command line into its Command. No file is touched.
 * getopt cannot do this: an option takes several values, which may begin with a dash. */
#ifndef RUNTIME_COMMAND_PARSE_H
#define RUNTIME_COMMAND_PARSE_H

#include "runtime/command/options.h"

/* False if an error was reported. */
bool command_parse(Command *cmd, const OptionTable *table, int argc, char **argv);

#endif
