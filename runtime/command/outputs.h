/* runtime/command/outputs.h: naming, checking and writing a run's output files and snapshots.
 * Every process calls these, and only the leader touches a file. False means an error. */
#ifndef RUNTIME_COMMAND_OUTPUTS_H
#define RUNTIME_COMMAND_OUTPUTS_H

#include "runtime/command/command.h"

/* Before anything is loaded: each path can be written, and no two are the same file. */
bool outputs_check_paths(Command *cmd);

/* Once the globals are known: each array suits its format, and --like; and no path is that of a
 * file that was read. */
bool outputs_check_arrays(Command *cmd);

bool outputs_use_stdout(const Command *cmd);

/* Once the strands are counted: has large outputs written as they are made, where that can be. */
void outputs_begin(Command *cmd);

/* All of the files appear, or none does. */
bool outputs_write(Command *cmd);
bool outputs_write_snapshot(Command *cmd);

#endif
