/* frontend/document.c: --doc, which makes a file's reference page of its comments.
 *
 * The comments on the lines just above a declaration describe it, and the overloads that follow it
 * with no comment of their own. Those that open the file describe the file. They are Markdown. */
#include "frontend/frontend.h"
#include "frontend/syntax.h"

#include <ctype.h>

/* Comments that follow each other with no blank line between them. */
typedef struct {
    int first, count;
} Paragraph;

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

/* `end` is the number of comments before `at`. */
static Paragraph paragraph_above(const Compiler *c, int end, Span at)
{
    int first = end;
    while (first > 0 && is_just_above(c, c->source.comments.items[first - 1], at))
        at = c->source.comments.items[--first];
    return (Paragraph){first, end - first};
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

static void write_paragraph(const Compiler *c, Paragraph p, FILE *out)
{
    if (p.count)
        fputc('\n', out);
    for (int i = p.first; i < p.first + p.count; i++)
        write_comment(c, c->source.comments.items[i], out);
}

/* On one line, as code. An input keeps its default; all else loses its value or its body. */
static void write_heading(const Compiler *c, const Syntax *s, FILE *out)
{
    const Syntax *value = part(s, s->kind == SYN_FUNCTION ? 3 : 2);
    const char *text = source_text(c, s->at.start);
    const char *end = source_text(c, value && s->kind != SYN_INPUT ? value->at.start : s->at.end);
    if (s->kind == SYN_FUNCTION || s->kind == SYN_FIELD_FUNCTION)
        while (end[-1] != ')')
            end--;
    while (strchr(" \t\r\n=(;", end[-1]))
        end--;
    fputs("    ", out);
    for (; text < end; text++)
        if (!isspace((unsigned char)*text))
            fputc(*text, out);
        else if (!isspace((unsigned char)text[1]))
            fputc(' ', out);
    fputc('\n', out);
}

void frontend_document(Compiler *c, const AstProgram *program, FILE *out)
{
    const Syntax *declarations = program->modules.items[program->modules.count - 1]->syntax;
    const char *name = basename(c->source.path), *described = NULL;
    fprintf(out, "## %.*s\n", (int)(strrchr(name, '.') - name), name);
    Paragraph pending = {0};
    int passed = 0;
    FOR_EACH (s, declarations->parts) {
        while (passed < c->source.comments.count &&
               c->source.comments.items[passed].start < s->at.start)
            passed++;
        const Paragraph above = paragraph_above(c, passed, s->at);
        if (s == part(declarations, 0))
            pending.count = declared_name(s) ? above.first : passed;
        if (!declared_name(s))
            continue;
        if (above.count || !described || !is_word(declared_name(s), described)) {
            const bool is_shown = above.count || s->kind == SYN_INPUT || s->kind == SYN_OUTPUT;
            described = is_shown ? declared_name(s)->text : NULL;
            write_paragraph(c, pending, out);
            pending = above;
            fputs(is_shown ? "\n" : "", out);
        }
        if (described)
            write_heading(c, s, out);
    }
    write_paragraph(c, pending, out);
}
