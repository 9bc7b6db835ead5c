/* runtime/opencl/engine.c: the engine that runs strands and stages on an OpenCL device. */
#include "runtime/opencl/gpu.h"

#include <stdlib.h>
#include <string.h>

/* The strands of a stream that exist at once, for each compute unit. Fewer are wise if they hold
 * sequences, or text that waits for its turn. */
enum { WINDOW_FOR_UNIT = 1 << 16, NARROW_WINDOW_FOR_UNIT = 1 << 12 };

static void open_engine(RtWorld *world)
{
    Gpu *gpu = world->engine_state = worker_calloc(&world->host, 1, sizeof(Gpu));
    gpu->world = gpu->device.world = world;
    gpu->kernels = world->program->engine_data;
    gpu_lay_out_columns(gpu);
}

static void free_buffers(Gpu *gpu)
{
    Buffer *buffers[] = {
        &gpu->store.buffer, &gpu->spare.buffer,    &gpu->births.buffer,  &gpu->visible.buffer,
        &gpu->heap.buffer,  &gpu->heap.spare,      &gpu->log.buffer,     &gpu->index.places,
        &gpu->index.merged, &gpu->control_buffer,  &gpu->queue,          &gpu->next_queue,
        &gpu->elements,     &gpu->numbers,         &gpu->birth_rows,     &gpu->roster.buffer,
        &gpu->between,      &gpu->spare_images[0], &gpu->spare_images[1]};
    Bytes *arrays[] = {&gpu->log.links, &gpu->log.lists, &gpu->statuses,
                       &gpu->picks,     &gpu->column,    &gpu->items};
    for (size_t i = 0; i < sizeof buffers / sizeof(Buffer *); i++)
        buffer_free(buffers[i]);
    for (Tree *t = gpu->index.trees; t < gpu->index.trees + LAYERS; t++) {
        buffer_free(&t->order);
        buffer_free(&t->points);
        buffer_free(&t->boxes);
    }
    for (size_t i = 0; i < sizeof arrays / sizeof(Bytes *); i++)
        bytes_free(arrays[i]);
}

/* The device may still be at work until it is closed. What was made in its context keeps that. */
static void close_engine(RtWorld *world)
{
    Gpu *gpu = world->engine_state;
    if (!gpu)
        return;
    device_close(&gpu->device);
    gpu_free_kernels(gpu);
    gpu_free_images(gpu);
    gpu_free_values(gpu);
    free_buffers(gpu);
    free(gpu->columns);
    free(gpu);
}

/* The device, the kernels and the images stay. */
static void restart(RtWorld *world)
{
    Gpu *gpu = world->engine_state;
    free_buffers(gpu);
    gpu_free_values(gpu);
    memset(&gpu->store, 0, sizeof *gpu - offsetof(Gpu, store));
}

static void fetch_image(RtWorld *world, const RtImage *image)
{
    gpu_fetch_image(world->engine_state, image);
}

static void forget_image(RtWorld *world, const RtImage *image)
{
    gpu_forget_image(world->engine_state, image);
}

/* Launches are short and `halt` is read after each, and the only threads are the driver's. */
static void need_do_nothing(RtWorld *world)
{
    (void)world;
}

static Gpu *start_device(RtWorld *world)
{
    Gpu *gpu = world->engine_state;
    device_open(&gpu->device);
    buffer_reserve(&gpu->device, &gpu->control_buffer, sizeof(Control), "the counters");
    return gpu;
}

static void give_counts(const Gpu *gpu)
{
    gpu->world->active = (int64_t)gpu->active;
    gpu->world->stable = (int64_t)gpu->stable;
}

/* ---- Methods ---- */

/* A row may be STABILIZING when a round begins if its `stabilize` method was abandoned. */
static int32_t run(Gpu *gpu, int32_t method, int32_t due, int32_t limit)
{
    return gpu_run_method(gpu, (Launch){.method = method,
                                        .due = due | STRAND_STABILIZING,
                                        .limit = limit,
                                        .first_id = gpu->first_id});
}

/* Put `count` strands in place of those in the store. */
static void create_rows(Gpu *gpu, int64_t first_id, size_t count)
{
    store_renew(gpu, &gpu->store, count);
    for (int c = OWN_COLUMNS; c < gpu->column_count; c++)
        if (gpu->columns[c].item_size) /* a collection may come before every row is made */
            store_clear_column(gpu, &gpu->store, c);
    gpu->first_id = first_id;
    gpu->active = count;
    gpu->stable = 0;
    gpu->has_newborn = gpu->kernels->has_start;
    run(gpu, METHOD_CREATE, SET_ACTIVE, 0);
}

static void start_newborn(Gpu *gpu)
{
    if (gpu->has_newborn)
        run(gpu, METHOD_START, STRAND_NEWBORN, 0);
    gpu->has_newborn = false;
}

/* For strands that do not interact. */
static uint64_t update_to_limit(Gpu *gpu, uint64_t limit)
{
    uint64_t steps = 0;
    start_newborn(gpu);
    while (gpu->active > 0 && (limit == 0 || steps < limit)) {
        const uint64_t left = limit ? limit - steps : UINT64_MAX;
        store_clear_column(gpu, &gpu->store, COLUMN_COUNTER);
        steps += (uint64_t)run(gpu, METHOD_UPDATE, STRAND_ACTIVE,
                               left < INT32_MAX ? (int32_t)left : INT32_MAX);
    }
    return steps > 0 ? steps : 1;
}

