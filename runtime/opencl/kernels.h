/* runtime/opencl/kernels.h: what a program built for OpenCL gives its engine.
 * Its RtProgram has no strand code, and points to one of these as its `engine_data`. */
#ifndef RUNTIME_OPENCL_KERNELS_H
#define RUNTIME_OPENCL_KERNELS_H

#include "runtime/base/program.h"

typedef struct {
    int cell; /* a global, or the program's global_count + k for a stage's k-th captured value */
    bool sampled; /* the code reads more than its header */
} RtDeviceImage;

/* The code of the strands, or of a stage. */
typedef struct {
    const char *source; /* in OpenCL C, over runtime/opencl/device/ */
    int global_count, image_count;
    const int *globals;          /* those that it reads */
    const RtDeviceImage *images; /* it numbers them from 1 */
    bool has_windows;            /* a stage that can read its stencils from local memory */
} RtDeviceCode;

typedef struct {
    const RtDeviceCode *code; /* of each stage, and then of the strands if there are any */
    bool has_start;

    /* The string literals of all this code, which are all different. They are numbered from 1. */
    int text_count;
    const RtSequence *texts;
} RtKernels;

extern const RtEngine rt_opencl_engine; /* in libdiderot-opencl.a */

#endif
