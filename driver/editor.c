#include "driver/editor.h"

#include "driver/complain.h"
#include "frontend/frontend.h"
#include "support/diag.h"
#include "support/json.h"

#include <stdlib.h>

/* The text up to the next NUL; or NULL if there is none. */
static const char *read_field(Compiler *c, FILE *in)
{
    char *text = NULL;
    size_t room = 0;
    const ssize_t length = getdelim(&text, &room, '\0', in);
    const char *field =
        length > 0 && !text[length - 1] ? arena_text(&c->arena, text, (size_t)length - 1) : NULL;
    free(text);
    return field;
}

static bool read_draft(Compiler *c, FILE *in)
{
    const char *path = read_field(c, in), *digits = read_field(c, in);
    if (!path || !digits || !*digits || digits[strspn(digits, "0123456789")])
        return false;
    /* As with a file, one byte over the limit is enough to refuse it. */
    const size_t length = strtoul(digits, NULL, 10);
    const size_t kept = length > LIMIT_SOURCE_BYTES ? LIMIT_SOURCE_BYTES + 1 : length;
    char *text = arena_alloc(&c->arena, kept + 1, 1);
    size_t taken = fread(text, 1, kept, in);
    while (taken < length && getc(in) != EOF)
        taken++;
    LIST_PUSH(&c->arena, c->drafts, (Draft){path, text, kept});
    return taken == length;
}

bool editor_read_drafts(Compiler *c, FILE *in)
{
    while (ungetc(getc(in), in) != EOF)
        if (!read_draft(c, in))
            return complain(c,
                            "standard input should hold, for each unsaved file, its path, a NUL, "
                            "its length in bytes, a NUL and its text");
    return true;
}

static const char *quoted(Compiler *c, const char *text)
{
    return text ? json_string(&c->arena, text) : "null";
}

static const char *place_in(Compiler *c, const Source *source, Span at)
{
    int file = 0;
    while (c->sources.items[file] != source)
        file++;
    if (at.start < 0)
        at = (Span){source->start, source->start};
    return arena_format(&c->arena, "[%d, %d, %d]", file, at.start - source->start,
                        at.end - source->start);
}

static const char *place(Compiler *c, Span at)
{
    return place_in(c, source_at(c, at.start), at);
}

#define ADD(list, ...) LIST_PUSH(&c->arena, list, arena_format(&c->arena, __VA_ARGS__))

static void write_array(const char *key, Spellings items, FILE *out)
{
    fprintf(out, ",\n\"%s\": [", key);
    for (int i = 0; i < items.count; i++)
        fprintf(out, "%s\n  %s", i ? "," : "", items.items[i]);
    fputc(']', out);
}

static void write_strings(Compiler *c, const char *key, Spellings texts, FILE *out)
{
    Spellings items = {0};
    FOR_EACH (text, texts)
        LIST_PUSH(&c->arena, items, quoted(c, text));
    write_array(key, items, out);
}

static void write_files(Compiler *c, FILE *out)
{
    Spellings files = {0}, folders = {0};
    FOR_EACH (source, c->sources)
        LIST_PUSH(&c->arena, files, source->path);
    frontend_add_module_folders(c, &folders);
    write_strings(c, "files", files, out);
    write_strings(c, "folders", folders, out);
}

static void write_diagnostics(Compiler *c, FILE *out)
{
    Spellings items = {0};
    FOR_EACH (d, c->diagnostics)
        ADD(items, "{\"severity\": \"%s\", \"name\": %s, \"at\": %s, \"text\": %s}",
            severity_name(d.severity), quoted(c, d.name), place_in(c, d.source, d.at),
            quoted(c, d.text));
    write_array("diagnostics", items, out);
    c->printed = c->diagnostics.count;
}

static void write_meanings(Compiler *c, const AstProgram *program, FILE *out)
{
    const Symbols all = frontend_symbols(c, program);
    Spellings symbols = {0}, references = {0}, types = {0};
    FOR_EACH (s, all)
        ADD(symbols,
            "{\"kind\": \"%s\", \"name\": %s, \"at\": %s, \"visible\": %s, \"heading\": %s, "
            "\"comment\": %s}",
            s.kind, quoted(c, s.name), place(c, s.at), place(c, s.visible), quoted(c, s.heading),
            quoted(c, s.comment));
    FOR_EACH (r, program->references)
        ADD(references, "{\"at\": %s, \"declared\": %s}", place(c, r.at), place(c, r.declared));
    FOR_EACH (t, program->typings)
        ADD(types, "{\"at\": %s, \"type\": %s}", place(c, t.at),
            quoted(c, type_spelling(&c->arena, t.type, program->version)));
    write_array("symbols", symbols, out);
    write_array("references", references, out);
    write_array("types", types, out);
    write_strings(c, "functions", frontend_builtin_functions(c, program), out);
    write_strings(c, "values", frontend_builtin_values(c, program), out);
}

void editor_report(Compiler *c, const AstProgram *program, FILE *out)
{
    if (program)
        fprintf(out, "{\"version\": \"%d.%d\"", program->version, program->revision);
    else
        fputs("{\"version\": null", out);
    write_files(c, out);
    write_diagnostics(c, out);
    if (program)
        write_meanings(c, program, out);
    fputs("}\n", out);
}
