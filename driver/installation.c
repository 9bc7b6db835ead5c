#include "driver/installation.h"

#include "driver/complain.h"
#include "driver/configured.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* From the compiler's folder: as built, then as installed. driver/local.mk works these out. */
static const struct {
    const char *headers, *archives;
} layouts[] = {
    {SOURCES_FROM_BUILD, "."},
    {HEADERS_FROM_BIN, ARCHIVES_FROM_BIN},
};

static bool holds(Arena *a, const char *folder, const char *file)
{
    return access(arena_format(a, "%s/%s", folder, file), R_OK) == 0;
}

bool installation_find(Compiler *c, Installation *found)
{
    Arena *a = &c->arena;
    char *self = arena_alloc(a, PATH_MAX, 1);
    if (!realpath("/proc/self/exe", self))
        return complain(c, "cannot find the compiler's own folder: %s", strerror(errno));
    const char *folder = arena_text(a, self, (size_t)(basename(self) - self));
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        *found = (Installation){self, arena_format(a, "%s%s", folder, layouts[i].headers),
                                arena_format(a, "%s%s", folder, layouts[i].archives)};
        if (holds(a, found->headers, "runtime/base/program.h") &&
            holds(a, found->archives, "libdiderot.a"))
            return true;
    }
    return complain(c,
                    "the runtime is missing: its headers should be in '%s' and libdiderot.a in "
                    "'%s'; `make install` puts them there",
                    found->headers, found->archives);
}
