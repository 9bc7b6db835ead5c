/* runtime/mpi/border.c: showing a process the strands of others that its own may ask for. */
#include "runtime/mpi/node.h"

#include "runtime/base/counts.h"

#include <math.h>
#include <string.h>

/* After so many attempts at a step, a process asks for every strand. */
enum { MOST_GUESSES = 4 };

/* Rows that are together in the store are mostly together in space, so few groups meet a border. */
enum { GROUP_ROWS = 128, BAND_GROUPS = ROWS_WORTH_A_THREAD / GROUP_ROWS };

static const double GENEROSITY = 1.25, FORGETTING = 0.9;

static Box widened(Box box, double margin)
{
    for (int axis = 0; axis < MAX_DIM && box.low[axis] <= box.high[axis]; axis++) {
        box.low[axis] -= margin;
        box.high[axis] += margin;
    }
    return box;
}

static bool overlap(const Box *a, const Box *b)
{
    bool meet = true;
#pragma GCC unroll 3
    for (int axis = 0; axis < MAX_DIM; axis++)
        meet &= (a->low[axis] <= b->high[axis]) & (b->low[axis] <= a->high[axis]);
    return meet;
}

/* How far `inner` sticks out of `outer`; 0 if it does not. */
static double excess(const Box *inner, const Box *outer)
{
    double most = 0;
    for (int axis = 0; axis < MAX_DIM && inner->low[axis] <= inner->high[axis]; axis++)
        most = fmax(
            most, fmax(outer->low[axis] - inner->low[axis], inner->high[axis] - outer->high[axis]));
    return most;
}

static bool can_change(const Node *node, int column)
{
    const RtProgram *program = node->cpu.world->program;
    return column >= program->strand.column_count
               ? column == program->strand.column_count /* the status */
               : program->strand.columns[column].changes;
}

static int32_t group_count(const Node *node)
{
    return pieces(node->cpu.store.count, GROUP_ROWS);
}

static int32_t group_end(const Node *node, int32_t group)
{
    return group + 1 < group_count(node) ? (group + 1) * GROUP_ROWS : node->cpu.store.count;
}

/* The boxes of earlier groups hold from the last step. */
static int32_t first_stale_group(const Node *node)
{
    return node->cpu.published / GROUP_ROWS;
}

static bool bound_band(void *context, int worker, int64_t part)
{
    (void)worker;
    const Node *node = context;
    const Cpu *cpu = &node->cpu;
    const RtProgram *program = cpu->world->program;
    const void *axes[MAX_DIM] = {0};
    for (int axis = 0; axis < program->strand.position_dim; axis++)
        axes[axis] = cpu->store.columns[program->strand.position_columns[axis]].data;
    const int32_t band = first_stale_group(node) / BAND_GROUPS + (int32_t)part;
    Box *boxes = node->groups.data, all = empty_box();
    for (int32_t g = band * BAND_GROUPS; g < (band + 1) * BAND_GROUPS && g < group_count(node);
         g++) {
        if (g >= first_stale_group(node))
            boxes[g] = space_bound(cpu->space, axes, g * GROUP_ROWS, group_end(node, g));
        box_include(&all, boxes[g].low, boxes[g].high);
    }
    ((Box *)node->bands.data)[band] = all;
    return true;
}

static void bound_home(Node *node)
{
    RtWorld *world = node->cpu.world;
    const int64_t count = copying_parts(node->cpu.store.count);
    worker_resize(&world->host, &node->groups, sizeof(Box) * (size_t)group_count(node));
    const Box *bands = worker_resize(&world->host, &node->bands, sizeof(Box) * (size_t)count);
    pool_run(node->cpu.pool,
             &(PoolJob){bound_band, node, count - first_stale_group(node) / BAND_GROUPS,
                        .workers = world->workers});
    node->home = empty_box();
    for (int64_t band = 0; band < count; band++)
        box_include(&node->home, bands[band].low, bands[band].high);
}

static Box bound_active(const Node *node)
{
    const Store *store = &node->cpu.store;
    Box box = empty_box();
    for (int32_t row = store->settled; row < store->count; row++) {
        double point[MAX_DIM];
        node_position(node, row, point);
        if (store_status(store)[row] & SET_ACTIVE && is_finite_point(point))
            box_include(&box, point, point);
    }
    return box;
}

