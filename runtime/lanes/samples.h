/* runtime/lanes/samples.h: how inline code fetches the rows of a stencil, and deals them to lanes.
 */
#ifndef RUNTIME_LANES_SAMPLES_H
#define RUNTIME_LANES_SAMPLES_H

#include "runtime/lanes/stencils.h"

/* ---- Four samples, or two, of each lane's row (y, z), from the `first`-th on ---- */

typedef struct {
    vreal sample[4];
} Samples;

#define ROW(s, bytes) ((s)->base + y * (s)->stride_y + z * (s)->stride_z + (size_t)first * (bytes))
#define FETCH(name) INLINE Samples name(const Stencil *s, int y, int z, int first)
#define REALS(words) CONVERT(words, vreal)

#define WORD_AS(T, k) REALS((VECTOR_OF(T))w.word[k])
#define DEFINE_FETCH_32(type, T)                                                        \
    FETCH(fetch_2_##type)                                                               \
    {                                                                                   \
        const Words w = words_2(ROW(s, 4), s->at);                                      \
        return (Samples){{WORD_AS(T, 0), WORD_AS(T, 1)}};                               \
    }                                                                                   \
    FETCH(fetch_4_##type)                                                               \
    {                                                                                   \
        const Words w = words_4(ROW(s, 4), s->at);                                      \
        return (Samples){{WORD_AS(T, 0), WORD_AS(T, 1), WORD_AS(T, 2), WORD_AS(T, 3)}}; \
    }

DEFINE_FETCH_32(i32, int32_t)
DEFINE_FETCH_32(u32, uint32_t)
DEFINE_FETCH_32(f32, float)

#define LANE_SAMPLE(lane) UNALIGNED(Sample, row + s->at[lane])
#define DEFINE_FETCH_64(type, T)                                                            \
    INLINE vreal fetch_1_##type(const Stencil *s, const char *row)                          \
    {                                                                                       \
        typedef T Sample;                                                                   \
        const VECTOR_OF(T) samples = {EACH_LANE(LANE_SAMPLE)};                              \
        return REALS(samples);                                                              \
    }                                                                                       \
    FETCH(fetch_2_##type)                                                                   \
    {                                                                                       \
        return (Samples){{fetch_1_##type(s, ROW(s, 8)), fetch_1_##type(s, ROW(s, 8) + 8)}}; \
    }                                                                                       \
    FETCH(fetch_4_##type)                                                                   \
    {                                                                                       \
        const Samples a = fetch_2_##type(s, y, z, first);                                   \
        const Samples b = fetch_2_##type(s, y, z, first + 2);                               \
        return (Samples){{a.sample[0], a.sample[1], b.sample[0], b.sample[1]}};             \
    }

DEFINE_FETCH_64(i64, int64_t)
DEFINE_FETCH_64(u64, uint64_t)
DEFINE_FETCH_64(f64, double)

/* ---- Samples of one or two bytes, in the words that hold them ---- */

typedef struct {
    vinteger word[2 * MAX_TAPS];
} Packed;

#if X86_BITS == 512 && LANES == 16 && !GATHERS
#define BY_HALVES 1

/* Sixteen offsets do not fit in the registers, so eight are loaded and used for all the rows. The
 * empty instructions keep gcc from working out addresses early, and so spilling them again. */
INLINE void fetch_half(EightWords *half, const Stencil *s, const char *row, int first_lane,
                       int rows, int words)
{
    const uint32_t *offsets = (const uint32_t *)&s->offsets + first_lane;
    __asm__ volatile("" : "+r"(offsets), "+r"(row) : "m"(s->offsets));
#define HALF_OFFSET(k) offsets[k]
    const size_t at[] = {FOUR_FROM(HALF_OFFSET, 0), FOUR_FROM(HALF_OFFSET, 4)};
    UNROLLED
    for (int y = 0; y < rows; y++) {
        half[y] = words == 1 ? eight_by_1(row, at) : eight_by_2(row, at);
        row += s->stride_y;
        __asm__("" : "+r"(row));
    }
}

INLINE void fetch_halves(Words *rows, const Stencil *s, const char *top, int count, int words)
{
    EightWords low[MAX_TAPS], high[MAX_TAPS];
    fetch_half(low, s, top, 0, count, words);
    fetch_half(high, s, top, 8, count, words);
    UNROLLED
    for (int y = 0; y < count; y++)
        rows[y] = (Words){{JOINED(vword, low[y], high[y], 0), JOINED(vword, low[y], high[y], 1)}};
}

#else
#define BY_HALVES 0
#define fetch_halves(...) (void)0
#endif

/* `total` words in all, one or two from each of `count` rows. */
INLINE Packed fetch_packed(const Stencil *s, int y, int z, int first, int count, int total,
                           int bytes)
{
    const int words = total / count;
    Words rows[MAX_TAPS];
    if (BY_HALVES && count > 1)
        fetch_halves(rows, s, ROW(s, bytes), count, words);
    Packed packed;
    UNROLLED
    for (int k = 0; k < count; k++, y++) {
        const Words row = BY_HALVES && count > 1 ? rows[k]
                          : words == 1 ? (Words){{word_at(ROW(s, bytes), s->at, s->offsets, 1)}}
                                       : words_2(ROW(s, bytes), s->at);
        packed.word[k * words] = CONVERT(row.word[0], vinteger);
        if (words > 1)
            packed.word[k * words + 1] = CONVERT(row.word[1], vinteger);
    }
    return packed;
}

#define TOP(w, bits) ((vword)((vunsigned)(w) >> (32 - (bits))))
#define RAISED(w, bits) ((vword)((vunsigned)(w) << (bits)))
#define DEFINE_UNPACK(type, sample)                  \
    INLINE vreal unpack_##type(vinteger word, int k) \
    {                                                \
        const vword w = CONVERT(word, vword);        \
        return REALS(sample);                        \
    }

DEFINE_UNPACK(u8, k == 0 ? w & 0xff : k == 3 ? TOP(w, 8) : word_byte(w, k))
DEFINE_UNPACK(i8, RAISED(w, 24 - 8 * k) >> 24)
DEFINE_UNPACK(u16, k == 0 ? w & 0xffff : TOP(w, 16))
DEFINE_UNPACK(i16, RAISED(w, 16 - 16 * k) >> 16)

#endif
