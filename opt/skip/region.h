/* opt/skip/region.h: the run of instructions that a guard encloses. */
#ifndef OPT_SKIP_REGION_H
#define OPT_SKIP_REGION_H

#include "opt/skip/cases.h"

typedef struct {
    Inst *first, *last; /* in one block */
    Values exports;     /* what it defines for the code after it */
} Region;

/* The least region that holds the probe, the premises, and all that needs the probe in the case
 * just studied. What is in it but has nothing to do with the probe is moved ahead of it. False if
 * there is none, or it is too large to copy. */
bool region_find(const Study *s, Region *region);

bool region_holds(const Region *region, const Inst *inst);

/* Run the region only if `live`, which is defined just before it; otherwise run a copy in which
 * the premises are constants and nothing is probed at the probe's place. */
void region_guard(const Study *s, const Region *region, Value *live);

#endif
