/* runtime/cpu/pass.c: dealing a pass's chunks to the workers. */
#include "runtime/cpu/cpu.h"

#include <stdlib.h>
#include <string.h>

/* Enough chunks to keep many cores evenly busy, each long enough to fill some packets. */
enum { WANTED_CHUNKS = 256, CHUNKS_FOR_A_WORKER = 16, SMALLEST_CHUNK = 32, LARGEST_CHUNK = 1024 };

static size_t section_count(const RtProgram *program)
{
    return SECTION_OUTPUTS + 2 * (size_t)program->strand.output_count;
}

/* The chunk's first row; in a stream, the id of its first strand. Processes take turns at those. */
static int64_t chunk_start(const Cpu *cpu, int64_t chunk)
{
    const Pass *pass = cpu->pass;
    return pass->first +
           (pass->streams ? chunk * cpu->processes + cpu->rank : chunk) * pass->chunk_size;
}

/* Whether the whole chunk comes after a strand that has failed. */
static bool is_after_error(const Cpu *cpu, int64_t chunk)
{
    if (cpu->outcome.error.moment == NEVER || cpu->store.shuffled ||
        cpu->pass->first < cpu->store.settled)
        return false;
    int64_t start = chunk_start(cpu, chunk);
    int64_t id = cpu->pass->streams ? start : store_ids(&cpu->store)[start];
    return moment_of(cpu->pass->phase, id) > cpu->outcome.error.moment;
}

static void keep(RtWorld *world, Bytes *to, const Bytes *section)
{
    if (section->size > 0 &&
        (to->size > world->memory_limit || !bytes_append(to, section->data, section->size)))
        world_halt(world, HALT_NO_MEMORY);
}

static void release(void *context, int64_t chunk, Bytes *sections)
{
    Cpu *cpu = context;
    RtWorld *world = cpu->world;
    if (world->halt != HALT_NONE || is_after_error(cpu, chunk))
        return;
    if (cpu->processes == 1)
        world_deliver(world, &sections[SECTION_TEXT]);
    for (int i = 0; i < SECTION_OUTPUTS; i++)
        keep(world, &cpu->kept[i], &sections[i]);
    for (int i = 0; i < world->program->strand.output_count; i++) {
        Result *result = &world->results[i];
        const Bytes *data = &sections[SECTION_OUTPUTS + 2 * i];
        if (result->drain && data->size > 0)
            result->drain(result->drain_data, data->data, data->size);
        else
            keep(world, &result->data, data);
        keep(world, &result->lengths, data + 1);
    }
}

/* ---- Opening and closing ---- */

void cpu_open(Cpu *cpu, RtWorld *world)
{
    const RtProgram *program = world->program;
    Worker *host = &world->host;
    cpu->world = world;
    cpu->processes = 1;
    cpu->outcome.error.moment = cpu->outcome.nan.moment = NEVER;
    pthread_mutex_init(&cpu->mishap_lock, NULL);
    order_open(&cpu->order, section_count(program), release, cpu);
    for (int c = 0; c < program->strand.column_count; c++)
        cpu->holds_heap_values |= type_is_on_heap(program->strand.columns[c].type);
    cpu->pool = world->pool = worker_need(host, pool_create(world->cores));
    store_open(host, &cpu->store);
    cpu->spare = worker_calloc(host, (size_t)cpu->store.width, sizeof(Bytes));
    cpu->tallies = worker_calloc(host, (size_t)program->strand.reducer_count, sizeof(SettledTally));
    cpu->visible = worker_calloc(host, (size_t)cpu->store.width, sizeof(Bytes));
    cpu->shared = worker_calloc(host, (size_t)cpu->store.width, sizeof(void *));
    if (program->strand.position_dim > 0)
        cpu->space = worker_need(
            host, space_create((SpaceKind){program->strand.position_dim, program->use_double,
                                           program->strand.radii_vary, .vector_bits = 512}));
    int runners = world->cores + 1;
    cpu->runners = worker_need(host, aligned_alloc(CACHE_LINE, (size_t)runners * sizeof(Runner)));
    for (int i = 0; i < runners; i++)
        cpu->runners[i] =
            (Runner){.worker = {.public.program = program, .world = world}, .cpu = cpu};
    cpu->runner_count = runners;
}

