/* runtime/opencl/device/lists.cl: kernels that drop the dead and append the newborn. */

/* The rows that each strand needs for itself, and then those that each needs for its children. */
kernel void count_rows(ulong count, global uint *rows, global const uchar *store, ulong status_at,
                       ulong counter_at)
{
    FOR_WORK_ITEM(i);
    rows[i] = store[status_at + i] != STRAND_DEAD;
    rows[count + i] = ((global const uint *)(store + counter_at))[i];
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

/* Gives each birth its row, in `birth_rows`, and its id. */
kernel void place_births(ulong count, global uint *birth_rows, global uchar *births,
                         ulong status_at, ulong id_at, ulong counter_at, global const uint *rows,
                         ulong parents, ulong id_of_row_0)
{
    FOR_WORK_ITEM(i);
    if (births[status_at + i] == STRAND_DEAD)
        return;
    const int parent = ((global const Parentage *)(births + id_at))[i].parent;
    const uint row = rows[parents + parent] + ((global const uint *)(births + counter_at))[i];
    birth_rows[i] = row;
    ((global ulong *)(births + id_at))[i] = id_of_row_0 + row;
}

kernel void move_living(ulong count, global uchar *to, ulong to_at, global const uint *rows,
                        global const uchar *from, ulong from_at, ulong status_at, ulong size)
{
    FOR_WORK_ITEM(i);
    if (from[status_at + i] != STRAND_DEAD)
        cell_store(to + to_at, size, rows[i], cell_load(from + from_at, size, i));
}
