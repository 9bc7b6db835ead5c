/* runtime/cpu/export.c: copying a batch's outputs out of their columns. */
#include "runtime/cpu/cpu.h"

#include <string.h>

static bool has_known_size(const Cpu *cpu, int index)
{
    const RtProgram *program = cpu->world->program;
    return program->strand.is_array && cpu->processes == 1 && !program->outputs[index].type.dynamic;
}

static bool has_fixed_places(const Cpu *cpu, int index)
{
    return has_known_size(cpu, index) && !cpu->world->results[index].drain;
}

static size_t output_size(const RtProgram *program, const RtOutput *output)
{
    return (size_t)output->type.width * value_size(program, output->type.item);
}

bool cpu_prepare_output(Cpu *cpu, int index)
{
    RtWorld *world = cpu->world;
    const RtOutput *output = &world->program->outputs[index];
    if (!has_known_size(cpu, index))
        return false;
    size_t size = (size_t)world->created * output_size(world->program, output), total = size;
    for (int i = 0; i < world->program->strand.output_count; i++)
        total += i == index ? 0 : world->results[i].data.size;
    worker_check_memory(&world->host, total); /* even if drained: no limit hangs on a file's name */
    if (!has_fixed_places(cpu, index))
        return false;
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
    const int32_t count = r->batch.count;
    const int32_t members = count_rows(status, count, set);
    if (members == 0 || members == count)
        return (Picked){order, members};
    int32_t *rows = worker_resize(&r->worker, &r->picks, sizeof *rows * (size_t)count);
    int32_t *next = rows;
#pragma GCC unroll 8
    for (int32_t i = 0; i < count; i++) {
        const int32_t row = *next = order[i];
        next += (status[row] & set) != 0;
    }
    return (Picked){rows, members};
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

/* Floats, since SSE2 shuffles those best. Their bits are only moved. */
typedef float Four __attribute__((vector_size(16), aligned(4), may_alias));
typedef float Word __attribute__((may_alias));

#define SHUFFLE __builtin_shufflevector

enum { MOST_WOVEN = 4 }; /* components */

/* Four values of `width` components each, from a vector for each component. */
static inline __attribute__((always_inline)) void weave(Four *to, const Four *c, int width)
{
    const Four ab_low = SHUFFLE(c[0], c[1], 0, 4, 1, 5), ab_high = SHUFFLE(c[0], c[1], 2, 6, 3, 7);
    const Four cd_low = SHUFFLE(c[2], c[3], 0, 4, 1, 5), cd_high = SHUFFLE(c[2], c[3], 2, 6, 3, 7);
    if (width == 2) {
        to[0] = ab_low;
        to[1] = ab_high;
    } else if (width == 3) {
        to[0] = SHUFFLE(ab_low, SHUFFLE(c[2], c[0], 0, 0, 5, 5), 0, 1, 4, 6);
        to[1] = SHUFFLE(SHUFFLE(c[1], c[2], 1, 1, 5, 5), ab_high, 0, 2, 4, 5);
        to[2] =
            SHUFFLE(SHUFFLE(c[2], c[0], 2, 2, 7, 7), SHUFFLE(c[1], c[2], 3, 3, 7, 7), 0, 2, 4, 6);
    } else {
        to[0] = SHUFFLE(ab_low, cd_low, 0, 1, 4, 5);
        to[1] = SHUFFLE(ab_low, cd_low, 2, 3, 6, 7);
        to[2] = SHUFFLE(ab_high, cd_high, 0, 1, 4, 5);
        to[3] = SHUFFLE(ab_high, cd_high, 2, 3, 6, 7);
    }
}

/* Gives how many it has copied, four at a time. `rows` is NULL if they are simply the first. */
static inline __attribute__((always_inline)) int32_t copy_fours(Four *to, const Runner *r,
                                                                const int *slots, int width,
                                                                const int32_t *rows, int32_t count)
{
    const Word *columns[MOST_WOVEN];
    for (int c = 0; c < width; c++)
        columns[c] = r->columns[slots[c]];
    for (ptrdiff_t i = 0; i + 4 <= count; i += 4, to += width) {
        Four components[MOST_WOVEN] = {{0}};
#pragma GCC unroll 4
        for (int c = 0; c < width; c++) {
            const Word *x = columns[c];
            components[c] = rows
                                ? (Four){x[rows[i]], x[rows[i + 1]], x[rows[i + 2]], x[rows[i + 3]]}
                                : *(const Four *)(x + i);
        }
        weave(to, components, width);
    }
    return count - count % 4;
}

/* Copies the first values, if they are of a usual kind, and gives how many. */
static int32_t copy_quickly(void *to, const Runner *r, const RtOutput *output, size_t item,
                            Picked picked)
{
    const int32_t *rows = !r->tile_width && picked.count == r->batch.count ? NULL : picked.rows;
    if (output->type.width == 1 && !rows) {
        memcpy(to, r->columns[output->slots[0]], item * (size_t)picked.count);
        return picked.count;
    }
    switch (item == sizeof(Word) ? output->type.width : 0) {
    case 2: return copy_fours(to, r, output->slots, 2, rows, picked.count);
    case 3: return copy_fours(to, r, output->slots, 3, rows, picked.count);
    case 4: return copy_fours(to, r, output->slots, 4, rows, picked.count);
    default: return 0;
    }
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
    char *to = has_fixed_places(r->cpu, index)
                   ? (char *)world->results[index].data.data + (size_t)r->first_id * size
                   : worker_extend(&r->worker, &sections[0], (size_t)picked.count * size);
    if (output->type.in_memory) {
        const RtSequence *const *column = r->columns[output->slots[0]];
        for (int32_t i = 0; i < picked.count; i++)
            memcpy(to + (size_t)i * size, column[picked.rows[i]]->items, size);
        return;
    }
    const int32_t done = copy_quickly(to, r, output, item, picked);
    for (int c = 0; c < output->type.width; c++)
        pick_values(to + (size_t)done * size + (size_t)c * item, output->type.width,
                    r->columns[output->slots[c]], picked.rows + done, picked.count - done, item);
}
