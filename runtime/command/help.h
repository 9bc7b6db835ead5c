/* runtime/command/help.h: what a program says about its own options. */
#ifndef RUNTIME_COMMAND_HELP_H
#define RUNTIME_COMMAND_HELP_H

#include "runtime/command/options.h"

void help_print_usage(Command *cmd, const OptionTable *table, FILE *out);

/* The usage, and each option's type, description and default. No input may have been set. */
void help_print(Command *cmd, const OptionTable *table, FILE *out);

#endif
