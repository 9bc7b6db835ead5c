/* frontend/overloads.h: choosing a built-in from its spelling and the types of its arguments. */
#ifndef FRONTEND_OVERLOADS_H
#define FRONTEND_OVERLOADS_H

#include "frontend/ast.h"

enum { MAX_ARITY = 5, NO_BUILTIN = -1 };

typedef struct {
    Arena *arena;
    Exprs args;
    bool recent;                   /* the program is of version 2.1 */
    const Type *position, *strand; /* for `sphere` */

    Builtin builtin;
    const Type *params[MAX_ARITY]; /* what each argument must be coerced to */
    bool too_many_axes;            /* it fits, but the result would be over LIMIT_RANK */
} Overload;

/* A rule looks at the arguments, and proposes `params` and a result; or gives NULL. */
typedef const Type *Rule(Overload *o);

enum { CONSTANT = 1, RECENT = 2, STAGED = 4 };

typedef struct {
    const char *symbol, *name; /* either may be NULL */
    Rule *rule;
    int flags;
} BuiltinInfo;

extern const BuiltinInfo builtin_info[];
extern const int builtin_count;

/* The first Builtin with this spelling, or NO_BUILTIN. */
int builtin_find(const char *spelling);

/* The result of the first overload that fits exactly, or else of the first that fits with
 * coercions; or NULL. A derivative's continuity is not checked, and may come out negative. */
const Type *overload_choose(Overload *o, const char *spelling);

/* The type of `[args]`, which have one shape; or NULL. */
const Type *overload_stack(Overload *o);

#endif
