/* simple/lower/lower.h: from the typed AST to Simple.
 * Needs: a program that the type checker has passed.
 * Gives: verified Simple with no EIGEN. Tensors and fixed sequences have become scalars, fields
 *        have become probes, and jumps have become the shape of `if`s and loops.
 * Little is folded or shared, and much is dead: that is for opt/. A program that expands past
 * LIMIT_EXPANSION ends in diag_fatal. */
#ifndef SIMPLE_LOWER_LOWER_H
#define SIMPLE_LOWER_LOWER_H

#include "frontend/ast.h"
#include "simple/ir.h"

/* Operations on scalars, once functions, fields and tensors are written out. */
enum { LIMIT_EXPANSION = 1000000 };

Program *lower_program(Compiler *c, const AstProgram *ast);

#endif
