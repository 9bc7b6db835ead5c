/* runtime/cpu/engine.c: the engine that runs every strand in this process. */
#include "runtime/engine.h"

#include "runtime/cpu/cpu.h"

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

/* Check the last pass, and take its counts. */
static void conclude(Cpu *cpu)
{
    cpu_check_outcome(cpu);
    cpu->world->active = cpu->outcome.active;
    cpu->world->stable = cpu->outcome.stable;
}

static void create(RtWorld *world)
{
    cpu_create(world->engine_state);
    conclude(world->engine_state);
}

static uint64_t stream(RtWorld *world, uint64_t limit)
{
    Cpu *cpu = world->engine_state;
    cpu_stream(cpu, limit);
    conclude(cpu);
    return cpu->outcome.steps;
}

static uint64_t advance(RtWorld *world, uint64_t limit)
{
    Cpu *cpu = world->engine_state;
    cpu_publish(cpu);
    if (cpu->has_newborn) {
        cpu_start(cpu);
        cpu_check_outcome(cpu);
    }
    cpu_update(cpu, limit);
    conclude(cpu);
    int32_t births = cpu_append_births(cpu);
    for (int32_t row = cpu->store.count - births; row < cpu->store.count; row++)
        store_ids(&cpu->store)[row] = cpu->next_id++;
    cpu->has_newborn = births > 0 && world->program->start;
    world->active += births;
    if (world_count(world, SET_ALL) < cpu->store.count)
        cpu_remove_dead(cpu);
    return cpu->outcome.steps;
}

static RtCell reduce(RtWorld *world, const RtReducer *reducer)
{
    Cpu *cpu = world->engine_state;
    Tally tally;
    cpu_tally(cpu, reducer, &tally);
    cpu_check_outcome(cpu);
    if (reducer_needs_order(reducer))
        return tally_product(world->program, cpu->kept[SECTION_FACTORS].data,
                             world_count(world, reducer->set));
    return tally_result(&tally, world->program, reducer);
}

static void stabilize_all(RtWorld *world)
{
    Cpu *cpu = world->engine_state;
    if (world->program->stabilize)
        cpu_publish(cpu);
    cpu_stabilize_all(cpu);
    conclude(cpu);
}

static void gather(RtWorld *world, int output, StrandSet set)
{
    cpu_gather(world->engine_state, output, set);
    cpu_check_outcome(world->engine_state);
}

const RtEngine rt_cpu_engine = {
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
    .gather = gather,
    .trace = cpu_trace,
};
