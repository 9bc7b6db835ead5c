/* runtime/cpu/sinks.h: making a stage's results from its items.
 *
 * The grid is cut into parts by its sizes alone. Each part gathers a partial result, and these are
 * merged in order, so that no bit depends on which worker or process had which part. */
#ifndef RUNTIME_CPU_SINKS_H
#define RUNTIME_CPU_SINKS_H

#include "runtime/state.h"

/* The bytes of a part's partial result, for a reduction or a histogram. It holds no pointer. */
size_t partial_size(const StageRun *run);
void partial_clear(const RtProgram *program, const StageRun *run, void *partial);

/* Takes in a tile that the stage's code has filled. Its columns have a cache line to spare. */
void partial_add(const RtProgram *program, const StageRun *run, void *partial, const RtTile *tile);

/* Sets the run's results from the partial results of all its parts. */
void partials_merge(Worker *host, const StageRun *run, const void *partials, int64_t parts);

#endif
