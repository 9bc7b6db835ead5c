/* runtime/cpu/store.h: strands in columns, one to a row. */
#ifndef RUNTIME_CPU_STORE_H
#define RUNTIME_CPU_STORE_H

#include "runtime/state.h"

/* After the program's columns come two more: each strand's StrandStatus, and its id. Ids count the
 * strands in the order of their creation, which is also the order of the list. Rows past `count`,
 * up to a multiple of RT_MAX_LANES, are zero and so STRAND_DEAD.
 *
 * The first rows may be *settled*: whole packets of stable strands, in no order, which steps pass
 * over. The others are *live*. */
typedef struct {
    int32_t count, settled;
    bool shuffled; /* the live rows may not be in list order */
    bool altered;  /* rows may have come, gone or moved since this was cleared */
    int width;     /* the number of columns, those two included */
    Bytes *columns;
    size_t *sizes; /* of one value in each */
    size_t row_size;
} Store;

static inline bool store_is_in_list_order(const Store *store)
{
    return !store->shuffled && store->settled == 0;
}

static inline uint8_t *store_status(const Store *store)
{
    return store->columns[store->width - 2].data;
}

static inline int store_id_column(const Store *store)
{
    return store->width - 1;
}

static inline int64_t *store_ids(const Store *store)
{
    return store->columns[store_id_column(store)].data;
}

static inline void *store_at(const Store *store, int column, int64_t row)
{
    return (char *)store->columns[column].data + (size_t)row * store->sizes[column];
}

static inline int64_t whole_packets(int64_t rows)
{
    return (rows + RT_MAX_LANES - 1) / RT_MAX_LANES * RT_MAX_LANES;
}

void store_open(Worker *w, Store *store);
void store_close(Store *store);

/* New rows are not cleared. */
void store_resize(Worker *w, Store *store, int64_t count);

/* The live rows whose status is in `set`, and their number. `rows` has room for one more. */
int32_t store_find_live(const Store *store, unsigned set, int32_t *rows);
int32_t store_count_live(const Store *store, unsigned set);

/* The statuses of a packet. The dead rows after the last make it safe to read whole ones. */
typedef uint8_t Statuses __attribute__((vector_size(RT_MAX_LANES), aligned(1), may_alias));

int32_t count_rows(const uint8_t *status, int32_t count, unsigned set);
bool any_row(const uint8_t *status, int32_t count, unsigned set);

/* Move what the living rows in `first`..`first + count - 1` hold on the heap. Dead rows forget it.
 * Returns the number of roots. */
size_t store_trace(Worker *w, Collection kind, const Store *store, int32_t first, int32_t count);

#endif
