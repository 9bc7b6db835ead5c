/* runtime/command/command.h: the state of one run of an executable, which this folder shares. */
#ifndef RUNTIME_COMMAND_COMMAND_H
#define RUNTIME_COMMAND_COMMAND_H

#include "runtime/world.h"

#include <stdio.h>

#define COMMAND_PRINTF __attribute__((format(printf, 2, 3)))

/* What the command line gave to an input. Both are NULL if it gave nothing. */
typedef struct {
    RtCell *cells;
    const char *path;
} GivenInput;

typedef struct {
    bool is_given;
    SampleType type;
} StoredType;

/* What it gave to an output; NULL for the default. */
typedef struct {
    const char *path, *snapshot_prefix;
    StoredType type;
    Spool *spool; /* if its file was begun before the run */
} GivenOutput;

typedef enum { GOAL_RUN, GOAL_USAGE, GOAL_HELP, GOAL_LIST_DEVICES } Goal;

typedef struct {
    const RtProgram *program;
    RtWorld *world;
    const char *name; /* of the executable */
    bool leader;      /* under MPI, only one process prints and writes */
    struct Allocation *allocations;

    Goal goal;
    GivenInput *inputs;
    GivenOutput *outputs;
    int64_t limit, snapshot_period, workers, max_turns;
    bool verbose, timing;
    const char *print_path, *device;
    OutputStyle style;
    StoredType type; /* of the outputs that have none of their own */

    FileList files_read;
    OutputBatch batch;       /* the files that appear at the end */
    OutputArray *attributes; /* room for one of each output */
} Command;

/* Zeroed memory that lasts until command_end. If there is none, the run ends with a message. */
void *command_alloc(Command *cmd, size_t count, size_t size) __attribute__((returns_nonnull));
char *command_format(Command *cmd, const char *format, ...) COMMAND_PRINTF;

/* One line on standard error. command_error gives false, so that a caller can return it. */
bool command_error(Command *cmd, const char *format, ...) COMMAND_PRINTF;
void command_warning(Command *cmd, const char *format, ...) COMMAND_PRINTF;
void command_verbose(Command *cmd, const char *format, ...) COMMAND_PRINTF;

/* Print what the report holds, and clear it. False if it held an error. */
bool command_show_report(Command *cmd, FileReport *report);

/* Print the world's warnings and errors. */
void command_show_messages(Command *cmd);

/* Destroy the world and free everything. Gives the exit status. */
int command_end(Command *cmd, bool succeeded);

#endif
