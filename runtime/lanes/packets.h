/* runtime/lanes/packets.h: Simple's types and primitives for a packet: one strand to each lane.
 *
 * A lane that is not live holds any number at all, so nothing here may trap on one. Sequences are
 * the exception: each lane of a vsequence is always a valid one. */
#ifndef RUNTIME_LANES_PACKETS_H
#define RUNTIME_LANES_PACKETS_H

#include "runtime/lanes/words.h"

typedef vword vstrand;

/* The lengths and items are kept to hand, since a loop over neighbours needs them at each turn. */
typedef struct {
    vinteger length;
    const char *items[LANES]; /* never NULL, and item 0 can always be read */
    sequence whole[LANES];
} vsequence;

#define LANE_X(lane) x
#define DEFINE_VECTOR(T)                   \
    INLINE v##T v##T##_splat(T x)          \
    {                                      \
        return (v##T){EACH_LANE(LANE_X)};  \
    }                                      \
    INLINE T v##T##_lane(v##T v, int lane) \
    {                                      \
        return v[lane];                    \
    }

DEFINE_VECTOR(real)
DEFINE_VECTOR(integer)
DEFINE_VECTOR(strand)

/* ---- Masks ---- */

#define vflag_splat(x) ((vflag){0} - (int)(flag)(x))
#define vflag_lane(v, lane) ((v)[lane] != 0)
#define vflag_not(a) (~(a))
#define vflag_equal(a, b) (~((a) ^ (b)))

#define DEFINE_SELECT(T)                      \
    INLINE T T##_select(vflag test, T a, T b) \
    {                                         \
        const T mask = CONVERT(test, T);      \
        return (mask & a) | (~mask & b);      \
    }

DEFINE_SELECT(vflag)
DEFINE_SELECT(vinteger)
DEFINE_SELECT(vstrand)

/* ---- Numbers ---- */

#define vreal_ceil(x) (-vreal_floor(-(x)))
#define vreal_to_index(x) CONVERT(x, vinteger)
#define vinteger_less(a, b) COMPARE_INTEGERS(vinteger, a, <, b)
#define vinteger_less_equal(a, b) COMPARE_INTEGERS(vinteger, a, <=, b)
#define vinteger_equal(a, b) COMPARE_INTEGERS(vinteger, a, ==, b)
#define vinteger_to_real(a) CONVERT(a, vreal)
#define vinteger_min(a, b) vinteger_select(vinteger_less(b, a), b, a)
#define vinteger_max(a, b) vinteger_select(vinteger_less(a, b), b, a)
#define vinteger_abs(a) vinteger_max(a, -(a))
#define vinteger_rem(a, b) ((a)-vinteger_quot(a, b) * (b))

#if NEON

DEFINE_UNARY(vreal_trunc, "frintz")
DEFINE_UNARY(vreal_round, "frinta")

#else

INLINE vreal vreal_trunc(vreal x)
{
    return vreal_signed_as(vreal_floor(vreal_abs(x)), x);
}

INLINE vreal vreal_round(vreal x)
{
    const vreal size = vreal_abs(x), below = vreal_floor(size);
    return vreal_signed_as(vreal_select(vreal_less(size - below, (real)0.5), below, below + 1), x);
}

#endif

INLINE vinteger vreal_to_int(vreal x)
{
    const real least = (real)INTEGER_MIN;
    const vreal safe = vreal_select(vreal_less(vreal_abs(x), -least), x, vreal_splat(0));
    const vinteger low = vinteger_select(vreal_less_equal(x, least), vinteger_splat(INTEGER_MIN),
                                         CONVERT(safe, vinteger));
    return vinteger_select(vreal_less_equal(-least, x), vinteger_splat(INTEGER_MAX), low);
}

/* No CPU divides a vector of integers, but doubles divide 32-bit ones exactly. */
OUT_OF_LINE vinteger vinteger_quot(vinteger a, vinteger b)
{
#if INT_BITS == 32
    const vflag awkward = vinteger_equal(b, 0) | vinteger_equal(b, -1);
    /* At -O0, gcc 12 crashes on converting a variable of 16 ints, though not an expression. */
    const vdouble dividend = CONVERT(vinteger_select(awkward, vinteger_splat(0), a), vdouble);
    const vdouble divisor = CONVERT(vinteger_select(awkward, vinteger_splat(1), b), vdouble);
    const vinteger quotient = CONVERT(dividend / divisor, vinteger);
    return vinteger_select(awkward, -a & b, quotient);
#else
    for (int lane = 0; lane < LANES; lane++)
        a[lane] = integer_quot(a[lane], b[lane]);
    return a;
#endif
}

OUT_OF_LINE vreal vinteger_random(vinteger seed, vinteger n)
{
    vreal result;
    for (int lane = 0; lane < LANES; lane++)
        result[lane] = integer_random(seed[lane], n[lane]);
    return result;
}

/* ---- Sequences ---- */

#define vsequence_length(s) ((s).length)
#define vsequence_lane(s, lane) ((s).whole[lane])

static const RtCell no_items[2];

INLINE void vsequence_set(vsequence *v, int lane, sequence s)
{
    v->length[lane] = (integer)rt_length(s);
    v->items[lane] = rt_length(s) ? s->items : (const char *)no_items;
    v->whole[lane] = s;
}

INLINE void vsequence_change(vsequence *v, int lane, sequence s)
{
    if (s != v->whole[lane])
        vsequence_set(v, lane, s);
}

static inline vsequence vsequence_from(const sequence *each, Lanes lanes)
{
    vsequence v;
    for (int lane = 0; lane < LANES; lane++)
        vsequence_set(&v, lane, lanes >> lane & 1 ? each[lane] : NULL);
    return v;
}

OUT_OF_LINE vsequence vsequence_splat(sequence x)
{
    return vsequence_from((sequence[]){EACH_LANE(LANE_X)}, ~0U);
}

OUT_OF_LINE vsequence vsequence_select(vflag test, vsequence a, vsequence b)
{
    FOR_LANES (lane, vflag_lanes(test))
        vsequence_change(&b, lane, a.whole[lane]);
    return b;
}

static inline vflag vsequence_equal(vsequence a, vsequence b)
{
    vflag same;
    for (int lane = 0; lane < LANES; lane++)
        same[lane] = -(int)rt_same_text(a.whole[lane], b.whole[lane]);
    return same;
}

/* ---- Reading an array at an index for each lane; lanes outside `mask` read item 0 ---- */

#define LANE_AT(lane) items[at[lane]]
#define LANE_OFFSET_OF(lane) sizeof(int32_t) * (size_t)at[lane]
#define WORD_OFFSETS ((size_t[]){EACH_LANE(LANE_OFFSET_OF)})
#define DEFINE_GATHER(T)                                                              \
    INLINE v##T v##T##_gather(const void *array, vinteger index, vflag mask)          \
    {                                                                                 \
        const T *items = array;                                                       \
        const vinteger at = index & CONVERT(mask, vinteger);                          \
        const union {                                                                 \
            vword words;                                                              \
            v##T value;                                                               \
        } got = {INT_BITS == 32 ? word_at(array, WORD_OFFSETS, CONVERT(at, vword), 4) \
                                : words_1(array, WORD_OFFSETS).word[0]};              \
        return sizeof(T) == sizeof(int32_t) ? got.value : (v##T){EACH_LANE(LANE_AT)}; \
    }

DEFINE_GATHER(real)
DEFINE_GATHER(integer)
DEFINE_GATHER(strand)

INLINE vinteger vbyte_gather(const void *array, vinteger index, vflag mask)
{
    const uint8_t *items = array;
    const vinteger at = index & CONVERT(mask, vinteger);
    return (vinteger){EACH_LANE(LANE_AT)};
}

INLINE vflag vflag_gather(const void *array, vinteger index, vflag mask)
{
    return ~vinteger_equal(vbyte_gather(array, index, mask), 0);
}

static inline vsequence vsequence_gather(const void *array, vinteger index, vflag mask)
{
    vsequence v = vsequence_splat(NULL);
    FOR_LANES (lane, vflag_lanes(mask))
        vsequence_set(&v, lane, ((const sequence *)array)[index[lane]]);
    return v;
}

/* ---- Items: of one sequence that all lanes share, and of each lane's own ---- */

#define INDEX_FITS(i, length) (vinteger_less_equal(0, i) & vinteger_less(i, length))
#define ITEMS_OF(s) (rt_length(s) ? (s)->items : (const void *)no_items)

#define DEFINE_SHARED_ITEM(T)                                                             \
    BULKY v##T v##T##_shared_item(sequence s, vinteger i)                                 \
    {                                                                                     \
        const vflag fits = INDEX_FITS(i, sequence_length(s));                             \
        return v##T##_select(fits, v##T##_gather(ITEMS_OF(s), i, fits), v##T##_splat(0)); \
    }

DEFINE_SHARED_ITEM(flag)
DEFINE_SHARED_ITEM(integer)
DEFINE_SHARED_ITEM(real)
DEFINE_SHARED_ITEM(strand)
DEFINE_SHARED_ITEM(sequence)

#define LANE_ITEM(lane) ((const Item *)s->items[lane])[at[lane]]
#define DEFINE_ITEM(T, fix)                                                     \
    BULKY v##T v##T##_item(const vsequence *s, vinteger i)                      \
    {                                                                           \
        typedef T Item;                                                         \
        const vflag fits = INDEX_FITS(i, s->length);                            \
        const vinteger at = i & CONVERT(fits, vinteger);                        \
        return v##T##_select(fits, fix(v##T){EACH_LANE(LANE_ITEM)}, (v##T){0}); \
    }

DEFINE_ITEM(flag, -)
DEFINE_ITEM(integer, +)
DEFINE_ITEM(real, +)

/* Every lane of a vstrand names a strand that exists, so reading its state needs no mask. The
 * rows then stay in scalar registers from here to the gather, which halves a neighbour's cost. */
#define LANE_FITS(lane) -(size_t)((size_t)i[lane] < (size_t)s->length[lane])
#define LANE_STRAND(lane) ((const strand *)s->items[lane])[(size_t)i[lane] & LANE_FITS(lane)]

INLINE vstrand vstrand_item(const vsequence *s, vinteger i)
{
    return (vstrand){EACH_LANE(LANE_STRAND)};
}

static inline vsequence vsequence_item(const vsequence *s, vinteger i)
{
    vsequence v;
    for (int lane = 0; lane < LANES; lane++)
        vsequence_set(&v, lane, sequence_item(s->whole[lane], i[lane]));
    return v;
}

/* Asking a block map pays only if a whole packet then skips. After each time that it does not, the
 * next few answers are simply "live", which is always safe, and cost nothing. */
typedef struct {
    int misses, wait;
} Patience;

INLINE vinteger ask_block_map(Patience *patience, vflag live, sequence map, vinteger i)
{
    enum { MISSES_PER_WAIT = 4, LONGEST_WAIT = 63 };
    if (patience->wait > 0) {
        patience->wait--;
        return vinteger_splat(0);
    }
    const vflag fits = INDEX_FITS(i, sequence_length(map));
    const vinteger bytes = vbyte_gather(ITEMS_OF(map), i, fits) & CONVERT(fits, vinteger);
    if (!vflag_any(live & vinteger_equal(bytes, 0)))
        patience->misses = 0;
    else if (patience->misses < MISSES_PER_WAIT * LONGEST_WAIT)
        patience->misses++;
    patience->wait = patience->misses / MISSES_PER_WAIT;
    return bytes;
}

#endif
