/* runtime/base/cache.h: the files under $XDG_CACHE_HOME/diderot, where the compiler keeps
 * executables, and programs their kernels.
 *
 * An entry is written whole and renamed into place, so processes need no locks. It ends in its key
 * and a checksum, so one that is damaged or stands for something else is a miss; an executable or a
 * shared library works with this seal on. The folder is its owner's alone, and the entries least
 * recently used go when it grows too large. No failure here is worth reporting. */
#ifndef RUNTIME_BASE_CACHE_H
#define RUNTIME_BASE_CACHE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *folder, *name;
    const void *key; /* all that the content depends on */
    size_t key_size;
} CacheEntry;

/* Finds or makes the folder. False unless it can be had, for its owner alone. */
bool cache_folder(char path[PATH_MAX]);

/* Gives a descriptor of the entry, which outlives its removal, and malloc'd content; or -1. */
int cache_read(CacheEntry entry, void **content, size_t *size);

void cache_write(CacheEntry entry, const void *content, size_t size);

#endif
