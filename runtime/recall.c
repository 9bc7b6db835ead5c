/* runtime/recall.c: a world that runs again does not repeat a reduction or a histogram whose
 * operands are as they were, such as the range of a scan round which only a camera has moved.
 *
 * The nth that a run asks for is compared with the nth of the run before, so nothing is searched.
 */
#include "runtime/state.h"

#include <string.h>

enum { MOST_BINS = 1 << 16 };

/* A value on the heap or a made image is known only by an address, which the next run may reuse. */
static bool add_to_key(RtWorld *world, Bytes *key, ValueType type, const RtCell *cell)
{
    if (type_is_on_heap(type) ||
        (type == TY_IMAGE && cell->image && !world_image_is_from_outside(world, cell->image)))
        return false;
    worker_append(&world->host, key, cell, value_size(world->program, type));
    if (type == TY_IMAGE && cell->image)
        worker_append(&world->host, key, &cell->image->space, sizeof cell->image->space);
    return true;
}

/* All that the run's results depend on; or false if that cannot be written down. */
static bool make_key(RtWorld *world, const StageRun *run, Bytes *key)
{
    const RtStage *stage = run->stage;
    const int64_t header[] = {stage - world->program->stages, run->size[0], run->size[1],
                              run->size[2], run->bins};
    key->size = 0;
    worker_append(&world->host, key, header, sizeof header);
    for (int i = 0; i < stage->captured_count; i++)
        if (!add_to_key(world, key, stage->captured_types[i], &run->captured[i]))
            return false;
    for (int i = 0; i < stage->global_count; i++) {
        const int index = stage->globals[i];
        if (!add_to_key(world, key, world->program->global_types[index], &world->globals[index]))
            return false;
    }
    return true;
}

static void remember(RtWorld *world, const StageRun *run, Memory *memory)
{
    const RtStage *stage = run->stage;
    memory->key.size = memory->results.size = 0;
    if (stage->sink == SINK_REDUCTION)
        worker_append(&world->host, &memory->results, run->results,
                      (size_t)stage->item_count * sizeof(RtCell));
    else
        worker_append(&world->host, &memory->results, run->results->sequence->items,
                      (size_t)run->bins * value_size(world->program, stage_bin_type(stage)));
    bytes_swap(&memory->key, &world->recall.key);
}

static void recall(RtWorld *world, const StageRun *run, const Memory *memory)
{
    void *to = run->results;
    if (run->stage->sink == SINK_HISTOGRAM) {
        const ValueType type = type_of_sequence(stage_bin_type(run->stage));
        RtSequence *bins = rt_allocate(&world->host.public, type, run->bins);
        run->results->sequence = bins;
        to = bins->items;
    }
    memcpy(to, memory->results.data, memory->results.size);
}

static bool has_small_results(const StageRun *run)
{
    return run->stage->sink == SINK_REDUCTION ||
           (run->stage->sink == SINK_HISTOGRAM && run->bins > 0 && run->bins <= MOST_BINS);
}

void world_recall_or_run(RtWorld *world, const StageRun *run, WorldBody *body)
{
    Recall *r = &world->recall;
    if (!has_small_results(run) || r->next == MOST_MEMORIES || !make_key(world, run, &r->key)) {
        body(world, run);
        return;
    }
    Memory *memory = &r->memories[r->next++];
    if (memory->key.size == r->key.size &&
        memcmp(memory->key.data, r->key.data, r->key.size) == 0) {
        recall(world, run, memory);
        return;
    }
    body(world, run);
    /* A warning that the stage may have drawn must be drawn again. */
    if (world->halt == HALT_NONE && !world->warned_of_nan && !world->outside_line)
        remember(world, run, memory);
}

void world_forget_results(RtWorld *world)
{
    for (int i = 0; i < MOST_MEMORIES; i++) {
        bytes_free(&world->recall.memories[i].key);
        bytes_free(&world->recall.memories[i].results);
    }
    bytes_free(&world->recall.key);
}