/* ---- The engine's entries ---- */

/* No image is made after this. */
static Gpu *start_strands(RtWorld *world)
{
    Gpu *gpu = start_device(world);
    buffer_free(&gpu->spare_images[0]);
    buffer_free(&gpu->spare_images[1]);
    return gpu;
}

static void create(RtWorld *world)
{
    Gpu *gpu = start_strands(world);
    create_rows(gpu, 0, (size_t)world->created);
    gpu->next_id = world->created;
    give_counts(gpu);
}

static uint64_t advance(RtWorld *world, uint64_t limit)
{
    Gpu *gpu = world->engine_state;
    uint64_t steps = 1;
    if (world->program->strand.stepped) {
        gpu_publish(gpu);
        start_newborn(gpu);
        run(gpu, METHOD_UPDATE, STRAND_ACTIVE, 1);
        gpu->visible.count = 0;
        gpu_commit_list(gpu);
    } else {
        steps = update_to_limit(gpu, limit);
    }
    give_counts(gpu);
    return steps;
}

/* If making or starting a strand can fail, that must show before any update does. */
static size_t window_size(const Gpu *gpu)
{
    const RtWorld *world = gpu->world;
    const RtProgram *program = world->program;
    if (program->strand.early_effects)
        return (size_t)world->created;
    const bool narrow = program->strand.prints || gpu->holds_sequences;
    const size_t rows =
        lesser(gpu->device.units * (narrow ? NARROW_WINDOW_FOR_UNIT : WINDOW_FOR_UNIT),
               gpu->device.largest_buffer / 2 / gpu->row_size + 1);
    /* Whole bands of tiles, if it can be. */
    const int last = program->strand.iterator_count - 1;
    const size_t band = last > 0 ? TILE_SIDE * (size_t)world->extents[last] : 1;
    return rows > band ? rows - rows % band : rows;
}

static uint64_t stream(RtWorld *world, uint64_t limit)
{
    Gpu *gpu = start_strands(world);
    const size_t window = window_size(gpu), total = (size_t)world->created;
    size_t active = 0, stable = 0;
    uint64_t steps = 1;
    for (size_t first = 0; first < total; first += window) {
        gpu->control.heap_top = (uint32_t)gpu->heap.floor; /* no sequence outlives its window */
        create_rows(gpu, (int64_t)first, lesser(window, total - first));
        const uint64_t taken = update_to_limit(gpu, limit);
        steps = taken > steps ? taken : steps;
        for (int i = 0; i < world->program->strand.output_count; i++)
            gpu_gather(gpu, i, world->program->strand.is_array ? SET_ALL : SET_STABLE);
        active += gpu->active;
        stable += gpu->stable;
    }
    gpu->active = active;
    gpu->stable = stable;
    give_counts(gpu);
    return steps;
}

static void run_stage(RtWorld *world, const StageRun *run)
{
    gpu_run_stage(start_device(world), run);
}

static void apply_filter(RtWorld *world, const Filter *filter)
{
    gpu_filter(start_device(world), filter);
}

static RtCell reduce(RtWorld *world, const RtReducer *reducer)
{
    return gpu_reduce(world->engine_state, reducer);
}

static void stabilize_all(RtWorld *world)
{
    Gpu *gpu = world->engine_state;
    if (gpu->active == 0)
        return;
    gpu_publish(gpu);
    run(gpu, METHOD_STABILIZE, SET_ACTIVE, 0);
    gpu->visible.count = 0;
    give_counts(gpu);
}

/* No strand runs after this, so the dead can stay in their rows. */
static void kill_all(RtWorld *world)
{
    run(world->engine_state, METHOD_KILL, SET_ACTIVE, 0);
    give_counts(world->engine_state);
}

static void gather(RtWorld *world, int output, StrandSet set)
{
    gpu_gather(world->engine_state, output, set);
}

/* The strands hold nothing of the host's, but its sequences are moving. */
static size_t trace(RtWorld *world)
{
    gpu_forget_uploads(world->engine_state);
    return 0;
}

static bool choose_device(RtWorld *world, const char *name)
{
    Gpu *gpu = world->engine_state;
    return world_is_at(world, LIFE_SETTING, LIFE_INITIALIZED, "choose a device") &&
           device_choose(&gpu->device, name);
}

const RtEngine rt_opencl_engine = {
    .open = open_engine,
    .close = close_engine,
    .restart = restart,
    .fetch_image = fetch_image,
    .forget_image = forget_image,
    .interrupt = need_do_nothing,
    .rest = need_do_nothing,
    .create = create,
    .advance = advance,
    .stream = stream,
    .run_stage = run_stage,
    .filter = apply_filter,
    .reduce = reduce,
    .stabilize_all = stabilize_all,
    .kill_all = kill_all,
    .gather = gather,
    .trace = trace,
    .list_devices = device_list,
    .choose_device = choose_device,
};
