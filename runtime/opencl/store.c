/* runtime/opencl/store.c: the strands' columns, and the changes to their list at a commit. */
#include "runtime/opencl/gpu.h"

/* A capacity is a multiple of this, so every column begins on a line of the device's cache. */
enum { ROW_MULTIPLE = 128, FIRST_BIRTHS = 1024 };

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
    store->capacity = (count + ROW_MULTIPLE - 1) / ROW_MULTIPLE * ROW_MULTIPLE;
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

static void check_population(Gpu *gpu, size_t strands)
{
    if (strands > WORLD_MAX_STRANDS)
        world_fail(gpu->world, 0, "too many strands: `new` would take them past the limit of %d",
                   WORLD_MAX_STRANDS);
}

void gpu_grow_births(Gpu *gpu)
{
    Store *births = &gpu->births, *larger = &gpu->spare;
    check_population(gpu, births->capacity);
    const size_t wanted = greater(2 * births->capacity, greater(gpu->store.count, FIRST_BIRTHS));
    store_renew(gpu, larger, lesser(wanted, WORLD_MAX_STRANDS + 1));
    larger->count = births->count;
    for (int c = 0; c < gpu->column_count; c++)
        buffer_copy(&gpu->device, &larger->buffer, column_at(gpu, larger, c), &births->buffer,
                    column_at(gpu, births, c), births->count * gpu->columns[c].size);
    swap_stores(births, larger);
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

/* Leaves each strand's new row in `numbers`, and each birth's in `birth_rows`. */
static void find_new_rows(Gpu *gpu, size_t living)
{
    const Store *store = &gpu->store, *births = &gpu->births;
    const size_t length = gpu->born > 0 ? 2 * store->count : store->count;
    const size_t with_levels = 2 * store->count + length / (RUN_LENGTH - 1) + RUN_LENGTH;
    buffer_reserve(&gpu->device, &gpu->numbers, with_levels * sizeof(uint32_t), "the strands");
    buffer_reserve(&gpu->device, &gpu->birth_rows, births->count * sizeof(uint32_t), "the strands");
    RUN_CHORE(gpu, CHORE_COUNT_ROWS, store->count, BUFFER(gpu->numbers), BUFFER(store->buffer),
              AT(store, COLUMN_STATUS), AT(store, COLUMN_COUNTER));
    prefix_sum(gpu, 0, length);
    RUN_CHORE(gpu, CHORE_PLACE_BIRTHS, births->count, BUFFER(gpu->birth_rows),
              BUFFER(births->buffer), AT(births, COLUMN_STATUS), AT(births, COLUMN_ID),
              AT(births, COLUMN_COUNTER), BUFFER(gpu->numbers), NUMBER(store->count),
              NUMBER((uint64_t)gpu->next_id - living));
}

static void move_living(Gpu *gpu, const Store *to, const Buffer *rows, const Store *from)
{
    for (int c = 0; c < gpu->column_count; c++)
        RUN_CHORE(gpu, CHORE_MOVE_LIVING, from->count, BUFFER(to->buffer), AT(to, c), BUFFER(*rows),
                  BUFFER(from->buffer), AT(from, c), AT(from, COLUMN_STATUS),
                  NUMBER(gpu->columns[c].size));
}

void gpu_commit_list(Gpu *gpu)
{
    const size_t living = gpu->active + gpu->stable;
    check_population(gpu, living + gpu->born);
    if (living < gpu->store.count || gpu->born > 0) {
        find_new_rows(gpu, living);
        store_renew(gpu, &gpu->spare, living + gpu->born);
        move_living(gpu, &gpu->spare, &gpu->numbers, &gpu->store);
        move_living(gpu, &gpu->spare, &gpu->birth_rows, &gpu->births);
        swap_stores(&gpu->store, &gpu->spare);
        store_clear_column(gpu, &gpu->store, COLUMN_COUNTER);
        gpu->index.knows_order = false;
    }
    gpu->active += gpu->born;
    gpu->next_id += (int64_t)gpu->born;
    gpu->has_newborn |= gpu->born > 0 && gpu->kernels->has_start;
    gpu->born = gpu->births.count = gpu->control.birth_count = 0;
}
