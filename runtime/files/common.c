/* runtime/files/common.c: the locale, words and bytes, for readers and writers alike. */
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

char *trimmed(char *text)
{
    text += strspn(text, " \t");
    char *end = text + strlen(text);
    while (end > text && strchr(" \t", end[-1]))
        *--end = '\0';
    return text;
}

void swap_bytes(void *samples, int bytes, int64_t count)
{
    for (int64_t i = 0; bytes == 2 && i < count; i++)
        ((uint16_t *)samples)[i] = __builtin_bswap16(((uint16_t *)samples)[i]);
    for (int64_t i = 0; bytes == 4 && i < count; i++)
        ((uint32_t *)samples)[i] = __builtin_bswap32(((uint32_t *)samples)[i]);
    for (int64_t i = 0; bytes == 8 && i < count; i++)
        ((uint64_t *)samples)[i] = __builtin_bswap64(((uint64_t *)samples)[i]);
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

TypeText image_type_text(int dim, int64_t components)
{
    TypeText type;
    const int side = components == 4 ? 2 : 3;
    if (components == 1)
        snprintf(type.text, sizeof type.text, "image(%d)[]", dim);
    else if (components == 4 || components == 9)
        snprintf(type.text, sizeof type.text, "image(%d)[%d] or image(%d)[%d,%d]", dim, side * side,
                 dim, side, side);
    else
        snprintf(type.text, sizeof type.text, "image(%d)[%" PRId64 "]", dim, components);
    return type;
}
