/* driver/cache.h: a store of files under $XDG_CACHE_HOME/diderot, each named by a digest.
 *
 * An entry is written whole and renamed into place, so processes need no locks. It ends in a seal
 * over its key and content, so a damaged one is a miss; an executable or a shared library works
 * with the seal on. The folder is its owner's alone, and the entries least recently used go when
 * it grows too large. A cache that cannot be used just never has anything in it. */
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
