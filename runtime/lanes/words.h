/* runtime/lanes/words.h: loading one, two or four 32-bit words from a different place in each
 * lane. Ordinary loads beat the CPU's gather instructions: see docs/performance.md. */
#ifndef RUNTIME_LANES_WORDS_H
#define RUNTIME_LANES_WORDS_H

#include "runtime/lanes/vectors.h"

/* word[k] has each lane's k-th word. */
typedef struct {
    vword word[4];
} Words;

#define UNALIGNED(T, address) \
    (((const struct __attribute__((packed, may_alias)) { T value; } *)(address))->value)
#define SHUFFLE __builtin_shufflevector

typedef __attribute__((vector_size(16))) float Four;

#if X86_BITS >= 256 && LANES >= 8

typedef __attribute__((vector_size(32))) float Eight;

typedef struct {
    Eight word[4];
} EightWords;

/* Broadcasting from memory costs only the load, and any vector unit can do a blend. These are in
 * assembly because a probe has sixteen of them: it compiles faster, and stays as written. */
#define PLACE(T, lane) "m"(UNALIGNED(T, base + at[lane]))
#define MERGE(broadcast, operand, into, mask) \
    broadcast " " operand ", %2\n\tvblendps $" mask ", %2, " into ", " into "\n\t"

INLINE EightWords eight_by_1(const char *base, const size_t *at)
{
    Eight low, high, next;
    /* clang-format off */
    __asm__("vbroadcastss %3, %0\n\t"
            MERGE("vbroadcastss", "%4", "%0", "0x02")
            MERGE("vbroadcastss", "%5", "%0", "0x04")
            MERGE("vbroadcastss", "%6", "%0", "0x08")
            "vbroadcastss %7, %1\n\t"
            MERGE("vbroadcastss", "%8", "%1", "0x20")
            MERGE("vbroadcastss", "%9", "%1", "0x40")
            MERGE("vbroadcastss", "%10", "%1", "0x80")
            "vblendps $0xf0, %1, %0, %0"
            : "=&x"(low), "=&x"(high), "=&x"(next)
            : PLACE(float, 0), PLACE(float, 1), PLACE(float, 2), PLACE(float, 3),
              PLACE(float, 4), PLACE(float, 5), PLACE(float, 6), PLACE(float, 7));
    /* clang-format on */
    return (EightWords){{low}};
}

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

INLINE EightWords eight_by_4(const char *base, const size_t *at)
{
    const Eight r0 = two_rows(base, at), r1 = two_rows(base, at + 1);
    const Eight r2 = two_rows(base, at + 2), r3 = two_rows(base, at + 3);
    const Eight a = __builtin_ia32_shufps256(r0, r1, 0x44),
                b = __builtin_ia32_shufps256(r2, r3, 0x44);
    const Eight c = __builtin_ia32_shufps256(r0, r1, 0xee),
                d = __builtin_ia32_shufps256(r2, r3, 0xee);
    return (EightWords){{__builtin_ia32_shufps256(a, b, 0x88), __builtin_ia32_shufps256(a, b, 0xdd),
                         __builtin_ia32_shufps256(c, d, 0x88),
                         __builtin_ia32_shufps256(c, d, 0xdd)}};
}

#if LANES == 8
#define LOAD_HALVES(eight) const EightWords low = eight(base, at)
#define JOINED(k) (vword) low.word[k]
#else
#define LOAD_HALVES(eight) const EightWords low = eight(base, at), high = eight(base, at + 8)
#define JOINED(k) (vword) SHUFFLE(low.word[k], high.word[k], EACH_LANE(LANE_NUMBER))
#endif

INLINE Words words_1(const char *base, const size_t *at)
{
    LOAD_HALVES(eight_by_1);
    return (Words){{JOINED(0)}};
}

INLINE Words words_2(const char *base, const size_t *at)
{
    LOAD_HALVES(eight_by_2);
    return (Words){{JOINED(0), JOINED(1)}};
}

INLINE Words words_4(const char *base, const size_t *at)
{
    LOAD_HALVES(eight_by_4);
    return (Words){{JOINED(0), JOINED(1), JOINED(2), JOINED(3)}};
}

#else

#define LANE_WORD(lane) UNALIGNED(int32_t, base + at[lane])

INLINE Words words_1(const char *base, const size_t *at)
{
    return (Words){{{EACH_LANE(LANE_WORD)}}};
}

INLINE Words words_2(const char *base, const size_t *at)
{
    return (Words){{words_1(base, at).word[0], words_1(base + 4, at).word[0]}};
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

/* Byte 1 or 2 of each word. */
INLINE vword word_byte(vword w, int byte)
{
#if X86_BITS >= 256 && LANES == 8
    typedef __attribute__((vector_size(32))) char Bytes;
    const vword picks = (LANE_NUMBERS * 4 + byte) | ~0xff; /* a set top bit picks zero */
    return (vword)__builtin_ia32_pshufb256((Bytes)w, (Bytes)picks);
#else
    return w >> 8 * byte & 0xff;
#endif
}

#endif
