#include "driver/cache.h"

#include "runtime/base/cache.h"

#include <inttypes.h>
#include <stdlib.h>

Cache cache_open(Arena *a)
{
    char folder[PATH_MAX];
    return (Cache){a, cache_folder(folder) ? arena_format(a, "%s", folder) : NULL};
}

static CacheEntry entry_for(const Cache *cache, const Digest *key)
{
    const char *name = arena_format(cache->arena, "%016" PRIx64 "%016" PRIx64, key->high, key->low);
    return (CacheEntry){cache->folder, name, key, sizeof *key};
}

const char *cache_path(const Cache *cache, Digest key)
{
    return arena_format(cache->arena, "%s/%s", cache->folder, entry_for(cache, &key).name);
}

int cache_find(const Cache *cache, Digest key, Bytes *content)
{
    void *data;
    size_t size;
    const int descriptor = cache->folder ? cache_read(entry_for(cache, &key), &data, &size) : -1;
    if (descriptor >= 0) {
        *content = (Bytes){arena_text(cache->arena, data, size), size};
        free(data);
    }
    return descriptor;
}

void cache_store(const Cache *cache, Digest key, Bytes content)
{
    if (!cache->folder)
        return;
    const CacheEntry entry = entry_for(cache, &key);
    const sigset_t before = hold_interrupts(NULL);
    cache_write(entry, content.data, content.size);
    sigprocmask(SIG_SETMASK, &before, NULL);
}
