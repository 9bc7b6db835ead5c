/* runtime/lanes/words.h: loading one, two or four 32-bit words from a different place in each
 * lane. On most CPUs, ordinary loads beat the gather instructions: see docs/performance.md. */
#ifndef RUNTIME_LANES_WORDS_H
#define RUNTIME_LANES_WORDS_H

#include "runtime/lanes/vectors.h"

/* word[k] has each lane's k-th word. */
typedef struct {
    vword word[4];
} Words;

#define UNALIGNED(T, address) \
    (((const struct __attribute__((packed, may_alias)) { T value; } *)(address))->value)

typedef __attribute__((vector_size(16))) float Four;

#if X86_BITS >= 256 && LANES >= 8

typedef __attribute__((vector_size(32))) float Eight;
typedef __attribute__((vector_size(32))) char Bytes32;

typedef struct {
    Eight word[4];
} EightWords;

/* These are in assembly because a probe has sixteen of them: it compiles faster, and stays as
 * written. The C compiler's own choice, vpinsrd, costs twice as much as vinsertps on a Zen. */
#define PLACE(T, lane) "m"(UNALIGNED(T, base + at[lane]))
#define INSERT(operand, into, place) "vinsertps $" place "0, " operand ", " into ", " into "\n\t"

INLINE EightWords eight_by_1(const char *base, const size_t *at)
{
    Eight low, high;
    /* clang-format off */
    __asm__("vmovss %2, %x0\n\t"
            INSERT("%3", "%x0", "0x1")
            INSERT("%4", "%x0", "0x2")
            INSERT("%5", "%x0", "0x3")
            "vmovss %6, %x1\n\t"
            INSERT("%7", "%x1", "0x1")
            INSERT("%8", "%x1", "0x2")
            INSERT("%9", "%x1", "0x3")
            "vinsertf128 $1, %x1, %0, %0"
            : "=&x"(low), "=&x"(high)
            : PLACE(float, 0), PLACE(float, 1), PLACE(float, 2), PLACE(float, 3),
              PLACE(float, 4), PLACE(float, 5), PLACE(float, 6), PLACE(float, 7));
    /* clang-format on */
    return (EightWords){{low}};
}

/* Broadcasting from memory costs only the load, and any vector unit can do a blend. */
#define MERGE(broadcast, operand, into, mask) \
    broadcast " " operand ", %2\n\tvblendps $" mask ", %2, " into ", " into "\n\t"

INLINE EightWords eight_by_2(const char *base, const size_t *at)
{
    Eight a, b, next;
    /* clang-format off */
    __asm__("vbroadcastsd %3, %0\n\t"
            MERGE("vbroadcastsd", "%4", "%0", "0x0c")
            MERGE("vbroadcastsd", "%7", "%0", "0x30")
            MERGE("vbroadcastsd", "%8", "%0", "0xc0")
            "vbroadcastsd %5, %1\n\t"
            MERGE("vbroadcastsd", "%6", "%1", "0x0c")
            MERGE("vbroadcastsd", "%9", "%1", "0x30")
            MERGE("vbroadcastsd", "%10", "%1", "0xc0")
            : "=&x"(a), "=&x"(b), "=&x"(next)
            : PLACE(double, 0), PLACE(double, 1), PLACE(double, 2), PLACE(double, 3),
              PLACE(double, 4), PLACE(double, 5), PLACE(double, 6), PLACE(double, 7));
    /* clang-format on */
    return (EightWords){
        {__builtin_ia32_shufps256(a, b, 0x88), __builtin_ia32_shufps256(a, b, 0xdd)}};
}

/* Lane q's four words in the low half, and lane q + 4's in the high half. */
INLINE Eight two_rows(const char *base, const size_t *at)
{
    Eight both;
    __asm__("vmovups %1, %x0\n\tvinsertf128 $1, %2, %0, %0"
            : "=&x"(both)
            : PLACE(Four, 0), PLACE(Four, 4));
    return both;
}

/* Takes the lanes in pairs, as two_rows gives them. */
INLINE EightWords transposed(Eight r0, Eight r1, Eight r2, Eight r3)
{
    const Eight a = __builtin_ia32_shufps256(r0, r1, 0x44),
                b = __builtin_ia32_shufps256(r2, r3, 0x44);
    const Eight c = __builtin_ia32_shufps256(r0, r1, 0xee),
                d = __builtin_ia32_shufps256(r2, r3, 0xee);
    return (EightWords){{__builtin_ia32_shufps256(a, b, 0x88), __builtin_ia32_shufps256(a, b, 0xdd),
                         __builtin_ia32_shufps256(c, d, 0x88),
                         __builtin_ia32_shufps256(c, d, 0xdd)}};
}

INLINE EightWords eight_by_4(const char *base, const size_t *at)
{
    return transposed(two_rows(base, at), two_rows(base, at + 1), two_rows(base, at + 2),
                      two_rows(base, at + 3));
}

