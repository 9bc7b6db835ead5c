/* frontend/frontend.h: from a source file to a typed AST.
 * Needs: `source`, `settings` and `give_up` set in the Compiler.
 * Gives: the tree of frontend/ast.h, with the --C values of `settings.fixed` put in; or as many
 *        diagnostics as one run can find, and a failure. */
#ifndef FRONTEND_FRONTEND_H
#define FRONTEND_FRONTEND_H

#include "frontend/ast.h"
#include "support/source.h"

/* Parses `c->source` and the modules that it imports. NULL if there are errors; but for an editor,
 * only if nothing can be saved. */
AstProgram *frontend_parse(Compiler *c);

/* Fills in the typed tree. False if the program has errors. */
bool frontend_check(Compiler *c, AstProgram *program);

/* Writes the declarations of `c->source`, with their comments, as Markdown. */
void frontend_document(Compiler *c, const AstProgram *program, FILE *out);

/* A declaration that `c->source` may use, or a module that it imports. */
typedef struct {
    const char *kind, *name;
    Span at;             /* of the name; or empty, at the start of a module */
    Span visible;        /* in `c->source` */
    const char *heading; /* the declaration, less its body; NULL where it names no type */
    const char *comment; /* Markdown */
} Symbol;
typedef LIST(Symbol) Symbols;
typedef LIST(const char *) Spellings;

/* One hides those of its name before it, where both are visible, unless both are functions. */
Symbols frontend_symbols(Compiler *c, const AstProgram *program);

/* The built-in functions and values of the program's version. */
Spellings frontend_builtin_functions(Compiler *c, const AstProgram *program);
Spellings frontend_builtin_values(Compiler *c, const AstProgram *program);

/* Those that `import` searches after the importer's own, in order. */
void frontend_add_module_folders(Compiler *c, Spellings *folders);

#endif
