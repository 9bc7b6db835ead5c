/* tests/unit/space.c: the neighbour search, against testing every pair. */
#include "runtime/space/space.h"

#include <CUnit/Basic.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 2608, THREADS = 3 };

typedef double Layout(int point, int axis);
typedef double Radius(int point);

typedef struct {
    int dim;
    bool use_double, radii_vary;
    double axes[MAX_DIM][COUNT], radii[COUNT]; /* the program's reals, packed at the start */
} Scene;

static double uniform(int point, int axis)
{
    return random_real(point, axis) - 0.5;
}

static double lattice(int point, int axis)
{
    return (point >> 4 * axis & 15) * 0.0625;
}

static double crowd(int point, int axis)
{
    return point % 8 ? 1e-4 * uniform(point, axis) : uniform(point, axis);
}

/* Near enough for one dense grid, which is then almost empty. */
static double islands(int point, int axis)
{
    return 0.3 * uniform(point, axis) + 4 * (point >> axis & 1);
}

static double far_apart(int point, int axis)
{
    return uniform(point, axis) * 0.3 + (point % 5 - 2) * pow(10, point % 7 * 4);
}

static double wild(int point, int axis)
{
    const double strange[] = {NAN, INFINITY, -INFINITY, 3e38, -3e38, -0.0, 1e-40};
    return random_real(point, axis + 9) < 0.1 ? strange[point % 7] : uniform(point, axis);
}

/* A rough, tilted sheet, along which each point is close to the last, as stored strands are. */
static double sheet(int point, int axis)
{
    const int row = point / 100;
    const double x = point % 100 * 0.01, place[] = {x, row * 0.04, x * x - row * 0.02};
    return place[axis] + 0.05 * uniform(point, axis);
}

static double torn_sheet(int point, int axis)
{
    return point % 5 ? sheet(point, axis) : wild(point, axis);
}

static double fixed(int point)
{
    (void)point;
    return 0.0625;
}

static double in_stretches(int point)
{
    return 0.0625 + point / 11 % 3 * 0.001;
}

/* Through two octaves, slowly enough for packets to search together. */
static double growing(int point)
{
    return 0.03 * exp2(point % 400 / 200.0);
}

static double varied(int point)
{
    const double strange[] = {NAN, INFINITY, 0, -1, 1e-30, 3e38};
    return point % 97 == 0 ? strange[point % 6] : pow(10, -0.7 - 6 * random_real(point, 5));
}

static void put(const Scene *scene, double *reals, int at, double x)
{
    if (scene->use_double)
        reals[at] = x;
    else
        memcpy((char *)reals + sizeof(float) * at, &(float){(float)x}, sizeof(float));
}

static const void *from(const Scene *scene, const double *reals, int at)
{
    return (const char *)reals + (scene->use_double ? sizeof(double) : sizeof(float)) * at;
}

static Space *create(const Scene *scene, int vector_bits)
{
    return space_create((SpaceKind){scene->dim, scene->use_double, scene->radii_vary, vector_bits});
}

static bool are_neighbours(const Scene *s, int centre, int other)
{
    double r = real_value(s->radii, s->use_double, centre), wide = 0;
    float narrow = 0;
    for (int axis = 0; axis < s->dim; axis++) {
        double a = real_value(s->axes[axis], s->use_double, centre);
        double b = real_value(s->axes[axis], s->use_double, other);
        wide += (a - b) * (a - b);
        narrow += ((float)a - (float)b) * ((float)a - (float)b);
    }
    return other != centre && r > 0 &&
           (s->use_double ? wide < r * r : narrow < (float)r * (float)r);
}

static bool is_right(const Scene *scene, int centre, const RtSequence *found)
{
    bool seen[COUNT] = {0};
    int64_t expected = 0;
    for (int64_t i = 0; i < rt_length(found); i++)
        seen[((const int32_t *)found->items)[i]] = true;
    for (int other = 0; other < COUNT; other++) {
        bool near = are_neighbours(scene, centre, other);
        expected += near;
        if (near != seen[other])
            return false;
    }
    return expected == rt_length(found);
}

