/* runtime/opencl/launch.c: running the program's code on some rows, in short launches. */
#include "runtime/opencl/gpu.h"

#include <math.h>

/* Far below the two seconds of a display's watchdog, and soon enough for Ctrl-C. */
static const double LAUNCH_SECONDS = 0.05;

enum {
    USUAL_UPDATES = 128, /* enough updates to repay loading and storing a strand */
    MOST_UPDATES = 4096,
    FIRST_ROW_WORK = 1024,
    MOST_GROWTH = 8,
    MOST_FUEL = 1 << 30,
};

/* ---- The size of a launch ----
 * It is judged by the work that the last rows did. If the next do far more, the fuel runs out. */

/* The fewest rows that keep the device busy. */
static size_t device_width(const Device *d, const Job *job)
{
    const Tiling *tiling = &job->variant->tiling;
    return d->units * (tiling->samples ? 1 : tiling->group_size) * (d->is_cpu ? 1 : 16);
}

static Pace *pace_of(const Job *job)
{
    return &job->variant->paces[lesser((size_t)job->launch.method, METHOD_REDUCE)];
}

static void plan_launch(const Gpu *gpu, Job *job, size_t rows_left)
{
    Launch *launch = &job->launch;
    Pace *pace = pace_of(job);
    const size_t width = device_width(&gpu->device, job);
    const double guess = FIRST_ROW_WORK * (double)greater(job->variant->tiling.samples, 1);
    if (pace->quota == 0)
        *pace = (Pace){(double)width * guess, guess};
    const size_t widths = (size_t)fmax(1, pace->quota / pace->row_work / (double)width);
    const size_t most = job->most_rows ? job->most_rows : SIZE_MAX;
    launch->count = (int32_t)lesser(rows_left, lesser(widths * width, most));
    launch->fuel = (uint32_t)(1.5 * pace->quota / WORK_UNIT);
    launch->stint = (uint32_t)fmin(pace->quota / (double)width, INT32_MAX);
    launch->updates =
        (int32_t)lesser(greater(MOST_UPDATES * width / job->rows, USUAL_UPDATES), MOST_UPDATES);
}

static void learn_from_launch(const Gpu *gpu, const Job *job, double seconds)
{
    Pace *pace = pace_of(job);
    const double rows = fmax(1, (double)job->launch.count - gpu->control.put_off);
    pace->row_work = fmax(1, (double)gpu->control.work * WORK_UNIT / rows);
    /* A GPU would have been no slower with all its width in use. */
    const double busy =
        gpu->device.is_cpu ? rows : fmax(rows, (double)device_width(&gpu->device, job));
    const double fitting =
        fmin(busy * pace->row_work * LAUNCH_SECONDS / seconds, MOST_GROWTH * pace->quota);
    pace->quota = seconds > LAUNCH_SECONDS ? fitting : fmax(pace->quota, fitting);
    pace->quota = fmin(pace->quota, (double)MOST_FUEL * WORK_UNIT);
}

/* ---- One launch ---- */

static void describe_buffers(const Gpu *gpu, Launch *launch)
{
    launch->max_turns = gpu->world->max_turns;
    launch->failed_row = gpu->control.failed_row;
    launch->capacity = (uint32_t)gpu->store.capacity;
    launch->birth_capacity = (uint32_t)gpu->births.capacity;
    launch->heap_capacity = (uint32_t)gpu->heap.capacity;
    launch->log_capacity = (uint32_t)gpu->log.capacity;
}

static void set_arguments(Gpu *gpu, const Job *job)
{
    const Argument arguments[] = {
        {sizeof(Launch), &job->launch},
        BUFFER(gpu->values.buffer),
        BUFFER(*job->store),
        BUFFER(gpu->births.buffer),
        BUFFER(gpu->elements),
        BUFFER(gpu->visible.buffer),
        BUFFER(gpu->heap.buffer),
        BUFFER(gpu->log.buffer),
        BUFFER(gpu->control_buffer),
        BUFFER(*job->queue),
        BUFFER(gpu->next_queue),
    };
    int count = sizeof arguments / sizeof *arguments;
    const RtDeviceCode *code = gpu->values.code;
    kernel_set(&gpu->device, job->variant->run_rows, 0, arguments, count);
    for (const Tree *t = gpu->index.trees; t < gpu->index.trees + LAYERS; t++, count += 3)
        kernel_set(&gpu->device, job->variant->run_rows, count,
                   (Argument[]){BUFFER(t->order), BUFFER(t->points), BUFFER(t->boxes)}, 3);
    for (int i = 0; i < code->image_count; i++) {
        const RtImage *image = code->images[i].sampled ? gpu_image(gpu, i + 1) : NULL;
        const Buffer samples = image ? gpu_samples(gpu, image) : (Buffer){0};
        kernel_set(&gpu->device, job->variant->run_rows, count + i, &BUFFER(samples), 1);
    }
}

static void run_launch(Gpu *gpu, Job *job)
{
    Device *d = &gpu->device;
    Control *control = &gpu->control;
    const Tiling *tiling = &job->variant->tiling;
    control->summary.full = 0;
    control->work = control->put_off = 0;
    describe_buffers(gpu, &job->launch);
    set_arguments(gpu, job);
    buffer_write(d, &gpu->control_buffer, 0, control, sizeof *control);
    const double start = seconds_now();
    kernel_launch(d, job->variant->run_rows,
                  (size_t)job->launch.count * (tiling->samples ? tiling->group_size : 1),
                  tiling->group_size);
    buffer_read(d, &gpu->control_buffer, 0, control, sizeof *control);
    const double seconds = seconds_now() - start;
    gpu->world->device_seconds += seconds;
    learn_from_launch(gpu, job, seconds);
    world_check_halt(gpu->world);
    if (!gpu_has_roots(gpu))
        control->heap_top = (uint32_t)gpu->heap.floor;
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

static void run_round(Gpu *gpu, Job *job)
{
    const Summary *summary = &gpu->control.summary;
    int all_full = 0;
    gpu->control.summary = (Summary)EMPTY_SUMMARY;
    buffer_reserve(&gpu->device, &gpu->next_queue, job->rows * sizeof(int32_t), "the strands");
    for (size_t done = 0; done < job->rows;) {
        job->launch.first = (int32_t)done;
        plan_launch(gpu, job, job->rows - done);
        run_launch(gpu, job);
        done += (size_t)job->launch.count;
        job->after_launch(gpu, job, job->rows - done + (size_t)summary->queued);
        all_full |= summary->full;
        make_room(gpu, summary->full, false);
    }
    if (job->queue == &gpu->queue && (size_t)summary->queued == job->rows && !summary->progressed)
        make_room(gpu, all_full & ~FULL_BIRTHS, true);
}

void gpu_run_job(Gpu *gpu, Job *job)
{
    const Summary *summary = &gpu->control.summary;
    gpu->control.failed_row = PAST_EVERY_ROW;
    job->launch.last_allowed = PAST_EVERY_ROW;
    while (job->rows > 0) {
        run_round(gpu, job);
        if (summary->outside_line != PAST_EVERY_ROW)
            rt_probed_outside(&gpu->world->host.public, summary->outside_line);
        if (job->after_round)
            job->after_round(gpu, job);
        buffer_swap(&gpu->queue, &gpu->next_queue);
        job->queue = &gpu->queue;
        job->rows = (size_t)(job->launch.listed = summary->queued);
    }
}
