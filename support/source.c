#include "support/source.h"

#include "support/diag.h"
#include "support/limits.h"

#include <errno.h>
#include <stdlib.h>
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

int source_character(const Compiler *c, int offset, int *size)
{
    utf8proc_int32_t character = -1;
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)c->source.text + offset;
    utf8proc_ssize_t taken = utf8proc_iterate(bytes, c->source.length - offset, &character);
    *size = taken > 0 ? (int)taken : 1;
    return taken > 0 ? character : -1;
}

static bool check_encoding(Compiler *c)
{
    for (int offset = 0, size; offset < c->source.length; offset += size) {
        int character = source_character(c, offset, &size);
        Span at = {offset, offset + 1};
        if (character == 0) {
            diag_error(c, at, "encoding", "the file holds a NUL byte, so it is not a text file");
            return false;
        }
        if (character < 0) {
            diag_error(c, at, "encoding", "the file is not UTF-8: it has the byte 0x%02X here",
                       (unsigned char)c->source.text[offset]);
            diag_note(c, at, "save it as UTF-8; `iconv -f WINDOWS-1252 -t UTF-8` converts Latin-1");
            return false;
        }
    }
    return true;
}

bool source_set(Compiler *c, const char *path, const char *text, size_t length)
{
    c->source = (Source){.path = path, .text = ""};
    if (length > LIMIT_SOURCE_BYTES) {
        diag_error(c, NOWHERE, "limit", "the file is over the limit of %d MiB of source",
                   LIMIT_SOURCE_BYTES >> 20);
        return false;
    }
    if (is_utf16(text, length)) {
        diag_error(c, (Span){0, 0}, "encoding", "the file is UTF-16, not UTF-8");
        diag_note(c, (Span){0, 0}, "save it as UTF-8, or convert it: `iconv -f UTF-16 -t UTF-8`");
        return false;
    }
    size_t mark = starts_with(text, length, "\xef\xbb\xbf") ? 3 : 0;
    c->source = (Source){.path = path,
                         .text = arena_text(&c->arena, text + mark, length - mark),
                         .length = (int)(length - mark)};
    return check_encoding(c);
}

bool source_read(Compiler *c, const char *path, bool from_stdin)
{
    /* One byte over the limit is enough to refuse a file, even an endless one. */
    char *text = malloc(LIMIT_SOURCE_BYTES + 1);
    FILE *file = !text ? NULL : from_stdin ? stdin : fopen(path, "rb");
    size_t length = file ? fread(text, 1, LIMIT_SOURCE_BYTES + 1, file) : 0;
    bool ok = file && !ferror(file);
    c->source = (Source){.path = path, .text = ""};
    if (ok)
        ok = source_set(c, path, text, length);
    else
        diag_error(c, NOWHERE, "unreadable", "cannot read the file: %s", strerror(errno));
    if (file && !from_stdin)
        fclose(file);
    free(text);
    return ok;
}

/* A line ends with LF, CR LF or a CR alone. */
static void find_lines(Compiler *c)
{
    const char *text = c->source.text;
    LIST_PUSH(&c->arena, c->source.line_starts, 0);
    for (int i = 0; i < c->source.length; i++)
        if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n'))
            LIST_PUSH(&c->arena, c->source.line_starts, i + 1);
}

int source_line(Compiler *c, Span at)
{
    if (c->source.line_starts.count == 0)
        find_lines(c);
    int low = 0, high = c->source.line_starts.count;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (c->source.line_starts.items[middle] <= at.start)
            low = middle;
        else
            high = middle;
    }
    return low + 1;
}

Span source_line_span(Compiler *c, Span at)
{
    int line = source_line(c, at);
    int start = c->source.line_starts.items[line - 1];
    return (Span){start, start + (int)strcspn(c->source.text + start, "\r\n")};
}

int source_column(Compiler *c, Span at)
{
    int column = 1;
    for (int i = source_line_span(c, at).start; i < at.start; i++)
        column += !continues_character(c->source.text[i]);
    return column;
}

const char *source_excerpt(Compiler *c, Span at)
{
    char excerpt[EXCERPT_BYTES + 4];
    int length = 0;
    for (int i = at.start; i < at.end; i++) {
        char byte = c->source.text[i];
        if (length >= EXCERPT_BYTES && !continues_character(byte))
            return arena_format(&c->arena, "%.*s...", length, excerpt);
        if ((unsigned char)byte > ' ')
            excerpt[length++] = byte;
        else if (length > 0 && excerpt[length - 1] != ' ')
            excerpt[length++] = ' ';
    }
    return arena_text(&c->arena, excerpt, (size_t)length);
}
