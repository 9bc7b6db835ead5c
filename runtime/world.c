/* runtime/world.c: making and freeing a world, and its settings. */
#include "runtime/engine.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

static void furnish(RtWorld *world, const void *unused)
{
    (void)unused;
    const RtProgram *program = world->program;
    Worker *host = &world->host;
    world->globals = worker_calloc(host, (size_t)program->global_count, sizeof(RtCell));
    world->birth_globals = worker_calloc(host, (size_t)program->global_count, sizeof(RtCell));
    world->input_is_set = worker_calloc(host, (size_t)program->input_count, sizeof(bool));
    world->input_paths = worker_calloc(host, (size_t)program->input_count, sizeof(char *));
    world->extents = worker_calloc(host, (size_t)program->strand.iterator_count, sizeof(int64_t));
    world->results = worker_calloc(host, (size_t)program->output_count, sizeof(Result));
    world->c_locale = worker_need(host, newlocale(LC_ALL_MASK, "C", (locale_t)0));
    host->public.globals = world->globals;
    world->engine->open(world);
}

static void set_defaults(RtWorld *world, const void *unused)
{
    (void)unused;
    if (world->program->set_defaults)
        world->program->set_defaults(&world->host.public);
    world->has_defaults = true;
}

RtWorld *world_create(const RtProgram *program)
{
    RtWorld *world = calloc(1, sizeof *world);
    if (!world)
        return NULL;
    world->program = program;
    world->engine = program->engine ? program->engine : &rt_cpu_engine;
    world->host = (Worker){.public.program = program, .world = world};
    world->leader = true;
    world->max_turns = DEFAULT_MAX_TURNS;
    world->images.converts = program->one_space;
    const Allowance allowance = own_allowance();
    world->cores = world->workers =
        program->sequential ? 1 : usable_cores(&allowance, &allowance, 1);
    world->memory_limit = allowance.memory;
    if (!world_guard(world, furnish, NULL)) {
        world_destroy(world);
        return NULL;
    }
    world_guard(world, set_defaults, NULL);
    return world;
}

static void close_engine(RtWorld *world)
{
    world->engine->close(world);
    world->engine_state = NULL;
    world->pool = NULL;
}

static void free_results(RtWorld *world)
{
    for (int i = 0; world->results && i < world->program->output_count; i++) {
        bytes_free(&world->results[i].data);
        bytes_free(&world->results[i].lengths);
        world->results[i].taken = false;
    }
}

static void forget_inputs(RtWorld *world)
{
    for (int i = 0; world->input_paths && i < world->program->input_count; i++) {
        free(world->input_paths[i]);
        world->input_paths[i] = NULL;
        world->input_is_set[i] = false;
    }
    world_free_images(world);
    world_forget_results(world);
}

void world_destroy(RtWorld *world)
{
    if (!world)
        return;
    close_engine(world);
    free_results(world);
    forget_inputs(world);
    heap_free(&world->host.heap);
    bytes_free(&world->filter_weights);
    bytes_free(&world->filter_reals);
    bytes_free(&world->text);
    bytes_free(&world->errors);
    bytes_free(&world->warnings);
    if (world->c_locale)
        freelocale(world->c_locale);
    free(world->loaded.items);
    free(world->results);
    free(world->extents);
    free(world->input_paths);
    free(world->input_is_set);
    free(world->birth_globals);
    free(world->globals);
    free(world);
}

/* ---- Running again ---- */

/* No code assigns an input's own globals, so those still have what they were set to. */
static void clear_globals(RtWorld *world, bool inputs_too)
{
    const RtProgram *program = world->program;
    const size_t size = (size_t)program->global_count * sizeof(RtCell);
    RtCell *was = memcpy(world->birth_globals, world->globals, size);
    memset(world->globals, 0, size);
    for (int i = 0; !inputs_too && i < program->input_count; i++) {
        const RtInput *in = &program->inputs[i];
        memcpy(&world->globals[in->global], &was[in->global],
               (size_t)type_slots(&in->type) * sizeof *was);
        if (input_is_file(in))
            world->globals[in->given] = was[in->given];
    }
    memset(was, 0, size);
}

static void restart_engine(RtWorld *world, const void *unused)
{
    (void)unused;
    if (world->engine->restart) {
        world->engine->restart(world);
    } else {
        close_engine(world);
        world->engine->open(world);
    }
    world_collect_if_due(world);
}

static void forget_run(RtWorld *world)
{
    free_results(world);
    free(world->loaded.items);
    world->loaded = (RtSequence){0};
    world->life = LIFE_SETTING;
    world->keeping = STRANDS_PROMISED;
    world->halt = HALT_NONE;
    world->stage.stage = NULL;
    world->recall.next = 0;
    world->created = world->active = world->stable = 0;
    world->steps = 0;
    world->device_seconds = 0;
    world->text.size = world->errors.size = world->warnings.size = 0;
    world->error_lost = world->warned_of_nan = world->warned_of_outside = false;
    world->outside_line = 0;
}

bool world_restart(RtWorld *world, bool afresh)
{
    afresh |= !world->has_defaults;
    forget_run(world);
    clear_globals(world, afresh);
    if (afresh)
        forget_inputs(world);
    else
        world_restart_images(world);

    world->restarting = true;
    while (world->halters > 0)
        sched_yield();
    const bool restarted = world_guard(world, restart_engine, NULL);
    world->restarting = false;
    world->has_defaults = !afresh;
    return restarted && (!afresh || world_guard(world, set_defaults, NULL));
}

/* ---- Settings ---- */

bool world_is_leader(const RtWorld *world)
{
    return world->leader;
}

int world_cores(const RtWorld *world)
{
    return world->cores;
}

int world_workers(const RtWorld *world)
{
    return world->workers;
}

void world_set_workers(RtWorld *world, int workers)
{
    world->workers = workers > 0 && workers < world->cores ? workers : world->cores;
}

bool world_has_devices(const RtWorld *world)
{
    return world->engine->list_devices != NULL;
}

char *world_list_devices(RtWorld *world)
{
    return world->engine->list_devices(world);
}

bool world_choose_device(RtWorld *world, const char *name)
{
    return world->engine->choose_device(world, name);
}

const char *world_device_name(const RtWorld *world)
{
    return world->device_name;
}

void world_set_max_turns(RtWorld *world, int32_t turns)
{
    world->max_turns = turns;
}

double world_device_seconds(const RtWorld *world)
{
    return world->device_seconds;
}

void world_set_printer(RtWorld *world, WorldPrinter *printer, void *data)
{
    world->printer = printer;
    world->printer_data = data;
}

void world_set_watcher(RtWorld *world, WorldWatcher *watcher, void *data)
{
    world->watcher = watcher;
    world->watcher_data = data;
}
