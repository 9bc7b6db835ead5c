/* runtime/mpi/gather.c: bringing text and outputs to the leader, in list order. */
#include "runtime/mpi/node.h"

#include <string.h>

/* What is left of one process's spans, and of the bytes that they count. */
typedef struct {
    const Span *first, *end;
    size_t size;
} Cursor;

/* Takes the contents of `bytes`, and gives everyone's to the leader as `incoming`. */
static void send_to_leader(Cluster *cluster, Bytes *bytes)
{
    bytes_swap(&cluster->outgoing[0], bytes);
    cluster_exchange(cluster);
    bytes->size = 0;
}

static Cursor *latest(Cursor *cursors, int count)
{
    Cursor *best = NULL;
    for (Cursor *c = cursors; c < cursors + count; c++)
        if (c->first < c->end && (!best || c->end[-1].id > best->end[-1].id))
            best = c;
    return best;
}

/* Those of the `count` spans that are not after the id `last`. */
static Cursor spans_until(const Span *spans, size_t count, uint64_t last)
{
    Cursor c = {spans, spans, 0};
    for (size_t i = 0; i < count && (uint64_t)spans[i].id <= last; i++)
        c.size += (size_t)c.end++->count;
    return c;
}

/* `spans` count the bytes of `data`, in order of id. Leaves `data` empty, except at the leader,
 * where it gets every process's bytes up to the id `last`. */
static void merge_at_leader(Node *node, Bytes *spans, Bytes *data, uint64_t last)
{
    Cluster *cluster = &node->cluster;
    Worker *host = &cluster->world->host;
    Cursor *cursors = worker_resize(host, &node->cursors, sizeof *cursors * (size_t)cluster->size);
    send_to_leader(cluster, spans);
    node->merged.size = 0;
    for (int p = 0; p < cluster->size; p++)
        worker_append(host, &node->merged, cluster->incoming[p].data, cluster->incoming[p].size);
    const Span *next = node->merged.data;
    size_t total = 0;
    for (int p = 0; p < cluster->size; p++) {
        size_t count = cluster->incoming[p].size / sizeof *next;
        cursors[p] = spans_until(next, count, last);
        total += cursors[p].size;
        next += count;
    }

    /* Merging from the end lets the leader's own bytes spread out in place. */
    send_to_leader(cluster, data);
    bytes_swap(data, &cluster->incoming[0]);
    char *all = worker_resize(host, data, total);
    for (Cursor *c; (c = latest(cursors, cluster->size));) {
        const char *from = c == cursors ? all : cluster->incoming[c - cursors].data;
        size_t size = (size_t)(--c->end)->count;
        c->size -= size;
        total -= size;
        memmove(all + total, from + c->size, size);
    }
    for (int p = 0; p < cluster->size; p++) {
        bytes_free(&cluster->incoming[p]);
        bytes_free(&cluster->outgoing[p]);
    }
}

void gather_text(Node *node)
{
    Cpu *cpu = &node->cpu;
    merge_at_leader(node, &cpu->kept[SECTION_TEXT_SPANS], &cpu->kept[SECTION_TEXT],
                    cpu->outcome.error.moment);
    world_deliver(cpu->world, &cpu->kept[SECTION_TEXT]);
}

void span_stored_strands(Node *node, StrandSet set)
{
    const Store *store = &node->cpu.store;
    const int64_t *ids = store_ids(store);
    Span *span = NULL;
    node->spans.size = 0;
    for (int32_t row = set & STRAND_STABLE ? 0 : store->settled; row < store->count; row++) {
        if (!(store_status(store)[row] & set))
            continue;
        if (!span || span->id + span->count != ids[row]) {
            span = worker_extend(&node->cpu.world->host, &node->spans, sizeof *span);
            *span = (Span){ids[row], 0};
        }
        span->count++;
    }
}

/* Each strand has one value of `size` bytes, or if there are `extents` so many of them. */
static void gather_sized(Node *node, Bytes *data, size_t size, const Extent *extents)
{
    RtWorld *world = node->cpu.world;
    const Span *strands = node->spans.data;
    Span *bytes = worker_resize(&world->host, &node->byte_spans, node->spans.size);
    for (size_t i = 0; i < node->spans.size / sizeof *strands; i++) {
        int64_t values = extents ? 0 : strands[i].count;
        for (int64_t k = 0; extents && k < strands[i].count; k++, extents++) {
            if (extents->length < 0)
                world_fail(world, 0, "an output has more than %d elements", INT32_MAX);
            values += extents->length;
        }
        bytes[i] = (Span){strands[i].id, values * (int64_t)size};
    }
    merge_at_leader(node, &node->byte_spans, data, UINT64_MAX);
}

void gather_values(Node *node, Bytes *data, size_t size)
{
    gather_sized(node, data, size, NULL);
}

void gather_output(Node *node, int output)
{
    const RtProgram *program = node->cpu.world->program;
    const RtType *type = &program->outputs[output].type;
    Result *result = &node->cpu.world->results[output];
    size_t size = (size_t)type->width * value_size(program, type->item);
    gather_sized(node, &result->data, size, type->dynamic ? result->lengths.data : NULL);
    if (type->dynamic)
        gather_values(node, &result->lengths, sizeof(Extent));
}
