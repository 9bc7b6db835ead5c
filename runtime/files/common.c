/* runtime/files/common.c: the locale, file names and sizes, for readers and writers alike. */
#include "runtime/files/common.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

locale_t locale_use_c(void)
{
    /* The C library has the C locale ready-made, so this cannot fail. */
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

void locale_restore(locale_t previous)
{
    freelocale(uselocale(previous));
}

bool path_has_extension(const char *path, const char *extension)
{
    const size_t length = strlen(path), wanted = strlen(extension);
    return length >= wanted && strcasecmp(path + length - wanted, extension) == 0;
}

char *path_with_ending(const char *path, size_t keep, const char *ending)
{
    char *result;
    return asprintf(&result, "%.*s%s", (int)keep, path, ending) < 0 ? NULL : result;
}

SizesText sizes_text(const int64_t *size, int count)
{
    SizesText sizes = {""};
    size_t used = 0;
    for (int axis = 0; axis < count && used < sizeof sizes.text; axis++)
        used += (size_t)snprintf(sizes.text + used, sizeof sizes.text - used, "%s%" PRId64,
                                 axis ? " x " : "", size[axis]);
    return sizes;
}
