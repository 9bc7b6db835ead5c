/* support/source.h: the text of the program being compiled. */
#ifndef SUPPORT_SOURCE_H
#define SUPPORT_SOURCE_H

#include "support/compiler.h"

/* Reads the file into `c->source`. False, after a message, if it cannot be read, is too large or
 * is not UTF-8. A byte-order mark is dropped. If `from_stdin`, the path only names the text. */
bool source_read(Compiler *c, const char *path, bool from_stdin);

/* The same for text that is already in memory, which is copied. */
bool source_set(Compiler *c, const char *path, const char *text, size_t length);

/* The line on which the span starts, from 1. */
int source_line(Compiler *c, Span at);

/* The span's text on one line, shortened if it is long. */
const char *source_excerpt(Compiler *c, Span at);

/* The line that holds the span's start, without its line ending. */
Span source_line_span(Compiler *c, Span at);

/* The column at which the span starts, in characters from 1. */
int source_column(Compiler *c, Span at);

/* Whether it is a byte of a UTF-8 character other than its first. */
static inline bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* The character at the offset, or -1 if the bytes there are not UTF-8. Gives its size in bytes. */
int source_character(const Compiler *c, int offset, int *size);

#endif
