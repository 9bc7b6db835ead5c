/* eval/interpreter.c: a whole program, run by the evaluator.
 *
 * It hands the runtime the same RtProgram as generated C would, with methods that evaluate Simple
 * one strand at a time. Being plain, it is the oracle for the passes and the back ends, and it
 * checks what they claim to have proved. */
#include "eval/eval.h"
#include "eval/machine.h"
#include "runtime/image/image.h"
#include "runtime/services.h"
#include "simple/describe.h"
#include "support/diag.h"

#include <pthread.h>
#include <stdlib.h>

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
    const RtBatch *batch; /* NULL in global code */
    int32_t row;
} Run;

static int line_of(const Machine *m, const Inst *inst)
{
    return source_line(m->program->compiler, inst->at);
}

static _Noreturn void internal_error(const Machine *m, const Inst *inst, const char *what)
{
    fprintf(stderr, "%s:%d: internal error: `%s` %s\n", m->program->compiler->source.path,
            line_of(m, inst), prim_info[inst->op].name, what);
    _Exit(EXIT_FAILURE);
}

static RtCell cell_of(Machine *m, const Value *v)
{
    RtCell cell = {.i64 = 0};
    datum_store(m->program, v->type, &cell, 0, machine_get(m, v));
    return cell;
}

static Datum from_cell(const Machine *m, const Inst *inst, RtCell cell)
{
    return datum_load(m->program, inst_result(inst)->type, &cell, 0);
}

/* ---- The host: all that the machine cannot do alone ---- */

static bool stencil_is_interior(const RtImage *image, Kernel kernel, const double *x)
{
    const int support = kernel_support(kernel);
    for (int axis = 0; axis < image->dim; axis++)
        if (!(x[axis] >= support - 1 && x[axis] < (double)(image->size[axis] - support)))
            return false;
    return true;
}

static double fill_of(Machine *m, const Inst *read)
{
    const int place = 1 + read->attr.probe.dim;
    return read->attr.probe.leaf.border == BORDER_CONSTANT ? machine_arg(m, read, place).real : 0;
}

static Datum rounded(Machine *m, const Inst *inst, double real)
{
    RtCell cell;
    datum_store(m->program, TY_REAL, &cell, 0, DATUM(real, real));
    return from_cell(m, inst, cell);
}

static Datum probe(Machine *m, const Inst *inst)
{
    const ProbeInfo *info = &inst->attr.probe;
    const RtImage *image = machine_arg(m, inst, 0).image;
    if (!image)
        return DATUM_ZERO;
    double x[MAX_DIM] = {0};
    for (int axis = 0; axis < info->dim; axis++)
        x[axis] = machine_arg(m, inst, 1 + axis).real;
    if (info->interior && !stencil_is_interior(image, info->leaf.kernel, x))
        internal_error(m, inst, "was proved to lie within its image, but does not");
    if (info->leaf.border == BORDER_NONE && image_is_outside(image, x))
        rt_probed_outside(m->worker, line_of(m, inst));
    return rounded(m, inst, image_probe(image, &info->leaf, x, fill_of(m, inst)));
}

static Datum voxel(Machine *m, const Inst *inst)
{
    const ProbeInfo *info = &inst->attr.probe;
    const RtImage *image = machine_arg(m, inst, 0).image;
    if (!image)
        return DATUM_ZERO;
    int64_t at[MAX_DIM];
    for (int axis = 0; axis < info->dim; axis++)
        at[axis] = machine_arg(m, inst, 1 + axis).integer;
    if (info->leaf.border == BORDER_NONE && !image_has_voxel(image, at))
        rt_probed_outside(m->worker, line_of(m, inst));
    const int component = inst->op == OP_COMPONENT
                              ? (int)machine_arg(m, inst, 1 + info->dim).integer
                              : info->leaf.component;
    return rounded(m, inst, image_voxel(image, info->leaf.border, component, at, fill_of(m, inst)));
}

static void fail(Run *run, const Inst *inst)
{
    Machine *m = &run->machine;
    rt_fail(m->worker, run->row, line_of(m, inst), inst->attr.fault,
            machine_arg(m, inst, 1).integer, machine_arg(m, inst, 2).integer);
    m->stopped = inst->attr.fault != FAULT_NAN;
}

