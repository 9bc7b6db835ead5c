/* runtime/command/process.h: the signals and standard files of an executable's process. */
#ifndef RUNTIME_COMMAND_PROCESS_H
#define RUNTIME_COMMAND_PROCESS_H

/* After this a closed pipe, a closed standard file or a limit on file sizes is a failed write like
 * any other, and an instruction that the CPU lacks is a message. Ctrl-C still ends the process at
 * once, which is safe because an output has no name until it is whole. The run is counted on its
 * meter, if it has one. */
void process_prepare(void);

#endif
