/* runtime/space/layer.c: choosing an index for each query, and building it when that pays. */
#include "runtime/space/index.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    VERY_FEW = 32,    /* so many points share one cell */
    FREE_GRIDS = 12,  /* cost about as much as the tree; any more must be in demand */
    USUAL_GRIDS = 16, /* any more must also be small beside the memory that there is */
    MOST_GRIDS = 48,
    GRID_BYTES = 100, /* for each point, at most */
    DEMAND_SLOTS = 256,
    VOTING_ROWS = 37 * RT_MAX_LANES, /* of so many, one packet votes */
    HANDFUL = 256,        /* candidates that a query may test in a grid too coarse for it */
    CROWD = 1024,         /* candidates that may be worth a search in the tree */
    WASTE_FOR_TREE = 256, /* candidates tested in vain, for each point, that pay for the tree */

    /* Costs, where putting a point in a grid costs 1. */
    TREE_COST = 64, /* of a search in the tree, or of a neighbour found there */
    SORT_COST = 6,  /* of putting a neighbour in order */
};

struct Layer {
    SpaceKind kind;
    Cloud cloud;
    bool very_few;
    Scanner scanner;

    pthread_mutex_t building;
    GridScratch scratch;
    Grid grids[MOST_GRIDS];
    _Atomic int grid_count;
    bool toured; /* the first grid is only for a tour */
    Tree tree;
    _Atomic bool has_tree;

    _Alignas(CACHE_LINE) _Atomic int64_t waste;
    _Atomic int64_t demand[DEMAND_SLOTS]; /* by class: what the lack of a grid has cost */
};

Layer *layer_create(SpaceKind kind)
{
    Layer *layer = aligned_alloc(CACHE_LINE, sizeof *layer);
    if (!layer)
        return NULL;
    *layer = (Layer){.kind = kind};
    scanner_init(&layer->scanner, kind.use_double, kind.vector_bits);
    pthread_mutex_init(&layer->building, NULL);
    return layer;
}

void layer_destroy(Layer *layer)
{
    for (int i = 0; i < MOST_GRIDS; i++)
        grid_free(&layer->grids[i]);
    tree_free(&layer->tree);
    bytes_free(&layer->scratch.bounds);
    bytes_free(&layer->scratch.cells);
    bytes_free(&layer->scratch.slots);
    bytes_free(&layer->scratch.numbers);
    bytes_free(&layer->scratch.ranks);
    pthread_mutex_destroy(&layer->building);
    free(layer);
}

void layer_point_at(Layer *layer, Cloud cloud, int64_t population)
{
    layer->cloud = cloud;
    layer->very_few = population <= VERY_FEW;
}

bool layer_rebuild(Layer *layer, bool unmoved, Pool *pool, int workers)
{
    memset((void *)layer->demand, 0, sizeof layer->demand);
    layer->toured = false;
    if (!unmoved) {
        layer->has_tree = false;
        layer->waste = 0;
    }

    int kept = 0;
    for (int i = 0; i < layer->grid_count; i++) {
        layer->grids[i].votes = 0;
        if (!atomic_exchange(&layer->grids[i].used, false))
            continue;
        Grid *grid = &layer->grids[kept++];
        const Grid spare = *grid;
        *grid = layer->grids[i];
        layer->grids[i] = spare;
        if (!unmoved && !grid_build(grid, &layer->cloud, &layer->scratch, pool, workers))
            return false;
    }
    layer->grid_count = kept;
    return true;
}

/* Its blocks would each hold a packet of points, if those filled their box evenly. */
bool layer_plan_tour(Layer *layer, Pool *pool, int workers)
{
    Box box;
    cloud_bound(&layer->cloud, (Run){0, layer->cloud.count}, &box);
    const int axis = box_widest_axis(&box);
    const double share = pow((double)RT_MAX_LANES / layer->cloud.count, 1.0 / layer->kind.dim);
    const double side = (box.high[axis] - box.low[axis]) * share;
    if (layer->grid_count > 0 || !(side > 0x1p-500 && side < 0x1p500))
        return true;
    layer->grids[0].class = scale_class(side / 2, false);
    layer->toured = grid_build(&layer->grids[0], &layer->cloud, &layer->scratch, pool, workers);
    return layer->toured;
}

const int32_t *layer_tour(const Layer *layer)
{
    if (layer->toured)
        return layer->grids[0].points.slots.data;
    const Grid *best = NULL;
    for (const Grid *grid = layer->grids; grid < layer->grids + layer->grid_count; grid++)
        if (grid->used && grid->class > 0 && (!best || grid->votes > best->votes))
            best = grid;
    return best ? best->points.slots.data : NULL;
}

/* ---- Indexes, built by the first thread that needs them ---- */

static Grid *find_grid(Layer *layer, int class)
{
    for (int i = 0, count = layer->grid_count; i < count; i++)
        if (layer->grids[i].class == class)
            return &layer->grids[i];
    return NULL;
}

