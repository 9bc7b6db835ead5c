/* runtime/opencl/device/lists.cl: kernels that keep the list of strands, and the roster. */

/* 1 for each strand whose status is in the set. */
kernel void count_members(ulong count, ROSTER, global uint *numbers, global const uchar *store,
                          ulong status_at, ulong set)
{
    FOR_WORK_ITEM(i);
    numbers[i] = (store[status_at + ROW(i)] & set) != 0;
}

kernel void list_members(ulong count, ROSTER, global const uint *numbers, global const uchar *store,
                         ulong status_at, ulong set, global uint *members)
{
    FOR_WORK_ITEM(i);
    if (store[status_at + ROW(i)] & set)
        members[numbers[i]] = ROW(i);
}

kernel void pick_elements(ulong count, ROSTER, global uchar *to, global const uchar *from,
                          ulong size)
{
    FOR_WORK_ITEM(i);
    cell_store(to, size, i, cell_load(from, size, ROW(i)));
}

kernel void count_children(ulong count, ROSTER, global uint *numbers, global uchar *store,
                           ulong counter_at)
{
    FOR_WORK_ITEM(i);
    global uint *counter = (global uint *)(store + counter_at) + ROW(i);
    numbers[i] = *counter;
    *counter = 0;
}

/* A prefix sum goes up, adding each run of the `length` numbers at `at` into a level after them. */
kernel void sum_runs(ulong count, global uint *numbers, ulong at, ulong length)
{
    FOR_WORK_ITEM(i);
    uint sum = 0;
    for (size_t k = i * RUN_LENGTH; k < length && k < (i + 1) * RUN_LENGTH; k++)
        sum += numbers[at + k];
    numbers[at + length + i] = sum;
}

/* And down, replacing each number by the sum of all before it. */
kernel void spread_runs(ulong count, global uint *numbers, ulong at, ulong length)
{
    FOR_WORK_ITEM(i);
    uint sum = count > 1 ? numbers[at + length + i] : 0;
    for (size_t k = i * RUN_LENGTH; k < length && k < (i + 1) * RUN_LENGTH; k++) {
        const uint number = numbers[at + k];
        numbers[at + k] = sum;
        sum += number;
    }
}

/* The inverse of ROW. The roster is in order. */
INLINE size_t entry_of(ROSTER, uint row)
{
    if (row >= fresh)
        return listed + row - fresh;
    size_t low = 0, high = listed - 1;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (roster[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Gives each birth its row, in `birth_rows`, and its id. */
kernel void place_births(ulong count, ROSTER, global const uint *elder_cousins,
                         global uint *birth_rows, global uchar *births, ulong status_at,
                         ulong id_at, ulong counter_at, ulong first_row, ulong first_id)
{
    FOR_WORK_ITEM(i);
    if (births[status_at + i] == STRAND_DEAD)
        return;
    const int parent = ((global const Parentage *)(births + id_at))[i].parent;
    global uint *counter = (global uint *)(births + counter_at) + i;
    const uint place = elder_cousins[entry_of(roster, listed, fresh, parent)] + *counter;
    birth_rows[i] = first_row + place;
    ((global ulong *)(births + id_at))[i] = first_id + place;
    *counter = 0;
}

kernel void move_living(ulong count, global uchar *to, ulong to_at, global const uint *rows,
                        global const uchar *from, ulong from_at, ulong status_at, ulong size)
{
    FOR_WORK_ITEM(i);
    if (from[status_at + i] != STRAND_DEAD)
        cell_store(to + to_at, size, rows[i], cell_load(from + from_at, size, i));
}
