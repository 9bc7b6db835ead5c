/* runtime/opencl/device/worker.cl: one work-item, and the services that it gives its strand.
 *
 * Running a method once is an attempt. It changes no column until it is committed. If it finds a
 * buffer full it is abandoned: it runs on to no effect, what it has logged or spawned is struck
 * out, and the host has it run again when there is room. */

/* Column c begins at byte `at` * capacity of its store. The shared ones come first. */
typedef struct {
    int at, size;
} Column;

constant Column columns[] = {COLUMNS};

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
    global const int *order; /* with the next two, the spatial index */
    global const point *points, *boxes;
    global const void *samples[IMAGE_COUNT + 1];

    int row, status;
    int counter, counted; /* its COLUMN_COUNTER, and what this attempt would add */
    int turns;            /* attempts committed */
    Attempt attempt;
    Failure failure;
    int last_record, last_birth;
    int full, outside_line;
    bool logged_nan;
} RtWorker;

/* ---- State ---- */

#define COLUMN_OF(store, capacity, c) ((store) + (size_t)columns[c].at * (capacity))
#define OWN(T, c) ((global T *)COLUMN_OF(w->store, w->launch.capacity, c))[w->row]
#define STATE(T, variable) OWN(T, OWN_COLUMNS + (variable))
#define NEIGHBOUR(T, variable, row) \
    ((global const T *)COLUMN_OF(w->visible, w->launch.capacity, OWN_COLUMNS + (variable)))[row]
#define ELEMENT(T) ((global T *)w->elements)[w->row]

/* The place of the last iterator that `rest` still holds. */
INLINE integer take_ordinal(uint *rest, RtCell count)
{
    const uint place = *rest % (uint)count;
    *rest /= (uint)count;
    return place;
}

INLINE int rt_count(const RtWorker *w, int set)
{
    return (set & SET_ACTIVE ? w->launch.active : 0) + (set & SET_STABLE ? w->launch.stable : 0);
}

/* ---- Attempts ---- */

INLINE void abandon(RtWorker *w, int full)
{
    w->attempt = ATTEMPT_ABANDONED;
    w->full = full;
}

/* Whether the method, now at its end, may keep its results. */
INLINE bool commit(RtWorker *w)
{
    if (w->attempt != ATTEMPT_RUNNING)
        return false;
    w->counter += w->counted;
    w->counted = 0;
    w->turns++;
    w->last_record = w->last_birth = NO_ROW;
    return true;
}

INLINE void set_status(RtWorker *w, flag stabilized, flag died)
{
    w->status = died ? STRAND_DEAD : stabilized ? STRAND_STABILIZING : STRAND_ACTIVE;
}

/* For strands that do not interact: count the update just committed, and say if another follows. */
INLINE bool updates_again(RtWorker *w)
{
    w->counter++;
    return w->status == STRAND_ACTIVE && w->counter < w->launch.limit && w->turns < w->launch.turns;
}

/* The update that is under way needs one of the strand's budget for itself. */
INLINE integer leap(RtWorker *w, integer wanted)
{
    const int most = w->launch.limit - w->counter - w->counted - 1;
    const int granted = wanted < 0 ? 0 : wanted < most ? (int)wanted : most;
    w->counted += granted;
    return granted;
}

/* ---- Printing and failing ---- */

INLINE void log_record(RtWorker *w, int line, int kind, ulong a, ulong b)
{
    const uint slot = atomic_inc(&w->control->log_count);
    if (slot >= w->launch.log_capacity) {
        abandon(w, FULL_LOG);
        return;
    }
    const Record record = {a, b, w->row, w->last_record, line, kind};
    w->log[slot] = record;
    w->last_record = slot;
}

static __attribute__((noinline)) void rt_print(RtWorker *w, int row, ValueType type, RtCell value)
{
    if (w->attempt == ATTEMPT_RUNNING)
        log_record(w, 0, type, value, 0);
}

/* Only a strand that may be the first in the list to fail needs to say how. */
static __attribute__((noinline)) void warn_of_nan(RtWorker *w, int line)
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

INLINE void log_failure(RtWorker *w)
{
    if (w->row <= atomic_min(&w->control->failed_row, w->row))
        log_record(w, w->failure.line, w->failure.fault, w->failure.a, w->failure.b);
}

/* ---- `new` ---- */

#define BIRTH(T, c, slot) ((global T *)COLUMN_OF(w->births, w->launch.birth_capacity, c))[slot]

INLINE void rt_spawn(RtWorker *w, int row, const RtCell *state)
{
    if (w->attempt != ATTEMPT_RUNNING)
        return;
    const uint slot = atomic_inc(&w->control->birth_count);
    if (slot >= w->launch.birth_capacity) {
        abandon(w, FULL_BIRTHS);
        return;
    }
    const Parentage parentage = {row, w->last_birth};
    BIRTH(uchar, COLUMN_STATUS, slot) = STATUS_AT_BIRTH;
    BIRTH(Parentage, COLUMN_ID, slot) = parentage;
    BIRTH(int, COLUMN_COUNTER, slot) = w->counter + w->counted++;
#pragma unroll
    for (int c = OWN_COLUMNS; c < COLUMN_COUNT; c++)
        cell_store(&BIRTH(uchar, c, 0), columns[c].size, slot, state[c - OWN_COLUMNS]);
    w->last_birth = slot;
}

INLINE void strike_out_attempt(RtWorker *w)
{
    for (int i = w->last_record; i != NO_ROW; i = w->log[i].previous)
        w->log[i].row = NO_ROW;
    for (int i = w->last_birth; i != NO_ROW; i = BIRTH(Parentage, COLUMN_ID, i).previous)
        BIRTH(uchar, COLUMN_STATUS, i) = STRAND_DEAD;
}
