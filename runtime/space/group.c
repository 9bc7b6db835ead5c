/* runtime/space/group.c: searching for a packet's strands together, with AVX2.
 *
 * Strands are kept in the grid's order, so those of a packet are close, and meet the same rows of
 * cells. One walk along those rows packs together the points that are near any of them. Each strand
 * then has only whole strips of likely points to test, in a loop of the same length as the last. */
#include "runtime/space/index.h"

#ifdef __x86_64__

#include "runtime/space/avx2.h"

#include <math.h>

enum {
    MOST_STRIPS = 256, /* in the rows that a group meets */
    MOST_CANDIDATES = MOST_STRIPS * SCAN_WIDTH,

    /* How many radii a centre may be from the first. A row is a little over two across. */
    ACROSS_ROWS = 3,
    ALONG_ROWS = 8,
};

/* ---- Forming a group ---- */

static AVX2_INLINE float centre_of(const Group *group, int axis, int lane)
{
    return axis < group->dim ? ((const float *)group->queries->centre[axis])[lane] : 0;
}

/* The radius is a fourth coordinate. */
static AVX2_INLINE __m128 point_of(const Group *group, int lane)
{
    return (__m128){centre_of(group, 0, lane), centre_of(group, 1, lane), centre_of(group, 2, lane),
                    ((const float *)group->queries->radius)[lane]};
}

AVX2 void group_form(Group *group)
{
    const __m128 first = point_of(group, __builtin_ctz(group->lanes));
    const __m128 most =
        (__m128){ALONG_ROWS, ACROSS_ROWS, ACROSS_ROWS, 0} * (float)group->first->reach;
    __m128 low = first, high = first;
    uint32_t rest = group->lanes;
    for (; rest; rest &= rest - 1) {
        const __m128 point = point_of(group, __builtin_ctz(rest));
        const __m128 apart = _mm_max_ps(point - first, first - point);
        if (_mm_movemask_ps((__m128)(apart <= most)) != 0xf)
            break;
        low = _mm_min_ps(low, point);
        high = _mm_max_ps(high, point);
    }
    group->lanes ^= rest;
    group->centres = (Box){{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
}

/* ---- The strips that it meets, listed so that one loop can go through them all ---- */

typedef struct {
    size_t count;
    uint32_t starts[MOST_STRIPS + SCAN_WIDTH], lengths[MOST_STRIPS + SCAN_WIDTH];
} Strips;

static AVX2_INLINE void write_strips(Strips *strips, size_t from, size_t to, Run run)
{
    const __m256i width = _mm256_set1_epi32(SCAN_WIDTH), end = _mm256_set1_epi32(run.end);
    __m256i starts = _mm256_add_epi32(_mm256_set1_epi32(run.start),
                                      _mm256_setr_epi32(0, 8, 16, 24, 32, 40, 48, 56));
    do {
        _mm256_storeu_si256((__m256i *)&strips->starts[from], starts);
        _mm256_storeu_si256((__m256i *)&strips->lengths[from],
                            _mm256_min_epi32(_mm256_sub_epi32(end, starts), width));
        starts = _mm256_add_epi32(starts, _mm256_set1_epi32(SCAN_WIDTH * SCAN_WIDTH));
        from += SCAN_WIDTH;
    } while (from < to);
}

/* False if there are too many. */
static AVX2_INLINE bool list_strips(const Group *group, const Grid *grid, Strips *strips)
{
    const CellRange range =
        cells_near(grid, group->centres.low, group->centres.high, group->first->reach);
    size_t count = 0;
    for (int32_t z = range.low[2]; z <= range.high[2]; z++) {
        for (int32_t y = range.low[1]; y <= range.high[1]; y++) {
            const Run run = dense_row(grid, &range, y, z);
            const size_t next =
                count + ((size_t)(run.end - run.start) + SCAN_WIDTH - 1) / SCAN_WIDTH;
            if (next > MOST_STRIPS)
                return false;
            write_strips(strips, count, next, run);
            count = next;
        }
    }
    strips->count = count;
    return true;
}

/* ---- Its candidates ---- */

/* In the grid's order. The last strip is filled with points that are nobody's neighbour. */
typedef struct {
    _Alignas(CACHE_LINE) float axes[MAX_DIM][MOST_CANDIDATES + SCAN_WIDTH];
    int32_t slots[MOST_CANDIDATES + SCAN_WIDTH];
    size_t count;
} Candidates;

/* The box round the centres, and the grid's points. */
typedef struct {
    __m256 low[MAX_DIM], high[MAX_DIM], squared_radius;
    const float *axes[MAX_DIM];
    const int32_t *slots;
} Sieve;

static AVX2_INLINE Sieve sieve_of(const Group *group, const Sorted *points)
{
    Sieve s = {.squared_radius = _mm256_set1_ps((float)group->first->squared_radius),
               .slots = points->slots.data};
#pragma GCC unroll 3
    for (int axis = 0; axis < MAX_DIM; axis++) {
        s.low[axis] = _mm256_set1_ps((float)group->centres.low[axis]);
        s.high[axis] = _mm256_set1_ps((float)group->centres.high[axis]);
        s.axes[axis] = points->axes[axis].data;
    }
    return s;
}

/* It measures from the nearest point of the box just as a neighbour's test does from a centre.
 * Rounding keeps order, so it passes every neighbour. */
static AVX2_INLINE unsigned sift_strip(const Sieve *s, size_t at)
{
    __m256 gap[MAX_DIM];
#pragma GCC unroll 3
    for (int axis = 0; axis < MAX_DIM; axis++) {
        const __m256 x = _mm256_loadu_ps(s->axes[axis] + at);
        gap[axis] = x - _mm256_min_ps(_mm256_max_ps(x, s->low[axis]), s->high[axis]);
    }
    return (unsigned)_mm256_movemask_ps(
        (__m256)(gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2] < s->squared_radius));
}

static AVX2_INLINE void sift(const Scanner *scanner, Sieve s, const Strips *strips, Candidates *c)
{
    size_t count = 0;
    for (size_t i = 0, end = strips->count; i < end; i++) {
        const size_t at = strips->starts[i];
        const unsigned mask = _bzhi_u32(sift_strip(&s, at), strips->lengths[i]);
        const __m256i order = packing_order(scanner, mask);
#pragma GCC unroll 3
        for (int axis = 0; axis < MAX_DIM; axis++)
            pack_words(c->axes[axis] + count, s.axes[axis] + at, order);
        pack_words(c->slots + count, s.slots + at, order);
        count += (size_t)__builtin_popcountl(mask);
    }
    for (int axis = 0; axis < MAX_DIM; axis++)
        _mm256_storeu_ps(c->axes[axis] + count, _mm256_set1_ps(NAN));
    _mm256_storeu_si256((__m256i *)(c->slots + count), _mm256_setzero_si256());
    c->count = count;
}

/* A strand that has changed cell since the rows were last put in order lies far from its neighbours
 * in memory, where no guess finds it. Fetched now, it arrives while the answers are worked out. */
static AVX2_INLINE void prefetch_positions(const float (*positions)[4], const Candidates *c)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < c->count; i++)
        __builtin_prefetch(positions + c->slots[i]);
}

