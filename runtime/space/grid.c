/* runtime/space/grid.c: points sorted by cell, with a counting sort, and then by id. */
#include "runtime/space/index.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    POINTS_WORTH_A_THREAD = 2048,
    DENSE_CELLS_PER_POINT = 8 * CELLS_IN_GROUP,
    LONGEST_INSERTION_SORT = 24,
    SMALLEST_TABLE = 64,
    NO_BLOCK = -1,
};

/* An entry of a sparse grid's table. */
typedef struct {
    int32_t at[MAX_DIM];
    int32_t first_cell; /* or NO_BLOCK */
} Block;

Scale scale_of_class(int class)
{
    uint64_t bits = (uint64_t) class << CLASS_SHIFT;
    double side;
    memcpy(&side, &bits, sizeof side);
    double blocks = class > 0 ? 1 / side : 0;
    return (Scale){{CELLS_IN_BLOCK * blocks, blocks, blocks}};
}

/* The block's entry, or the free one where it belongs. The table is never more than half full. */
static Block *find_block(const Grid *grid, int32_t x, int32_t y, int32_t z)
{
    Block *table = grid->table.data;
    size_t mask = grid->table.size / sizeof *table - 1;
    uint32_t row = random_mix((uint32_t)y + random_mix((uint32_t)z));
    for (size_t i = random_mix((uint32_t)x + row);; i++) {
        Block *block = &table[i & mask];
        if (block->first_cell == NO_BLOCK ||
            (block->at[0] == x && block->at[1] == y && block->at[2] == z))
            return block;
    }
}

/* ---- Building ---- */

typedef struct {
    Grid *grid;
    const Cloud *cloud;
    GridScratch *scratch;
    int parts;
} Build;

typedef struct {
    Box box;
    int32_t plain; /* the part's first point that is left to the plain loops */
} Bounds;

static Run share_of(const Build *build, int64_t total, int64_t part)
{
    return (Run){(int32_t)(total * part / build->parts),
                 (int32_t)(total * (part + 1) / build->parts)};
}

int32_t cloud_bound(const Cloud *cloud, Run run, Box *box)
{
    Box all = empty_box();
    int32_t plain = HAS_AVX2_FORMS && cloud->vectorised ? avx2_bound(cloud, run, &all) : run.start;
    double point[MAX_DIM];
    for (int32_t slot = plain; slot < run.end; slot++)
        if (cloud_point(cloud, slot, point))
            box_include(&all, point, point);
    *box = all;
    return plain;
}

static bool bound_part(void *context, int worker, int64_t part)
{
    (void)worker;
    const Build *build = context;
    Bounds *bounds = (Bounds *)build->scratch->bounds.data + part;
    bounds->plain =
        cloud_bound(build->cloud, share_of(build, build->cloud->count, part), &bounds->box);
    return true;
}

static void choose_layout(const Build *build)
{
    Grid *grid = build->grid;
    const Bounds *bounds = build->scratch->bounds.data;
    Box box = empty_box();
    for (int part = 0; part < build->parts; part++)
        box_include(&box, bounds[part].box.low, bounds[part].box.high);
    if (box.low[0] > box.high[0])
        box = (Box){0};
    double cells = 1, most = fmin(DENSE_CELLS_PER_POINT * (build->cloud->count + 64.0), 0x1p30);
    for (int axis = 0; axis < MAX_DIM; axis++) {
        grid->low[axis] = cell_of(box.low[axis], grid->scale.per_unit[axis]);
        grid->high[axis] = cell_of(box.high[axis], grid->scale.per_unit[axis]);
        grid->stride[axis] = (int32_t)fmin(cells, most);
        cells *= grid->high[axis] - grid->low[axis] + 1;
    }
    grid->dense = cells <= most;
    grid->cell_count = grid->dense ? (int32_t)cells : 0;
}

/* Points that are not finite go in one more cell, after the rest, where no query looks. */
static bool number_densely(void *context, int worker, int64_t part)
{
    (void)worker;
    const Build *build = context;
    const Cloud cloud = *build->cloud;
    const Grid *grid = build->grid;
    int32_t *restrict cells = build->scratch->cells.data;
    Run share = share_of(build, cloud.count, part);
    int32_t plain = ((const Bounds *)build->scratch->bounds.data)[part].plain;
    if (HAS_AVX2_FORMS && plain > share.start)
        avx2_number(grid, &cloud, (Run){share.start, plain}, cells);
    for (int32_t slot = plain; slot < share.end; slot++) {
        double point[MAX_DIM];
        int32_t cell = grid->cell_count;
        if (cloud_point(&cloud, slot, point)) {
            cell = 0;
#pragma GCC unroll 3
            for (int axis = 0; axis < MAX_DIM; axis++)
                cell += (cell_of(point[axis], grid->scale.per_unit[axis]) - grid->low[axis]) *
                        grid->stride[axis];
        }
        cells[slot] = cell;
    }
    return true;
}

