/* runtime/space/scan.c: testing runs of points against a sphere. Every form rounds alike. */
#include "runtime/space/index.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

bool sorted_resize(Sorted *sorted, const Cloud *cloud)
{
    _Static_assert(SCAN_WIDTH * sizeof(double) <= BYTES_SLACK, "a scan reads past the last point");
    size_t count = (size_t)cloud->count, real = cloud->use_double ? sizeof(double) : sizeof(float);
    for (int axis = 0; axis < MAX_DIM; axis++)
        if (!bytes_resize(&sorted->axes[axis], count * real))
            return false;
    return bytes_resize(&sorted->slots, count * sizeof(int32_t));
}

void sorted_free(Sorted *sorted)
{
    for (int axis = 0; axis < MAX_DIM; axis++)
        bytes_free(&sorted->axes[axis]);
    bytes_free(&sorted->slots);
}

void sorted_fill(Sorted *sorted, const Cloud *cloud, Run run)
{
    size_t real = cloud->use_double ? sizeof(double) : sizeof(float);
    for (int axis = 0; axis < MAX_DIM; axis++)
        pick_values((char *)sorted->axes[axis].data + real * (size_t)run.start, 1,
                    cloud->axes[axis], (const int32_t *)sorted->slots.data + run.start,
                    run.end - run.start, real);
}

void scanner_init(Scanner *scanner, bool use_double)
{
    *scanner = (Scanner){.use_double = use_double};
#ifdef __x86_64__
    scanner->vectorised = __builtin_cpu_supports("avx2");
#endif
    for (unsigned mask = 0; mask < 1 << SCAN_WIDTH; mask++)
        for (unsigned rest = mask, i = 0; rest; rest &= rest - 1)
            scanner->set_bits[mask][i++] = (uint8_t)__builtin_ctz(rest);
}

static bool is_near(const Sorted *points, bool use_double, int32_t at, const Query *query)
{
    double point[MAX_DIM];
    for (int axis = 0; axis < MAX_DIM; axis++)
        point[axis] = real_value(points->axes[axis].data, use_double, at);
    return query_holds(query, point, use_double);
}

static __attribute__((noinline)) int32_t scan_plainly(const Scanner *scanner, const Sorted *points,
                                                      const Run *runs, int run_count,
                                                      const Query *query, int32_t *found)
{
    const int32_t *slots = points->slots.data;
    int32_t count = 0;
    for (const Run *run = runs; run < runs + run_count; run++) {
        for (int32_t at = run->start; at < run->end; at++) {
            found[count] = slots[at];
            count += is_near(points, scanner->use_double, at, query) & (slots[at] != query->self);
        }
    }
    return count;
}

#ifdef __x86_64__

#define AVX2 __attribute__((target("avx2,popcnt")))
#define AVX2_INLINE AVX2 inline __attribute__((always_inline))

/* A query and its points, in the form that the inner loop wants. */
typedef struct {
    __m256 centre[MAX_DIM], squared_radius; /* of floats or of doubles */
    __m256i self;
    const void *axes[MAX_DIM];
    const int32_t *slots;
    const Scanner *scanner;
} Sweep;

static AVX2_INLINE __m256 broadcast(double x, bool use_double)
{
    return use_double ? (__m256)_mm256_set1_pd(x) : _mm256_set1_ps((float)x);
}

static AVX2_INLINE unsigned near_floats(const Sweep *s, size_t at)
{
    __m256 x = _mm256_loadu_ps((const float *)s->axes[0] + at) - s->centre[0];
    __m256 y = _mm256_loadu_ps((const float *)s->axes[1] + at) - s->centre[1];
    __m256 z = _mm256_loadu_ps((const float *)s->axes[2] + at) - s->centre[2];
    return (unsigned)_mm256_movemask_ps((__m256)(x * x + y * y + z * z < s->squared_radius));
}

static AVX2_INLINE unsigned near_doubles(const Sweep *s, size_t at)
{
    __m256d x = _mm256_loadu_pd((const double *)s->axes[0] + at) - (__m256d)s->centre[0];
    __m256d y = _mm256_loadu_pd((const double *)s->axes[1] + at) - (__m256d)s->centre[1];
    __m256d z = _mm256_loadu_pd((const double *)s->axes[2] + at) - (__m256d)s->centre[2];
    return (unsigned)_mm256_movemask_pd(
        (__m256d)(x * x + y * y + z * z < (__m256d)s->squared_radius));
}

