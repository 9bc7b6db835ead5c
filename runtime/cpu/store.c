#include "runtime/cpu/store.h"

#include <stdlib.h>
#include <string.h>

void store_open(Worker *w, Store *store)
{
    const RtProgram *program = w->public.program;
    store->width = program->strand.column_count + 2;
    store->columns = worker_calloc(w, (size_t)store->width, sizeof(Bytes));
    store->sizes = worker_calloc(w, (size_t)store->width, sizeof(size_t));
    for (int c = 0; c < program->strand.column_count; c++)
        store->sizes[c] = value_size(program, program->strand.columns[c].type);
    store->sizes[store->width - 2] = sizeof(uint8_t);
    store->sizes[store->width - 1] = sizeof(int64_t);
    for (int c = 0; c < store->width; c++)
        store->row_size += store->sizes[c];
    store_resize(w, store, 0);
}

void store_close(Store *store)
{
    bytes_free_all(store->columns, (size_t)store->width);
    free(store->sizes);
}

void store_resize(Worker *w, Store *store, int64_t count)
{
    size_t rows = (size_t)whole_packets(count);
    worker_check_memory(w, rows * store->row_size);
    for (int c = 0; c < store->width; c++) {
        worker_resize(w, &store->columns[c], rows * store->sizes[c]);
        memset(store_at(store, c, count), 0, (rows - (size_t)count) * store->sizes[c]);
    }
    store->count = (int32_t)count;
    store->altered = true;
}

int32_t store_find_live(const Store *store, unsigned set, int32_t *rows)
{
    const uint8_t *status = store_status(store);
    int32_t found = 0;
    for (int32_t row = store->settled, end = store->count; row < end; row++) {
        rows[found] = row;
        found += (status[row] & set) != 0;
    }
    return found;
}

int32_t store_count_live(const Store *store, unsigned set)
{
    return count_rows(store_status(store) + store->settled, store->count - store->settled, set);
}

/* The same packet as two words. */
typedef uint64_t Words __attribute__((vector_size(RT_MAX_LANES)));

/* All ones in the byte of each row that is in `set`. */
static Words members(const uint8_t *status, unsigned set)
{
    return (Words)((*(const Statuses *)status & (uint8_t)set) != 0);
}

int32_t count_rows(const uint8_t *status, int32_t count, unsigned set)
{
    enum { ROWS_A_SUM = 127 * RT_MAX_LANES }; /* so that two bytes can be added */
    const uint64_t pairs = 0x0001000100010001;
    int32_t found = 0;
    for (int32_t row = 0; row < count;) {
        const int32_t end = count - row < ROWS_A_SUM ? count : row + ROWS_A_SUM;
        Statuses sums = {0};
#pragma GCC unroll 4
        for (; row < end; row += RT_MAX_LANES)
            sums -= (Statuses)members(status + row, set);
        const uint64_t bytes = ((Words)sums)[0] + ((Words)sums)[1];
        found += (int32_t)(((bytes & 0xff * pairs) + (bytes >> 8 & 0xff * pairs)) * pairs >> 48);
    }
    return found;
}

bool any_row(const uint8_t *status, int32_t count, unsigned set)
{
    for (int32_t row = 0; row < count; row += RT_MAX_LANES) {
        const Words in = members(status + row, set);
        if (in[0] | in[1])
            return true;
    }
    return false;
}

size_t store_trace(Worker *w, Collection kind, const Store *store, int32_t first, int32_t count)
{
    const RtProgram *program = w->public.program;
    const uint8_t *status = store_status(store) + first;
    size_t roots = 0;
    for (int c = 0; c < program->strand.column_count; c++) {
        ValueType type = program->strand.columns[c].type;
        if (!type_is_on_heap(type))
            continue;
        const RtSequence **values = store_at(store, c, first);
        for (int32_t row = 0; row < count; row++)
            values[row] = status[row] == STRAND_DEAD ? NULL : heap_move(w, kind, type, values[row]);
        roots += (size_t)count;
    }
    return roots;
}
