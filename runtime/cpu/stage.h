/* runtime/cpu/stage.h: a stage on this process's cores.
 *
 * The grid is cut into tiles of a few rows, which the stage's code fills one at a time, and runs of
 * tiles make parts. Each process has a run of the parts, and deals them to its workers. */
#ifndef RUNTIME_CPU_STAGE_H
#define RUNTIME_CPU_STAGE_H

#include "runtime/cpu/cpu.h"

/* Does this process's parts, and leaves the caller to check the outcome. */
void cpu_work_on_stage(Cpu *cpu, const StageRun *run);

/* Each process has filled its own range of `data`, and needs the others' if it will read them. */
typedef void Sharing(Cpu *cpu, void *data, size_t from, size_t to);

/* Completes the run's image or results. `share` is NULL if there is no other process. */
void cpu_finish_stage(Cpu *cpu, const StageRun *run, Sharing *share);

#endif
