/* runtime/opencl/device/sphere.cl: searching the tree that index.cl builds. */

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

/* The neighbours come in the tree's order, which depends only on the strands' places. */
INLINE sequence sphere(RtWorker *w, real x, real y, real z, real radius)
{
    enum { FIRST_ROOM = 24 };
    const point centre = (point)(x, y, z, 0);
    const real reach = radius * radius;
    if (!(radius > 0) || !isfinite(x) || !isfinite(y) || !isfinite(z))
        return 0;
    sequence found = 0;
    uint room = 0;
    int node = 0;
    do {
        const point low = w->boxes[2 * node], high = w->boxes[2 * node + 1];
        const bool near =
            squared_length(at_least_zero(low - centre) + at_least_zero(centre - high)) < reach;
        if (near && node < w->launch.first_leaf) {
            node = BRANCHES * node + 1;
            continue;
        }
        const int first = near ? (node - w->launch.first_leaf) * LEAF_POINTS : 0;
        const int end = near ? min(first + LEAF_POINTS, w->launch.point_count) : 0;
        for (int i = first; i < end; i++) {
            if (!(squared_length(w->points[i] - centre) < reach) || w->order[i] == w->row)
                continue;
            const uint length = HANDLE_LENGTH(found);
            if (length == room) {
                room = 2 * length + FIRST_ROOM;
                found = copy_sequence(w, sizeof(strand), found, length, room);
                if (found == 0)
                    return 0;
            }
            ITEMS(strand, found)[length] = w->order[i];
            found++;
        }
        node = node_after(node);
    } while (node > 0);
    if (found != 0)
        header_at(w->heap, HANDLE_PLACE(found))->used = HANDLE_LENGTH(found);
    return found;
}
