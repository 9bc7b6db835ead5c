/* runtime/command/nearest.h: "did you mean", for the options of programs and of the compiler. */
#ifndef RUNTIME_COMMAND_NEAREST_H
#define RUNTIME_COMMAND_NEAREST_H

/* Set `wanted`, zero the rest, and consider each name in turn. */
typedef struct {
    const char *wanted;
    const char *best; /* NULL while no name is near enough to be a likely slip */
    int distance;
} Nearest;

/* Dashes at the start of either name do not count, nor does case. */
void nearest_consider(Nearest *nearest, const char *name);

#endif
