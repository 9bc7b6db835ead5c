#include "runtime/command/nearest.h"

#include "runtime/base/text.h"

#include <string.h>

void nearest_consider(Nearest *nearest, const char *name)
{
    const char *a = nearest->wanted + strspn(nearest->wanted, "-"), *b = name + strspn(name, "-");
    const int a_length = (int)strnlen(a, LONGEST_COMPARED);
    const int b_length = (int)strnlen(b, LONGEST_COMPARED);
    const int distance = edit_distance(a, a_length, b, b_length);
    const int longer = a_length > b_length ? a_length : b_length;
    const int is_slip = distance <= (longer + 1) / 3 && distance < a_length;
    const int is_abbreviation = a_length > 0 && strncmp(a, b, (size_t)a_length) == 0;
    if ((is_slip || is_abbreviation) && (!nearest->best || distance < nearest->distance)) {
        nearest->best = name;
        nearest->distance = distance;
    }
}
