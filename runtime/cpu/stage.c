#include "runtime/cpu/stage.h"

#include "runtime/base/counts.h"
#include "runtime/cpu/sinks.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_ROW = 1024, /* of a tile */
    TILE_SAMPLES = 8192,
    FEWEST_ROWS = 4,    /* so that a stencil's margins are a small part of what a tile reads */
    WANTED_TILES = 128, /* a small grid may have much to do at each sample */
    MOST_PARTS = 1024,
    PARTS_FOR_A_WORKER = 32,
};

typedef struct {
    Cpu *cpu;
    const StageRun *run;
    int64_t length, rows;          /* of a whole tile */
    int64_t across, down, tiles;   /* the tiles along a row, down a plane, and in all */
    int64_t parts, first_own, own; /* in all, and those of this process */
} Plan;

static int64_t clamped(int64_t x, int64_t low, int64_t high)
{
    return x < low ? low : least(x, high);
}

/* Whether each sample's items have a place of their own, so that no order matters. */
static bool fills_arrays(const StageRun *run)
{
    return run->stage->sink == SINK_IMAGE || run->stage->sink == SINK_OUTPUTS;
}

/* ---- Tiles and parts ---- */

static int64_t count_parts(const Cpu *cpu, const StageRun *run)
{
    if (fills_arrays(run))
        return PARTS_FOR_A_WORKER * (int64_t)cpu->processes *
               (cpu->processes > 1 ? PARTS_FOR_A_WORKER : cpu->world->workers);
    if (run->stage->sink == SINK_HISTOGRAM) /* all the parts' bins take a byte for each sample */
        return clamped(stage_sample_count(run) / (int64_t)(partial_size(run) + 1), 1,
                       MOST_PARTS / 4);
    return MOST_PARTS;
}

static Plan plan_stage(Cpu *cpu, const StageRun *run)
{
    const int64_t *size = run->size;
    Plan plan = {cpu, run, .length = least(size[0], LONGEST_ROW), .rows = 1};
    if (size[0] <= LONGEST_ROW) {
        const int64_t samples = least(stage_sample_count(run) / WANTED_TILES, TILE_SAMPLES);
        plan.rows = clamped(samples / size[0], FEWEST_ROWS, TILE_SAMPLES);
    }
    plan.across = pieces(size[0], plan.length);
    plan.down = pieces(size[1], plan.rows);
    plan.rows = pieces(size[1], plan.down);
    plan.tiles = plan.across * plan.down * size[2];
    plan.parts = least(count_parts(cpu, run), plan.tiles);
    plan.first_own = plan.parts * cpu->rank / cpu->processes;
    plan.own = plan.parts * (cpu->rank + 1) / cpu->processes - plan.first_own;
    return plan;
}

static int64_t first_tile(const Plan *plan, int64_t part)
{
    return (int64_t)((__int128)plan->tiles * part / plan->parts);
}

static RtTile tile_at(const Plan *plan, int64_t number)
{
    const int64_t *size = plan->run->size, strip = number / plan->across;
    const int64_t x = number % plan->across * plan->length, y = strip % plan->down * plan->rows;
    return (RtTile){.first = {x, y, strip / plan->down},
                    .length = (int32_t)least(plan->length, size[0] - x),
                    .rows = (int32_t)least(plan->rows, size[1] - y),
                    .captured = plan->run->captured};
}

/* The place of its first sample in the grid. The others follow without a gap. */
static int64_t place_of(const Plan *plan, const RtTile *tile)
{
    const int64_t *size = plan->run->size;
    return (tile->first[2] * size[1] + tile->first[1]) * size[0] + tile->first[0];
}

static int64_t part_start(const Plan *plan, int64_t part)
{
    const RtTile tile = tile_at(plan, first_tile(plan, part));
    return place_of(plan, &tile);
}

/* ---- One tile ---- */

void *rt_tile_buffer(RtWorker *w, int number, size_t size)
{
    Runner *r = (Runner *)w;
    while (r->buffers.size <= sizeof(Bytes) * (size_t)number)
        worker_append(&r->worker, &r->buffers, &(Bytes){0}, sizeof(Bytes));
    Bytes *buffer = (Bytes *)r->buffers.data + number;
    if (size > buffer->size) {
        const size_t more = size - buffer->size;
        memset(worker_extend(&r->worker, buffer, more), 0, more);
    }
    return buffer->data;
}

/* Somewhere that `width` items of each sample go, side by side, from the `first` on. */
typedef struct {
    char *data;
    int first, width;
    size_t item_size;
} Array;

