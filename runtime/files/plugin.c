#include "runtime/files/plugin.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* A wheel's copy has a name that cannot be foreseen, so beside it is an empty library that needs
 * it. See python/bundle/backend.py. */
static void *open_library(const char *library)
{
    char stand_in[NAME_MAX];
    snprintf(stand_in, sizeof stand_in, "diderot-%s", library);
    void *handle = dlopen(stand_in, RTLD_NOW | RTLD_LOCAL);
    return handle ? handle : dlopen(library, RTLD_NOW | RTLD_LOCAL);
}

bool plugin_load(const char *library, const char *const *names, void *functions, FileReport *report,
                 const char *file)
{
    void *handle = open_library(library), *function = handle;
    for (int i = 0; function && names[i]; i++) {
        function = dlsym(handle, names[i]);
        memcpy((char *)functions + i * sizeof function, &function, sizeof function);
    }
    return function || report_fail(report, file, "its format needs %s, which cannot be loaded: %s",
                                   library, dlerror());
}
