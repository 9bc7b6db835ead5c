#include "runtime/cpu/sinks.h"

#include "runtime/tally.h"

#include <math.h>
#include <string.h>

/* A real, and what rounding has taken from it. */
typedef struct {
    double value, error;
} Sum;

/* One item's reduction so far. */
typedef struct {
    int64_t count; /* of the samples kept, for a mean */
    int64_t integer;
    Sum real;
} Total;

static void sum_add(Sum *sum, double x)
{
    const double total = sum->value + x, taken = total - sum->value;
    sum->error += (sum->value - (total - taken)) + (x - taken);
    sum->value = total;
}

static double sum_rounded(Sum sum)
{
    return isfinite(sum.value) ? sum.value + sum.error : sum.value;
}

static void sum_merge(Sum *sum, Sum other)
{
    sum_add(sum, other.value);
    sum->error += other.error;
}

static int32_t tile_count(const RtTile *tile)
{
    return tile->length * tile->rows;
}

static int64_t integer_at(const RtProgram *program, ValueType type, const void *items, int32_t i)
{
    return type == TY_BOOL     ? ((const uint8_t *)items)[i]
           : program->long_int ? ((const int64_t *)items)[i]
                               : ((const int32_t *)items)[i];
}

/* ---- Reductions. The items of a sample that is not kept change nothing: see opt/outline.c. ----
 */

/* No number goes through more than 11 roundings in its own precision, which is what the manual
 * promises of a sum. The blocks' sums are then added all but exactly. */
#define DEFINE_ADD_ALL(T)                                                                          \
    static void add_##T##s(Sum *sum, const T *items, int32_t count)                                \
    {                                                                                              \
        enum { BLOCK = 128 };                                                                      \
        typedef T Four __attribute__((vector_size(4 * sizeof(T)), aligned(sizeof(T)), may_alias)); \
        for (; count >= BLOCK; count -= BLOCK, items += BLOCK) {                                   \
            const Four *x = (const Four *)items;                                                   \
            Four a = x[0], b = x[1], c = x[2], d = x[3];                                           \
            for (x += 4; x < (const Four *)(items + BLOCK); x += 4) {                              \
                a += x[0];                                                                         \
                b += x[1];                                                                         \
                c += x[2];                                                                         \
                d += x[3];                                                                         \
            }                                                                                      \
            a = (a + b) + (c + d);                                                                 \
            sum_add(sum, (a[0] + a[1]) + (a[2] + a[3]));                                           \
        }                                                                                          \
        for (; count >= 4; count -= 4, items += 4)                                                 \
            sum_add(sum, (items[0] + items[1]) + (items[2] + items[3]));                           \
        while (count-- > 0)                                                                        \
            sum_add(sum, *items++);                                                                \
    }

DEFINE_ADD_ALL(float)
DEFINE_ADD_ALL(double)

static bool compares(const RtStage *stage)
{
    return stage->reduction == REDUCE_MIN || stage->reduction == REDUCE_MAX;
}

static void clear_totals(const RtProgram *program, const RtStage *stage, Total *totals)
{
    Tally empty;
    tally_clear(&empty, program, &(RtReducer){.reduction = stage->reduction});
    for (int k = 0; k < (compares(stage) ? 1 : stage->item_count); k++)
        totals[k] = (Total){.integer = empty.integer,
                            .real.value = stage->reduction == REDUCE_PRODUCT ? 1 : empty.real};
}

static Total total_of_one(const RtProgram *program, const RtStage *stage, const RtTile *tile, int k,
                          int32_t place)
{
    const ValueType type = stage->item_types[k];
    if (type == TY_REAL)
        return (Total){1, .real.value = real_value(tile->items[k], program->use_double, place)};
    return (Total){1, .integer = integer_at(program, type, tile->items[k], place)};
}

static inline bool beats(const RtStage *stage, Total a, Total b)
{
    if (stage->item_types[0] == TY_REAL)
        return stage->reduction == REDUCE_MIN ? a.real.value < b.real.value
                                              : a.real.value > b.real.value;
    return stage->reduction == REDUCE_MIN ? a.integer < b.integer : a.integer > b.integer;
}

/* The first place that has the best of the items that beat `best`; or -1. Few blocks have one. */
#define DEFINE_FIND(name, T, BEATS)                                             \
    static int32_t name(const T *items, int32_t count, T best)                  \
    {                                                                           \
        enum { BLOCK = 32 };                                                    \
        int32_t winner = -1;                                                    \
        for (int32_t first = 0; first < count; first += BLOCK) {                \
            const T *block = items + first;                                     \
            int any = first + BLOCK > count;                                    \
            if (!any)                                                           \
                for (int i = 0; i < BLOCK; i++)                                 \
                    any |= block[i] BEATS best;                                 \
            for (int32_t i = first; any && i < first + BLOCK && i < count; i++) \
                if (items[i] BEATS best)                                        \
                    best = items[winner = i];                                   \
        }                                                                       \
        return winner;                                                          \
    }
