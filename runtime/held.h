/* runtime/held.h: the list of a world's images, for images.c and placing.c. */
#ifndef RUNTIME_HELD_H
#define RUNTIME_HELD_H

#include "runtime/state.h"

typedef struct {
    RtImage *image;
    ImageSource source;
    char *origin;         /* the file or input that it came from; NULL if it was made */
    ImageSpace own_space; /* before it was placed in the run's */
    bool left_over;       /* loaded by the last run, and not yet asked for by this one */
    bool on_grid;         /* it comes from `grid`, so its space is the run's, whatever that is */
} Held;

static inline Held *first_held(const RtWorld *world)
{
    return world->images.held.data;
}

static inline Held *end_held(const RtWorld *world)
{
    return first_held(world) ? first_held(world) + world->images.held.size / sizeof(Held) : NULL;
}

static inline Held *find_held(const RtWorld *world, const RtImage *image)
{
    for (Held *held = first_held(world); held != end_held(world); held++)
        if (held->image == image)
            return held;
    return NULL;
}

/* For an image that comes from `grid`. */
void put_in_runs_space(const Images *images, RtImage *grid);

#endif
