/* eval/interpreter.c: a whole program, run by the evaluator.
 *
 * It hands the runtime the same RtProgram as generated C would, with methods that evaluate Simple
 * one strand at a time. Being plain, it is the oracle for the passes and the back ends. */
#include "eval/eval.h"
#include "eval/host.h"
#include "simple/describe.h"

#include <stdlib.h>

static const Program *program_of(const RtWorker *w)
{
    return ((const Interpreter *)w->program->context)->program;
}

static void run_global(RtWorker *w, const Function *f)
{
    Run run;
    run_begin(&run, w, NULL);
    if (f)
        machine_run_block(&run.machine, f->body);
}

static void set_defaults(RtWorker *w)
{
    run_global(w, program_of(w)->defaults);
}

static void before_load(RtWorker *w)
{
    run_global(w, program_of(w)->before_load);
}

static void initialize(RtWorker *w)
{
    run_global(w, program_of(w)->initialize);
}

static void refresh(RtWorker *w)
{
    run_global(w, program_of(w)->refresh);
}

static void global_start(RtWorker *w)
{
    run_global(w, program_of(w)->global_start);
}

static void global_update(RtWorker *w)
{
    run_global(w, program_of(w)->global_update);
}

static void at_once(RtWorker *w)
{
    run_global(w, program_of(w)->strand.at_once);
}

/* Runs a function for the current row. False if the strand failed. */
static bool run_strand(Run *run, const Function *f)
{
    Machine *m = &run->machine;
    const Values *params = &f->body->params;
    for (int k = 0; k < params->count; k++)
        m->values[params->items[k]->id] =
            f->kind == FUNCTION_CREATE
                ? DATUM(integer, run->batch->ordinals[k][run->row])
                : datum_load(m->program, params->items[k]->type, run->batch->columns[k], run->row);
    m->stopped = false;
    machine_run_block(m, f->body);
    return !m->stopped;
}

/* What a function yields for the current row, or zero if the strand failed. */
static Datum yielded(Run *run, const Function *f, int k)
{
    return run->machine.stopped ? DATUM_ZERO : machine_get(&run->machine, f->body->yields.items[k]);
}

static void store_state(Run *run, const Function *f)
{
    const Program *p = run->machine.program;
    FOR_EACH (var, p->strand.state)
        if (f->kind == FUNCTION_CREATE ||
            f->body->yields.items[var->index] != f->body->params.items[var->index])
            datum_store(p, var->type, run->batch->columns[var->index], run->row,
                        yielded(run, f, var->index));
}

/* Runs `start` or `update` once on the current row. False if the strand failed. */
static bool run_method(Run *run, const Function *f)
{
    if (!run_strand(run, f))
        return false;
    store_state(run, f);
    const int count = run->machine.program->strand.state.count;
    uint8_t *status = &run->batch->status[run->row];
    if (yielded(run, f, count + 1).flag)
        *status = STRAND_DEAD;
    else
        *status = yielded(run, f, count).flag ? STRAND_STABILIZING : STRAND_ACTIVE;
    return true;
}

/* Moves on to the next row whose status is in the mask. False after the last. */
static bool next_row(Run *run, unsigned mask)
{
    do
        run->row++;
    while (run->row < run->batch->count && !(run->batch->status[run->row] & mask));
    return run->row < run->batch->count;
}

static void create(RtWorker *w, const RtBatch *batch)
{
    Run run;
    run_begin(&run, w, batch);
    for (run.row = 0; run.row < batch->count; run.row++) {
        run_strand(&run, program_of(w)->strand.create);
        store_state(&run, program_of(w)->strand.create);
    }
}

static void start(RtWorker *w, const RtBatch *batch)
{
    Run run;
    run_begin(&run, w, batch);
    while (next_row(&run, STRAND_NEWBORN))
        run_method(&run, program_of(w)->strand.start);
}

static void update_once(RtWorker *w, const RtBatch *batch)
{
    Run run;
    run_begin(&run, w, batch);
    while (next_row(&run, STRAND_ACTIVE))
        run_method(&run, program_of(w)->strand.update);
}

static void update_to_the_end(RtWorker *w, const RtBatch *batch)
{
    Run run;
    run_begin(&run, w, batch);
    while (next_row(&run, STRAND_ACTIVE))
        while (batch->status[run.row] == STRAND_ACTIVE && batch->budget[run.row] > 0) {
            batch->budget[run.row]--;
            if (!run_method(&run, program_of(w)->strand.update) ||
                __atomic_load_n(&w->pause, __ATOMIC_RELAXED))
                return;
        }
}

