/* runtime/opencl/log.c: what strands print and how they fail, formatted here in list order. */
#include "runtime/opencl/gpu.h"

#include <string.h>

/* In records. */
enum { SMALLEST_LOG = 1 << 12, AMPLE_LOG = 1 << 18, MOST_HELD = 1 << 19 };
enum { MOST_TEXT = 1 << 16 };

/* Links are numbered from 1, so that 0 ends a list. */
typedef struct {
    Record record;
    uint32_t next;
} Link;

typedef struct {
    uint32_t first, last;
} List;

static Link *link_at(const Log *log, uint32_t number)
{
    return (Link *)log->links.data + (number - 1);
}

static uint32_t new_link(Gpu *gpu)
{
    Log *log = &gpu->log;
    const uint32_t number = log->free_link;
    if (number) {
        log->free_link = link_at(log, number)->next;
        return number;
    }
    if (log->held == UINT32_MAX)
        worker_out_of_memory(&gpu->world->host);
    worker_extend(&gpu->world->host, &log->links, sizeof(Link));
    return (uint32_t)(log->links.size / sizeof(Link));
}

static void hold(Gpu *gpu, const Record *record)
{
    Log *log = &gpu->log;
    const uint32_t number = new_link(gpu);
    List *list = (List *)log->lists.data + record->row;
    *link_at(log, number) = (Link){*record, 0};
    *(list->last ? &link_at(log, list->last)->next : &list->first) = number;
    list->last = number;
    log->released = log->held++ == 0 || record->row < log->released ? record->row : log->released;
}

void gpu_take_log(Gpu *gpu)
{
    Log *log = &gpu->log;
    Worker *host = &gpu->world->host;
    const size_t count = lesser(gpu->control.log_count, log->capacity);
    const size_t size = gpu->store.count * sizeof(List), had = log->lists.size;
    gpu->control.log_count = 0;
    if (count == 0)
        return;
    if (had < size)
        memset(worker_extend(host, &log->lists, size - had), 0, size - had);
    Record *records = worker_resize(host, &gpu->items, count * sizeof *records);
    buffer_read(&gpu->device, &log->buffer, 0, records, count * sizeof *records);
    for (size_t i = 0; i < count; i++)
        if (records[i].row != NO_ROW)
            hold(gpu, &records[i]);
}

void gpu_grow_log(Gpu *gpu, bool must)
{
    Log *log = &gpu->log;
    if (log->capacity >= AMPLE_LOG && !must)
        return;
    if (log->capacity > INT32_MAX / 4)
        worker_out_of_memory(&gpu->world->host);
    log->capacity = greater(4 * log->capacity, SMALLEST_LOG);
    buffer_reserve(&gpu->device, &log->buffer, log->capacity * sizeof(Record),
                   "what one update prints");
}

/* ---- Releasing ---- */

static void deliver(RtWorld *world)
{
    world_deliver(world, &world->text);
    world_check_halt(world);
}

static void report(Gpu *gpu, const Record *record)
{
    Failure failure = {0, record->line, (Fault)record->kind, (int64_t)record->a,
                       (int64_t)record->b};
    const size_t at =
        column_at(gpu, &gpu->store, COLUMN_ID) + (size_t)record->row * sizeof(int64_t);
    buffer_read(&gpu->device, &gpu->store.buffer, at, &failure.strand, sizeof failure.strand);
    world_report(gpu->world, &failure);
}

static void print(Gpu *gpu, const Record *record)
{
    RtWorld *world = gpu->world;
    const ValueType type = (ValueType)record->kind;
    const RtCell value = type == TY_STRING ? (RtCell){.sequence = gpu_text(gpu, record->a)}
                                           : cell_from_device(world->program, type, record->a);
    format_value(&world->host, &world->text, type, value);
    if (world->text.size > MOST_TEXT)
        deliver(world);
}

static void release_row(Gpu *gpu, List *list)
{
    Log *log = &gpu->log;
    while (list->first) {
        const uint32_t number = list->first;
        Link *link = link_at(log, number);
        (link->record.line ? report : print)(gpu, &link->record);
        list->first = link->next;
        link->next = log->free_link;
        log->free_link = number;
        log->held--;
    }
    list->last = 0;
}

void gpu_release_log(Gpu *gpu, int32_t last)
{
    Log *log = &gpu->log;
    for (int32_t row = log->released; log->held > 0 && row <= last; row++)
        release_row(gpu, (List *)log->lists.data + row);
    log->released = last > log->released ? last : log->released;
    deliver(gpu->world);
}

/* Only the first strand's text can be released, so the more is held, the fewer others may run. */
int32_t gpu_last_allowed(const Gpu *gpu, int32_t first)
{
    const size_t excess = gpu->log.held / MOST_HELD;
    const size_t others = excess == 1 ? 1024 : excess == 2 ? 32 : 0;
    return excess == 0 ? PAST_EVERY_ROW : (int32_t)lesser((size_t)first + others, PAST_EVERY_ROW);
}
