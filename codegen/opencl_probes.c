/* codegen/opencl_probes.c: probes on a device, over runtime/opencl/device/probes.cl. */
#include "codegen/expand.h"
#include "codegen/opencl.h"
#include "simple/edit.h"

/* ---- Bringing together those that share samples ----
 * A gradient that is needed only after a test of the value would load all the samples again. Its
 * few sums cost a GPU less than that. */

typedef struct {
    Arena *arena;
    Table latest; /* by SiteKey */
} Gathering;

static void join_outer_probe(Inst *inst, void *context)
{
    Gathering *g = context;
    if (inst->op != OP_PROBE)
        return;
    const SiteKey key = site_key(inst);
    Inst **outer = (Inst **)table_place(g->arena, &g->latest, &key, sizeof key);
    if (!*outer || !block_contains((*outer)->parent, inst->parent)) {
        *outer = inst;
    } else if ((*outer)->parent != inst->parent) {
        inst->attr.probe.interior = (*outer)->attr.probe.interior;
        ir_move(inst, (*outer)->parent, (*outer)->next);
    }
}

void opencl_gather_probes(Program *p)
{
    Gathering g = {.arena = p->arena};
    FOR_EACH (f, p->functions)
        if (is_strand_code(f))
            block_walk(f->body, join_outer_probe, &g);
}

/* ---- Their code ---- */

void opencl_emit_probe(Emitter *e, const Inst *inst)
{
    enum { MOST_INLINE_SUMS = 24, HIGHEST_INLINE_ORDER = 4 }; /* lest the driver take too long */
    const ProbeInfo *info = &inst->attr.probe;
    const RtProbe *leaf = &info->leaf;
    const int id = inst_result(inst)->id, each = derivative_count(info->dim, leaf->order[0]);
    const int components = inst->results.count / each, taps = 2 * kernel_support(leaf->kernel);
    write_line(&e->out, "const Probe probe%d = {%s, %d, %d, %s, %d, %d, %s, %s};", id,
               arg(e, inst, 0), info->dim, info->components, kernel_constant(leaf->kernel), taps,
               kernel_degree(leaf->kernel), border_constant(leaf->border), truth(info->interior));
    write_line(&e->out, "Stencil stencil%d;", id);
    write_line(&e->out, "find_stencil(&stencil%d, w, &probe%d, %d, %s, %s);", id, id,
               line_of(e, inst), position(e, inst, 1, info->dim),
               leaf->border == BORDER_CONSTANT ? arg(e, inst, inst->args.count - 1) : "0");
    write_line(&e->out, "real probed%d[%d] = {0};", id, inst->results.count);
    if (e->kernels->inline_sums + components <= MOST_INLINE_SUMS &&
        leaf->order[0] <= HIGHEST_INLINE_ORDER) {
        e->kernels->inline_sums += components;
        for (int c = 0; c < components; c++)
            write_line(&e->out, "SUM_STENCIL(probed%d + %d, &stencil%d, &probe%d, %d, %d, %d, %d);",
                       id, c * each, id, id, leaf->component + c, info->dim, taps, leaf->order[0]);
    } else {
        write_line(&e->out, "for (int c = 0; c < %d; c++)", components);
        write_line(&e->out, "    sum_stencil(probed%d + %d * c, &stencil%d, &probe%d, %d + c, %d);",
                   id, each, id, id, leaf->component, leaf->order[0]);
    }
    define_results(e, inst, FORMAT(e, "probed%d", id));
}
