#include "support/diag.h"

#include "support/limits.h"

static void record(Compiler *c, Severity severity, Span at, const char *name, const char *text)
{
    LIST_PUSH(&c->arena, c->diagnostics,
              (Diagnostic){severity, source_at(c, at.start), at, name, text});
}

static void diagnose(Compiler *c, Severity severity, Span at, const char *name, const char *format,
                     va_list args)
{
    const int count = severity == SEVERITY_ERROR ? ++c->error_count : ++c->warning_count;
    c->last_diagnostic = at;
    c->muted = count > LIMIT_MESSAGES;
    if (!c->muted)
        record(c, severity, at, name, arena_vformat(&c->arena, format, args));
    else if (count == LIMIT_MESSAGES + 1)
        record(c, SEVERITY_NOTE, NOWHERE, NULL,
               severity == SEVERITY_ERROR ? "further errors are not shown"
                                          : "further warnings are not shown");
}

void diag_error(Compiler *c, Span at, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    diagnose(c, SEVERITY_ERROR, at, name, format, args);
    va_end(args);
}

void diag_warning(Compiler *c, Span at, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    diagnose(c, SEVERITY_WARNING, at, name, format, args);
    va_end(args);
}

void diag_refuse_source(Compiler *c, const Source *source, const char *name, const char *format,
                        ...)
{
    va_list args;
    va_start(args, format);
    diagnose(c, SEVERITY_ERROR, NOWHERE, name, format, args);
    va_end(args);
    if (!c->muted)
        c->diagnostics.items[c->diagnostics.count - 1].source = source;
}

void diag_note(Compiler *c, Span at, const char *format, ...)
{
    if (c->muted)
        return;
    va_list args;
    va_start(args, format);
    const char *text = arena_vformat(&c->arena, format, args);
    va_end(args);
    const bool same = at.start == c->last_diagnostic.start && at.end == c->last_diagnostic.end;
    record(c, same ? SEVERITY_HINT : SEVERITY_NOTE, at, NULL, text);
}

void diag_fatal(Compiler *c, Span at, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    diagnose(c, SEVERITY_ERROR, at, name, format, args);
    va_end(args);
    longjmp(*c->give_up, 1);
}

void diag_withdraw(Compiler *c, const char *name)
{
    int kept = 0;
    bool withdrawn = false;
    FOR_EACH (d, c->diagnostics) {
        if (d.name) {
            withdrawn = d.severity == SEVERITY_ERROR && strcmp(d.name, name) == 0;
            c->error_count -= withdrawn;
        }
        if (!withdrawn)
            c->diagnostics.items[kept++] = d;
    }
    c->diagnostics.count = kept;
}

DiagMark diag_mark(const Compiler *c)
{
    return (DiagMark){c->diagnostics.count, c->error_count, c->warning_count};
}

void diag_rewind(Compiler *c, DiagMark mark)
{
    c->diagnostics.count = mark.diagnostics;
    c->error_count = mark.errors;
    c->warning_count = mark.warnings;
}

void diag_remark(Compiler *c, Topic topic, Span at, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    LIST_PUSH(&c->arena, c->remarks, (Remark){topic, at, arena_vformat(&c->arena, format, args)});
    va_end(args);
}
