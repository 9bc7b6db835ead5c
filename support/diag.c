/* A diagnostic looks like this:
 *
 *   edges.diderot:9:15: error: cannot differentiate a field#0(2)[] [not-differentiable]
 *       9 |     vec2 g = ∇F(p);
 *         |              ^~
 *         = hint: each derivative needs a smoother kernel */
#include "support/diag.h"

#include "support/limits.h"

#include <utf8proc.h>

enum { TAB_WIDTH = 4, SHOWN_BEFORE = 100, SHOWN_AFTER = 100 };

/* Writes one character as a terminal can safely show it, and gives the cells that it takes. */
static int show_character(Compiler *c, int offset, int *size)
{
    int character = source_character(c, offset, size);
    if (character == '\t')
        return fprintf(c->messages, "%*s", TAB_WIDTH, "");
    utf8proc_category_t category =
        character < 0 ? UTF8PROC_CATEGORY_CC : utf8proc_category(character);
    if (category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
        category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP) {
        fputs("�", c->messages);
        return 1;
    }
    fwrite(c->source.text + offset, 1, (size_t)*size, c->messages);
    return utf8proc_charwidth(character);
}

/* The source line, or the part of a long one near the span, with the span underlined. */
static void show_source(Compiler *c, Span at)
{
    Span line = source_line_span(c, at);
    int offset = line.start, indent = 0, width = 0;
    int margin = fprintf(c->messages, "%5d ", source_line(c, at));
    fputs("| ", c->messages);
    if (at.start - line.start > SHOWN_BEFORE) {
        offset = at.start - SHOWN_BEFORE;
        while (offset < at.start && continues_character(c->source.text[offset]))
            offset++;
        indent = fprintf(c->messages, "...");
    }
    for (int size; offset < line.end && offset < at.start + SHOWN_AFTER; offset += size) {
        int cells = show_character(c, offset, &size);
        if (offset < at.start)
            indent += cells;
        else if (offset < at.end)
            width += cells;
    }
    fprintf(c->messages, "%s\n%*s| %*s^", offset < line.end ? "..." : "", margin, "", indent, "");
    for (int i = 1; i < width; i++)
        fputc('~', c->messages);
    fputc('\n', c->messages);
}

static void report(Compiler *c, Span at, const char *severity, const char *name, const char *text)
{
    fputs(c->source.path, c->messages);
    if (at.start >= 0)
        fprintf(c->messages, ":%d:%d", source_line(c, at), source_column(c, at));
    fprintf(c->messages, ": %s: %s", severity, text);
    if (name)
        fprintf(c->messages, " [%s]", name);
    fputc('\n', c->messages);
    if (at.start >= 0 && c->source.length > 0)
        show_source(c, at);
}

/* `count` is how many of this severity there have been, this one included. */
static void diagnose(Compiler *c, Span at, const char *severity, int count, const char *name,
                     const char *format, va_list args)
{
    c->last_diagnostic = at;
    c->muted = count > LIMIT_MESSAGES;
    if (!c->muted)
        report(c, at, severity, name, arena_vformat(&c->arena, format, args));
    else if (count == LIMIT_MESSAGES + 1)
        fprintf(c->messages, "%s: note: further %ss are not shown\n", c->source.path, severity);
}

void diag_error(Compiler *c, Span at, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    diagnose(c, at, "error", ++c->error_count, name, format, args);
    va_end(args);
}

void diag_warning(Compiler *c, Span at, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    diagnose(c, at, "warning", ++c->warning_count, name, format, args);
    va_end(args);
}

void diag_note(Compiler *c, Span at, const char *format, ...)
{
    if (c->muted)
        return;
    va_list args;
    va_start(args, format);
    const char *text = arena_vformat(&c->arena, format, args);
    va_end(args);
    if (at.start == c->last_diagnostic.start && at.end == c->last_diagnostic.end)
        fprintf(c->messages, "      = hint: %s\n", text);
    else
        report(c, at, "note", NULL, text);
}

void diag_fatal(Compiler *c, Span at, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    diagnose(c, at, "error", ++c->error_count, name, format, args);
    va_end(args);
    longjmp(*c->give_up, 1);
}

void diag_remark(Compiler *c, Topic topic, Span at, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    LIST_PUSH(&c->arena, c->remarks, (Remark){topic, at, arena_vformat(&c->arena, format, args)});
    va_end(args);
}
