/* runtime/space/index.h: the two kinds of index, and the scan that ends a search in either.
 * Everything here has three axes; those that the program lacks are zero. */
#ifndef RUNTIME_SPACE_INDEX_H
#define RUNTIME_SPACE_INDEX_H

#include "runtime/space/space.h"

#include <string.h>

enum { SCAN_WIDTH = 8 }; /* the points that are tested at once */

/* The points as given. One with a coordinate that is not finite is nobody's neighbour. */
typedef struct {
    const void *axes[MAX_DIM];
    const int64_t *ids; /* as in Points */
    int32_t count;
    bool use_double;
    bool vectorised;
} Cloud;

/* Returns whether the point is finite. */
static inline bool cloud_point(const Cloud *cloud, int32_t slot, double *point)
{
#pragma GCC unroll 3
    for (int axis = 0; axis < MAX_DIM; axis++)
        point[axis] = real_value(cloud->axes[axis], cloud->use_double, slot);
    return is_finite_point(point);
}

static inline int64_t cloud_id(const Cloud *cloud, int32_t slot)
{
    return cloud->ids ? cloud->ids[slot] : slot;
}

/* The points in an index's order, each with its slot in the cloud. */
typedef struct {
    Bytes axes[MAX_DIM], slots;
} Sorted;

typedef struct {
    int32_t start, end;
} Run;

typedef struct {
    double centre[MAX_DIM];
    double squared_radius; /* rounded to the program's real */
    double reach;          /* no neighbour is this far away along any axis */
    int32_t self;
} Query;

/* The test that defines a neighbour, in the program's precision. */
static inline bool query_holds(const Query *query, const double *point, bool use_double)
{
    double wide = 0;
    float narrow = 0;
    for (int axis = 0; axis < MAX_DIM; axis++) {
        double x = point[axis], c = query->centre[axis];
        wide += (x - c) * (x - c);
        narrow += ((float)x - (float)c) * ((float)x - (float)c);
    }
    return (use_double ? wide : narrow) < query->squared_radius;
}

/* Results lie in the worker's young region: `count` headers, and then room for `most` slots. No
 * state can hold a strand, so the collector never meets one. */
static inline RtStaticSequence *begin_results(Worker *w, size_t count, size_t most)
{
    Region *young = &w->heap.young;
    size_t size =
        count * sizeof(RtStaticSequence) + (most + RT_SPARE_NEIGHBOURS + 1) * sizeof(int32_t);
    if (size > (size_t)(young->end - young->next))
        region_grow(w, young, size);
    return (RtStaticSequence *)young->next;
}

/* What must follow a result, unless other results do. */
static inline int32_t *add_spares(int32_t *end)
{
    memset(end, 0, sizeof *end * RT_SPARE_NEIGHBOURS);
    return end + RT_SPARE_NEIGHBOURS;
}

static inline void end_results(Worker *w, int32_t *end)
{
    w->heap.young.next = (char *)end + (uintptr_t)end % sizeof(void *);
}

/* The same for one result. */
static inline int32_t *begin_result(Worker *w, size_t most)
{
    return (int32_t *)(begin_results(w, 1, most) + 1);
}

static inline const RtSequence *end_result(Worker *w, int32_t *found, int32_t count)
{
    RtStaticSequence *result = (RtStaticSequence *)found - 1;
    *result = (RtStaticSequence){{count, found}, NULL};
    end_results(w, add_spares(found + count));
    return &result->sequence;
}

/* ---- layer.c: some of a space's points, with their own indexes and slots ---- */

typedef struct Layer Layer;

Layer *layer_create(SpaceKind kind);
void layer_destroy(Layer *layer);

/* Unless the cloud has the same points as before, rebuild the layer too. That drops the grids that
 * have not been used, and builds the others again unless the points are `unmoved`. */
void layer_point_at(Layer *layer, Cloud cloud, int64_t population);
bool layer_rebuild(Layer *layer, bool unmoved, Pool *pool, int workers);

bool layer_plan_tour(Layer *layer, Pool *pool, int workers);
const int32_t *layer_tour(const Layer *layer);
void layer_search(Layer *layer, Searcher *searcher, Worker *w, const Queries *queries);
int layer_class(const Layer *layer, const Queries *queries, int lane); /* see scale_class */

/* ---- ranks.c ---- */

/* Into the order that a grid of `class` would have given. */
void put_in_order(const Cloud *cloud, Searcher *searcher, Worker *w, int class, int32_t *slots,
                  size_t count);

/* ---- scan.c ---- */

