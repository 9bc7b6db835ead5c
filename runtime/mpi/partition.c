/* runtime/mpi/partition.c: moving strands so that each process has as many, close together.
 *
 * Every process sees the same sample of positions, and bisects it recursively: a range of processes
 * splits at its middle, and the sample at the matching place along its widest axis. */
#include "runtime/mpi/node.h"

#include <stdlib.h>

enum { FEWEST_SAMPLES = 4096, SAMPLES_PER_PROCESS = 256, DEALT_TOGETHER = 64 };

typedef struct {
    double at[MAX_DIM];
} Sample;

/* What lies below it goes to the processes before the one whose cut it is. */
typedef struct {
    int axis;
    double place;
} Cut;

static void share_samples(Node *node)
{
    Cluster *cluster = &node->cluster;
    Worker *host = &cluster->world->host;
    int64_t wanted = FEWEST_SAMPLES + (int64_t)SAMPLES_PER_PROCESS * cluster->size;
    int64_t stride = world_count(cluster->world, SET_ALL) / wanted + 1;
    for (int64_t first = 0; first + stride <= node->cpu.store.count; first += stride) {
        /* Evenly spaced rows of a lattice could all lie in one plane. */
        Sample sample;
        node_position(node, (int32_t)(first + random_mix((uint32_t)first) % stride), sample.at);
        for (int p = 0; is_finite_point(sample.at) && p < cluster->size; p++)
            worker_append(host, &cluster->outgoing[p], &sample, sizeof sample);
    }
    cluster_exchange(cluster);
    node->samples.size = 0;
    for (int p = 0; p < cluster->size; p++)
        worker_append(host, &node->samples, cluster->incoming[p].data, cluster->incoming[p].size);
}

static int compare_along(const void *left, const void *right, void *axis)
{
    double a = ((const Sample *)left)->at[*(int *)axis];
    double b = ((const Sample *)right)->at[*(int *)axis];
    return (a > b) - (a < b);
}

static void bisect(Cut *cuts, int first, int end, Sample *samples, size_t count)
{
    if (end - first < 2)
        return;
    Box box = empty_box();
    for (size_t i = 0; i < count; i++)
        box_include(&box, samples[i].at, samples[i].at);
    int middle = (first + end) / 2, axis = box_widest_axis(&box);
    size_t below = count * (size_t)(middle - first) / (size_t)(end - first);
    qsort_r(samples, count, sizeof *samples, compare_along, &axis);
    cuts[middle] = (Cut){axis, count > 0 ? samples[below].at[axis] : 0};
    bisect(cuts, first, middle, samples, below);
    bisect(cuts, middle, end, samples + below, count - below);
}

static int owner_by_position(const Node *node, int32_t row)
{
    const Cut *cuts = node->cuts.data;
    double point[MAX_DIM];
    node_position(node, row, point);
    int first = 0, end = node->cluster.size;
    while (end - first > 1) {
        int middle = (first + end) / 2;
        bool below = point[cuts[middle].axis] < cuts[middle].place;
        first = below ? first : middle;
        end = below ? middle : end;
    }
    return first;
}

/* Strands that cannot see each other are just dealt out. */
static const int *choose_owners(Node *node)
{
    Worker *host = &node->cpu.world->host;
    const Store *store = &node->cpu.store;
    int processes = node->cluster.size;
    if (node->cpu.space) {
        share_samples(node);
        bisect(worker_resize(host, &node->cuts, sizeof(Cut) * (size_t)processes), 0, processes,
               node->samples.data, node->samples.size / sizeof(Sample));
    }
    int *owners = worker_resize(host, &node->owners, sizeof *owners * (size_t)store->count);
    for (int32_t row = 0; row < store->count; row++)
        owners[row] = node->cpu.space ? owner_by_position(node, row)
                                      : (int)(store_ids(store)[row] / DEALT_TOGETHER % processes);
    return owners;
}

static void send_away(Node *node, const int *owners, int process)
{
    Store *store = &node->cpu.store;
    int32_t count = 0, *rows = worker_resize(&node->cpu.world->host, &node->rows,
                                             sizeof *rows * (size_t)store->count);
    for (int32_t row = 0; row < store->count; row++) {
        rows[count] = row;
        count += owners[row] == process;
    }
    pack_rows(node, process, rows, count, false);
    for (int32_t i = 0; i < count; i++)
        store_status(store)[rows[i]] = STRAND_DEAD;
}

void rebalance(Node *node)
{
    Cpu *cpu = &node->cpu;
    cpu_unsettle(cpu);
    cpu_remove_dead(cpu);
    const int *owners = choose_owners(node);
    for (int p = 0; p < node->cluster.size; p++)
        if (p != node->cluster.rank)
            send_away(node, owners, p);
    cpu_remove_dead(cpu);
    receive_rows(node, false);
    if (cpu->world->program->strand.prints)
        cpu_restore_list_order(cpu, SET_ALL);
}
