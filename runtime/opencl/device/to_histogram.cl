/* runtime/opencl/device/to_histogram.cl: the sink that makes a histogram, in `store`. See stage.cl.
 *
 * A bin is one long integer, so its sum is exact and the order of the additions cannot show. If the
 * bins are few, a tile first fills its own in local memory. */

enum { LOCAL_WORDS = 2048, NO_BIN = -1 };

#define WEIGHTED (ITEM_COUNT > 1)
#define WORDS bin_words(WEIGHTED, REAL_BITS)
#define DIGITS (WORDS - WEIGHTED)

typedef int Share;

typedef struct {
    int bins[TILE_SAMPLES];
    real weights[WEIGHTED ? TILE_SAMPLES : 1];
    uint words[LOCAL_WORDS];
} Pool;

#if REAL_BITS == 64
enum { FRACTION_BITS = 52, EXPONENT_MASK = 0x7ff, LOWEST_BIT = 0 };
#else
enum { FRACTION_BITS = 23, EXPONENT_MASK = 0xff, LOWEST_BIT = LOWEST_FLOAT_BIT % 32 };
#endif

/* Whoever makes a digit overflow passes the carry on. */
#define DEFINE_ADDING(space)                                                           \
    INLINE void add_##space##_digits(space uint *bin, int at, long amount)             \
    {                                                                                  \
        for (; amount != 0 && at < DIGITS; at++) {                                     \
            const uint low = (uint)amount, old = low ? atomic_add(&bin[at], low) : 0;  \
            amount = (amount >> 32) + (old + low < old);                               \
        }                                                                              \
    }                                                                                  \
                                                                                       \
    INLINE void add_##space##_weight(space uint *bin, real x)                          \
    {                                                                                  \
        const ulong bits = real_cell(x), unit = (ulong)1 << FRACTION_BITS;             \
        const int exponent = bits >> FRACTION_BITS & EXPONENT_MASK;                    \
        const ulong whole = (bits & (unit - 1)) | (exponent > 0 ? unit : 0);           \
        const int place = LOWEST_BIT + exponent - (exponent > 0);                      \
        const long scale = (x < 0 ? -1 : 1) * (1L << place % 32);                      \
        if (!WEIGHTED) {                                                               \
            add_##space##_digits(bin, 0, 1);                                           \
        } else if (exponent == EXPONENT_MASK) {                                        \
            atomic_or(&bin[DIGITS], (x < 0 ? 0 : BIN_ABOVE) | (x > 0 ? 0 : BIN_BELOW)); \
        } else {                                                                       \
            add_##space##_digits(bin, place / 32, (long)(uint)whole * scale);          \
            add_##space##_digits(bin, place / 32 + 1, (long)(whole >> 32) * scale);    \
        }                                                                              \
    }

DEFINE_ADDING(local)
DEFINE_ADDING(global)

/* Those in use: all that the bins need, or none. */
INLINE int local_words(const RtWorker *w)
{
    return w->launch.bins <= LOCAL_WORDS / WORDS ? w->launch.bins * WORDS : 0;
}

INLINE void open_sink(RtWorker *w, local Pool *pool, Share *share)
{
    for (int n = get_local_id(0); n < TILE_SAMPLES; n += GROUP_SIZE)
        pool->bins[n] = NO_BIN;
    for (int i = get_local_id(0); i < local_words(w); i += GROUP_SIZE)
        pool->words[i] = 0;
}

INLINE void take_items(RtWorker *w, local Pool *pool, Share *share, uint n, ulong sample,
                       const RtCell *items)
{
    const integer bin = integer_from_cell(items[0]);
    const real weight = WEIGHTED ? real_from_cell(items[1]) : 1;
    if (bin < 0 || bin >= w->launch.bins)
        return;
    if (local_words(w) > 0) {
        add_local_weight(pool->words + bin * WORDS, weight);
        return;
    }
    pool->bins[n] = bin;
    if (WEIGHTED)
        pool->weights[n] = weight;
}

INLINE void close_sink(RtWorker *w, local Pool *pool, Share *share, bool spoilt)
{
    global uint *all = (global uint *)w->store;
    if (spoilt)
        return;
    for (int i = get_local_id(0); i < local_words(w); i += GROUP_SIZE) {
        if (i % WORDS < DIGITS)
            add_global_digits(all + i - i % WORDS, i % WORDS, pool->words[i]);
        else if (pool->words[i])
            atomic_or(all + i, pool->words[i]);
    }
    for (int n = get_local_id(0); n < TILE_SAMPLES; n += GROUP_SIZE)
        if (pool->bins[n] != NO_BIN)
            add_global_weight(all + (size_t)pool->bins[n] * WORDS, WEIGHTED ? pool->weights[n] : 1);
}