/* Blocks are numbered as they are met. Cell 0 is for the points that are not finite. False if the
 * table is too small. */
static bool number_blocks(const Build *build)
{
    Grid *grid = build->grid;
    const Cloud *cloud = build->cloud;
    size_t room = grid->table.size / sizeof(Block) / 2;
    memset(grid->table.data, NO_BLOCK, grid->table.size);
    int32_t *cells = build->scratch->cells.data;
    grid->cell_count = 1;
    for (int32_t slot = 0; slot < cloud->count; slot++) {
        double point[MAX_DIM];
        cells[slot] = 0;
        if (!cloud_point(cloud, slot, point))
            continue;
        const double *per_unit = grid->scale.per_unit;
        int32_t x = cell_of(point[0], per_unit[0]), y = cell_of(point[1], per_unit[1]),
                z = cell_of(point[2], per_unit[2]);
        Block *block = find_block(grid, x / CELLS_IN_BLOCK, y, z);
        if (block->first_cell == NO_BLOCK) {
            if (room-- == 0)
                return false;
            *block = (Block){{x / CELLS_IN_BLOCK, y, z}, grid->cell_count};
            grid->cell_count += CELLS_IN_BLOCK;
        }
        cells[slot] = block->first_cell + x % CELLS_IN_BLOCK;
    }
    return true;
}

static int compare_blocks(const void *left, const void *right, void *context)
{
    const Block *table = context;
    const int32_t *a = table[*(const int32_t *)left].at, *b = table[*(const int32_t *)right].at;
    int axis = a[2] != b[2] ? 2 : a[1] != b[1];
    return (a[axis] > b[axis]) - (a[axis] < b[axis]);
}

/* Numbers the blocks as a dense grid would, so that near ones are near in memory. */
static void sort_blocks(const Build *build)
{
    const GridScratch *scratch = build->scratch;
    Block *table = build->grid->table.data;
    int32_t *entries = scratch->slots.data, *shifts = scratch->ranks.data, count = 0;
    for (size_t i = 0; i < build->grid->table.size / sizeof *table; i++)
        if (table[i].first_cell != NO_BLOCK)
            entries[count++] = (int32_t)i;
    qsort_r(entries, (size_t)count, sizeof *entries, compare_blocks, table);
    for (int32_t i = 0; i < count; i++) {
        int32_t *first = &table[entries[i]].first_cell, wanted = 1 + i * CELLS_IN_BLOCK;
        shifts[(*first - 1) / CELLS_IN_BLOCK] = wanted - *first;
        *first = wanted;
    }
    int32_t *cells = scratch->cells.data;
    for (int32_t slot = 0; slot < build->cloud->count; slot++)
        cells[slot] += cells[slot] > 0 ? shifts[(cells[slot] - 1) / CELLS_IN_BLOCK] : 0;
}

/* A table no larger than it need be stays in the cache. `guess` is the last step's blocks. */
static bool number_sparsely(const Build *build, size_t guess)
{
    if (build->cloud->count >= INT32_MAX / CELLS_IN_BLOCK - CELLS_IN_GROUP)
        return false;
    size_t entries = SMALLEST_TABLE;
    while (entries < 3 * guess)
        entries *= 2;
    do {
        if (!bytes_resize(&build->grid->table, entries * sizeof(Block)))
            return false;
        entries *= 4;
    } while (!number_blocks(build));
    if (guess == 0) /* afterwards the points follow the tour, and so meet the blocks in order */
        sort_blocks(build);
    return true;
}

/* In strips of a fixed length, which the C compiler turns into vector code. */
static int32_t count_below(const int32_t *cells, int32_t count, int32_t limit)
{
    enum { STRIP = 64 };
    int32_t below = 0, at = 0;
    for (; at + STRIP <= count; at += STRIP)
        for (size_t i = 0; i < STRIP; i++)
            below += (cells + at)[i] < limit;
    for (; at < count; at++)
        below += cells[at] < limit;
    return below;
}

/* Finds the points in a range of cells. Gives the places where they will go, and lists their slots
 * at the same places of the scratch. */
