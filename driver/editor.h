/* driver/editor.h: what --editor reads and writes. docs/editors.md gives both formats. */
#ifndef DRIVER_EDITOR_H
#define DRIVER_EDITOR_H

#include "frontend/ast.h"

/* Fills `c->drafts`. */
bool editor_read_drafts(Compiler *c, FILE *in);

/* `program` may be NULL, or partly checked. The diagnostics then count as printed. */
void editor_report(Compiler *c, const AstProgram *program, FILE *out);

#endif