static Datum sphere(Run *run, const Inst *inst)
{
    const int dim = inst->args.count - 1;
    RtCell cells[MAX_DIM + 1];
    for (int i = 0; i <= dim; i++)
        cells[i] = cell_of(&run->machine, inst_arg(inst, i));
    const void *centre[MAX_DIM] = {&cells[0], &cells[1], &cells[2]};
    const RtSequence *found[RT_MAX_LANES];
    rt_sphere(run->machine.worker, 1, &run->row, centre, &cells[dim], found);
    return DATUM(sequence, found[0]);
}

static Datum neighbour(Run *run, const Inst *inst)
{
    const StateVar *var = inst->attr.state;
    return datum_load(run->machine.program, var->type, run->batch->shared[var->index],
                      machine_arg(&run->machine, inst, 0).integer);
}

static void run_stage(Run *run, const Inst *inst, const RtCell *operands)
{
    Machine *m = &run->machine;
    RtCell results[inst->results.count + 1];
    run->interpreter->callee = inst->callee;
    rt_run_stage(m->worker, describe_function_index(m->program, inst->callee), operands, results);
    for (int k = 0; k < inst->results.count; k++) {
        const Value *result = inst->results.items[k];
        m->values[result->id] = datum_load(m->program, result->type, &results[k], 0);
    }
}

static const RtImage *filter(Machine *m, const Inst *inst, const RtCell *cells)
{
    RtWorker *w = m->worker;
    const RtProbe *leaf = &inst->attr.probe.leaf;
    const RtConvolver *loops = w->program->use_double ? &rt_convolver_double : &rt_convolver_float;
    if (inst->op == OP_PREFILTER)
        return rt_prefilter(w, line_of(m, inst), cells[0].image, leaf->border, leaf->kernel, loops);
    return rt_blur(w, line_of(m, inst), cells[0].image, leaf->border, machine_arg(m, inst, 1).real,
                   cells + 2, loops);
}

/* The services that take the operands as cells. */
static Datum call_with_cells(Run *run, const Inst *inst)
{
    Machine *m = &run->machine;
    RtCell cells[inst->args.count + 1];
    for (int i = 0; i < inst->args.count; i++)
        cells[i] = cell_of(m, inst_arg(inst, i));
    switch (inst->op) {
    case OP_GRID: return DATUM(image, rt_grid(m->worker, line_of(m, inst), grid_dim(inst), cells));
    case OP_BLUR:
    case OP_PREFILTER: return DATUM(image, filter(m, inst, cells));
    case OP_STAGE: run_stage(run, inst, cells); break;
    case OP_KEEP_IMAGES: rt_keep_images(m->worker, cells, inst->args.count); break;
    default: rt_spawn(m->worker, run->row, cells);
    }
    return DATUM_ZERO;
}

static Datum reduce(Run *run, const Inst *inst)
{
    Machine *m = &run->machine;
    run->interpreter->callee = inst->callee;
    return from_cell(m, inst,
                     rt_reduce(m->worker, describe_function_index(m->program, inst->callee)));
}

static Datum leap(Run *run, const Inst *inst)
{
    uint32_t *budget = &run->batch->budget[run->row];
    const int64_t asked = machine_arg(&run->machine, inst, 0).integer;
    const int64_t granted = asked < 0 ? 0 : asked < *budget ? asked : *budget;
    *budget -= (uint32_t)granted;
    return DATUM(integer, granted);
}

static void begin(Run *run, RtWorker *w, const RtBatch *batch);

typedef struct {
    const Inst *inst;
    Machine *caller;
} BlockTest;

static bool test_block(RtWorker *w, const void *context, double lo, double hi)
{
    const BlockTest *test = context;
    const Block *body = test->inst->callee->body;
    Run run;
    begin(&run, w, NULL);
    Machine *m = &run.machine;
    const bool wide = w->program->use_double;
    m->values[body->params.items[0]->id] = DATUM(real, wide ? lo : (float)lo);
    m->values[body->params.items[1]->id] = DATUM(real, wide ? hi : (float)hi);
    for (int i = 1; i < test->inst->args.count; i++)
        m->values[body->params.items[i + 1]->id] = machine_arg(test->caller, test->inst, i);
    machine_run_block(m, body);
    return machine_get(m, body->yields.items[0]).flag;
}

static Datum block_map(Machine *m, const Inst *inst)
{
    const RtImage *image = machine_arg(m, inst, 0).image;
    if (!image)
        return DATUM_ZERO;
    const BlockTest test = {inst, m};
    return DATUM(sequence,
                 rt_block_map(m->worker, image, &inst->attr.probe.leaf, test_block, &test));
}

