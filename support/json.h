/* support/json.h: text as a JSON string, with its quotes. */
#ifndef SUPPORT_JSON_H
#define SUPPORT_JSON_H

#include "support/arena.h"

const char *json_string(Arena *a, const char *text);

#endif