typedef struct {
    bool use_double, vectorised, has_avx512;
    _Alignas(SCAN_WIDTH)
        uint8_t set_bits[1 << SCAN_WIDTH][SCAN_WIDTH]; /* the places of each mask's set bits */
} Scanner;

void scanner_init(Scanner *scanner, bool use_double, int vector_bits);

/* The slots of the query's neighbours in the run, and their number. `found` has room for all that
 * the run holds, and SCAN_WIDTH more. */
int32_t scan_run(const Scanner *scanner, const Sorted *points, Run run, const Query *query,
                 int32_t *found);

/* Where strands are not listed by position, every run is a cache miss; this lets them overlap. */
static inline void sorted_prefetch(const Sorted *sorted, int32_t at)
{
    size_t real = sorted->axes[0].size > sorted->slots.size ? sizeof(double) : sizeof(float);
#pragma GCC unroll 3
    for (int axis = 0; axis < MAX_DIM; axis++)
        __builtin_prefetch((const char *)sorted->axes[axis].data + real * (size_t)at);
    __builtin_prefetch((const int32_t *)sorted->slots.data + at);
}

bool sorted_resize(Sorted *sorted, const Cloud *cloud);
void sorted_free(Sorted *sorted);

/* Puts the cloud's point `slots[i]` at place `i`, for the places in `run`. */
void sorted_fill(Sorted *sorted, const Cloud *cloud, Run run);

/* ---- grid.c ---- */

/* A block is a cube about as wide as the query, so a query meets two or three along each axis. It
 * is cut into cells along x, where the cells that a query meets are one run of points. */
enum { CELLS_IN_BLOCK = 4, MOST_RUNS = 27 };

#define CELL_AT_ORIGIN 0x1p30

/* The cells in a unit of length, along each axis. */
typedef struct {
    double per_unit[MAX_DIM];
} Scale;

enum { CLASS_SHIFT = 50 }; /* leaves a double's exponent and two bits of its mantissa */

/* Names the scale for a query that reaches so far. There are four to an octave; or one if radii
 * vary, and then a block may be as little as 4/7 of the query's width. */
static inline int scale_class(double reach, bool radii_vary)
{
    const double width = 2 * reach;
    uint64_t bits;
    memcpy(&bits, &width, sizeof bits);
    const int class = (int)(bits >> CLASS_SHIFT) + 1;
    return radii_vary ? class & ~3 : class;
}

Scale scale_of_class(int class); /* class 0 has one cell */

static inline double clamp_real(double x, double low, double high)
{
    x = x > low ? x : low;
    return x < high ? x : high;
}

/* It never decreases as `x` grows, which is all that a search relies on. */
static inline int32_t cell_within(double x, double per_unit, double lowest, double highest)
{
    return (int32_t)clamp_real(x * per_unit + CELL_AT_ORIGIN, lowest, highest);
}

/* Cells too far away to number merge into the last. */
static inline int32_t cell_of(double x, double per_unit)
{
    return cell_within(x, per_unit, 0, INT32_MAX - 1);
}

/* Round a surface or between clusters, empty cells outnumber the points ever more as those grow.
 * So a cell costs only a bit, and just the cells that have points are given a number. */
enum { CELLS_IN_GROUP = 32 };

typedef struct {
    uint32_t occupied; /* a bit for each cell */
    int32_t end;       /* the number after that of its last occupied cell */
} CellGroup;

typedef struct {
    int class;
    Scale scale;
    _Atomic bool used;
    _Atomic int votes; /* of a sample of the packets, for the tour */

    /* A dense grid has every cell of the points' box. A sparse one has a hash table of blocks. */
    bool dense;
    int32_t low[MAX_DIM], high[MAX_DIM], stride[MAX_DIM];
    Bytes table;

    int32_t cell_count;
    Bytes groups; /* of CellGroup, up to one that holds the cell after the last */
    Bytes starts; /* by number: where the cell's points begin, and so where earlier ones end */
    Sorted points;
} Grid;

/* For an empty cell, that of the next occupied one. */
static inline int32_t cell_number(const CellGroup *groups, uint32_t cell)
{
    const CellGroup *group = &groups[cell / CELLS_IN_GROUP];
    return group->end - __builtin_popcount(group->occupied >> cell % CELLS_IN_GROUP);
}

/* For the points whose slots are at `places`. */
static inline void find_numbers(const CellGroup *groups, const int32_t *cells, const int32_t *slots,
                                Run places, int32_t *numbers)
{
    for (int32_t at = places.start; at < places.end; at++)
        numbers[at] = cell_number(groups, (uint32_t)cells[slots[at]]);
}

