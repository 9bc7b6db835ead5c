/* runtime/formats/tiff_stack.h: what a TIFF file's description says of its pages. */
#ifndef RUNTIME_FORMATS_TIFF_STACK_H
#define RUNTIME_FORMATS_TIFF_STACK_H

#include "runtime/files/reader.h"

typedef enum { STACK_Z, STACK_C, STACK_T, STACK_AXES } StackAxis;

typedef struct {
    bool is_imagej, is_ome;
    int64_t size[STACK_AXES];    /* in pages */
    StackAxis order[STACK_AXES]; /* of the pages, fastest first */
    double step[MAX_DIM], unit;
    const char *listing; /* OME's TiffData elements, which may put the pages in another order */
} Stack;

/* `resolution` is in pixels to the unit, and `samples` counts those in a pixel. */
bool stack_describe(Reader *r, Stack *stack, const char *description, const float resolution[2],
                    int samples, int64_t pages);

static inline int64_t stack_planes(const Stack *stack)
{
    return stack->size[STACK_Z] * stack->size[STACK_C] * stack->size[STACK_T];
}

/* Each page's plane, with z fastest, then C, then T; -1 for a page that is none of them. The
 * caller frees it. */
int64_t *stack_place_pages(Reader *r, const Stack *stack, int64_t pages);

#endif
