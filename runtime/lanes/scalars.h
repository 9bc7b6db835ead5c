/* runtime/lanes/scalars.h: Simple's types and primitives in C, one value at a time.
 *
 * Global code is written in these, and so is whatever strand code computes alike in every lane.
 * Define REAL_BITS and INT_BITS, each 32 or 64, before including this. */
#ifndef RUNTIME_LANES_SCALARS_H
#define RUNTIME_LANES_SCALARS_H

#include "runtime/image/image.h"
#include "runtime/services.h"

#ifdef __has_feature
#define CLANG_HAS(feature) __has_feature(feature)
#else
#define CLANG_HAS(feature) 0
#endif

/* Inlining pays only if the optimiser then folds what is constant. With no optimiser, or with a
 * sanitizer's checks in each copy, it would make the C compiler many times slower for nothing. */
#if !defined(__OPTIMIZE__) || defined(__SANITIZE_ADDRESS__) || CLANG_HAS(address_sanitizer)
#define INLINE static __attribute__((noinline, unused))
#else
#define INLINE static inline __attribute__((always_inline))
#endif

/* For what is large and seldom hot: a copy at each use would only slow the C compiler. */
#define OUT_OF_LINE static __attribute__((noinline, unused))

/* For what is large and may be hot. gcc's time grows faster than a function does, so a program
 * with many of these gives up a little speed. */
#ifdef LARGE_PROGRAM
#define BULKY OUT_OF_LINE
#else
#define BULKY INLINE
#endif

#if REAL_BITS == 64
typedef double real;
#define REAL_MEMBER f64
#define EXACT(name) __builtin_##name
#else
typedef float real;
#define REAL_MEMBER f32
#define EXACT(name) __builtin_##name##f
#endif

/* A float is the double's result, rounded, as it is in the interpreter. */
#define ROUNDED(name) (real) __builtin_##name

#if INT_BITS == 64
typedef int64_t integer;
typedef uint64_t wrapping;
#define INT_MEMBER i64
#define INTEGER_MAX INT64_MAX
#else
typedef int32_t integer;
typedef uint32_t wrapping;
#define INT_MEMBER i32
#define INTEGER_MAX INT32_MAX
#endif

#define REAL_INFINITY ((real)__builtin_inf())
#define REAL_NAN ((real)__builtin_nan(""))

typedef bool flag;
typedef int32_t strand;
typedef const RtSequence *sequence;
typedef const RtImage *image;

#include "runtime/base/primitives.h"

#define DEFINE_VALUE(T, member)                                     \
    INLINE RtCell T##_cell(T x)                                     \
    {                                                               \
        return (RtCell){.member = x};                               \
    }                                                               \
    INLINE T T##_from_cell(RtCell cell)                             \
    {                                                               \
        return cell.member;                                         \
    }                                                               \
    INLINE T T##_item(sequence s, integer i)                        \
    {                                                               \
        return i >= 0 && i < rt_length(s) ? ((T *)s->items)[i] : 0; \
    }

DEFINE_VALUE(flag, flag)
DEFINE_VALUE(integer, INT_MEMBER)
DEFINE_VALUE(real, REAL_MEMBER)
DEFINE_VALUE(strand, i32)
DEFINE_VALUE(sequence, sequence)
DEFINE_VALUE(image, image)

#define sequence_equal rt_same_text
#define sequence_length(s) ((integer)rt_length(s))

/* As rt_replace, but it changes `s` itself, unless that shares its items with `original`. */
INLINE sequence rt_overwrite(RtWorker *w, ValueType type, sequence s, integer at, const void *items,
                             int count, sequence original)
{
    const size_t size = type == TY_BOOLS     ? sizeof(flag)
                        : type == TY_INTS    ? sizeof(integer)
                        : type == TY_REALS   ? sizeof(real)
                        : type == TY_STRANDS ? sizeof(strand)
                                             : sizeof(sequence);
    if (at < 0 || at > rt_length(s) - count || (original && original->items == s->items))
        return rt_replace(w, type, s, at, items, count);
    __builtin_memcpy((char *)s->items + (size_t)at * size, items, (size_t)count * size);
    return s;
}

static inline sequence sequence_concat(RtWorker *w, ValueType type, sequence a, sequence b)
{
    return rt_length(b) ? rt_append(w, type, a, b->items, b->length) : a;
}

INLINE integer block_byte(sequence map, integer i)
{
    return i >= 0 && i < rt_length(map) ? ((const uint8_t *)map->items)[i] : 0;
}

/* An image is null on a path that did not load it, and hoisted code may still ask about it. */
#define image_size(im, axis) ((im) ? (integer)(im)->size[axis] : 0)
#define image_origin(im, axis) ((im) ? (real)(im)->origin[axis] : 0)
#define image_axis(im, row, column) ((im) ? (real)(im)->axes[row][column] : 0)
#define image_to_index(im, row, column) ((im) ? (real)(im)->to_index[row][column] : 0)

#endif
