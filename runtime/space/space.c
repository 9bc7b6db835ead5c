/* runtime/space/space.c: points in layers, so that those which have settled are indexed once.
 *
 * The points that still move are the top layer. Each layer of settled ones is much larger than the
 * next, so there are few, and a point is indexed again only a logarithmic number of times. */
#include "runtime/space/index.h"

#include <stdlib.h>
#include <string.h>

enum { LAYER_RATIO = 4, MOST_LAYERS = 18 };

struct Space {
    SpaceKind kind;
    Cloud cloud; /* every point */
    Bytes zeros;

    int top; /* the settled layers come before it, and those after it are NULL */
    Layer *layers[MOST_LAYERS];
    int32_t starts[MOST_LAYERS];
};

Space *space_create(SpaceKind kind)
{
    Space *space = malloc(sizeof *space);
    Layer *layer = space ? layer_create(kind) : NULL;
    if (!layer) {
        free(space);
        return NULL;
    }
    const bool vectorised = kind.vector_bits >= 256 && CPU_HAS_AVX2;
    *space =
        (Space){kind, {.use_double = kind.use_double, .vectorised = vectorised}, .layers = {layer}};
    return space;
}

void space_destroy(Space *space)
{
    if (!space)
        return;
    for (int i = 0; i <= space->top; i++)
        layer_destroy(space->layers[i]);
    bytes_free(&space->zeros);
    free(space);
}

void searcher_free(Searcher *searcher)
{
    bytes_free(&searcher->slots);
    bytes_free(&searcher->ranks);
}

/* ---- Layers ---- */

static Cloud cloud_of_layer(const Space *space, int layer)
{
    Cloud cloud = space->cloud;
    const int32_t start = space->starts[layer];
    const size_t real = cloud.use_double ? sizeof(double) : sizeof(float);
    for (int axis = 0; start > 0 && axis < MAX_DIM; axis++)
        cloud.axes[axis] = (const char *)cloud.axes[axis] + real * (size_t)start;
    cloud.ids = cloud.ids ? cloud.ids + start : NULL;
    cloud.count = (layer < space->top ? space->starts[layer + 1] : cloud.count) - start;
    return cloud;
}

/* The last settled layer's points join the top. */
static void dissolve_layer(Space *space)
{
    layer_destroy(space->layers[space->top - 1]);
    space->layers[space->top - 1] = space->layers[space->top];
    space->layers[space->top--] = NULL;
}

static bool settle(Space *space, int32_t kept, int32_t settled)
{
    const int32_t *starts = space->starts;
    while (starts[space->top] > kept)
        dissolve_layer(space);
    if (starts[space->top] == settled)
        return true;
    while (space->top > 0 && (starts[space->top] - starts[space->top - 1]) / LAYER_RATIO <
                                 settled - starts[space->top])
        dissolve_layer(space);
    Layer *layer = layer_create(space->kind);
    if (!layer)
        return false;
    space->layers[space->top + 1] = space->layers[space->top];
    space->layers[space->top++] = layer;
    space->starts[space->top] = settled;
    return true;
}

static bool provide_zeros(Space *space, int32_t count)
{
    const size_t had = space->zeros.size, wanted = sizeof(double) * (size_t)count + 1;
    if (space->kind.dim == MAX_DIM || wanted <= had)
        return true;
    if (!bytes_resize(&space->zeros, wanted))
        return false;
    memset((char *)space->zeros.data + had, 0, wanted - had);
    return true;
}

bool space_reset(Space *space, const Points *points, Pool *pool, int workers)
{
    const bool unmoved = points->unmoved && space->starts[space->top] == points->settled;
    if (!provide_zeros(space, points->count) || !settle(space, points->kept, points->settled))
        return false;
    for (int axis = 0; axis < MAX_DIM; axis++)
        space->cloud.axes[axis] = axis < space->kind.dim ? points->axes[axis] : space->zeros.data;
    space->cloud.ids = points->ids;
    space->cloud.count = points->count;
    for (int i = 0; i <= space->top; i++)
        layer_point_at(space->layers[i], cloud_of_layer(space, i), points->population);
    return layer_rebuild(space->layers[space->top], unmoved, pool, workers);
}

Box space_bound(const Space *space, const void *const *axes, int32_t first, int32_t end)
{
    Cloud cloud = space->cloud;
    Box box;
    for (int axis = 0; axis < MAX_DIM; axis++)
        cloud.axes[axis] = axes[axis < space->kind.dim ? axis : 0];
    cloud_bound(&cloud, (Run){first, end}, &box);
    for (int axis = space->kind.dim; axis < MAX_DIM && box.low[0] <= box.high[0]; axis++)
        box.low[axis] = box.high[axis] = 0;
    return box;
}

const int32_t *space_tour(const Space *space)
{
    return layer_tour(space->layers[space->top]);
}

bool space_plan_tour(Space *space, Pool *pool, int workers)
{
    return layer_plan_tour(space->layers[space->top], pool, workers);
}

/* ---- Searching ---- */

typedef const RtSequence *Answers[RT_MAX_LANES];

static void search_layer(Space *space, int layer, Searcher *searcher, Worker *w,
                         const Queries *queries, Answers found)
{
    const int32_t start = space->starts[layer];
    int32_t selves[RT_MAX_LANES];
    for (uint32_t rest = queries->lanes; rest; rest &= rest - 1)
        selves[__builtin_ctz(rest)] = queries->selves[__builtin_ctz(rest)] - start;
    Queries own = *queries;
    own.selves = selves;
    own.found = found;
    own.positions = queries->positions ? queries->positions + start : NULL;
    layer_search(space->layers[layer], searcher, w, &own);
}

static const RtSequence *join_answers(const Space *space, Searcher *searcher, Worker *w,
                                      const Queries *queries, Answers *found, int lane)
{
    int64_t total = 0, longest = 0;
    for (int i = 0; i <= space->top; i++) {
        total += rt_length(found[i][lane]);
        longest = rt_length(found[i][lane]) > longest ? rt_length(found[i][lane]) : longest;
    }
    int32_t *slots = begin_result(w, (size_t)total), *next = slots;
    for (int i = 0; i <= space->top; i++)
        for (int64_t k = 0; k < rt_length(found[i][lane]); k++)
            *next++ = ((const int32_t *)found[i][lane]->items)[k] + space->starts[i];
    if (longest < total)
        put_in_order(&space->cloud, searcher, w, layer_class(space->layers[0], queries, lane),
                     slots, (size_t)total);
    return end_result(w, slots, (int32_t)total);
}

void space_search(Space *space, Searcher *searcher, Worker *w, const Queries *queries)
{
    if (space->top == 0) {
        layer_search(space->layers[0], searcher, w, queries);
        return;
    }
    Answers found[MOST_LAYERS];
    for (int i = 0; i <= space->top; i++)
        search_layer(space, i, searcher, w, queries, found[i]);
    for (uint32_t rest = queries->lanes; rest; rest &= rest - 1)
        queries->found[__builtin_ctz(rest)] =
            join_answers(space, searcher, w, queries, found, __builtin_ctz(rest));
}
