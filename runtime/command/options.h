/* runtime/command/options.h: the options that a program has, and who gets each spelling. */
#ifndef RUNTIME_COMMAND_OPTIONS_H
#define RUNTIME_COMMAND_OPTIONS_H

#include "runtime/command/command.h"

#define STORED_TYPES "uint8, int8, uint16, int16, uint32, int32, float or double"

typedef enum {
    FOR_INPUT,
    FOR_OUTPUT,
    FOR_TYPE,
    FOR_SPACE,
    FOR_RANGE,
    FOR_LIKE,
    FOR_SNAPSHOT,
    FOR_SNAPSHOT_PREFIX,
    FOR_LIMIT,
    FOR_WORKERS,
    FOR_DEVICE,
    FOR_LIST_DEVICES,
    FOR_MAX_TURNS,
    FOR_PRINT,
    FOR_VERBOSE,
    FOR_TIMING,
    FOR_HELP,
} Purpose;

typedef struct {
    Purpose purpose;
    const char *one_dash,
        *two_dashes; /* either may be NULL; the first is the shorter, and may have two too */
    int value_count;
    const char *values, *description; /* for the usage and the help */
    int index;                        /* of the input or output; -1 for a --type for all */
} Option;

/* The inputs' options come first, in the inputs' order. No two options share a spelling. */
typedef struct {
    Option *items;
    int count;
} OptionTable;

OptionTable option_table(Command *cmd);

/* The option spelt so, dashes included; or NULL. */
const Option *option_find(const OptionTable *table, const char *spelling);

/* The help describes all of `--type-X` in one line. */
static inline bool option_is_listed(const Option *option)
{
    return option->purpose != FOR_TYPE || option->index < 0;
}

static inline const char *option_name(const Option *option)
{
    return option->one_dash ? option->one_dash : option->two_dashes;
}

/* Whether a standard option keeps -NAME, so that an input of that name needs two dashes. */
bool option_outranks_input(const char *name, bool snapshots, bool parallel_spelt_out);

#endif
