/* frontend/document.c: --doc, which makes a file's reference page of its comments.
 *
 * The comments on the lines just above a declaration describe it, and the overloads that follow it
 * with no comment of their own. Those that open the file describe the file. They are Markdown. */
#include "frontend/document.h"

#include "frontend/frontend.h"

#include <ctype.h>

static bool starts_line(const Compiler *c, Span at)
{
    const int start = source_line_span(c, at).start;
    return start + (int)strspn(source_text(c, start), " \t") == at.start;
}

static bool is_just_above(const Compiler *c, Span comment, Span below)
{
    const char *gap = source_text(c, comment.end);
    return starts_line(c, comment) && comment.end + (int)strspn(gap, " \t\r\n") == below.start &&
           source_line(c, (Span){comment.end, comment.end}) + 1 == source_line(c, below);
}

static int comments_before(const Source *source, int offset)
{
    int low = 0, high = source->comments.count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (source->comments.items[middle].start < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Paragraph paragraph_above(const Compiler *c, Span at)
{
    const Source *source = source_at(c, at.start);
    const int end = comments_before(source, at.start);
    int first = end;
    while (first > 0 && is_just_above(c, source->comments.items[first - 1], at))
        at = source->comments.items[--first];
    return (Paragraph){source, first, end - first};
}

Paragraph paragraph_beside(const Compiler *c, Span at)
{
    const Source *source = source_at(c, at.start);
    const int next = comments_before(source, at.end);
    const int start = at.end + (int)strspn(source_text(c, at.end), " \t,");
    const bool is_there =
        next < source->comments.count && source->comments.items[next].start == start;
    return (Paragraph){source, next, is_there};
}

Paragraph opening_paragraph(const Compiler *c, const Module *module)
{
    if (module->syntax->parts.count == 0)
        return (Paragraph){module->source, 0, module->source->comments.count};
    const Syntax *first = part(module->syntax, 0);
    const Paragraph above = paragraph_above(c, first->at);
    return (Paragraph){module->source, 0, above.first + (declared_name(first) ? 0 : above.count)};
}

static void write_comment(const Compiler *c, Span at, FILE *out)
{
    const bool is_block = source_text(c, at.start)[1] == '*';
    const char *text = source_text(c, at.start + 2), *end = source_text(c, at.end) - 2 * is_block;
    do {
        const char *stop = text + strcspn(text, "\r\n");
        stop = stop < end ? stop : end;
        const char *next = stop + (stop[0] == '\r' && stop[1] == '\n' ? 2 : 1);
        if (is_block && text[strspn(text, " \t")] == '*')
            text += strspn(text, " \t") + 1;
        text += *text == ' ';
        while (stop > text && isspace((unsigned char)stop[-1]))
            stop--;
        fprintf(out, "%.*s\n", stop > text ? (int)(stop - text) : 0, text);
        text = next;
    } while (text < end);
}

void write_paragraph(const Compiler *c, Paragraph p, FILE *out)
{
    if (p.count)
        fputc('\n', out);
    for (int i = p.first; i < p.first + p.count; i++)
        write_comment(c, p.source->comments.items[i], out);
}

void write_heading(const Compiler *c, const Syntax *s, bool with_value, FILE *out)
{
    const Syntax *value = part(s, s->kind == SYN_FUNCTION ? 3 : 2);
    const char *text = source_text(c, s->at.start);
    const char *end = source_text(c, value && !with_value ? value->at.start : s->at.end);
    if (s->kind == SYN_FUNCTION || s->kind == SYN_FIELD_FUNCTION || s->kind == SYN_STRAND)
        while (end > text + 1 && end[-1] != ')')
            end--;
    while (strchr(" \t\r\n=(;", end[-1]))
        end--;
    for (; text < end; text++)
        if (!isspace((unsigned char)*text))
            fputc(*text, out);
        else if (!isspace((unsigned char)text[1]))
            fputc(' ', out);
}

void frontend_document(Compiler *c, const AstProgram *program, FILE *out)
{
    const Module *module = program->modules.items[program->modules.count - 1];
    const char *name = basename(c->source.path), *described = NULL;
    fprintf(out, "## %.*s\n", (int)(strrchr(name, '.') - name), name);
    Paragraph pending = opening_paragraph(c, module);
    FOR_EACH (s, module->syntax->parts) {
        const Paragraph above = paragraph_above(c, s->at);
        if (!declared_name(s))
            continue;
        if (above.count || !described || !is_word(declared_name(s), described)) {
            const bool is_shown = above.count || s->kind == SYN_INPUT || s->kind == SYN_OUTPUT;
            described = is_shown ? declared_name(s)->text : NULL;
            write_paragraph(c, pending, out);
            pending = above;
            fputs(is_shown ? "\n" : "", out);
        }
        if (described) {
            fputs("    ", out);
            write_heading(c, s, s->kind == SYN_INPUT, out);
            fputc('\n', out);
        }
    }
    write_paragraph(c, pending, out);
}
