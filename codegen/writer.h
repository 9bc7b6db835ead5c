/* codegen/writer.h: lines of C, with their braces and indentation. */
#ifndef CODEGEN_WRITER_H
#define CODEGEN_WRITER_H

#include "support/diag.h"

typedef struct {
    FILE *file;
    int depth;
} Writer;

void write_line(Writer *out, const char *format, ...) PRINTF_LIKE(2);
void write_blank(Writer *out);

/* The line and an opening brace, which has a line of its own at the top level. */
void write_open(Writer *out, const char *format, ...) PRINTF_LIKE(2);
void write_else(Writer *out);
void write_close(Writer *out);

/* The same for an initializer: `line = {` and `};`. */
void write_open_table(Writer *out, const char *format, ...) PRINTF_LIKE(2);
void write_close_table(Writer *out);

/* Words to be joined by commas. */
typedef LIST(const char *) Words;
const char *join_words(Arena *a, Words words);
const char *join_with(Arena *a, Words words, const char *separator);

/* A C string literal that holds exactly these bytes, whatever they are. */
const char *quote_bytes(Arena *a, const char *bytes, int length);

/* The same for a C string; NULL for NULL. */
const char *quote_text(Arena *a, const char *text);

/* The same for a text of whole lines: a literal for each, indented on a line of its own. */
const char *quote_lines(Arena *a, const char *text);

static inline const char *truth(bool flag)
{
    return flag ? "true" : "false";
}

/* A C name that recalls the user's. Its number keeps it clear of keywords and of every other. */
const char *safe_name(Arena *a, const char *name, int number);

#endif