/* Moves from one of the run's arrays to the next, starting from a zeroed one. False at the end. */
static bool next_array(const Plan *plan, Array *array, int number)
{
    const RtWorld *world = plan->cpu->world;
    const RtStage *stage = plan->run->stage;
    const int first = array->first + array->width;
    if (!fills_arrays(plan->run) || first == stage->item_count)
        return false;
    const size_t size = value_size(world->program, stage->item_types[first]);
    *array = stage->sink == SINK_IMAGE
                 ? (Array){plan->run->image->samples, first, stage->item_count, size}
                 : (Array){world->results[number].data.data, first,
                           world->program->outputs[number].type.width, size};
    return true;
}

static size_t array_offset(const Array *array, int64_t place)
{
    return (size_t)place * (size_t)array->width * array->item_size;
}

/* Gives the tile somewhere to put its items: if it can be, where they are to stay. */
static void equip_tile(Runner *r, const Plan *plan, RtTile *tile, void **items)
{
    const RtStage *stage = plan->run->stage;
    const size_t room = (size_t)whole_packets((int64_t)tile->length * tile->rows);
    const size_t column = room * sizeof(RtCell) + CACHE_LINE; /* so that they fall in other sets */
    char *next = worker_resize(&r->worker, &r->elements, column * (size_t)(stage->item_count + 1));
    for (int k = 0; k < stage->item_count; k++, next += column)
        items[k] = next;
    Array array = {0};
    for (int number = 0; next_array(plan, &array, number); number++)
        if (array.width == 1)
            items[array.first] = array.data + array_offset(&array, place_of(plan, tile));
    tile->keep = (uint8_t *)next;
    tile->items = items;
}

static int32_t pick_kept(Runner *r, const RtStage *stage, const RtTile *tile)
{
    const int32_t count = tile->length * tile->rows;
    int32_t *places = worker_resize(&r->worker, &r->picks, sizeof *places * (size_t)count);
    int32_t kept = 0;
    for (int32_t place = 0; place < count; place++) {
        places[kept] = place;
        kept += !stage->filters || tile->keep[place];
    }
    return kept;
}

static void interleave(Runner *r, const RtTile *tile, int32_t count, const Array *array, char *to)
{
    for (int k = 0; k < array->width; k++)
        pick_values(to + array->item_size * (size_t)k, array->width, tile->items[array->first + k],
                    r->picks.data, count, array->item_size);
}

static void *partial_of(const Plan *plan, int64_t part)
{
    return (char *)plan->cpu->partials.data + (size_t)part * partial_size(plan->run);
}

static Bytes *kept_items(const Plan *plan, int64_t part)
{
    return (Bytes *)plan->cpu->kept_items.data + part - plan->first_own;
}

static void sink_tile(Runner *r, const Plan *plan, int64_t part, const RtTile *tile)
{
    const RtProgram *program = r->worker.public.program;
    const RtStage *stage = plan->run->stage;
    if (stage->sink == SINK_SEQUENCE) {
        const int32_t count = pick_kept(r, stage, tile);
        const Array all = {NULL, 0, stage->item_count, value_size(program, stage->item_types[0])};
        if (count > 0)
            interleave(
                r, tile, count, &all,
                worker_extend(&r->worker, kept_items(plan, part), array_offset(&all, count)));
    } else if (!fills_arrays(plan->run)) {
        partial_add(program, plan->run, partial_of(plan, part), tile);
    }
    Array array = {0};
    for (int number = 0; next_array(plan, &array, number); number++)
        if (array.width > 1)
            interleave(r, tile, pick_kept(r, stage, tile), &array,
                       array.data + array_offset(&array, place_of(plan, tile)));
}

static void pulse(void *context)
{
    const Plan *plan = context;
    Cpu *cpu = plan->cpu;
    world_show_progress(cpu->world, cpu->tiles_done * cpu->processes, plan->tiles);
    if (cpu->listen)
        cpu->listen(cpu);
}

/* The services see a tile as a streamed batch that is being created, with its places as ids. */
static void run_tile(Runner *r, const Plan *plan, int64_t part, RtTile tile)
{
    r->first_id = place_of(plan, &tile);
    if (runner_doom(r) <= moment_of(PHASE_CREATE, r->first_id))
        return;
    void *items[plan->run->stage->item_count];
    equip_tile(r, plan, &tile, items);
    plan->run->stage->code(&r->worker.public, &tile);
    rt_drop_temporaries(&r->worker.public);
    sink_tile(r, plan, part, &tile);
}

/* ---- All of them ---- */

