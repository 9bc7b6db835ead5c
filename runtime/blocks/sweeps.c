#include "runtime/blocks/sweeps.h"

#include <stdlib.h>
#include <string.h>

#define LESSER(a, b) ((b) < (a) ? (b) : (a))
#define GREATER(a, b) ((a) < (b) ? (b) : (a))

/* Unrolled, a short loop is no longer seen as one vector. */
#define KEEP_LOOP _Pragma("GCC unroll 1")

/* fold_T gives the least of some rows and the greatest of some others, sample by sample. Zero
 * times a sample is NaN just when the sample is not finite, and costs nothing for an integer. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DEFINE_FOLD(T)                                                                          \
    __attribute__((always_inline)) static inline void fold_##T(                                 \
        const void *const *lows, const void *const *highs, int count, int64_t length, T *least, \
        T *greatest)                                                                            \
    {                                                                                           \
        enum { N = SWEEP_CHUNK / 2 / sizeof(T) }; /* in each of two vectors */                  \
        for (int64_t at = 0; at < length; at += 2 * N) {                                        \
            T lo[2][N], hi[2][N], poison[2][N] = {0};                                           \
            memcpy(lo, (const T *)lows[0] + at, sizeof lo);                                     \
            memcpy(hi, (const T *)highs[0] + at, sizeof hi);                                    \
            for (int r = 0; r < count; r++) {                                                   \
                const T *low = (const T *)lows[r] + at, *high = (const T *)highs[r] + at;       \
                KEEP_LOOP for (int i = 0; i < N; i++)                                           \
                {                                                                               \
                    lo[0][i] = LESSER(lo[0][i], low[i]);                                        \
                    lo[1][i] = LESSER(lo[1][i], low[N + i]);                                    \
                    hi[0][i] = GREATER(hi[0][i], high[i]);                                      \
                    hi[1][i] = GREATER(hi[1][i], high[N + i]);                                  \
                    poison[0][i] = (T)(poison[0][i] + low[i] * 0);                              \
                    poison[1][i] = (T)(poison[1][i] + low[N + i] * 0);                          \
                }                                                                               \
            }                                                                                   \
            for (int i = 0; i < N; i++) {                                                       \
                lo[0][i] = (T)(lo[0][i] + poison[0][i]);                                        \
                lo[1][i] = (T)(lo[1][i] + poison[1][i]);                                        \
            }                                                                                   \
            memcpy(least + at, lo, sizeof lo);                                                  \
            memcpy(greatest + at, hi, sizeof hi);                                               \
        }                                                                                       \
    }

/* First across the rows, and then along what is left, as if its shifted copies were rows too. A
 * block at either end takes the nearest whole window, which holds all of its samples. */
#define DEFINE_SWEEP(id, suffix, T, name)                                                         \
    DEFINE_FOLD(T)                                                                                \
    static void sweep_##suffix(const Bundle *b, SampleRange *ranges)                              \
    {                                                                                             \
        T *lo = b->lows, *hi = b->highs;                                                          \
        fold_##T(b->rows, b->rows, b->row_count, b->length * b->components, lo, hi);              \
        const int width = (int)LESSER(b->length, BLOCK_CELLS + 2 * b->support - 1);               \
        const void *lows[SWEEP_WIDEST] = {lo}, *highs[SWEEP_WIDEST] = {hi};                       \
        for (int64_t shift = 1; shift < width; shift++) {                                         \
            lows[shift] = lo + shift * b->components;                                             \
            highs[shift] = hi + shift * b->components;                                            \
        }                                                                                         \
        const int64_t last = b->length - width;                                                   \
        fold_##T(lows, highs, width, (last + 1) * b->components, lo, hi);                         \
        for (int64_t block = 0; block < b->block_count; block++) {                                \
            const int64_t first = LESSER(last, GREATER(0, block * BLOCK_CELLS + 1 - b->support)); \
            const int64_t at = first * b->components + b->component;                              \
            ranges[block] = (SampleRange){(double)lo[at], (double)hi[at]};                        \
        }                                                                                         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

FOR_SAMPLE_TYPES(DEFINE_SWEEP)

#define SWEEP_OF(id, suffix, T, name) sweep_##suffix,

void sweep_ranges(SampleType type, const Bundle *bundle, SampleRange *ranges)
{
    static void (*const sweeps[])(const Bundle *, SampleRange *) = {FOR_SAMPLE_TYPES(SWEEP_OF)};
    sweeps[type](bundle, ranges);
}

/* ---- Distances ---- */

/* Each unit costs one more erosion, and beyond this few leaps would be saved. */
enum { GREATEST_DISTANCE = 12 };

/* A byte stays 1 if those a stride before and after it are 1. */
static void erode(uint8_t *restrict to, const uint8_t *restrict from, int64_t size, int64_t stride)
{
    for (int64_t at = 0; at < size; at += SWEEP_CHUNK)
        for (int i = 0; i < SWEEP_CHUNK; i++)
            to[at + i] = from[at + i - stride] & from[at + i] & from[at + i + stride];
}

static void accumulate(uint8_t *restrict sum, const uint8_t *restrict bytes, int64_t size)
{
    int64_t at = 0;
    for (; at + SWEEP_CHUNK <= size; at += SWEEP_CHUNK)
        for (int i = 0; i < SWEEP_CHUNK; i++)
            sum[at + i] += bytes[at + i];
    for (; at < size; at++)
        sum[at] += bytes[at];
}

/* A block's distance is the number of erosions that it survives. The rows are treated as one long
 * run, so the end of each feels the start of the next; that only ever shortens a distance. */
void sweep_distances(uint8_t *map, const int64_t count[MAX_DIM])
{
    const int64_t size = count[0] * count[1] * count[2];
    const int64_t strides[] = {1, count[0], count[0] * count[1]};
    const int64_t margin = SWEEP_CHUNK + strides[count[2] > 1 ? 2 : 1];
    const size_t room = (size_t)(2 * size + 4 * margin);
    uint8_t *memory = malloc(room);
    if (!memory)
        return;
    memset(memory, 1, room);
    uint8_t *dead = memcpy(memory + margin, map, (size_t)size);
    uint8_t *spare = dead + size + 2 * margin;
    for (int distance = 1; distance < GREATEST_DISTANCE; distance++) {
        for (int axis = 0; axis < MAX_DIM; axis++) {
            if (count[axis] == 1)
                continue;
            uint8_t *eroded = spare;
            erode(eroded, dead, size, strides[axis]);
            spare = dead;
            dead = eroded;
        }
        accumulate(map, dead, size);
    }
    free(memory);
}
