/* runtime/opencl/heap.c: making room for sequences, between launches. */
#include "runtime/opencl/gpu.h"

/* In words. A small heap just grows, which is cheaper than finding its garbage. Past the largest,
 * the requests of the work-items that find it full could wrap its top. */
enum { SMALLEST_HEAP = 1 << 16, SMALL_FOR_UNIT = 1 << 19 };
static const size_t LARGEST_HEAP = (size_t)1 << 31;

static const char what[] = "the sequences";

static void visit_roots(Gpu *gpu, Chore chore)
{
    const Store *stores[] = {&gpu->store, &gpu->births, &gpu->visible};
    for (size_t i = 0; i < sizeof stores / sizeof(Store *); i++) {
        const Store *store = stores[i];
        for (int c = OWN_COLUMNS; c < gpu->column_count; c++) {
            const Column *column = &gpu->columns[c];
            if (!column->item_size || (store == &gpu->visible && column->at >= gpu->shared_size))
                continue;
            const Argument arguments[] = {
                BUFFER(store->buffer),       NUMBER(column_at(gpu, store, c)),
                BUFFER(gpu->heap.buffer),    BUFFER(gpu->heap.spare),
                BUFFER(gpu->control_buffer), NUMBER(column->item_size)};
            gpu_run_chore(gpu, chore, store->count, arguments, chore == CHORE_MOVE ? 6 : 3);
        }
    }
}

static void copy_live_sequences(Gpu *gpu)
{
    Device *d = &gpu->device;
    buffer_reserve(d, &gpu->heap.spare, gpu->heap.capacity * sizeof(uint64_t), what);
    gpu->control.heap_top = 0;
    buffer_write(d, &gpu->control_buffer, 0, &gpu->control, sizeof gpu->control);
    if (gpu->visible.count == 0) /* so its sequences will not be forwarded */
        gpu->visible.capacity = 0;
    visit_roots(gpu, CHORE_MARK);
    visit_roots(gpu, CHORE_MOVE);
    visit_roots(gpu, CHORE_FORWARD);
    buffer_read(d, &gpu->control_buffer, 0, &gpu->control, sizeof gpu->control);
    buffer_swap(&gpu->heap.buffer, &gpu->heap.spare);
    buffer_free(&gpu->heap.spare);
}

static void grow(Gpu *gpu, size_t capacity)
{
    DeviceHeap *heap = &gpu->heap;
    buffer_reserve(&gpu->device, &heap->spare, capacity * sizeof(uint64_t), what);
    buffer_copy(&gpu->device, &heap->spare, 0, &heap->buffer, 0,
                gpu->control.heap_top * sizeof(uint64_t));
    buffer_swap(&heap->buffer, &heap->spare);
    buffer_free(&heap->spare);
    heap->capacity = capacity;
}

void gpu_collect(Gpu *gpu, size_t words, bool must)
{
    DeviceHeap *heap = &gpu->heap;
    const size_t most = lesser(gpu->device.largest_buffer / sizeof(uint64_t), LARGEST_HEAP);
    const bool small = heap->capacity < lesser(gpu->device.units * SMALL_FOR_UNIT, most / 4);
    if (!gpu_has_roots(gpu))
        gpu->control.heap_top = 0;
    else if (!small)
        copy_live_sequences(gpu);
    gpu_forget_uploads(gpu);
    heap->floor = 0;

    const size_t needed = gpu->control.heap_top + words;
    if (needed > most || (must && heap->capacity == most))
        world_fail(gpu->world, 0,
                   "%s need more than the %zu MiB that the OpenCL device '%s' allows in one "
                   "buffer; choose another --device, or compile without --target=opencl",
                   what, most * sizeof(uint64_t) >> 20, gpu->device.name);
    const size_t larger = greater(small || must ? 4 * heap->capacity : 0, SMALLEST_HEAP);
    const size_t capacity = lesser(greater(larger, 3 * needed), most);
    if (capacity > heap->capacity)
        grow(gpu, capacity);
}
