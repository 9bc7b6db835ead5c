/* eval/host.h: the machine's host in the interpreter, which does through the runtime's services all
 * that the machine cannot do alone. It checks what the passes claim to have proved. */
#ifndef EVAL_HOST_H
#define EVAL_HOST_H

#include "eval/machine.h"

#include <pthread.h>

/* What the threads share. Only global code changes it. */
typedef struct {
    Program *program;
    Table strings;
    pthread_key_t values;   /* each thread's Machine.values */
    const Function *callee; /* the reducer or the stage that global code is running */
} Interpreter;

/* One call from the runtime. */
typedef struct {
    Machine machine;
    Interpreter *interpreter;
    const RtBatch *batch;
    int32_t row;
} Run;

/* `batch` is NULL in global code and in a stage. */
void run_begin(Run *run, RtWorker *w, const RtBatch *batch);

#endif