#define DEFINE_FINDS(T) DEFINE_FIND(least_##T, T, <) DEFINE_FIND(greatest_##T, T, >)

DEFINE_FINDS(float)
DEFINE_FINDS(double)
DEFINE_FINDS(int32_t)
DEFINE_FINDS(int64_t)

static void find_winner(const RtProgram *program, const RtStage *stage, Total *totals,
                        const RtTile *tile)
{
#define FIND(T, best)                                                                             \
    (stage->reduction == REDUCE_MIN ? least_##T : greatest_##T)(tile->items[0], tile_count(tile), \
                                                                (T)(best))
    const int32_t winner =
        stage->item_types[0] == TY_REAL
            ? (program->use_double ? FIND(double, totals->real.value)
                                   : FIND(float, totals->real.value))
            : (program->long_int ? FIND(int64_t, totals->integer) : FIND(int32_t, totals->integer));
    for (int k = 0; winner >= 0 && k < stage->item_count; k++)
        totals[k] = total_of_one(program, stage, tile, k, winner);
}

static void combine(Reduction reduction, Total *total, Total other)
{
    total->count += other.count;
    total->integer = tally_combine(reduction, total->integer, other.integer);
    if (reduction == REDUCE_PRODUCT)
        total->real.value *= other.real.value;
    else
        sum_merge(&total->real, other.real);
}

static int64_t sum_of_words(const int32_t *items, int32_t count)
{
    enum { BLOCK = 32 };
    uint32_t sum = 0;
    for (; count >= BLOCK; count -= BLOCK, items += BLOCK)
        for (int i = 0; i < BLOCK; i++)
            sum += (uint32_t)items[i];
    while (count-- > 0)
        sum += (uint32_t)*items++;
    return sum;
}

static int64_t reduce_integers(const RtProgram *program, const RtStage *stage, const RtTile *tile,
                               int k)
{
    const void *items = tile->items[k];
    const int32_t count = tile_count(tile);
    if (stage->item_types[k] == TY_BOOL)
        return stage->reduction == REDUCE_ALL ? !memchr(items, false, (size_t)count)
                                              : !!memchr(items, true, (size_t)count);
    if (reduction_adds(stage->reduction) && !program->long_int)
        return sum_of_words(items, count);
    int64_t so_far = integer_at(program, TY_INT, items, 0);
    for (int32_t place = 1; place < count; place++)
        so_far = tally_combine(stage->reduction, so_far, integer_at(program, TY_INT, items, place));
    return so_far;
}

static void multiply_reals(const RtProgram *program, Total *total, const void *items, int32_t count)
{
    for (int32_t place = 0; place < count; place++)
        total->real.value *= real_value(items, program->use_double, place);
}

static int32_t count_kept(const RtStage *stage, const RtTile *tile)
{
    if (!stage->filters)
        return tile_count(tile);
    int32_t kept = 0, place = 0;
    for (uint64_t eight; place + 8 <= tile_count(tile); place += 8) {
        memcpy(&eight, tile->keep + place, sizeof eight);
        kept += (int32_t)(eight * 0x0101010101010101U >> 56);
    }
    while (place < tile_count(tile))
        kept += tile->keep[place++];
    return kept;
}

static void reduce_tile(const RtProgram *program, const RtStage *stage, Total *totals,
                        const RtTile *tile)
{
    const int32_t kept = count_kept(stage, tile);
    for (int k = 0; kept > 0 && k < stage->item_count; k++) {
        totals[k].count += kept;
        if (stage->item_types[k] != TY_REAL)
            totals[k].integer = tally_combine(stage->reduction, totals[k].integer,
                                              reduce_integers(program, stage, tile, k));
        else if (stage->reduction == REDUCE_PRODUCT)
            multiply_reals(program, &totals[k], tile->items[k], tile_count(tile));
        else if (program->use_double)
            add_doubles(&totals[k].real, tile->items[k], tile_count(tile));
        else
            add_floats(&totals[k].real, tile->items[k], tile_count(tile));
    }
}

static RtCell result_of(const RtProgram *program, const RtStage *stage, int k, Total total)
{
    const double count = stage->reduction == REDUCE_MEAN ? (double)total.count : 1;
    if (stage->item_types[k] == TY_REAL)
        return real_cell_of(program, sum_rounded(total.real) / count);
    if (stage->item_types[k] == TY_BOOL)
        return (RtCell){.flag = total.integer != 0};
    return int_cell_of(program, total.integer);
}

