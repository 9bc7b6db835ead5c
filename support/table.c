#include "support/table.h"

#include <stdint.h>
#include <string.h>

struct TableEntry {
    TableEntry *next;
    uint64_t hash;
    void *value;
    size_t size;
    unsigned char key[];
};

/* FNV-1a, folded so that the low bits depend on every byte. */
static uint64_t hash_bytes(const unsigned char *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3U;
    return hash ^ (hash >> 32);
}

static TableEntry *find(const Table *t, uint64_t hash, const void *key, size_t size)
{
    TableEntry *entry = t->capacity ? t->buckets[hash & (t->capacity - 1)] : NULL;
    while (entry && (entry->hash != hash || entry->size != size ||
                     (size && memcmp(entry->key, key, size) != 0)))
        entry = entry->next;
    return entry;
}

static void insert(Table *t, TableEntry *entry)
{
    TableEntry **bucket = &t->buckets[entry->hash & (t->capacity - 1)];
    entry->next = *bucket;
    *bucket = entry;
    t->count++;
}

static void grow(Arena *a, Table *t)
{
    Table larger = {.capacity = t->capacity ? 4 * t->capacity : 8};
    larger.buckets = NEW_ARRAY(a, TableEntry *, larger.capacity);
    for (size_t i = 0; i < t->capacity; i++) {
        for (TableEntry *entry = t->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            insert(&larger, entry);
        }
    }
    *t = larger;
}

void *table_get(const Table *t, const void *key, size_t size)
{
    const TableEntry *entry = find(t, hash_bytes(key, size), key, size);
    return entry ? entry->value : NULL;
}

void **table_place(Arena *a, Table *t, const void *key, size_t size)
{
    const uint64_t hash = hash_bytes(key, size);
    TableEntry *entry = find(t, hash, key, size);
    if (!entry) {
        if (t->count == t->capacity)
            grow(a, t);
        entry = arena_alloc(a, 1, sizeof(TableEntry) + size);
        entry->hash = hash;
        entry->size = size;
        if (size)
            memcpy(entry->key, key, size);
        insert(t, entry);
    }
    return &entry->value;
}
