/* runtime/space/avx2.c: the hot loops again, eight points at a time, with the same bits. */
#include "runtime/space/index.h"

#ifdef __x86_64__

#include "runtime/space/avx2.h"

static AVX2_INLINE int32_t sweep_run(const Scanner *scanner, bool use_double, const Sorted *points,
                                     Run run, const Query *query, int32_t *found)
{
    Sweep s = sweep_of(points, query->squared_radius, use_double);
    s.self = _mm256_set1_epi32(query->self);
#pragma GCC unroll 3
    for (int axis = 0; axis < MAX_DIM; axis++)
        s.centre[axis] = broadcast(query->centre[axis], use_double);
    int32_t *next = found;
    for (int32_t at = run.start; at < run.end; at += SCAN_WIDTH) {
        int32_t length = run.end - at < SCAN_WIDTH ? run.end - at : SCAN_WIDTH;
        unsigned mask = test_strip(&s, use_double, (size_t)at) & ((1U << length) - 1);
        next = keep_slots(scanner, s.slots + at, mask, next);
    }
    return (int32_t)(next - found);
}

AVX2 int32_t avx2_scan_run(const Scanner *scanner, const Sorted *points, Run run,
                           const Query *query, int32_t *found)
{
    return scanner->use_double ? sweep_run(scanner, true, points, run, query, found)
                               : sweep_run(scanner, false, points, run, query, found);
}

AVX2 int32_t avx2_bound(const Cloud *cloud, Run run, Box *box)
{
    int32_t end = run.end - (run.end - run.start) % SCAN_WIDTH;
    Box all = empty_box();
    for (int axis = 0; axis < MAX_DIM; axis++) {
        __m256d low = _mm256_set1_pd(all.low[axis]), high = -low, poison = _mm256_setzero_pd();
        for (int32_t at = run.start; at < end; at += SCAN_WIDTH) {
            Reals x = load_reals(cloud->axes[axis], cloud->use_double, (size_t)at);
            low = _mm256_min_pd(low, _mm256_min_pd(x.halves[0], x.halves[1]));
            high = _mm256_max_pd(high, _mm256_max_pd(x.halves[0], x.halves[1]));
            poison = _mm256_or_pd(poison, (x.halves[0] + x.halves[1]) * 0.0);
        }
        if (_mm256_movemask_pd((__m256d)(poison != 0.0)))
            return run.start;
        include_lanes(&all, axis, low, high);
    }
    *box = all;
    return end;
}

AVX2 void avx2_number(const Grid *restrict grid, const Cloud *restrict cloud, Run run,
                      int32_t *restrict cells)
{
    for (int32_t at = run.start; at < run.end; at += SCAN_WIDTH) {
        __m256i cell = _mm256_setzero_si256();
#pragma GCC unroll 3
        for (int axis = 0; axis < MAX_DIM; axis++) {
            Reals x = load_reals(cloud->axes[axis], cloud->use_double, (size_t)at);
            cell = _mm256_add_epi32(cell, times(cells_at(grid, axis, x, 0), grid->stride[axis]));
        }
        _mm256_storeu_si256((__m256i *)(cells + at), cell);
    }
}

AVX2 void avx2_find_numbers(const CellGroup *groups, const int32_t *cells, const int32_t *slots,
                            Run places, int32_t *numbers)
{
    find_numbers(groups, cells, slots, places, numbers);
}

#endif