static bool run_part(void *context, int worker, int64_t own_part)
{
    const Plan *plan = context;
    Cpu *cpu = plan->cpu;
    Runner *r = &cpu->runners[worker];
    jmp_buf escape;
    r->worker.escape = &escape;
    if (setjmp(escape) != 0)
        return false;
    r->phase = PHASE_CREATE;
    r->store = &r->scratch;
    r->tile_width = 0;
    r->worker.public.globals = cpu->world->globals;

    const Sink sink = plan->run->stage->sink;
    const int64_t part = plan->first_own + own_part;
    const int64_t first = first_tile(plan, part), end = first_tile(plan, part + 1);
    if (sink == SINK_REDUCTION || sink == SINK_HISTOGRAM)
        partial_clear(cpu->world->program, plan->run, partial_of(plan, part));
    /* Where order is free, a strip goes through the planes while its neighbours are in the cache.
     */
    const int64_t stride = fills_arrays(plan->run) ? plan->across * plan->down : 1;
    for (int64_t strip = first; strip < least(first + stride, end); strip++)
        for (int64_t number = strip; number < end && cpu->world->halt == HALT_NONE;
             number += stride) {
            RtTile tile = tile_at(plan, number);
            const RtTile next = tile_at(plan, number + stride < end ? number + stride : strip + 1);
            memcpy(tile.next, next.first, sizeof tile.next);
            tile.ahead = place_of(plan, &next) - place_of(plan, &tile);
            run_tile(r, plan, part, tile);
            if (worker == 0)
                pulse(context);
        }
    cpu->tiles_done += end - first;
    return cpu->world->halt == HALT_NONE;
}

void cpu_work_on_stage(Cpu *cpu, const StageRun *run)
{
    Plan plan = plan_stage(cpu, run);
    Worker *host = &cpu->world->host;
    if (run->stage->sink == SINK_SEQUENCE)
        for (int64_t part = 0; part < plan.own; part++)
            worker_append(host, &cpu->kept_items, &(Bytes){0}, sizeof(Bytes));
    else if (!fills_arrays(run))
        worker_resize(host, &cpu->partials, partial_size(run) * (size_t)plan.parts + 1);
    cpu->tiles_done = 0;
    pool_run(cpu->pool, &(PoolJob){.task = run_part,
                                   .context = &plan,
                                   .count = plan.own,
                                   .workers = cpu->world->workers,
                                   .pulse = pulse});
}

static void share_parts(const Plan *plan, Sharing *share, void *data, size_t part_size)
{
    if (share)
        share(plan->cpu, data, part_size * (size_t)plan->first_own,
              part_size * (size_t)(plan->first_own + plan->own));
}

static void join_sequence(const Plan *plan, Sharing *share)
{
    Cpu *cpu = plan->cpu;
    Worker *host = &cpu->world->host;
    const RtStage *stage = plan->run->stage;
    size_t *sizes = worker_resize(host, &cpu->partials, sizeof *sizes * (size_t)plan->parts);
    for (int64_t part = plan->first_own; part < plan->first_own + plan->own; part++)
        sizes[part] = kept_items(plan, part)->size;
    share_parts(plan, share, sizes, sizeof *sizes);
    size_t total = 0, from = 0;
    for (int64_t part = 0; part < plan->parts; total += sizes[part++])
        from += part < plan->first_own ? sizes[part] : 0;
    const size_t length = total / value_size(host->public.program, stage->item_types[0]);
    if (!host->public.program->long_int && length > INT32_MAX)
        world_fail(cpu->world, stage->line,
                   "the sequence would have %zu items, more than an int can count", length);

    RtSequence *s =
        rt_allocate(&host->public, type_of_sequence(stage->item_types[0]), (int64_t)length);
    size_t to = from;
    for (int64_t part = plan->first_own; part < plan->first_own + plan->own; to += sizes[part++]) {
        if (sizes[part] > 0)
            memcpy((char *)s->items + to, kept_items(plan, part)->data, sizes[part]);
        bytes_free(kept_items(plan, part));
    }
    cpu->kept_items.size = 0;
    if (share)
        share(cpu, s->items, from, to);
    plan->run->results->sequence = s;
}

void cpu_finish_stage(Cpu *cpu, const StageRun *run, Sharing *share)
{
    const Plan plan = plan_stage(cpu, run);
    if (run->stage->sink == SINK_SEQUENCE) {
        join_sequence(&plan, share);
    } else if (!fills_arrays(run)) {
        share_parts(&plan, share, cpu->partials.data, partial_size(run));
        partials_merge(&cpu->world->host, run, cpu->partials.data, plan.parts);
    }
    Array array = {0};
    for (int number = 0; share && next_array(&plan, &array, number); number++)
        share(cpu, array.data, array_offset(&array, part_start(&plan, plan.first_own)),
              array_offset(&array, part_start(&plan, plan.first_own + plan.own)));
}
