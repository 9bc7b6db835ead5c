/* runtime/opencl/device/to_totals.cl: the sink that reduces. See stage.cl.
 *
 * A total has a cell for each item, and then the number of samples in it. Each tile leaves its own
 * in `store`, by a tree of a fixed shape, and fold_totals takes those. A real sum has 13 roundings
 * in a tile, and about one at each level above. If the first item is a KEY, a work-item has one
 * sample, so totals are always merged in their samples' order. */

enum { COUNT = ITEM_COUNT, TOTAL_CELLS };

constant ValueType item_types[] = {ITEM_TYPES};

typedef struct {
    RtCell cells[TOTAL_CELLS];
} Share;

typedef struct {
    RtCell cells[TOTAL_CELLS][GROUP_SIZE];
} Pool;

INLINE void merge(RtCell *total, const RtCell *later)
{
    if (later[COUNT] == 0)
        return;
    const bool wins = KEY && combine(REDUCTION, item_types[0], total[0], later[0]) != total[0];
#pragma unroll
    for (int c = 0; c < ITEM_COUNT; c++)
        total[c] = total[COUNT] == 0 || wins ? later[c]
                   : KEY                     ? total[c]
                                             : combine(REDUCTION, item_types[c], total[c], later[c]);
    total[COUNT] += later[COUNT];
}

INLINE void open_sink(RtWorker *w, local Pool *pool, Share *share)
{
#pragma unroll
    for (int c = 0; c < TOTAL_CELLS; c++)
        share->cells[c] = 0;
}

INLINE void take_items(RtWorker *w, local Pool *pool, Share *share, uint n, ulong sample,
                       RtCell *items)
{
    items[COUNT] = 1;
    merge(share->cells, items);
}

INLINE void close_sink(RtWorker *w, local Pool *pool, Share *share, bool spoilt)
{
    const uint me = get_local_id(0);
    for (uint apart = 1; apart < GROUP_SIZE; apart *= 2) {
        const uint place = me & (2 * apart - 1);
        RtCell later[TOTAL_CELLS];
        if (place == apart) {
#pragma unroll
            for (int c = 0; c < TOTAL_CELLS; c++)
                pool->cells[c][me] = share->cells[c];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (place == 0) {
#pragma unroll
            for (int c = 0; c < TOTAL_CELLS; c++)
                later[c] = pool->cells[c][me + apart];
            merge(share->cells, later);
        }
    }
    if (me > 0 || spoilt)
        return;
#pragma unroll
    for (int c = 0; c < TOTAL_CELLS; c++)
        ((global RtCell *)w->store)[(size_t)w->row * TOTAL_CELLS + c] = share->cells[c];
}

/* What rounding took from a + b to make it `sum`: Knuth's two-sum. */
INLINE real rounding_of(real a, real b, real sum)
{
    const real of_b = sum - a;
    return (a - (sum - of_b)) + (b - of_b);
}

#define IS_REAL_SUM(c) \
    (item_types[c] == TY_REAL && (REDUCTION == REDUCE_SUM || REDUCTION == REDUCE_MEAN))

/* Merges each run of `length` totals into one. */
kernel void fold_totals(ulong count, global RtCell *to, global const RtCell *from, ulong length)
{
    FOR_WORK_ITEM(i);
    RtCell total[TOTAL_CELLS] = {0}, before[TOTAL_CELLS], later[TOTAL_CELLS];
    real lost[TOTAL_CELLS] = {0};
    for (size_t k = i * RUN_LENGTH; k < length && k < (i + 1) * RUN_LENGTH; k++) {
#pragma unroll
        for (int c = 0; c < TOTAL_CELLS; c++) {
            before[c] = total[c];
            later[c] = from[k * TOTAL_CELLS + c];
        }
        merge(total, later);
#pragma unroll
        for (int c = 0; c < ITEM_COUNT; c++)
            if (IS_REAL_SUM(c))
                lost[c] += rounding_of(real_from_cell(before[c]), real_from_cell(later[c]),
                                       real_from_cell(total[c]));
    }
#pragma unroll
    for (int c = 0; c < TOTAL_CELLS; c++)
        to[i * TOTAL_CELLS + c] = lost[c] != 0 && isfinite(lost[c])
                                      ? real_cell(real_from_cell(total[c]) + lost[c])
                                      : total[c];
}
