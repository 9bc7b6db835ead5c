/* runtime/cpu/strands.c: the passes that a run is made of. */
#include "runtime/cpu/cpu.h"

enum { NARROWEST_TILED = 4, WIDEST_TILED = 2048, HIGHEST_TILE = 4, LIGHT_CHUNK = 4096 };
enum { SMALL_ROW = 64, MANY_CHUNKS = 512 };

/* ---- Streaming ---- */

static void stream_batch(Runner *r, const Pass *pass)
{
    const RtProgram *program = r->worker.public.program;
    batch_create(r);
    batch_start(r);
    batch_update(r, pass->limit);
    Picked picked = batch_pick(r, program->strand.is_array ? SET_ALL : SET_STABLE);
    for (int i = 0; i < program->strand.output_count; i++)
        batch_export(r, i, picked);
    if (r->cpu->processes > 1)
        worker_append(&r->worker, &r->sections[SECTION_STRAND_SPANS],
                      &(Span){r->first_id, picked.count}, sizeof(Span));
}

/* Neighbours in a grid do alike, so packets that are nearly square keep more lanes busy than long
 * ones. A chunk is then a whole number of bands of lines, and still a run of the list.
 * Sixteen lanes make a tile of 4 by 4, and eight one of 4 by 2. Processes must agree on the chunks,
 * even if each was built for its own CPU. */
static void plan_tiles(const Cpu *cpu, Pass *pass)
{
    const RtWorld *world = cpu->world;
    int iterators = world->program->strand.iterator_count;
    int64_t width = iterators >= 2 ? world->extents[iterators - 1] : 0;
    if (world->program->strand.prints || width < NARROWEST_TILED || width > WIDEST_TILED ||
        world->created / width < RT_MAX_LANES)
        return;
    pass->tile_width = (int32_t)width;
    pass->tile_height = world->program->lanes >= 16 ? HIGHEST_TILE : 2;
    int32_t band = (cpu->processes > 1 ? HIGHEST_TILE : pass->tile_height) * pass->tile_width;
    pass->chunk_size = (pass->chunk_size + band - 1) / band * band;
}

Pass cpu_plan_stream(Cpu *cpu, uint64_t limit)
{
    const RtWorld *world = cpu->world;
    Pass pass = {stream_batch, .streams = true, .endless = true, .phase = PHASE_UPDATE,
                 .limit = limit};
    pass.chunk_size = cpu_chunk_size(cpu, world->created);
    if (!world->program->strand.prints && cpu->store.row_size <= SMALL_ROW &&
        world->created / cpu->processes >= (int64_t)LIGHT_CHUNK * MANY_CHUNKS)
        pass.chunk_size = LIGHT_CHUNK; /* fewer turns to take, and still in the cache */
    plan_tiles(cpu, &pass);
    for (int i = 0; i < world->program->strand.output_count; i++)
        pass.ordered |= !cpu_prepare_output(cpu, i);
    return pass;
}

/* ---- Stored strands ---- */

/* Processes take turns at the chunks, as in a stream. */
static void create_batch(Runner *r, const Pass *pass)
{
    int64_t *ids = store_ids(r->store) + r->first_row;
    int64_t first = (r->chunk * r->cpu->processes + r->cpu->rank) * pass->chunk_size;
    for (int32_t row = 0; row < r->batch.count; row++)
        ids[row] = first + row;
    batch_create(r);
}

void cpu_create(Cpu *cpu)
{
    RtWorld *world = cpu->world;
    int64_t chunk = cpu_chunk_size(cpu, world->created), round = chunk * cpu->processes;
    int64_t extra = world->created % round - cpu->rank * chunk;
    extra = extra < 0 ? 0 : extra < chunk ? extra : chunk;
    store_resize(&world->host, &cpu->store, world->created / round * chunk + extra);
    cpu->next_id = world->created;
    cpu->has_newborn = world->program->strand.start != NULL;
    cpu_run_pass(cpu, &(Pass){create_batch, .chunk_size = (int32_t)chunk});
}

static void start_batch(Runner *r, const Pass *pass)
{
    (void)pass;
    batch_start(r);
}

static void update_batch(Runner *r, const Pass *pass)
{
    if (pass->endless)
        batch_update(r, pass->limit);
    else
        batch_step(r);
}

void cpu_step(Cpu *cpu, uint64_t limit)
{
    if (cpu->has_newborn)
        cpu_run_pass(cpu, &(Pass){start_batch, .phase = PHASE_START});
    cpu_run_pass(cpu, &(Pass){update_batch, .endless = !cpu->world->program->strand.stepped,
                              .phase = PHASE_UPDATE, .limit = limit});
}

static void stabilize_batch(Runner *r, const Pass *pass)
{
    (void)pass;
    batch_stabilize(r);
}

