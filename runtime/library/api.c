/* runtime/library/api.c: a library's worlds: their life, settings and messages. */
#include "runtime/library/state.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static __attribute__((format(printf, 2, 3))) void tell(const RtApi *api, const char *format, ...)
{
    if (!api->verbose)
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
}

/* A callback takes C strings, so a NUL in the text parts two calls. Its result is ignored, as
 * clients disagree on which value means success. */
static bool print(void *data, const char *text, size_t length)
{
    const RtApi *api = data;
    if (!api->printer)
        return fwrite(text, 1, length, stdout) == length;
    for (const char *end = text + length; text < end;) {
        const size_t piece = strlen(text); /* measured first: the callback may write to it */
        if (piece > 0)
            api->printer(api->printer_data, (char *)text);
        text += piece + 1;
    }
    return true;
}

/* ---- Life ---- */

RtApi *rt_api_new_world(const RtProgram *program)
{
    RtApi *api = calloc(1, sizeof *api + (size_t)program->global_count * sizeof *api->texts);
    if (!api)
        return NULL;
    api->program = program;
    api->world = world_create(program);
    if (!api->world) {
        free(api);
        return NULL;
    }
    world_set_printer(api->world, print, api);
    return api;
}

void rt_api_shutdown(RtApi *api)
{
    if (!api)
        return;
    world_destroy(api->world);
    for (int i = 0; i < api->program->global_count; i++)
        free(api->texts[i]);
    free(api);
}

bool api_is_prepared(RtApi *api)
{
    return api->prepared || world_error(api->world, "init_world has not been called");
}

bool api_can_take(RtApi *api, const void *pointer, const char *name)
{
    return api_is_prepared(api) &&
           (pointer || world_error(api->world, "a null pointer was given for %s", name));
}

bool rt_api_init_world(RtApi *api)
{
    if (api->prepared)
        return !world_error(api->world, "init_world has already been called");
    api->prepared = true;
    return world_has_failed(api->world);
}

bool rt_api_create_strands(RtApi *api)
{
    tell(api, "initialising the globals\n");
    if (!api_is_prepared(api) || !world_initialize(api->world) || !world_create_strands(api->world))
        return true;
    tell(api, "created %" PRId64 " strands\n", world_count(api->world, SET_ALL));
    return false;
}

static void tell_progress(const RtApi *api)
{
    tell(api,
         "after %" PRIu64 " super-steps, %" PRId64 " strands are active and %" PRId64 " stable\n",
         world_steps(api->world), world_count(api->world, SET_ACTIVE),
         world_count(api->world, SET_STABLE));
}

uint32_t rt_api_run(RtApi *api, uint32_t steps)
{
    const uint64_t before = world_steps(api->world);
    if (!api_is_prepared(api) || !world_run(api->world, steps))
        return 0;
    tell_progress(api);
    const uint64_t ran = world_steps(api->world) - before;
    return ran < UINT32_MAX ? (uint32_t)ran : UINT32_MAX;
}

bool rt_api_finish(RtApi *api, uint64_t limit)
{
    if (!api_is_prepared(api) || !world_finish(api->world, limit))
        return true;
    tell_progress(api);
    return false;
}

void rt_api_stop(RtApi *api)
{
    world_stop(api->world);
}

bool rt_api_restart(RtApi *api, bool afresh)
{
    return !api_is_prepared(api) || !world_restart(api->world, afresh);
}

uint32_t rt_api_count(RtApi *api, StrandSet set)
{
    return (uint32_t)world_count(api->world, set);
}

uint64_t rt_api_num_steps(RtApi *api)
{
    return world_steps(api->world);
}

/* ---- Messages ---- */

bool rt_api_any_errors(RtApi *api)
{
    return world_has_errors(api->world);
}

/* Clients print the text without looking. */
static char *or_empty(char *text)
{
    return text ? text : strdup("");
}

char *rt_api_get_errors(RtApi *api)
{
    return or_empty(world_take_errors(api->world));
}

char *rt_api_get_warnings(RtApi *api)
{
    return or_empty(world_take_warnings(api->world));
}

/* ---- Settings ---- */

void rt_api_set_verbose(RtApi *api, bool mode)
{
    api->verbose = mode;
}

bool rt_api_get_verbose(RtApi *api)
{
    return api->verbose;
}

bool rt_api_set_printer_cb(RtApi *api, bool (*printer)(void *, char *), void *data)
{
    api->printer = printer;
    api->printer_data = data;
    return false;
}

uint32_t rt_api_get_num_cores(RtApi *api)
{
    return (uint32_t)world_cores(api->world);
}

uint32_t rt_api_get_num_workers(RtApi *api)
{
    return (uint32_t)world_workers(api->world);
}

bool rt_api_set_num_workers(RtApi *api, uint32_t workers)
{
    const bool capped = workers > rt_api_get_num_cores(api);
    world_set_workers(api->world, capped ? 0 : (int)workers);
    return capped;
}

bool rt_api_set_max_turns(RtApi *api, uint32_t turns)
{
    if (turns < 1 || turns > INT32_MAX)
        return !world_error(api->world, "the most turns must be from 1 to %d", INT32_MAX);
    world_set_max_turns(api->world, (int32_t)turns);
    return false;
}

bool rt_api_set_device(RtApi *api, const char *device)
{
    if (!api_can_take(api, device, "the device"))
        return true;
    if (!world_has_devices(api->world))
        return !world_error(api->world, "there is no device to choose: the strands run on the CPU");
    return !world_choose_device(api->world, device);
}
