/* opt/costs.h: what work costs a packet of strands. */
#ifndef OPT_COSTS_H
#define OPT_COSTS_H

#include "simple/ir.h"

enum { TOO_DEAR = 1000 };

/* About how many additions it costs to run the instruction in lanes that do not need it. TOO_DEAR
 * if that is many, or would be wrong. */
int speculation_cost(const Inst *inst);

/* By id, for the values that now exist: whether it is computed from globals and constants alone. */
bool *find_uniform_values(const Program *p, Arena *scratch);

static inline bool is_uniform(const bool *uniform, const Value *v)
{
    return value_is_literal(v) || uniform[v->id];
}

#endif
