/* runtime/cpu/export.c: copying a batch's outputs out of their columns. */
#include "runtime/cpu/cpu.h"

#include <string.h>

static bool has_fixed_places(const Cpu *cpu, const RtOutput *output)
{
    return cpu->world->program->strand.is_array && cpu->processes == 1 && !output->type.dynamic;
}

static size_t output_size(const RtProgram *program, const RtOutput *output)
{
    return (size_t)output->type.width * value_size(program, output->type.item);
}

bool cpu_prepare_output(Cpu *cpu, int index)
{
    RtWorld *world = cpu->world;
    const RtOutput *output = &world->program->outputs[index];
    if (!has_fixed_places(cpu, output))
        return false;
    size_t size = (size_t)world->created * output_size(world->program, output), total = size;
    for (int i = 0; i < world->program->strand.output_count; i++)
        total += i == index ? 0 : world->results[i].data.size;
    worker_check_memory(&world->host, total);
    worker_resize(&world->host, &world->results[index].data, size);
    return true;
}

/* The rows in list order. They are worked out again only when the batch's shape changes. */
static const int32_t *list_order(Runner *r)
{
    size_t size = sizeof(int32_t) * (size_t)r->batch.count;
    if (r->list_order.size != size) {
        int32_t *rows = worker_resize(&r->worker, &r->list_order, size);
        for (int32_t row = 0; row < r->batch.count; row++)
            rows[r->tile_width ? batch_id(r, row) - r->first_id : row] = row;
    }
    return r->list_order.data;
}

Picked batch_pick(Runner *r, StrandSet set)
{
    const int32_t *order = list_order(r);
    const uint8_t *status = r->batch.status;
    int32_t count = r->batch.count, picked = 0;
    if (count_rows(status, count, set) == count)
        return (Picked){order, count};
    int32_t *rows = worker_resize(&r->worker, &r->picks, sizeof *rows * (size_t)count);
    for (int32_t i = 0; i < count; i++) {
        rows[picked] = order[i];
        picked += (status[order[i]] & set) != 0;
    }
    return (Picked){rows, picked};
}

static void export_sequences(Runner *r, const RtOutput *output, Picked picked, Bytes *sections)
{
    Worker *w = &r->worker;
    const RtSequence *const *column = r->columns[output->slots[0]];
    size_t size = output_size(w->public.program, output);
    Extent *extents = worker_extend(w, &sections[1], sizeof *extents * (size_t)picked.count);
    for (int32_t i = 0; i < picked.count; i++) {
        const RtSequence *s = column[picked.rows[i]];
        int64_t length = rt_length(s) / element_stride(output->type.width);
        extents[i] = (Extent){0, length <= INT32_MAX ? (int32_t)length : -1};
        if (length > 0)
            worker_append(w, &sections[0], s->items, (size_t)length * size);
    }
}

/* Loops of a fixed length and width, which the C compiler turns into shuffles. */
static inline __attribute__((always_inline)) void
interleave(uint32_t *restrict to, const Runner *r, const int *slots, int width, int32_t rows)
{
    for (int32_t row = 0; row < rows; row += RT_MAX_LANES, to += (ptrdiff_t)RT_MAX_LANES * width) {
        uint32_t packets[4][RT_MAX_LANES];
        for (int c = 0; c < width; c++)
            memcpy(packets[c], (const uint32_t *)r->columns[slots[c]] + row, sizeof packets[c]);
        for (int lane = 0; lane < RT_MAX_LANES; lane++)
#pragma GCC unroll 4
            for (int c = 0; c < width; c++)
                to[lane * width + c] = packets[c][lane];
    }
}

/* Copies the first rows of a batch that is in list order, if that is quick, and gives how many. */
static int32_t copy_in_order(void *to, const Runner *r, const RtOutput *output, size_t item)
{
    const int32_t rows = r->batch.count - r->batch.count % RT_MAX_LANES;
    if (output->type.width == 1)
        memcpy(to, r->columns[output->slots[0]], item * (size_t)rows);
    else if (item == sizeof(uint32_t) && output->type.width == 2)
        interleave(to, r, output->slots, 2, rows);
    else if (item == sizeof(uint32_t) && output->type.width == 4)
        interleave(to, r, output->slots, 4, rows);
    else
        return 0;
    return rows;
}

void batch_export(Runner *r, int index, Picked picked)
{
    const RtWorld *world = r->cpu->world;
    const RtOutput *output = &world->program->outputs[index];
    Bytes *sections = &r->sections[SECTION_OUTPUTS + 2 * index];
    if (output->type.dynamic) {
        export_sequences(r, output, picked, sections);
        return;
    }
    size_t size = output_size(world->program, output);
    size_t item = value_size(world->program, output->type.item);
    char *to = has_fixed_places(r->cpu, output)
                   ? (char *)world->results[index].data.data + (size_t)r->first_id * size
                   : worker_extend(&r->worker, &sections[0], (size_t)picked.count * size);
    if (output->type.in_memory) {
        const RtSequence *const *column = r->columns[output->slots[0]];
        for (int32_t i = 0; i < picked.count; i++)
            memcpy(to + (size_t)i * size, column[picked.rows[i]]->items, size);
        return;
    }
    const bool in_order = !r->tile_width && picked.count == r->batch.count;
    const int32_t done = in_order ? copy_in_order(to, r, output, item) : 0;
    for (int c = 0; c < output->type.width; c++)
        pick_values(to + (size_t)done * size + (size_t)c * item, output->type.width,
                    r->columns[output->slots[c]], picked.rows + done, picked.count - done, item);
}
