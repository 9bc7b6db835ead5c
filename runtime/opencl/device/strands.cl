/* runtime/opencl/device/strands.cl: the kernel that runs a method, with a strand to a work-item.
 * It follows the program's own code, which defines run_method and run_stabilize. One kernel serves
 * every method, since a driver takes about as long to prepare a small kernel as a large one. */

/* The rows in an order that gives a work-group a square of the grid, whose strands read the same
 * samples and take the same branches. Lines that make no whole band are left alone. */
INLINE int tiled_row(int i, int rows, int line_length)
{
    const int band = TILE_SIDE * line_length;
    if (band == 0 || i >= rows - rows % band)
        return i;
    const int within = i % band, left = within / TILE_AREA * TILE_SIDE;
    const int place = within % TILE_AREA, width = min((int)TILE_SIDE, line_length - left);
    return i - within + place / width * line_length + left + place % width;
}

/* Whether the row has more to do. */
INLINE bool run_strand(RtWorker *w)
{
    const int method = w->launch.method;
    if (method == METHOD_STABILIZE || method == METHOD_KILL)
        w->status = method == METHOD_KILL ? STRAND_DEAD : STRAND_STABILIZING;
    else if (w->status != STRAND_STABILIZING)
        run_method(w);
    if (w->status == STRAND_STABILIZING) {
        run_stabilize(w);
        w->status = w->attempt == ATTEMPT_RUNNING ? STRAND_STABLE : w->status;
    }
    if (w->attempt == ATTEMPT_FAILED)
        log_failure(w);
    if (w->attempt == ATTEMPT_ABANDONED) {
        strike_out_attempt(w);
        return true;
    }
    return !STEPPED && method == METHOD_UPDATE && w->attempt == ATTEMPT_RUNNING &&
           w->status == STRAND_ACTIVE && w->counter < w->launch.limit;
}

INLINE bool take_row(RtWorker *w, local Summary *group)
{
    const int method = w->launch.method;
    if (method == METHOD_CREATE) {
        OWN(uchar, COLUMN_STATUS) = STATUS_AT_BIRTH;
        OWN(long, COLUMN_ID) = w->launch.first_id + w->row;
        OWN(int, COLUMN_COUNTER) = 0;
    }
    w->status = OWN(uchar, COLUMN_STATUS);
    if (!(w->status & w->launch.due)) {
        if (method >= METHOD_REDUCE)
            cell_store(w->elements, w->launch.element_size, w->row, w->launch.identity);
        return false;
    }
    if (w->row > w->launch.last_allowed)
        return true;
    const int status = w->status, counter = w->counter = OWN(int, COLUMN_COUNTER);
    const bool unfinished = run_strand(w);
    if (w->status != status) {
        OWN(uchar, COLUMN_STATUS) = w->status;
        if (w->status == STRAND_STABLE || w->status == STRAND_DEAD)
            atomic_inc(w->status == STRAND_STABLE ? &group->stabilized : &group->died);
    }
    if (w->counter != counter) {
        OWN(int, COLUMN_COUNTER) = w->counter;
        if (STEPPED)
            atomic_add(&group->born, w->counter - counter);
        else
            atomic_max(&group->steps, w->counter);
    }
    if (unfinished && w->turns > 0)
        atomic_or(&group->progressed, 1);
    if (w->full)
        atomic_or(&group->full, w->full);
    if (w->outside_line != PAST_EVERY_ROW)
        atomic_min(&group->outside_line, w->outside_line);
    return unfinished;
}

/* Gives the group's place in the next queue. */
INLINE int add_summary(global Summary *all, Summary group)
{
    if (group.stabilized)
        atomic_add(&all->stabilized, group.stabilized);
    if (group.died)
        atomic_add(&all->died, group.died);
    if (group.born)
        atomic_add(&all->born, group.born);
    if (group.steps)
        atomic_max(&all->steps, group.steps);
    if (group.outside_line != PAST_EVERY_ROW)
        atomic_min(&all->outside_line, group.outside_line);
    if (group.queued == 0)
        return 0;
    atomic_or(&all->progressed, group.progressed);
    atomic_or(&all->full, group.full);
    atomic_min(&all->first_queued, group.first_queued);
    return atomic_add(&all->queued, group.queued);
}

/* Rows that are not finished go to `next_queue`, with each work-group's kept together. */
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
run_strands(Launch launch, GLOBALS_SPACE RtCell *globals, global uchar *store, global uchar *births,
            global uchar *elements, global const uchar *visible, global ulong *heap,
            global Record *records, global Control *control, global const int *order,
            global const point *points, global const point *boxes, global const int *queue,
            global int *next_queue IMAGE_PARAMETERS)
{
    local Summary group;
    local int group_place;
    const Summary empty = EMPTY_SUMMARY;
    if (get_local_id(0) == 0)
        group = empty;
    barrier(CLK_LOCAL_MEM_FENCE);

    int row = NO_ROW, place = NO_ROW;
    if (get_global_id(0) < launch.count) {
        const int i = launch.first + get_global_id(0);
        row = launch.queued ? queue[i] : tiled_row(i, launch.rows, launch.line_length);
        RtWorker worker = {.launch = launch,
                           .globals = globals,
                           .store = store,
                           .births = births,
                           .elements = elements,
                           .visible = visible,
                           .heap = heap,
                           .log = records,
                           .control = control,
                           .order = order,
                           .points = points,
                           .boxes = boxes,
                           .samples = {NULL IMAGE_ARGUMENTS},
                           .row = row,
                           .last_record = NO_ROW,
                           .last_birth = NO_ROW,
                           .outside_line = PAST_EVERY_ROW};
        if (row <= launch.failed_row && take_row(&worker, &group)) {
            place = atomic_inc(&group.queued);
            atomic_min(&group.first_queued, row);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (get_local_id(0) == 0)
        group_place = add_summary(&control->summary, group);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (place != NO_ROW)
        next_queue[group_place + place] = row;
}
