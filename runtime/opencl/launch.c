/* runtime/opencl/launch.c: running a method on every row that is due, in short launches. */
#include "runtime/opencl/gpu.h"

#include <math.h>

/* Far below the two seconds of a display's watchdog, and soon enough for Ctrl-C. */
static const double LAUNCH_SECONDS = 0.05;

enum {
    USUAL_TURNS = 128, /* enough updates to repay loading and storing a strand */
    MOST_TURNS = 4096,
    MOST_ATTEMPTS_FOR_UNIT = 1 << 20, /* in a launch, however cheap the last ones were */
};

/* ---- The size of a launch ---- */

/* The fewest work-items that keep the device busy. */
static size_t device_width(const Device *d)
{
    return d->units * d->group_size * (d->is_cpu ? 1 : 16);
}

static double *quota_of(Gpu *gpu, const Launch *launch)
{
    double *quota = &gpu->quota[lesser((size_t)launch->method, METHOD_REDUCE)];
    *quota = fmax(*quota, (double)device_width(&gpu->device));
    return quota;
}

static void plan_launch(Gpu *gpu, Launch *launch, size_t rows_left)
{
    const size_t quota = (size_t)*quota_of(gpu, launch);
    const bool repeats = launch->method == METHOD_UPDATE && !gpu->world->program->strand.stepped;
    const size_t wanted =
        greater(repeats ? quota / USUAL_TURNS : quota, device_width(&gpu->device));
    const size_t rows = lesser(rows_left, wanted - wanted % gpu->device.group_size);
    launch->count = (int32_t)rows;
    launch->turns = repeats ? (int32_t)lesser(quota / rows, MOST_TURNS) : 1;
}

static void learn_from_launch(Gpu *gpu, const Launch *launch, double seconds)
{
    double *quota = quota_of(gpu, launch);
    const double attempts = (double)launch->count * launch->turns;
    const double fitting = attempts * fmin(8, LAUNCH_SECONDS / seconds);
    *quota = seconds > LAUNCH_SECONDS ? fitting : fmax(*quota, fitting);
    *quota = fmin(*quota, (double)gpu->device.units * MOST_ATTEMPTS_FOR_UNIT);
}

/* ---- One launch ---- */

static void describe_buffers(const Gpu *gpu, Launch *launch)
{
    launch->failed_row = gpu->control.failed_row;
    launch->capacity = (uint32_t)gpu->store.capacity;
    launch->birth_capacity = (uint32_t)gpu->births.capacity;
    launch->heap_capacity = (uint32_t)gpu->heap.capacity;
    launch->log_capacity = (uint32_t)gpu->log.capacity;
}

static void set_arguments(Gpu *gpu, const Launch *launch)
{
    const Argument arguments[] = {
        {sizeof *launch, launch},   BUFFER(gpu->values.buffer), BUFFER(gpu->store.buffer),
        BUFFER(gpu->births.buffer), BUFFER(gpu->elements),      BUFFER(gpu->visible.buffer),
        BUFFER(gpu->heap.buffer),   BUFFER(gpu->log.buffer),    BUFFER(gpu->control_buffer),
        BUFFER(gpu->index.order),   BUFFER(gpu->index.points),  BUFFER(gpu->index.boxes),
        BUFFER(gpu->queue),         BUFFER(gpu->next_queue),
    };
    const int count = sizeof arguments / sizeof *arguments;
    kernel_set(&gpu->device, gpu->strands, 0, arguments, count);
    for (int i = 0; i < gpu->values.image_count; i++)
        kernel_set(&gpu->device, gpu->strands, count + i, &BUFFER(gpu->values.images[i + 1]), 1);
}

/* Gives the buffers that were full. */
static int run_launch(Gpu *gpu, Launch *launch)
{
    Device *d = &gpu->device;
    Control *control = &gpu->control;
    control->summary.full = 0;
    describe_buffers(gpu, launch);
    set_arguments(gpu, launch);
    buffer_write(d, &gpu->control_buffer, 0, control, sizeof *control);
    const double start = seconds_now();
    kernel_launch(d, gpu->strands, (size_t)launch->count);
    buffer_read(d, &gpu->control_buffer, 0, control, sizeof *control);
    const double seconds = seconds_now() - start;
    gpu->world->device_seconds += seconds;
    learn_from_launch(gpu, launch, seconds);
    world_check_halt(gpu->world);

    gpu->births.count = lesser(control->birth_count, gpu->births.capacity);
    control->birth_count = (uint32_t)gpu->births.count;
    gpu_take_log(gpu);
    if (!gpu->holds_sequences)
        control->heap_top = (uint32_t)gpu->heap.floor;
    return control->summary.full;
}

