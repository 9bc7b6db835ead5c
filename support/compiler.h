/* support/compiler.h: the one state object of a compilation. */
#ifndef SUPPORT_COMPILER_H
#define SUPPORT_COMPILER_H

#include "support/arena.h"
#include "support/list.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>

/* Byte offsets, which are numbered on through all the sources; `end` is exclusive. */
typedef struct {
    int start, end;
} Span;

/* The program's file, a module, or a value on the command line. */
typedef struct {
    const char *path; /* as the user wrote it, or as the search for a module found it */
    const char *text; /* followed by a NUL */
    int length;
    int start;             /* the offset of its first byte */
    int first_line;        /* lines too are numbered on, so that one int places a run-time error */
    LIST(int) line_starts; /* offsets */
    LIST(Span) comments;   /* in order; the scanner fills it */
} Source;

/* What an editor holds for a file, which is read in its place. */
typedef struct {
    const char *path, *text;
    size_t length;
} Draft;

/* A note or a hint belongs to the error or warning before it. A hint is about the same place. */
typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE, SEVERITY_HINT } Severity;

typedef struct {
    Severity severity;
    const Source *source;
    Span at;          /* NOWHERE for the source as a whole */
    const char *name; /* of an error or a warning */
    const char *text;
} Diagnostic;

typedef enum {
    TARGET_PARALLEL,
    TARGET_SEQUENTIAL,
    TARGET_OPENCL,
    TARGET_MPI,
    TARGET_INTERPRETER
} Target;

/* A name, and the text that the command line gives for it, as in --CNAME=VALUE. */
typedef struct {
    const char *name, *value;
} FixedValue;

/* The options that change what is generated. */
typedef struct {
    Target target;
    bool parallel_spelt_out; /* --target=parallel was given, so -n means the workers */
    bool use_double, long_int;
    bool snapshot, force_steps, debug;
    bool library;
    bool may_be_module; /* the file is only checked, so it need not be a program */
    bool for_editor;    /* go on past errors, and note what each name and expression means */
    const char *name_space;
    LIST(const char *) module_folders; /* each -I */
    const char *library_folder;        /* or NULL */
    LIST(FixedValue) fixed;            /* each name once */
    LIST(FixedValue) expected;         /* what --run seems to give to inputs */
    LIST(FixedValue) guesses; /* each --guess: an image input, and the name of a sample type */
} Settings;

/* The headings of --explain. */
typedef enum {
    TOPIC_STATIC,
    TOPIC_GUESS,
    TOPIC_BEFORE_LOAD,
    TOPIC_AFTER_LOAD,
    TOPIC_STAGES,
    TOPIC_HOISTED,
    TOPIC_CHECKS,
    TOPIC_BRANCHES,
    TOPIC_PROBES,
    TOPIC_SKIPPING,
    TOPIC_SEQUENCES,
    TOPIC_LANES,
    TOPIC_COUNT
} Topic;

typedef struct {
    Topic topic;
    Span at;
    const char *text;
} Remark;

typedef struct {
    Arena arena;
    Source source;          /* the program's own */
    LIST(Source *) sources; /* that, and then the others, in the order of their offsets */
    LIST(Draft) drafts;
    Settings settings;
    FILE *messages; /* where diagnostics are printed */
    LIST(Diagnostic) diagnostics;
    int printed; /* how many of them have been */
    int error_count, warning_count;
    Span last_diagnostic; /* the place of the latest error or warning */
    bool muted;           /* it was one too many to keep, and so are its notes */
    LIST(Remark) remarks;
    LIST(const char *) headers_read;   /* files opened, or sought, for a guess at compile time */
    LIST(const char *) modules_sought; /* every path that the search for modules tried */
    jmp_buf *give_up;                  /* where diag_fatal lands */
} Compiler;

#endif
