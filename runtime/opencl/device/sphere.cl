/* runtime/opencl/device/sphere.cl: searching the trees that index.cl builds. */

/* Rounding is monotonic, so a box is never found farther away than a point in it. */
INLINE real squared_length(point d)
{
    return d.x * d.x + d.y * d.y + d.z * d.z;
}

INLINE point at_least_zero(point d)
{
    return d > 0 ? d : (point)0;
}

/* The node that follows this one's subtree; 0 after the last. */
INLINE int node_after(int node)
{
    while (node > 0 && node % BRANCHES == 0)
        node = (node - 1) / BRANCHES;
    return node > 0 ? node + 1 : 0;
}

/* Adds to `found`, which has `room`, unless the attempt is abandoned. */
INLINE void search(RtWorker *w, int layer, point centre, real reach, sequence *found, uint *room)
{
    enum { FIRST_ROOM = 24 };
    const int first_leaf = w->launch.first_leaf[layer];
    int node = 0;
    do {
        const point low = w->boxes[layer][2 * node], high = w->boxes[layer][2 * node + 1];
        const bool near =
            squared_length(at_least_zero(low - centre) + at_least_zero(centre - high)) < reach;
        if (near && node < first_leaf) {
            node = BRANCHES * node + 1;
            continue;
        }
        const int first = near ? (node - first_leaf) * LEAF_POINTS : 0;
        const int end = near ? min(first + LEAF_POINTS, w->launch.point_count[layer]) : 0;
        for (int i = first; i < end; i++) {
            if (!(squared_length(w->points[layer][i] - centre) < reach) ||
                w->order[layer][i] == w->row)
                continue;
            const uint length = HANDLE_LENGTH(*found);
            if (length == *room) {
                *room = 2 * length + FIRST_ROOM;
                *found = copy_sequence(w, sizeof(strand), *found, length, *room);
                if (*found == 0)
                    return;
            }
            ITEMS(strand, *found)[length] = w->order[layer][i];
            ++*found;
        }
        node = node_after(node);
    } while (node > 0);
}

/* The neighbours come in the trees' order, which is the same on every run. */
INLINE sequence sphere(RtWorker *w, real x, real y, real z, real radius)
{
    if (!(radius > 0) || !isfinite(x) || !isfinite(y) || !isfinite(z))
        return 0;
    sequence found = 0;
    uint room = 0;
#pragma unroll
    for (int layer = 0; layer < LAYERS; layer++)
        if (goes_on(w) && w->launch.point_count[layer] > 0)
            search(w, layer, (point)(x, y, z, 0), radius * radius, &found, &room);
    if (found != 0)
        header_at(w->heap, HANDLE_PLACE(found))->used = HANDLE_LENGTH(found);
    return found;
}
