/* runtime/state.h: the inside of a world, for its own files and for the engines. */
#ifndef RUNTIME_STATE_H
#define RUNTIME_STATE_H

#include "runtime/base/bytes.h"
#include "runtime/base/machine.h"
#include "runtime/base/pool.h"
#include "runtime/formats/read.h"
#include "runtime/heap.h"
#include "runtime/world.h"

#include <locale.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdnoreturn.h>

/* A thread's side of an RtWorker. The world's `host` runs global code; engines make the others. */
struct Worker {
    RtWorker public;
    RtWorld *world;
    jmp_buf *escape; /* where a failure lands */
    Heap heap;
};

/* Why a run ends, when it is not the program's fault. */
typedef enum { HALT_NONE, HALT_INTERRUPTED, HALT_NO_MEMORY, HALT_CANNOT_PRINT } Halt;

typedef enum {
    LIFE_SETTING,     /* inputs can be set */
    LIFE_INITIALIZED, /* the globals have their values */
    LIFE_CREATED,     /* the strands exist, as far as anyone can tell */
    LIFE_RUNNING,     /* the global `start` block has run */
    LIFE_FINISHED,
    LIFE_FAILED,
} Life;

typedef enum {
    STRANDS_PROMISED, /* not made yet, as nothing has needed them */
    STRANDS_STORED,   /* the engine holds them */
    STRANDS_STREAMED, /* only their outputs are left */
} Keeping;

/* One output of some strands, in list order. */
typedef struct {
    Bytes data;        /* every strand's items, one after another */
    Bytes lengths;     /* for a dynamic sequence, an Extent for each strand */
    bool taken;        /* by world_take_output */
    WorldDrain *drain; /* or NULL: where the items may go in place of `data` */
    void *drain_data;
} Result;

/* In elements. An engine fills in `length`, and the world works out `offset`. */
typedef struct {
    int32_t offset, length;
} Extent;

/* The images that a world holds (images.c). */
typedef struct {
    Bytes held;
    RtImage *spare; /* the last made one that it let go of, whose memory the next may take */

    bool converts;           /* all that name a space are brought into the run's */
    ImageSpace chosen_space; /* the run's, unless this is SPACE_UNNAMED */
    ImageSpace space;        /* the run's, once it is known */
    RtImage reference;       /* see world_reference; its `dim` is 0 if there is none */
    char *reference_origin;
    int placed_inputs;
    bool warned_of_spaces, warned_of_units;
    Bytes frames;         /* by input: the PointFrame that a sequence's points are now in */
    FileList *files_read; /* or NULL */
} Images;

typedef enum { IMAGE_GIVEN, IMAGE_LOADED, IMAGE_MADE } ImageSource; /* the first is an input's */

/* A failed check. `strand` is its place in the list at creation, counting on for those that `new`
 * makes, or its sample's place in a stage's grid; it is negative in global code. */
typedef struct {
    int64_t strand;
    int line;
    Fault fault;
    int64_t a, b;
} Failure;

/* One run of a stage. Its grid has at least one sample. */
typedef struct {
    const RtStage *stage;
    int64_t size[MAX_DIM];
    const RtCell *captured;
    RtImage *image;  /* of SINK_IMAGE: its samples are reals, for the engine to fill in */
    int64_t bins;    /* of SINK_HISTOGRAM: at least 0 */
    RtCell *results; /* of the other sinks; a sequence goes on the host's heap */
} StageRun;

static inline int64_t stage_sample_count(const StageRun *run)
{
    return run->size[0] * run->size[1] * run->size[2];
}

/* What a reduction or a histogram gave, and all that it depended on (recall.c). */
typedef struct {
    Bytes key, results;
} Memory;

enum { MOST_MEMORIES = 64 };

typedef struct {
    Memory memories[MOST_MEMORIES];
    int next;  /* how many this run has asked for */
    Bytes key; /* of the one that is running */
} Recall;

struct RtWorld {
    const RtProgram *program;
    const RtEngine *engine;
    void *engine_state;
    Worker host;
    Life life;
    Keeping keeping;
    _Atomic Halt halt;
    _Atomic int halters;     /* threads that may be in the engine's `interrupt` */
    _Atomic bool restarting; /* so they must keep out of it */
    bool leader;

    RtCell *globals;
    RtCell *birth_globals; /* as they were at creation: `create` must be given these */
    bool *input_is_set;
    char **input_paths; /* by input: a file that is still to be read, or NULL */
    bool has_defaults;
    Images images;
    RtSequence loaded; /* a file's items, on their way to the heap */
    PointFrame loaded_frame;

    int64_t *extents; /* each iterator's length */
    int64_t created;  /* their product */
    int64_t active, stable;
    uint64_t steps;
    Result *results; /* by output */
    StageRun stage;  /* the one that is running, if its `stage` is not NULL */
    Recall recall;

    const char *device_name; /* NULL until the engine has chosen one */
    double device_seconds;   /* in launches of the program's code */
    int32_t max_turns;       /* of a `while` there */
    int cores, workers;
    Pool *pool; /* the engine's, if it has one, which filters borrow */
    Bytes filter_weights, filter_reals;
    size_t memory_limit;
    _Atomic size_t old_bytes; /* in all workers' old regions */
    size_t old_limit;

    locale_t c_locale;
    Bytes text; /* printed by global code, and not yet delivered */
    WorldPrinter *printer;
    void *printer_data;
    WorldWatcher *watcher;
    void *watcher_data;
    double next_progress; /* in seconds */

