/* runtime/opencl/device/to_sequence.cl: the sink that makes a sequence. See stage.cl.
 * A work-item has one sample. A tile that keeps any adds a Piece to `store`, which has room. */

typedef struct {
    flag kept[GROUP_SIZE];
    uint at;
} Pool;

typedef struct {
    RtCell items[ITEM_COUNT];
} Share;

INLINE void open_sink(RtWorker *w, local Pool *pool, Share *share)
{
    pool->kept[get_local_id(0)] = false;
}

INLINE void take_items(RtWorker *w, local Pool *pool, Share *share, uint n, ulong sample,
                       const RtCell *items)
{
    pool->kept[n] = true;
#pragma unroll
    for (int c = 0; c < ITEM_COUNT; c++)
        share->items[c] = items[c];
}

INLINE void close_sink(RtWorker *w, local Pool *pool, Share *share, bool spoilt)
{
    global ulong *words = (global ulong *)w->store;
    const bool kept = !spoilt && pool->kept[get_local_id(0)];
    uint before = 0, count = 0;
    for (int n = 0; kept && n < GROUP_SIZE; n++) {
        before += n < get_local_id(0) && pool->kept[n];
        count += pool->kept[n];
    }
    if (kept && before == 0) {
        const Piece piece = {w->row, count * ITEM_COUNT};
        pool->at = atomic_add(&w->control->piece_words, piece_words(piece.length, ITEM_SIZE));
        *(global Piece *)(words + pool->at) = piece;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!kept)
        return;
#pragma unroll
    for (int c = 0; c < ITEM_COUNT; c++)
        cell_store(words + pool->at + 1, ITEM_SIZE, before * ITEM_COUNT + c, share->items[c]);
}