static void merge_totals(const RtProgram *program, const StageRun *run, const Total *totals,
                         int64_t parts)
{
    const RtStage *stage = run->stage;
    const int width = stage->item_count;
    const Total *winner = totals;
    for (int64_t part = 1; compares(stage) && part < parts; part++)
        if (beats(stage, totals[part * width], *winner))
            winner = &totals[part * width];
    for (int k = 0; k < width; k++) {
        Total total = winner[k];
        for (int64_t part = 1; !compares(stage) && part < parts; part++)
            combine(stage->reduction, &total, totals[part * width + k]);
        run->results[k] = result_of(program, stage, k, total);
    }
}

/* ---- Histograms ---- */

enum { MOST_COPIES = 4 };

/* Neighbours often fall in one bin. With a few copies of each, one need not wait for the last. */
static int copies_of_bins(const StageRun *run)
{
    return run->bins <= 1024 ? MOST_COPIES : 1;
}

/* A double holds a count exactly, and a sum of floats well within the promised error. */
static inline __attribute__((always_inline)) void
fill_bins(const StageRun *run, Sum *bins, const RtTile *tile, bool long_int, size_t weight_size)
{
    const uint64_t count = (uint64_t)run->bins;
    const ptrdiff_t copy_size = copies_of_bins(run) > 1 ? run->bins : 0, end = tile_count(tile);
    const void *numbers = tile->items[0], *weights = weight_size ? tile->items[1] : NULL;
    for (ptrdiff_t first = 0; first < end; first += MOST_COPIES)
#pragma GCC unroll 4
        for (int copy = 0; copy < MOST_COPIES; copy++) {
            const ptrdiff_t place = first + copy;
            const uint64_t bin = (uint64_t)(long_int ? ((const int64_t *)numbers)[place]
                                                     : ((const int32_t *)numbers)[place]);
            if (bin >= count)
                continue;
            Sum *sum = &bins[copy * copy_size] + bin;
            if (weight_size == sizeof(double))
                sum_add(sum, ((const double *)weights)[place]);
            else
                sum->value += weight_size ? ((const float *)weights)[place] : 1;
        }
}

/* A sample that is not kept has the bin -1: see opt/outline.c. So do a few past the end. */
static void bin_tile(const RtProgram *program, const StageRun *run, Sum *bins, const RtTile *tile)
{
    const size_t bin_size = value_size(program, TY_INT);
    const size_t weight_size =
        stage_bin_type(run->stage) == TY_INT ? 0 : value_size(program, TY_REAL);
    memset((char *)tile->items[0] + bin_size * (size_t)tile_count(tile), -1,
           bin_size * MOST_COPIES);
    if (program->long_int)
        fill_bins(run, bins, tile, true, weight_size);
    else if (weight_size == 0)
        fill_bins(run, bins, tile, false, 0);
    else if (weight_size == sizeof(float))
        fill_bins(run, bins, tile, false, sizeof(float));
    else
        fill_bins(run, bins, tile, false, sizeof(double));
}

static void merge_bins(Worker *host, const StageRun *run, const Sum *sums, int64_t parts)
{
    const RtProgram *program = host->public.program;
    const ValueType type = stage_bin_type(run->stage);
    const size_t size = value_size(program, type);
    const int copies = copies_of_bins(run);
    RtSequence *bins = rt_allocate(&host->public, type_of_sequence(type), run->bins);
    for (int64_t bin = 0; bin < run->bins; bin++) {
        Sum sum = {0};
        for (int64_t part = 0; part < parts; part++)
            for (int copy = 0; copy < copies; copy++)
                sum_merge(&sum, sums[(part * copies + copy) * run->bins + bin]);
        const RtCell cell = type == TY_INT ? int_cell_of(program, (int64_t)sum.value)
                                           : real_cell_of(program, sum_rounded(sum));
        memcpy((char *)bins->items + (size_t)bin * size, &cell, size);
    }
    run->results->sequence = bins;
}

/* ---- Either ---- */

size_t partial_size(const StageRun *run)
{
    if (run->stage->sink == SINK_HISTOGRAM)
        return sizeof(Sum) * (size_t)run->bins * (size_t)copies_of_bins(run);
    return sizeof(Total) * (size_t)run->stage->item_count;
}

void partial_clear(const RtProgram *program, const StageRun *run, void *partial)
{
    memset(partial, 0, partial_size(run));
    if (run->stage->sink == SINK_REDUCTION)
        clear_totals(program, run->stage, partial);
}

void partial_add(const RtProgram *program, const StageRun *run, void *partial, const RtTile *tile)
{
    if (run->stage->sink == SINK_HISTOGRAM)
        bin_tile(program, run, partial, tile);
    else if (compares(run->stage))
        find_winner(program, run->stage, partial, tile);
    else
        reduce_tile(program, run->stage, partial, tile);
}

void partials_merge(Worker *host, const StageRun *run, const void *partials, int64_t parts)
{
    if (run->stage->sink == SINK_HISTOGRAM)
        merge_bins(host, run, partials, parts);
    else
        merge_totals(host->public.program, run, partials, parts);
}
