#include "runtime/files/plugin.h"

#include <dlfcn.h>
#include <string.h>

bool plugin_load(const char *library, const char *const *names, void *functions, FileReport *report,
                 const char *file)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL), *function = handle;
    for (int i = 0; function && names[i]; i++) {
        function = dlsym(handle, names[i]);
        memcpy((char *)functions + i * sizeof function, &function, sizeof function);
    }
    return function || report_fail(report, file, "its format needs %s, which cannot be loaded: %s",
                                   library, dlerror());
}