static Grid *add_grid(Layer *layer, Worker *w, int class)
{
    pthread_mutex_lock(&layer->building);
    Grid *grid = find_grid(layer, class);
    bool failed = false;
    if (!grid && layer->grid_count < MOST_GRIDS) {
        grid = &layer->grids[layer->grid_count];
        grid->class = class;
        failed = !grid_build(grid, &layer->cloud, &layer->scratch, NULL, 1);
        layer->grid_count += !failed;
    }
    pthread_mutex_unlock(&layer->building);
    if (failed)
        worker_out_of_memory(w);
    return grid;
}

/* A grid is built once doing without it has cost as much as it would. */
static void pay_towards_grid(Layer *layer, Worker *w, int class, int64_t cost)
{
    bool paid = atomic_fetch_add(&layer->demand[class % DEMAND_SLOTS], cost) > layer->cloud.count;
    const int count = layer->grid_count;
    const bool fits =
        count < USUAL_GRIDS ||
        (size_t)count * GRID_BYTES * (size_t)layer->cloud.count < w->world->memory_limit / 8;
    if (paid && fits && count < MOST_GRIDS)
        add_grid(layer, w, class);
}

static Grid *coarsest_grid(Layer *layer)
{
    Grid *coarsest = NULL;
    for (int i = 0, count = layer->grid_count; i < count; i++)
        if (!coarsest || layer->grids[i].class > coarsest->class)
            coarsest = &layer->grids[i];
    return coarsest;
}

/* So that the next step has it from the start. */
static void keep_grid(Grid *grid)
{
    if (!grid->used)
        grid->used = true;
}

static const Tree *tree_for(Layer *layer, Worker *w)
{
    if (!layer->has_tree) {
        pthread_mutex_lock(&layer->building);
        if (!layer->has_tree)
            layer->has_tree = tree_build(&layer->tree, &layer->cloud);
        pthread_mutex_unlock(&layer->building);
    }
    return worker_need(w, layer->has_tree ? &layer->tree : NULL);
}

/* ---- Searching ---- */

/* NULL if there are more than `most` neighbours. */
static const RtSequence *search_tree(Layer *layer, Searcher *searcher, Worker *w,
                                     const Query *query, int class, int64_t most)
{
    if (!tree_search(tree_for(layer, w), &layer->scanner, query, most, w, &searcher->slots))
        return NULL;
    size_t count = searcher->slots.size / sizeof(int32_t);
    int32_t *found = begin_result(w, count);
    if (count > 0)
        memcpy(found, searcher->slots.data, searcher->slots.size);
    put_in_order(&layer->cloud, searcher, w, class, found, count);
    return end_result(w, found, (int32_t)count);
}

typedef struct {
    Run runs[MOST_RUNS];
    int run_count;
    int32_t points;
} Candidates;

static void find_candidates(const Grid *grid, const Query *query, Candidates *c)
{
    c->run_count = grid_runs(grid, query, c->runs);
    c->points = 0;
    for (int i = 0; i < c->run_count; i++) {
        c->points += c->runs[i].end - c->runs[i].start;
        sorted_prefetch(&grid->points, c->runs[i].start);
    }
}

static const RtSequence *test_candidates(const Layer *layer, Worker *w, const Grid *grid,
                                         const Query *query, const Candidates *c)
{
    int32_t count = 0, *found = begin_result(w, (size_t)c->points);
    for (int i = 0; i < c->run_count; i++)
        count += scan_run(&layer->scanner, &grid->points, c->runs[i], query, found + count);
    return end_result(w, found, count);
}

/* A crowd just beyond the radius would make a grid cost far more than the neighbours it gives. */
static const RtSequence *search_grid(Layer *layer, Searcher *searcher, Worker *w,
                                     const Query *query, Grid *grid)
{
    Candidates c;
    find_candidates(grid, query, &c);
    bool crowded = c.points > CROWD;
    const RtSequence *found = NULL;
    if (crowded && layer->waste > (int64_t)WASTE_FOR_TREE * layer->cloud.count)
        found = search_tree(layer, searcher, w, query, grid->class, c.points / TREE_COST);
    if (found)
        return found;
    found = test_candidates(layer, w, grid, query, &c);
    if (crowded && found->length < c.points / TREE_COST)
        layer->waste += c.points;
    if (found->length > 1) /* otherwise a coarser grid would have done as well */
        keep_grid(grid);
    return found;
}

/* Small radii find few neighbours, so however many sizes they have, one grid can serve them. NULL
 * if it has too many candidates. */
static const RtSequence *search_coarser_grid(Layer *layer, Searcher *searcher, Worker *w,
                                             const Query *query, int class)
{
    Grid *grid = coarsest_grid(layer);
    if (!grid || grid->class < class || class == 0)
        return NULL;
    Candidates c;
    find_candidates(grid, query, &c);
    if (c.points > HANDFUL)
        return NULL;
    const RtSequence *found = test_candidates(layer, w, grid, query, &c);
    keep_grid(grid);
    put_in_order(&layer->cloud, searcher, w, class, found->items, (size_t)found->length);
    if (found->length > 1)
        pay_towards_grid(layer, w, class, SORT_COST * found->length);
    return found;
}

