/* runtime/opencl/stage.c: running a stage, and taking what its sink leaves. See device/stage.cl. */
#include "runtime/base/counts.h"
#include "runtime/opencl/gpu.h"
#include "runtime/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES_FOR_ITEM = 8, LOCAL_TOTALS = 16 << 10, PIECES_AT_ONCE = 64 << 20 /* bytes */ };

typedef struct {
    Job job;
    const StageRun *run;
    size_t tiles;
    Flaw flaw; /* the first so far; its line is 0 if there is none */
} StageJob;

/* ---- Tiles ---- */

bool stage_has_key(const RtStage *stage)
{
    return stage->sink == SINK_REDUCTION && stage->item_count > 1 &&
           (stage->reduction == REDUCE_MIN || stage->reduction == REDUCE_MAX);
}

Tiling stage_tiling(const Gpu *gpu, const RtStage *stage, const RtDeviceCode *code)
{
    const size_t total = stage->sink == SINK_REDUCTION ? ((size_t)stage->item_count + 1) * 8 : 0;
    size_t group = gpu->device.group_size;
    while (group > 1 && group * total > LOCAL_TOTALS)
        group /= 2;
    const bool in_order = stage->sink == SINK_SEQUENCE || stage_has_key(stage);
    const size_t samples = in_order ? group : group * SAMPLES_FOR_ITEM;
    return (Tiling){group, samples, code->has_windows && samples == BOX_SAMPLES};
}

static int64_t boxes_along(const StageRun *run, int axis)
{
    return pieces(run->size[axis], box_side(run->stage->dim, axis));
}

static size_t count_tiles(Gpu *gpu, const StageRun *run, Tiling tiling)
{
    const int64_t tiles = tiling.boxed
                              ? boxes_along(run, 0) * boxes_along(run, 1) * boxes_along(run, 2)
                              : (stage_sample_count(run) - 1) / (int64_t)tiling.samples + 1;
    if (tiles >= PAST_EVERY_ROW)
        world_fail(gpu->world, run->stage->line,
                   "a grid of %.3g samples is too large for an OpenCL device",
                   (double)stage_sample_count(run));
    return (size_t)tiles;
}

/* No tile after this one has a sample before that one. */
static int32_t last_tile_before(const StageRun *run, Tiling tiling, int64_t sample)
{
    if (!tiling.boxed)
        return (int32_t)(sample / (int64_t)tiling.samples);
    const int last = run->stage->dim - 1;
    int64_t layer = 1;
    for (int axis = 0; axis < last; axis++) {
        sample /= run->size[axis];
        layer *= boxes_along(run, axis);
    }
    return (int32_t)((sample / box_side(run->stage->dim, last) + 1) * layer - 1);
}

/* ---- Between launches ---- */

static void take_flaws(Gpu *gpu, StageJob *s)
{
    const size_t count = lesser(gpu->control.log_count, gpu->log.capacity);
    Flaw *flaws = worker_resize(&gpu->world->host, &gpu->items, count * sizeof *flaws);
    buffer_read(&gpu->device, &gpu->log.buffer, 0, flaws, count * sizeof *flaws);
    gpu->control.log_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!s->flaw.line || flaws[i].sample < s->flaw.sample)
            s->flaw = flaws[i];
    if (s->flaw.line)
        gpu->control.failed_row = last_tile_before(s->run, s->job.variant->tiling, s->flaw.sample);
}

static void take_pieces(Gpu *gpu)
{
    const size_t size = gpu->control.piece_words * sizeof(uint64_t);
    buffer_read(&gpu->device, &gpu->elements, 0,
                worker_extend(&gpu->world->host, &gpu->column, size), size);
    gpu->control.piece_words = 0;
}

static void after_launch(Gpu *gpu, Job *job, size_t unfinished)
{
    StageJob *s = (StageJob *)job;
    const int64_t samples = stage_sample_count(s->run);
    take_flaws(gpu, s);
    take_pieces(gpu);
    world_show_progress(gpu->world,
                        (int64_t)((double)samples * (1 - (double)unfinished / (double)s->tiles)),
                        samples);
}

static void run_tiles(Gpu *gpu, StageJob *s, const Buffer *store)
{
    s->job.store = store;
    gpu_run_job(gpu, &s->job);
    const Flaw *flaw = &s->flaw;
    if (flaw->line)
        world_report(gpu->world,
                     &(Failure){flaw->sample, flaw->line, (Fault)flaw->fault, flaw->a, flaw->b});
}