/* On its own thread, when it first has work. */
static void equip_runner(Runner *r)
{
    Worker *w = &r->worker;
    const RtProgram *program = w->public.program;
    r->columns = worker_calloc(w, (size_t)program->strand.column_count, sizeof(void *));
    r->ordinal_columns =
        worker_calloc(w, (size_t)program->strand.iterator_count, sizeof(int32_t *));
    r->texts = worker_calloc(w, program->strand.prints ? MOST_PRINTING_ROWS : 0, sizeof(Bytes));
    store_open(w, &r->scratch);
    r->sections = worker_calloc(w, section_count(program), sizeof(Bytes));
}

/* A Bytes that holds others. */
static void free_nested(Bytes *list)
{
    for (size_t i = 0; i < list->size / sizeof(Bytes); i++)
        bytes_free((Bytes *)list->data + i);
    bytes_free(list);
}

static void close_runner(Runner *r)
{
    const RtProgram *program = r->worker.public.program;
    Bytes *arrays[] = {&r->budget,   &r->elements,   &r->picks,
                       &r->ordinals, &r->list_order, &r->births};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        bytes_free(arrays[i]);
    bytes_free_all(r->sections, section_count(program));
    bytes_free_all(r->texts, program->strand.prints ? MOST_PRINTING_ROWS : 0);
    free_nested(&r->buffers);
    searcher_free(&r->searcher);
    store_close(&r->scratch);
    heap_free(&r->worker.heap);
    free(r->ordinal_columns);
    free(r->columns);
}

void cpu_close(Cpu *cpu)
{
    for (int i = 0; i < cpu->runner_count; i++)
        close_runner(&cpu->runners[i]);
    for (int i = 0; i < SECTION_OUTPUTS; i++)
        bytes_free(&cpu->kept[i]);
    free(cpu->runners);
    space_destroy(cpu->space);
    free(cpu->shared);
    free(cpu->tallies);
    bytes_free_all(cpu->visible, (size_t)cpu->store.width);
    bytes_free_all(cpu->spare, (size_t)cpu->store.width);
    free_nested(&cpu->kept_items);
    bytes_free(&cpu->partials);
    bytes_free(&cpu->positions);
    bytes_free(&cpu->numbers);
    bytes_free(&cpu->parents);
    bytes_free(&cpu->sorting);
    store_close(&cpu->store);
    pool_destroy(cpu->pool);
    order_close(&cpu->order);
    pthread_mutex_destroy(&cpu->mishap_lock);
}

void cpu_rest(RtWorld *world)
{
    Cpu *cpu = world->engine_state;
    if (cpu && cpu->pool)
        pool_rest(cpu->pool);
}

/* ---- Failures ---- */

void cpu_interrupt(RtWorld *world)
{
    Cpu *cpu = world->engine_state;
    for (int i = 0; cpu && i < cpu->runner_count; i++)
        worker_alarm(&cpu->runners[i].worker);
}

Moment cpu_doom(const Cpu *cpu)
{
    return cpu->world->halt != HALT_NONE ? 0 : cpu->outcome.error.moment;
}

/* A step over MPI may be undone, and its failure with it. */
Moment runner_doom(Runner *r)
{
    int *alarm = &r->worker.public.alarm;
    if (__atomic_load_n(alarm, __ATOMIC_SEQ_CST))
        __atomic_store_n(alarm, 0, __ATOMIC_SEQ_CST);
    const Moment doom = cpu_doom(r->cpu);
    if (doom != NEVER)
        __atomic_store_n(alarm, 1, __ATOMIC_SEQ_CST);
    return doom;
}