    Bytes errors, warnings;
    bool error_lost; /* for want of memory */
    bool warned_of_nan;
    _Atomic int outside_line; /* the lowest that probed outside an image, or 0 */
    bool warned_of_outside;
};

static inline Worker *worker_of(RtWorker *w)
{
    return (Worker *)w;
}

static inline bool worker_is_host(const Worker *w)
{
    return w == &w->world->host;
}

static inline void worker_pause(Worker *w)
{
    __atomic_store_n(&w->public.pause, 1, __ATOMIC_SEQ_CST);
}

/* Something has gone wrong, and the worker's code should see whether it is doomed. */
static inline void worker_alarm(Worker *w)
{
    __atomic_store_n(&w->public.alarm, 1, __ATOMIC_SEQ_CST);
    worker_pause(w);
}

/* ---- Memory, or a jump to the worker's `escape` (failure.c) ---- */

noreturn void worker_out_of_memory(Worker *w);
void *worker_need(Worker *w, void *allocated);
void *worker_calloc(Worker *w, size_t count, size_t size);
void *worker_resize(Worker *w, Bytes *bytes, size_t size); /* gives the data */
void *worker_extend(Worker *w, Bytes *bytes, size_t more); /* gives the new part */
void worker_append(Worker *w, Bytes *bytes, const void *data, size_t size);

/* The kernel grants more than it has, and kills the process that uses it; so ask here first. */
void worker_check_memory(Worker *w, size_t size);

/* ---- Ending a run (failure.c) ---- */

/* Run `body` on the host. If it is abandoned, the world has failed and the result is false. */
typedef void WorldBody(RtWorld *world, const void *argument);
bool world_guard(RtWorld *world, WorldBody *body, const void *argument);

/* Any thread may halt the world; the host abandons the run when it next checks. */
void world_halt(RtWorld *world, Halt why);
void world_check_halt(RtWorld *world);

/* On the host, within a guard. `line` is 0 if there is no place in the source. */
noreturn void world_abandon(RtWorld *world);
noreturn void world_fail(RtWorld *world, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Abandons the run, unless the fault only deserves a warning. */
void world_report(RtWorld *world, const Failure *failure);

/* ---- Messages (messages.c) ---- */

void world_warn(RtWorld *world, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void world_record(RtWorld *world, Bytes *log, int line, const char *format, va_list arguments)
    __attribute__((format(printf, 4, 0)));
bool world_take_report_at(RtWorld *world, int line, FileReport *report);

/* ---- Printing (print.c) ---- */

void format_value(Worker *w, Bytes *text, ValueType type, RtCell value);

/* Hand `text` to the printer and empty it. Calls must not overlap. It halts rather than jumps. */
void world_deliver(RtWorld *world, Bytes *text);

/* ---- Images (images.c, placing.c) ----
 * Those that take a line, or place an image, are for the host within a guard. */

/* An image of reals on the grid of `like`, held until rt_keep_images. Its samples are not touched.
 * One that is too large ends the run. */
RtImage *world_new_image(RtWorld *world, int line, const RtImage *like, int components);

/* `origin` is a file or an input. It frees the image if there is no memory to hold it. */
bool world_hold_image(RtWorld *world, RtImage *image, ImageSource source, const char *origin);
void world_drop_image(RtWorld *world, const RtImage *image);
bool world_image_is_from_outside(const RtWorld *world, const RtImage *image);

/* Bring images into the run's space: first the inputs, and then each that the program loads. */
void world_place_inputs(RtWorld *world);
void world_place_loaded(RtWorld *world, const RtImage *image);

/* The same for points whose file names their space. An input's wait for the images that are inputs.
 */
void world_place_points(RtWorld *world, const RtSequence *points, const RtType *type,
                        PointFrame *frame);
PointFrame *world_input_frame(RtWorld *world, int input);

/* What the last run loaded from `path` and held to its end, or NULL. */
const RtImage *world_image_left_over(RtWorld *world, const char *path, const RtType *type);

/* The image with one more holder, if the run made it and nobody else has it; otherwise NULL. */
RtImage *world_share_image(RtWorld *world, const RtImage *image);

void world_shed_images(RtWorld *world);    /* all that no global holds */
void world_restart_images(RtWorld *world); /* the made ones go */
void world_free_images(RtWorld *world);

/* ---- Results that outlast a run (recall.c) ---- */

/* Gives the stage's results as the last run had them, if they must be the same, or calls `body`. */
void world_recall_or_run(RtWorld *world, const StageRun *run, WorldBody *body);
void world_forget_results(RtWorld *world);

/* ---- The rest (run.c, inputs.c) ---- */

/* Whether the world is in that part of its life. If not, records that it cannot do `action`. */
bool world_is_at(RtWorld *world, Life first, Life last, const char *action);

/* Have the engine make the strands, if they are only promised. */
void world_store_strands(RtWorld *world);

/* Abandons the run if `new` would make so many strands too many. */
void world_check_population(RtWorld *world, int64_t strands);

/* Tell the watcher, if it is time. Only on the thread that called the world. */
void world_show_progress(RtWorld *world, int64_t done, int64_t total);

/* Within a guard. */
void world_read_input_files(RtWorld *world);
void world_collect_if_due(RtWorld *world); /* no code may be running */

#endif
