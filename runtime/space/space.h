/* runtime/space/space.h: finding the points within a radius of a centre.
 *
 * A radius picks a cell size, from few if radii vary, and cells are counted from the origin.
 * Neighbours come by cell (z, then y, then x) and then by id; or just by id, if there are very few.
 * So the answer does not depend on which other points are present or in what order, on what else is
 * asked, or on which index serves it: a grid for each popular cell size, a coarser grid or a tree
 * for the rest, and the tree for crowds. Indexes are built when first needed, or at once if the
 * last step used them.
 */
#ifndef RUNTIME_SPACE_SPACE_H
#define RUNTIME_SPACE_SPACE_H

#include "runtime/base/pool.h"
#include "runtime/state.h"

typedef struct Space Space;

/* How many points past a packet's neighbours to prefetch, for the packets after it. */
enum { PREFETCH_DISTANCE = 64 };

typedef struct {
    const void *axes[MAX_DIM]; /* the program's reals, which must last until the next reset */
    int32_t count;
    int64_t population; /* in all processes */
    const int64_t *ids; /* all different; or NULL if they would rise from each point to the next */
    int32_t settled;    /* so many of the first are likely to stay as they are */
    int32_t kept;       /* so many of those were settled at the last reset, and are unchanged */
    bool unmoved;       /* all are as they were at the last reset, so the indexes still hold */
} Points;

typedef struct {
    double low[MAX_DIM], high[MAX_DIM];
} Box;

/* As for rt_sphere, with the point that each lane must not be given. */
typedef struct {
    uint32_t lanes;
    const int32_t *selves;
    const void *const *centre;
    const void *radius;
    const RtSequence **found;
    const float (*positions)[4]; /* or NULL: what will be read of each point that is found */
} Queries;

/* One thread's side of a space. Zero it before use. */
typedef struct {
    Bytes slots, ranks;
    bool tracks_reach;
    Box reach; /* if so, it grows to hold every point that a query could have found */
} Searcher;

typedef struct {
    int dim;
    bool use_double;
    bool radii_vary; /* so each size of cell must serve more of them */
    int vector_bits; /* the widest to use, if the CPU has them, which changes no answer */
} SpaceKind;

Space *space_create(SpaceKind kind); /* NULL if memory runs out */
void space_destroy(Space *space);    /* NULL is allowed */

/* Not while any thread searches. False if memory runs out. */
bool space_reset(Space *space, const Points *points, Pool *pool, int workers);

/* The box round the finite ones of any points, which need not be in the space. */
Box space_bound(const Space *space, const void *const *axes, int32_t first, int32_t end);

/* The points after the settled ones, counted from there, in an order that keeps near ones together;
 * or NULL if no search has needed one. */
const int32_t *space_tour(const Space *space);

/* Before any search, just after a reset: finds a tour all the same. False if memory runs out. */
bool space_plan_tour(Space *space, Pool *pool, int workers);

/* Results are temporaries in the worker's young region. */
void space_search(Space *space, Searcher *searcher, Worker *w, const Queries *queries);
void searcher_free(Searcher *searcher);

static inline bool is_finite_point(const double *point)
{
    return __builtin_isfinite(0.25 * point[0] + 0.25 * point[1] + 0.25 * point[2]);
}

static inline Box empty_box(void)
{
    const double far = __builtin_inf();
    return (Box){{far, far, far}, {-far, -far, -far}};
}

/* Grows `box` to hold the box from `low` to `high`. */
static inline void box_include(Box *box, const double *low, const double *high)
{
#pragma GCC unroll 3
    for (int axis = 0; axis < MAX_DIM; axis++) {
        box->low[axis] = box->low[axis] < low[axis] ? box->low[axis] : low[axis];
        box->high[axis] = box->high[axis] > high[axis] ? box->high[axis] : high[axis];
    }
}

static inline int box_widest_axis(const Box *box)
{
    int widest = 0;
    for (int axis = 1; axis < MAX_DIM; axis++)
        if (box->high[axis] - box->low[axis] > box->high[widest] - box->low[widest])
            widest = axis;
    return widest;
}

#endif