/* The points of the cells from `first` up to `end`. */
static inline Run cells_run(const Grid *grid, int32_t first, int32_t end)
{
    const int32_t *starts = grid->starts.data;
    return (Run){starts[cell_number(grid->groups.data, (uint32_t)first)],
                 starts[cell_number(grid->groups.data, (uint32_t)end)]};
}

/* A dense grid counts them from its first. */
typedef struct {
    int32_t low[MAX_DIM], high[MAX_DIM];
} CellRange;

/* The cells within reach of a box. A point meets at most three blocks an axis. */
static inline CellRange cells_near(const Grid *grid, const double *low, const double *high,
                                   double reach)
{
    CellRange range;
#pragma GCC unroll 3
    for (int axis = 0; axis < MAX_DIM; axis++) {
        double per_unit = grid->scale.per_unit[axis], first = grid->low[axis],
               last = grid->high[axis];
        int32_t origin = grid->dense ? grid->low[axis] : 0;
        range.low[axis] = cell_within(low[axis] - reach, per_unit, first, last) - origin;
        range.high[axis] = cell_within(high[axis] + reach, per_unit, first, last) - origin;
    }
    return range;
}

static inline Run dense_row(const Grid *grid, const CellRange *range, int32_t y, int32_t z)
{
    const int32_t row = y * grid->stride[1] + z * grid->stride[2];
    return cells_run(grid, row + range->low[0], row + range->high[0] + 1);
}

/* Memory that building any grid can use. */
typedef struct {
    Bytes bounds, cells, slots, numbers, ranks;
} GridScratch;

/* Bounds the run's finite points. Those before the result are whole strips of them. */
int32_t cloud_bound(const Cloud *cloud, Run run, Box *box);

/* For `grid->class`. It does not touch `pool` if there is one worker. False if memory runs out. */
bool grid_build(Grid *grid, const Cloud *cloud, GridScratch *scratch, Pool *pool, int workers);
void grid_free(Grid *grid);

/* The runs that hold every neighbour, in order, and their number. */
int grid_runs(const Grid *grid, const Query *query, Run *runs);

/* ---- tree.c ---- */

typedef struct {
    int32_t count;
    Bytes boxes; /* by node; node n has the children 2n + 1 and 2n + 2 */
    Sorted points;
} Tree;

bool tree_build(Tree *tree, const Cloud *cloud);
void tree_free(Tree *tree);

/* Leaves the neighbours in `slots`, in no order. False if there are more than `most`. */
bool tree_search(const Tree *tree, const Scanner *scanner, const Query *query, int64_t most,
                 Worker *w, Bytes *slots);

/* ---- avx2.c: for when `vectorised` is set ---- */

#ifdef __x86_64__
#define HAS_AVX2_FORMS true
#else
#define HAS_AVX2_FORMS false
#endif

int32_t avx2_scan_run(const Scanner *scanner, const Sorted *points, Run run, const Query *query,
                      int32_t *found);

/* Bounds a first part of the run, whole strips of finite points, and returns its end. */
int32_t avx2_bound(const Cloud *cloud, Run run, Box *box);

/* Gives such points their cells in the dense grid. */
void avx2_number(const Grid *grid, const Cloud *cloud, Run run, int32_t *cells);

/* find_numbers, with the CPU's own instruction for counting bits. */
void avx2_find_numbers(const CellGroup *groups, const int32_t *cells, const int32_t *slots,
                       Run places, int32_t *numbers);

/* ---- eight.c: likewise ---- */

/* Some of the eight queries from the lane `base` on. */
typedef struct {
    const Queries *queries;
    int dim, base;
    unsigned lanes;
    const Query *first;
    Box *reach; /* or NULL: as in a Searcher */
} Eight;

/* Answers those that have the first one's radius and meet few points of the dense grid, unless the
 * first is alone. Returns their lanes. */
unsigned eight_search(const Scanner *scanner, const Grid *grid, const Eight *eight, Worker *w);

/* ---- group_body.h: likewise, and only for floats ---- */

/* Queries of one class, whose centres are close. */
typedef struct {
    const Queries *queries;
    const Query *first;
    SpaceKind kind;
    uint32_t lanes;
    Box centres;
    float radius; /* the greatest */
} Group;

enum { SMALLEST_GROUP = 4 }; /* that gains by sharing its candidates */

/* Cuts the group short at the first lane that is not close, bounds the centres before it, and
 * answers those from a dense grid. Answers none, and gives false, if they are few or meet a crowd.
 */
bool group_search_avx2(Group *group, const Scanner *scanner, const Grid *grid, Worker *w);
bool group_search_avx512(Group *group, const Scanner *scanner, const Grid *grid, Worker *w);

#endif
