/* driver/cache.h: the compiler's entries in the cache of runtime/base/cache.h, each named by a
 * digest. A cache that cannot be used just never has anything in it. */
#ifndef DRIVER_CACHE_H
#define DRIVER_CACHE_H

#include "driver/digest.h"
#include "driver/files.h"

typedef struct {
    Arena *arena;
    const char *folder; /* NULL if there is none to be had */
} Cache;

Cache cache_open(Arena *a);

/* A descriptor for reading the entry, which outlives its removal; or -1. */
int cache_find(const Cache *cache, Digest key, Bytes *content);

/* Where the entry is, or would be. The cache must have a folder. */
const char *cache_path(const Cache *cache, Digest key);

void cache_store(const Cache *cache, Digest key, Bytes content);

#endif
