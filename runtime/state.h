/* runtime/state.h: the inside of a world, for its own files and for the engines. */
#ifndef RUNTIME_STATE_H
#define RUNTIME_STATE_H

#include "runtime/base/bytes.h"
#include "runtime/base/machine.h"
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
    Bytes data;    /* every strand's items, one after another */
    Bytes lengths; /* for a dynamic sequence, an Extent for each strand */
} Result;

/* In elements. An engine fills in `length`, and the world works out `offset`. */
typedef struct {
    int32_t offset, length;
} Extent;

typedef struct {
    RtImage *image;
    char *origin; /* the file or input that it came from */
} LoadedImage;

/* A failed check. `strand` is its place in the list at creation, counting on for those that `new`
 * makes; it is negative in global code. */
typedef struct {
    int64_t strand;
    int line;
    Fault fault;
    int64_t a, b;
} Failure;

struct RtWorld {
    const RtProgram *program;
    const RtEngine *engine;
    void *engine_state;
    Worker host;
    Life life;
    Keeping keeping;
    _Atomic Halt halt;
    bool leader;

    RtCell *globals;
    RtCell *birth_globals; /* as they were at creation: `create` must be given these */
    bool *input_is_set;
    Bytes images;      /* LoadedImage */
    RtSequence loaded; /* a file's items, on their way to the heap */

    int64_t *extents; /* each iterator's length */
    int64_t created;  /* their product */
    int64_t active, stable;
    uint64_t steps;
    Result *results; /* by output */

    double device_seconds; /* in launches of the strands' kernel */
    int cores, workers;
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

static inline int64_t cell_int(const RtProgram *program, RtCell cell)
{
    return program->long_int ? cell.i64 : cell.i32;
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

/* ---- The rest (run.c, inputs.c) ---- */

/* Whether the world is in that part of its life. If not, records that it cannot do `action`. */
bool world_is_at(RtWorld *world, Life first, Life last, const char *action);

/* Have the engine make the strands, if they are only promised. */
void world_store_strands(RtWorld *world);

/* Tell the watcher, if it is time. Only on the thread that called the world. */
void world_show_progress(RtWorld *world, int64_t done, int64_t total);

void world_warn_of_mixed_spaces(RtWorld *world);
void world_free_images(RtWorld *world);

#endif