static size_t live_bytes(const Store *store, int column)
{
    return store->sizes[column] * (size_t)(store->count - store->settled);
}

void border_begin_step(Node *node)
{
    const Store *store = &node->cpu.store;
    bound_home(node);
    node->busy = store->settled > 0 ? bound_active(node) : node->home;
    node->known = widened(node->busy, GENEROSITY * node->overhang);
    for (int c = 0; c < store->width; c++) {
        node->backup[c].size = 0;
        /* The copy that other strands see serves as a published column's backup. */
        if (can_change(node, c) && !cpu_publishes(&node->cpu, c))
            worker_append(&node->cpu.world->host, &node->backup[c],
                          store_at(store, c, store->settled), live_bytes(store, c));
    }
}

static void offer_rows(Node *node, int process, Box wanted)
{
    int32_t total = node->cpu.store.count, count = 0;
    int32_t *rows =
        worker_resize(&node->cpu.world->host, &node->rows, sizeof *rows * (size_t)total);
    for (int32_t group = 0; group < group_count(node); group++) {
        if (!overlap((const Box *)node->bands.data + group / BAND_GROUPS, &wanted)) {
            group += BAND_GROUPS - 1;
            continue;
        }
        if (!overlap((const Box *)node->groups.data + group, &wanted))
            continue;
        for (int32_t row = group * GROUP_ROWS, end = group_end(node, group); row < end; row++) {
            Box point;
            node_position(node, row, point.low);
            node_position(node, row, point.high);
            rows[count] = row;
            count += overlap(&point, &wanted);
        }
    }
    pack_rows(node, process, rows, count, true);
}

void border_publish(Node *node)
{
    Cpu *cpu = &node->cpu;
    Store *store = &cpu->store;
    int32_t own = store->count;
    bool shuffled = store->shuffled;
    const Box *known = cluster_gather(&node->cluster, &node->known, sizeof(Box));
    for (int p = 0; p < cpu->processes; p++)
        if (p != cpu->rank && overlap(&node->home, &known[p]))
            offer_rows(node, p, known[p]);

    /* The guests stay in the store just long enough to be seen. */
    receive_rows(node, true);
    cpu_publish(cpu);
    store_resize(&cpu->world->host, store, own);
    store->shuffled = shuffled;

    for (int i = 0; i < cpu->runner_count; i++) {
        cpu->runners[i].searcher.tracks_reach = true;
        cpu->runners[i].searcher.reach = empty_box();
    }
}

static Box reach_of_queries(const Cpu *cpu)
{
    Box reach = empty_box();
    for (int i = 0; i < cpu->runner_count; i++)
        box_include(&reach, cpu->runners[i].searcher.reach.low,
                    cpu->runners[i].searcher.reach.high);
    return reach;
}

bool border_was_enough(Node *node)
{
    Box reach = reach_of_queries(&node->cpu);
    double overhang = excess(&reach, &node->busy);
    node->overhang = fmax(FORGETTING * node->overhang, isfinite(overhang) ? overhang : 0);
    return excess(&reach, &node->known) == 0;
}

void border_undo_step(Node *node, int attempts)
{
    Cpu *cpu = &node->cpu;
    Store *store = &cpu->store;
    for (int c = 0; store->count > store->settled && c < store->width; c++)
        if (can_change(node, c))
            memcpy(store_at(store, c, store->settled),
                   cpu_publishes(cpu, c)
                       ? (const char *)cpu->shared[c] + store->sizes[c] * (size_t)store->settled
                       : node->backup[c].data,
                   live_bytes(store, c));
    cpu_forget_births(cpu);
    cpu->kept[SECTION_TEXT].size = cpu->kept[SECTION_TEXT_SPANS].size = 0;
    cpu->outcome.error.moment = cpu->outcome.nan.moment = NEVER;

    Box reach = widened(reach_of_queries(cpu), (GENEROSITY - 1) * node->overhang);
    box_include(&node->known, reach.low, reach.high);
    if (attempts >= MOST_GUESSES)
        node->known = widened((Box){0}, INFINITY);
}
