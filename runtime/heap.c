#include "runtime/heap.h"

#include "runtime/state.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST_BLOCK = 32 << 10, LARGEST_BLOCK = 1 << 20, SMALLEST_YOUNG_LIMIT = 512 << 10 };

typedef struct HeapBlock {
    struct HeapBlock *older;
    size_t size;
    bool kept; /* from the coming sweep */
} HeapBlock;

/* Items that several versions of a sequence share, each seeing a prefix. The version that sees all
 * `used` of them may claim more, which is what makes appending cheap. */
typedef struct Buffer {
    _Atomic int64_t used;
    int64_t capacity;
    struct Buffer *moved; /* its copy, during a collection */
    bool young;
    _Alignas(8) char items[];
} Buffer;

/* It begins like an RtStaticSequence, whose `buffer` is NULL and which has no `young`. */
typedef struct {
    RtSequence sequence;
    Buffer *buffer;
    bool young;
} Version;

size_t value_size(const RtProgram *program, ValueType type)
{
    switch (type) {
    case TY_BOOL: return 1;
    case TY_INT: return program->long_int ? 8 : 4;
    case TY_REAL: return program->use_double ? 8 : 4;
    case TY_STRAND: return 4;
    default: return sizeof(void *);
    }
}

size_t item_size(const RtProgram *program, ValueType sequence)
{
    return sequence == TY_STRING ? 1 : value_size(program, type_of_item(sequence));
}

/* ---- Regions ---- */

void region_grow(Worker *w, Region *region, size_t size)
{
    size_t usual = region->bytes < SMALLEST_BLOCK  ? SMALLEST_BLOCK
                   : region->bytes < LARGEST_BLOCK ? region->bytes
                                                   : LARGEST_BLOCK;
    size = size > usual ? size : usual;
    worker_check_memory(w, region->bytes + size);
    /* Each packet uses the start of a block again, and a store across two pages is very slow. */
    HeapBlock *block =
        worker_need(w, memalign(SMALL_PAGE, sizeof *block + size + RT_SEQUENCE_SLACK));
    *block = (HeapBlock){region->blocks, size, false};
    char *start = (char *)(block + 1);
    *region = (Region){block, start, start + size, region->bytes + size};
    if (region == &w->heap.old)
        atomic_fetch_add(&w->world->old_bytes, size);
    else if (region == &w->heap.young && heap_is_crowded(&w->heap))
        worker_pause(w);
}

static void *region_take(Worker *w, Region *region, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > (size_t)(region->end - region->next))
        region_grow(w, region, size);
    region->next += size;
    return region->next - size;
}

static void free_blocks(HeapBlock *block)
{
    while (block) {
        HeapBlock *older = block->older;
        free(block);
        block = older;
    }
}

static void region_free(Region *region)
{
    free_blocks(region->blocks);
    *region = (Region){0};
}

/* Keeps the newest block, so that a steady stream of garbage never calls malloc. */
static void region_empty(Region *region)
{
    HeapBlock *kept = region->blocks;
    if (!kept || kept->size > LARGEST_BLOCK) {
        region_free(region);
        return;
    }
    free_blocks(kept->older);
    kept->older = NULL;
    region->next = (char *)(kept + 1);
    region->bytes = kept->size;
}

void heap_free(Heap *heap)
{
    region_free(&heap->young);
    region_free(&heap->old);
    region_free(&heap->survivors);
}

bool heap_is_crowded(const Heap *heap)
{
    size_t used = heap->young.bytes - (size_t)(heap->young.end - heap->young.next);
    return used > heap->young_limit + SMALLEST_YOUNG_LIMIT;
}

/* ---- Making sequences ---- */

typedef struct {
    Worker *worker;
    Region *region;
    bool young;
} Place;

static Place usual_place(Worker *w)
{
    bool young = !worker_is_host(w);
    return (Place){w, young ? &w->heap.young : &w->heap.old, young};
}

static Buffer *new_buffer(Place place, size_t item, int64_t used, int64_t capacity)
{
    if (capacity < 0 || capacity > INT64_MAX / 32)
        worker_out_of_memory(place.worker);
    Buffer *b = region_take(place.worker, place.region, sizeof *b + (size_t)capacity * item);
    atomic_init(&b->used, used);
    b->capacity = capacity;
    b->moved = NULL;
    b->young = place.young;
    return b;
}

