/* codegen/opencl_instructions.c: the instructions that a work-item spells in its own way. */
#include "codegen/expand.h"
#include "codegen/opencl.h"

/* ---- What the host gives ---- */

int opencl_image_number(Emitter *e, const Value *image)
{
    if (value_is_literal(image))
        return 0;
    const int cell = value_is(image, OP_GLOBAL)
                         ? image->def->attr.global->index
                         : e->p->globals.count + value_position(image) - MAX_DIM;
    for (int i = 0; i < e->kernels->images.count; i++)
        if (e->kernels->images.items[i].cell == cell)
            return i + 1;
    LIST_PUSH(e->p->arena, e->kernels->images, (RtDeviceImage){cell, false});
    return e->kernels->images.count;
}

int opencl_text_number(Emitter *e, Value *text)
{
    Values *texts = e->kernels->texts;
    for (int i = 0; i < texts->count; i++)
        if (texts->items[i] == text)
            return i + 1;
    LIST_PUSH(e->p->arena, *texts, text);
    return texts->count;
}

/* Read where it is used, it takes no register meanwhile. */
void opencl_emit_cell(Emitter *e, const Value *v, int cell)
{
    if (v->type == TY_IMAGE)
        emit_definition(e, v, FORMAT(e, "%d", opencl_image_number(e, v)));
    else
        write_line(&e->out, "#define %s %s_from_cell(w->globals[%d])", operand(e, v),
                   scalar_type(v->type), cell);
}

/* A helper's images were noted at its calls. */
static void note_needs(Emitter *e, const Inst *inst)
{
    if (inst->op == OP_GLOBAL)
        e->kernels->reads[inst->attr.global->index] = true;
    if (op_is(inst->op, GEOMETRY) || inst->parent->function->kind == FUNCTION_HELPER)
        return;
    FOR_EACH (v, inst->args) {
        const int number = v->type == TY_IMAGE ? opencl_image_number(e, v) : 0;
        if (number > 0)
            e->kernels->images.items[number - 1].sampled = true;
    }
}

void opencl_fetch_images(Emitter *e, const Inst *inst)
{
    static const Op readers[] = {OP_PROBE_ANY, OP_VOXEL, OP_COMPONENT, OP_BLOCK_MAP};
    for (size_t i = 0; i < sizeof readers / sizeof *readers; i++)
        if (inst->op == readers[i])
            write_line(&e->out, "rt_fetch_image(w, %s);", arg(e, inst, 0));
}

/* ---- Work, and loops ---- */

/* See runtime/opencl/protocol.h. A short arm is not worth the count. */
static void count_work(Emitter *e, const Block *block)
{
    enum { COSTLY_WORK = 16, WORTH_COUNTING = 32 };
    int work = 0;
    FOR_EACH_INST (inst, block) {
        work += prim_info[inst->op].flags & COSTLY ? COSTLY_WORK : 1;
        if (inst->op == OP_PROBE_ANY)
            work += stencil_places(&inst->attr.probe) * (4 + inst->results.count);
    }
    if (work >= WORTH_COUNTING || !block->owner || block->owner->op != OP_IF)
        write_line(&e->out, "w->work += %d;", work);
}

const char *opencl_loop_test(Emitter *e, const Inst *loop)
{
    if (!loop->attr.loop.endless)
        return "goes_on(w)";
    return FORMAT(e, "within_budget(w, start%d, %d)", loop->blocks[0]->params.items[0]->id,
                  line_of(e, loop));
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
    if (inst == inst->parent->first)
        count_work(e, inst->parent);
    if (inst->op == OP_LOOP && inst->attr.loop.endless)
        write_line(&e->out, "const uint start%d = w->turns;", inst->blocks[0]->params.items[0]->id);
    note_needs(e, inst);
    switch (inst->op) {
    case OP_GLOBAL: opencl_emit_cell(e, inst_result(inst), inst->attr.global->index); return true;
    case OP_COMPONENT:
    case OP_VOXEL: opencl_emit_voxel(e, inst); return true;
    case OP_PROBE_ANY: opencl_emit_probe(e, inst); return true;
    default: break;
    }
    const char *text = expression(e, inst);
    if (text)
        emit_definition(e, inst_result(inst), text);
    return text != NULL;
}
