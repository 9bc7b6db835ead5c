/* support/source.h: the texts of the program being compiled, and places in them. */
#ifndef SUPPORT_SOURCE_H
#define SUPPORT_SOURCE_H

#include "support/compiler.h"

/* Adds the file to the sources; the first is `c->source`. NULL, after a message, if it cannot be
 * read, is too large or is not UTF-8. A byte-order mark is dropped. If `from_stdin`, the path only
 * names the text. One of `c->drafts` stands in for its file. */
Source *source_read(Compiler *c, const char *path, bool from_stdin);

/* The same for text that is already in memory, which is copied. */
Source *source_set(Compiler *c, const char *path, const char *text, size_t length);

/* The source that holds the offset, or the program's own for a negative one. */
const Source *source_at(const Compiler *c, int offset);

/* The text from the offset to the end of its source. */
const char *source_text(const Compiler *c, int offset);

/* The line on which the span starts, numbered from 1 on through the sources, as the runtime wants.
 */
int source_line(const Compiler *c, Span at);

/* The same, numbered from 1 in its own source, as people want. */
int source_own_line(const Compiler *c, Span at);

/* "line 5", or "line 5 of camera.diderot", for a message about the place `from`. */
const char *source_line_name(Compiler *c, Span at, Span from);

/* The span's text on one line, shortened if it is long. */
const char *source_excerpt(Compiler *c, Span at);

/* The line that holds the span's start, without its line ending. */
Span source_line_span(const Compiler *c, Span at);

/* The column at which the span starts, in characters from 1. */
int source_column(const Compiler *c, Span at);

/* Whether it is a byte of a UTF-8 character other than its first. */
static inline bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* The character at the offset, or -1 if the bytes there are not UTF-8. Gives its size in bytes. */
int source_character(const Compiler *c, int offset, int *size);

#endif
