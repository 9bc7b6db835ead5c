/* runtime/run.c: the order of events in a run, and what global code asks of the strands. */
#include "runtime/engine.h"

#include <string.h>

enum {
    SMALLEST_OLD_LIMIT = 8 << 20,
    /* Up to this many strands are stored rather than streamed, if making them can fail. */
    FEW_STRANDS = 1 << 16,
};

void world_show_progress(RtWorld *world, int64_t done, int64_t total)
{
    if (!world->watcher || seconds_roughly() < world->next_progress)
        return;
    world->next_progress = seconds_roughly() + 0.05;
    WorldProgress progress = {world->steps, done, total, world->life == LIFE_SETTING};
    if (world->program->strand.stepped && !progress.in_stage)
        progress =
            (WorldProgress){world->steps, world->stable, world->stable + world->active, false};
    world->watcher(world->watcher_data, &progress);
}

/* ---- Global code ---- */

static void move_globals(RtWorld *world, RtCell *globals)
{
    for (int i = 0; i < world->program->global_count; i++) {
        ValueType type = world->program->global_types[i];
        if (type_is_on_heap(type))
            globals[i].sequence = heap_move(&world->host, COLLECT_OLD, type, globals[i].sequence);
    }
}

/* The next collection waits for as much garbage as this one cost. */
void world_collect_if_due(RtWorld *world)
{
    if (world->old_bytes < world->old_limit + SMALLEST_OLD_LIMIT)
        return;
    move_globals(world, world->globals);
    move_globals(world, world->birth_globals);
    size_t roots = world->keeping == STRANDS_STORED ? world->engine->trace(world) : 0;
    heap_end_collection(&world->host, COLLECT_OLD);
    world->old_bytes = world->host.heap.old.bytes;
    world->old_limit = 2 * world->old_bytes + roots * sizeof(void *);
}

/* What must come between global code and strand code. */
static void leave_global_code(RtWorld *world)
{
    if (world->program->refresh)
        world->program->refresh(&world->host.public);
    world_deliver(world, &world->text);
    world_check_halt(world);
}

static void run_routine(RtWorld *world, RtRoutine *routine)
{
    if (!routine)
        return;
    routine(&world->host.public);
    leave_global_code(world);
}

void world_store_strands(RtWorld *world)
{
    if (world->keeping != STRANDS_PROMISED)
        return;
    world->engine->create(world);
    world->keeping = STRANDS_STORED;
}

void world_check_population(RtWorld *world, int64_t strands)
{
    if (strands > WORLD_MAX_STRANDS)
        world_fail(world, 0, "too many strands: `new` would take them past the limit of %d",
                   WORLD_MAX_STRANDS);
}

static RtWorld *turn_to_strands(RtWorker *w)
{
    RtWorld *world = worker_of(w)->world;
    leave_global_code(world);
    world_store_strands(world);
    return world;
}

RtCell rt_reduce(RtWorker *w, int reducer)
{
    RtWorld *world = turn_to_strands(w);
    return world->engine->reduce(world, &w->program->strand.reducers[reducer]);
}

void rt_stabilize_all(RtWorker *w)
{
    RtWorld *world = turn_to_strands(w);
    world->engine->stabilize_all(world);
}

void rt_kill_all(RtWorker *w)
{
    RtWorld *world = turn_to_strands(w);
    world->engine->kill_all(world);
}

int64_t world_count(const RtWorld *world, StrandSet set)
{
    return (set & SET_ACTIVE ? world->active : 0) + (set & SET_STABLE ? world->stable : 0);
}

int64_t rt_count(RtWorker *w, StrandSet set)
{
    return world_count(worker_of(w)->world, set);
}

uint64_t world_steps(const RtWorld *world)
{
    return world->steps;
}

/* ---- Starting ---- */

bool world_is_at(RtWorld *world, Life first, Life last, const char *action)
{
    static const char *const reasons[] = {
        [LIFE_SETTING] = "the globals are not initialised",
        [LIFE_INITIALIZED] = "the globals are initialised, and there are no strands yet",
        [LIFE_CREATED] = "the strands have been created",
        [LIFE_RUNNING] = "the strands have begun to run",
        [LIFE_FINISHED] = "the run is over",
        [LIFE_FAILED] = "the run has failed",
    };
    return (world->life >= first && world->life <= last) ||
           world_error(world, "cannot %s: %s", action, reasons[world->life]);
}

