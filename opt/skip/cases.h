/* opt/skip/cases.h: whether a function still needs a probe once some comparisons are settled. */
#ifndef OPT_SKIP_CASES_H
#define OPT_SKIP_CASES_H

#include "simple/ir.h"

typedef struct {
    Value *test; /* the result of a comparison */
    bool outcome;
} Premise;

enum { MAX_PREMISES = 3 };

/* All its premises hold together. */
typedef struct {
    int count;
    Premise premises[MAX_PREMISES];
} Case;

typedef struct {
    Program *program;
    const Inst *probe;
    const Case *assumed;
    int capacity;
    Value **same;  /* by id: see study_same */
    bool *decided; /* by id: it is computed from what the premises settle */
    long fuel;     /* instructions left to visit, which keeps a huge program's time in bounds */

    /* What study_case found. */
    bool needed;
    bool steers_effects; /* the premises have a say in some effect that happens */
    int cost;            /* of what the function still does */
} Study;

/* Whether `inst` probes the same image at the same position, and so shares the probe's fetch. */
bool probes_same_place(const Inst *inst, const Inst *probe);

/* The probe's border as a map takes it. A map knows of no constant but 0, so any other is
 * BORDER_NONE, which leaves the blocks at the edge live. */
Border mapped_border(const Inst *probe);

/* Whether, in this case, the probe's function gets by with no probe at that place. */
bool study_case(Study *s, const Case *assumed);

/* What `v` is sure to equal in the case last studied, which may be itself; NULL if it needs a
 * probe at that place. */
Value *study_same(const Study *s, Value *v);

/* The same, if it is also sure to be that value whatever the probe gives; otherwise NULL. */
Value *study_plain(const Study *s, Value *v);

#endif
