/* runtime/opencl/kernels.h: what a program built for OpenCL gives its engine.
 * Its RtProgram has no strand code, and points to one of these as its `engine_data`. */
#ifndef RUNTIME_OPENCL_KERNELS_H
#define RUNTIME_OPENCL_KERNELS_H

#include "runtime/base/program.h"

typedef struct {
    const char *source; /* the methods, in OpenCL C over runtime/opencl/device/ */
    bool has_start;

    /* The globals that strand code reads. The images among them are numbered from 1, in order. */
    int global_count;
    const int *globals;

    /* The string literals of strand code, which are all different. They are numbered from 1. */
    int text_count;
    const RtSequence *texts;
} RtKernels;

extern const RtEngine rt_opencl_engine; /* in libdiderot-opencl.a */

#endif