/* Tests a strip of eight points, of which the bits of `wanted` say which are in the run. */
static AVX2_INLINE int32_t *sweep_strip(const Sweep *s, bool use_double, size_t at, unsigned wanted,
                                        int32_t *found)
{
    unsigned near =
        use_double ? near_doubles(s, at) | near_doubles(s, at + 4) << 4 : near_floats(s, at);
    __m256i slots = _mm256_loadu_si256((const __m256i *)(s->slots + at));
    near &= wanted & ~(unsigned)_mm256_movemask_ps((__m256)_mm256_cmpeq_epi32(slots, s->self));
    __m256i places = _mm256_cvtepu8_epi32(_mm_loadu_si64(s->scanner->set_bits[near]));
    _mm256_storeu_si256((__m256i *)found, _mm256_permutevar8x32_epi32(slots, places));
    return found + __builtin_popcount(near);
}

/* Runs are short and of every length, so a loop over each would mostly be mispredicted. Their
 * strips are first listed, without a branch, and then tested in one loop. */
static AVX2_INLINE int32_t sweep(const Scanner *scanner, bool use_double, const Sorted *points,
                                 const Run *runs, int run_count, const Query *query, int32_t *found)
{
    const Sweep s = {{broadcast(query->centre[0], use_double),
                      broadcast(query->centre[1], use_double),
                      broadcast(query->centre[2], use_double)},
                     broadcast(query->squared_radius, use_double),
                     _mm256_set1_epi32(query->self),
                     {points->axes[0].data, points->axes[1].data, points->axes[2].data},
                     points->slots.data,
                     scanner};
    const __m256i steps = _mm256_setr_epi32(0, 8, 16, 24, 32, 40, 48, 56),
                  ones = _mm256_set1_epi32(-1);
    uint32_t starts[MOST_RUNS * SCAN_WIDTH], wanted[MOST_RUNS * SCAN_WIDTH];
    int32_t *next = found;
    size_t strips = 0;
    for (int i = 0;; i++) {
        uint32_t at = 0, length = 0;
        for (; i < run_count; i++) {
            at = (uint32_t)runs[i].start;
            length = (uint32_t)runs[i].end - at;
            if (length > SCAN_WIDTH * SCAN_WIDTH)
                break;
            __m256i left = _mm256_sub_epi32(_mm256_set1_epi32((int)length), steps);
            _mm256_storeu_si256((__m256i *)&starts[strips],
                                _mm256_add_epi32(_mm256_set1_epi32((int)at), steps));
            _mm256_storeu_si256((__m256i *)&wanted[strips],
                                _mm256_xor_si256(_mm256_sllv_epi32(ones, left), ones));
            strips += (length + SCAN_WIDTH - 1) / SCAN_WIDTH;
        }
        for (size_t k = 0; k < strips; k++)
            next = sweep_strip(&s, use_double, starts[k], wanted[k], next);
        if (i == run_count)
            return (int32_t)(next - found);
        for (strips = 0; length > SCAN_WIDTH; length -= SCAN_WIDTH, at += SCAN_WIDTH)
            next = sweep_strip(&s, use_double, at, ~0U, next);
        next = sweep_strip(&s, use_double, at, (1U << length) - 1, next);
    }
}

static AVX2 int32_t scan_with_avx2(const Scanner *scanner, const Sorted *points, const Run *runs,
                                   int run_count, const Query *query, int32_t *found)
{
    return scanner->use_double ? sweep(scanner, true, points, runs, run_count, query, found)
                               : sweep(scanner, false, points, runs, run_count, query, found);
}

#endif

int32_t scan_runs(const Scanner *scanner, const Sorted *points, const Run *runs, int run_count,
                  const Query *query, int32_t *found)
{
#ifdef __x86_64__
    if (scanner->vectorised)
        return scan_with_avx2(scanner, points, runs, run_count, query, found);
#endif
    return scan_plainly(scanner, points, runs, run_count, query, found);
}
