/* runtime/cpu/engine.c: the engine that runs every strand in this process. */
#include "runtime/engine.h"

#include "runtime/cpu/stage.h"

#include <stdlib.h>

static void open_engine(RtWorld *world)
{
    world->engine_state = worker_calloc(&world->host, 1, sizeof(Cpu));
    cpu_open(world->engine_state, world);
}

static void close_engine(RtWorld *world)
{
    if (world->engine_state)
        cpu_close(world->engine_state);
    free(world->engine_state);
}

static void conclude(Cpu *cpu)
{
    cpu_check_outcome(cpu);
    cpu_take_counts(cpu);
}

static void create(RtWorld *world)
{
    cpu_create(world->engine_state);
    conclude(world->engine_state);
}

static uint64_t stream(RtWorld *world, uint64_t limit)
{
    Cpu *cpu = world->engine_state;
    Pass pass = cpu_plan_stream(cpu, limit);
    cpu_run_pass(cpu, &pass);
    conclude(cpu);
    return cpu->outcome.steps;
}

static uint64_t advance(RtWorld *world, uint64_t limit)
{
    Cpu *cpu = world->engine_state;
    cpu_group_at_first(cpu);
    cpu_publish(cpu);
    cpu_step(cpu, limit);
    cpu_check_outcome(cpu);
    int32_t births = cpu_append_births(cpu);
    int64_t *ids = store_ids(&cpu->store) + cpu->store.count - births;
    for (int32_t i = 0; i < births; i++)
        ids[i] = cpu->next_id + i;
    cpu_end_step(cpu, births, births);
    return cpu->outcome.steps;
}

static RtCell reduce(RtWorld *world, const RtReducer *reducer)
{
    Cpu *cpu = world->engine_state;
    Tally tally;
    cpu_tally(cpu, reducer, &tally);
    cpu_check_outcome(cpu);
    if (reducer_needs_order(reducer))
        return tally_in_order(&world->host.public, reducer, cpu->kept[SECTION_FACTORS].data,
                              world_count(world, reducer->set));
    return tally_result(&tally, world->program, reducer);
}

static void stabilize_all(RtWorld *world)
{
    Cpu *cpu = world->engine_state;
    if (world->program->strand.stabilize)
        cpu_publish(cpu);
    cpu_stabilize_all(cpu);
    conclude(cpu);
}

static void run_stage(RtWorld *world, const StageRun *run)
{
    cpu_work_on_stage(world->engine_state, run);
    cpu_check_outcome(world->engine_state);
    cpu_finish_stage(world->engine_state, run, NULL);
}

static void gather(RtWorld *world, int output, StrandSet set)
{
    cpu_gather(world->engine_state, output, set);
    cpu_check_outcome(world->engine_state);
}

const RtEngine rt_cpu_engine = {
    .drains = true,
    .open = open_engine,
    .close = close_engine,
    .interrupt = cpu_interrupt,
    .rest = cpu_rest,
    .create = create,
    .advance = advance,
    .stream = stream,
    .reduce = reduce,
    .stabilize_all = stabilize_all,
    .kill_all = cpu_kill_all,
    .run_stage = run_stage,
    .gather = gather,
    .trace = cpu_trace,
};
