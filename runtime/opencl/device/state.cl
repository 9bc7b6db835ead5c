/* runtime/opencl/device/state.cl: what only a strand asks of its work-item. */

/* Column c begins at byte `at` * capacity of its store. The shared ones come first. */
typedef struct {
    int at, size;
} Column;

constant Column columns[] = {COLUMNS};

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

/* ---- The end of an attempt ---- */

/* Whether the method, now at its end, may keep its results. */
INLINE bool commit(RtWorker *w)
{
    if (w->attempt != ATTEMPT_RUNNING)
        return false;
    w->counter += w->counted;
    w->counted = 0;
    w->commits++;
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
    return w->status == STRAND_ACTIVE && w->counter < w->launch.limit &&
           w->commits < w->launch.updates && w->work < w->launch.stint;
}

/* The update that is under way needs one of the strand's budget for itself. */
INLINE integer leap(RtWorker *w, integer wanted)
{
    const int most = w->launch.limit - w->counter - w->counted - 1;
    const int granted = wanted < 0 ? 0 : wanted < most ? (int)wanted : most;
    w->counted += granted;
    return granted;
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
