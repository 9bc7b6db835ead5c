/* runtime/space/space.c: choosing an index for each query, and building it when that pays. */
#include "runtime/space/index.h"

#include <stdlib.h>
#include <string.h>

enum {
    VERY_FEW = 32,   /* so many points share one cell */
    FREE_GRIDS = 12, /* cost about as much as the tree; any more must be in demand */
    MOST_GRIDS = 16,
    DEMAND_SLOTS = 256,
    SMALLEST_GROUP = 4,   /* of queries that gain by sharing their candidates */
    HANDFUL = 256,        /* candidates that a query may test in a grid too coarse for it */
    CROWD = 1024,         /* candidates that may be worth a search in the tree */
    WASTE_FOR_TREE = 256, /* candidates tested in vain, for each point, that pay for the tree */

    /* Costs, where putting a point in a grid costs 1. */
    TREE_COST = 64, /* of a search in the tree, or of a neighbour found there */
    SORT_COST = 2,  /* of putting a neighbour in order */
};

struct Space {
    int dim;
    Cloud cloud;
    Bytes zeros;
    bool very_few;
    Scanner scanner;

    pthread_mutex_t building;
    GridScratch scratch;
    Grid grids[MOST_GRIDS];
    _Atomic int grid_count;
    Tree tree;
    _Atomic bool has_tree;

    _Alignas(CACHE_LINE) _Atomic int64_t waste;
    _Atomic int64_t demand[DEMAND_SLOTS]; /* by class: what the lack of a grid has cost */
};

Space *space_create(int dim, bool use_double, bool use_simd)
{
    Space *space = aligned_alloc(CACHE_LINE, sizeof *space);
    if (!space)
        return NULL;
    *space = (Space){.dim = dim, .cloud.use_double = use_double};
    scanner_init(&space->scanner, use_double, use_simd);
    space->cloud.vectorised = space->scanner.vectorised;
    pthread_mutex_init(&space->building, NULL);
    return space;
}

void space_destroy(Space *space)
{
    if (!space)
        return;
    for (int i = 0; i < MOST_GRIDS; i++)
        grid_free(&space->grids[i]);
    tree_free(&space->tree);
    bytes_free(&space->scratch.bounds);
    bytes_free(&space->scratch.cells);
    bytes_free(&space->scratch.slots);
    bytes_free(&space->scratch.numbers);
    bytes_free(&space->scratch.ranks);
    bytes_free(&space->zeros);
    pthread_mutex_destroy(&space->building);
    free(space);
}

void searcher_free(Searcher *searcher)
{
    bytes_free(&searcher->slots);
    bytes_free(&searcher->ranks);
}

bool space_reset(Space *space, const Points *points, Pool *pool, int workers)
{
    size_t zeros = space->dim < MAX_DIM ? sizeof(double) * (size_t)points->count : 0;
    if (zeros >= space->zeros.size) {
        if (!bytes_resize(&space->zeros, zeros + 1))
            return false;
        memset(space->zeros.data, 0, zeros + 1);
    }
    for (int axis = 0; axis < MAX_DIM; axis++)
        space->cloud.axes[axis] = axis < space->dim ? points->axes[axis] : space->zeros.data;
    space->cloud.ids = points->ids;
    space->cloud.count = points->count;
    space->very_few = points->population <= VERY_FEW;
    memset((void *)space->demand, 0, sizeof space->demand);
    space->has_tree = false;
    space->waste = 0;

    int kept = 0;
    for (int i = 0; i < space->grid_count; i++) {
        if (!atomic_exchange(&space->grids[i].used, false))
            continue;
        space->grids[kept].class = space->grids[i].class;
        if (!grid_build(&space->grids[kept++], &space->cloud, &space->scratch, pool, workers))
            return false;
    }
    space->grid_count = kept;
    return true;
}

Box space_bound(const Space *space, const void *const *axes, int32_t first, int32_t end)
{
    Cloud cloud = space->cloud;
    Box box;
    for (int axis = 0; axis < MAX_DIM; axis++)
        cloud.axes[axis] = axes[axis < space->dim ? axis : 0];
    cloud_bound(&cloud, (Run){first, end}, &box);
    for (int axis = space->dim; axis < MAX_DIM && box.low[0] <= box.high[0]; axis++)
        box.low[axis] = box.high[axis] = 0;
    return box;
}

const int32_t *space_tour(const Space *space)
{
    for (int i = 0; i < space->grid_count; i++)
        if (space->grids[i].used && space->grids[i].class > 0)
            return space->grids[i].points.slots.data;
    return NULL;
}

/* ---- Indexes, built by the first thread that needs them ---- */

static Grid *find_grid(Space *space, int class)
{
    for (int i = 0, count = space->grid_count; i < count; i++)
        if (space->grids[i].class == class)
            return &space->grids[i];
    return NULL;
}