static RtSequence *new_version(Place place, Buffer *buffer, int64_t length)
{
    Version *v = region_take(place.worker, place.region, sizeof *v);
    *v = (Version){{length, buffer->items}, buffer, place.young};
    return &v->sequence;
}

static RtSequence *copy_sequence(Place place, size_t item, const RtSequence *s)
{
    Buffer *buffer = new_buffer(place, item, s->length, s->length);
    memcpy(buffer->items, s->items, (size_t)s->length * item);
    return new_version(place, buffer, s->length);
}

RtSequence *rt_allocate(RtWorker *w, ValueType type, int64_t length)
{
    Place place = usual_place(worker_of(w));
    return new_version(place, new_buffer(place, item_size(w->program, type), length, length),
                       length);
}

static Buffer *buffer_of(const RtSequence *s)
{
    return s ? ((const RtStaticSequence *)s)->heap : NULL;
}

/* Strands on several workers may append to one global or neighbour's sequence at once. */
static bool claim(Buffer *buffer, int64_t length, int64_t count)
{
    return buffer && count <= buffer->capacity - length &&
           atomic_compare_exchange_strong(&buffer->used, &length, length + count);
}

/* No old buffer may point to a young string, since young collections do not look inside it. */
static void age_strings(Worker *w, const RtSequence **strings, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (buffer_of(strings[i]) && ((const Version *)strings[i])->young)
            strings[i] = copy_sequence((Place){w, &w->heap.old, false}, 1, strings[i]);
}

const RtSequence *rt_append(RtWorker *w, ValueType type, const RtSequence *s, const void *items,
                            int64_t count)
{
    if (count == 0)
        return s;
    Place place = usual_place(worker_of(w));
    size_t item = item_size(w->program, type);
    int64_t length = rt_length(s);
    Buffer *buffer = buffer_of(s);
    if (!claim(buffer, length, count)) {
        buffer = new_buffer(place, item, length + count, 2 * length + count);
        if (length > 0)
            memcpy(buffer->items, s->items, (size_t)length * item);
    }
    void *added = buffer->items + (size_t)length * item;
    memcpy(added, items, (size_t)count * item);
    if (type == TY_STRINGS && !buffer->young)
        age_strings(place.worker, added, count);
    return new_version(place, buffer, length + count);
}

static bool has_items(const RtSequence *s, int64_t at, int64_t count)
{
    return count > 0 && at >= 0 && at <= rt_length(s) - count;
}

const RtSequence *rt_replace(RtWorker *w, ValueType type, const RtSequence *s, int64_t at,
                             const void *items, int64_t count)
{
    if (!has_items(s, at, count))
        return s;
    size_t item = item_size(w->program, type);
    RtSequence *copy = copy_sequence(usual_place(worker_of(w)), item, s);
    memcpy((char *)copy->items + (size_t)at * item, items, (size_t)count * item);
    return copy;
}

bool rt_same_text(const RtSequence *a, const RtSequence *b)
{
    int64_t length = rt_length(a);
    return length == rt_length(b) &&
           (length == 0 || memcmp(a->items, b->items, (size_t)length) == 0);
}

void rt_drop_temporaries(RtWorker *w)
{
    region_empty(&worker_of(w)->heap.young);
}

/* ---- Sweeping ---- */

RtMark rt_mark(RtWorker *w)
{
    const Region *region = usual_place(worker_of(w)).region;
    return (RtMark){region->blocks, region->bytes, region->bytes + LARGEST_BLOCK, 0};
}

bool rt_sweep_is_due(RtWorker *w, const RtMark *mark)
{
    return usual_place(worker_of(w)).region->bytes > mark->due;
}

static bool block_holds(const HeapBlock *block, const void *address)
{
    return (uintptr_t)address - (uintptr_t)(block + 1) < block->size;
}

/* Keeps the block that holds the address, if it is newer than the mark, and gives it. Values that
 * were made together are kept together, so `likely` is tried first. */
