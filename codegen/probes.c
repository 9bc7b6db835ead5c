/* codegen/probes.c: the instructions of codegen/expand.h as C, over runtime/lanes/. */
#include "codegen/emit.h"
#include "codegen/expand.h"

#define SPELLINGS(id, suffix, T, name) {#suffix, "SAMPLE_" #id},
static const struct {
    const char *suffix, *constant;
} sample_types[] = {FOR_SAMPLE_TYPES(SPELLINGS)};

static const char *shape_of(Emitter *e, const Inst *inst)
{
    const ProbeInfo *info = &inst->attr.probe;
    return FORMAT(e, "{%d, %d, %d, %s, %s, %s, %d}", info->dim, kernel_support(info->leaf.kernel),
                  info->components, sample_types[info->guess].constant,
                  border_constant(info->leaf.border), truth(info->interior), line_of(e, inst));
}

const char *grid_name(Emitter *e, const Inst *inst)
{
    const ProbeInfo *info = &inst->attr.probe;
    const Value *image = inst_arg(inst, 0);
    /* An image that is not early gets its grid in the site's own block, which others cannot see. */
    const int key[] = {e->early[image->id] ? image->id : inst_result(inst)->id,
                       kernel_support(info->leaf.kernel), (int)info->guess, (int)info->leaf.border,
                       info->interior};
    void **name = table_place(e->p->arena, &e->grids, key, sizeof key);
    if (!*name)
        *name = FORMAT(e, "grid%d", inst_result(inst)->id);
    return *name;
}

void define_grid(Emitter *e, const Inst *inst)
{
    if (is_new(e, grid_name(e, inst)))
        write_line(&e->out, "const Grid %s = grid_of(%s, (StencilShape)%s);", grid_name(e, inst),
                   arg(e, inst, 0), shape_of(e, inst));
}

static const char *grid_for(Emitter *e, const Inst *inst)
{
    if (!has_early_grid(e, inst))
        define_grid(e, inst);
    return variable(e, grid_name(e, inst));
}

static const char *whereabouts(Emitter *e, const Inst *inst)
{
    return FORMAT(e, "&%s, (StencilShape)%s, %s, %s", grid_for(e, inst), shape_of(e, inst), e->live,
                  position(e, inst, 1, inst->attr.probe.dim));
}

void emit_in_place(Emitter *e, const Inst *inst)
{
    if (inst->parent->function->kind == FUNCTION_STAGE && inst->attr.probe.dim == MAX_DIM)
        write_line(&e->out, "prefetch_stencils(&%s, (StencilShape)%s, %s);", grid_for(e, inst),
                   shape_of(e, inst), position(e, inst, 1, MAX_DIM));
    emit_definition(e, inst_result(inst), FORMAT(e, "stencils_in_place(%s)", whereabouts(e, inst)));
}

void emit_corners(Emitter *e, const Inst *inst)
{
    const bool ahead = inst->next->op != OP_STENCIL;
    emit_definition(e, inst_result(inst),
                    FORMAT(e, "stencil_corners(%s, %s)", whereabouts(e, inst), truth(ahead)));
}

void emit_stencil(Emitter *e, const Inst *inst)
{
    const char *grid = grid_for(e, inst);
    write_line(&e->out, "const Stencil stencil%d = stencil_at(&%s, %s);", inst_result(inst)->id,
               grid, arg(e, inst, 1));
}

void emit_fetch(Emitter *e, const Inst *inst)
{
    const int id = inst_result(inst)->id;
    write_line(&e->out, "const Samples row%d = fetch_%d_%s(&stencil%d, %s);", id,
               inst->results.count, sample_types[inst->attr.probe.guess].suffix,
               inst_arg(inst, 0)->id, operands_as(e, inst, 1, false));
    define_results(e, inst, FORMAT(e, "row%d.sample", id));
}

void emit_packed(Emitter *e, const Inst *inst)
{
    const int id = inst_result(inst)->id;
    write_line(&e->out, "const Packed packed%d = fetch_packed(&stencil%d, %s, %d, %d);", id,
               inst_arg(inst, 0)->id, operands_as(e, inst, 1, false), inst->results.count,
               sample_bytes(inst->attr.probe.guess));
    define_results(e, inst, FORMAT(e, "packed%d.word", id));
}

