/* runtime/space/scan.c: testing runs of points against a sphere. */
#include "runtime/space/index.h"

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

void scanner_init(Scanner *scanner, bool use_double, int vector_bits)
{
    *scanner = (Scanner){.use_double = use_double,
                         .vectorised = vector_bits >= 256 && CPU_HAS_AVX2,
                         .has_avx512 = vector_bits >= 512 && CPU_HAS_AVX512};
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

int32_t scan_run(const Scanner *scanner, const Sorted *points, Run run, const Query *query,
                 int32_t *found)
{
    if (HAS_AVX2_FORMS && scanner->vectorised)
        return avx2_scan_run(scanner, points, run, query, found);
    const int32_t *slots = points->slots.data;
    int32_t count = 0;
    for (int32_t at = run.start; at < run.end; at++) {
        found[count] = slots[at];
        count += is_near(points, scanner->use_double, at, query) & (slots[at] != query->self);
    }
    return count;
}