static Datum load(Machine *m, const Inst *inst)
{
    const RtSequence *name = machine_arg(m, inst, 0).sequence;
    const RtType *type = inst->attr.file_type;
    if (inst->op == OP_LOAD_IMAGE)
        return DATUM(image, rt_load_image(m->worker, line_of(m, inst), name, type));
    return DATUM(sequence, rt_load_sequence(m->worker, line_of(m, inst), name, type));
}

static Datum host(Machine *m, const Inst *inst)
{
    Run *run = m->context;
    RtWorker *w = m->worker;
    switch (inst->op) {
    case OP_GLOBAL: return from_cell(m, inst, w->globals[inst->attr.global->index]);
    case OP_LOAD_IMAGE:
    case OP_LOAD_SEQUENCE: return load(m, inst);
    case OP_PROBE: return probe(m, inst);
    case OP_COMPONENT:
    case OP_VOXEL: return voxel(m, inst);
    case OP_BLOCK_MAP: return block_map(m, inst);
    case OP_LEAP: return leap(run, inst);
    case OP_COUNT: return DATUM(integer, rt_count(w, inst->attr.set));
    case OP_SPHERE: return sphere(run, inst);
    case OP_NEIGHBOUR: return neighbour(run, inst);
    case OP_REDUCE: return reduce(run, inst);
    case OP_STORE: w->globals[inst->attr.global->index] = cell_of(m, inst_arg(inst, 0)); break;
    case OP_PRINT:
        FOR_EACH (arg, inst->args)
            rt_print(w, run->row, arg->type, cell_of(m, arg));
        break;
    case OP_CHECK: fail(run, inst); break;
    case OP_LOOP: m->stopped |= rt_doomed(w, 1, &run->row) != 0; break;
    case OP_SPAWN:
    case OP_GRID:
    case OP_BLUR:
    case OP_PREFILTER:
    case OP_STAGE:
    case OP_KEEP_IMAGES: return call_with_cells(run, inst);
    case OP_STABILIZE_ALL: rt_stabilize_all(w); break;
    case OP_KILL_ALL: rt_kill_all(w); break;
    default: internal_error(m, inst, "cannot be interpreted");
    }
    return DATUM_ZERO;
}

/* ---- What the runtime calls ---- */

/* The values outlive the call, since a service that fails does not return to let us free them. */
static Datum *thread_values(const Interpreter *interpreter)
{
    Datum *values = pthread_getspecific(interpreter->values);
    if (!values) {
        values = calloc((size_t)interpreter->program->value_count + 1, sizeof(Datum));
        if (!values || pthread_setspecific(interpreter->values, values) != 0) {
            fputs("diderotc: out of memory\n", stderr);
            _Exit(EXIT_FAILURE);
        }
    }
    return values;
}

static void begin(Run *run, RtWorker *w, const RtBatch *batch)
{
    Interpreter *interpreter = w->program->context;
    *run = (Run){.interpreter = interpreter, .batch = batch, .row = RT_NO_ROW};
    run->machine = (Machine){.program = interpreter->program,
                             .host = host,
                             .context = run,
                             .worker = w,
                             .strings = &interpreter->strings,
                             .values = thread_values(interpreter),
                             .fuel = INT64_MAX};
}

static const Program *program_of(const RtWorker *w)
{
    return ((const Interpreter *)w->program->context)->program;
}

static void run_global(RtWorker *w, const Function *f)
{
    Run run;
    begin(&run, w, NULL);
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
    begin(&run, w, batch);
    for (run.row = 0; run.row < batch->count; run.row++) {
        run_strand(&run, program_of(w)->strand.create);
        store_state(&run, program_of(w)->strand.create);
    }
}

static void start(RtWorker *w, const RtBatch *batch)
{
    Run run;
    begin(&run, w, batch);
    while (next_row(&run, STRAND_NEWBORN))
        run_method(&run, program_of(w)->strand.start);
}

static void update_once(RtWorker *w, const RtBatch *batch)
{
    Run run;
    begin(&run, w, batch);
    while (next_row(&run, STRAND_ACTIVE))
        run_method(&run, program_of(w)->strand.update);
}

static void update_to_the_end(RtWorker *w, const RtBatch *batch)
{
    Run run;
    begin(&run, w, batch);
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
    begin(&run, w, batch);
    while (next_row(&run, STRAND_STABILIZING))
        if (run_strand(&run, program_of(w)->strand.stabilize))
            store_state(&run, program_of(w)->strand.stabilize);
}

static void fill_elements(RtWorker *w, const RtBatch *batch)
{
    Run run;
    begin(&run, w, batch);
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
    begin(&run, w, NULL);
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
