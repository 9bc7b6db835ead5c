/* support/compiler.h: the one state object of a compilation. */
#ifndef SUPPORT_COMPILER_H
#define SUPPORT_COMPILER_H

#include "support/arena.h"
#include "support/list.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>

/* Byte offsets into the source text; `end` is exclusive. */
typedef struct {
    int start, end;
} Span;

typedef struct {
    const char *path; /* as the user wrote it */
    const char *text; /* followed by a NUL */
    int length;
    LIST(int) line_starts; /* filled when first needed */
} Source;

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
    const char *name_space;
    LIST(FixedValue) fixed;    /* each name once */
    LIST(FixedValue) expected; /* what --run gives to image and string inputs; only a guess */
    LIST(FixedValue) guesses;  /* each --guess: an image input, and the name of a sample type */
} Settings;

/* The headings of --explain. */
typedef enum {
    TOPIC_STATIC,
    TOPIC_GUESS,
    TOPIC_BEFORE_LOAD,
    TOPIC_AFTER_LOAD,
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
    Source source;
    Settings settings;
    FILE *messages; /* where diagnostics go */
    int error_count, warning_count;
    Span last_diagnostic; /* a note about the same place does not quote the source again */
    bool muted;           /* it was one too many to print, and so are its notes */
    LIST(Remark) remarks;
    LIST(const char *) headers_read; /* files opened, or sought, for a guess at compile time */
    jmp_buf *give_up;                /* where diag_fatal lands */
} Compiler;

#endif