static Run select_points(const Build *build, Run range)
{
    const int32_t *cells = build->scratch->cells.data;
    int32_t *slots = build->scratch->slots.data, count = build->cloud->count;
    if (build->parts == 1) {
        for (int32_t slot = 0; slot < count; slot++)
            slots[slot] = slot;
        return (Run){0, count};
    }
    Run places = {count_below(cells, count, range.start), count_below(cells, count, range.end)};
    for (int32_t slot = 0, at = places.start; at < places.end; slot++) {
        slots[at] = slot;
        at += (uint32_t)(cells[slot] - range.start) < (uint32_t)(range.end - range.start);
    }
    return places;
}

/* From the lowest digit, up to the last in which the ids differ. */
static void radix_sort(int32_t *slots, int32_t *spare, int32_t count, const int64_t *ids)
{
    enum { DIGIT_BITS = 6, DIGITS = 1 << DIGIT_BITS };
    int64_t differing = 0;
    for (int32_t i = 1; i < count; i++)
        differing |= ids[slots[i]] ^ ids[slots[0]];
    for (int shift = 0; shift < 63 && differing >> shift > 0; shift += DIGIT_BITS) {
        int32_t starts[DIGITS + 1] = {0};
        for (int32_t i = 0; i < count; i++)
            starts[(ids[slots[i]] >> shift & (DIGITS - 1)) + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (int32_t i = 0; i < count; i++)
            spare[starts[ids[slots[i]] >> shift & (DIGITS - 1)]++] = slots[i];
        memcpy(slots, spare, sizeof *slots * (size_t)count);
    }
}

static void sort_by_id(int32_t *slots, int32_t *spare, int32_t count, const int64_t *ids)
{
    if (count > LONGEST_INSERTION_SORT) {
        radix_sort(slots, spare, count, ids);
        return;
    }
    for (int32_t i = 1; i < count; i++) {
        int32_t slot = slots[i], at = i;
        for (; at > 0 && ids[slots[at - 1]] > ids[slot]; at--)
            slots[at] = slots[at - 1];
        slots[at] = slot;
    }
}

/* Few cells need it, if the points are still much in the order of an earlier grid. */
static void order_cells(const Build *build, Run places)
{
    const int32_t *cells = build->scratch->cells.data;
    const int64_t *ids = build->cloud->ids;
    int32_t *sorted = build->grid->points.slots.data;
    const int32_t *starts = build->grid->starts.data;
    int32_t last_cell = -1;
    int64_t last_id = 0;
    for (int32_t at = places.start; at < places.end; at++) {
        const int32_t slot = sorted[at];
        const int64_t behind = (ids[slot] - last_id) & -(int64_t)(cells[slot] == last_cell);
        last_cell = cells[slot];
        last_id = ids[slot];
        if (behind >= 0)
            continue;
        const int32_t *start =
            starts + cell_number(build->grid->groups.data, (uint32_t)cells[slot]);
        sort_by_id(sorted + start[0], (int32_t *)build->scratch->ranks.data + start[0],
                   start[1] - start[0], ids);
        at = start[1] - 1;
    }
}

static void occupy(CellGroup *groups, uint32_t cell)
{
    groups[cell / CELLS_IN_GROUP].occupied |= 1U << cell % CELLS_IN_GROUP;
}

/* Numbers the occupied cells of some groups, whose points are at `places`, from `number` on.
 * Returns the number after the last. */
static int32_t number_occupied(const Build *build, Run range, Run places, int32_t number)
{
    const int32_t *cells = build->scratch->cells.data, *slots = build->scratch->slots.data;
    CellGroup *groups = build->grid->groups.data;
    memset(groups + range.start, 0, sizeof *groups * (size_t)(range.end - range.start));
    /* Points that follow each other mostly change one word, and each would wait for the last. */
    const int32_t half = (places.end - places.start + 1) / 2;
    for (int32_t i = 0; i < half; i++) {
        occupy(groups, (uint32_t)cells[slots[places.start + i]]);
        occupy(groups, (uint32_t)cells[slots[places.end - 1 - i]]);
    }
    for (int32_t i = range.start; i < range.end; i++)
        groups[i].end = number += __builtin_popcount(groups[i].occupied);
    return number;
}

/* A counting sort of the points at `places`, whose cells have the numbers in `used`. */
static void sort_by_cell(const Build *build, Run places, Run used)
{
    const int32_t *cells = build->scratch->cells.data, *slots = build->scratch->slots.data;
    const CellGroup *groups = build->grid->groups.data;
    int32_t *starts = build->grid->starts.data, *sorted = build->grid->points.slots.data;
    int32_t *numbers = build->scratch->numbers.data;
    int32_t *ranks = build->scratch->ranks.data; /* of each point within its cell */
    memset(starts + used.start, 0, sizeof *starts * (size_t)(used.end + 1 - used.start));
    if (HAS_AVX2_FORMS && build->cloud->vectorised)
        avx2_find_numbers(groups, cells, slots, places, numbers);
    else
        find_numbers(groups, cells, slots, places, numbers);
    for (int32_t at = places.start; at < places.end; at++)
        ranks[at] = starts[numbers[at]]++;
    for (int32_t number = used.start, start = places.start; number <= used.end; number++) {
        int32_t count = starts[number];
        starts[number] = start;
        start += count;
    }
    for (int32_t at = places.start; at < places.end; at++)
        sorted[starts[numbers[at]] + ranks[at]] = slots[at];
}

static int32_t group_count(const Grid *grid)
{
    return grid->cell_count / CELLS_IN_GROUP + 1;
}

/* Each part sorts a range of groups, so no two write to the same place. It needs at most a number
 * for each of its points, and one more to mark their end. */
static bool sort_part(void *context, int worker, int64_t part)
{
    (void)worker;
    const Build *build = context;
    Run range = share_of(build, group_count(build->grid), part);
    Run places =
        select_points(build, (Run){range.start * CELLS_IN_GROUP, range.end * CELLS_IN_GROUP});
    int32_t first = places.start + (int32_t)part;
    sort_by_cell(build, places, (Run){first, number_occupied(build, range, places, first)});
    if (build->cloud->ids)
        order_cells(build, places);
    sorted_fill(&build->grid->points, build->cloud, places);
    return true;
}

bool grid_build(Grid *grid, const Cloud *cloud, GridScratch *scratch, Pool *pool, int workers)
{
    int most_parts = cloud->count / POINTS_WORTH_A_THREAD + 1;
    Build build = {grid, cloud, scratch, workers < most_parts ? workers : most_parts};
    size_t size = sizeof(int32_t) * (size_t)cloud->count;
    if (!bytes_resize(&scratch->bounds, sizeof(Bounds) * (size_t)build.parts) ||
        !bytes_resize(&scratch->cells, size) || !bytes_resize(&scratch->slots, size) ||
        !bytes_resize(&scratch->numbers, size) || !bytes_resize(&scratch->ranks, size) ||
        !sorted_resize(&grid->points, cloud))
        return false;
    size_t blocks_before = grid->dense ? 0 : (size_t)grid->cell_count / CELLS_IN_BLOCK;
    grid->scale = scale_of_class(grid->class);
    pool_run(pool, &(PoolJob){bound_part, &build, build.parts, .workers = workers});
    choose_layout(&build);
    if (grid->dense)
        pool_run(pool, &(PoolJob){number_densely, &build, build.parts, .workers = workers});
    else if (!number_sparsely(&build, blocks_before))
        return false;
    const int32_t numbers = /* see sort_part */
        build.parts == 1 && grid->cell_count < cloud->count ? grid->cell_count + 1 : cloud->count;
    if (!bytes_resize(&grid->groups, sizeof(CellGroup) * (size_t)group_count(grid)) ||
        !bytes_resize(&grid->starts, sizeof(int32_t) * ((size_t)numbers + (size_t)build.parts)))
        return false;
    pool_run(pool, &(PoolJob){sort_part, &build, build.parts, .workers = workers});
    return true;
}

void grid_free(Grid *grid)
{
    bytes_free(&grid->table);
    bytes_free(&grid->groups);
    bytes_free(&grid->starts);
    sorted_free(&grid->points);
}

/* ---- Searching ---- */

static int sparse_row(const Grid *grid, const CellRange *range, int32_t y, int32_t z, Run *runs)
{
    int count = 0;
    for (int32_t x = range->low[0]; x <= range->high[0];) {
        int32_t last = x | (CELLS_IN_BLOCK - 1);
        last = last < range->high[0] ? last : range->high[0];
        int32_t first = find_block(grid, x / CELLS_IN_BLOCK, y, z)->first_cell;
        if (first != NO_BLOCK)
            runs[count++] =
                cells_run(grid, first + x % CELLS_IN_BLOCK, first + last % CELLS_IN_BLOCK + 1);
        x = last + 1;
    }
    return count;
}

int grid_runs(const Grid *grid, const Query *query, Run *runs)
{
    const CellRange range = cells_near(grid, query->centre, query->centre, query->reach);
    int count = 0;
    for (int32_t z = range.low[2]; z <= range.high[2]; z++) {
        for (int32_t y = range.low[1]; y <= range.high[1]; y++) {
            if (grid->dense)
                runs[count++] = dense_row(grid, &range, y, z);
            else
                count += sparse_row(grid, &range, y, z, runs + count);
        }
    }
    return count;
}