static bool has_spares(const RtSequence *found)
{
    for (int i = 0; found && i < RT_SPARE_NEIGHBOURS; i++)
        if (((const uint32_t *)found->items)[found->length + i] >= COUNT)
            return false;
    return true;
}

static bool are_equal(const RtSequence *a, const RtSequence *b)
{
    return rt_length(a) == rt_length(b) &&
           (rt_length(a) == 0 || memcmp(a->items, b->items, sizeof(int32_t) * a->length) == 0);
}

/* Asks about every point, a packet at a time. Going backwards changes which indexes are built. */
static void search_all(const Scene *scene, Space *space, Worker *w, bool backwards,
                       const RtSequence **found)
{
    Searcher searcher = {0};
    for (int packet = 0; packet < COUNT; packet += RT_MAX_LANES) {
        int first = backwards ? COUNT - RT_MAX_LANES - packet : packet;
        int32_t selves[RT_MAX_LANES];
        const void *centre[MAX_DIM];
        for (int lane = 0; lane < RT_MAX_LANES; lane++)
            selves[lane] = first + lane;
        for (int axis = 0; axis < MAX_DIM; axis++)
            centre[axis] = from(scene, scene->axes[axis], first);
        Queries queries = {.lanes = random_mix((uint32_t)first) & 0xffff,
                           .selves = selves,
                           .centre = centre,
                           .radius = from(scene, scene->radii, first),
                           .found = found + first};
        space_search(space, &searcher, w, &queries);
        queries.lanes ^= 0xffff;
        space_search(space, &searcher, w, &queries);
    }
    searcher_free(&searcher);
}

/* Whether the points get the answers in `forwards` when they are given in reverse, with ids. */
static bool is_same_in_reverse(const Scene *scene, Worker *w, Pool *pool,
                               const RtSequence *const *forwards)
{
    Scene *reversed = malloc(sizeof *reversed);
    int64_t ids[COUNT];
    *reversed = *scene;
    for (int i = 0; i < COUNT; i++) {
        ids[i] = COUNT - 1 - i;
        for (int axis = 0; axis < MAX_DIM; axis++)
            put(scene, reversed->axes[axis], i,
                real_value(scene->axes[axis], scene->use_double, ids[i]));
        put(scene, reversed->radii, i, real_value(scene->radii, scene->use_double, ids[i]));
    }
    Points points = {
        {reversed->axes[0], reversed->axes[1], reversed->axes[2]}, COUNT, COUNT, .ids = ids};
    Space *space = create(scene, 512);
    bool same = true;
    for (int round = 0; round < 2; round++) {
        const RtSequence *found[COUNT];
        same &= space_reset(space, &points, pool, THREADS);
        search_all(reversed, space, w, false, found);
        for (int i = 0; i < COUNT; i++) {
            for (int64_t k = 0; k < rt_length(found[i]); k++)
                ((int32_t *)found[i]->items)[k] = (int32_t)ids[((int32_t *)found[i]->items)[k]];
            same &= are_equal(found[i], forwards[ids[i]]) && has_spares(found[i]);
        }
    }
    space_destroy(space);
    free(reversed);
    return same;
}

/* Whether they get the same answers while more and more of them settle, and then none. */
static bool is_same_in_layers(const Scene *scene, Worker *w, Pool *pool,
                              const RtSequence *const *whole)
{
    static const int32_t settled[] = {1600, 1900, 1950, 2400, COUNT, 0};
    Points points = {{scene->axes[0], scene->axes[1], scene->axes[2]}, COUNT, .population = COUNT};
    Space *space = create(scene, 512);
    bool same = true;
    for (int round = 0; round < 6; round++) {
        const RtSequence *found[COUNT];
        points.kept = settled[round] ? points.settled : 0;
        points.settled = settled[round];
        same &= space_reset(space, &points, pool, THREADS);
        if (round % 2 == 1 && points.settled)
            continue;
        search_all(scene, space, w, false, found);
        for (int i = 0; i < COUNT; i++)
            same &= are_equal(found[i], whole[i]);
    }
    space_destroy(space);
    return same;
}

