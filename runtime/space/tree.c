/* runtime/space/tree.c: a balanced k-d tree, which suits any radius and any crowd. */
#include "runtime/space/index.h"

enum { LEAF_POINTS = 32, MOST_LEVELS = 32 };

typedef struct {
    double at[MAX_DIM];
    int32_t slot;
} Item;

typedef struct {
    size_t index;
    Run run;
} Node;

static int32_t middle(Run run)
{
    return run.start + (run.end - run.start) / 2;
}

static bool is_leaf(Node node)
{
    return node.run.end - node.run.start <= LEAF_POINTS;
}

static Node child(Node node, int which)
{
    int32_t cut = middle(node.run);
    return (Node){2 * node.index + 1 + (size_t)which,
                  which ? (Run){cut, node.run.end} : (Run){node.run.start, cut}};
}

/* Quickselect: afterwards no item before the middle is greater than one from there on. Both scans
 * stop at an equal item, so that equal ones split evenly. */
static void split_at_median(Item *items, Run run, int axis)
{
    int32_t median = middle(run), low = run.start, high = run.end - 1;
    for (uint32_t turn = 0; low < high; turn++) {
        uint32_t pick = random_mix((uint32_t)low + random_mix(turn + (uint32_t)high));
        double pivot = items[low + (int32_t)(pick % (uint32_t)(high - low + 1))].at[axis];
        int32_t i = low, j = high;
        while (i <= j) {
            while (items[i].at[axis] < pivot)
                i++;
            while (pivot < items[j].at[axis])
                j--;
            if (i <= j) {
                Item swapped = items[i];
                items[i++] = items[j];
                items[j--] = swapped;
            }
        }
        low = j < median ? i : low;
        high = median < i ? j : high;
    }
}

static void build_node(Box *boxes, Item *items, Node node)
{
    Box box = empty_box();
    for (int32_t i = node.run.start; i < node.run.end; i++)
        box_include(&box, items[i].at, items[i].at);
    boxes[node.index] = box;
    if (is_leaf(node))
        return;
    split_at_median(items, node.run, box_widest_axis(&box));
    build_node(boxes, items, child(node, 0));
    build_node(boxes, items, child(node, 1));
}

bool tree_build(Tree *tree, const Cloud *cloud)
{
    size_t leaves = 1;
    while (leaves * LEAF_POINTS < (size_t)cloud->count)
        leaves *= 2;
    Bytes memory = {0};
    if (!bytes_resize(&tree->boxes, 2 * leaves * sizeof(Box)) ||
        !sorted_resize(&tree->points, cloud) ||
        !bytes_resize(&memory, (size_t)cloud->count * sizeof(Item)))
        return false;
    Item *items = memory.data;
    tree->count = 0;
    for (int32_t slot = 0; slot < cloud->count; slot++) {
        items[tree->count].slot = slot;
        tree->count += cloud_point(cloud, slot, items[tree->count].at);
    }
    build_node(tree->boxes.data, items, (Node){0, {0, tree->count}});
    for (int32_t i = 0; i < tree->count; i++)
        ((int32_t *)tree->points.slots.data)[i] = items[i].slot;
    sorted_fill(&tree->points, cloud, (Run){0, tree->count});
    bytes_free(&memory);
    return true;
}

void tree_free(Tree *tree)
{
    bytes_free(&tree->boxes);
    sorted_free(&tree->points);
}

/* Rounding keeps order, so no point in the box can seem nearer than its nearest. */
static bool could_hold_neighbour(const Box *box, const Query *query, bool use_double)
{
    double nearest[MAX_DIM];
    for (int axis = 0; axis < MAX_DIM; axis++)
        nearest[axis] = clamp_real(query->centre[axis], box->low[axis], box->high[axis]);
    return query_holds(query, nearest, use_double);
}

bool tree_search(const Tree *tree, const Scanner *scanner, const Query *query, int64_t most,
                 Worker *w, Bytes *slots)
{
    const Box *boxes = tree->boxes.data;
    Node pending[MOST_LEVELS] = {{0, {0, tree->count}}};
    slots->size = 0;
    for (int depth = 1; depth > 0;) {
        Node node = pending[--depth];
        if (!could_hold_neighbour(&boxes[node.index], query, scanner->use_double))
            continue;
        if (!is_leaf(node)) {
            pending[depth++] = child(node, 1);
            pending[depth++] = child(node, 0);
            continue;
        }
        int32_t found[LEAF_POINTS + SCAN_WIDTH];
        int32_t count = scan_run(scanner, &tree->points, node.run, query, found);
        worker_append(w, slots, found, sizeof *found * (size_t)count);
        if ((int64_t)(slots->size / sizeof *found) > most)
            return false;
    }
    return true;
}
