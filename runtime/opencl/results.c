/* runtime/opencl/results.c: what comes back from the strands: reductions and outputs. */
#include "runtime/opencl/gpu.h"
#include "runtime/tally.h"

/* So few elements cost less to read back than to fold. */
enum { FEW_ELEMENTS = 1024 };

/* The element that changes nothing: the reduction of none, but for a mean. */
static RtCell identity_of(const RtProgram *program, RtReducer reducer)
{
    if (reducer.reduction == REDUCE_LIST)
        return reducer.type == TY_INT ? int_cell_of(program, -1) : real_cell_of(program, -1);
    if (reducer_needs_order(&reducer))
        return tally_product(program, NULL, 0);
    Tally tally;
    reducer.reduction = reducer.reduction == REDUCE_MEAN ? REDUCE_SUM : reducer.reduction;
    tally_clear(&tally, program, &reducer);
    return tally_result(&tally, program, &reducer);
}

RtCell gpu_reduce(Gpu *gpu, const RtReducer *reducer)
{
    const RtProgram *program = gpu->world->program;
    const size_t size = value_size(program, reducer->type);
    size_t count = gpu->store.count;
    buffer_reserve(&gpu->device, &gpu->elements, count * size, "a reduction");
    gpu_run_method(
        gpu, (Launch){.method = METHOD_REDUCE + (int32_t)(reducer - program->strand.reducers),
                      .due = (int32_t)reducer->set,
                      .identity =
                          cell_for_device(program, reducer->type, identity_of(program, *reducer)),
                      .element_size = (int32_t)size});
    if (reducer->set == SET_ACTIVE && gpu->roster.fresh > 0) {
        count = roster_length(gpu, &gpu->roster);
        buffer_reserve(&gpu->device, &gpu->numbers, count * size, "a reduction");
        RUN_CHORE(gpu, CHORE_PICK_ELEMENTS, count, ROSTER(gpu->roster), BUFFER(gpu->numbers),
                  BUFFER(gpu->elements), NUMBER(size));
        buffer_copy(&gpu->device, &gpu->elements, 0, &gpu->numbers, 0, count * size);
    }
    while (count > FEW_ELEMENTS && reducer->reduction != REDUCE_LIST) {
        const size_t fewer = (count + RUN_LENGTH - 1) / RUN_LENGTH;
        RUN_CHORE(gpu, CHORE_FOLD, fewer, BUFFER(gpu->elements), NUMBER(count), NUMBER(size),
                  NUMBER(reducer->type), NUMBER(reducer->reduction));
        count = fewer;
    }

    void *elements = worker_resize(&gpu->world->host, &gpu->items, count * size);
    buffer_read(&gpu->device, &gpu->elements, 0, elements, count * size);
    if (reducer_needs_order(reducer))
        return tally_in_order(&gpu->world->host.public, reducer, elements, (int64_t)count);
    Tally tally;
    tally_clear(&tally, program, reducer);
    tally_add(&tally, program, reducer, elements, (int32_t)count);
    tally.count = world_count(gpu->world, reducer->set);
    return tally_result(&tally, program, reducer);
}

/* ---- Outputs ---- */

/* Leaves the rows in `picks`, and gives their number. */
static int32_t pick_rows(Gpu *gpu, StrandSet set)
{
    const uint8_t *status = store_read_column(gpu, COLUMN_STATUS, &gpu->statuses);
    int32_t *rows = worker_resize(&gpu->world->host, &gpu->picks, gpu->store.count * sizeof *rows);
    int32_t count = 0;
    for (int32_t row = 0; (size_t)row < gpu->store.count; row++) {
        rows[count] = row;
        count += (status[row] & set) != 0;
    }
    return count;
}

static void gather_sequences(Gpu *gpu, const RtOutput *output, Result *result, int32_t count)
{
    Worker *host = &gpu->world->host;
    const int32_t *rows = gpu->picks.data;
    const uint64_t *handles = store_read_column(gpu, OWN_COLUMNS + output->slots[0], &gpu->column);
    const size_t size = output->type.width * value_size(gpu->world->program, output->type.item);
    uint64_t *heap = worker_resize(host, &gpu->items, gpu->control.heap_top * sizeof *heap);
    buffer_read(&gpu->device, &gpu->heap.buffer, 0, heap, gpu->items.size);
    for (int32_t i = 0; i < count; i++) {
        const uint64_t handle = handles[rows[i]];
        const int32_t length = (int32_t)HANDLE_LENGTH(handle) / element_stride(output->type.width);
        if (output->type.dynamic)
            worker_append(host, &result->lengths, &(Extent){0, length}, sizeof(Extent));
        if (length > 0)
            worker_append(host, &result->data, heap + HANDLE_PLACE(handle), (size_t)length * size);
    }
}

void gpu_gather(Gpu *gpu, int index, StrandSet set)
{
    const RtOutput *output = &gpu->world->program->outputs[index];
    Result *result = &gpu->world->results[index];
    const int32_t count = pick_rows(gpu, set);
    if (output->type.dynamic || output->type.in_memory) {
        gather_sequences(gpu, output, result, count);
        return;
    }
    const size_t item = value_size(gpu->world->program, output->type.item);
    const int width = output->type.width;
    char *to = worker_extend(&gpu->world->host, &result->data, (size_t)count * width * item);
    for (int c = 0; c < width; c++)
        pick_values(to + c * item, width,
                    store_read_column(gpu, OWN_COLUMNS + output->slots[c], &gpu->column),
                    gpu->picks.data, count, item);
}
