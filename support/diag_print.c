/* A diagnostic looks like this:
 *
 *   edges.diderot:9:15: error: cannot differentiate a field#0(2)[] [not-differentiable]
 *       9 |     vec2 g = ∇F(p);
 *         |              ^~
 *         = hint: each derivative needs a smoother kernel */
#include "support/diag.h"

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
    fwrite(source_text(c, offset), 1, (size_t)*size, c->messages);
    return utf8proc_charwidth(character);
}

/* The source line, or the part of a long one near the span, with the span underlined. */
static void show_source(Compiler *c, Span at)
{
    Span line = source_line_span(c, at);
    int offset = line.start, indent = 0, width = 0;
    int margin = fprintf(c->messages, "%5d ", source_own_line(c, at));
    fputs("| ", c->messages);
    if (at.start - line.start > SHOWN_BEFORE) {
        offset = at.start - SHOWN_BEFORE;
        while (offset < at.start && continues_character(*source_text(c, offset)))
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

const char *severity_name(Severity severity)
{
    static const char *const names[] = {"error", "warning", "note", "hint"};
    return names[severity];
}

static void show(Compiler *c, const Diagnostic *d)
{
    if (d->severity == SEVERITY_HINT) {
        fprintf(c->messages, "      = hint: %s\n", d->text);
        return;
    }
    fputs(d->source->path, c->messages);
    if (d->at.start >= 0)
        fprintf(c->messages, ":%d:%d", source_own_line(c, d->at), source_column(c, d->at));
    fprintf(c->messages, ": %s: %s", severity_name(d->severity), d->text);
    if (d->name)
        fprintf(c->messages, " [%s]", d->name);
    fputc('\n', c->messages);
    if (d->at.start >= 0 && d->source->length > 0)
        show_source(c, d->at);
}

void diag_print(Compiler *c)
{
    while (c->printed < c->diagnostics.count)
        show(c, &c->diagnostics.items[c->printed++]);
}
