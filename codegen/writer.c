#include "codegen/writer.h"

/* Past this, more indentation would only make the file grow with the square of the nesting. */
enum { MAX_INDENT = 24 };

static void write_indented(Writer *out, const char *format, va_list args)
{
    fprintf(out->file, "%*s", 4 * (out->depth < MAX_INDENT ? out->depth : MAX_INDENT), "");
    vfprintf(out->file, format, args);
}

#define WRITE_ARGUMENTS(out, format)       \
    do {                                   \
        va_list args;                      \
        va_start(args, format);            \
        write_indented(out, format, args); \
        va_end(args);                      \
    } while (0)

void write_line(Writer *out, const char *format, ...)
{
    WRITE_ARGUMENTS(out, format);
    write_blank(out);
}

void write_blank(Writer *out)
{
    fputc('\n', out->file);
}

void write_open(Writer *out, const char *format, ...)
{
    WRITE_ARGUMENTS(out, format);
    fputs(out->depth++ ? " {\n" : "\n{\n", out->file);
}

void write_else(Writer *out)
{
    out->depth--;
    write_line(out, "} else {");
    out->depth++;
}

void write_close(Writer *out)
{
    out->depth--;
    write_line(out, out->depth ? "}" : "}\n");
}

void write_open_table(Writer *out, const char *format, ...)
{
    WRITE_ARGUMENTS(out, format);
    fputs(" = {\n", out->file);
    out->depth++;
}

void write_close_table(Writer *out)
{
    out->depth--;
    write_line(out, out->depth ? "};" : "};\n");
}

const char *join_with(Arena *a, Words words, const char *separator)
{
    size_t size = 1;
    FOR_EACH (word, words)
        size += strlen(word) + strlen(separator);
    char *text = arena_alloc(a, size, 1), *end = text;
    FOR_EACH (word, words)
        end = stpcpy(end == text ? end : stpcpy(end, separator), word);
    return text;
}

const char *join_words(Arena *a, Words words)
{
    return join_with(a, words, ", ");
}

/* Three octal digits cannot run into the next character, and `?` could begin a trigraph. */
const char *quote_bytes(Arena *a, const char *bytes, int length)
{
    enum { WIDEST = sizeof "\\000" };
    char *text = arena_alloc(a, (size_t)length + 1, WIDEST), *end = text;
    *end++ = '"';
    for (int i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)bytes[i];
        if (byte == '\n')
            end = stpcpy(end, "\\n");
        else if (byte < ' ' || byte > '~' || strchr("\"\\?", byte))
            end += snprintf(end, WIDEST, "\\%03o", byte);
        else
            *end++ = (char)byte;
    }
    *end = '"';
    return text;
}

const char *quote_text(Arena *a, const char *text)
{
    return text ? quote_bytes(a, text, (int)strlen(text)) : "NULL";
}

const char *quote_lines(Arena *a, const char *text)
{
    Words lines = {0};
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        LIST_PUSH(a, lines, arena_format(a, "    %s", quote_bytes(a, text, (int)(end + 1 - text))));
    return join_with(a, lines, "\n");
}

/* Capitals are lowered because macros such as M_PI_2 have the same form. */
const char *safe_name(Arena *a, const char *name, int number)
{
    char stem[24];
    size_t length = 0;
    for (; name && *name && length + 1 < sizeof stem; name++) {
        if ((*name >= 'a' && *name <= 'z') || (length && *name >= '0' && *name <= '9'))
            stem[length++] = *name;
        else if (*name >= 'A' && *name <= 'Z')
            stem[length++] = (char)(*name - 'A' + 'a');
    }
    stem[length] = '\0';
    return length ? arena_format(a, "%s_%d", stem, number) : arena_format(a, "v%d", number);
}
