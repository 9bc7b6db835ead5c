/* runtime/cpu/commit.c: what happens to the stored strands between passes. */
#include "runtime/cpu/cpu.h"

#include <string.h>

enum { STEPS_BETWEEN_REGROUPINGS = 4 };

/* ---- Showing strands to each other ---- */

/* No pass changes an id, so ids need a copy only in a cluster, whose guests leave the store. */
bool cpu_publishes(const Cpu *cpu, int column)
{
    const RtProgram *program = cpu->world->program;
    return column < program->strand.column_count
               ? program->strand.columns[column].shared
               : column == store_id_column(&cpu->store) && !store_is_in_list_order(&cpu->store) &&
                     cpu->processes > 1;
}

/* NULL while the rows are in the order of their ids. */
static const int64_t *visible_ids(const Cpu *cpu)
{
    const Store *store = &cpu->store;
    if (store_is_in_list_order(store))
        return NULL;
    return cpu->processes > 1 ? cpu->shared[store_id_column(store)] : store_ids(store);
}

static void interleave_positions(const Cpu *cpu, size_t first, size_t end)
{
    const RtProgram *program = cpu->world->program;
    const int *columns = program->strand.position_columns;
    const float *x = cpu->shared[columns[0]], *y = cpu->shared[columns[1]];
    const float *z = cpu->shared[columns[program->strand.position_dim - 1]];
    Position *positions = cpu->positions.data;
    for (size_t row = first; row < end; row++)
        positions[row] = (Position){x[row], y[row], z[row]};
}

static bool copy_shared(void *context, int worker, int64_t part)
{
    (void)worker;
    Cpu *cpu = context;
    size_t first = (size_t)(cpu->published + part * ROWS_WORTH_A_THREAD);
    size_t left = (size_t)cpu->store.count - first;
    size_t rows = left < ROWS_WORTH_A_THREAD ? left : ROWS_WORTH_A_THREAD;
    for (int c = 0; c < cpu->store.width; c++)
        if (cpu_publishes(cpu, c))
            memcpy((char *)cpu->visible[c].data + first * cpu->store.sizes[c],
                   store_at(&cpu->store, c, (int64_t)first), rows * cpu->store.sizes[c]);
    if (cpu->positions.size > 0)
        interleave_positions(cpu, first, first + rows);
    return true;
}

/* Whether `space` already has these very points. In a cluster it has other processes' too. */
static bool points_are_unmoved(const Cpu *cpu)
{
    const RtProgram *program = cpu->world->program;
    const Store *store = &cpu->store;
    bool same = !store->altered && cpu->processes == 1 && cpu->published == store->settled;
    for (int axis = 0; same && axis < program->strand.position_dim; axis++) {
        const int c = program->strand.position_columns[axis];
        const size_t start = store->sizes[c] * (size_t)store->settled;
        same = memcmp((char *)cpu->visible[c].data + start, store_at(store, c, store->settled),
                      cpu->visible[c].size - start) == 0;
    }
    return same;
}

void cpu_publish(Cpu *cpu)
{
    RtWorld *world = cpu->world;
    const RtProgram *program = world->program;
    Store *store = &cpu->store;
    if (!cpu->space)
        return;
    const bool unmoved = points_are_unmoved(cpu);
    store->altered = false;
    for (int c = 0; c < store->width; c++)
        cpu->shared[c] = cpu_publishes(cpu, c)
                             ? worker_resize(&world->host, &cpu->visible[c],
                                             store->sizes[c] * (size_t)store->count)
                             : NULL;
    if (program->strand.position_dim > 1 && !program->use_double)
        worker_resize(&world->host, &cpu->positions, sizeof(Position) * (size_t)store->count);
    pool_run(cpu->pool, &(PoolJob){copy_shared, cpu, copying_parts(store->count - cpu->published),
                                   .workers = world->workers});
    Points points = {.count = store->count,
                     .population = world_count(world, SET_ALL),
                     .ids = visible_ids(cpu),
                     .settled = store->settled,
                     .kept = cpu->published,
                     .unmoved = unmoved};
    for (int axis = 0; axis < program->strand.position_dim; axis++)
        points.axes[axis] = cpu->shared[program->strand.position_columns[axis]];
    if (!space_reset(cpu->space, &points, cpu->pool, world->workers))
        worker_out_of_memory(&world->host);
    cpu->published = store->settled;
}

/* ---- Births ---- */

static size_t birth_count(const Runner *r)
{
    return r->births.size / birth_size(r->worker.public.program);
}

