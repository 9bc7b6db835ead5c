/* runtime/opencl/index.c: showing strands to each other, with the kernels of device/index.cl. */
#include "runtime/opencl/gpu.h"

/* So few strands are left in list order, as they are on the CPU. */
enum { VERY_FEW = 32 };

static const char what[] = "the spatial index";

static size_t point_size(const Gpu *gpu)
{
    return 4 * value_size(gpu->world->program, TY_REAL);
}

static size_t axis_at(const Gpu *gpu, int axis)
{
    return column_at(gpu, &gpu->store,
                     OWN_COLUMNS + gpu->world->program->strand.position_columns[axis]);
}

static void sort_rows(Gpu *gpu, size_t count)
{
    Index *index = &gpu->index;
    buffer_reserve(&gpu->device, &index->places, count * point_size(gpu), what);
    buffer_reserve(&gpu->device, &index->order, count * sizeof(int32_t), what);
    buffer_reserve(&gpu->device, &index->merged, count * sizeof(int32_t), what);
    RUN_CHORE(gpu, CHORE_FIND_PLACES, count, BUFFER(index->places), BUFFER(index->order),
              NUMBER(!index->knows_order), BUFFER(gpu->store.buffer),
              NUMBER((size_t)gpu->world->program->strand.position_dim), NUMBER(axis_at(gpu, 0)),
              NUMBER(axis_at(gpu, 1)), NUMBER(axis_at(gpu, 2)));
    for (size_t width = 1; count > VERY_FEW && width < count; width *= 2) {
        RUN_CHORE(gpu, CHORE_MERGE_RUNS, count, BUFFER(index->merged), BUFFER(index->order),
                  BUFFER(index->places), NUMBER(width));
        buffer_swap(&index->order, &index->merged);
    }
    index->knows_order = true;
}

static void build_tree(Gpu *gpu, size_t count)
{
    Index *index = &gpu->index;
    size_t first = 0, nodes = 1; /* of a level */
    for (; nodes * LEAF_POINTS < count; nodes *= BRANCHES)
        first += nodes;
    index->first_leaf = first;
    buffer_reserve(&gpu->device, &index->points, count * point_size(gpu), what);
    buffer_reserve(&gpu->device, &index->boxes, 2 * (first + nodes) * point_size(gpu), what);
    RUN_CHORE(gpu, CHORE_BOUND_LEAVES, nodes, BUFFER(index->boxes), NUMBER(first),
              BUFFER(index->points), BUFFER(index->places), BUFFER(index->order), NUMBER(count));
    while (first > 0) {
        nodes /= BRANCHES;
        first -= nodes;
        RUN_CHORE(gpu, CHORE_BOUND_NODES, nodes, BUFFER(index->boxes), NUMBER(first));
    }
}

void gpu_publish(Gpu *gpu)
{
    const Store *store = &gpu->store;
    if (gpu->world->program->strand.position_dim == 0)
        return;
    const size_t size = store->capacity * gpu->shared_size;
    buffer_reserve(&gpu->device, &gpu->visible.buffer, size, "the strands");
    buffer_copy(&gpu->device, &gpu->visible.buffer, 0, &store->buffer, 0, size);
    gpu->visible.count = store->count;
    gpu->visible.capacity = store->capacity;
    sort_rows(gpu, store->count);
    build_tree(gpu, store->count);
}