static Grid *add_grid(Space *space, Worker *w, int class)
{
    pthread_mutex_lock(&space->building);
    Grid *grid = find_grid(space, class);
    bool failed = false;
    if (!grid && space->grid_count < MOST_GRIDS) {
        grid = &space->grids[space->grid_count];
        grid->class = class;
        failed = !grid_build(grid, &space->cloud, &space->scratch, NULL, 1);
        space->grid_count += !failed;
    }
    pthread_mutex_unlock(&space->building);
    if (failed)
        worker_out_of_memory(w);
    return grid;
}

/* A grid is built once doing without it has cost as much as it would. NULL until then. */
static Grid *pay_towards_grid(Space *space, Worker *w, int class, int64_t cost)
{
    bool paid = atomic_fetch_add(&space->demand[class % DEMAND_SLOTS], cost) > space->cloud.count;
    return paid && space->grid_count < MOST_GRIDS ? add_grid(space, w, class) : NULL;
}

static Grid *coarsest_grid(Space *space)
{
    Grid *coarsest = NULL;
    for (int i = 0, count = space->grid_count; i < count; i++)
        if (!coarsest || space->grids[i].class > coarsest->class)
            coarsest = &space->grids[i];
    return coarsest;
}

/* So that the next step has it from the start. */
static void keep_grid(Grid *grid)
{
    if (!grid->used)
        grid->used = true;
}

static const Tree *tree_for(Space *space, Worker *w)
{
    if (!space->has_tree) {
        pthread_mutex_lock(&space->building);
        if (!space->has_tree)
            space->has_tree = tree_build(&space->tree, &space->cloud);
        pthread_mutex_unlock(&space->building);
    }
    return worker_need(w, space->has_tree ? &space->tree : NULL);
}

/* ---- Results ---- */

static int32_t *begin_result(Worker *w, size_t most)
{
    return (int32_t *)(begin_results(w, 1, most) + 1);
}

static const RtSequence *end_result(Worker *w, int32_t *found, int32_t count)
{
    RtStaticSequence *result = (RtStaticSequence *)found - 1;
    *result = (RtStaticSequence){{count, found}, NULL};
    end_results(w, found + count);
    return &result->sequence;
}

/* Where a grid would have had a neighbour. */
typedef struct {
    uint64_t row; /* z and y */
    int32_t x, slot;
    int64_t id;
} Rank;

