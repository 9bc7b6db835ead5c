/* runtime/opencl/device/worker.cl: one work-item, and the services that it gives the code that it runs.
 *
 * Running a method once is an attempt. It changes no column until it is committed. If it finds a
 * buffer full it is abandoned: it runs on to no effect, what it has logged or spawned is struck
 * out, and the host has it run again when there is room. */

typedef enum { ATTEMPT_RUNNING, ATTEMPT_ABANDONED, ATTEMPT_FAILED } Attempt;

typedef struct {
    int line;
    Fault fault;
    integer a, b;
} Failure;

typedef struct {
    Launch launch;
    GLOBALS_SPACE RtCell *globals;
    global uchar *store, *births, *elements;
    global const uchar *visible; /* the shared columns as the super-step began */
    global ulong *heap;
    global Record *log;
    global Control *control;
    global const int *order[LAYERS]; /* with the next two, the spatial index */
    global const point *points[LAYERS], *boxes[LAYERS];
    global const void *samples[IMAGE_COUNT + 1];

    int row, status;
    int counter, counted; /* its COLUMN_COUNTER, and what this attempt would add */
    int commits;
    Attempt attempt;
    Failure failure;
    int last_record, last_birth;
    int full, outside_line;
    uint work;   /* see runtime/opencl/protocol.h */
    uint turns;  /* those that all `while` loops have taken */
    bool logged_nan;
} RtWorker;

/* ---- Attempts ---- */

INLINE void abandon(RtWorker *w, int full)
{
    w->attempt = ATTEMPT_ABANDONED;
    w->full = full;
}

/* Whether a loop may take another turn. */
#define goes_on(w) ((w)->attempt == ATTEMPT_RUNNING)

/* ---- Printing and failing ---- */

/* Nothing that is called may take the worker, or that could not stay in registers. */
static __attribute__((noinline)) int try_record(global Record *log, global uint *count, uint room,
                                                int row, int previous, int line, int kind, ulong a,
                                                ulong b)
{
    const uint slot = atomic_inc(count);
    if (slot >= room)
        return NO_ROW;
    const Record record = {a, b, row, previous, line, kind};
    log[slot] = record;
    return slot;
}

INLINE void log_record(RtWorker *w, int line, int kind, ulong a, ulong b)
{
    const int slot = try_record(w->log, &w->control->log_count, w->launch.log_capacity, w->row,
                                w->last_record, line, kind, a, b);
    if (slot == NO_ROW)
        abandon(w, FULL_LOG);
    else
        w->last_record = slot;
}

INLINE void rt_print(RtWorker *w, int row, ValueType type, RtCell value)
{
    if (w->attempt == ATTEMPT_RUNNING)
        log_record(w, 0, type, value, 0);
}

/* Only a strand that may be the first in the list to fail needs to say how. */
INLINE void warn_of_nan(RtWorker *w, int line)
{
    if (!w->logged_nan && w->row <= atomic_min(&w->control->nan_row, w->row))
        log_record(w, line, FAULT_NAN, 0, 0);
    w->logged_nan = true;
}

/* There are many checks, so they leave the logging to the end of the attempt. */
INLINE void rt_fail(RtWorker *w, int row, int line, Fault fault, integer a, integer b)
{
    if (w->attempt != ATTEMPT_RUNNING)
        return;
    if (fault == FAULT_NAN) {
        warn_of_nan(w, line);
        return;
    }
    const Failure failure = {line, fault, a, b};
    w->failure = failure;
    w->attempt = ATTEMPT_FAILED;
}

/* After a turn of a `while`, which began when there had been `start` in all. The turns of those
 * inside it count too, lest the budgets multiply. */
INLINE bool within_budget(RtWorker *w, uint start, int line)
{
    if (++w->turns - start > w->launch.max_turns)
        rt_fail(w, w->row, line, FAULT_TURNS, w->launch.max_turns, 0);
    return goes_on(w);
}

/* ---- Kernels ---- */

/* Those of the kernels that run a program's code. */
#define PARAMETERS                                                                            \
    Launch launch, GLOBALS_SPACE RtCell *globals, global uchar *store, global uchar *births,  \
        global uchar *elements, global const uchar *visible, global ulong *heap,              \
        global Record *records, global Control *control, global const int *queue,             \
        global int *next_queue, LAYER_PARAMETERS(0), LAYER_PARAMETERS(1) IMAGE_PARAMETERS

#define LAYER_PARAMETERS(n) \
    global const int *order##n, global const point *points##n, global const point *boxes##n

#define WORKER_FOR(its_row)                                                                   \
    {                                                                                         \
        .launch = launch, .globals = globals, .store = store, .births = births,               \
        .elements = elements, .visible = visible, .heap = heap, .log = records,               \
        .control = control, .order = {order0, order1}, .points = {points0, points1},          \
        .boxes = {boxes0, boxes1}, .samples = {NULL IMAGE_ARGUMENTS}, .row = its_row,         \
        .last_record = NO_ROW, .last_birth = NO_ROW, .outside_line = PAST_EVERY_ROW           \
    }

/* What a work-group has done. Its first work-item opens and closes it. */
typedef struct {
    Summary summary;
    uint work; /* in WORK_OF_ROWs */
    int has_fuel;
    int place; /* in the next queue */
} Group;

INLINE void open_group(local Group *group, global Control *control, uint fuel)
{
    const Summary empty = EMPTY_SUMMARY;
    group->summary = empty;
    group->work = 0;
    group->has_fuel = atomic_or(&control->work, 0) <= fuel;
}

INLINE void tell_group(local Group *group, const RtWorker *w)
{
    if (w->work > 0)
        atomic_add(&group->work, min(w->work / WORK_OF_ROW, 1U << 25));
    if (w->full)
        atomic_or(&group->summary.full, w->full);
    if (w->outside_line != PAST_EVERY_ROW)
        atomic_min(&group->summary.outside_line, w->outside_line);
}

INLINE void close_group(local Group *group, global Control *control)
{
    global Summary *all = &control->summary;
    const Summary own = group->summary;
    if (group->has_fuel)
        atomic_add(&control->work, 1 + group->work / (WORK_UNIT / WORK_OF_ROW));
    else
        atomic_add(&control->put_off, own.queued);
    if (own.stabilized)
        atomic_add(&all->stabilized, own.stabilized);
    if (own.died)
        atomic_add(&all->died, own.died);
    if (own.born)
        atomic_add(&all->born, own.born);
    if (own.steps)
        atomic_max(&all->steps, own.steps);
    if (own.outside_line != PAST_EVERY_ROW)
        atomic_min(&all->outside_line, own.outside_line);
    if (own.queued == 0)
        return;
    atomic_or(&all->progressed, own.progressed);
    atomic_or(&all->full, own.full);
    atomic_min(&all->first_queued, own.first_queued);
    group->place = atomic_add(&all->queued, own.queued);
}
