/* opt/skip/bounds.h: interval arithmetic through a program's own expressions, as emitted code.
 *
 * Given that a probe's value lies in lo..hi, the code tells whether a comparison is sure to come
 * out one way. What it needs of the globals becomes further parameters; everything else that a
 * strand knows is unbounded, and may be NaN. */
#ifndef OPT_SKIP_BOUNDS_H
#define OPT_SKIP_BOUNDS_H

#include "opt/skip/cases.h"
#include "opt/skip/terms.h"

typedef struct {
    Terms terms;
    const Inst *probe;
    Value *lo, *hi;
    Values captured; /* the strand's values that the parameters after `hi` stand for */
    Table intervals, truths, fixed;
    int depth;
} Bounds;

/* `terms` is at the start of a block that has no parameters yet. */
Bounds bounds_new(Terms terms, const Inst *probe);

/* Whether the value is known once the initialization is over, by repeating pure code there. */
bool bounds_is_fixed(Bounds *b, Value *v);

/* A bool that is true only if the premise holds: the constant false if that can never be shown. */
Value *bounds_prove(Bounds *b, Premise premise);

#endif
