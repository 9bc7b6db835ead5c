/* runtime/cpu/batch.c: running the program's methods on one batch. */
#include "runtime/cpu/cpu.h"

#include <string.h>

/* The updates between looks at the rest of the world. */
enum { SLICE = 4096 };

static const RtProgram *program_of(const Runner *r)
{
    return r->worker.public.program;
}

int64_t batch_id(const Runner *r, int32_t row)
{
    if (r->store != &r->scratch)
        return store_ids(r->store)[r->first_row + row];
    int32_t high = r->tile_height, band = high * r->tile_width;
    int32_t within = band ? row % band : 0, start = row - within;
    if (band == 0 || start + band > r->batch.count) /* the last lines, too few for a band */
        return r->first_id + row;
    return r->first_id + start + within % high * r->tile_width + within / high;
}

/* Strands at or after an error, or in a halted world, run no further. */
static void discard_doomed(Runner *r)
{
    Moment doom = runner_doom(r);
    for (int32_t row = 0; doom != NEVER && row < r->batch.count; row++)
        if (moment_of(r->phase, batch_id(r, row)) >= doom)
            r->batch.status[row] = STRAND_DEAD;
}

static bool has_rows(const Runner *r, unsigned set)
{
    return any_row(r->batch.status, r->batch.count, set);
}

static void mark_stable(uint8_t *status, int32_t count)
{
    _Static_assert(STRAND_STABLE == 2 * STRAND_STABILIZING, "adding the bit makes the next one");
#pragma GCC unroll 4
    for (int32_t row = 0; row < count; row += RT_MAX_LANES) {
        Statuses *packet = (Statuses *)(status + row);
        *packet += *packet & STRAND_STABILIZING;
    }
}

/* See to the strands that a method has stopped. */
static void settle(Runner *r)
{
    discard_doomed(r);
    if (program_of(r)->strand.stabilize && has_rows(r, STRAND_STABILIZING)) {
        program_of(r)->strand.stabilize(&r->worker.public, &r->batch);
        discard_doomed(r);
    }
    mark_stable(r->batch.status, r->batch.count);
}

/* Returns whether the method was asked to pause. */
static bool run_method(Runner *r, RtMethod *method)
{
    int *pause = &r->worker.public.pause;
    if (__atomic_load_n(pause, __ATOMIC_SEQ_CST))
        __atomic_store_n(pause, 0, __ATOMIC_SEQ_CST);
    discard_doomed(r);
    method(&r->worker.public, &r->batch);
    settle(r);
    return __atomic_load_n(pause, __ATOMIC_SEQ_CST);
}

/* ---- The heap ---- */

static void move_births(Runner *r, Collection kind)
{
    const RtProgram *program = program_of(r);
    for (size_t at = r->settled_births; at < r->births.size; at += birth_size(program)) {
        RtCell *state = ((Birth *)((char *)r->births.data + at))->state;
        for (int c = 0; c < program->strand.column_count; c++)
            if (type_is_on_heap(program->strand.columns[c].type))
                state[c].sequence =
                    heap_move(&r->worker, kind, program->strand.columns[c].type, state[c].sequence);
    }
}

void batch_collect(Runner *r, Collection kind)
{
    if (r->cpu->holds_heap_values) {
        store_trace(&r->worker, kind, r->store, r->first_row, r->batch.count);
        move_births(r, kind);
    }
    if (kind == COLLECT_PROMOTE)
        r->settled_births = r->births.size;
    heap_end_collection(&r->worker, kind);
}

/* ---- Creating ---- */

/* Gives the iterators their places for `high` lines of strands, from the strand `id` on, which are
 * interleaved from `row` on. `high` divides 4, and up to three rows too many are written. */
static void number_lines(Runner *r, int64_t id, int32_t row, int32_t high, int32_t length)
{
    typedef uint32_t Four __attribute__((vector_size(16), aligned(4), may_alias));
    const int64_t *extents = r->cpu->world->extents;
    const int last = program_of(r)->strand.iterator_count - 1;
    const Four along = high == 1 ? (Four){0, 1, 2, 3} : high == 2 ? (Four){0, 0, 1, 1} : (Four){0};
    Four rest = (uint32_t)id + ((Four){0, 1, 2, 3} & (uint32_t)(high - 1)) * (uint32_t)length;
    for (int i = last; i >= 0; i--) {
        Four places = rest % (uint32_t)extents[i], *to = (Four *)(r->ordinal_columns[i] + row);
        const uint32_t step = i == last ? 4 / high : 0;
        rest /= (uint32_t)extents[i];
        places += i == last ? along : (Four){0};
#pragma GCC unroll 4
        for (int32_t left = high * length; left > 0; left -= 4, places += step)
            *to++ = places;
    }
}

/* A batch holds strands with consecutive ids when it is created. */
static void number_rows(Runner *r)
{
    const RtWorld *world = r->cpu->world;
    int iterators = world->program->strand.iterator_count;
    int32_t count = r->batch.count, room = (int32_t)whole_packets(count + 3), row = 0;
    int32_t *all = worker_resize(&r->worker, &r->ordinals, sizeof *all * room * iterators);
    for (int i = 0; i < iterators; i++) {
        r->ordinal_columns[i] = all + (size_t)i * room;
        memset(r->ordinal_columns[i] + count, 0, sizeof *all * (room - count));
    }
    r->batch.ordinals = (const int32_t *const *)r->ordinal_columns;
    int64_t first = batch_id(r, 0), width = iterators > 0 ? world->extents[iterators - 1] : 1;
    int32_t wide = r->tile_width, high = r->tile_height;
    for (; wide > 0 && row + high * wide <= count; row += high * wide)
        number_lines(r, first + row, row, high, wide);
    for (int64_t length = width - (first + row) % width; row < count; length = width) {
        length = length < count - row ? length : count - row;
        number_lines(r, first + row, row, 1, (int32_t)length);
        row += (int32_t)length;
    }
}

