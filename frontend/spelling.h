/* frontend/spelling.h: the name that a mistyped one was probably meant to be. */
#ifndef FRONTEND_SPELLING_H
#define FRONTEND_SPELLING_H

typedef struct {
    const char *typed;
    const char *best; /* NULL while nothing considered is near enough */
    int distance;
} Correction;

Correction correction_start(const char *typed);

/* `name` may be NULL. */
void correction_consider(Correction *nearest, const char *name);

#endif
