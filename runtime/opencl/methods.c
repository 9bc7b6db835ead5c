/* runtime/opencl/methods.c: running a method on every strand that is due for it. */
#include "runtime/opencl/gpu.h"

typedef struct {
    Job job;
    int32_t steps;
} MethodJob;

static void take_effects(Gpu *gpu, Job *job, size_t unfinished)
{
    gpu->births.count = lesser(gpu->control.birth_count, gpu->births.capacity);
    gpu->control.birth_count = (uint32_t)gpu->births.count;
    gpu_take_log(gpu);
    if (job->launch.method == METHOD_UPDATE)
        world_show_progress(gpu->world, gpu->first_id + (int64_t)(gpu->store.count - unfinished),
                            gpu->world->created);
}

static void take_summary(Gpu *gpu, Job *job)
{
    const Summary *summary = &gpu->control.summary;
    int32_t *steps = &((MethodJob *)job)->steps;
    *steps = summary->steps > *steps ? summary->steps : *steps;
    gpu->active -= (size_t)summary->stabilized + (size_t)summary->died;
    gpu->stable += (size_t)summary->stabilized;
    gpu->born += (size_t)summary->born;
    gpu_release_log(gpu, summary->first_queued);
    job->launch.last_allowed = gpu_last_allowed(gpu, summary->first_queued);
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
    for (int layer = 0; layer < LAYERS; layer++) {
        launch->point_count[layer] = (int32_t)gpu->index.trees[layer].count;
        launch->first_leaf[layer] = (int32_t)gpu->index.trees[layer].first_leaf;
    }
}

int32_t gpu_run_method(Gpu *gpu, Launch launch)
{
    const RtWorld *world = gpu->world;
    const RtCell *globals = launch.method == METHOD_CREATE ? world->birth_globals : world->globals;
    gpu_bind_values(gpu, &gpu->kernels->code[world->program->stage_count], globals, NULL);
    describe_strands(gpu, &launch);
    gpu->control.nan_row = world->warned_of_nan ? NO_ROW : PAST_EVERY_ROW;

    const Roster roster = launch.due & STRAND_STABLE ? (Roster){0} : gpu->roster;
    launch.listed = (int32_t)roster.listed;
    launch.fresh = (int32_t)roster.fresh;
    MethodJob m = {.job = {.launch = launch,
                           .variant = gpu_variant(gpu),
                           .rows = roster_length(gpu, &roster),
                           .store = &gpu->store.buffer,
                           .queue = &roster.buffer,
                           .after_launch = take_effects,
                           .after_round = take_summary},
                   .steps = 1};
    gpu_run_job(gpu, &m.job);
    return m.steps;
}
