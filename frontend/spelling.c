#include "frontend/spelling.h"

#include "runtime/base/text.h"

#include <string.h>

Correction correction_start(const char *typed)
{
    return (Correction){typed, NULL, (int)strlen(typed) / 3 + 1};
}

void correction_consider(Correction *nearest, const char *name)
{
    if (!name || strlen(name) > LONGEST_COMPARED || strlen(nearest->typed) > LONGEST_COMPARED)
        return;
    int distance =
        edit_distance(nearest->typed, (int)strlen(nearest->typed), name, (int)strlen(name));
    if (distance < nearest->distance)
        *nearest = (Correction){nearest->typed, name, distance};
}
