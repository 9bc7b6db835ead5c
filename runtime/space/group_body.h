/* runtime/space/group_body.h: searching for a packet's strands together, WIDTH points at a time.
 *
 * Strands are kept in the grid's order, so those of a packet are close, and meet the same rows of
 * cells. One walk along those rows packs together the points that are near any of them. Each strand
 * then has only whole strips of likely points to test. */
#include <math.h>

#define INLINE static inline TARGET __attribute__((always_inline))

enum {
    MOST_CANDIDATES = 2048, /* in the strips of the rows that a group meets */
    MOST_STRIPS = MOST_CANDIDATES / WIDTH,
    ROUND = 16, /* candidates that are tested together */

    /* How many radii a centre may be from the first. A row is a little over two across. */
    ACROSS_ROWS = 3,
    ALONG_ROWS = 8,
};

typedef Ints Unaligned __attribute__((aligned(4), may_alias));

#define STRIP_AT(address) (*(Unaligned *)(address))

/* ---- Forming a group ---- */

typedef struct {
    float centre[MAX_DIM], squared_radius;
    int32_t self;
    int32_t *next; /* the end of its answer so far */
} Member;

INLINE float centre_of(const Group *group, int axis, int lane)
{
    return axis < group->kind.dim ? ((const float *)group->queries->centre[axis])[lane] : 0;
}

/* The radius is a fourth coordinate. */
INLINE __m128 point_of(const Group *group, int lane)
{
    return (__m128){centre_of(group, 0, lane), centre_of(group, 1, lane), centre_of(group, 2, lane),
                    ((const float *)group->queries->radius)[lane]};
}

