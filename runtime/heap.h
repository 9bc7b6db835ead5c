/* runtime/heap.h: where strings and dynamic sequences live.
 *
 * Strand code allocates in its worker's young region, which only the current batch can point into,
 * so a worker collects it alone. What outlives the batch is moved to the worker's old region.
 * Global code allocates old values at once. The world collects all old regions together, between
 * steps. Both collectors copy: begin, move every root, end.
 *
 * Within one call nothing moves, but a loop may sweep: it frees those of its region's blocks, begun
 * since the loop was, that hold nothing which it carries. */
#ifndef RUNTIME_HEAP_H
#define RUNTIME_HEAP_H

#include "runtime/services.h"

typedef struct Worker Worker;

typedef struct {
    struct HeapBlock *blocks; /* the newest first */
    char *next, *end;         /* what is free of the newest */
    size_t bytes;
} Region;

typedef struct {
    Region young, old, survivors;
    size_t young_limit; /* past this, the worker is asked to pause */
} Heap;

typedef enum {
    COLLECT_YOUNG,   /* young values that are live stay young */
    COLLECT_PROMOTE, /* they become old */
    COLLECT_OLD,     /* every value moves to the host's old region; there must be no young one */
} Collection;

/* The bytes of one value, and of one item of a string or sequence. */
size_t value_size(const RtProgram *program, ValueType type);
size_t item_size(const RtProgram *program, ValueType sequence);

/* Where the root `s` is to point from now on. */
const RtSequence *heap_move(Worker *w, Collection kind, ValueType type, const RtSequence *s);
void heap_end_collection(Worker *w, Collection kind);

/* Whether strand code has made enough since the last collection to be worth another. */
bool heap_is_crowded(const Heap *heap);

void heap_free(Heap *heap);

/* Start a new block of at least `size` bytes. */
void region_grow(Worker *w, Region *region, size_t size);

#endif
