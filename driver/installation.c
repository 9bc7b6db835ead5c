#include "driver/installation.h"

#include "driver/complain.h"
#include "driver/configured.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* From the compiler's folder: as built, then as installed. driver/local.mk works these out. */
static const struct {
    const char *headers, *archives, *library;
} layouts[] = {
    {SOURCES_FROM_BUILD, ".", SOURCES_FROM_BUILD "/library"},
    {HEADERS_FROM_BIN, ARCHIVES_FROM_BIN, LIBRARY_FROM_BIN},
};

static bool holds(Arena *a, const char *folder, const char *file)
{
    return access(arena_format(a, "%s/%s", folder, file), R_OK) == 0;
}

/* On failure, `found` is the installed layout, or has no `compiler` if even that is unknown. */
static bool locate(Arena *a, Installation *found)
{
    char *self = arena_alloc(a, PATH_MAX, 1);
    *found = (Installation){0};
    if (!realpath("/proc/self/exe", self))
        return false;
    const char *folder = arena_text(a, self, (size_t)(basename(self) - self));
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        *found = (Installation){self, arena_format(a, "%s%s", folder, layouts[i].headers),
                                arena_format(a, "%s%s", folder, layouts[i].archives),
                                arena_format(a, "%s%s", folder, layouts[i].library), NULL};
        if (holds(a, found->headers, "runtime/base/program.h") &&
            holds(a, found->archives, "libdiderot.a"))
            return true;
    }
    return false;
}

bool installation_find(Compiler *c, Installation *found)
{
    Arena *a = &c->arena;
    if (locate(a, found)) {
        found->bundle =
            realpath(arena_format(a, "%s/bundle", found->archives), arena_alloc(a, PATH_MAX, 1));
        return true;
    }
    if (!found->compiler)
        return complain(c, "cannot find the compiler's own folder: %s", strerror(errno));
    return complain(c,
                    "the runtime is missing: its headers should be in '%s' and libdiderot.a in "
                    "'%s'; `make install` puts them there",
                    found->headers, found->archives);
}

const char *installation_library(Arena *a)
{
    Installation found;
    locate(a, &found);
    return found.library ? realpath(found.library, arena_alloc(a, PATH_MAX, 1)) : NULL;
}
