/* runtime/space/eight.c: searching for eight strands at once, wherever they are, with AVX2.
 *
 * Runs are short and of every length, so a loop over each would mostly be mispredicted. Instead the
 * strips of all lanes are listed without a branch, and one loop goes through them all. */
#include "runtime/space/index.h"

#ifdef __x86_64__

#include "runtime/space/avx2.h"

enum {
    ROWS = 4,
    LONGEST_RUN = SCAN_WIDTH * SCAN_WIDTH,
    MOST_STRIPS = SCAN_WIDTH * ROWS * SCAN_WIDTH
};

typedef union {
    float floats[SCAN_WIDTH];
    double doubles[SCAN_WIDTH];
} LaneReals;

/* The lanes that share a radius and have a finite centre. The others' centres are zero. */
typedef struct {
    unsigned lanes;
    LaneReals centre[MAX_DIM];
    int32_t selves[SCAN_WIDTH];
} Packet;

static AVX2_INLINE __m256i mask_of(unsigned lanes)
{
    const __m256i bits = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
    return _mm256_cmpeq_epi32(_mm256_set1_epi32((int)lanes) & bits, bits);
}

/* Other lanes are not read, as they may not exist. */
static AVX2_INLINE void copy_lanes(LaneReals *to, const void *from, bool use_double, int base,
                                   unsigned lanes)
{
    const __m256i mask = mask_of(lanes);
    if (!use_double) {
        _mm256_storeu_ps(to->floats, _mm256_maskload_ps((const float *)from + base, mask));
        return;
    }
    const double *doubles = (const double *)from + base;
    const __m128i low = _mm256_castsi256_si128(mask), high = _mm256_extracti128_si256(mask, 1);
    _mm256_storeu_pd(to->doubles, _mm256_maskload_pd(doubles, _mm256_cvtepi32_epi64(low)));
    _mm256_storeu_pd(to->doubles + 4, _mm256_maskload_pd(doubles + 4, _mm256_cvtepi32_epi64(high)));
}

static AVX2_INLINE unsigned lanes_equal(__m256d low, __m256d high, double x)
{
    return (unsigned)(_mm256_movemask_pd((__m256d)(low == x)) |
                      _mm256_movemask_pd((__m256d)(high == x)) << 4);
}

static AVX2_INLINE void read_packet(const Eight *eight, bool use_double, Packet *packet)
{
    const Queries *queries = eight->queries;
    LaneReals radii;
    copy_lanes(&radii, queries->radius, use_double, eight->base, eight->lanes);
    Reals radius = load_reals(&radii, use_double, 0);
    packet->lanes = lanes_equal(radius.halves[0], radius.halves[1], eight->first->reach);
#pragma GCC unroll 3
    for (int axis = 0; axis < MAX_DIM; axis++) {
        bool exists = axis < eight->dim;
        copy_lanes(&packet->centre[axis], queries->centre[exists ? axis : 0], use_double,
                   eight->base, exists ? eight->lanes : 0);
        Reals x = load_reals(&packet->centre[axis], use_double, 0);
        packet->lanes &= lanes_equal(x.halves[0] * 0.0, x.halves[1] * 0.0, 0);
    }
    _mm256_storeu_si256(
        (__m256i *)packet->selves,
        _mm256_maskload_epi32(queries->selves + eight->base, mask_of(eight->lanes)));
}

/* Grows `box` to hold the packet's spheres. */
static AVX2_INLINE void bound_packet(const Packet *packet, const Query *first, bool use_double,
                                     Box *box)
{
    const __m256i mask = mask_of(packet->lanes);
    const __m256d halves[] = {(__m256d)_mm256_cvtepi32_epi64(_mm256_castsi256_si128(mask)),
                              (__m256d)_mm256_cvtepi32_epi64(_mm256_extracti128_si256(mask, 1))};
#pragma GCC unroll 3
    for (int axis = 0; axis < MAX_DIM; axis++) {
        Reals x = load_reals(&packet->centre[axis], use_double, 0);
        __m256d stand_in = _mm256_set1_pd(first->centre[axis]);
        __m256d a = _mm256_blendv_pd(stand_in, x.halves[0], halves[0]);
        __m256d b = _mm256_blendv_pd(stand_in, x.halves[1], halves[1]);
        include_lanes(box, axis, _mm256_min_pd(a, b) - first->reach,
                      _mm256_max_pd(a, b) + first->reach);
    }
}

