/* codegen/opencl.h: strand code as OpenCL C, over runtime/opencl/device/.
 *
 * A work-item runs one strand, so its code is the emitter's with nothing varying. Only what is
 * spelt differently there is here. Global code stays C, on the host. */
#ifndef CODEGEN_OPENCL_H
#define CODEGEN_OPENCL_H

#include "codegen/emit.h"

/* What the host must give the device, as found while its code is written. */
struct Kernels {
    int *numbers; /* by global: 0 unless strand code reads it; for an image, its number */
    Values texts; /* the string literals, in the order of their numbers */
};

/* ---- opencl_reach.c ---- */

/* If strand code is meant for a device but cannot run there, say so and aim at the CPU. */
void opencl_settle_target(Program *p);

/* Gives Kernels.numbers. */
int *opencl_number_globals(Program *p);

/* ---- opencl_instructions.c ---- */

/* False if the instruction is written as it is in C. */
bool opencl_emit_inst(Emitter *e, const Inst *inst);

/* ---- opencl_kernels.c ---- */

/* Defines `kernels`, the RtKernels, in the C that `host` is writing. Gives the OpenCL C. */
const char *opencl_emit_kernels(Emitter *host);

#endif
