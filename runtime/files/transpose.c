/* runtime/files/transpose.c: a transposition in place that stays in the cache.
 *
 * Moving each item straight to its place would miss the cache every time. So the rows are cut into
 * chunks, which are moved whole until those of the same columns are together. Such a block fits the
 * cache, and is transposed through a copy. */
#include "runtime/files/transpose.h"
#include "runtime/base/counts.h"
#include "runtime/image/image.h"

#include <stdlib.h>
#include <string.h>

enum { CACHED_BYTES = 256 << 10, GOOD_CHUNK_BYTES = 256 };

typedef struct {
    int64_t rows, columns, bytes;
    int64_t width, blocks; /* the items in a chunk, and the whole chunks in a row */
    char *copy;
    int64_t copy_bytes;
    uint8_t *moved; /* a bit for each chunk */
} Plan;

/* The columns that make no whole chunk go to the end, as a narrower block. */
static void set_rest_aside(const Plan *p, char *matrix)
{
    const int64_t whole = p->blocks * p->width * p->bytes, rest = p->columns * p->bytes - whole;
    if (rest == 0)
        return;
    for (int64_t row = 0; row < p->rows; row++) {
        const char *from = matrix + row * (whole + rest);
        memcpy(p->copy + row * rest, from + whole, rest);
        memmove(matrix + row * whole, from, whole);
    }
    memcpy(matrix + p->rows * whole, p->copy, p->rows * rest);
}

/* Moves `bytes` of each chunk round the cycle that `first` is in. */
static void follow_cycle(const Plan *p, char *chunks, int64_t first, int64_t bytes)
{
    const int64_t stride = p->width * p->bytes;
    memcpy(p->copy, chunks + first * stride, bytes);
    for (int64_t to = first;;) {
        const int64_t from = to % p->rows * p->blocks + to / p->rows;
        p->moved[to / 8] |= 1 << to % 8;
        memcpy(chunks + to * stride, from == first ? p->copy : chunks + from * stride, bytes);
        if (from == first)
            return;
        to = from;
    }
}

static void gather_blocks(const Plan *p, char *matrix)
{
    const int64_t chunks = p->rows * p->blocks, bytes = p->width * p->bytes;
    memset(p->moved, 0, chunks / 8 + 1);
    for (int64_t first = 0; first < chunks; first++) {
        if (p->moved[first / 8] >> first % 8 & 1)
            continue;
        for (int64_t done = 0; done < bytes; done += p->copy_bytes)
            follow_cycle(p, matrix + done, first, least(bytes - done, p->copy_bytes));
    }
}

static void transpose_blocks(const Plan *p, char *matrix)
{
    for (int64_t column = 0; p->width > 1 && column < p->columns; column += p->width) {
        const int64_t width = least(p->width, p->columns - column);
        char *block = matrix + column * p->rows * p->bytes;
        memcpy(p->copy, block, p->rows * width * p->bytes);
        for (int64_t row = 0; row < p->rows; row++)
            samples_copy(block + row * p->bytes, p->rows * p->bytes,
                         p->copy + row * width * p->bytes, p->bytes, p->bytes, width);
    }
}

bool transpose_in_place(void *matrices, int64_t count, int64_t rows, int64_t columns, int64_t bytes)
{
    if (rows == 1 || columns == 1)
        return true;
    /* Very many rows get chunks of a good size, even if a block is then a 16th of the whole. */
    const int64_t cached = least(CACHED_BYTES / (rows * bytes), columns);
    const int64_t good = least(GOOD_CHUNK_BYTES / bytes, columns / 16);
    Plan p = {rows, columns, bytes, .width = cached > good ? cached : good > 1 ? good : 1};
    p.blocks = columns / p.width;
    p.copy_bytes = p.width > 1 ? rows * p.width * bytes : CACHED_BYTES;
    p.copy = malloc(p.copy_bytes);
    p.moved = malloc(rows * p.blocks / 8 + 1);
    const bool has_memory = p.copy && p.moved;
    for (int64_t i = 0; has_memory && i < count; i++) {
        char *matrix = (char *)matrices + i * rows * columns * bytes;
        set_rest_aside(&p, matrix);
        gather_blocks(&p, matrix);
        transpose_blocks(&p, matrix);
    }
    free(p.copy);
    free(p.moved);
    return has_memory;
}
