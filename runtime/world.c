/* runtime/world.c: making and freeing a world, and its settings. */
#include "runtime/engine.h"

#include <stdlib.h>

static void furnish(RtWorld *world, const void *unused)
{
    (void)unused;
    const RtProgram *program = world->program;
    Worker *host = &world->host;
    world->globals = worker_calloc(host, (size_t)program->global_count, sizeof(RtCell));
    world->birth_globals = worker_calloc(host, (size_t)program->global_count, sizeof(RtCell));
    world->input_is_set = worker_calloc(host, (size_t)program->input_count, sizeof(bool));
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
    world->cores = world->workers = program->sequential ? 1 : usable_cores();
    world->memory_limit = memory_limit();
    if (!world_guard(world, furnish, NULL)) {
        world_destroy(world);
        return NULL;
    }
    world_guard(world, set_defaults, NULL);
    return world;
}

void world_destroy(RtWorld *world)
{
    if (!world)
        return;
    world->engine->close(world);
    for (int i = 0; world->results && i < world->program->output_count; i++) {
        bytes_free(&world->results[i].data);
        bytes_free(&world->results[i].lengths);
    }
    world_free_images(world);
    heap_free(&world->host.heap);
    bytes_free(&world->text);
    bytes_free(&world->errors);
    bytes_free(&world->warnings);
    if (world->c_locale)
        freelocale(world->c_locale);
    free(world->loaded.items);
    free(world->results);
    free(world->extents);
    free(world->input_is_set);
    free(world->birth_globals);
    free(world->globals);
    free(world);
}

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