/* Some buffers are only emptied once they are large, unless they `must` grow. */
static void make_room(Gpu *gpu, int full, bool must)
{
    if (full & FULL_BIRTHS)
        gpu_grow_births(gpu);
    if (full & FULL_LOG)
        gpu_grow_log(gpu, must);
    if (full & FULL_HEAP) {
        gpu_collect(gpu, 0, must);
        gpu_send_globals(gpu);
    }
}

/* ---- Rounds ---- */

static void show_progress(Gpu *gpu, size_t rows_left)
{
    const size_t done = gpu->store.count - rows_left - (size_t)gpu->control.summary.queued;
    world_show_progress(gpu->world, gpu->first_id + (int64_t)done, gpu->world->created);
}

static void run_round(Gpu *gpu, Launch *launch, size_t rows)
{
    const Summary *summary = &gpu->control.summary;
    int all_full = 0;
    gpu->control.summary = (Summary)EMPTY_SUMMARY;
    for (size_t first = 0; first < rows; first += (size_t)launch->count) {
        launch->first = (int32_t)first;
        plan_launch(gpu, launch, rows - first);
        const int full = run_launch(gpu, launch);
        make_room(gpu, full, false);
        all_full |= full;
        if (launch->method == METHOD_UPDATE)
            show_progress(gpu, rows - first - (size_t)launch->count);
    }
    if (launch->queued && (size_t)summary->queued == rows && !summary->progressed)
        make_room(gpu, all_full & ~FULL_BIRTHS, true);
}

static void take_summary(Gpu *gpu, const Summary *summary)
{
    gpu->active -= (size_t)summary->stabilized + (size_t)summary->died;
    gpu->stable += (size_t)summary->stabilized;
    gpu->born += (size_t)summary->born;
    if (summary->outside_line != PAST_EVERY_ROW)
        rt_probed_outside(&gpu->world->host.public, summary->outside_line);
}

static void describe_strands(const Gpu *gpu, Launch *launch)
{
    const RtWorld *world = gpu->world;
    const int iterators = world->program->strand.iterator_count;
    const int64_t line = iterators > 1 ? world->extents[iterators - 1] : 0;
    launch->rows = (int32_t)gpu->store.count;
    launch->line_length = line < 1 << 24 ? (int32_t)line : 0;
    launch->active = (int32_t)world->active;
    launch->stable = (int32_t)world->stable;
    launch->point_count = (int32_t)gpu->visible.count;
    launch->first_leaf = (int32_t)gpu->index.first_leaf;
    launch->last_allowed = PAST_EVERY_ROW;
}

int32_t gpu_run_method(Gpu *gpu, Launch launch)
{
    RtWorld *world = gpu->world;
    const Summary *summary = &gpu->control.summary;
    gpu->values.source = launch.method == METHOD_CREATE ? world->birth_globals : world->globals;
    gpu_send_globals(gpu);
    describe_strands(gpu, &launch);
    gpu->control.failed_row = PAST_EVERY_ROW;
    gpu->control.nan_row = world->warned_of_nan ? NO_ROW : PAST_EVERY_ROW;
    gpu->log.released = 0;

    int32_t steps = 1;
    for (size_t rows = gpu->store.count; rows > 0; rows = (size_t)summary->queued) {
        buffer_reserve(&gpu->device, &gpu->next_queue, rows * sizeof(int32_t), "the strands");
        run_round(gpu, &launch, rows);
        take_summary(gpu, summary);
        steps = summary->steps > steps ? summary->steps : steps;
        gpu_release_log(gpu, summary->first_queued);
        buffer_swap(&gpu->queue, &gpu->next_queue);
        launch.queued = true;
        launch.last_allowed = gpu_last_allowed(gpu, summary->first_queued);
    }
    return steps;
}
