/* runtime/filters/passes.h: running a filter on the CPU, with all the world's workers. */
#ifndef RUNTIME_FILTERS_PASSES_H
#define RUNTIME_FILTERS_PASSES_H

#include "runtime/engine.h"

/* On the host, within a guard. */
void filter_on_cpu(RtWorld *world, const Filter *filter, const RtConvolver *convolver);

#endif
