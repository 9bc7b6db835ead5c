/* runtime/engine.h: what keeps and runs a world's strands.
 *
 * The world runs all global code on the host, decides the order of events and runs `refresh`. An
 * engine does the rest through this table, with what runtime/state.h offers:
 *
 * - Every function but `interrupt` is called on the thread that called the world. All but `close`,
 *   `interrupt` and `rest` run within a guard, and may abandon the run (world_fail, world_report,
 *   world_check_halt, or running out of memory). So an engine keeps all that it allocates where
 *   `close` will find it.
 * - Before a function returns, it has brought `active` and `stable` up to date, and has given its
 *   strands' text to world_deliver in list order. While strands run, those counts must not change.
 * - A long job looks at `halt` and calls world_show_progress now and then. */
#ifndef RUNTIME_ENGINE_H
#define RUNTIME_ENGINE_H

#include "runtime/state.h"

/* weights[k] is that of the two samples at distance k. The radius is at most the axis's size. */
typedef struct {
    int64_t radius;
    const double *weights;
} FilterTaps;

/* `blur` or `prefilter`. The samples of `to` are reals, and still to be written. */
typedef struct {
    const RtImage *from;
    RtImage *to;
    Border border;
    const RtCell *fill; /* a real for each component, under BORDER_CONSTANT */
    FilterTaps taps[MAX_DIM];
} Filter;

struct RtEngine {
    bool drains; /* `stream` and `gather` can feed a Result's drain */

    /* Set `engine_state`, and perhaps `leader`. No input is set yet, and failing means "out of
     * memory", so look for devices in `create` or `stream`. `close` is called even if it fails. */
    void (*open)(RtWorld *world);
    void (*close)(RtWorld *world);

    /* Or NULL, to close and open it instead. The world will run again, perhaps after a failure:
     * drop the strands and all that points into the heap, but keep what is dear to set up. */
    void (*restart)(RtWorld *world);

    /* Both NULL unless it keeps images of its own. The first cannot fail, and is called before the
     * world lets go of an image, but not after `close`. The second makes the host's samples valid.
     */
    void (*forget_image)(RtWorld *world, const RtImage *image);
    void (*fetch_image)(RtWorld *world, const RtImage *image);

    /* `halt` was set, perhaps by a signal handler: hurry the strands that are running. */
    void (*interrupt)(RtWorld *world);

    /* A call of the world is about to return: end every thread. */
    void (*rest)(RtWorld *world);

    /* Make the `created` strands of the grid `extents`, with `birth_globals`. */
    void (*create)(RtWorld *world);

    /* Run and commit one super-step if the program is stepped. If not, run up to `limit` of them,
     * where 0 is no limit. Some strand is active. Returns how many ran: at least 1. */
    uint64_t (*advance)(RtWorld *world, uint64_t limit);

    /* Or NULL. In place of `create`, `advance` and every `gather`, for a program that is not
     * stepped and will not be resumed. `results` get every strand of an array, or a collection's
     * stable ones. If `create` or `start` can print, this is not used. */
    uint64_t (*stream)(RtWorld *world, uint64_t limit);

    RtCell (*reduce)(RtWorld *world, const RtReducer *reducer); /* see runtime/tally.h */
    void (*stabilize_all)(RtWorld *world);
    void (*kill_all)(RtWorld *world);

    /* A failed check is reported for the first sample that has one: see Failure. */
    void (*run_stage)(RtWorld *world, const StageRun *run);

    /* Or NULL, for the host to do it, whole, in each process. */
    void (*filter)(RtWorld *world, const Filter *filter);

    /* Fill the empty results[output] from the strands in `set`. Only the leader needs it. */
    void (*gather)(RtWorld *world, int output, StrandSet set);

    /* Move each string or sequence that the strands hold, with heap_move(&world->host, COLLECT_OLD,
     * ...), and then end that collection in the engine's own workers. Returns the number of roots.
     */
    size_t (*trace)(RtWorld *world);

    /* Both NULL unless it runs on a device. They are not called within a guard: see world.h. */
    char *(*list_devices)(RtWorld *world);
    bool (*choose_device)(RtWorld *world, const char *name);
};

extern const RtEngine rt_cpu_engine;
extern const RtEngine rt_mpi_engine; /* in libdiderot-mpi.a */

#endif
