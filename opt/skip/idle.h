/* opt/skip/idle.h: what is left of `update` when some of its tests are taken as settled. */
#ifndef OPT_SKIP_IDLE_H
#define OPT_SKIP_IDLE_H

#include "opt/skip/cases.h"
#include "opt/skip/terms.h"

/* An update that has no effect, does not stop, and only adds to some of the state. It is made of
 * terms over the state, with each `if` a SELECT; a probe or a loop's result stands for itself. */
typedef struct {
    Terms *terms;
    Value **term_of;        /* by id */
    bool in_dead_blocks;    /* every guard finds its block dead */
    Insts lookups;          /* those guards' */
    LIST(Premise) premises; /* on terms: those given, and those that keep the strand going */
    Values insides;         /* the INSIDE terms that were met */
    Value **steps;          /* for each state variable, what is added to it; or NULL */
    bool has_effect;
} Idle;

/* Whether `update` is idle with what has been filled in: `terms`, which two Idles must share for
 * their steps to be compared, and `in_dead_blocks` or a premise. */
bool idle_find(Idle *idle);

/* What a value of `update` comes to, once idle_find has run. */
static inline Value *idle_term(const Idle *idle, Value *v)
{
    return v->kind == VALUE_RESULT ? idle->term_of[v->id] : v;
}

#endif
