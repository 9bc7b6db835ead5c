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

static void sort_rows(Gpu *gpu, Tree *tree, bool renumber)
{
    Index *index = &gpu->index;
    const size_t count = tree->count;
    buffer_reserve(&gpu->device, &index->places, gpu->store.capacity * point_size(gpu), what);
    buffer_reserve(&gpu->device, &tree->order, count * sizeof(int32_t), what);
    buffer_reserve(&gpu->device, &index->merged, count * sizeof(int32_t), what);
    RUN_CHORE(gpu, CHORE_FIND_PLACES, count, ROSTER(gpu->roster), BUFFER(index->places),
              BUFFER(tree->order), NUMBER(renumber), BUFFER(gpu->store.buffer),
              NUMBER(column_at(gpu, &gpu->store, COLUMN_STATUS)),
              NUMBER((size_t)gpu->world->program->strand.position_dim), NUMBER(axis_at(gpu, 0)),
              NUMBER(axis_at(gpu, 1)), NUMBER(axis_at(gpu, 2)));
    for (size_t width = 1; count > VERY_FEW && width < count; width *= 2) {
        RUN_CHORE(gpu, CHORE_MERGE_RUNS, count, BUFFER(index->merged), BUFFER(tree->order),
                  BUFFER(index->places), NUMBER(width));
        buffer_swap(&tree->order, &index->merged);
    }
}

static void build_tree(Gpu *gpu, Tree *tree, size_t count, bool renumber)
{
    tree->count = count;
    sort_rows(gpu, tree, renumber);
    size_t first = 0, nodes = 1; /* of a level */
    for (; nodes * LEAF_POINTS < count; nodes *= BRANCHES)
        first += nodes;
    tree->first_leaf = first;
    buffer_reserve(&gpu->device, &tree->points, count * point_size(gpu), what);
    buffer_reserve(&gpu->device, &tree->boxes, 2 * (first + nodes) * point_size(gpu), what);
    RUN_CHORE(gpu, CHORE_BOUND_LEAVES, nodes, BUFFER(tree->boxes), NUMBER(first),
              BUFFER(tree->points), BUFFER(gpu->index.places), BUFFER(tree->order), NUMBER(count));
    while (first > 0) {
        nodes /= BRANCHES;
        first -= nodes;
        RUN_CHORE(gpu, CHORE_BOUND_NODES, nodes, BUFFER(tree->boxes), NUMBER(first));
    }
}

static void copy_shared_columns(Gpu *gpu)
{
    const Store *store = &gpu->store;
    Store *visible = &gpu->visible;
    visible->count = store->count;
    if (gpu->roster.fresh == 0 || visible->capacity != store->capacity) {
        const size_t size = store->capacity * gpu->shared_size;
        buffer_reserve(&gpu->device, &visible->buffer, size, "the strands");
        buffer_copy(&gpu->device, &visible->buffer, 0, &store->buffer, 0, size);
        visible->capacity = store->capacity;
        return;
    }
    for (int c = OWN_COLUMNS; c < gpu->column_count; c++)
        if (gpu->columns[c].at < gpu->shared_size)
            RUN_CHORE(gpu, CHORE_PUBLISH_ROWS, roster_length(gpu, &gpu->roster),
                      ROSTER(gpu->roster), BUFFER(visible->buffer), BUFFER(store->buffer),
                      NUMBER(column_at(gpu, store, c)), NUMBER(gpu->columns[c].size));
}

void gpu_publish(Gpu *gpu)
{
    Index *index = &gpu->index;
    if (gpu->world->program->strand.position_dim == 0)
        return;
    copy_shared_columns(gpu);
    build_tree(gpu, &index->trees[LAYER_ROSTER], roster_length(gpu, &gpu->roster),
               !index->knows_order);
    index->knows_order = true;
}

void gpu_settle(Gpu *gpu)
{
    gpu->index.trees[LAYER_SETTLED].count = 0;
    if (gpu->stable > 0)
        build_tree(gpu, &gpu->index.trees[LAYER_SETTLED], gpu->stable, false);
    gpu->index.knows_order = false;
    gpu->visible.capacity = 0;
}
