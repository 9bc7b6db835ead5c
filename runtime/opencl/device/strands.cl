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
    w->work = WORK_OF_ROW;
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
    if (unfinished && w->commits > 0)
        atomic_or(&group->progressed, 1);
    return unfinished;
}

/* Rows that are not finished go to `next_queue`, with each work-group's kept together. */
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void run_rows(PARAMETERS)
{
    local Group group;
    if (get_local_id(0) == 0)
        open_group(&group, control, launch.fuel);
    barrier(CLK_LOCAL_MEM_FENCE);

    int row = NO_ROW, place = NO_ROW;
    if (get_global_id(0) < launch.count) {
        const int i = launch.first + get_global_id(0);
        row = launch.listed || launch.fresh ? LISTED_ROW(queue, launch.listed, launch.fresh, i)
                                            : tiled_row(i, launch.rows, launch.line_length);
        RtWorker worker = WORKER_FOR(row);
        if (row <= launch.failed_row && (!group.has_fuel || take_row(&worker, &group.summary))) {
            place = atomic_inc(&group.summary.queued);
            atomic_min(&group.summary.first_queued, row);
        }
        tell_group(&group, &worker);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (get_local_id(0) == 0)
        close_group(&group, control);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (place != NO_ROW)
        next_queue[group.place + place] = row;
}
