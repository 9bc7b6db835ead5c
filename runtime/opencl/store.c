/* runtime/opencl/store.c: the strands' columns, and the changes to their list at a commit. */
#include "runtime/opencl/gpu.h"

#include "runtime/base/counts.h"

/* A capacity is a multiple of this, so every column begins on a line of the device's cache. */
enum { ROW_MULTIPLE = 128, FIRST_BIRTHS = 1024 };

/* Passing over so many costs a device next to nothing. */
enum { FEW_ROWS = 256 };

static void place_columns(Gpu *gpu, bool shared)
{
    const RtProgram *program = gpu->world->program;
    for (int c = 0; c < gpu->column_count; c++) {
        if (shared != (c >= OWN_COLUMNS && program->strand.columns[c - OWN_COLUMNS].shared))
            continue;
        gpu->columns[c].at = gpu->row_size;
        gpu->row_size += gpu->columns[c].size;
    }
}

void gpu_lay_out_columns(Gpu *gpu)
{
    const RtProgram *program = gpu->world->program;
    gpu->column_count = OWN_COLUMNS + program->strand.column_count;
    gpu->columns = worker_calloc(&gpu->world->host, (size_t)gpu->column_count, sizeof(Column));
    gpu->columns[COLUMN_STATUS].size = sizeof(uint8_t);
    gpu->columns[COLUMN_ID].size = sizeof(int64_t);
    gpu->columns[COLUMN_COUNTER].size = sizeof(int32_t);
    for (int c = 0; c < program->strand.column_count; c++) {
        const ValueType type = program->strand.columns[c].type;
        Column *column = &gpu->columns[OWN_COLUMNS + c];
        column->size = device_size(program, type);
        column->item_size = type_is_sequence(type) ? device_size(program, type_of_item(type)) : 0;
        gpu->holds_sequences |= type_is_sequence(type);
    }
    place_columns(gpu, true);
    gpu->shared_size = gpu->row_size;
    place_columns(gpu, false);
}

void store_renew(Gpu *gpu, Store *store, size_t count)
{
    store->count = count;
    store->capacity = round_up(count, ROW_MULTIPLE);
    buffer_reserve(&gpu->device, &store->buffer, store->capacity * gpu->row_size, "the strands");
}

void store_clear_column(Gpu *gpu, const Store *store, int column)
{
    buffer_clear(&gpu->device, &store->buffer, column_at(gpu, store, column),
                 gpu->columns[column].size * store->capacity);
}

void *store_read_column(Gpu *gpu, int column, Bytes *values)
{
    const size_t size = gpu->store.count * gpu->columns[column].size;
    buffer_read(&gpu->device, &gpu->store.buffer, column_at(gpu, &gpu->store, column),
                worker_resize(&gpu->world->host, values, size), size);
    return values->data;
}

static void swap_stores(Store *a, Store *b)
{
    const Store first = *a;
    *a = *b;
    *b = first;
}

/* Make room for at least so many rows, keeping those that it has. */
static void store_grow(Gpu *gpu, Store *store, size_t rows)
{
    Store *larger = &gpu->spare;
    store_renew(gpu, larger, rows);
    larger->count = store->count;
    for (int c = 0; c < gpu->column_count; c++)
        buffer_copy(&gpu->device, &larger->buffer, column_at(gpu, larger, c), &store->buffer,
                    column_at(gpu, store, c), store->count * gpu->columns[c].size);
    swap_stores(store, larger);
}

void gpu_grow_births(Gpu *gpu)
{
    world_check_population(gpu->world, (int64_t)gpu->births.capacity);
    const size_t wanted = greater(2 * gpu->births.capacity, greater(gpu->active, FIRST_BIRTHS));
    store_grow(gpu, &gpu->births, lesser(wanted, WORLD_MAX_STRANDS + 1));
}

/* ---- The commit ---- */

/* Replace each of the `length` numbers at `at` by the sum of those before it. */
static void prefix_sum(Gpu *gpu, size_t at, size_t length)
{
    const size_t runs = (length + RUN_LENGTH - 1) / RUN_LENGTH;
    if (runs > 1) {
        RUN_CHORE(gpu, CHORE_SUM_RUNS, runs, BUFFER(gpu->numbers), NUMBER(at), NUMBER(length));
        prefix_sum(gpu, at + length, runs);
    }
    RUN_CHORE(gpu, CHORE_SPREAD_RUNS, runs, BUFFER(gpu->numbers), NUMBER(at), NUMBER(length));
}

#define AT(store, column) NUMBER(column_at(gpu, store, column))

/* With the levels of a prefix sum. */
static void reserve_numbers(Gpu *gpu, size_t length)
{
    const size_t with_levels = length + length / (RUN_LENGTH - 1) + RUN_LENGTH;
    buffer_reserve(&gpu->device, &gpu->numbers, with_levels * sizeof(uint32_t), "the strands");
}

/* Leaves in `numbers`, for each of the roster's strands, how many before it are in the set. */
static void rank_members(Gpu *gpu, const Roster *roster, StrandSet set)
{
    const size_t length = roster_length(gpu, roster);
    reserve_numbers(gpu, length);
    RUN_CHORE(gpu, CHORE_COUNT_MEMBERS, length, ROSTER(*roster), BUFFER(gpu->numbers),
              BUFFER(gpu->store.buffer), AT(&gpu->store, COLUMN_STATUS), NUMBER(set));
    prefix_sum(gpu, 0, length);
}

