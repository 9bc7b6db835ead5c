/* runtime/library/state.h: what a library keeps beside a world, and what its files share.
 * Unlike those of api.h, these functions return true on success. */
#ifndef RUNTIME_LIBRARY_STATE_H
#define RUNTIME_LIBRARY_STATE_H

#include "runtime/formats/read.h"
#include "runtime/library/api.h"
#include "runtime/world.h"

struct RtApi {
    const RtProgram *program;
    RtWorld *world;
    bool prepared; /* init_world has been called */
    bool verbose;
    bool (*printer)(void *, char *); /* NULL for standard output */
    void *printer_data;
    const RtImageName *like; /* whose grid the strands' outputs have, or NULL */
    char *texts[];           /* by global: what a getter last handed out, or a sequence's strings */
};

/* Record an error unless init_world has been called. */
bool api_is_prepared(RtApi *api);

/* The same, and unless the client's `pointer` for the input or output `name` is there. */
bool api_can_take(RtApi *api, const void *pointer, const char *name);

/* The index of an output; -1 if an error was recorded. */
int api_find_output(RtApi *api, const char *name);

/* A space by its name. */
bool api_find_space(RtApi *api, const char *name, ImageSpace *space);

/* Gives a strand's output the grid of `like`, if there is one. False if that does not fit. */
bool api_place_output(RtApi *api, int output, WorldOutput *result);

/* The sample type of the program's bools, ints or reals. */
static inline SampleType api_item_type(const RtApi *api, const RtType *type)
{
    return sample_type_of(type->item, api->program->use_double, api->program->long_int);
}

#endif