static void measure_grid(RtWorld *world)
{
    const RtProgram *program = world->program;
    double total = program->strand.name ? 1 : 0;
    for (int i = 0; i < program->strand.iterator_count; i++) {
        world->extents[i] = cell_int(program, world->globals[program->strand.iterators[i].count]);
        total = world->extents[i] > 0 ? total * (double)world->extents[i] : 0;
    }
    if (total > WORLD_MAX_STRANDS)
        world_fail(world, 0, "too many strands: the program asks for %.0f, and the limit is %d",
                   total, WORLD_MAX_STRANDS);
    world->created = (int64_t)total;
}

static void initialize(RtWorld *world, const void *unused)
{
    (void)unused;
    if (world->program->before_load)
        world->program->before_load(&world->host.public);
    world_deliver(world, &world->text);
    world_show_progress(world, 0, 1); /* so that the text is out before a slow file is read */
    world_check_halt(world);
    world_read_input_files(world);
    world_place_inputs(world);
    run_routine(world, world->program->initialize);
    measure_grid(world);
    world->life = LIFE_INITIALIZED;
    world_shed_images(world);
}

bool world_initialize(RtWorld *world)
{
    if (!world_is_at(world, LIFE_SETTING, LIFE_SETTING, "initialise the globals"))
        return false;
    bool complete = true;
    for (int i = 0; i < world->program->input_count; i++) {
        const RtInput *input = &world->program->inputs[i];
        if (!input->has_default && !world->input_is_set[i])
            complete =
                world_error(world, "the input %s has no default, and was not set", input->name);
    }
    return complete && world_guard(world, initialize, NULL);
}

/* Whether strands can be made, started and updated a batch at a time, though all must seem to be
 * made before any starts, and started before any is updated. A stream still reports the right
 * failure: see runner_scout_ahead. */
static bool can_stream(const RtWorld *world)
{
    const RtProgram *p = world->program;
    if (p->strand.stepped || !world->engine->stream)
        return false;
    return !p->strand.early_effects ||
           (!p->strand.prints && !p->global_start && world->created > FEW_STRANDS);
}

static void create_strands(RtWorld *world, const void *unused)
{
    (void)unused;
    memcpy(world->birth_globals, world->globals,
           (size_t)world->program->global_count * sizeof(RtCell));
    if (!world->program->strand.name)
        world->keeping = STRANDS_STREAMED;
    else if (can_stream(world))
        world->active = world->created;
    else
        world_store_strands(world);
    world->life = LIFE_CREATED;
}

bool world_create_strands(RtWorld *world)
{
    return world_is_at(world, LIFE_INITIALIZED, LIFE_INITIALIZED, "create the strands") &&
           world_guard(world, create_strands, NULL);
}

/* ---- Running ---- */

static void start_once(RtWorld *world)
{
    if (world->life == LIFE_CREATED)
        run_routine(world, world->program->global_start);
    world->life = LIFE_RUNNING;
}

/* Run until `last` super-steps have run in all; 0 is no limit. */
static void run_until(RtWorld *world, uint64_t last, bool may_resume)
{
    start_once(world);
    if (world->program->strand.at_once && world->active > 0) {
        world->program->strand.at_once(&world->host.public);
        world->keeping = STRANDS_STREAMED;
        world->stable = world->created;
        world->active = 0;
        world->steps = 1;
        return;
    }
    if (world->keeping == STRANDS_PROMISED && !may_resume && world->active > 0) {
        world->steps = world->engine->stream(world, last);
        world->keeping = STRANDS_STREAMED;
        return;
    }
    while (world->active > 0 && (last == 0 || world->steps < last)) {
        world_store_strands(world);
        world->steps += world->engine->advance(world, last ? last - world->steps : 0);
        run_routine(world, world->program->global_update);
        world_collect_if_due(world);
    }
}

static void run(RtWorld *world, const void *argument)
{
    uint64_t steps = *(const uint64_t *)argument;
    bool endless = steps == 0 || steps > UINT64_MAX - world->steps;
    run_until(world, endless ? 0 : world->steps + steps, !endless);
}

bool world_run(RtWorld *world, uint64_t steps)
{
    return world_is_at(world, LIFE_CREATED, LIFE_RUNNING, "run") && world_guard(world, run, &steps);
}

static void finish(RtWorld *world, const void *limit)
{
    run_until(world, *(const uint64_t *)limit, false);
    if (!world->program->strand.is_array && world->active > 0) {
        if (world->keeping == STRANDS_STORED)
            world->engine->kill_all(world);
        world->active = 0;
    }
    world->life = LIFE_FINISHED;
}

bool world_finish(RtWorld *world, uint64_t limit)
{
    return world_is_at(world, LIFE_CREATED, LIFE_RUNNING, "run") &&
           world_guard(world, finish, &limit);
}
