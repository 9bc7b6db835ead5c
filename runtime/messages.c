/* runtime/messages.c: a world's record of errors and warnings. */
#include "runtime/state.h"

#include <string.h>

static __attribute__((format(printf, 2, 3))) bool add(Bytes *log, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool added = bytes_vprintf(log, format, arguments);
    va_end(arguments);
    return added;
}

static bool add_place(Bytes *log, const RtProgram *program, int line)
{
    RtModule file = {program->source_path, 1};
    for (int i = 0; i < program->module_count && program->modules[i].first_line <= line; i++)
        file = program->modules[i];
    return add(log, "%s:%d: ", file.path, line - file.first_line + 1);
}

void world_record(RtWorld *world, Bytes *log, int line, const char *format, va_list arguments)
{
    bool is_error = log == &world->errors;
    size_t before = log->size;
    if ((line <= 0 || add_place(log, world->program, line)) &&
        add(log, "%s: ", is_error ? "error" : "warning") && bytes_vprintf(log, format, arguments) &&
        add(log, "\n"))
        return;
    log->size = before;
    world->error_lost |= is_error;
}

static __attribute__((format(printf, 4, 5))) void record(RtWorld *world, Bytes *log, int line,
                                                         const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    world_record(world, log, line, format, arguments);
    va_end(arguments);
}

bool world_error(RtWorld *world, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    world_record(world, &world->errors, 0, format, arguments);
    va_end(arguments);
    return false;
}

void world_warn(RtWorld *world, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    world_record(world, &world->warnings, line, format, arguments);
    va_end(arguments);
}

bool world_take_report_at(RtWorld *world, int line, FileReport *report)
{
    for (const char *text = report->warning; text && *text;) {
        size_t length = strcspn(text, "\n");
        world_warn(world, line, "%.*s", (int)length, text);
        text += length + (text[length] == '\n');
    }
    bool succeeded = !report->error;
    if (!succeeded)
        record(world, &world->errors, line, "%s", report->error);
    file_report_clear(report);
    return succeeded;
}

bool world_take_report(RtWorld *world, FileReport *report)
{
    return world_take_report_at(world, 0, report);
}

bool world_has_errors(const RtWorld *world)
{
    return world->errors.size > 0 || world->error_lost;
}

static char *take(Bytes *log)
{
    char *text = log->size > 0 ? strndup(log->data, log->size) : NULL;
    log->size = 0;
    return text;
}

char *world_take_errors(RtWorld *world)
{
    if (!world->leader) /* they may yet be sent to the leader */
        return NULL;
    bool only_lost = world->error_lost && world->errors.size == 0;
    world->error_lost = false;
    return only_lost ? strdup("error: out of memory\n") : take(&world->errors);
}

char *world_take_warnings(RtWorld *world)
{
    /* It waits for the end of the run, when the lowest line is known. */
    bool over = world->life >= LIFE_FINISHED || (world->life == LIFE_RUNNING && !world->active);
    if (over && world->outside_line > 0 && !world->warned_of_outside) {
        world->warned_of_outside = true;
        world_warn(world, world->outside_line,
                   "an image was probed outside its samples, and acted as if clamped; test with "
                   "`inside`, or choose a border control such as `clamp`");
    }
    return take(&world->warnings);
}

void rt_probed_outside(RtWorker *w, int line)
{
    _Atomic int *lowest = &worker_of(w)->world->outside_line;
    int seen = atomic_load_explicit(lowest, memory_order_relaxed);
    while ((seen == 0 || line < seen) && !atomic_compare_exchange_weak(lowest, &seen, line))
        continue;
}
