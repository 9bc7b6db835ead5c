/* opt/skip/terms.h: straight-line pure code that is folded and shared as it is built. */
#ifndef OPT_SKIP_TERMS_H
#define OPT_SKIP_TERMS_H

#include "opt/numbering.h"
#include "simple/edit.h"

typedef struct {
    Builder builder;
    Table made;
    Key key;
} Terms;

/* Terms in a block that is no part of the program, from which terms_copy takes what is wanted. */
Terms terms_scratch(Program *p, Function *f, Span at);

/* Whether the instruction is pure and cheap to repeat: one result, no blocks, calls or samples. */
bool is_term(const Inst *inst);

/* What `model` comes to with other operands, if that is a constant or one of them; else NULL.
 * An operand may be NULL, for one that is not known. */
Value *term_shortcut(Program *p, const Inst *model, Value **args);

Value *term_like(Terms *t, const Inst *model, Value **args);
Value *term_apply(Terms *t, Op op, int count, Value **args);

#define TERM(t, op, ...) \
    term_apply(t, op, sizeof((Value *[]){__VA_ARGS__}) / sizeof(Value *), (Value *[]){__VA_ARGS__})

static inline Value *term_real(const Terms *t, double x)
{
    return ir_real(t->builder.program, x);
}

/* Copy `v` with all that it is made from in `from`, or anywhere if that is NULL. */
Value *terms_copy(Builder *b, ValueMap *copies, Value *v, const Block *from);

#endif
