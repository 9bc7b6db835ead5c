/* support/table.h: hash tables in an arena, from any bytes to a pointer. */
#ifndef SUPPORT_TABLE_H
#define SUPPORT_TABLE_H

#include "support/arena.h"

typedef struct TableEntry TableEntry;

/* A zeroed Table is empty and ready. Keys are compared as bytes, so zero a struct's padding. */
typedef struct {
    TableEntry **buckets;
    size_t count, capacity;
} Table;

/* The value stored under the key, or NULL. */
void *table_get(const Table *t, const void *key, size_t size);

/* Where the key's value is kept, NULL at first. The key is copied, and the place never moves. */
void **table_place(Arena *a, Table *t, const void *key, size_t size);

#endif
