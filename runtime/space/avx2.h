/* runtime/space/avx2.h: what the searches that use AVX2 share. */
#ifndef RUNTIME_SPACE_AVX2_H
#define RUNTIME_SPACE_AVX2_H

#include "runtime/space/index.h"

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi2,popcnt")))
#define AVX2_INLINE AVX2 inline __attribute__((always_inline))

/* ---- Strips: eight points of a run ---- */

/* A query and its points, in the form that the inner loop wants. */
typedef struct {
    __m256 centre[MAX_DIM], squared_radius; /* of floats or of doubles */
    __m256i self;
    const void *axes[MAX_DIM];
    const int32_t *slots;
} Sweep;

static AVX2_INLINE __m256 broadcast(double x, bool use_double)
{
    return use_double ? (__m256)_mm256_set1_pd(x) : _mm256_set1_ps((float)x);
}

static AVX2_INLINE Sweep sweep_of(const Sorted *points, double squared_radius, bool use_double)
{
    return (Sweep){.squared_radius = broadcast(squared_radius, use_double),
                   .axes = {points->axes[0].data, points->axes[1].data, points->axes[2].data},
                   .slots = points->slots.data};
}

static AVX2_INLINE __m256i load_ints(const void *at)
{
    return _mm256_loadu_si256(at);
}

static AVX2_INLINE __m256 near_floats(const Sweep *s, size_t at)
{
    __m256 x = s->centre[0] - _mm256_loadu_ps((const float *)s->axes[0] + at);
    __m256 y = s->centre[1] - _mm256_loadu_ps((const float *)s->axes[1] + at);
    __m256 z = s->centre[2] - _mm256_loadu_ps((const float *)s->axes[2] + at);
    return (__m256)(x * x + y * y + z * z < s->squared_radius);
}

static AVX2_INLINE unsigned near_doubles(const Sweep *s, size_t at)
{
    __m256d x = (__m256d)s->centre[0] - _mm256_loadu_pd((const double *)s->axes[0] + at);
    __m256d y = (__m256d)s->centre[1] - _mm256_loadu_pd((const double *)s->axes[1] + at);
    __m256d z = (__m256d)s->centre[2] - _mm256_loadu_pd((const double *)s->axes[2] + at);
    return (unsigned)_mm256_movemask_pd(
        (__m256d)(x * x + y * y + z * z < (__m256d)s->squared_radius));
}

/* A bit for each neighbour among the eight points from `at` on. */
static AVX2_INLINE unsigned test_strip(const Sweep *s, bool use_double, size_t at)
{
    __m256 self = (__m256)_mm256_cmpeq_epi32(load_ints(s->slots + at), s->self);
    if (!use_double)
        return (unsigned)_mm256_movemask_ps(_mm256_andnot_ps(self, near_floats(s, at)));
    return (near_doubles(s, at) | near_doubles(s, at + 4) << 4) &
           ~(unsigned)_mm256_movemask_ps(self);
}

/* The order that brings the points of a mask to the front of their strip. */
static AVX2_INLINE __m256i packing_order(const Scanner *scanner, unsigned mask)
{
    return _mm256_cvtepu8_epi32(_mm_loadu_si64(scanner->set_bits[mask]));
}

static AVX2_INLINE int32_t *keep_slots(const Scanner *scanner, const int32_t *slots, unsigned mask,
                                       int32_t *found)
{
    _mm256_storeu_si256((__m256i *)found, _mm256_permutevar8x32_epi32(
                                              load_ints(slots), packing_order(scanner, mask)));
    return found + __builtin_popcountl(mask);
}

/* Queries come in the grid's own order, so the next few will want the points just after these
 * strips. The CPU cannot guess that, as it sees them read in scattered pieces. */
static AVX2_INLINE void prefetch_ahead(const Grid *grid, const uint32_t *starts, size_t count)
{
    if (count == 0)
        return;
    sorted_prefetch(&grid->points, (int32_t)starts[0] + PREFETCH_DISTANCE);
    sorted_prefetch(&grid->points, (int32_t)starts[count - 1] + PREFETCH_DISTANCE);
}

/* ---- Cells ---- */

typedef struct {
    __m256d halves[2];
} Reals;

static AVX2_INLINE Reals load_reals(const void *reals, bool use_double, size_t at)
{
    const double *wide = (const double *)reals + at;
    const float *narrow = (const float *)reals + at;
    if (use_double)
        return (Reals){{_mm256_loadu_pd(wide), _mm256_loadu_pd(wide + 4)}};
    return (Reals){
        {_mm256_cvtps_pd(_mm_loadu_ps(narrow)), _mm256_cvtps_pd(_mm_loadu_ps(narrow + 4))}};
}

/* The cells of `x + shift` in a dense grid, counted from its first. A NaN gets the first. */
static AVX2_INLINE __m256i cells_at(const Grid *grid, int axis, Reals x, double shift)
{
    __m256d low = _mm256_set1_pd(grid->low[axis]), high = _mm256_set1_pd(grid->high[axis]);
    __m128i cells[2];
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        __m256d place = (x.halves[half] + shift) * grid->scale.per_unit[axis] + CELL_AT_ORIGIN;
        cells[half] = _mm256_cvttpd_epi32(_mm256_min_pd(_mm256_max_pd(place, low), high));
    }
    return _mm256_sub_epi32(_mm256_set_m128i(cells[1], cells[0]),
                            _mm256_set1_epi32(grid->low[axis]));
}

static AVX2_INLINE __m256i times(__m256i x, int32_t factor)
{
    return _mm256_mullo_epi32(x, _mm256_set1_epi32(factor));
}

static AVX2_INLINE void include_lanes(Box *box, int axis, __m256d low, __m256d high)
{
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        box->low[axis] = low[i] < box->low[axis] ? low[i] : box->low[axis];
        box->high[axis] = high[i] > box->high[axis] ? high[i] : box->high[axis];
    }
}

#endif
