#include "runtime/base/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CACHE_BYTES = 256 << 20,
    LEAST_ENTRY_BYTES = 64 << 10, /* what a small entry counts as, which bounds their number */
};

/* ---- The folder ---- */

static bool choose_folder(char path[PATH_MAX])
{
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (base && *base)
        return snprintf(path, PATH_MAX, "%s/diderot", base) < PATH_MAX;
    return home && *home && snprintf(path, PATH_MAX, "%s/.cache/diderot", home) < PATH_MAX;
}

static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
}

static bool is_private(const char *folder)
{
    struct stat status;
    return stat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           ((status.st_mode & 0777) == 0700 || chmod(folder, 0700) == 0);
}

bool cache_folder(char path[PATH_MAX])
{
    if (!choose_folder(path))
        return false;
    if (access(path, F_OK) != 0)
        make_folders(path);
    return is_private(path);
}

typedef struct {
    const char *name;
    double used;
    int64_t bytes;
} Tenant;

static int newest_first(const void *left, const void *right)
{
    const Tenant *a = left, *b = right;
    return (a->used < b->used) - (a->used > b->used);
}

static void evict_oldest(int folder, struct dirent *const *files, int count, Tenant *tenants)
{
    size_t found = 0;
    for (int i = 0; i < count; i++) {
        struct stat s;
        if (fstatat(folder, files[i]->d_name, &s, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISDIR(s.st_mode))
            tenants[found++] = (Tenant){
                files[i]->d_name, (double)s.st_mtim.tv_sec + 1e-9 * (double)s.st_mtim.tv_nsec,
                s.st_size > LEAST_ENTRY_BYTES ? s.st_size : LEAST_ENTRY_BYTES};
    }
    qsort(tenants, found, sizeof *tenants, newest_first);
    int64_t total = 0;
    for (size_t i = 0; i < found; i++) {
        if (tenants[i].bytes > CACHE_BYTES - total)
            unlinkat(folder, tenants[i].name, 0);
        else
            total += tenants[i].bytes;
    }
}

static void evict(const char *path)
{
    struct dirent **files;
    const int count = scandir(path, &files, NULL, NULL);
    if (count <= 0)
        return;
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    Tenant *tenants = calloc((size_t)count, sizeof *tenants);
    if (folder >= 0) {
        if (tenants)
            evict_oldest(folder, files, count, tenants);
        close(folder);
    }
    free(tenants);
    for (int i = 0; i < count; i++)
        free(files[i]);
    free(files);
}

/* ---- Entries ---- */

static bool find_path(CacheEntry entry, const char *ending, char path[PATH_MAX])
{
    return snprintf(path, PATH_MAX, "%s/%s%s", entry.folder, entry.name, ending) < PATH_MAX;
}

/* Gives all of the file if it is sealed, and the size of its content. */
static char *read_sealed(int file, CacheEntry entry, size_t *size)
{
    struct stat s;
    uint32_t checksum;
    const size_t seal = entry.key_size + sizeof checksum;
    if (fstat(file, &s) != 0 || !S_ISREG(s.st_mode) || s.st_uid != geteuid() ||
        !(s.st_mode & S_IXUSR) || s.st_size > CACHE_BYTES || (size_t)s.st_size < seal)
        return NULL;
    *size = (size_t)s.st_size - seal;
    char *data = malloc((size_t)s.st_size);
    if (data && pread(file, data, (size_t)s.st_size, 0) == s.st_size) {
        memcpy(&checksum, data + *size + entry.key_size, sizeof checksum);
        if (memcmp(data + *size, entry.key, entry.key_size) == 0 &&
            checksum == libdeflate_crc32(0, data, *size))
            return data;
    }
    free(data);
    return NULL;
}

int cache_read(CacheEntry entry, void **content, size_t *size)
{
    char path[PATH_MAX];
    const int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    const int file = find_path(entry, "", path) ? open(path, flags) : -1;
    if (file < 0)
        return -1;
    *content = read_sealed(file, entry, size);
    if (!*content) {
        close(file);
        return -1;
    }
    futimens(file, NULL);
    return file;
}

static bool write_all(int file, const void *data, size_t size)
{
    return write(file, data, size) == (ssize_t)size;
}

void cache_write(CacheEntry entry, const void *content, size_t size)
{
    char path[PATH_MAX], draft[PATH_MAX];
    if (!find_path(entry, "", path) || !find_path(entry, ".XXXXXX", draft))
        return;
    const int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return;
    fchmod(file, 0700); /* some file systems have no modes to set */
    const uint32_t checksum = libdeflate_crc32(0, content, size);
    const bool whole = write_all(file, content, size) &&
                       write_all(file, entry.key, entry.key_size) &&
                       write_all(file, &checksum, sizeof checksum);
    rmdir(path); /* a file cannot be renamed over a folder */
    if (close(file) == 0 && whole && rename(draft, path) == 0)
        evict(entry.folder);
    else
        unlink(draft);
}
