/* runtime/image/memory.c: blocks of samples, and the life of an image. */
#include "runtime/base/bytes.h"
#include "runtime/base/counts.h"
#include "runtime/base/spares.h"
#include "runtime/image/image.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static void free_block(void *block, size_t size)
{
    (void)size;
    free(block);
}

static void *allocate(size_t bytes, size_t *room)
{
    /* Huge pages take one fault where small ones take 512, and spare the TLB when probing. */
    const size_t unit = bytes >= HUGE_PAGE / 2 ? HUGE_PAGE : CACHE_LINE;
    *room = round_up(bytes + IMAGE_SLACK, unit);
    char *block = spare_take(*room, free_block);
    block = block ? block : aligned_alloc(unit, *room);
    if (!block)
        return NULL;
    if (unit == HUGE_PAGE)
        madvise(block, *room, MADV_HUGEPAGE);
    memset(block + bytes, 0, IMAGE_SLACK);
    return block;
}

void *samples_allocate(size_t bytes)
{
    size_t room;
    return allocate(bytes, &room);
}

static inline void copy_each(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             int64_t bytes, int64_t count)
{
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, bytes);
}

void samples_copy(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t bytes,
                  int64_t count)
{
    if (to_stride == bytes && from_stride == bytes) {
        memcpy(to, from, bytes * count);
        return;
    }
    /* A constant size lets the compiler copy each value with one move. */
    switch (bytes) {
    case 1: copy_each(to, to_stride, from, from_stride, 1, count); break;
    case 2: copy_each(to, to_stride, from, from_stride, 2, count); break;
    case 4: copy_each(to, to_stride, from, from_stride, 4, count); break;
    case 8: copy_each(to, to_stride, from, from_stride, 8, count); break;
    default: copy_each(to, to_stride, from, from_stride, bytes, count);
    }
}

/* ---- Tables ---- */

typedef struct ImageTable {
    struct ImageTable *next;
    int64_t key;
    char data[];
} ImageTable;

void *image_table(RtImage *image, int64_t key, size_t bytes)
{
    for (ImageTable *table = image->tables; table; table = table->next)
        if (table->key == key)
            return table->data;
    ImageTable *table = calloc(1, sizeof *table + bytes);
    if (!table)
        return NULL;
    *table = (ImageTable){image->tables, key};
    image->tables = table;
    return table->data;
}

void image_drop_tables(RtImage *image)
{
    for (int border = 0; border < BORDER_CONSTANT; border++) {
        free(image->padded[border].samples);
        image->padded[border] = (PaddedImage){0};
    }
    while (image->tables) {
        ImageTable *next = image->tables->next;
        free(image->tables);
        image->tables = next;
    }
}

/* ---- Images ---- */

static RtImage *copy_header(const RtImage *header)
{
    RtImage *image = calloc(1, sizeof *image);
    return image ? memcpy(image, header, offsetof(RtImage, padded)) : NULL;
}

/* A load waits for an earlier store to the same place in any page, so images that are read and
 * written side by side begin at different places in theirs. */
static size_t next_lead(size_t bytes)
{
    enum { PLACES = 7, LINES_APART = 9 };
    static _Atomic unsigned count;
    return bytes < SMALL_PAGE ? 0 : (size_t)(1 + count++ % PLACES) * LINES_APART * CACHE_LINE;
}

bool image_allocate(RtImage *image, size_t lead)
{
    lead = round_up(lead, CACHE_LINE);
    image->storage = allocate(lead + image_bytes(image), &image->room);
    if (image->storage)
        image->samples = (char *)image->storage + lead;
    return image->storage != NULL;
}

RtImage *image_create(const RtImage *header, RtImage *spare)
{
    const size_t bytes = image_bytes(header), lead = next_lead(bytes);
    RtImage *image = copy_header(header);
    if (image && spare && image_bytes(spare) == bytes) {
        image->storage = spare->storage;
        image->room = spare->room;
        image->samples = spare->samples;
        spare->storage = NULL;
    }
    image_free(spare);
    if (!image || image->storage || image_allocate(image, lead))
        return image;
    free(image);
    return NULL;
}

RtImage *image_of_zeros(const RtImage *header)
{
    RtImage *image = copy_header(header);
    if (!image)
        return NULL;
    image->zeros = image_bytes(header) + IMAGE_SLACK;
    image->samples = mmap(NULL, image->zeros, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (image->samples != MAP_FAILED)
        return image;
    free(image);
    return NULL;
}

RtImage *image_share(RtImage *image)
{
    __atomic_fetch_add(&image->sharers, 1, __ATOMIC_RELAXED);
    return image;
}

bool image_is_shared(const RtImage *image)
{
    return __atomic_load_n(&image->sharers, __ATOMIC_ACQUIRE) > 0;
}

void image_free(RtImage *image)
{
    if (!image || __atomic_fetch_sub(&image->sharers, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    image_drop_tables(image);
    if (image->zeros)
        munmap(image->samples, image->zeros);
    free(image->storage);
    free(image);
}

void image_recycle(RtImage *image)
{
    if (image && image->storage && !image_is_shared(image)) {
        spare_offer(image->storage, image->room, free_block);
        image->storage = NULL;
    }
    image_free(image);
}