static void move_living(Gpu *gpu, const Store *to, const Buffer *rows, const Store *from)
{
    for (int c = 0; c < gpu->column_count; c++)
        RUN_CHORE(gpu, CHORE_MOVE_LIVING, from->count, BUFFER(to->buffer), AT(to, c), BUFFER(*rows),
                  BUFFER(from->buffer), AT(from, c), AT(from, COLUMN_STATUS),
                  NUMBER(gpu->columns[c].size));
}

static void append_births(Gpu *gpu)
{
    Store *store = &gpu->store, *births = &gpu->births;
    const size_t parents = roster_length(gpu, &gpu->roster), rows = store->count + gpu->born;
    reserve_numbers(gpu, parents);
    buffer_reserve(&gpu->device, &gpu->birth_rows, births->count * sizeof(uint32_t), "the strands");
    RUN_CHORE(gpu, CHORE_COUNT_CHILDREN, parents, ROSTER(gpu->roster), BUFFER(gpu->numbers),
              BUFFER(store->buffer), AT(store, COLUMN_COUNTER));
    prefix_sum(gpu, 0, parents);
    RUN_CHORE(gpu, CHORE_PLACE_BIRTHS, births->count, ROSTER(gpu->roster), BUFFER(gpu->numbers),
              BUFFER(gpu->birth_rows), BUFFER(births->buffer), AT(births, COLUMN_STATUS),
              AT(births, COLUMN_ID), AT(births, COLUMN_COUNTER), NUMBER(store->count),
              NUMBER((uint64_t)gpu->next_id));
    const size_t most = gpu->device.largest_buffer / gpu->row_size / ROW_MULTIPLE * ROW_MULTIPLE;
    if (rows > store->capacity)
        store_grow(gpu, store,
                   greater(rows, lesser(rows + rows / 2, lesser(most, UINT32_MAX / 2))));
    move_living(gpu, store, &gpu->birth_rows, births);
    store->count = rows;
    gpu->active += gpu->born;
    gpu->next_id += (int64_t)gpu->born;
    gpu->has_newborn |= gpu->kernels->has_start;
    gpu->index.knows_order = false;
}

static void drop_the_dead(Gpu *gpu)
{
    rank_members(gpu, &(Roster){0}, SET_ALL);
    store_renew(gpu, &gpu->spare, gpu->active + gpu->stable);
    move_living(gpu, &gpu->spare, &gpu->numbers, &gpu->store);
    swap_stores(&gpu->store, &gpu->spare);
    gpu->roster = (Roster){.buffer = gpu->roster.buffer};
    gpu->index.trees[LAYER_SETTLED].count = 0;
    gpu->index.knows_order = false;
}

static void list_members(Gpu *gpu, const Roster *roster, StrandSet set, Buffer *members,
                         size_t count)
{
    if (count == 0)
        return;
    rank_members(gpu, roster, set);
    buffer_reserve(&gpu->device, members, count * sizeof(uint32_t), "the strands");
    RUN_CHORE(gpu, CHORE_LIST_MEMBERS, roster_length(gpu, roster), ROSTER(*roster),
              BUFFER(gpu->numbers), BUFFER(gpu->store.buffer), AT(&gpu->store, COLUMN_STATUS),
              NUMBER(set), BUFFER(*members));
}

static bool strands_meet(const Gpu *gpu)
{
    return gpu->world->program->strand.position_dim > 0;
}

/* The index of the stable strands is then built anew, so that waits until as much has been wasted.
 */
static void prune_roster_if_due(Gpu *gpu)
{
    Roster *roster = &gpu->roster;
    const size_t stopped = roster_length(gpu, roster) - gpu->active;
    roster->waste += stopped;
    if (gpu->active == 0 || stopped <= gpu->active + FEW_ROWS ||
        (strands_meet(gpu) && roster->waste < gpu->store.count))
        return;
    list_members(gpu, roster, SET_ACTIVE, &gpu->queue, gpu->active);
    buffer_swap(&roster->buffer, &gpu->queue);
    *roster = (Roster){roster->buffer, gpu->active, gpu->store.count, 0};
    if (!strands_meet(gpu))
        return;
    list_members(gpu, &(Roster){0}, SET_STABLE, &gpu->index.trees[LAYER_SETTLED].order,
                 gpu->stable);
    gpu_settle(gpu);
}

/* A few strands that meet do so in list order, which the dead would upset: see index.c. */
static bool has_too_many_dead(const Gpu *gpu)
{
    const size_t living = gpu->active + gpu->stable, dead = gpu->store.count - living;
    return dead > (strands_meet(gpu) && living < FEW_ROWS ? 0 : living + FEW_ROWS) ||
           gpu->store.count > WORLD_MAX_STRANDS;
}

void gpu_commit_list(Gpu *gpu)
{
    world_check_population(gpu->world, (int64_t)(gpu->active + gpu->stable + gpu->born));
    if (gpu->born > 0)
        append_births(gpu);
    gpu->born = gpu->births.count = gpu->control.birth_count = 0;
    if (has_too_many_dead(gpu))
        drop_the_dead(gpu);
    prune_roster_if_due(gpu);
}
