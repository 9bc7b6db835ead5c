#include "driver/bundle.h"

#include "driver/complain.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <link.h>

/* auditwheel puts a hash in each name: -lpng is libpng16-1a2b3c4d.so.16.39.0. */
static char *in_bundle(Arena *a, const char *folder, const char *name)
{
    const char *pattern = arena_format(a, "lib%s[-0-9]*.so*", name);
    DIR *entries = opendir(folder);
    if (!entries)
        return NULL;
    char *path = NULL;
    for (const struct dirent *entry; !path && (entry = readdir(entries));)
        if (fnmatch(pattern, entry->d_name, 0) == 0)
            path = arena_format(a, "%s/%s", folder, entry->d_name);
    closedir(entries);
    return path;
}

/* Every Linux has libz.so.1 and libmvec.so.1, so no wheel may bring them; but zig knows neither. */
static char *in_system(Arena *a, const char *name)
{
    void *library = dlopen(arena_format(a, "lib%s.so.1", name), RTLD_LAZY);
    if (!library)
        return NULL;
    struct link_map *map;
    char *path =
        dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? arena_format(a, "%s", map->l_name) : NULL;
    dlclose(library);
    return path;
}

bool bundle_link(Compiler *c, const char *folder, Words *link)
{
    Arena *a = &c->arena;
    if (strchr(folder, ':'))
        return complain(c,
                        "programs cannot load libraries from '%s', as it has a colon; install "
                        "Diderot elsewhere",
                        folder);
    for (int i = 0; i < link->count; i++) {
        if (strncmp(link->items[i], "-l", 2) != 0)
            continue;
        const char *name = link->items[i] + 2;
        char *file = in_bundle(a, folder, name);
        if (file || (file = in_system(a, name)))
            link->items[i] = file;
    }
    /* -Wl would split the path at its commas. */
    char *const search[] = {"-Xlinker", "-rpath", "-Xlinker", arena_format(a, "%s", folder)};
    for (size_t i = 0; i < sizeof search / sizeof *search; i++)
        LIST_PUSH(a, *link, search[i]);
    return true;
}
