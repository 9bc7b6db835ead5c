#include "support/source.h"

#include "support/diag.h"
#include "support/limits.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <utf8proc.h>

enum { EXCERPT_BYTES = 60 };

static bool starts_with(const char *text, size_t length, const char *prefix)
{
    return length >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

/* With a byte-order mark, or without one but with ASCII in the first two characters. */
static bool is_utf16(const char *text, size_t length)
{
    if (starts_with(text, length, "\xff\xfe") || starts_with(text, length, "\xfe\xff"))
        return true;
    return length >= 4 && !text[0] != !text[1] && !text[0] == !text[2] && !text[1] == !text[3];
}

const Source *source_at(const Compiler *c, int offset)
{
    int index = c->sources.count - 1;
    while (index > 0 && c->sources.items[index]->start > offset)
        index--;
    return index > 0 ? c->sources.items[index] : &c->source;
}

const char *source_text(const Compiler *c, int offset)
{
    const Source *source = source_at(c, offset);
    return source->text + (offset - source->start);
}

int source_character(const Compiler *c, int offset, int *size)
{
    const Source *source = source_at(c, offset);
    utf8proc_int32_t character = -1;
    utf8proc_ssize_t taken = utf8proc_iterate((const utf8proc_uint8_t *)source_text(c, offset),
                                              source->start + source->length - offset, &character);
    *size = taken > 0 ? (int)taken : 1;
    return taken > 0 ? character : -1;
}

static bool check_encoding(Compiler *c, const Source *source)
{
    for (int offset = source->start, size; offset < source->start + source->length;
         offset += size) {
        int character = source_character(c, offset, &size);
        Span at = {offset, offset + 1};
        if (character == 0) {
            diag_error(c, at, "encoding", "the file holds a NUL byte, so it is not a text file");
            return false;
        }
        if (character < 0) {
            diag_error(c, at, "encoding", "the file is not UTF-8: it has the byte 0x%02X here",
                       (unsigned char)*source_text(c, offset));
            diag_note(c, at, "save it as UTF-8; `iconv -f WINDOWS-1252 -t UTF-8` converts Latin-1");
            return false;
        }
    }
    return true;
}

/* An empty source, after all the others. The NUL that ends each has an offset too. */
static Source *add_source(Compiler *c, const char *path)
{
    const Source *last = c->sources.count ? c->sources.items[c->sources.count - 1] : NULL;
    Source *source = last ? NEW(&c->arena, Source) : &c->source;
    *source = (Source){.path = path,
                       .text = "",
                       .start = last ? last->start + last->length + 1 : 0,
                       .first_line = last ? last->first_line + last->line_starts.count : 1};
    LIST_PUSH(&c->arena, source->line_starts, source->start);
    LIST_PUSH(&c->arena, c->sources, source);
    return source;
}

/* A line ends with LF, CR LF or a CR alone. */
static void find_lines(Compiler *c, Source *source)
{
    const char *text = source->text;
    for (int i = 0; i < source->length; i++)
        if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n'))
            LIST_PUSH(&c->arena, source->line_starts, source->start + i + 1);
}

Source *source_set(Compiler *c, const char *path, const char *text, size_t length)
{
    Source *source = add_source(c, path);
    if (length > LIMIT_SOURCE_BYTES) {
        diag_refuse_source(c, source, "limit", "the file is over the limit of %d MiB of source",
                           LIMIT_SOURCE_BYTES >> 20);
        return NULL;
    }
    if (is_utf16(text, length)) {
        Span at = {source->start, source->start};
        diag_error(c, at, "encoding", "the file is UTF-16, not UTF-8");
        diag_note(c, at, "save it as UTF-8, or convert it: `iconv -f UTF-16 -t UTF-8`");
        return NULL;
    }
    size_t mark = starts_with(text, length, "\xef\xbb\xbf") ? 3 : 0;
    source->text = arena_text(&c->arena, text + mark, length - mark);
    source->length = (int)(length - mark);
    find_lines(c, source);
    return check_encoding(c, source) ? source : NULL;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return strcmp(path, other) == 0 || (stat(path, &a) == 0 && stat(other, &b) == 0 &&
                                        a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

Source *source_read(Compiler *c, const char *path, bool from_stdin)
{
    FOR_EACH (draft, c->drafts)
        if (is_same_file(path, draft.path))
            return source_set(c, path, draft.text, draft.length);
    /* One byte over the limit is enough to refuse a file, even an endless one. */
    char *text = malloc(LIMIT_SOURCE_BYTES + 1);
    FILE *file = !text ? NULL : from_stdin ? stdin : fopen(path, "rb");
    size_t length = file ? fread(text, 1, LIMIT_SOURCE_BYTES + 1, file) : 0;
    Source *source = NULL;
    if (file && !ferror(file)) {
        source = source_set(c, path, text, length);
    } else {
        const char *cause = strerror(errno);
        diag_refuse_source(c, add_source(c, path), "unreadable", "cannot read the file: %s", cause);
    }
    if (file && !from_stdin)
        fclose(file);
    free(text);
    return source;
}

int source_own_line(const Compiler *c, Span at)
{
    const Source *source = source_at(c, at.start);
    int low = 0, high = source->line_starts.count;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (source->line_starts.items[middle] <= at.start)
            low = middle;
        else
            high = middle;
    }
    return low + 1;
}

int source_line(const Compiler *c, Span at)
{
    return source_at(c, at.start)->first_line - 1 + source_own_line(c, at);
}

const char *source_line_name(Compiler *c, Span at, Span from)
{
    const Source *source = source_at(c, at.start);
    const char *line = arena_format(&c->arena, "line %d", source_own_line(c, at));
    return source == source_at(c, from.start)
               ? line
               : arena_format(&c->arena, "%s of %s", line, source->path);
}

Span source_line_span(const Compiler *c, Span at)
{
    int start = source_at(c, at.start)->line_starts.items[source_own_line(c, at) - 1];
    return (Span){start, start + (int)strcspn(source_text(c, start), "\r\n")};
}

int source_column(const Compiler *c, Span at)
{
    int column = 1;
    for (int i = source_line_span(c, at).start; i < at.start; i++)
        column += !continues_character(*source_text(c, i));
    return column;
}

const char *source_excerpt(Compiler *c, Span at)
{
    char excerpt[EXCERPT_BYTES + 4];
    int length = 0;
    for (int i = at.start; i < at.end; i++) {
        char byte = *source_text(c, i);
        if (length >= EXCERPT_BYTES && !continues_character(byte))
            return arena_format(&c->arena, "%.*s...", length, excerpt);
        if ((unsigned char)byte > ' ')
            excerpt[length++] = byte;
        else if (length > 0 && excerpt[length - 1] != ' ')
            excerpt[length++] = ' ';
    }
    return arena_text(&c->arena, excerpt, (size_t)length);
}