static const RtSequence *search_without_grid(Layer *layer, Searcher *searcher, Worker *w,
                                             const Query *query, int class)
{
    const RtSequence *found = search_coarser_grid(layer, searcher, w, query, class);
    if (found)
        return found;
    Grid *grid = layer->grid_count < FREE_GRIDS ? add_grid(layer, w, class) : NULL;
    if (grid)
        return search_grid(layer, searcher, w, query, grid);
    found = search_tree(layer, searcher, w, query, class, INT64_MAX);
    pay_towards_grid(layer, w, class, TREE_COST + SORT_COST * found->length);
    return found;
}

/* False if it can have no neighbour. */
static bool read_query(const Layer *layer, const Queries *queries, int lane, Query *query)
{
    bool use_double = layer->cloud.use_double;
    double radius = real_value(queries->radius, use_double, lane);
    /* The square of any greater distance is infinite, and so not less than any radius's. */
    double farthest = use_double ? 0x1p512 : 0x1p64;
    for (int axis = 0; axis < MAX_DIM; axis++)
        query->centre[axis] =
            axis < layer->kind.dim ? real_value(queries->centre[axis], use_double, lane) : 0;
    query->squared_radius = use_double ? radius * radius : (float)radius * (float)radius;
    query->reach = radius < farthest ? radius : farthest;
    query->self = queries->selves[lane];
    return radius > 0 && query->squared_radius > 0 && is_finite_point(query->centre);
}

static int class_of(const Layer *layer, const Query *query)
{
    return layer->very_few ? 0 : scale_class(query->reach, layer->kind.radii_vary);
}

int layer_class(const Layer *layer, const Queries *queries, int lane)
{
    Query query;
    read_query(layer, queries, lane, &query);
    return class_of(layer, &query);
}

static inline void track_reach(Searcher *searcher, const double *low, const double *high,
                               double reach)
{
    if (searcher->tracks_reach)
        box_include(&searcher->reach, (double[]){low[0] - reach, low[1] - reach, low[2] - reach},
                    (double[]){high[0] + reach, high[1] + reach, high[2] + reach});
}

/* The usual case: other lanes are close to the first one left. Returns those that it has answered.
 */
static uint32_t search_group(Layer *layer, Searcher *searcher, Worker *w, const Queries *queries,
                             uint32_t lanes, const Query *first, const Grid *grid)
{
    if (layer->cloud.use_double || __builtin_popcount(lanes) < SMALLEST_GROUP)
        return 0;
    Group group = {.queries = queries, .first = first, .kind = layer->kind, .lanes = lanes};
    if (!(layer->scanner.has_avx512 ? group_search_avx512
                                    : group_search_avx2)(&group, &layer->scanner, grid, w))
        return 0;
    track_reach(searcher, group.centres.low, group.centres.high, group.radius);
    return group.lanes;
}

/* Failing that, it may share its radius with others among its eight. */
static uint32_t search_eight(Layer *layer, Searcher *searcher, Worker *w, const Queries *queries,
                             uint32_t lanes, const Query *first, const Grid *grid)
{
    int base = __builtin_ctz(lanes) / SCAN_WIDTH * SCAN_WIDTH;
    Eight eight = {queries, layer->kind.dim,
                   base,    lanes >> base & ((1U << SCAN_WIDTH) - 1),
                   first,   searcher->tracks_reach ? &searcher->reach : NULL};
    if ((eight.lanes & (eight.lanes - 1)) == 0)
        return 0;
    return eight_search(&layer->scanner, grid, &eight, w) << base;
}

void layer_search(Layer *layer, Searcher *searcher, Worker *w, const Queries *queries)
{
    int tried = -1; /* the last eight lanes that were offered together */
    for (uint32_t lanes = queries->lanes; lanes;) {
        int lane = __builtin_ctz(lanes);
        Query query;
        queries->found[lane] = NULL;
        if (read_query(layer, queries, lane, &query)) {
            int class = class_of(layer, &query);
            Grid *grid = find_grid(layer, class);
            if (grid && lanes == queries->lanes && query.self % VOTING_ROWS < RT_MAX_LANES)
                grid->votes++;
            if (HAS_AVX2_FORMS && layer->scanner.vectorised && grid && grid->dense &&
                lane / SCAN_WIDTH > tried) {
                uint32_t done = search_group(layer, searcher, w, queries, lanes, &query, grid);
                if (!done) {
                    tried = lane / SCAN_WIDTH;
                    done = search_eight(layer, searcher, w, queries, lanes, &query, grid);
                }
                if (done)
                    keep_grid(grid);
                lanes &= ~done;
                continue;
            }
            track_reach(searcher, query.centre, query.centre, query.reach);
            queries->found[lane] = grid ? search_grid(layer, searcher, w, &query, grid)
                                        : search_without_grid(layer, searcher, w, &query, class);
        }
        lanes &= lanes - 1;
    }
}
