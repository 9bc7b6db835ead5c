/* runtime/space/ranks.c: putting neighbours in the order that a grid would have given. */
#include "runtime/space/index.h"

/* Where a grid would have had a neighbour. */
typedef struct {
    uint64_t row; /* z and y */
    int32_t x, slot;
    int64_t id;
} Rank;

static bool precedes(const Rank *a, const Rank *b)
{
    return a->row != b->row ? a->row < b->row : a->x != b->x ? a->x < b->x : a->id < b->id;
}

static const Rank *end_of_run(const Rank *at, const Rank *end)
{
    while (at < end && ++at < end && precedes(at - 1, at))
        continue;
    return at;
}

/* Merges the ordered runs two by two, and gives how many are left. Neighbours mostly come in a few
 * long runs, one from each layer or row of cells. */
static size_t merge_runs(Rank *to, const Rank *from, size_t count)
{
    size_t runs = 0;
    for (const Rank *a = from, *end = from + count; a < end; runs++) {
        const Rank *middle = end_of_run(a, end), *b = middle, *last = end_of_run(b, end);
        while (a < middle || b < last)
            *to++ = b == last || (a < middle && precedes(a, b)) ? *a++ : *b++;
        a = last;
    }
    return runs;
}

void put_in_order(const Cloud *cloud, Searcher *searcher, Worker *w, int class, int32_t *slots,
                  size_t count)
{
    if (count < 2)
        return;
    Rank *ranks = worker_resize(w, &searcher->ranks, 2 * count * sizeof *ranks);
    const Scale scale = scale_of_class(class);
    for (size_t i = 0; i < count; i++) {
        double point[MAX_DIM];
        uint64_t cell[MAX_DIM];
        cloud_point(cloud, slots[i], point);
        for (int axis = 0; axis < MAX_DIM; axis++)
            cell[axis] = (uint64_t)cell_of(point[axis], scale.per_unit[axis]);
        ranks[i] =
            (Rank){cell[2] << 32 | cell[1], (int32_t)cell[0], slots[i], cloud_id(cloud, slots[i])};
    }
    Rank *merged = ranks + count;
    while (merge_runs(merged, ranks, count) > 1) {
        Rank *spare = ranks;
        ranks = merged;
        merged = spare;
    }
    for (size_t i = 0; i < count; i++)
        slots[i] = merged[i].slot;
}