void emit_unpack(Emitter *e, const Inst *inst)
{
    emit_definition(e, inst_result(inst),
                    FORMAT(e, "unpack_%s(%s, %s)", sample_types[inst->attr.probe.guess].suffix,
                           operand_as(e, inst_arg(inst, 0), true), arg(e, inst, 1)));
}

void emit_columns(Emitter *e, const Inst *inst)
{
    const int id = inst_result(inst)->id;
    write_line(
        &e->out, "const Columns columns%d = sum_%d_columns(&stencil%d, %s, %s, %d, (vreal[]){%s});",
        id, inst->results.count, inst_arg(inst, 0)->id, arg(e, inst, 1), arg(e, inst, 2),
        inst->args.count - COLUMNS_FIRST_WEIGHT, operands_as(e, inst, COLUMNS_FIRST_WEIGHT, true));
    define_results(e, inst, FORMAT(e, "columns%d.sum", id));
}

static void emit_weights(Emitter *e, const Inst *inst)
{
    const Kernel kernel = inst->attr.probe.leaf.kernel;
    write_open_table(&e->out, "static const KernelWeights weights%d[]", inst_result(inst)->id);
    for (int order = 0; order <= inst->attr.probe.leaf.order[0]; order++) {
        Words taps = {0};
        for (int tap = 0; tap < 2 * kernel_support(kernel); tap++) {
            double polynomial[MAX_KERNEL_DEGREE + 1];
            kernel_weight(kernel, order, tap, polynomial);
            Words terms = {0};
            for (int power = 0; power <= kernel_degree(kernel); power++)
                LIST_PUSH(e->p->arena, terms, real_literal(e, polynomial[power]));
            LIST_PUSH(e->p->arena, taps, FORMAT(e, "{%s}", join_words(e->p->arena, terms)));
        }
        write_line(&e->out, "{%s},", join_words(e->p->arena, taps));
    }
    write_close_table(&e->out);
}

/* Global code makes a packet with one live lane, and so gets the bits that a strand would. */
void emit_probe_any(Emitter *e, const Inst *inst)
{
    const ProbeInfo *info = &inst->attr.probe;
    const int id = inst_result(inst)->id, count = inst->results.count, order = info->leaf.order[0];
    emit_weights(e, inst);
    write_line(&e->out, "static const ProbeGroup group%d = {%s, %d, weights%d, %d, %d, %d};", id,
               shape_of(e, inst), kernel_degree(info->leaf.kernel), id, order, info->leaf.component,
               count / derivative_count(info->dim, order));
    write_line(&e->out, "vreal probed%d[%d];", id, count);
    write_line(&e->out, "rt_probe_any(w, %s, &group%d, %s, LANES, (vreal[]){%s}, probed%d);",
               arg(e, inst, 0), id, e->packets ? FORMAT(e, "vflag_lanes(%s)", e->live) : "1",
               operands_as(e, inst, 1, true), id);
    for (int k = 0; k < count; k++)
        emit_definition(e, inst->results.items[k],
                        FORMAT(e, "probed%d[%d]%s", id, k, e->packets ? "" : "[0]"));
}

typedef struct {
    Emitter *e;
    Table done;
} Padding;

static void pad_for(Inst *inst, void *context)
{
    Padding *padding = context;
    Emitter *e = padding->e;
    if (inst->op != OP_STENCIL || inst->attr.probe.interior ||
        !value_is(inst_arg(inst, 0), OP_GLOBAL))
        return;
    const int key[] = {inst_arg(inst, 0)->def->attr.global->index,
                       (int)inst->attr.probe.leaf.border};
    void **done = table_place(e->p->arena, &padding->done, key, sizeof key);
    if (!*done)
        write_line(&e->out, "pad_for_probes(image_from_cell(w->globals[%d]), %s);", key[0],
                   border_constant(inst->attr.probe.leaf.border));
    *done = inst;
}

void emit_padding(Emitter *e)
{
    Padding padding = {.e = e};
    FOR_EACH (f, e->p->functions)
        if (f->kind != FUNCTION_STAGE || f->stage->attr.stage.sink == SINK_OUTPUTS)
            block_walk(f->body, pad_for, &padding);
}
