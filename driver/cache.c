#include "driver/cache.h"

#include "runtime/base/cache_folder.h"
#include "support/list.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CACHE_BYTES = 256 << 20,
    LEAST_ENTRY_BYTES = 64 << 10, /* what a small entry counts as, which bounds their number */
};

Cache cache_open(Arena *a)
{
    char folder[PATH_MAX];
    return (Cache){a, cache_folder(folder) ? arena_format(a, "%s", folder) : NULL};
}

const char *cache_path(const Cache *cache, Digest key)
{
    return arena_format(cache->arena, "%s/%016" PRIx64 "%016" PRIx64, cache->folder, key.high,
                        key.low);
}

static Digest seal_of(Digest key, Bytes content)
{
    digest_bytes(&key, content.data, content.size);
    return key;
}

static bool read_entry(const Cache *cache, int descriptor, Digest key, Bytes *content)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        !(status.st_mode & S_IXUSR) || status.st_size > CACHE_BYTES)
        return false;
    if (!file_read(cache->arena, descriptor, content) || content->size < sizeof(Digest))
        return false;
    content->size -= sizeof(Digest);
    const Digest seal = seal_of(key, *content);
    return memcmp(&seal, content->data + content->size, sizeof seal) == 0;
}

int cache_find(const Cache *cache, Digest key, Bytes *content)
{
    if (!cache->folder)
        return -1;
    const int descriptor =
        open(cache_path(cache, key), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return -1;
    if (!read_entry(cache, descriptor, key, content)) {
        close(descriptor);
        return -1;
    }
    futimens(descriptor, NULL);
    return descriptor;
}

typedef struct {
    const char *name;
    double used;
    int64_t bytes;
} Entry;

static int newest_first(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    return (a->used < b->used) - (a->used > b->used);
}

static void evict(const Cache *cache)
{
    DIR *folder = opendir(cache->folder);
    if (!folder)
        return;
    LIST(Entry) entries = {0};
    for (const struct dirent *file; (file = readdir(folder));) {
        struct stat status;
        if (fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            S_ISDIR(status.st_mode))
            continue;
        LIST_PUSH(cache->arena, entries,
                  (Entry){arena_format(cache->arena, "%s", file->d_name),
                          (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec,
                          status.st_size > LEAST_ENTRY_BYTES ? status.st_size : LEAST_ENTRY_BYTES});
    }
    if (entries.count)
        qsort(entries.items, (size_t)entries.count, sizeof(Entry), newest_first);
    int64_t total = 0;
    FOR_EACH (entry, entries) {
        if (entry.bytes > CACHE_BYTES - total)
            unlinkat(dirfd(folder), entry.name, 0);
        else
            total += entry.bytes;
    }
    closedir(folder);
}

void cache_store(const Cache *cache, Digest key, Bytes content)
{
    if (!cache->folder)
        return;
    const Digest seal = seal_of(key, content);
    char *sealed = arena_alloc(cache->arena, content.size + sizeof seal, 1);
    memcpy(mempcpy(sealed, content.data, content.size), &seal, sizeof seal);

    const char *path = cache_path(cache, key);
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        remove(path);
    if (file_write(cache->arena, path, (Bytes){sealed, content.size + sizeof seal}, 0700))
        evict(cache);
}
