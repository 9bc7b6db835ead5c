/* runtime/opencl/device/stage.cl: the kernel that runs a stage. A row is a tile of its samples,
 * which a work-group takes in one attempt, with neighbouring work-items on neighbouring samples.
 *
 * It follows the program's code, which defines fill_windows and run_sample, and a sink. That has a
 * Pool for the group and a Share for each work-item, and opens them, takes each sample's items, and
 * then, with barriers if it needs them, passes on what the tile made unless the attempt is spoilt. */

typedef struct {
    uint first[MAX_DIM]; /* the indices of its first sample */
} Tile;

INLINE void find_tile(Tile *t, const RtWorker *w)
{
    ulong rest = BOXED ? w->row : (ulong)w->row * TILE_SAMPLES;
#pragma unroll
    for (int axis = 0; axis < MAX_DIM; axis++) {
        const uint side = BOXED ? box_side(DIM, axis) : 1;
        const uint count = (w->launch.size[axis] + side - 1) / side;
        t->first[axis] = axis >= DIM ? 0 : (axis + 1 < DIM ? rest % count : rest) * side;
        rest /= count;
    }
}

/* The indices of the tile's n-th sample. False if the grid has no such sample. */
INLINE bool find_sample(uint *at, const Tile *t, const RtWorker *w, uint n)
{
    bool exists = true;
#pragma unroll
    for (int axis = 0; axis < MAX_DIM; axis++) {
        const uint size = w->launch.size[axis], side = box_side(DIM, axis);
        at[axis] = t->first[axis] + (BOXED ? n % side : n);
        n = BOXED ? n / side : 0;
        if (!BOXED && axis + 1 < DIM && at[axis] >= size) {
            n = at[axis] / size;
            at[axis] %= size;
        }
        exists &= at[axis] < size;
    }
    return exists;
}

INLINE ulong sample_number(const RtWorker *w, const uint *at)
{
    return ((ulong)at[2] * w->launch.size[1] + at[1]) * w->launch.size[0] + at[0];
}

/* Gives the sample at which the work-item stopped short, or else TILE_SAMPLES or more. */
INLINE uint run_samples(RtWorker *w, const Tile *t, local const real *windows, local Pool *pool,
                        Share *share)
{
    uint n = get_local_id(0);
#pragma unroll 1
    for (; n < TILE_SAMPLES; n += GROUP_SIZE) {
        uint at[MAX_DIM];
        RtCell items[ITEM_COUNT + 1];
        w->work += WORK_OF_ROW;
        if (!find_sample(at, t, w, n))
            continue;
        const flag keep = run_sample(w, windows, n, at[0], at[1], at[2], items);
        if (!goes_on(w))
            break;
        if (keep)
            take_items(w, pool, share, n, sample_number(w, at), items);
    }
    return n;
}

INLINE bool try_flaw(RtWorker *w, const Tile *t, uint n)
{
    const uint slot = atomic_inc(&w->control->log_count);
    if (slot >= w->launch.log_capacity)
        return false;
    uint at[MAX_DIM];
    find_sample(at, t, w, n);
    const Flaw flaw = {sample_number(w, at), w->failure.a, w->failure.b, w->failure.line,
                       w->failure.fault};
    ((global Flaw *)w->log)[slot] = flaw;
    return true;
}

kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void run_rows(PARAMETERS)
{
    local Group group;
    local Pool pool;
    local real windows[BOXED * WINDOW_ROOM + 1];
    local uint stopped_at; /* the first sample at which a work-item stopped short */
    const int entry = launch.first + get_group_id(0);
    RtWorker worker = WORKER_FOR(LISTED_ROW(queue, launch.listed, launch.fresh, entry));
    RtWorker *w = &worker;
    const bool wanted = w->row <= launch.failed_row;
    Tile tile;
    Share share;
    find_tile(&tile, w);
    if (get_local_id(0) == 0) {
        open_group(&group, control, launch.fuel);
        stopped_at = TILE_SAMPLES;
    }
    open_sink(w, &pool, &share);
    if (BOXED && wanted)
        fill_windows(w, windows, tile.first);
    barrier(CLK_LOCAL_MEM_FENCE);

    const bool runs = wanted && group.has_fuel;
    const uint n = runs ? run_samples(w, &tile, windows, &pool, &share) : TILE_SAMPLES;
    if (n < TILE_SAMPLES)
        atomic_min(&stopped_at, n);
    tell_group(&group, w);
    barrier(CLK_LOCAL_MEM_FENCE);

    const bool stopped = stopped_at < TILE_SAMPLES;
    if (stopped ? n == stopped_at : get_local_id(0) == 0) {
        if (w->attempt == ATTEMPT_FAILED && try_flaw(w, &tile, n))
            group.summary.full = 0;
        else if (w->attempt == ATTEMPT_FAILED)
            group.summary.full |= FULL_LOG;
        group.summary.queued = wanted && (!runs || group.summary.full);
        close_group(&group, control);
        if (group.summary.queued)
            next_queue[group.place] = w->row;
    }
    close_sink(w, &pool, &share, !runs || stopped);
}