/* For each lane, the cells that begin and end its four rows. A row that it lacks is empty. */
typedef struct {
    uint32_t first[ROWS][SCAN_WIDTH], end[ROWS][SCAN_WIDTH];
} Rows;

typedef struct {
    uint8_t points; /* a bit for each that is in the run */
    uint8_t unused;
    uint16_t lane;
} StripTag;

/* Aligned so that no store into it crosses a page, which is very slow. */
typedef struct {
    _Alignas(SMALL_PAGE / 2) uint32_t starts[MOST_STRIPS];
    StripTag tags[MOST_STRIPS];
    uint32_t ends[SCAN_WIDTH]; /* of each lane's strips */
} Strips;

/* Returns the lanes that have more than four rows. */
static AVX2_INLINE unsigned find_rows(const Grid *grid, const Packet *packet, bool use_double,
                                      double reach, Rows *rows)
{
    __m256i low[MAX_DIM], high[MAX_DIM], one = _mm256_set1_epi32(1);
#pragma GCC unroll 3
    for (int axis = 0; axis < MAX_DIM; axis++) {
        Reals centre = load_reals(&packet->centre[axis], use_double, 0);
        low[axis] = cells_at(grid, axis, centre, -reach);
        high[axis] = cells_at(grid, axis, centre, reach);
    }
    __m256i more_y = _mm256_sub_epi32(high[1], low[1]), more_z = _mm256_sub_epi32(high[2], low[2]);
    __m256i step_y = times(more_y, grid->stride[1]), step_z = times(more_z, grid->stride[2]);
    __m256i width = _mm256_add_epi32(_mm256_sub_epi32(high[0], low[0]), one);
    __m256i corner = _mm256_add_epi32(
        low[0], _mm256_add_epi32(times(low[1], grid->stride[1]), times(low[2], grid->stride[2])));
#pragma GCC unroll 4
    for (int row = 0; row < ROWS; row++) {
        __m256i first = row & 1 ? _mm256_add_epi32(corner, step_y) : corner;
        first = row & 2 ? _mm256_add_epi32(first, step_z) : first;
        __m256i exists = (row & 1 ? more_y : one) & (row & 2 ? more_z : one);
        _mm256_storeu_si256((__m256i *)rows->first[row], first);
        _mm256_storeu_si256((__m256i *)rows->end[row],
                            _mm256_add_epi32(first, _mm256_sign_epi32(width, exists)));
    }
    return (unsigned)_mm256_movemask_ps((__m256)_mm256_cmpgt_epi32(more_y | more_z, one));
}

