/* runtime/mpi/border.c: showing a process the strands of others that its own may ask for. */
#include "runtime/mpi/node.h"

#include <math.h>
#include <string.h>

/* After so many attempts at a step, a process asks for every strand. */
enum { MOST_GUESSES = 4 };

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
    return column >= program->column_count ? column == program->column_count /* the status */
                                           : program->columns[column].changes;
}

void border_begin_step(Node *node)
{
    const Store *store = &node->cpu.store;
    Box home = empty_box();
    for (int32_t row = 0; row < store->count; row++) {
        double point[MAX_DIM];
        node_position(node, row, point);
        if (is_finite_point(point))
            box_include(&home, point, point);
    }
    node->home = home;
    node->known = widened(home, GENEROSITY * node->overhang);
    for (int c = 0; c < store->width; c++) {
        node->backup[c].size = 0;
        if (can_change(node, c))
            worker_append(&node->cpu.world->host, &node->backup[c], store->columns[c].data,
                          store->columns[c].size);
    }
}

static void offer_rows(Node *node, int process, Box wanted)
{
    int32_t total = node->cpu.store.count, count = 0;
    int32_t *rows =
        worker_resize(&node->cpu.world->host, &node->rows, sizeof *rows * (size_t)total);
    for (int32_t row = 0; row < total; row++) {
        Box point;
        node_position(node, row, point.low);
        node_position(node, row, point.high);
        rows[count] = row;
        count += overlap(&point, &wanted);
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
    double overhang = excess(&reach, &node->home);
    node->overhang = fmax(FORGETTING * node->overhang, isfinite(overhang) ? overhang : 0);
    return excess(&reach, &node->known) == 0;
}

void border_undo_step(Node *node, int attempts)
{
    Cpu *cpu = &node->cpu;
    for (int c = 0; c < cpu->store.width; c++)
        if (node->backup[c].size > 0)
            memcpy(cpu->store.columns[c].data, node->backup[c].data, node->backup[c].size);
    cpu_forget_births(cpu);
    cpu->kept[SECTION_TEXT].size = cpu->kept[SECTION_TEXT_SPANS].size = 0;
    cpu->outcome.error.moment = cpu->outcome.nan.moment = NEVER;

    Box reach = widened(reach_of_queries(cpu), (GENEROSITY - 1) * node->overhang);
    box_include(&node->known, reach.low, reach.high);
    if (attempts >= MOST_GUESSES)
        node->known = widened((Box){0}, INFINITY);
}
