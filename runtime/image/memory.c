/* runtime/image/memory.c: blocks of samples. */
#include "runtime/base/bytes.h"
#include "runtime/image/image.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void *samples_allocate(size_t bytes)
{
    /* Huge pages take one fault where small ones take 512, and spare the TLB when probing. */
    const size_t unit = bytes >= HUGE_PAGE / 2 ? HUGE_PAGE : CACHE_LINE;
    const size_t room = (bytes + IMAGE_SLACK + unit - 1) / unit * unit;
    char *block = aligned_alloc(unit, room);
    if (!block)
        return NULL;
    if (unit == HUGE_PAGE)
        madvise(block, room, MADV_HUGEPAGE);
    memset(block + bytes, 0, IMAGE_SLACK);
    return block;
}

static inline void copy_each(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             int64_t bytes, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, bytes);
}

void samples_copy(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t bytes,
                  int64_t count)
{
    /* A constant size lets the compiler copy each value with one move. */
    switch (bytes) {
    case 1: copy_each(to, to_stride, from, from_stride, 1, count); break;
    case 2: copy_each(to, to_stride, from, from_stride, 2, count); break;
    case 4: copy_each(to, to_stride, from, from_stride, 4, count); break;
    case 8: copy_each(to, to_stride, from, from_stride, 8, count); break;
    default: copy_each(to, to_stride, from, from_stride, bytes, count);
    }
}