/* Returns the lanes whose strips it listed: those with no long run. */
static AVX2_INLINE unsigned list_strips(const Grid *grid, const Rows *rows, unsigned lanes,
                                        Strips *strips)
{
    const __m256i steps = _mm256_setr_epi32(0, 8, 16, 24, 32, 40, 48, 56),
                  all = _mm256_set1_epi32(UINT8_MAX);
    const uint32_t *starts = grid->starts.data;
    const CellGroup *groups = grid->groups.data;
    size_t count = 0;
    for (int lane = 0; lane < SCAN_WIDTH; lane++) {
        const __m256i tag = _mm256_set1_epi32(lane << 8 * offsetof(StripTag, lane));
        size_t next = count;
        uint32_t all_lengths = 0;
#pragma GCC unroll 4
        for (int row = 0; row < ROWS; row++) {
            const uint32_t *start = &starts[cell_number(groups, rows->first[row][lane])],
                           *end = &starts[cell_number(groups, rows->end[row][lane])];
            uint32_t length = *end - *start;
            __m256i at = _mm256_add_epi32(_mm256_set1_epi32((int)*start), steps);
            __m256i left = _mm256_sub_epi32(_mm256_set1_epi32((int)*end), at);
            _mm256_storeu_si256((__m256i *)&strips->starts[next], at);
            _mm256_storeu_si256((__m256i *)&strips->tags[next],
                                _mm256_andnot_si256(_mm256_sllv_epi32(all, left), all) | tag);
            next += (length % LONGEST_RUN + SCAN_WIDTH - 1) / SCAN_WIDTH;
            all_lengths |= length;
        }
        lanes &= ~((unsigned)(all_lengths >= LONGEST_RUN) << lane);
        count = lanes >> lane & 1 ? next : count;
        strips->ends[lane] = (uint32_t)count;
    }
    return lanes;
}

/* Leaves each tag with the bits of just the neighbours. */
static AVX2_INLINE void test_strips(Sweep s, const Packet *packet, bool use_double, Strips *strips)
{
#pragma GCC unroll 2
    for (size_t i = 0, count = strips->ends[SCAN_WIDTH - 1]; i < count; i++) {
        size_t lane = strips->tags[i].lane;
        s.self = _mm256_set1_epi32(packet->selves[lane]);
#pragma GCC unroll 3
        for (int axis = 0; axis < MAX_DIM; axis++)
            s.centre[axis] = use_double ? (__m256)_mm256_set1_pd(packet->centre[axis].doubles[lane])
                                        : _mm256_set1_ps(packet->centre[axis].floats[lane]);
        strips->tags[i].points &= test_strip(&s, use_double, strips->starts[i]);
    }
}

static AVX2_INLINE unsigned search_eight(const Scanner *scanner, bool use_double, const Grid *grid,
                                         const Eight *eight, Worker *w)
{
    Packet packet;
    Rows rows;
    Strips strips;
    read_packet(eight, use_double, &packet);
    if ((packet.lanes & (packet.lanes - 1)) == 0)
        return 0;
    if (eight->reach)
        bound_packet(&packet, eight->first, use_double, eight->reach);
    unsigned wide = find_rows(grid, &packet, use_double, eight->first->reach, &rows);
    unsigned lanes = list_strips(grid, &rows, packet.lanes & ~wide, &strips);

    size_t count = strips.ends[SCAN_WIDTH - 1];
    prefetch_ahead(grid, strips.starts, count);
    RtStaticSequence *results = begin_results(w, SCAN_WIDTH, count * SCAN_WIDTH);
    test_strips(sweep_of(&grid->points, eight->first->squared_radius, use_double), &packet,
                use_double, &strips);
    const int32_t *slots = grid->points.slots.data;
    int32_t *next = (int32_t *)(results + SCAN_WIDTH), *places[MOST_STRIPS + 1];
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        places[i] = next;
        next = keep_slots(scanner, slots + strips.starts[i], strips.tags[i].points, next);
    }
    places[count] = next;
    end_results(w, add_spares(next));
    for (unsigned rest = lanes, strip = 0; rest; rest &= rest - 1) {
        int lane = __builtin_ctz(rest);
        int32_t *first = places[strip];
        strip = strips.ends[lane];
        results[lane] = (RtStaticSequence){{places[strip] - first, first}, NULL};
        eight->queries->found[eight->base + lane] = &results[lane].sequence;
    }
    return lanes;
}

AVX2 unsigned eight_search(const Scanner *scanner, const Grid *grid, const Eight *eight, Worker *w)
{
    return scanner->use_double ? search_eight(scanner, true, grid, eight, w)
                               : search_eight(scanner, false, grid, eight, w);
}

#endif
