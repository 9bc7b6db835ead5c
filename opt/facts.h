/* opt/facts.h: what is known of the ints, and of positions in images, at one place in a function.
 *
 * Static single information form gives a value a new name in each arm that tests it, so that what
 * the test proved can be kept with the name. With structured control no renaming is needed: a walk
 * enters an arm's facts in a scope, and drops them as it leaves. Ints wrap, and the facts allow for
 * that. */
#ifndef OPT_FACTS_H
#define OPT_FACTS_H

#include "opt/scope.h"
#include "simple/ir.h"

/* Wide enough for the product of any two ints. */
typedef __int128 Wide;

typedef struct {
    Wide lo, hi;
} Interval;

typedef struct {
    Scope scope;
    Interval any_int;
    int fuel; /* bounds the search for one proof */
} Facts;

typedef enum { NEVER, ALWAYS, UNSURE } Verdict;

Facts facts_new(const Program *p, Arena *scratch);

Interval interval_union(Interval a, Interval b);
Interval facts_interval(const Facts *f, const Value *v);

/* Add that an int lies in the interval. */
void facts_confine(Facts *f, const Value *v, Interval within);

/* Add what the primitive that computes an int says of it. */
void facts_define(Facts *f, const Inst *inst);

/* Add that x <= y + gap, with no wrapping. */
void facts_order(Facts *f, Value *x, Value *y, Wide gap);

/* Add all that follows from a test's outcome. */
void facts_assume(Facts *f, Value *test, bool outcome);

Verdict facts_decide(Facts *f, Value *test);

/* Whether the whole stencil of a PROBE or an INSIDE lies within the image. */
bool facts_cover(const Facts *f, const Inst *probe);

#endif
