/* codegen/opencl.h: strand code and stages as OpenCL C, over runtime/opencl/device/.
 *
 * A work-item runs one strand or sample, so its code is the emitter's with nothing varying. Only
 * what is spelt differently there is here. Global code stays C, on the host. */
#ifndef CODEGEN_OPENCL_H
#define CODEGEN_OPENCL_H

#include "codegen/emit.h"
#include "runtime/opencl/kernels.h"

typedef struct Window Window;

/* What the host must give the code of the strands, or of one stage, as found while it is written.
 */
struct Kernels {
    const Inst *stage; /* NULL for the strands */
    bool *reads;       /* by global */
    LIST(RtDeviceImage) images;
    Values *texts; /* the string literals of all the device's code, in the order of their numbers */
    int inline_sums; /* of a probe's component */
    LIST(Window *) windows;
    bool has_windows; /* some of those are worth having */
};

/* ---- opencl_reach.c ---- */

/* If strand code is meant for a device but cannot run there, say so and aim at the CPU. */
void opencl_settle_target(Program *p);

/* ---- opencl_probes.c ---- */

/* Move each probe in an arm or a loop out to one that has the same samples, if there is one. */
void opencl_gather_probes(Program *p);
void opencl_emit_probe(Emitter *e, const Inst *inst);

/* ---- opencl_instructions.c ---- */

/* The number of the image that a global or a stage's parameter holds; 0 for the null image. */
int opencl_image_number(Emitter *e, const Value *image);
int opencl_text_number(Emitter *e, Value *text);

/* Define a value that the host gives in a cell: see RtDeviceImage. */
void opencl_emit_cell(Emitter *e, const Value *v, int cell);

/* What must hold, at the end of a turn, for the loop to take another. */
const char *opencl_loop_test(Emitter *e, const Inst *loop);

/* False if the instruction is written as it is in C. */
bool opencl_emit_inst(Emitter *e, const Inst *inst);

/* In the host's code, before an instruction: get any samples that it reads from the device. */
void opencl_fetch_images(Emitter *e, const Inst *inst);

/* ---- opencl_stage.c ---- */

void opencl_emit_stage(Emitter *e);
void opencl_emit_voxel(Emitter *e, const Inst *inst);

/* ---- opencl_kernels.c ---- */

/* Defines `kernels`, the RtKernels, in the C that `host` is writing. Gives the OpenCL C. */
const char *opencl_emit_kernels(Emitter *host);

#endif