static HeapBlock *keep_block(const Region *region, const RtMark *mark, const void *address,
                             HeapBlock *likely)
{
    if (likely && block_holds(likely, address))
        return likely;
    for (HeapBlock *block = region->blocks; block != mark->block; block = block->older)
        if (block_holds(block, address)) {
            block->kept = true;
            return block;
        }
    return likely;
}

static HeapBlock *keep_version(const Region *region, RtMark *mark, const RtSequence *s,
                               HeapBlock *likely)
{
    mark->visited++;
    if (!buffer_of(s))
        return likely;
    return keep_block(region, mark, s, keep_block(region, mark, buffer_of(s), likely));
}

void rt_keep(RtWorker *w, RtMark *mark, ValueType type, const RtSequence *s)
{
    const Region *region = usual_place(worker_of(w)).region;
    HeapBlock *likely = keep_version(region, mark, s, NULL);
    for (int64_t i = 0; type == TY_STRINGS && i < rt_length(s); i++)
        likely = keep_version(region, mark, ((const RtSequence **)s->items)[i], likely);
}

/* The newest block stays, since it is being filled. The next sweep waits for as much again as this
 * one had to look at, so that sweeping costs a constant share of allocating. */
void rt_sweep(RtWorker *w, RtMark *mark)
{
    const Place place = usual_place(worker_of(w));
    Region *region = place.region;
    const size_t before = region->bytes;
    region->blocks->kept = true;
    for (HeapBlock **link = &region->blocks; *link != mark->block;) {
        HeapBlock *block = *link;
        if (block->kept) {
            block->kept = false;
            link = &block->older;
        } else {
            *link = block->older;
            region->bytes -= block->size;
            free(block);
        }
    }
    if (!place.young)
        atomic_fetch_sub(&place.worker->world->old_bytes, before - region->bytes);
    const size_t looked_at = region->bytes - mark->bytes + mark->visited * sizeof(void *);
    mark->due = region->bytes + looked_at + LARGEST_BLOCK;
    mark->visited = 0;
}

/* ---- Collecting ---- */

/* Copies only the items that some live version sees: later ones may point to freed strings. */
static Buffer *move_buffer(Place place, Collection kind, ValueType type, const Version *v)
{
    size_t item = item_size(place.worker->public.program, type);
    Buffer *from = v->buffer;
    if (!from->moved)
        from->moved = new_buffer(place, item, 0, from->capacity);
    Buffer *to = from->moved;
    int64_t have = atomic_load_explicit(&to->used, memory_order_relaxed);
    int64_t want = v->sequence.length;
    if (have >= want)
        return to;
    memcpy(to->items + (size_t)have * item, from->items + (size_t)have * item,
           (size_t)(want - have) * item);
    const RtSequence **strings = (const RtSequence **)to->items;
    for (int64_t i = have; type == TY_STRINGS && i < want; i++)
        strings[i] = heap_move(place.worker, kind, TY_STRING, strings[i]);
    atomic_store_explicit(&to->used, want, memory_order_relaxed);
    return to;
}

const RtSequence *heap_move(Worker *w, Collection kind, ValueType type, const RtSequence *s)
{
    const Version *v = (const Version *)s;
    Buffer *buffer = buffer_of(s);
    if (!buffer || (kind != COLLECT_OLD && !v->young))
        return s;
    Place place = {w, kind == COLLECT_PROMOTE ? &w->heap.old : &w->heap.survivors,
                   kind == COLLECT_YOUNG};
    if (kind == COLLECT_OLD || buffer->young)
        buffer = move_buffer(place, kind, type, v);
    return new_version(place, buffer, s->length);
}

void heap_end_collection(Worker *w, Collection kind)
{
    Heap *heap = &w->heap;
    Region *collected = kind == COLLECT_OLD ? &heap->old : &heap->young;
    heap->young_limit = kind == COLLECT_YOUNG ? 2 * heap->survivors.bytes : 0;
    if (kind != COLLECT_OLD && !heap->survivors.blocks) {
        region_empty(collected);
        return;
    }
    region_free(collected);
    *collected = heap->survivors;
    heap->survivors = (Region){0};
}