/* ---- A sequence ---- */

static int by_tile(const void *left, const void *right)
{
    const Piece *a = *(const Piece *const *)left, *b = *(const Piece *const *)right;
    return (a->tile > b->tile) - (a->tile < b->tile);
}

/* Leaves them in `picks`, in order, and gives the number of their items. */
static int64_t sort_pieces(Gpu *gpu, size_t item_size)
{
    int64_t length = 0;
    gpu->picks.size = 0;
    for (size_t at = 0; at < gpu->column.size / sizeof(Piece);) {
        const Piece *piece = (const Piece *)gpu->column.data + at;
        worker_append(&gpu->world->host, &gpu->picks, &piece, sizeof(Piece *));
        length += piece->length;
        at += piece_words(piece->length, (uint32_t)item_size);
    }
    if (length > 0)
        qsort(gpu->picks.data, gpu->picks.size / sizeof(Piece *), sizeof(Piece *), by_tile);
    return length;
}

static void copy_texts(Gpu *gpu, const RtSequence **to, const uint64_t *handles, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const RtSequence *text = gpu_text(gpu, handles[i]);
        to[i] =
            text ? rt_append(&gpu->world->host.public, TY_STRING, NULL, text->items, text->length)
                 : NULL;
    }
}

static const RtSequence *join_pieces(Gpu *gpu, ValueType type, size_t size)
{
    const int64_t length = sort_pieces(gpu, size);
    if (length == 0)
        return NULL;
    RtSequence *all = rt_allocate(&gpu->world->host.public, type_of_sequence(type), length);
    const Piece *const *sorted = gpu->picks.data;
    char *to = all->items;
    for (size_t i = 0; i < gpu->picks.size / sizeof(Piece *); to += sorted[i++]->length * size) {
        if (type == TY_STRING)
            copy_texts(gpu, (void *)to, (const void *)(sorted[i] + 1), sorted[i]->length);
        else
            memcpy(to, sorted[i] + 1, sorted[i]->length * size);
    }
    bytes_free(&gpu->column);
    return all;
}

static void make_sequence(Gpu *gpu, StageJob *s)
{
    const RtStage *stage = s->run->stage;
    const size_t size = device_size(gpu->world->program, stage->item_types[0]);
    const size_t items = s->job.variant->tiling.samples * (size_t)stage->item_count;
    const size_t largest = piece_words((uint32_t)items, (uint32_t)size) * sizeof(uint64_t);
    const size_t room = lesser(PIECES_AT_ONCE, gpu->device.largest_buffer / 4);
    s->job.most_rows = lesser(s->tiles, room / largest + 1);
    buffer_reserve(&gpu->device, &gpu->elements, s->job.most_rows * largest, "a sequence");
    gpu->column.size = 0;
    run_tiles(gpu, s, &gpu->elements);
    s->run->results->sequence = join_pieces(gpu, stage->item_types[0], size);
}

/* ---- Reductions ---- */

/* What the tally would make of so many items that come to `total`. */
static RtCell conclude(const RtProgram *program, const RtReducer *reducer, RtCell total,
                       int64_t count)
{
    if (reducer_needs_order(reducer))
        return tally_product(program, &total, count > 0);
    Tally tally;
    tally_clear(&tally, program, reducer);
    tally_add(&tally, program, reducer, &total, count > 0);
    tally.count = count;
    return tally_result(&tally, program, reducer);
}

static void make_totals(Gpu *gpu, StageJob *s)
{
    const RtProgram *program = gpu->world->program;
    const RtStage *stage = s->run->stage;
    const size_t size = ((size_t)stage->item_count + 1) * sizeof(uint64_t);
    Buffer *from = &gpu->elements, *to = &gpu->numbers;
    buffer_reserve(&gpu->device, from, s->tiles * size, "a reduction");
    buffer_reserve(&gpu->device, to, (s->tiles / RUN_LENGTH + 1) * size, "a reduction");
    run_tiles(gpu, s, from);
    const double start = seconds_now();
    for (size_t length = s->tiles, fewer; length > 1; length = fewer) {
        fewer = (length + RUN_LENGTH - 1) / RUN_LENGTH;
        const Argument arguments[] = {NUMBER(fewer), BUFFER(*to), BUFFER(*from), NUMBER(length)};
        kernel_set(&gpu->device, s->job.variant->fold_totals, 0, arguments, 4);
        kernel_launch(&gpu->device, s->job.variant->fold_totals, fewer, gpu->device.group_size);
        Buffer *const filled = to;
        to = from;
        from = filled;
    }
    uint64_t *total = worker_resize(&gpu->world->host, &gpu->items, size);
    buffer_read(&gpu->device, from, 0, total, size);
    gpu->world->device_seconds += seconds_now() - start;
    for (int c = 0; c < stage->item_count; c++) {
        const RtReducer reducer = {.reduction = stage->reduction, .type = stage->item_types[c]};
        const RtCell cell = cell_from_device(program, reducer.type, total[c]);
        s->run->results[c] =
            c > 0 && stage_has_key(stage)
                ? cell
                : conclude(program, &reducer, cell, (int64_t)total[stage->item_count]);
    }
}