void cpu_stabilize_all(Cpu *cpu)
{
    cpu_run_pass(cpu, &(Pass){.run = stabilize_batch});
}

/* Chunks for work that is usually a few instructions a strand. */
static int32_t light_chunk(const Cpu *cpu)
{
    return cpu->world->program->strand.prints ? MOST_PRINTING_ROWS : LIGHT_CHUNK;
}

static void gather_batch(Runner *r, const Pass *pass)
{
    batch_export(r, pass->output, batch_pick(r, pass->set));
}

void cpu_gather(Cpu *cpu, int output, StrandSet set)
{
    cpu_restore_list_order(cpu, SET_ALL);
    cpu_run_pass(cpu, &(Pass){gather_batch, .ordered = !cpu_prepare_output(cpu, output),
                              .chunk_size = light_chunk(cpu), .output = output, .set = set});
}

/* Whole packets of one value, and perhaps some of the slack after them. */
static void fill_column(void *column, size_t size, int32_t count, RtCell value)
{
    enum { WORDS = BYTES_SLACK / sizeof(uint64_t) };
    const uint64_t word = size == 1   ? 0x0101010101010101U * value.flag
                          : size == 4 ? 0x100000001U * (uint32_t)value.i32
                                      : (uint64_t)value.i64;
    const size_t total = size * (size_t)whole_packets(count) / sizeof word;
    for (size_t at = 0; at < total; at += WORDS)
#pragma GCC unroll 8
        for (size_t i = 0; i < WORDS; i++)
            ((uint64_t *)column + at)[i] = word;
}

static WITH_AVX2 void fill_with_avx2(void *column, size_t size, int32_t count, RtCell value)
{
    fill_column(column, size, count, value);
}

/* Rows that are not in the set are left with a value that changes nothing. */
static void tally_batch(Runner *r, const Pass *pass)
{
    Worker *w = &r->worker;
    const RtReducer *reducer = pass->reducer;
    const int32_t count = r->batch.count;
    if (!any_row(r->batch.status, count, reducer->set))
        return;
    size_t size = value_size(w->public.program, reducer->type);
    void *elements = worker_resize(w, &r->elements, size * whole_packets(count));
    (CPU_HAS_AVX2 ? fill_with_avx2 : fill_column)(elements, size, count, pass->neutral);
    r->batch.elements = elements;
    reducer->method(&w->public, &r->batch);
    if (pass->ordered) {
        const Picked picked = batch_pick(r, reducer->set);
        pick_values(worker_extend(w, &r->sections[SECTION_FACTORS], size * picked.count), 1,
                    elements, picked.rows, picked.count, size);
        return;
    }
    tally_add(&r->tally, w->public.program, reducer, elements, count);
    if (reducer->reduction == REDUCE_MEAN)
        r->tally.count -= count - count_rows(r->batch.status, count, reducer->set);
}

/* Adds the rows from `first` up to `end`. */
static void tally_rows(Cpu *cpu, const RtReducer *reducer, int32_t first, int32_t end, Tally *tally)
{
    if (first == end)
        return;
    int32_t chunk = light_chunk(cpu);
    int64_t most = (end - first) / chunk + 1;
    int workers = most < cpu->world->workers ? (int)most : cpu->world->workers;
    for (int i = 0; i < workers; i++)
        tally_clear(&cpu->runners[i].tally, cpu->world->program, reducer);
    const RtCell neutral = reduction_adds(reducer->reduction)
                               ? (RtCell){.i64 = 0}
                               : tally_result(&cpu->runners[0].tally, cpu->world->program, reducer);
    cpu_run_pass(cpu,
                 &(Pass){tally_batch, .ordered = reducer_needs_order(reducer), .chunk_size = chunk,
                         .first = first, .end = end, .reducer = reducer, .neutral = neutral});
    for (int i = 0; i < workers; i++)
        tally_merge(tally, reducer, &cpu->runners[i].tally);
}

void cpu_tally(Cpu *cpu, const RtReducer *reducer, Tally *tally)
{
    const RtProgram *program = cpu->world->program;
    const Store *store = &cpu->store;
    if (reducer_needs_order(reducer) || (program->strand.prints && !reducer->steady))
        cpu_restore_list_order(cpu, reducer->set);
    cpu->kept[SECTION_FACTORS].size = 0;
    SettledTally *known = &cpu->tallies[reducer - program->strand.reducers];
    if (known->rows == 0 || !reducer->steady) {
        tally_clear(&known->tally, program, reducer);
        known->rows = 0;
    }
    if (reducer->set & STRAND_STABLE) {
        tally_rows(cpu, reducer, known->rows, store->settled, &known->tally);
        known->rows = store->settled;
    }
    *tally = known->tally;
    tally_rows(cpu, reducer, store->settled, store->count, tally);
}
