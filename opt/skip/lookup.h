/* opt/skip/lookup.h: the code that makes a block map and the code that reads it. */
#ifndef OPT_SKIP_LOOKUP_H
#define OPT_SKIP_LOOKUP_H

#include "opt/skip/cases.h"
#include "simple/build.h"

typedef LIST(Case) Cases;

/* Where a guard may be asked about, and so what its lookup must allow for. */
typedef enum {
    REACH_INSIDE,   /* only where the stencil lies within the image */
    REACH_HARMLESS, /* anywhere, but it is probed only there */
    REACH_ANYWHERE,
} GuardReach;

/* Have the initialization map the blocks in which one of the cases is sure to hold, and emit a bool
 * that is false if the probe's position is in one. */
Value *lookup_emit(Builder *b, const Inst *probe, const Cases *cases, GuardReach reach);

static inline Value *lookup_position(const Inst *lookup, int axis)
{
    return inst_arg(lookup, 2 + axis);
}

#endif
