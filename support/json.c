#include "support/json.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

/* JSON must be UTF-8, so a byte that is not stands for the character with its number. */
const char *json_string(Arena *a, const char *text)
{
    enum { WIDEST = sizeof "\\u0000" };
    char *quoted = arena_alloc(a, strlen(text) + 1, WIDEST), *end = quoted;
    *end++ = '"';
    while (*text) {
        utf8proc_int32_t character;
        const utf8proc_ssize_t size =
            utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &character);
        if (size < 0 || character < ' ') {
            end += snprintf(end, WIDEST, "\\u%04x", (unsigned char)*text++);
            continue;
        }
        if (character == '"' || character == '\\')
            *end++ = '\\';
        end = mempcpy(end, text, (size_t)size);
        text += size;
    }
    *end = '"';
    return quoted;
}
