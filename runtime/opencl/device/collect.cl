/* runtime/opencl/device/collect.cl: kernels that copy the live sequences to a new heap. Each runs
 * on every column of sequences before the next begins. Versions that shared items still do. */

#define ROOT ((global sequence *)(store + at))[i]

kernel void mark_sequences(ulong count, global uchar *store, ulong at, global ulong *heap)
{
    FOR_WORK_ITEM(i);
    if (ROOT != 0)
        atomic_max(&header_at(heap, HANDLE_PLACE(ROOT))->wanted, HANDLE_LENGTH(ROOT));
}

/* The first root to reach some items moves them. The new heap is no smaller, so they fit. */
kernel void move_sequences(ulong count, global uchar *store, ulong at, global ulong *heap,
                           global ulong *new_heap, global Control *control, ulong size)
{
    FOR_WORK_ITEM(i);
    if (ROOT == 0)
        return;
    global Header *header = header_at(heap, HANDLE_PLACE(ROOT));
    if (atomic_cmpxchg(&header->moved, 0, 1) != 0)
        return;
    const uint top = atomic_add(&control->heap_top, (uint)words_for(header->capacity, size));
    const uint place =
        HANDLE_PLACE(start_sequence(new_heap, top, header->wanted, header->capacity));
    copy_values(new_heap + place, heap + HANDLE_PLACE(ROOT), size, header->wanted);
    atomic_xchg(&header->moved, place);
}

kernel void forward_sequences(ulong count, global uchar *store, ulong at, global ulong *heap)
{
    FOR_WORK_ITEM(i);
    if (ROOT != 0)
        ROOT = HANDLE(header_at(heap, HANDLE_PLACE(ROOT))->moved, HANDLE_LENGTH(ROOT));
}
