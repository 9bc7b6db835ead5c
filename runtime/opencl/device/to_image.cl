/* runtime/opencl/device/to_image.cl: the sink that makes an image, in `store`. See stage.cl. */

typedef int Pool, Share;

INLINE void open_sink(RtWorker *w, local Pool *pool, Share *share)
{
}

INLINE void take_items(RtWorker *w, local Pool *pool, Share *share, uint n, ulong sample,
                       const RtCell *items)
{
#pragma unroll
    for (int c = 0; c < ITEM_COUNT; c++)
        ((global real *)w->store)[sample * ITEM_COUNT + c] = real_from_cell(items[c]);
}

INLINE void close_sink(RtWorker *w, local Pool *pool, Share *share, bool spoilt)
{
}
