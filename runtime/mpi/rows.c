/* runtime/mpi/rows.c: strands in messages: a count, and then one column after another. */
#include "runtime/mpi/node.h"

#include <string.h>

static bool is_sent(const RtProgram *program, int column, bool only_shared)
{
    return !only_shared || column >= program->strand.column_count ||
           program->strand.columns[column].shared;
}

static bool is_on_heap(const RtProgram *program, int column)
{
    return column < program->strand.column_count &&
           type_is_on_heap(program->strand.columns[column].type);
}

/* ---- Sending ---- */

static void pack_sequence(Worker *host, Bytes *message, ValueType type, const RtSequence *s)
{
    int64_t length = rt_length(s);
    worker_append(host, message, &length, sizeof length);
    if (type == TY_STRINGS)
        for (int64_t i = 0; i < length; i++)
            pack_sequence(host, message, TY_STRING, ((const RtSequence *const *)s->items)[i]);
    else if (length > 0)
        worker_append(host, message, s->items,
                      (size_t)length * item_size(host->public.program, type));
}

void pack_rows(Node *node, int process, const int32_t *rows, int32_t count, bool only_shared)
{
    Worker *host = &node->cpu.world->host;
    const RtProgram *program = host->public.program;
    const Store *store = &node->cpu.store;
    Bytes *message = &node->cluster.outgoing[process];
    if (count == 0)
        return;
    worker_append(host, message, &count, sizeof count);
    for (int c = 0; c < store->width; c++) {
        if (!is_sent(program, c, only_shared))
            continue;
        const void *column = store->columns[c].data;
        if (is_on_heap(program, c))
            for (int32_t i = 0; i < count; i++)
                pack_sequence(host, message, program->strand.columns[c].type,
                              ((const RtSequence *const *)column)[rows[i]]);
        else
            pick_values(worker_extend(host, message, store->sizes[c] * (size_t)count), 1, column,
                        rows, count, store->sizes[c]);
    }
}

/* ---- Receiving ---- */

static void take(const char **message, void *to, size_t size)
{
    memcpy(to, *message, size);
    *message += size;
}

static const RtSequence *unpack_sequence(Worker *host, const char **message, ValueType type)
{
    int64_t length;
    take(message, &length, sizeof length);
    if (length == 0)
        return NULL;
    RtSequence *s = rt_allocate(&host->public, type, length);
    if (type == TY_STRINGS)
        for (int64_t i = 0; i < length; i++)
            ((const RtSequence **)s->items)[i] = unpack_sequence(host, message, TY_STRING);
    else
        take(message, s->items, (size_t)length * item_size(host->public.program, type));
    return s;
}

static void unpack_rows(Node *node, const char *message, bool only_shared)
{
    Worker *host = &node->cpu.world->host;
    const RtProgram *program = host->public.program;
    Store *store = &node->cpu.store;
    int32_t first = store->count, count;
    take(&message, &count, sizeof count);
    store_resize(host, store, first + count);
    for (int c = 0; c < store->width; c++) {
        if (!is_sent(program, c, only_shared))
            continue;
        void *values = store_at(store, c, first);
        if (is_on_heap(program, c))
            for (int32_t i = 0; i < count; i++)
                ((const RtSequence **)values)[i] =
                    unpack_sequence(host, &message, program->strand.columns[c].type);
        else
            take(&message, values, store->sizes[c] * (size_t)count);
    }
}

void receive_rows(Node *node, bool only_shared)
{
    Cluster *cluster = &node->cluster;
    cluster_exchange(cluster);
    for (int p = 0; p < cluster->size; p++) {
        if (cluster->incoming[p].size > 0) {
            unpack_rows(node, cluster->incoming[p].data, only_shared);
            node->cpu.store.shuffled = true;
        }
    }
}
