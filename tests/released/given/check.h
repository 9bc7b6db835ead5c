/* What both clients use to judge an answer. */
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                    \
    do {                                                                    \
        if (!(condition)) {                                                 \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                        \
        }                                                                   \
    } while (0)

/* Whether `text`, which is freed, holds `part`. */
static inline int says(char *text, const char *part)
{
    const int found = strstr(text, part) != NULL;
    free(text);
    return found;
}

#endif