static int compare_ranks(const void *left, const void *right)
{
    const Rank *a = left, *b = right;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    if (a->x != b->x)
        return a->x < b->x ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

/* Into the order that the grid of `class` would have given. */
static void put_in_order(const Space *space, Searcher *searcher, Worker *w, int class,
                         int32_t *slots, size_t count)
{
    if (count < 2)
        return;
    Rank *ranks = worker_resize(w, &searcher->ranks, count * sizeof *ranks);
    Scale scale = scale_of_class(class);
    for (size_t i = 0; i < count; i++) {
        double point[MAX_DIM];
        uint64_t cell[MAX_DIM];
        cloud_point(&space->cloud, slots[i], point);
        for (int axis = 0; axis < MAX_DIM; axis++)
            cell[axis] = (uint64_t)cell_of(point[axis], scale.per_unit[axis]);
        ranks[i] = (Rank){cell[2] << 32 | cell[1], (int32_t)cell[0], slots[i],
                          cloud_id(&space->cloud, slots[i])};
    }
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    for (size_t i = 0; i < count; i++)
        slots[i] = ranks[i].slot;
}

/* ---- Searching ---- */

/* NULL if there are more than `most` neighbours. */
static const RtSequence *search_tree(Space *space, Searcher *searcher, Worker *w,
                                     const Query *query, int class, int64_t most)
{
    if (!tree_search(tree_for(space, w), &space->scanner, query, most, w, &searcher->slots))
        return NULL;
    size_t count = searcher->slots.size / sizeof(int32_t);
    int32_t *found = begin_result(w, count);
    if (count > 0)
        memcpy(found, searcher->slots.data, searcher->slots.size);
    put_in_order(space, searcher, w, class, found, count);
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

static const RtSequence *test_candidates(const Space *space, Worker *w, const Grid *grid,
                                         const Query *query, const Candidates *c)
{
    int32_t count = 0, *found = begin_result(w, (size_t)c->points);
    for (int i = 0; i < c->run_count; i++)
        count += scan_run(&space->scanner, &grid->points, c->runs[i], query, found + count);
    return end_result(w, found, count);
}

/* A crowd just beyond the radius would make a grid cost far more than the neighbours it gives. */
static const RtSequence *search_grid(Space *space, Searcher *searcher, Worker *w,
                                     const Query *query, Grid *grid)
{
    Candidates c;
    find_candidates(grid, query, &c);
    bool crowded = c.points > CROWD;
    const RtSequence *found = NULL;
    if (crowded && space->waste > (int64_t)WASTE_FOR_TREE * space->cloud.count)
        found = search_tree(space, searcher, w, query, grid->class, c.points / TREE_COST);
    if (found)
        return found;
    found = test_candidates(space, w, grid, query, &c);
    if (crowded && found->length < c.points / TREE_COST)
        space->waste += c.points;
    if (found->length > 1) /* otherwise a coarser grid would have done as well */
        keep_grid(grid);
    return found;
}

/* Small radii find few neighbours, so however many sizes they have, one grid can serve them. NULL
 * if it has too many candidates. */
static const RtSequence *search_coarser_grid(Space *space, Searcher *searcher, Worker *w,
                                             const Query *query, int class)
{
    Grid *grid = coarsest_grid(space);
    if (!grid || grid->class < class || class == 0)
        return NULL;
    Candidates c;
    find_candidates(grid, query, &c);
    if (c.points > HANDFUL)
        return NULL;
    const RtSequence *found = test_candidates(space, w, grid, query, &c);
    keep_grid(grid);
    put_in_order(space, searcher, w, class, found->items, (size_t)found->length);
    if (found->length > 1)
        pay_towards_grid(space, w, class, SORT_COST * found->length);
    return found;
}

static const RtSequence *search_without_grid(Space *space, Searcher *searcher, Worker *w,
                                             const Query *query, int class)
{
    const RtSequence *found = search_coarser_grid(space, searcher, w, query, class);
    if (found)
        return found;
    Grid *grid = space->grid_count < FREE_GRIDS ? add_grid(space, w, class)
                                                : pay_towards_grid(space, w, class, TREE_COST);
    return grid ? search_grid(space, searcher, w, query, grid)
                : search_tree(space, searcher, w, query, class, INT64_MAX);
}

/* False if it can have no neighbour. */
static bool read_query(const Space *space, const Queries *queries, int lane, Query *query)
{
    bool use_double = space->cloud.use_double;
    double radius = real_value(queries->radius, use_double, lane);
    /* The square of any greater distance is infinite, and so not less than any radius's. */
    double farthest = use_double ? 0x1p512 : 0x1p64;
    for (int axis = 0; axis < MAX_DIM; axis++)
        query->centre[axis] =
            axis < space->dim ? real_value(queries->centre[axis], use_double, lane) : 0;
    query->squared_radius = use_double ? radius * radius : (float)radius * (float)radius;
    query->reach = radius < farthest ? radius : farthest;
    query->self = queries->selves[lane];
    return radius > 0 && query->squared_radius > 0 && is_finite_point(query->centre);
}

static int class_of(const Space *space, const Query *query)
{
    return space->very_few ? 0 : scale_class(query->reach);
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
static uint32_t search_group(Space *space, Searcher *searcher, Worker *w, const Queries *queries,
                             uint32_t lanes, const Query *first, const Grid *grid)
{
    if (space->cloud.use_double || __builtin_popcount(lanes) < SMALLEST_GROUP)
        return 0;
    Group group = {.queries = queries, .first = first, .dim = space->dim, .lanes = lanes};
    group_form(&group);
    if (__builtin_popcount(group.lanes) < SMALLEST_GROUP ||
        !group_search(&group, &space->scanner, grid, w))
        return 0;
    track_reach(searcher, group.centres.low, group.centres.high, first->reach);
    return group.lanes;
}

/* Failing that, it may share its radius with others among its eight. */
static uint32_t search_eight(Space *space, Searcher *searcher, Worker *w, const Queries *queries,
                             uint32_t lanes, const Query *first, const Grid *grid)
{
    int base = __builtin_ctz(lanes) / SCAN_WIDTH * SCAN_WIDTH;
    Eight eight = {queries, space->dim,
                   base,    lanes >> base & ((1U << SCAN_WIDTH) - 1),
                   first,   searcher->tracks_reach ? &searcher->reach : NULL};
    if ((eight.lanes & (eight.lanes - 1)) == 0)
        return 0;
    return eight_search(&space->scanner, grid, &eight, w) << base;
}

void space_search(Space *space, Searcher *searcher, Worker *w, const Queries *queries)
{
    int tried = -1; /* the last eight lanes that were offered together */
    for (uint32_t lanes = queries->lanes; lanes;) {
        int lane = __builtin_ctz(lanes);
        Query query;
        queries->found[lane] = NULL;
        if (read_query(space, queries, lane, &query)) {
            int class = class_of(space, &query);
            Grid *grid = find_grid(space, class);
            if (HAS_AVX2_FORMS && space->scanner.vectorised && grid && grid->dense &&
                lane / SCAN_WIDTH > tried) {
                uint32_t done = search_group(space, searcher, w, queries, lanes, &query, grid);
                if (!done) {
                    tried = lane / SCAN_WIDTH;
                    done = search_eight(space, searcher, w, queries, lanes, &query, grid);
                }
                if (done)
                    keep_grid(grid);
                lanes &= ~done;
                continue;
            }
            track_reach(searcher, query.centre, query.centre, query.reach);
            queries->found[lane] = grid ? search_grid(space, searcher, w, &query, grid)
                                        : search_without_grid(space, searcher, w, &query, class);
        }
        lanes &= lanes - 1;
    }
}