static const Birth *birth_at(const Runner *r, size_t index)
{
    return (const Birth *)((char *)r->births.data + index * birth_size(r->worker.public.program));
}

static void place_birth(Cpu *cpu, const Birth *birth, int32_t row)
{
    const RtProgram *program = cpu->world->program;
    const Store *store = &cpu->store;
    for (int c = 0; c < program->strand.column_count; c++)
        memcpy(store_at(store, c, row), &birth->state[c], store->sizes[c]);
    store_status(store)[row] = program->strand.start ? STRAND_NEWBORN : STRAND_ACTIVE;
    store_ids(store)[row] = store_ids(store)[birth->parent];
}

int64_t cpu_count_births(const Cpu *cpu)
{
    int64_t births = 0;
    for (int i = 0; cpu->world->program->strand.spawns && i < cpu->runner_count; i++)
        births += (int64_t)birth_count(&cpu->runners[i]);
    return births;
}

void cpu_forget_births(Cpu *cpu)
{
    for (int i = 0; i < cpu->runner_count; i++)
        cpu->runners[i].births.size = cpu->runners[i].settled_births = 0;
}

/* By live row: the row for its first child. */
static int32_t *plan_births(Cpu *cpu, int32_t first_row)
{
    Worker *host = &cpu->world->host;
    const int32_t settled = cpu->store.settled;
    int32_t *rows =
        worker_resize(host, &cpu->numbers, sizeof *rows * (size_t)(first_row - settled));
    memset(rows, 0, cpu->numbers.size);
    cpu->parents.size = 0;
    for (const Runner *r = cpu->runners; r < cpu->runners + cpu->runner_count; r++)
        for (size_t i = 0, count = birth_count(r); i < count; i++)
            if (rows[birth_at(r, i)->parent - settled]++ == 0)
                worker_append(host, &cpu->parents, &birth_at(r, i)->parent, sizeof *rows);
    cpu_sort_rows(cpu, &cpu->parents);
    const int32_t *parents = cpu->parents.data;
    for (size_t i = 0; i < cpu->parents.size / sizeof *parents; i++) {
        int32_t children = rows[parents[i] - settled];
        rows[parents[i] - settled] = first_row;
        first_row += children;
    }
    return rows;
}

/* A counting sort by parent. One worker has all that a parent made in one phase, in order. */
int32_t cpu_append_births(Cpu *cpu)
{
    const Runner *end = cpu->runners + cpu->runner_count;
    int32_t parents = cpu->store.count;
    int64_t births = cpu_count_births(cpu);
    if (births == 0)
        return 0;
    world_check_population(cpu->world, parents + births);
    store_resize(&cpu->world->host, &cpu->store, parents + births);
    int32_t *next_row = plan_births(cpu, parents);
    for (Phase phase = PHASE_START; phase <= PHASE_UPDATE; phase++)
        for (const Runner *r = cpu->runners; r < end; r++)
            for (size_t i = 0, count = birth_count(r); i < count; i++)
                if (birth_at(r, i)->phase == phase)
                    place_birth(cpu, birth_at(r, i),
                                next_row[birth_at(r, i)->parent - cpu->store.settled]++);
    cpu_forget_births(cpu);
    return (int32_t)births;
}

/* ---- The end of a step ---- */

void cpu_end_step(Cpu *cpu, int64_t births, int32_t own_births)
{
    RtWorld *world = cpu->world;
    cpu_take_counts(cpu);
    world->active += births;
    world_check_population(cpu->world, world_count(world, SET_ALL));
    cpu->next_id += births;
    cpu->has_newborn = births > 0 && world->program->strand.start;
    if (world->active > 0 && world->steps % STEPS_BETWEEN_REGROUPINGS == 0)
        cpu_regroup(cpu, cpu->store.count - own_births);
    cpu_tidy(cpu, own_births);
}

void cpu_kill_all(RtWorld *world)
{
    Cpu *cpu = world->engine_state;
    uint8_t *status = store_status(&cpu->store);
    for (int32_t row = cpu->store.settled; row < cpu->store.count; row++)
        status[row] &= SET_STABLE;
    cpu_remove_dead(cpu);
    world->active = 0;
}

size_t cpu_trace(RtWorld *world)
{
    Cpu *cpu = world->engine_state;
    size_t roots = store_trace(&world->host, COLLECT_OLD, &cpu->store, 0, cpu->store.count);
    cpu->published = cpu->holds_heap_values ? 0 : cpu->published;
    for (int i = 0; i < cpu->runner_count; i++)
        heap_end_collection(&cpu->runners[i].worker, COLLECT_OLD);
    return roots;
}
