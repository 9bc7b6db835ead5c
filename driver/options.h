/* driver/options.h: diderotc's command line. */
#ifndef DRIVER_OPTIONS_H
#define DRIVER_OPTIONS_H

#include "driver/passes.h"

/* In rising order of precedence: `--exec --check` only checks. */
typedef enum {
    ACTION_LIBRARY,
    ACTION_EXEC,
    ACTION_RUN,
    ACTION_CHECK,
    ACTION_EDITOR,
    ACTION_SIZES,
    ACTION_IMPORTS,
    ACTION_DOC,
    ACTION_INFO,
    ACTION_LIST_PASSES,
    ACTION_ABOUT,
    ACTION_VERSION,
    ACTION_USAGE,
    ACTION_FULL_USAGE,
} Action;

/* What is not already in the Compiler's Settings. */
typedef struct {
    Action action;
    const char *source;
    const char *output; /* the executable, or the stem of the library's files */
    bool output_named;  /* by -o */
    const char *march;
    char *const *argv;
    bool explain, emit_c, verbose, json, static_library, cached, from_stdin;
    PassSet dumped, disabled;
    LIST(char *)
    program_words; /* for --run and --sizes: the program's argv, with a NULL after them */
} Options;

/* Fill in `o` and `c->settings`, or report what is wrong. */
bool options_parse(Compiler *c, Options *o, int argc, char **argv);

void options_print_usage(bool full, FILE *out);

/* What the command line after `--run FILE` seems to give to an input; or NULL. */
const char *options_program_value(const Options *o, const char *input);

#endif
