/* support/diag.h: errors, warnings and the remarks that --explain prints. All are kept as records
 * in the Compiler, and printed afterwards. */
#ifndef SUPPORT_DIAG_H
#define SUPPORT_DIAG_H

#include "support/source.h"

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* The place of a diagnostic about the program's file as a whole. */
#define NOWHERE ((Span){-1, -1})

/* `name` is the diagnostic's stable name, which docs/errors.md explains. */
void diag_error(Compiler *c, Span at, const char *name, const char *format, ...) PRINTF_LIKE(4);
void diag_warning(Compiler *c, Span at, const char *name, const char *format, ...) PRINTF_LIKE(4);

/* An error about one of the sources as a whole. */
void diag_refuse_source(Compiler *c, const Source *source, const char *name, const char *format,
                        ...) PRINTF_LIKE(4);

/* A hint at the cure, under the diagnostic just given. */
void diag_note(Compiler *c, Span at, const char *format, ...) PRINTF_LIKE(3);

/* An error that nothing can follow, such as a limit passed: jumps to `c->give_up`. */
_Noreturn void diag_fatal(Compiler *c, Span at, const char *name, const char *format, ...)
    PRINTF_LIKE(4);

/* Takes back the errors of this name, with their notes. Nothing may have been printed. */
void diag_withdraw(Compiler *c, const char *name);

/* How much has been reported, so that all that follows can be taken back. */
typedef struct {
    int diagnostics, errors, warnings;
} DiagMark;
DiagMark diag_mark(const Compiler *c);
void diag_rewind(Compiler *c, DiagMark mark);

/* Record, in the programmer's own names, something that a pass did or could not do. */
void diag_remark(Compiler *c, Topic topic, Span at, const char *format, ...) PRINTF_LIKE(4);

/* diag_print.c: "error", "warning", "note" or "hint". */
const char *severity_name(Severity severity);

/* Writes the diagnostics that have not yet been printed to `c->messages`. */
void diag_print(Compiler *c);

#endif