void cpu_note_mishap(Cpu *cpu, Moment moment, const Failure *failure)
{
    Mishap *first = failure->fault == FAULT_NAN ? &cpu->outcome.nan : &cpu->outcome.error;
    if (moment >= first->moment)
        return;
    pthread_mutex_lock(&cpu->mishap_lock);
    if (moment < first->moment) {
        first->failure = *failure;
        first->moment = moment;
    }
    pthread_mutex_unlock(&cpu->mishap_lock);
    if (first == &cpu->outcome.error)
        cpu_interrupt(cpu->world);
}

void cpu_check_outcome(Cpu *cpu)
{
    const Outcome *outcome = &cpu->outcome;
    world_check_halt(cpu->world);
    if (outcome->nan.moment != NEVER && outcome->nan.moment <= outcome->error.moment)
        world_report(cpu->world, &outcome->nan.failure);
    if (outcome->error.moment != NEVER)
        world_report(cpu->world, &outcome->error.failure);
}

void cpu_take_counts(Cpu *cpu)
{
    cpu->world->active = cpu->outcome.active;
    cpu->world->stable = cpu->outcome.stable;
}

/* ---- Running ---- */

static void pulse(void *context)
{
    Cpu *cpu = context;
    int64_t done = chunk_start(cpu, cpu->runners[0].chunk);
    world_show_progress(cpu->world, done < cpu->rows ? done : cpu->rows, cpu->rows);
    if (cpu->listen)
        cpu->listen(cpu);
}

static OrderPulse *pulse_of(const Runner *r)
{
    return r == r->cpu->runners ? pulse : NULL;
}

void runner_pulse(Runner *r)
{
    if (pulse_of(r))
        pulse(r->cpu);
}

void runner_flush(Runner *r)
{
    order_submit_part(&r->cpu->order, r->chunk, r->sections, pulse_of(r));
}

static void open_batch(Runner *r, int64_t chunk)
{
    Cpu *cpu = r->cpu;
    const Pass *pass = cpu->pass;
    int64_t start = chunk_start(cpu, chunk), left = cpu->rows - start;
    int32_t count = left < pass->chunk_size ? (int32_t)left : pass->chunk_size;
    if (pass->streams && count != r->scratch.count)
        store_resize(&r->worker, &r->scratch, count);
    r->chunk = chunk;
    r->phase = pass->phase;
    r->store = pass->streams ? &r->scratch : &cpu->store;
    r->first_row = pass->streams ? 0 : (int32_t)start;
    r->first_id = start;
    r->tile_width = pass->tile_width;
    r->tile_height = pass->tile_height;
    r->worker.public.globals = cpu->world->globals;
    for (int c = 0; c < cpu->world->program->strand.column_count; c++)
        r->columns[c] = store_at(r->store, c, r->first_row);
    r->batch = (RtBatch){.count = count,
                         .columns = r->columns,
                         .status = store_status(r->store) + r->first_row,
                         .shared = cpu->shared,
                         .positions = cpu->positions.data};
}

static bool needs_order(const Cpu *cpu)
{
    return cpu->pass->ordered || cpu->world->program->strand.prints;
}

static void close_batch(Runner *r)
{
    Cpu *cpu = r->cpu;
    if (cpu->pass->streams)
        rt_drop_temporaries(&r->worker.public);
    else
        batch_collect(r, COLLECT_PROMOTE);
    if (!cpu->pass->reducer) {
        r->active += count_rows(r->batch.status, r->batch.count, SET_ACTIVE);
        r->stable += count_rows(r->batch.status, r->batch.count, SET_STABLE);
    }
    batch_take_text(r, 0, r->batch.count);
    if (needs_order(cpu))
        order_submit(&cpu->order, r->chunk, r->sections, pulse_of(r));
}