/* Sixteen lanes are two halves of eight. With eight, only `low` is used. */
#define LOAD_HALVES(eight) \
    const EightWords low = eight(base, at), high = LANES > 8 ? eight(base, at + 8) : low
#define JOINED(T, low, high, k) (T) SHUFFLE((low).word[k], (high).word[k], EACH_LANE(LANE_NUMBER))
#define FOUR_JOINED(...) \
    JOINED(__VA_ARGS__, 0), JOINED(__VA_ARGS__, 1), JOINED(__VA_ARGS__, 2), JOINED(__VA_ARGS__, 3)

INLINE Words words_1(const char *base, const size_t *at)
{
    LOAD_HALVES(eight_by_1);
    return (Words){{JOINED(vword, low, high, 0)}};
}

INLINE Words words_2(const char *base, const size_t *at)
{
    LOAD_HALVES(eight_by_2);
    return (Words){{JOINED(vword, low, high, 0), JOINED(vword, low, high, 1)}};
}

INLINE Words words_4(const char *base, const size_t *at)
{
    LOAD_HALVES(eight_by_4);
    return (Words){{FOUR_JOINED(vword, low, high)}};
}

#else

#define LANE_WORD(lane) UNALIGNED(int32_t, base + at[lane])

INLINE Words words_1(const char *base, const size_t *at)
{
    return (Words){{{EACH_LANE(LANE_WORD)}}};
}

INLINE Words words_2(const char *base, const size_t *at)
{
#if LANES == 4
    typedef __attribute__((vector_size(16))) int64_t Two;
    const vword a =
        (vword)(Two){UNALIGNED(int64_t, base + at[0]), UNALIGNED(int64_t, base + at[1])};
    const vword b =
        (vword)(Two){UNALIGNED(int64_t, base + at[2]), UNALIGNED(int64_t, base + at[3])};
    return (Words){{SHUFFLE(a, b, 0, 2, 4, 6), SHUFFLE(a, b, 1, 3, 5, 7)}};
#else
    return (Words){{words_1(base, at).word[0], words_1(base + 4, at).word[0]}};
#endif
}

INLINE Words words_4(const char *base, const size_t *at)
{
#if LANES == 4
    const Four r0 = UNALIGNED(Four, base + at[0]), r1 = UNALIGNED(Four, base + at[1]);
    const Four r2 = UNALIGNED(Four, base + at[2]), r3 = UNALIGNED(Four, base + at[3]);
    const Four a = SHUFFLE(r0, r1, 0, 4, 1, 5), b = SHUFFLE(r2, r3, 0, 4, 1, 5);
    const Four c = SHUFFLE(r0, r1, 2, 6, 3, 7), d = SHUFFLE(r2, r3, 2, 6, 3, 7);
    return (Words){{(vword)SHUFFLE(a, b, 0, 1, 4, 5), (vword)SHUFFLE(a, b, 2, 3, 6, 7),
                    (vword)SHUFFLE(c, d, 0, 1, 4, 5), (vword)SHUFFLE(c, d, 2, 3, 6, 7)}};
#else
    const Words a = words_2(base, at), b = words_2(base + 8, at);
    return (Words){{a.word[0], a.word[1], b.word[0], b.word[1]}};
#endif
}

#endif

/* Intel's cores gather sixteen words more quickly than they can shuffle them together. But up to
 * Ice Lake and Tiger Lake, the microcode against Downfall makes gathers slow, and AMD's always are.
 * The half floats of AVX-512 mark Sapphire Rapids and later, and SSE4a marks AMD. */
#ifndef GATHERS
#if defined(__AVX512FP16__) && !defined(__SSE4A__)
#define GATHERS 1
#else
#define GATHERS 0
#endif
#endif

/* One word for each lane, at `offsets` times the constant `scale`; `at` has the same in bytes. */
#if GATHERS && X86_BITS == 512 && LANES == 16
/* The instruction's offsets are signed, so they are counted from the middle of their range. */
#define word_at(base, at, offsets, scale)                                                \
    ((vword)__builtin_ia32_gathersiv16si((vword){0},                                     \
                                         (const char *)(base) + ((size_t)(scale) << 31), \
                                         (vword)(offsets) ^ INT32_MIN, (uint16_t)-1, scale))
#else
#define word_at(base, at, offsets, scale) words_1(base, at).word[0]
#endif

/* Byte 1 or 2 of each word. */
INLINE vword word_byte(vword w, int byte)
{
#if X86_BITS >= 256 && LANES == 8
    const vword picks = (LANE_NUMBERS * 4 + byte) | ~0xff; /* a set top bit picks zero */
    return (vword)__builtin_ia32_pshufb256((Bytes32)w, (Bytes32)picks);
#elif X86_BITS == 512 && defined(__AVX512BW__)
    __asm__("vpshufb %2, %1, %0" : "=v"(w) : "v"(w), "v"((LANE_NUMBERS % 4 * 4 + byte) | ~0xff));
    return w;
#else
    return w >> 8 * byte & 0xff;
#endif
}

#endif
