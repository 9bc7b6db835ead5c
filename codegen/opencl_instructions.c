/* codegen/opencl_instructions.c: the instructions that a work-item spells in its own way. */
#include "codegen/expand.h"
#include "codegen/opencl.h"

/* ---- Probes ---- */

static void emit_taps(Emitter *e, const Inst *inst)
{
    const ProbeInfo *info = &inst->attr.probe;
    write_line(&e->out, "Stencil stencil%d;", inst_result(inst)->id);
    write_line(&e->out, "find_stencil(&stencil%d, w, %s, %d, %d, %s, %s, %d, %s);",
               inst_result(inst)->id, arg(e, inst, 0), info->dim, kernel_support(info->leaf.kernel),
               border_constant(info->leaf.border), truth(info->interior), line_of(e, inst),
               position(e, inst, 1, info->dim));
}

/* The image is a global, or null: a helper, whose images are parameters, has no FETCH. */
static void emit_samples(Emitter *e, const Inst *inst)
{
    const ProbeInfo *info = &inst->attr.probe;
    const Value *stencil = inst_arg(inst, 0), *image = inst_arg(stencil->def, 0);
    const int number =
        value_is_literal(image) ? 0 : e->kernels->numbers[image->def->attr.global->index];
    const int row_length = 2 * kernel_support(info->leaf.kernel) * info->components;
    int place = (int)inst_arg(inst, 3)->integer;
    for (int k = 0; k < inst->results.count && place < row_length; k++, place++)
        emit_definition(e, inst->results.items[k],
                        FORMAT(e, "SAMPLE(SAMPLE_%d, stencil%d, %d, %s, %s, %d)", number,
                               stencil->id, place / info->components, arg(e, inst, 1),
                               arg(e, inst, 2), place % info->components));
}

static void emit_looping_probe(Emitter *e, const Inst *inst)
{
    const ProbeInfo *info = &inst->attr.probe;
    const int id = inst_result(inst)->id, count = inst->results.count, order = info->leaf.order[0];
    const bool filled = info->leaf.border == BORDER_CONSTANT;
    emit_taps(e, inst);
    write_line(&e->out, "const ProbeGroup group%d = {%d, %d, %s, %d, %d, %d, %d};", id, info->dim,
               2 * kernel_support(info->leaf.kernel), kernel_constant(info->leaf.kernel),
               kernel_degree(info->leaf.kernel), order, info->leaf.component,
               count / derivative_count(info->dim, order));
    write_line(&e->out, "real probed%d[%d];", id, count);
    write_line(&e->out, "const real at%d[] = {%s, %s};", id, position(e, inst, 1, info->dim),
               filled ? arg(e, inst, inst->args.count - 1) : "0");
    write_line(&e->out, "probe_any(&stencil%d, %s, &group%d, at%d, probed%d);", id, arg(e, inst, 0),
               id, id, id);
    define_results(e, inst, FORMAT(e, "probed%d", id));
}

/* ---- The rest ---- */

static const char *wrapped(Emitter *e, const Inst *inst, char sign)
{
    if (inst_result(inst)->type != TY_INT)
        return NULL;
    if (inst->op == OP_NEG)
        return FORMAT(e, "integer_negative(%s)", arg(e, inst, 0));
    return FORMAT(e, "(wrapping)%s %c (wrapping)%s", arg(e, inst, 0), sign, arg(e, inst, 1));
}

static const char *expression(Emitter *e, const Inst *inst)
{
    const int last = inst->args.count - 1;
    switch (inst->op) {
    case OP_ADD: return wrapped(e, inst, '+');
    case OP_NEG:
    case OP_SUB: return wrapped(e, inst, '-');
    case OP_MUL: return wrapped(e, inst, '*');
    case OP_GLOBAL:
        if (inst_result(inst)->type != TY_IMAGE)
            return NULL;
        return FORMAT(e, "%d", e->kernels->numbers[inst->attr.global->index]);
    case OP_LEAP: return FORMAT(e, "leap(w, %s)", arg(e, inst, 0));
    case OP_SPHERE:
        return FORMAT(e, "sphere(w, %s, %s)", position(e, inst, 0, last), arg(e, inst, last));
    case OP_NEIGHBOUR:
        return FORMAT(e, "NEIGHBOUR(%s, %d, %s)", c_type_of(e, inst_result(inst)),
                      inst->attr.state->index, arg(e, inst, 0));
    default: return NULL;
    }
}

bool opencl_emit_inst(Emitter *e, const Inst *inst)
{
    switch (inst->op) {
    case OP_STENCIL: emit_taps(e, inst); return true;
    case OP_FETCH: emit_samples(e, inst); return true;
    case OP_PROBE_ANY: emit_looping_probe(e, inst); return true;
    default: break;
    }
    const char *text = expression(e, inst);
    if (text)
        emit_definition(e, inst_result(inst), text);
    return text != NULL;
}