void runner_scout_ahead(Runner *r)
{
    Cpu *cpu = r->cpu;
    if (!cpu->pass->streams || !cpu->world->program->strand.early_effects ||
        atomic_exchange(&cpu->scouted, true))
        return;
    Runner *scout = &cpu->runners[cpu->runner_count - 1];
    scout->worker.escape = r->worker.escape;
    equip_runner(scout);
    for (int64_t chunk = r->chunk + 1;
         chunk_start(cpu, chunk) < cpu->rows && cpu->world->halt == HALT_NONE; chunk++) {
        open_batch(scout, chunk);
        batch_create(scout);
        batch_start(scout);
        rt_drop_temporaries(&scout->worker.public);
        runner_pulse(r);
    }
}

static bool run_chunk(void *context, int worker, int64_t chunk)
{
    Cpu *cpu = context;
    Runner *r = &cpu->runners[worker];
    jmp_buf escape;
    r->worker.escape = &escape;
    if (setjmp(escape) != 0) {
        order_abandon(&cpu->order);
        return false;
    }
    if (cpu->world->halt != HALT_NONE)
        longjmp(escape, 1);
    if (!r->sections)
        equip_runner(r);
    open_batch(r, chunk);
    cpu->pass->run(r, cpu->pass);
    close_batch(r);
    runner_pulse(r);
    if (!is_after_error(cpu, chunk))
        return true;
    runner_scout_ahead(r);
    return false;
}

static int32_t chunk_size_for(const Cpu *cpu, int64_t rows, int chunks)
{
    int64_t largest = cpu->world->program->strand.prints ? MOST_PRINTING_ROWS : LARGEST_CHUNK;
    int64_t size = whole_packets(rows / chunks);
    return (int32_t)(size < SMALLEST_CHUNK ? SMALLEST_CHUNK : size < largest ? size : largest);
}

int32_t cpu_chunk_size(const Cpu *cpu, int64_t rows)
{
    return chunk_size_for(cpu, rows, WANTED_CHUNKS);
}

/* A single update is often so short that the cost of each chunk shows. */
static int chunks_wanted(const Cpu *cpu, const Pass *pass)
{
    const int workers = cpu->world->workers, few = workers > 1 ? CHUNKS_FOR_A_WORKER * workers : 1;
    return pass->endless || few > WANTED_CHUNKS ? WANTED_CHUNKS : few;
}

void cpu_run_pass(Cpu *cpu, const Pass *request)
{
    Pass pass = *request;
    cpu->pass = &pass;
    if (pass.end == 0) {
        pass.first = cpu->store.settled;
        pass.end = cpu->store.count;
    }
    cpu->rows = pass.streams ? cpu->world->created : pass.end;
    if (pass.chunk_size == 0)
        pass.chunk_size = chunk_size_for(cpu, cpu->rows - pass.first, chunks_wanted(cpu, &pass));
    int64_t chunks = (cpu->rows - pass.first + pass.chunk_size - 1) / pass.chunk_size;
    if (pass.streams)
        chunks = (chunks + cpu->processes - 1 - cpu->rank) / cpu->processes;

    Outcome *outcome = &cpu->outcome;
    outcome->active = 0;
    outcome->stable = cpu->store.settled;
    outcome->steps = 1;
    order_restart(&cpu->order, cpu->world->workers);
    pool_run(cpu->pool, &(PoolJob){.task = run_chunk,
                                   .context = cpu,
                                   .count = chunks,
                                   .workers = cpu->world->workers,
                                   .in_order = pass.endless || needs_order(cpu),
                                   .pulse = pulse});
    for (Runner *r = cpu->runners; r < cpu->runners + cpu->runner_count; r++) {
        outcome->active += r->active;
        outcome->stable += r->stable;
        outcome->steps = r->steps > outcome->steps ? r->steps : outcome->steps;
        r->active = r->stable = 0;
        r->steps = 0;
    }
    cpu->own_active = (int32_t)outcome->active;
    cpu->own_stable = (int32_t)(outcome->stable - cpu->store.settled);
    cpu->pass = NULL;
}