static void stabilize(RtWorker *w, const RtBatch *batch)
{
    Run run;
    run_begin(&run, w, batch);
    while (next_row(&run, STRAND_STABILIZING))
        if (run_strand(&run, program_of(w)->strand.stabilize))
            store_state(&run, program_of(w)->strand.stabilize);
}

static void fill_elements(RtWorker *w, const RtBatch *batch)
{
    Run run;
    run_begin(&run, w, batch);
    const Function *f = run.interpreter->callee;
    while (next_row(&run, f->set)) {
        run_strand(&run, f);
        datum_store(program_of(w), f->body->yields.items[0]->type, batch->elements, run.row,
                    yielded(&run, f, 0));
    }
}

static void fill_tile(RtWorker *w, const RtTile *tile)
{
    Run run;
    run_begin(&run, w, NULL);
    Machine *m = &run.machine;
    const Function *f = run.interpreter->callee;
    const Values *params = &f->body->params, *yields = &f->body->yields;
    for (int k = MAX_DIM; k < params->count; k++)
        m->values[params->items[k]->id] =
            datum_load(m->program, params->items[k]->type, &tile->captured[k - MAX_DIM], 0);
    for (run.row = 0; run.row < tile->length * tile->rows; run.row++) {
        const int64_t on[MAX_DIM] = {run.row % tile->length, run.row / tile->length};
        for (int axis = 0; axis < MAX_DIM; axis++)
            m->values[params->items[axis]->id] = DATUM(integer, tile->first[axis] + on[axis]);
        machine_run_block(m, f->body);
        for (int k = 0; k < yields->count; k++)
            datum_store(m->program, yields->items[k]->type,
                        k < STAGE_FIRST_ITEM ? tile->keep : tile->items[k - STAGE_FIRST_ITEM],
                        run.row, yielded(&run, f, k));
    }
}

/* ---- Setting up ---- */

static void prepare_literals(Machine *m, const Values *values)
{
    FOR_EACH (v, *values)
        if (value_is_literal(v))
            machine_get(m, v);
}

static void prepare_inst(Inst *inst, void *machine)
{
    prepare_literals(machine, &inst->args);
    for (int i = 0; i < 2 && inst->blocks[i]; i++)
        prepare_literals(machine, &inst->blocks[i]->yields);
}

/* String constants are made on demand, which threads must not race to do. */
static void prepare_for_threads(Interpreter *interpreter)
{
    Program *p = interpreter->program;
    Machine m = {.program = p, .strings = &interpreter->strings};
    FOR_EACH (f, p->functions) {
        block_walk(f->body, prepare_inst, &m);
        prepare_literals(&m, &f->body->yields);
    }
}

static void install_code(const Program *p, RtProgram *rt)
{
    rt->set_defaults = set_defaults;
    rt->before_load = before_load;
    rt->initialize = initialize;
    rt->refresh = p->refresh ? refresh : NULL;
    rt->global_start = p->global_start ? global_start : NULL;
    rt->global_update = p->global_update ? global_update : NULL;
    rt->strand.create = create;
    rt->strand.start = p->strand.start ? start : NULL;
    rt->strand.update = p->strand.stepped ? update_once : update_to_the_end;
    rt->strand.stabilize = p->strand.stabilize ? stabilize : NULL;
    rt->strand.at_once = p->strand.at_once ? at_once : NULL;
    RtStage *stages = arena_copy(p->arena, rt->stages, (size_t)rt->stage_count, sizeof(RtStage));
    for (int i = 0; i < rt->stage_count; i++)
        stages[i].code = fill_tile;
    rt->stages = stages;
    RtReducer *reducers = arena_copy(p->arena, rt->strand.reducers,
                                     (size_t)rt->strand.reducer_count, sizeof(RtReducer));
    for (int i = 0; i < rt->strand.reducer_count; i++)
        reducers[i].method = fill_elements;
    rt->strand.reducers = reducers;
}

int eval_run(Program *p, int argc, char **argv)
{
    Interpreter interpreter = {.program = p};
    if (pthread_key_create(&interpreter.values, free) != 0) {
        fputs("diderotc: cannot set up the interpreter's threads\n", stderr);
        return EXIT_FAILURE;
    }
    RtProgram *rt = describe_program(p);
    rt->context = &interpreter;
    install_code(p, rt);
    prepare_for_threads(&interpreter);
    const int status = rt_main(rt, argc, argv);
    free(pthread_getspecific(interpreter.values));
    pthread_key_delete(interpreter.values);
    return status;
}
