/* frontend/document.h: declarations and their comments, as a reference page or an editor shows
 * them. */
#ifndef FRONTEND_DOCUMENT_H
#define FRONTEND_DOCUMENT_H

#include "frontend/syntax.h"

/* Some of a source's comments. */
typedef struct {
    const Source *source;
    int first, count;
} Paragraph;

/* Those on the lines just above the span; the one that ends its line; those that open the file. */
Paragraph paragraph_above(const Compiler *c, Span at);
Paragraph paragraph_beside(const Compiler *c, Span at);
Paragraph opening_paragraph(const Compiler *c, const Module *module);

/* After a blank line, and without the comments' marks. */
void write_paragraph(const Compiler *c, Paragraph p, FILE *out);

/* The declaration on one line, with no body. */
void write_heading(const Compiler *c, const Syntax *s, bool with_value, FILE *out);

#endif
