/* runtime/opencl/device/sequences.cl: dynamic sequences, in a heap that only grows during a launch.
 * When the heap is full the attempt is abandoned, and the result is the empty sequence. */

#define ITEMS(T, s) ((global T *)(w->heap + HANDLE_PLACE(s)))
#define ITEM(T, s, i) ((wrapping)(i) < HANDLE_LENGTH(s) ? ITEMS(T, s)[i] : 0)
#define flag_item(s, i) ITEM(flag, s, i)
#define integer_item(s, i) ITEM(integer, s, i)
#define real_item(s, i) ITEM(real, s, i)
#define strand_item(s, i) ITEM(strand, s, i)
#define sequence_item(s, i) ITEM(sequence, s, i)
#define block_byte(map, i) ((integer)ITEM(uchar, map, i))

INLINE int item_size(ValueType type)
{
    return type == TY_BOOLS     ? sizeof(flag)
           : type == TY_INTS    ? sizeof(integer)
           : type == TY_REALS   ? sizeof(real)
           : type == TY_STRANDS ? sizeof(strand)
                                : sizeof(sequence);
}

/* The old top, or the capacity if there is no room. A small request simply adds itself, which does
 * not suffer from contention; a large one that did so in many work-items might wrap the top. */
static uint reserve_words(volatile global uint *top, uint capacity, ulong words)
{
    enum { SMALL = 512 };
    if (words <= SMALL) {
        const uint old = atomic_add(top, (uint)words);
        if (old + words <= capacity)
            return old;
        atomic_min(top, capacity);
        return capacity;
    }
    for (uint old = 0, seen; old + words <= capacity; old = seen) {
        seen = atomic_cmpxchg(top, old, old + (uint)words);
        if (seen == old)
            return old;
    }
    return capacity;
}

/* It takes no worker, so that one can stay in registers. */
static sequence try_copy(global ulong *heap, global uint *top, uint room, int size, sequence s,
                         ulong length, ulong capacity)
{
    capacity = min(capacity, (ulong)MOST_ITEMS);
    const uint at = length <= capacity ? reserve_words(top, room, words_for(capacity, size)) : room;
    if (at == room)
        return 0;
    const sequence copy = start_sequence(heap, at, length, capacity);
    copy_values(heap + HANDLE_PLACE(copy), heap + HANDLE_PLACE(s), size, HANDLE_LENGTH(s));
    return copy;
}

/* A new sequence that begins with the items of `s`. */
INLINE sequence copy_sequence(RtWorker *w, int size, sequence s, ulong length, ulong capacity)
{
    if (w->attempt != ATTEMPT_RUNNING)
        return 0;
    const sequence copy = try_copy(w->heap, &w->control->heap_top, w->launch.heap_capacity, size, s,
                                   length, capacity);
    if (copy == 0)
        abandon(w, FULL_HEAP);
    return copy;
}

/* `s` with `count` more items, for the caller to fill in. Several strands may hold `s`, and the
 * first to ask gets the room after it. */
INLINE sequence lengthen(RtWorker *w, int size, sequence s, uint count)
{
    const uint length = HANDLE_LENGTH(s);
    if (length > 0) {
        global Header *header = header_at(w->heap, HANDLE_PLACE(s));
        if (count <= header->capacity - length &&
            atomic_cmpxchg(&header->used, length, length + count) == length)
            return s + count;
    }
    return copy_sequence(w, size, s, (ulong)length + count, 2 * (ulong)length + count);
}

#define DEFINE_FILL(name, T)                                                         \
    INLINE void name(RtWorker *w, sequence s, uint at, const void *items, int count) \
    {                                                                                \
        for (int i = 0; i < count; i++)                                              \
            ITEMS(T, s)[at + i] = ((const T *)items)[i];                             \
    }

DEFINE_FILL(fill_flags, flag)
DEFINE_FILL(fill_integers, integer)
DEFINE_FILL(fill_reals, real)
DEFINE_FILL(fill_strands, strand)
DEFINE_FILL(fill_strings, sequence)

/* The items are read as their own type, since the compiler may assume that they are. */
INLINE sequence fill(RtWorker *w, ValueType type, sequence s, uint at, const void *items, int count)
{
    if (s == 0)
        return s;
    switch (type) {
    case TY_BOOLS: fill_flags(w, s, at, items, count); break;
    case TY_INTS: fill_integers(w, s, at, items, count); break;
    case TY_REALS: fill_reals(w, s, at, items, count); break;
    case TY_STRANDS: fill_strands(w, s, at, items, count); break;
    default: fill_strings(w, s, at, items, count); break;
    }
    return s;
}

INLINE sequence rt_append(RtWorker *w, ValueType type, sequence s, const void *items, int count)
{
    if (count == 0)
        return s;
    return fill(w, type, lengthen(w, item_size(type), s, count), HANDLE_LENGTH(s), items, count);
}

/* As in runtime/lanes/scalars.h. Items that `original` does not share were made in this attempt. */
INLINE sequence rt_overwrite(RtWorker *w, ValueType type, sequence s, integer at, const void *items,
                             int count, sequence original)
{
    const uint length = HANDLE_LENGTH(s);
    if (count == 0 || at < 0 || at > (long)length - count)
        return s;
    if (HANDLE_PLACE(s) == HANDLE_PLACE(original))
        s = copy_sequence(w, item_size(type), s, length, length);
    return fill(w, type, s, at, items, count);
}

#define rt_replace(w, type, s, at, items, count) rt_overwrite(w, type, s, at, items, count, s)

/* The result never shares the items of `b`, which rt_overwrite could then change. */
INLINE sequence sequence_concat(RtWorker *w, ValueType type, sequence a, sequence b)
{
    if (b == 0)
        return a;
    const int size = item_size(type);
    const sequence both = lengthen(w, size, a, HANDLE_LENGTH(b));
    if (both != 0)
        copy_values(ITEMS(uchar, both) + (size_t)HANDLE_LENGTH(a) * size, ITEMS(void, b), size,
                    HANDLE_LENGTH(b));
    return both;
}