/* ---- A histogram ---- */

static RtCell count_of_bin(const RtProgram *program, const uint32_t *bin)
{
    return cell_from_device(program, TY_INT, bin[0] | (uint64_t)bin[1] << 32);
}

/* A bin's digits are some of a tally's. */
static RtCell weight_of_bin(const RtProgram *program, const uint32_t *bin, int words)
{
    const RtReducer sum = {.reduction = REDUCE_SUM, .type = TY_REAL};
    const uint32_t ends = bin[words - 1];
    Tally tally = {.real = (ends & BIN_ABOVE ? INFINITY : 0) - (ends & BIN_BELOW ? INFINITY : 0)};
    int64_t *digits = tally.digits + (program->use_double ? 0 : LOWEST_FLOAT_BIT / 32);
    for (int i = 0; i < words - 2; i++)
        digits[i] = bin[i];
    digits[words - 2] = (int32_t)bin[words - 2];
    return tally_result(&tally, program, &sum);
}

static void make_histogram(Gpu *gpu, StageJob *s)
{
    const RtProgram *program = gpu->world->program;
    const ValueType type = stage_bin_type(s->run->stage);
    const bool weighted = type == TY_REAL;
    const int words = bin_words(weighted, program->use_double ? 64 : 32);
    const size_t bins = (size_t)s->run->bins, size = bins * (size_t)words * sizeof(uint32_t);
    if (bins > MOST_ITEMS)
        world_fail(gpu->world, s->run->stage->line,
                   "a histogram on an OpenCL device has at most %d bins", MOST_ITEMS);
    buffer_reserve(&gpu->device, &gpu->elements, size, "a histogram");
    buffer_clear(&gpu->device, &gpu->elements, 0, size);
    s->job.launch.bins = (int32_t)bins;
    run_tiles(gpu, s, &gpu->elements);

    const uint32_t *bin = worker_resize(&gpu->world->host, &gpu->items, size);
    buffer_read(&gpu->device, &gpu->elements, 0, gpu->items.data, size);
    const size_t item = value_size(program, type);
    RtSequence *all =
        bins ? rt_allocate(&gpu->world->host.public, type_of_sequence(type), s->run->bins) : NULL;
    for (size_t i = 0; i < bins; i++, bin += words) {
        const RtCell cell =
            weighted ? weight_of_bin(program, bin, words) : count_of_bin(program, bin);
        memcpy((char *)all->items + i * item, &cell, item);
    }
    s->run->results->sequence = all;
}

void gpu_run_stage(Gpu *gpu, const StageRun *run)
{
    const RtWorld *world = gpu->world;
    gpu_bind_values(gpu, &gpu->kernels->code[run->stage - world->program->stages], world->globals,
                    run);
    Variant *variant = gpu_variant(gpu);
    const size_t tiles = count_tiles(gpu, run, variant->tiling);
    StageJob s = {.job = {.variant = variant,
                          .rows = tiles,
                          .queue = &gpu->roster.buffer,
                          .after_launch = after_launch},
                  .run = run,
                  .tiles = tiles};
    for (int axis = 0; axis < MAX_DIM; axis++)
        s.job.launch.size[axis] = (uint32_t)run->size[axis];
    gpu->control.nan_row = NO_ROW;
    switch (run->stage->sink) {
    case SINK_IMAGE: run_tiles(gpu, &s, (Buffer[]){gpu_new_samples(gpu, run->image)}); break;
    case SINK_SEQUENCE: make_sequence(gpu, &s); break;
    case SINK_REDUCTION: make_totals(gpu, &s); break;
    case SINK_HISTOGRAM: make_histogram(gpu, &s); break;
    case SINK_OUTPUTS: break; /* only for the CPU */
    }
}
