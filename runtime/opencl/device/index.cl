/* runtime/opencl/device/index.cl: kernels that build the spatial index.
 *
 * The strands are sorted along a Z-order curve, and a complete tree of boxes is laid over them. The
 * curve is followed to the last bit of each coordinate, so there is no cell size to choose, and
 * neither clusters nor outliers nor the radii of the queries matter. */

enum { FRACTION_BITS = REAL_BITS == 64 ? 52 : 23 };

/* The weight of the highest bit in which two reals differ, were they written in fixed point. */
INLINE int parting_level(RtCell a, RtCell b)
{
    const int highest = 63 - (int)clz(a ^ b);
    if (a == b || highest == REAL_BITS - 1)
        return a == b ? -1 : INT_MAX;
    const RtCell magnitude = ((RtCell)1 << (REAL_BITS - 1)) - 1;
    const int exponent = (int)(max(a & magnitude, b & magnitude) >> FRACTION_BITS);
    return max(exponent, 1) + min(highest, (int)FRACTION_BITS);
}

/* A total order, even with NaNs. Reals compare by their bits, so the negative ones come last. */
INLINE bool precedes(global const point *places, int a, int b)
{
    const point p = places[a], q = places[b];
    const RtCell ours[] = {real_cell(p.x), real_cell(p.y), real_cell(p.z)};
    const RtCell theirs[] = {real_cell(q.x), real_cell(q.y), real_cell(q.z)};
    bool before = a < b;
    int highest = -1;
#pragma unroll
    for (int axis = 0; axis < MAX_DIM; axis++) {
        const int level = parting_level(ours[axis], theirs[axis]);
        before = level > highest ? ours[axis] < theirs[axis] : before;
        highest = max(highest, level);
    }
    return before;
}

/* Brings a column of the roster's rows up to date. */
kernel void publish_rows(ulong count, ROSTER, global uchar *visible, global const uchar *store,
                         ulong at, ulong size)
{
    FOR_WORK_ITEM(i);
    cell_store(visible + at, size, ROW(i), cell_load(store + at, size, ROW(i)));
}

/* The last step's order is a good start for the sort, unless the roster has changed. The dead are
 * nowhere. */
kernel void find_places(ulong count, ROSTER, global point *places, global int *order, ulong renumber,
                        global const uchar *store, ulong status_at, ulong dim, ulong x_at,
                        ulong y_at, ulong z_at)
{
    FOR_WORK_ITEM(i);
    if (renumber)
        order[i] = ROW(i);
    const int row = order[i];
    const real x = ((global const real *)(store + x_at))[row];
    const real y = dim > 1 ? ((global const real *)(store + y_at))[row] : 0;
    const real z = dim > 2 ? ((global const real *)(store + z_at))[row] : 0;
    places[row] = (point)(store[status_at + row] == STRAND_DEAD ? REAL_NAN : x, y, z, 0);
}

/* Merges each two sorted runs of `width`, a power of two: a row finds its rank in the other run. */
kernel void merge_runs(ulong count, global int *merged, global const int *order,
                       global const point *places, ulong width)
{
    FOR_WORK_ITEM(i);
    const size_t own = i & ~(width - 1), other = own ^ width;
    const int row = order[i];
    size_t low = other, high = other < count ? min((ulong)other + width, count) : other;
    /* When the runs are nearly in order already, the first probe nearly always settles it. */
    for (size_t middle = own < other ? low : high - 1; low < high; middle = (low + high) / 2) {
        if (precedes(places, order[middle], row))
            low = middle + 1;
        else
            high = middle;
    }
    merged[(own & other) + (i - own) + (low - other)] = row;
}

/* Boxes are a low point and a high one. An empty box is inside out, and NaNs are in none. */
kernel void bound_leaves(ulong count, global point *boxes, ulong first_leaf, global point *points,
                         global const point *places, global const int *order, ulong point_count)
{
    FOR_WORK_ITEM(i);
    point low = REAL_INFINITY, high = -REAL_INFINITY;
    for (size_t k = i * LEAF_POINTS; k < point_count && k < (i + 1) * LEAF_POINTS; k++) {
        const point p = points[k] = places[order[k]];
        low = p < low ? p : low;
        high = p > high ? p : high;
    }
    boxes[2 * (first_leaf + i)] = low;
    boxes[2 * (first_leaf + i) + 1] = high;
}

kernel void bound_nodes(ulong count, global point *boxes, ulong first)
{
    FOR_WORK_ITEM(i);
    global const point *child = boxes + 2 * (BRANCHES * (first + i) + 1);
    point low = REAL_INFINITY, high = -REAL_INFINITY;
    for (int k = 0; k < BRANCHES; k++, child += 2) {
        low = child[0] < low ? child[0] : low;
        high = child[1] > high ? child[1] : high;
    }
    boxes[2 * (first + i)] = low;
    boxes[2 * (first + i) + 1] = high;
}
