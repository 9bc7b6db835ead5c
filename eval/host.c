#include "eval/host.h"

#include "runtime/image/image.h"
#include "simple/describe.h"
#include "support/diag.h"

#include <stdlib.h>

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

/* ---- Instructions ---- */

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

typedef struct {
    const Inst *inst;
    Machine *caller;
} BlockTest;

static bool test_block(RtWorker *w, const void *context, double lo, double hi)
{
    const BlockTest *test = context;
    const Block *body = test->inst->callee->body;
    Run run;
    run_begin(&run, w, NULL);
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

/* ---- Beginning a call ---- */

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

void run_begin(Run *run, RtWorker *w, const RtBatch *batch)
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
