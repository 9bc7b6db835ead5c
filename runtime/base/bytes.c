#include "runtime/base/bytes.h"

#include "runtime/base/counts.h"
#include "runtime/base/spares.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAPPED_FROM = 1 << 17, HUGE_FROM = 1 << 20 };

static bool is_mapped(const Bytes *bytes)
{
    return bytes->capacity >= MAPPED_FROM;
}

/* Columns are read side by side, and would evict each other from the cache if all began on a page.
 * So the data starts some way into its mapping, by another margin for each Bytes of an array. */
static size_t margin_of(const Bytes *bytes)
{
    enum { LINES_APART = 9 };
    const uintptr_t place = (uintptr_t)bytes / sizeof *bytes * LINES_APART * CACHE_LINE;
    return (is_mapped(bytes) ? (uintptr_t)bytes->data : place) % SMALL_PAGE;
}

static void unmap(void *pages, size_t size)
{
    munmap(pages, size);
}

static void *new_pages(size_t size)
{
    void *pages = spare_take(size, unmap);
    return pages ? pages
                 : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* Makes `*capacity` as large as the pages allow. */
static void *map_pages(const Bytes *bytes, size_t *capacity)
{
    const size_t margin = margin_of(bytes);
    const size_t size =
        round_up(margin + *capacity, *capacity >= HUGE_FROM ? HUGE_PAGE : SMALL_PAGE);
    char *pages = is_mapped(bytes) ? mremap((char *)bytes->data - margin, margin + bytes->capacity,
                                            size, MREMAP_MAYMOVE)
                                   : new_pages(size);
    if (pages == MAP_FAILED)
        return NULL;
    /* Faulting in small pages can cost more than running the strands that fill them. */
    if (size > HUGE_PAGE)
        madvise(pages, size, MADV_HUGEPAGE);
    *capacity = size - margin;
    return pages + margin;
}

static bool grow(Bytes *bytes, size_t needed)
{
    /* A mapping grows cheaply, and in small steps it stays within a cap on address space. */
    size_t step = bytes->capacity >= HUGE_FROM ? bytes->capacity / 8 : bytes->capacity;
    size_t capacity = needed > bytes->capacity + step ? needed : bytes->capacity + step;
    capacity = round_up(capacity, CACHE_LINE);
    void *data =
        capacity >= MAPPED_FROM ? map_pages(bytes, &capacity) : aligned_alloc(CACHE_LINE, capacity);
    if (!data)
        return false;
    /* A masked store mixes in what was there, which valgrind would hold against a client. */
    if (capacity < MAPPED_FROM)
        memset((char *)data + bytes->size, 0, capacity - bytes->size);
    if (bytes->data && !is_mapped(bytes)) {
        memcpy(data, bytes->data, bytes->size);
        free(bytes->data);
    }
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

bool bytes_resize(Bytes *bytes, size_t size)
{
    if (size > PTRDIFF_MAX / 2)
        return false;
    if (size + BYTES_SLACK > bytes->capacity && !grow(bytes, size + BYTES_SLACK))
        return false;
    bytes->size = size;
    return true;
}

bool bytes_append(Bytes *bytes, const void *data, size_t size)
{
    size_t at = bytes->size;
    if (!bytes_resize(bytes, at + size))
        return false;
    if (size > 0)
        memcpy((char *)bytes->data + at, data, size);
    return true;
}

bool bytes_vprintf(Bytes *bytes, const char *format, va_list arguments)
{
    char *text;
    int length = vasprintf(&text, format, arguments);
    if (length < 0)
        return false;
    bool appended = bytes_append(bytes, text, (size_t)length);
    free(text);
    return appended;
}

void bytes_free(Bytes *bytes)
{
    if (is_mapped(bytes))
        munmap((char *)bytes->data - margin_of(bytes), margin_of(bytes) + bytes->capacity);
    else
        free(bytes->data);
    *bytes = (Bytes){0};
}

void bytes_recycle(Bytes *bytes)
{
    if (is_mapped(bytes)) {
        spare_offer((char *)bytes->data - margin_of(bytes), margin_of(bytes) + bytes->capacity,
                    unmap);
        *bytes = (Bytes){0};
    }
    bytes_free(bytes);
}

void bytes_free_all(Bytes *array, size_t count)
{
    for (size_t i = 0; array && i < count; i++)
        bytes_free(&array[i]);
    free(array);
}

static inline __attribute__((always_inline)) void
pick_sized(char *to, size_t step, const char *from, const int32_t *rows, int32_t count, size_t size)
{
#pragma GCC unroll 4
    for (int32_t i = 0; i < count; i++, to += step)
        memmove(to, from + (size_t)rows[i] * size, size);
}

void pick_values(void *to, int stride, const void *from, const int32_t *rows, int32_t count,
                 size_t size)
{
    size_t step = (size_t)stride * size;
    if (size == 1)
        pick_sized(to, step, from, rows, count, 1);
    else if (size == 4)
        pick_sized(to, step, from, rows, count, 4);
    else
        pick_sized(to, step, from, rows, count, 8);
}
