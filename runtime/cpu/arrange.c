/* runtime/cpu/arrange.c: moving the store's rows. */
#include "runtime/cpu/cpu.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static int32_t row_count(const Bytes *rows)
{
    return (int32_t)(rows->size / sizeof(int32_t));
}

/* ---- Moving ---- */

static bool move_part(void *context, int worker, int64_t part)
{
    (void)worker;
    Cpu *cpu = context;
    const Store *store = &cpu->store;
    int64_t first = part * ROWS_WORTH_A_THREAD, left = row_count(&cpu->numbers) - first;
    for (int c = 0; c < store->width; c++)
        pick_values((char *)cpu->spare[c].data + (size_t)first * store->sizes[c], 1,
                    store->columns[c].data, (const int32_t *)cpu->numbers.data + first,
                    left < ROWS_WORTH_A_THREAD ? (int32_t)left : ROWS_WORTH_A_THREAD,
                    store->sizes[c]);
    return true;
}

/* The store becomes the rows in `numbers`. */
static void move_rows(Cpu *cpu)
{
    Worker *host = &cpu->world->host;
    Store *store = &cpu->store;
    int32_t count = row_count(&cpu->numbers);
    worker_check_memory(host, 2 * (size_t)count * store->row_size);
    for (int c = 0; c < store->width; c++)
        worker_resize(host, &cpu->spare[c], store->sizes[c] * (size_t)count);
    pool_run(cpu->pool,
             &(PoolJob){move_part, cpu, copying_parts(count), .workers = cpu->world->workers});
    for (int c = 0; c < store->width; c++)
        bytes_swap(&store->columns[c], &cpu->spare[c]);
    store_resize(host, store, count);
}

static bool compact_column(void *context, int worker, int64_t column)
{
    (void)worker;
    Cpu *cpu = context;
    void *values = cpu->store.columns[column].data;
    pick_values(values, 1, values, cpu->numbers.data, row_count(&cpu->numbers),
                cpu->store.sizes[column]);
    return true;
}

/* ---- Choosing the order ---- */

static int32_t list_living(Cpu *cpu)
{
    const Store *store = &cpu->store;
    int32_t living = count_rows(store_status(store), store->count, SET_ALL);
    find_rows(worker_resize(&cpu->world->host, &cpu->numbers, sizeof(int32_t) * (size_t)living),
              store_status(store), store->count, SET_ALL);
    return living;
}

void cpu_remove_dead(Cpu *cpu)
{
    Store *store = &cpu->store;
    if (count_rows(store_status(store), store->count, SET_ALL) == store->count)
        return;
    int32_t living = list_living(cpu);
    pool_run(cpu->pool,
             &(PoolJob){compact_column, cpu, store->width,
                        .workers = living < ROWS_WORTH_A_THREAD ? 1 : cpu->world->workers});
    store_resize(&cpu->world->host, store, living);
}

void cpu_regroup(Cpu *cpu, int32_t published)
{
    const int32_t *tour = cpu->space ? space_tour(cpu->space) : NULL;
    Store *store = &cpu->store;
    if (!tour || cpu->world->program->strand.prints)
        return;
    int32_t *rows =
        worker_resize(&cpu->world->host, &cpu->numbers, sizeof *rows * (size_t)store->count);
    for (int32_t count = 0; count < published; tour++) {
        rows[count] = *tour;
        count += *tour < published;
    }
    for (int32_t row = published; row < store->count; row++)
        rows[row] = row;
    move_rows(cpu);
    store->shuffled = true;
}

/* A radix sort, from the lowest digit. */
void cpu_sort_rows(Cpu *cpu, Bytes *rows)
{
    const int64_t *ids = store_ids(&cpu->store);
    int32_t count = row_count(rows);
    for (int shift = 0; cpu->next_id >> shift > 0; shift += DIGIT_BITS) {
        const int32_t *from = rows->data;
        int32_t *to = worker_resize(&cpu->world->host, &cpu->sorting, rows->size);
        int32_t starts[DIGITS + 1] = {0};
        for (int32_t i = 0; i < count; i++)
            starts[(ids[from[i]] >> shift) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (int32_t i = 0; i < count; i++)
            to[starts[(ids[from[i]] >> shift) % DIGITS]++] = from[i];
        bytes_swap(rows, &cpu->sorting);
    }
}

void cpu_restore_list_order(Cpu *cpu)
{
    if (!cpu->store.shuffled)
        return;
    list_living(cpu);
    cpu_sort_rows(cpu, &cpu->numbers);
    move_rows(cpu);
    cpu->store.shuffled = false;
}