static void check_scene(const Scene *scene)
{
    RtWorld world = {.memory_limit = SIZE_MAX};
    Worker w = {.world = &world};
    Pool *pool = pool_create(THREADS);
    Points points = {{scene->axes[0], scene->axes[1], scene->axes[2]}, COUNT, .population = COUNT};
    const RtSequence *plain[COUNT], *fast[COUNT];

    Space *space = create(scene, 0);
    CU_ASSERT(space_reset(space, &points, pool, 1));
    search_all(scene, space, &w, false, plain);
    space_destroy(space);
    int wrong = 0;
    for (int i = 0; i < COUNT; i += 5)
        wrong += !is_right(scene, i, plain[i]);

    /* The second time round, the grids are built in advance, by several threads. The third, they
     * are kept. */
    space = create(scene, 256);
    for (int round = 0; round < 3; round++) {
        points.unmoved = round == 2;
        CU_ASSERT(space_reset(space, &points, pool, THREADS));
        search_all(scene, space, &w, true, fast);
        for (int i = 0; i < COUNT; i++)
            wrong += !are_equal(plain[i], fast[i]) || !has_spares(fast[i]) || !has_spares(plain[i]);
    }
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT(is_same_in_reverse(scene, &w, pool, plain));
    if (scene->dim == (scene->use_double ? 2 : 3))
        CU_ASSERT(is_same_in_layers(scene, &w, pool, plain));
    space_destroy(space);
    pool_rest(pool);
    pool_destroy(pool);
    heap_free(&w.heap);
}

static void check_layout(Layout *layout, Radius *radius)
{
    Scene *scene = calloc(1, sizeof *scene);
    for (int kind = 0; kind < 2 * MAX_DIM; kind++) {
        scene->dim = kind / 2 + 1;
        scene->use_double = kind % 2;
        for (int point = 0; point < COUNT; point++) {
            for (int axis = 0; axis < MAX_DIM; axis++)
                put(scene, scene->axes[axis], point, layout(point, axis));
            put(scene, scene->radii, point, radius(point));
        }
        scene->radii_vary = radius != fixed && kind != 0 && kind != 3;
        check_scene(scene);
    }
    free(scene);
}

static void scattered_points(void)
{
    check_layout(uniform, fixed);
}

static void points_exactly_a_radius_apart_are_not_neighbours(void)
{
    check_layout(lattice, fixed);
}

static void points_in_spatial_order(void)
{
    check_layout(sheet, fixed);
    check_layout(sheet, in_stretches);
    check_layout(sheet, growing);
    check_layout(torn_sheet, fixed);
}

static void a_crowd(void)
{
    check_layout(crowd, fixed);
}

static void clusters_far_apart(void)
{
    check_layout(islands, fixed);
    check_layout(far_apart, fixed);
    check_layout(far_apart, growing);
}

static void points_that_are_not_finite(void)
{
    check_layout(wild, fixed);
}

static void radii_of_every_size(void)
{
    check_layout(uniform, varied);
    check_layout(wild, varied);
    check_layout(crowd, varied);
}

int main(void)
{
    if (CU_initialize_registry() != CUE_SUCCESS)
        return 1;
    CU_pSuite suite = CU_add_suite("space", NULL, NULL);
    CU_ADD_TEST(suite, scattered_points);
    CU_ADD_TEST(suite, points_exactly_a_radius_apart_are_not_neighbours);
    CU_ADD_TEST(suite, points_in_spatial_order);
    CU_ADD_TEST(suite, a_crowd);
    CU_ADD_TEST(suite, clusters_far_apart);
    CU_ADD_TEST(suite, points_that_are_not_finite);
    CU_ADD_TEST(suite, radii_of_every_size);
    CU_basic_run_tests();
    const unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    return failures != 0;
}