void batch_create(Runner *r)
{
    const RtProgram *program = program_of(r);
    size_t count = (size_t)r->batch.count;
    number_rows(r);
    memset(r->batch.status, program->strand.start ? STRAND_NEWBORN : STRAND_ACTIVE, count);
    for (int c = 0; r->cpu->holds_heap_values && c < program->strand.column_count; c++)
        if (type_is_on_heap(program->strand.columns[c].type))
            memset(r->columns[c], 0, count * sizeof(void *));
    r->phase = PHASE_CREATE;
    r->worker.public.globals = r->cpu->world->birth_globals;
    run_method(r, program->strand.create);
    r->worker.public.globals = r->cpu->world->globals;
}

/* ---- Methods that run once ---- */

void batch_start(Runner *r)
{
    r->phase = PHASE_START;
    if (program_of(r)->strand.start && has_rows(r, STRAND_NEWBORN))
        run_method(r, program_of(r)->strand.start);
}

void batch_step(Runner *r)
{
    if (has_rows(r, STRAND_ACTIVE))
        run_method(r, program_of(r)->strand.update);
}

void batch_stabilize(Runner *r)
{
    for (int32_t row = 0; row < r->batch.count; row++)
        if (r->batch.status[row] & SET_ACTIVE)
            r->batch.status[row] = STRAND_STABILIZING;
    settle(r);
}

/* ---- Updating strands that do not interact ---- */

static void note_steps(Runner *r, uint64_t steps)
{
    r->steps = steps > r->steps ? steps : r->steps;
}

static uint32_t next_slice(uint64_t done, uint64_t limit)
{
    return limit == 0 || limit - done > SLICE ? SLICE : (uint32_t)(limit - done);
}

/* Returns whether some strand may still have a budget to spend. */
static bool spend_budgets(Runner *r)
{
    bool paused = run_method(r, program_of(r)->strand.update);
    if (heap_is_crowded(&r->worker.heap))
        batch_collect(r, COLLECT_YOUNG);
    runner_pulse(r);
    return paused;
}

/* Only the first unfinished strand's text can be released, so a batch that prints a great deal
 * finishes its strands in turn. Each has had `given` updates, less what is left of its budget. */
static void update_one_by_one(Runner *r, uint64_t given, uint64_t limit)
{
    uint32_t *budget = r->batch.budget, left[MOST_PRINTING_ROWS];
    memcpy(left, budget, sizeof *left * r->batch.count);
    memset(budget, 0, sizeof *left * r->batch.count);
    for (int32_t row = 0; row < r->batch.count; row++) {
        uint64_t done = given - left[row];
        for (;;) {
            batch_take_text(r, row, row + 1);
            runner_flush(r);
            uint32_t slice = next_slice(done, limit);
            if (r->batch.status[row] != STRAND_ACTIVE || slice == 0)
                break;
            budget[row] = slice;
            spend_budgets(r);
            done += slice - budget[row];
        }
        budget[row] = 0;
        note_steps(r, done);
    }
}

static void fill_budgets(uint32_t *budget, int32_t count, uint32_t slice)
{
    for (int32_t row = 0; row < count; row += RT_MAX_LANES)
        for (int lane = 0; lane < RT_MAX_LANES; lane++)
            budget[row + lane] = slice;
}

static uint32_t least_budget(const uint32_t *budget, int32_t count)
{
    int16_t least[RT_MAX_LANES];
    _Static_assert(SLICE <= INT16_MAX, "every SIMD unit can take the least of 16-bit numbers");
    for (int lane = 0; lane < RT_MAX_LANES; lane++)
        least[lane] = SLICE;
    for (const uint32_t *packet = budget; packet < budget + count; packet += RT_MAX_LANES)
        for (int lane = 0; lane < RT_MAX_LANES; lane++)
            least[lane] = (int16_t)packet[lane] < least[lane] ? (int16_t)packet[lane] : least[lane];
    for (int lane = 1; lane < RT_MAX_LANES; lane++)
        least[0] = least[lane] < least[0] ? least[lane] : least[0];
    return (uint32_t)least[0];
}

/* Budgets are given in slices, so that a strand that never stops cannot keep an earlier one, in
 * another packet, from failing. */
void batch_update(Runner *r, uint64_t limit)
{
    int32_t count = r->batch.count;
    r->phase = PHASE_UPDATE;
    r->batch.budget =
        worker_resize(&r->worker, &r->budget, sizeof(uint32_t) * whole_packets(count));
    uint64_t given = 0;
    for (uint32_t slice; (slice = next_slice(given, limit)) > 0 && has_rows(r, STRAND_ACTIVE);) {
        if (given > 0)
            runner_scout_ahead(r);
        fill_budgets(r->batch.budget, count, slice);
        given += slice;
        while (spend_budgets(r) && r->text_size <= MOST_HELD_TEXT)
            continue;
        if (r->text_size > MOST_HELD_TEXT) {
            update_one_by_one(r, given, limit);
            return;
        }
        note_steps(r, given - least_budget(r->batch.budget, count));
    }
}
