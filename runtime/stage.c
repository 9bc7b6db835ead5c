/* runtime/stage.c: what global code asks for when it runs a stage. The engine does the work. */
#include "runtime/engine.h"

#include <inttypes.h>

enum { TARGET = MAX_DIM, FIRST_CAPTURED };

static int64_t count_bins(RtWorld *world, const RtStage *stage, RtCell operand)
{
    const int64_t bins = cell_int(world->program, operand);
    if ((uint64_t)bins > world->memory_limit / (4 * sizeof(double)))
        world_fail(world, stage->line, "there is no memory for a histogram of %" PRId64 " bins",
                   bins);
    return bins;
}

static void run_on_engine(RtWorld *world, const void *run)
{
    world->stage = *(const StageRun *)run;
    world->engine->run_stage(world, run);
    world->stage.stage = NULL;
}

void rt_run_stage(RtWorker *w, int index, const RtCell *operands, RtCell *results)
{
    RtWorld *world = worker_of(w)->world;
    const RtStage *stage = &w->program->stages[index];
    StageRun run = {stage, .captured = operands + FIRST_CAPTURED, .results = results};
    for (int axis = 0; axis < MAX_DIM; axis++)
        run.size[axis] = cell_int(w->program, operands[axis]);
    world_deliver(world, &world->text);
    if (stage->sink == SINK_IMAGE)
        results->image = run.image =
            world_new_image(world, stage->line, operands[TARGET].image, stage->item_count);
    if (stage->sink == SINK_HISTOGRAM)
        run.bins = count_bins(world, stage, operands[TARGET]);
    for (int i = 0; stage->sink == SINK_OUTPUTS && i < w->program->strand.output_count; i++) {
        const RtType *type = &w->program->outputs[i].type;
        worker_resize(&world->host, &world->results[i].data,
                      (size_t)world->created * (size_t)type->width *
                          value_size(w->program, type->item));
    }
    world_recall_or_run(world, &run, run_on_engine);
}
