/* runtime/cpu/arrange.c: moving the store's rows. */
#include "runtime/cpu/cpu.h"

#include <string.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

enum {
    FEWEST_TO_SETTLE = 64,
    MOVING_COST = 16, /* of a row, where going through it in a step costs 1 */
    LAYERS_COST = 16, /* of a search among settled strands, where indexing a strand costs 1 */
    ROWS_A_DEAD = 16, /* the dead may stay while they are rarer than this */
};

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

/* The live rows become those in `numbers`. */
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
    for (int c = 0; c < store->width; c++) {
        if (store->settled == 0)
            bytes_swap(&store->columns[c], &cpu->spare[c]);
        else
            memcpy(store_at(store, c, store->settled), cpu->spare[c].data, cpu->spare[c].size);
    }
    store_resize(host, store, store->settled + count);
}

static bool compact_column(void *context, int worker, int64_t column)
{
    (void)worker;
    Cpu *cpu = context;
    const Store *store = &cpu->store;
    pick_values(store_at(store, (int)column, store->settled), 1, store->columns[column].data,
                cpu->numbers.data, row_count(&cpu->numbers), store->sizes[column]);
    return true;
}

/* ---- Choosing the order ---- */

static int32_t list_living(Cpu *cpu)
{
    const size_t size = sizeof(int32_t) * (size_t)store_count_live(&cpu->store, SET_ALL);
    return store_find_live(&cpu->store, SET_ALL,
                           worker_resize(&cpu->world->host, &cpu->numbers, size));
}

void cpu_remove_dead(Cpu *cpu)
{
    Store *store = &cpu->store;
    if (store->settled + store_count_live(store, SET_ALL) == store->count)
        return;
    int32_t living = list_living(cpu);
    pool_run(cpu->pool,
             &(PoolJob){compact_column, cpu, store->width,
                        .workers = living < ROWS_WORTH_A_THREAD ? 1 : cpu->world->workers});
    store_resize(&cpu->world->host, store, store->settled + living);
}

/* Settles the first `count` stable rows. The other living ones keep their order. */
static void settle_rows(Cpu *cpu, int32_t count, int32_t living)
{
    Store *store = &cpu->store;
    const uint8_t *status = store_status(store);
    int32_t *rows = worker_resize(&cpu->world->host, &cpu->numbers, sizeof *rows * (size_t)living);
    for (int32_t row = store->settled, settled = 0, live = count; row < store->count; row++)
        if (status[row] != STRAND_DEAD)
            rows[status[row] == STRAND_STABLE && settled < count ? settled++ : live++] = row;
    move_rows(cpu);
    store->settled += count;
    cpu->waste = 0;
}

/* Rows are moved only once leaving them has cost as much, so no run is much the slower for it. */
void cpu_tidy(Cpu *cpu, int32_t births)
{
    const Store *store = &cpu->store;
    const int32_t live = store->count - store->settled, stable = cpu->own_stable;
    const int32_t active = cpu->own_active + births, dead = live - stable - active;
    cpu->waste += stable;
    const bool pays = stable >= FEWEST_TO_SETTLE && cpu->waste / MOVING_COST >= live &&
                      (!cpu->space || stable / LAYERS_COST >= active);
    const bool fits = (size_t)store->count * store->row_size < cpu->world->memory_limit / 4;
    if (pays && fits && cpu->world->active > 0)
        settle_rows(cpu, stable - stable % RT_MAX_LANES, stable + active);
    else if (dead > (cpu->space ? 0 : live / ROWS_A_DEAD))
        cpu_remove_dead(cpu);
}

void cpu_unsettle(Cpu *cpu)
{
    cpu->store.shuffled = !store_is_in_list_order(&cpu->store);
    cpu->waste = cpu->store.settled > 0 ? 0 : cpu->waste;
    cpu->store.settled = cpu->published = 0;
    for (int i = 0; i < cpu->world->program->strand.reducer_count; i++)
        cpu->tallies[i].rows = 0;
}

void cpu_regroup(Cpu *cpu, int32_t published)
{
    const int32_t *tour = cpu->space ? space_tour(cpu->space) : NULL;
    Store *store = &cpu->store;
    if (!tour || cpu->world->program->strand.prints)
        return;
    const int32_t first = store->settled, toured = published - first;
    int32_t *rows = worker_resize(&cpu->world->host, &cpu->numbers,
                                  sizeof *rows * (size_t)(store->count - first));
    for (int32_t count = 0; count < toured; tour++) {
        rows[count] = first + *tour;
        count += *tour < toured;
    }
    for (int32_t row = published; row < store->count; row++)
        rows[row - first] = row;
    int32_t in_place = 0;
    while (in_place < toured && rows[in_place] == first + in_place)
        in_place++;
    if (in_place == toured)
        return;
    move_rows(cpu);
    store->shuffled = true;
}

void cpu_group_at_first(Cpu *cpu)
{
    RtWorld *world = cpu->world;
    if (!cpu->space || world->steps > 0 || cpu->store.count < ROWS_WORTH_A_THREAD ||
        world->program->strand.prints)
        return;
    cpu_publish(cpu);
    if (!space_plan_tour(cpu->space, cpu->pool, world->workers))
        worker_out_of_memory(&world->host);
    cpu_regroup(cpu, cpu->store.count);
}

/* A radix sort, from the lowest digit. */
void cpu_sort_rows(Cpu *cpu, Bytes *rows)
{
    const int64_t *ids = store_ids(&cpu->store);
    int32_t count = row_count(rows);
    for (int shift = 0; count > 1 && cpu->next_id >> shift > 0; shift += DIGIT_BITS) {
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

void cpu_restore_list_order(Cpu *cpu, StrandSet set)
{
    if (set & STRAND_STABLE)
        cpu_unsettle(cpu);
    if (!cpu->store.shuffled)
        return;
    list_living(cpu);
    cpu_sort_rows(cpu, &cpu->numbers);
    move_rows(cpu);
    cpu->store.shuffled = false;
}