/* ---- Its answers ---- */

static AVX2_INLINE void answer(const Group *group, const Scanner *scanner, const Candidates *c,
                               Worker *w)
{
    const size_t members = (size_t)__builtin_popcount(group->lanes), count = c->count;
    RtStaticSequence *result = begin_results(w, members, members * count);
    int32_t *next = (int32_t *)(result + members);
    Sweep s = {.squared_radius = _mm256_set1_ps((float)group->first->squared_radius),
               .axes = {c->axes[0], c->axes[1], c->axes[2]},
               .slots = c->slots};
    for (uint32_t rest = group->lanes; rest; rest &= rest - 1, result++) {
        const int lane = __builtin_ctz(rest);
        s.self = _mm256_set1_epi32(group->queries->selves[lane]);
#pragma GCC unroll 3
        for (int axis = 0; axis < MAX_DIM; axis++)
            s.centre[axis] = _mm256_set1_ps(centre_of(group, axis, lane));
        int32_t *found = next;
        for (size_t at = 0; at < count; at += SCAN_WIDTH)
            next = keep_slots(scanner, s.slots + at, test_strip(&s, false, at), next);
        *result = (RtStaticSequence){{next - found, found}, NULL};
        group->queries->found[lane] = &result->sequence;
    }
    end_results(w, next);
}

AVX2 bool group_search(const Group *group, const Scanner *scanner, const Grid *grid, Worker *w)
{
    Strips strips;
    if (!list_strips(group, grid, &strips))
        return false;
    prefetch_ahead(grid, strips.starts, strips.count);
    Candidates candidates;
    sift(scanner, sieve_of(group, &grid->points), &strips, &candidates);
    if (group->queries->positions)
        prefetch_positions(group->queries->positions, &candidates);
    answer(group, scanner, &candidates, w);
    return true;
}

#endif
