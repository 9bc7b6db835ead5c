/* runtime/base/bytes.h: the runtime's one growable array. A zeroed one is empty.
 *
 * Its data is aligned to a cache line, and BYTES_SLACK more bytes can be read and written. A large
 * one grows without being copied, and takes memory only where it has been written. */
#ifndef RUNTIME_BASE_BYTES_H
#define RUNTIME_BASE_BYTES_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE = 64, SMALL_PAGE = 4096, HUGE_PAGE = 2 << 20, BYTES_SLACK = 64 };

typedef struct {
    void *data;
    size_t size, capacity;
} Bytes;

/* These return false, having changed nothing, if memory runs out. New bytes are not cleared. */
bool bytes_resize(Bytes *bytes, size_t size);
bool bytes_append(Bytes *bytes, const void *data, size_t size);
bool bytes_vprintf(Bytes *bytes, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

static inline void bytes_swap(Bytes *a, Bytes *b)
{
    Bytes first = *a;
    *a = *b;
    *b = first;
}

void bytes_free(Bytes *bytes);
void bytes_recycle(Bytes *bytes); /* the same, if another of its size is likely: see spares.h */
void bytes_free_all(Bytes *array, size_t count); /* a malloc'd array of them, or NULL */

/* to[i * stride] = from[rows[i]], for values of `size` bytes. It may compact an array in place. */
void pick_values(void *to, int stride, const void *from, const int32_t *rows, int32_t count,
                 size_t size);

static inline double real_value(const void *reals, bool use_double, int64_t index)
{
    return use_double ? ((const double *)reals)[index] : ((const float *)reals)[index];
}

#endif
