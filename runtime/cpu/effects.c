/* runtime/cpu/effects.c: the services through which a strand reaches beyond its own row. */
#include "runtime/cpu/cpu.h"

#include <string.h>

enum { MOST_GLOBAL_TEXT = 1 << 16, MOST_IDLE_TEXT = 1 << 12 };

static Runner *runner_of(RtWorker *w)
{
    return (Runner *)w;
}

static Moment moment_at(const Runner *r, int32_t row)
{
    return moment_of(r->phase, batch_id(r, row));
}

static void print_in_global_code(RtWorld *world, ValueType type, RtCell value)
{
    format_value(&world->host, &world->text, type, value);
    const size_t size = world->text.size; /* a line may tell of long work that is to come */
    if (size > MOST_GLOBAL_TEXT || (size > 0 && ((char *)world->text.data)[size - 1] == '\n')) {
        world_deliver(world, &world->text);
        world_check_halt(world);
    }
}

void rt_print(RtWorker *w, int32_t row, ValueType type, RtCell value)
{
    if (worker_is_host(worker_of(w))) {
        print_in_global_code(worker_of(w)->world, type, value);
        return;
    }
    Runner *r = runner_of(w);
    if (moment_at(r, row) >= r->cpu->outcome.error.moment)
        return;
    Bytes *text = &r->texts[row];
    size_t before = text->size;
    format_value(&r->worker, text, type, value);
    r->text_size += text->size - before;
    /* Each time the text passes a multiple of the limit, so that every call makes headway. */
    if (r->text_size % MOST_HELD_TEXT < text->size - before)
        worker_pause(&r->worker);
}

void batch_take_text(Runner *r, int32_t first, int32_t end)
{
    for (int32_t row = first; r->text_size > 0 && row < end; row++) {
        Bytes *text = &r->texts[row];
        Span span = {(int64_t)moment_at(r, row), (int64_t)text->size};
        if (span.count > 0 && (Moment)span.id <= r->cpu->outcome.error.moment) {
            worker_append(&r->worker, &r->sections[SECTION_TEXT], text->data, text->size);
            if (r->cpu->processes > 1)
                worker_append(&r->worker, &r->sections[SECTION_TEXT_SPANS], &span, sizeof span);
        }
        r->text_size -= text->size;
        text->size = 0;
        if (text->capacity > MOST_IDLE_TEXT)
            bytes_free(text);
    }
}

void rt_fail(RtWorker *w, int32_t row, int line, Fault fault, int64_t a, int64_t b)
{
    Failure failure = {-1, line, fault, a, b};
    if (worker_is_host(worker_of(w))) {
        world_report(worker_of(w)->world, &failure);
        return;
    }
    Runner *r = runner_of(w);
    failure.strand = batch_id(r, row);
    /* Once a strand has failed, what it stores means nothing. */
    if (fault == FAULT_NAN && moment_at(r, row) >= r->cpu->outcome.error.moment)
        return;
    cpu_note_mishap(r->cpu, moment_at(r, row), &failure);
    if (fault != FAULT_NAN)
        worker_alarm(&r->worker);
}

uint32_t rt_doomed(RtWorker *w, uint32_t lanes, const int32_t *rows)
{
    if (worker_is_host(worker_of(w))) {
        __atomic_store_n(&w->alarm, 0, __ATOMIC_SEQ_CST); /* it may be from an earlier run */
        world_check_halt(worker_of(w)->world);
        return 0;
    }
    const Runner *r = runner_of(w);
    uint32_t doomed = 0;
    for (; lanes; lanes &= lanes - 1)
        if (moment_at(r, rows[__builtin_ctz(lanes)]) >= cpu_doom(r->cpu))
            doomed |= lanes & -lanes;
    return doomed;
}

void rt_spawn(RtWorker *w, int32_t row, const RtCell *state)
{
    Runner *r = runner_of(w);
    size_t size = birth_size(w->program);
    Birth *birth = worker_extend(&r->worker, &r->births, size);
    birth->parent = r->first_row + row;
    birth->phase = r->phase;
    memcpy(birth->state, state, size - sizeof *birth);
}

static void prefetch_values(const void *column, size_t size, int32_t row)
{
    const size_t first = ((size_t)row + PREFETCH_DISTANCE) * size;
    for (size_t at = first; column && at < first + RT_MAX_LANES * size; at += CACHE_LINE)
        __builtin_prefetch((const char *)column + at);
}

/* Whether neighbours read the column in `positions` instead. */
static bool is_interleaved(const Cpu *cpu, int column)
{
    const RtProgram *program = cpu->world->program;
    for (int axis = 0; cpu->positions.data && axis < program->strand.position_dim; axis++)
        if (program->strand.position_columns[axis] == column)
            return true;
    return false;
}

static void prefetch_rows(const Cpu *cpu, int32_t row)
{
    prefetch_values(cpu->positions.data, sizeof(Position), row);
    for (int c = 0; c < cpu->world->program->strand.column_count; c++)
        if (!is_interleaved(cpu, c))
            prefetch_values(cpu->shared[c], cpu->store.sizes[c], row);
}

/* Rows are kept in spatial order, so later packets will read those just after these neighbours. */
static void prefetch_neighbours(const Runner *r, const RtSequence *found)
{
    const int64_t count = rt_length(found);
    if (count == 0)
        return;
    const int32_t *rows = found->items;
    prefetch_rows(r->cpu, rows[0]);
    prefetch_rows(r->cpu, rows[count - 1]);
}

void rt_sphere(RtWorker *w, uint32_t lanes, const int32_t *rows, const void *const *centre,
               const void *radius, const RtSequence **found)
{
    Runner *r = runner_of(w);
    int32_t selves[RT_MAX_LANES];
    for (uint32_t rest = lanes; rest; rest &= rest - 1)
        selves[__builtin_ctz(rest)] = r->first_row + rows[__builtin_ctz(rest)];
    space_search(r->cpu->space, &r->searcher, &r->worker,
                 &(Queries){lanes, selves, centre, radius, found, r->batch.positions});
    if (lanes)
        prefetch_neighbours(r, found[__builtin_ctz(lanes)]);
}
