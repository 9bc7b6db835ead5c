#include "runtime/blocks/blocks.h"

#include "runtime/base/counts.h"
#include "runtime/blocks/sweeps.h"
#include "runtime/image/image.h"
#include "runtime/services.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    VERDICT_BITS = 12,
    SAMPLED_ROWS = 64, /* of blocks, looked at before the rest are thought worth it */
    LEAST_DEAD = 12,   /* one block in so many */
};

typedef struct {
    SampleRange range;
    bool known, dead;
} Verdict;

/* A SampleRange, rounded outward. The image keeps one for each block, as they serve any test. */
typedef struct {
    float lo, hi;
} KeptRange;

typedef struct {
    RtWorker *worker;
    const RtImage *image;
    const RtProbe *probe;
    RtBlockTest *test;
    const void *context;
    int support;
    double gain;
    int64_t count[MAX_DIM];
    SampleRange dead; /* known to be; it grows to take in most of the background */
    Verdict verdicts[1 << VERDICT_BITS];
    KeptRange *kept; /* by block */
    bool *is_kept;   /* by row of blocks */
    void *lows, *highs;
    SampleRange ranges[]; /* for one row of blocks */
} Mapper;

static double axis_gain(Kernel kernel, int order)
{
    enum { STEPS = 64 };
    double sums[STEPS + 1] = {0};
    for (int tap = 0; tap < 2 * kernel_support(kernel); tap++) {
        double polynomial[MAX_KERNEL_DEGREE + 1];
        kernel_weight(kernel, order, tap, polynomial);
        for (int step = 0; step <= STEPS; step++) {
            double weight = 0;
            for (int power = MAX_KERNEL_DEGREE; power >= 0; power--)
                weight = weight * step / STEPS + polynomial[power];
            sums[step] += fabs(weight);
        }
    }
    double gain = 0;
    for (int step = 0; step <= STEPS; step++)
        gain = fmax(gain, sums[step]);
    return order == 0 && gain < 1 + 1e-9 ? 1 : 1.01 * gain; /* its peak may lie between two steps */
}

double block_gain(const RtProbe *probe, int dim)
{
    double gain = 1;
    for (int axis = 0; axis < dim; axis++)
        gain *= axis_gain(probe->kernel, probe->order[axis]);
    return gain;
}

/* The weights sum to 1, so the probe strays from the middle of its samples by at most the gain
 * times half their spread. Samples that are all 0 give exactly 0. */
static bool test_finds_dead(const Mapper *m, SampleRange samples)
{
    const bool use_double = m->worker->program->use_double;
    const double size = fmax(-samples.lo, samples.hi);
    if (size > (use_double ? DBL_MAX : FLT_MAX) * 0x1p-24) /* its partial sums could overflow */
        return false;
    const double overshoot = (m->gain - 1) * (samples.hi - samples.lo) / 2;
    const double underflow = size == 0 ? 0 : use_double ? DBL_MIN : FLT_MIN;
    const double margin = overshoot + block_rounding(use_double) * m->gain * size + underflow;
    return !m->test(m->worker, m->context, samples.lo - margin, samples.hi + margin);
}

static Verdict *verdict_for(Mapper *m, SampleRange range)
{
    uint64_t bits[2];
    memcpy(bits, &range, sizeof bits);
    const uint64_t mixed = (bits[0] ^ bits[0] >> 29) * 0x9e3779b97f4a7c15U +
                           (bits[1] ^ bits[1] >> 29) * 0xc2b2ae3d27d4eb4fU;
    return &m->verdicts[mixed >> (64 - VERDICT_BITS)];
}

static bool is_dead(Mapper *m, SampleRange range)
{
    if (m->dead.lo <= range.lo && range.hi <= m->dead.hi)
        return true;
    if (isnan(range.lo))
        return false;
    Verdict *v = verdict_for(m, range);
    if (v->known && v->range.lo == range.lo && v->range.hi == range.hi)
        return v->dead;
    *v = (Verdict){range, true, test_finds_dead(m, range)};
    if (v->dead) {
        const SampleRange both = {fmin(m->dead.lo, range.lo), fmax(m->dead.hi, range.hi)};
        if (test_finds_dead(m, both))
            m->dead = both;
    }
    return v->dead;
}

/* The samples, along one axis, that a block's stencils touch. */
typedef struct {
    int64_t first, last;
    bool whole; /* none of them, nor any position that the block stands for, is past the edge */
} Reach;

static Reach reach(const Mapper *m, int axis, int64_t block)
{
    if (axis >= m->image->dim)
        return (Reach){0, 0, true};
    const int64_t first = block * BLOCK_CELLS + 1 - m->support;
    const int64_t last = (block + 1) * BLOCK_CELLS - 1 + m->support;
    const int64_t size = m->image->size[axis];
    return (Reach){first < 0 ? 0 : first, last < size ? last : size - 1, first > 0 && last < size};
}

static float at_most(double x)
{
    const float near = (float)x;
    return near > x ? nextafterf(near, -INFINITY) : near;
}

