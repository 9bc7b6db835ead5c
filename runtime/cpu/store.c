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
}

int32_t find_rows(int32_t *rows, const uint8_t *status, int32_t count, unsigned set)
{
    int32_t found = 0;
    for (int32_t row = 0; row < count; row++) {
        rows[found] = row;
        found += (status[row] & set) != 0;
    }
    return found;
}

/* Eight rows at a time: the dead rows after the last make that safe. A status has at most one of
 * its four low bits set, so adding 15 carries into bit 4 exactly when it is in the set. */
int32_t count_rows(const uint8_t *status, int32_t count, unsigned set)
{
    const uint64_t ones = 0x0101010101010101;
    int32_t found = 0;
    for (int32_t row = 0; row < count; row += 8) {
        uint64_t eight;
        memcpy(&eight, status + row, sizeof eight);
        found += (int32_t)((((eight & set * ones) + 15 * ones) >> 4 & ones) * ones >> 56);
    }
    return found;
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
