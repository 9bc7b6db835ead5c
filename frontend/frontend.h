/* frontend/frontend.h: from a source file to a typed AST.
 * Needs: `source`, `settings` and `give_up` set in the Compiler.
 * Gives: the tree of frontend/ast.h, with the --C values of `settings.fixed` put in; or as many
 *        diagnostics as one run can find, and a failure. */
#ifndef FRONTEND_FRONTEND_H
#define FRONTEND_FRONTEND_H

#include "frontend/ast.h"
#include "support/source.h"

/* Parses `c->source` and the modules that it imports. NULL if there are errors. */
AstProgram *frontend_parse(Compiler *c);

/* Fills in the typed tree. False if the program has errors. */
bool frontend_check(Compiler *c, AstProgram *program);

/* Writes the declarations of `c->source`, with their comments, as Markdown. */
void frontend_document(Compiler *c, const AstProgram *program, FILE *out);

#endif