/* The range of the samples that each block in a row can touch. */
static const KeptRange *ranges_of_row(Mapper *m, int64_t row, Reach y, Reach z)
{
    const RtImage *image = m->image;
    KeptRange *kept = m->kept + row * m->count[0];
    if (m->is_kept[row])
        return kept;
    const int64_t row_bytes = image->size[0] * image->components * sample_bytes(image->type);
    const void *rows[SWEEP_WIDEST * SWEEP_WIDEST];
    Bundle bundle = {.rows = rows,
                     .length = image->size[0],
                     .block_count = m->count[0],
                     .components = image->components,
                     .component = m->probe->component,
                     .support = m->support,
                     .lows = m->lows,
                     .highs = m->highs};
    for (int64_t k = z.first; k <= z.last; k++)
        for (int64_t j = y.first; j <= y.last; j++)
            rows[bundle.row_count++] =
                (const char *)image->samples + (k * image->size[1] + j) * row_bytes;
    sweep_ranges(image->type, &bundle, m->ranges);
    for (int64_t block = 0; block < m->count[0]; block++)
        kept[block] = (KeptRange){at_most(m->ranges[block].lo), -at_most(-m->ranges[block].hi)};
    m->is_kept[row] = true;
    return kept;
}

/* Mark the dead blocks in one row of the map, and count them. */
static int64_t map_row(Mapper *m, int64_t row, uint8_t *map)
{
    uint8_t *bytes = memset(map + row * m->count[0], 0, (size_t)m->count[0]);
    const Reach y = reach(m, 1, row % m->count[1]);
    const Reach z = reach(m, 2, row / m->count[1]);
    const bool edges_may_die = block_edges_may_die(m->probe->border);
    if (!edges_may_die && !(y.whole && z.whole))
        return 0;

    const KeptRange *ranges = ranges_of_row(m, row, y, z);
    int64_t dead = 0;
    for (int64_t block = 0; block < m->count[0]; block++) {
        const bool whole = y.whole && z.whole && reach(m, 0, block).whole;
        SampleRange range = {ranges[block].lo, ranges[block].hi};
        if (!whole && m->probe->border == BORDER_CONSTANT) /* unlike fmin, this keeps a NaN */
            range = (SampleRange){range.lo > 0 ? 0 : range.lo, range.hi < 0 ? 0 : range.hi};
        bytes[block] = (whole || edges_may_die) && is_dead(m, range);
        dead += bytes[block];
    }
    return dead;
}

/* False if the map is not worth having, which a few scattered rows usually show at little cost. */
static bool mark_blocks(Mapper *m, uint8_t *map)
{
    const int64_t rows = m->count[1] * m->count[2];
    int64_t dead = 0;
    if (rows >= 4L * SAMPLED_ROWS) {
        for (int i = 0; i < SAMPLED_ROWS; i++)
            dead += map_row(m, (int64_t)((double)rows * random_real(0, i)), map);
        if (2 * dead * LEAST_DEAD < SAMPLED_ROWS * m->count[0])
            return false;
        dead = 0;
    }
    for (int64_t row = 0; row < rows; row++) {
        if (__atomic_load_n(&m->worker->alarm, __ATOMIC_RELAXED)) /* the run is being stopped */
            return false;
        dead += map_row(m, row, map);
    }
    return dead * LEAST_DEAD >= rows * m->count[0];
}

const RtSequence *rt_block_map(RtWorker *w, const RtImage *image, const RtProbe *probe,
                               RtBlockTest *test, const void *context)
{
    if (!image)
        return NULL;
    int64_t count[MAX_DIM];
    for (int axis = 0; axis < MAX_DIM; axis++)
        count[axis] = pieces(image->size[axis], BLOCK_CELLS);
    const int64_t rows = count[1] * count[2], blocks = count[0] * rows;
    if (blocks > INT32_MAX)
        return NULL;
    RtSequence *map = rt_allocate(w, TY_BOOLS, blocks);

    /* A map only saves time, so without the memory to make one the program goes on with none. */
    const size_t row_room =
        (size_t)(image->size[0] * image->components * sample_bytes(image->type)) + SWEEP_CHUNK;
    const int support = kernel_support(probe->kernel);
    KeptRange *kept = image_table((RtImage *)image, (int64_t)probe->component * MAX_TAPS + support,
                                  (size_t)blocks * sizeof *kept + (size_t)rows * sizeof(bool));
    Mapper *m =
        kept ? calloc(1, sizeof *m + (size_t)count[0] * sizeof(SampleRange) + 2 * row_room) : NULL;
    if (!m)
        return NULL;
    m->kept = kept;
    m->is_kept = (bool *)(kept + blocks);
    m->worker = w;
    m->image = image;
    m->probe = probe;
    m->test = test;
    m->context = context;
    m->support = support;
    m->gain = block_gain(probe, image->dim);
    memcpy(m->count, count, sizeof count);
    m->dead = (SampleRange){INFINITY, -INFINITY};
    m->lows = m->ranges + count[0];
    m->highs = (char *)m->lows + row_room;
    const bool worth_it = mark_blocks(m, map->items);
    free(m);
    if (!worth_it)
        return NULL;
    sweep_distances(map->items, count);
    return map;
}