/* Cuts it short at the first lane that is not close, and bounds the centres before that. */
INLINE void form_group(Group *group, Member *members)
{
    const __m128 first = point_of(group, __builtin_ctz(group->lanes));
    const bool vary = group->kind.radii_vary;
    const __m128 most =
        (__m128){ALONG_ROWS, ACROSS_ROWS, ACROSS_ROWS, vary} * (float)group->first->reach;
    const int class = scale_class(group->first->reach, vary);
    __m128 low = first, high = first;
    uint32_t rest = group->lanes;
    for (Member *m = members; rest; rest &= rest - 1, m++) {
        const __m128 point = point_of(group, __builtin_ctz(rest));
        const __m128 apart = _mm_max_ps(point - first, first - point);
        if (_mm_movemask_ps((__m128)(apart <= most)) != 0xf ||
            (vary && scale_class(point[3], vary) != class))
            break;
        _mm_storeu_ps((float *)m, point);
        m->squared_radius = point[3] * point[3];
        m->self = group->queries->selves[__builtin_ctz(rest)];
        low = _mm_min_ps(low, point);
        high = _mm_max_ps(high, point);
    }
    group->lanes ^= rest;
    group->centres = (Box){{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
    group->radius = high[3];
}

/* ---- The strips that it meets, listed so that one loop can go through them all ---- */

typedef struct {
    size_t count;
    uint32_t starts[MOST_STRIPS + SCAN_WIDTH], lengths[MOST_STRIPS + SCAN_WIDTH];
} Strips;

INLINE void write_strips(Strips *strips, size_t from, size_t to, Run run)
{
    const __m256i width = _mm256_set1_epi32(WIDTH), end = _mm256_set1_epi32(run.end);
    __m256i starts = _mm256_add_epi32(_mm256_set1_epi32(run.start),
                                      times(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), WIDTH));
    do {
        _mm256_storeu_si256((__m256i *)&strips->starts[from], starts);
        _mm256_storeu_si256((__m256i *)&strips->lengths[from],
                            _mm256_min_epi32(_mm256_sub_epi32(end, starts), width));
        starts = _mm256_add_epi32(starts, _mm256_set1_epi32(SCAN_WIDTH * WIDTH));
        from += SCAN_WIDTH;
    } while (from < to);
}

/* False if there are too many. */
INLINE bool list_strips(const Group *group, const Grid *grid, Strips *strips)
{
    const CellRange range =
        cells_near(grid, group->centres.low, group->centres.high, group->radius);
    size_t count = 0;
    for (int32_t z = range.low[2]; z <= range.high[2]; z++) {
        for (int32_t y = range.low[1]; y <= range.high[1]; y++) {
            const Run run = dense_row(grid, &range, y, z);
            const size_t next = count + ((size_t)(run.end - run.start) + WIDTH - 1) / WIDTH;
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

/* In the grid's order. The last round is filled with points that are nobody's neighbour. */
typedef struct {
    _Alignas(CACHE_LINE) float axes[MAX_DIM][MOST_CANDIDATES + ROUND];
    int32_t slots[MOST_CANDIDATES + ROUND];
    size_t count;
} Candidates;

INLINE Floats squared_length(const Floats *gap)
{
    return gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2];
}

/* It measures from the nearest point of the centres' box just as a neighbour's test does from a
 * centre. Rounding keeps order, so it passes every neighbour. */
INLINE void sift(const Group *group, const Scanner *scanner, const Sorted *points,
                 const Strips *strips, Candidates *c)
{
    const Floats squared_radius = MM(set1_ps)(group->radius * group->radius);
    const int32_t *slots = points->slots.data;
    const float *axes[MAX_DIM];
    Floats low[MAX_DIM], high[MAX_DIM];
#pragma GCC unroll 3
    for (int axis = 0; axis < MAX_DIM; axis++) {
        low[axis] = MM(set1_ps)((float)group->centres.low[axis]);
        high[axis] = MM(set1_ps)((float)group->centres.high[axis]);
        axes[axis] = points->axes[axis].data;
    }
    size_t count = 0;
    for (size_t i = 0, end = strips->count; i < end; i++) {
        const size_t at = strips->starts[i];
        Floats x[MAX_DIM], gap[MAX_DIM];
#pragma GCC unroll 3
        for (int axis = 0; axis < MAX_DIM; axis++) {
            x[axis] = MM(loadu_ps)(axes[axis] + at);
            gap[axis] = x[axis] - MM(min_ps)(MM(max_ps)(x[axis], low[axis]), high[axis]);
        }
        const unsigned near =
            _bzhi_u32(lanes_below(squared_length(gap), squared_radius), strips->lengths[i]);
        const Packing packing = packing_of(scanner, near);
#pragma GCC unroll 3
        for (int axis = 0; axis < MAX_DIM; axis++)
            STRIP_AT(c->axes[axis] + count) = packed((Ints)x[axis], packing);
        STRIP_AT(c->slots + count) = packed(STRIP_AT(slots + at), packing);
        count += (size_t)__builtin_popcountl(near);
    }
#pragma GCC unroll 2
    for (size_t at = 0; at < ROUND; at += WIDTH) {
        for (int axis = 0; axis < MAX_DIM; axis++)
            MM(storeu_ps)(c->axes[axis] + count + at, MM(set1_ps)(NAN));
        STRIP_AT(c->slots + count + at) = (Ints){0};
    }
    c->count = count;
}

/* A strand that has changed cell since the rows were last put in order lies far from its neighbours
 * in memory, where no guess finds it. Fetched now, it arrives while the answers are worked out. */
INLINE void prefetch_positions(const float (*positions)[4], const Candidates *c)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < c->count; i++)
        __builtin_prefetch(positions + c->slots[i]);
}

/* ---- Its answers ---- */

/* Tests the candidates from `at` on, a round of them, against every member. */
INLINE void test_round(const Scanner *scanner, const Candidates *c, size_t at, Member *members,
                       size_t count)
{
    enum { STRIPS = ROUND / WIDTH };
    Floats x[STRIPS][MAX_DIM], gap[MAX_DIM];
    Ints slots[STRIPS];
#pragma GCC unroll 2
    for (size_t k = 0; k < STRIPS; k++) {
        slots[k] = STRIP_AT(c->slots + at + k * WIDTH);
#pragma GCC unroll 3
        for (int axis = 0; axis < MAX_DIM; axis++)
            x[k][axis] = MM(load_ps)(c->axes[axis] + at + k * WIDTH);
    }
    for (Member *member = members; member < members + count; member++) {
        Member m = *member;
#pragma GCC unroll 2
        for (size_t k = 0; k < STRIPS; k++) {
#pragma GCC unroll 3
            for (int axis = 0; axis < MAX_DIM; axis++)
                gap[axis] = x[k][axis] - m.centre[axis];
            const unsigned near =
                others_below(squared_length(gap), MM(set1_ps)(m.squared_radius), slots[k], m.self);
            STRIP_AT(m.next) = packed(slots[k], packing_of(scanner, near));
            m.next += __builtin_popcountl(near);
        }
        member->next = m.next;
    }
}

/* Each answer has room for every candidate, so that none waits for the one before. */
INLINE void answer(const Group *group, const Scanner *scanner, const Candidates *c, Member *members,
                   Worker *w)
{
    const size_t count = (size_t)__builtin_popcount(group->lanes),
                 room = c->count + RT_SPARE_NEIGHBOURS;
    RtStaticSequence *result = begin_results(w, count, count * room);
    int32_t *found = (int32_t *)(result + count);
    for (size_t i = 0; i < count; i++)
        members[i].next = found + i * room;
    for (size_t at = 0; at < c->count; at += ROUND)
        test_round(scanner, c, at, members, count);
    for (uint32_t rest = group->lanes; rest; rest &= rest - 1, members++, result++, found += room) {
        add_spares(members->next);
        *result = (RtStaticSequence){{members->next - found, found}, NULL};
        group->queries->found[__builtin_ctz(rest)] = &result->sequence;
    }
    end_results(w, found);
}

TARGET bool GROUP_SEARCH(Group *group, const Scanner *scanner, const Grid *grid, Worker *w)
{
    Strips strips;
    Member members[RT_MAX_LANES];
    form_group(group, members);
    if (__builtin_popcount(group->lanes) < SMALLEST_GROUP || !list_strips(group, grid, &strips))
        return false;
    prefetch_ahead(grid, strips.starts, strips.count);
    Candidates candidates;
    sift(group, scanner, &grid->points, &strips, &candidates);
    if (group->queries->positions)
        prefetch_positions(group->queries->positions, &candidates);
    answer(group, scanner, &candidates, members, w);
    return true;
}
