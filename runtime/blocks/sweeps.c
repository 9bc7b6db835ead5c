#include "runtime/blocks/sweeps.h"

#include "runtime/blocks/blocks.h"

#include <stdlib.h>
#include <string.h>

#define LESSER(a, b) ((b) < (a) ? (b) : (a))
#define GREATER(a, b) ((a) < (b) ? (b) : (a))

/* First across the rows, a chunk at a time, and then along what is left. Zero times a sample is
 * NaN just when the sample is not finite, and nothing at all to compute for an integer. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DEFINE_SWEEP(name, T)                                                              \
    static void name(const Bundle *b, SampleRange *ranges)                                 \
    {                                                                                      \
        enum { N = 16 / sizeof(T) };                                                       \
        T *lows = b->lows, *highs = b->highs;                                              \
        for (int64_t at = 0; at < b->length * b->components; at += N) {                    \
            T lo[N], hi[N], poison[N] = {0};                                               \
            memcpy(lo, (const T *)b->rows[0] + at, sizeof lo);                             \
            memcpy(hi, lo, sizeof hi);                                                     \
            for (int r = 0; r < b->row_count; r++) {                                       \
                const T *row = (const T *)b->rows[r] + at;                                 \
                _Pragma("GCC unroll 1") for (int i = 0; i < N; i++)                        \
                {                                                                          \
                    lo[i] = LESSER(lo[i], row[i]);                                         \
                    hi[i] = GREATER(hi[i], row[i]);                                        \
                    poison[i] = (T)(poison[i] + row[i] * 0);                               \
                }                                                                          \
            }                                                                              \
            for (int i = 0; i < N; i++)                                                    \
                lo[i] = (T)(lo[i] + poison[i]);                                            \
            memcpy(lows + at, lo, sizeof lo);                                              \
            memcpy(highs + at, hi, sizeof hi);                                             \
        }                                                                                  \
        for (int64_t block = 0; block < b->block_count; block++) {                         \
            const int64_t first = GREATER(0, block * BLOCK_CELLS + 1 - b->support);        \
            const int64_t end = LESSER(b->length, (block + 1) * BLOCK_CELLS + b->support); \
            int64_t at = first * b->components + b->component;                             \
            T lo = lows[at], hi = highs[at], poison = 0;                                   \
            for (; at < end * b->components; at += b->components) {                        \
                lo = LESSER(lo, lows[at]);                                                 \
                hi = GREATER(hi, highs[at]);                                               \
                poison = (T)(poison + lows[at] * 0);                                       \
            }                                                                              \
            ranges[block] = (SampleRange){(double)(lo + poison), (double)hi};              \
        }                                                                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_SWEEP(sweep_i8, int8_t)
DEFINE_SWEEP(sweep_u8, uint8_t)
DEFINE_SWEEP(sweep_i16, int16_t)
DEFINE_SWEEP(sweep_u16, uint16_t)
DEFINE_SWEEP(sweep_i32, int32_t)
DEFINE_SWEEP(sweep_u32, uint32_t)
DEFINE_SWEEP(sweep_i64, int64_t)
DEFINE_SWEEP(sweep_u64, uint64_t)
DEFINE_SWEEP(sweep_f32, float)
DEFINE_SWEEP(sweep_f64, double)

void sweep_ranges(SampleType type, const Bundle *bundle, SampleRange *ranges)
{
    static void (*const sweeps[])(const Bundle *, SampleRange *) = {
        [SAMPLE_I8] = sweep_i8,   [SAMPLE_U8] = sweep_u8,   [SAMPLE_I16] = sweep_i16,
        [SAMPLE_U16] = sweep_u16, [SAMPLE_I32] = sweep_i32, [SAMPLE_U32] = sweep_u32,
        [SAMPLE_I64] = sweep_i64, [SAMPLE_U64] = sweep_u64, [SAMPLE_F32] = sweep_f32,
        [SAMPLE_F64] = sweep_f64,
    };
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
