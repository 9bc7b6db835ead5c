/* runtime/failure.c: how a run ends early: a failed check, no memory, or a request to stop. */
#include "runtime/engine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* ---- Halting ---- */

void world_halt(RtWorld *world, Halt why)
{
    Halt none = HALT_NONE;
    atomic_compare_exchange_strong(&world->halt, &none, why);
    worker_alarm(&world->host);
    world->halters++;
    if (!world->restarting)
        world->engine->interrupt(world);
    world->halters--;
}

void world_stop(RtWorld *world)
{
    world_halt(world, HALT_INTERRUPTED);
}

void world_check_halt(RtWorld *world)
{
    if (world->halt != HALT_NONE)
        world_abandon(world);
}

void world_abandon(RtWorld *world)
{
    longjmp(*world->host.escape, 1);
}

void world_fail(RtWorld *world, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    world_record(world, &world->errors, line, format, arguments);
    va_end(arguments);
    world_abandon(world);
}

static void explain_halt(RtWorld *world)
{
    switch (atomic_load(&world->halt)) {
    case HALT_NONE: break;
    case HALT_INTERRUPTED: world_error(world, "interrupted"); break;
    case HALT_NO_MEMORY: world_error(world, "out of memory"); break;
    case HALT_CANNOT_PRINT: world_error(world, "cannot write the printed text"); break;
    }
}

bool world_guard(RtWorld *world, WorldBody *body, const void *argument)
{
    jmp_buf escape;
    world->host.escape = &escape;
    if (setjmp(escape) == 0) {
        body(world, argument);
    } else {
        world_deliver(world, &world->text);
        explain_halt(world);
        world->life = LIFE_FAILED;
    }
    world->host.escape = NULL;
    world->engine->rest(world);
    return !world_has_failed(world);
}

bool world_has_failed(const RtWorld *world)
{
    return world->life == LIFE_FAILED;
}

/* ---- Memory ---- */

void worker_out_of_memory(Worker *w)
{
    world_halt(w->world, HALT_NO_MEMORY);
    longjmp(*w->escape, 1);
}

void worker_check_memory(Worker *w, size_t size)
{
    if (size > w->world->memory_limit)
        worker_out_of_memory(w);
}

void *worker_need(Worker *w, void *allocated)
{
    if (!allocated)
        worker_out_of_memory(w);
    return allocated;
}

void *worker_calloc(Worker *w, size_t count, size_t size)
{
    return worker_need(w, calloc(count + 1, size));
}

void *worker_resize(Worker *w, Bytes *bytes, size_t size)
{
    worker_check_memory(w, size);
    if (!bytes_resize(bytes, size))
        worker_out_of_memory(w);
    return bytes->data;
}

void *worker_extend(Worker *w, Bytes *bytes, size_t more)
{
    size_t at = bytes->size;
    return (char *)worker_resize(w, bytes, at + more) + at;
}

void worker_append(Worker *w, Bytes *bytes, const void *data, size_t size)
{
    worker_check_memory(w, bytes->size + size);
    if (!bytes_append(bytes, data, size))
        worker_out_of_memory(w);
}

/* ---- Failed checks ---- */

static void name_iterators(const RtWorld *world, int64_t strand, FILE *out)
{
    const RtProgram *program = world->program;
    int64_t stride = world->created;
    for (int i = 0; i < program->strand.iterator_count; i++) {
        const RtIterator *iterator = &program->strand.iterators[i];
        stride /= world->extents[i];
        int64_t place = strand / stride % world->extents[i];
        fprintf(out, "%s%s = ", i > 0 ? ", " : "", iterator->name);
        if (iterator->first < 0)
            fprintf(out, "element %" PRId64, place);
        else
            fprintf(out, "%" PRId64,
                    place + cell_int(program, world->birth_globals[iterator->first]));
    }
}

static void name_sample(const StageRun *run, int64_t place, FILE *out)
{
    fputs(" at the sample ", out);
    for (int axis = 0; axis < run->stage->dim; place /= run->size[axis++])
        fprintf(out, "%s%" PRId64, axis > 0 ? ", " : "(", place % run->size[axis]);
    fputc(')', out);
}

static void describe(const RtWorld *world, const Failure *failure, FILE *out)
{
    switch (failure->fault) {
    case FAULT_DIVISION: fputs("division by zero", out); break;
    case FAULT_TURNS:
        fprintf(out, "this `while` passed its budget of %" PRId64 " turns (--max-turns raises it)",
                failure->a);
        break;
    case FAULT_BINS:
        fprintf(out, "a histogram cannot have a length of %" PRId64, failure->a);
        break;
    case FAULT_WEIGHTS:
        fprintf(out,
                "a histogram needs a weight for each bin, but their lengths are %" PRId64
                " and %" PRId64,
                failure->a, failure->b);
        break;
    case FAULT_INDEX:
        fprintf(out, "index %" PRId64 " is out of range for a length of %" PRId64, failure->a,
                failure->b);
        break;
    case FAULT_NAN: fputs("the first NaN appears here", out); break;
    }
    if (failure->strand < 0)
        return;
    if (world->stage.stage && world->stage.stage->sink != SINK_OUTPUTS) {
        name_sample(&world->stage, failure->strand, out);
        return;
    }
    fprintf(out, " in strand %s (", world->program->strand.name);
    if (failure->strand < world->created)
        name_iterators(world, failure->strand, out);
    else
        fprintf(out, "number %" PRId64 " of those made by `new`",
                failure->strand - world->created + 1);
    fputc(')', out);
}

void world_report(RtWorld *world, const Failure *failure)
{
    bool is_warning = failure->fault == FAULT_NAN;
    if (is_warning && world->warned_of_nan)
        return;
    char text[1024] = "";
    FILE *out = worker_need(&world->host, fmemopen(text, sizeof text - 1, "w"));
    describe(world, failure, out);
    fclose(out);
    if (!is_warning)
        world_fail(world, failure->line, "%s", text);
    world->warned_of_nan = true;
    world_warn(world, failure->line, "%s", text);
}
