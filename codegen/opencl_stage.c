/* codegen/opencl_stage.c: a stage's code, as runtime/opencl/device/stage.cl calls it, and voxels.
 *
 * Voxels at constant offsets from the stage's own indices are a stencil. If a tile would read the
 * same samples several times over, it first copies them to a window in local memory. */
#include "codegen/opencl.h"
#include "runtime/opencl/protocol.h"

enum { MOST_WINDOW_BYTES = 12 << 10, FARTHEST = 64 };

struct Window {
    const Inst *first; /* the others read its image, with its border control and component */
    int low[MAX_DIM], high[MAX_DIM];
    int reads;
    int at; /* among the tile's windows; -1 if it is not worth having */
};

/* ---- Windows ---- */

static bool find_offset(const Value *index, const Value *own, int *offset)
{
    if (index == own)
        return true;
    if (!value_is(index, OP_ADD) && !value_is(index, OP_SUB))
        return false;
    const bool swapped = index->def->op == OP_ADD && value_is_constant(inst_arg(index->def, 0));
    const Value *step = inst_arg(index->def, !swapped);
    if (!value_is_constant(step) || step->integer < -FARTHEST || step->integer > FARTHEST)
        return false;
    *offset += (int)(index->def->op == OP_ADD ? step->integer : -step->integer);
    return find_offset(inst_arg(index->def, swapped), own, offset);
}

static bool is_in_stencil(const Emitter *e, const Inst *voxel, int offsets[MAX_DIM])
{
    const Inst *stage = e->kernels->stage;
    bool is = stage && voxel->op == OP_VOXEL && voxel->parent->function == stage->callee &&
              voxel->attr.probe.dim == stage->attr.stage.dim &&
              !value_is_literal(inst_arg(voxel, 0));
    for (int axis = 0; is && axis < voxel->attr.probe.dim; axis++)
        is = find_offset(inst_arg(voxel, 1 + axis), stage->callee->body->params.items[axis],
                         &offsets[axis]);
    return is;
}

static Window *window_of(Emitter *e, const Inst *voxel)
{
    const RtProbe *leaf = &voxel->attr.probe.leaf;
    FOR_EACH (window, e->kernels->windows) {
        const RtProbe *other = &window->first->attr.probe.leaf;
        if (other->border == leaf->border && other->component == leaf->component &&
            opencl_image_number(e, inst_arg(window->first, 0)) ==
                opencl_image_number(e, inst_arg(voxel, 0)))
            return window;
    }
    return NULL;
}

static void widen_window(Inst *inst, void *context)
{
    Emitter *e = context;
    int offsets[MAX_DIM] = {0};
    if (!is_in_stencil(e, inst, offsets))
        return;
    Window *window = window_of(e, inst);
    if (!window) {
        window = NEW(e->p->arena, Window);
        window->first = inst;
        LIST_PUSH(e->p->arena, e->kernels->windows, window);
    }
    window->reads++;
    for (int axis = 0; axis < MAX_DIM; axis++) {
        window->low[axis] = offsets[axis] < window->low[axis] ? offsets[axis] : window->low[axis];
        window->high[axis] =
            offsets[axis] > window->high[axis] ? offsets[axis] : window->high[axis];
    }
}

static int extent(const Window *window, int axis)
{
    return box_side(window->first->attr.probe.dim, axis) + window->high[axis] - window->low[axis];
}

static void emit_fill(Emitter *e, const Window *window)
{
    const ProbeInfo *info = &window->first->attr.probe;
    const int *low = window->low;
    const char *lows = array_operand(e, "int", FORMAT(e, "%d, %d, %d", low[0], low[1], low[2]));
    const char *extents = array_operand(
        e, "int", FORMAT(e, "%d, %d, %d", extent(window, 0), extent(window, 1), extent(window, 2)));
    write_line(&e->out, "fill_window(w, windows + %d, first, %d, %d, %d, %d, %s, %s, %s);",
               window->at, opencl_image_number(e, inst_arg(window->first, 0)), info->dim,
               info->components, info->leaf.component, border_constant(info->leaf.border), lows,
               extents);
}

static void explain(Emitter *e, const Window *window, bool fits)
{
    Compiler *c = e->p->compiler;
    diag_remark(c, TOPIC_STAGES, window->first->at, "the stencil of `%s` is read from %s",
                source_excerpt(c, window->first->at),
                window->at >= 0 ? "a tile in local memory"
                : fits          ? "the image, as a tile in local memory would save few reads"
                                : "the image, as local memory has no room for it");
}

static void emit_windows(Emitter *e)
{
    const int64_t most = MOST_WINDOW_BYTES / (e->p->compiler->settings.use_double ? 8 : 4);
    int64_t room = 0;
    if (e->kernels->stage->attr.stage.sink != SINK_SEQUENCE) /* which goes in the samples' order */
        block_walk(e->kernels->stage->callee->body, widen_window, e);
    write_open(&e->out,
               "INLINE void fill_windows(RtWorker *w, local real *windows, const uint *first)");
    FOR_EACH (window, e->kernels->windows) {
        const int64_t size = (int64_t)extent(window, 0) * extent(window, 1) * extent(window, 2);
        const bool pays = (int64_t)window->reads * BOX_SAMPLES > 2 * size && room + size <= most;
        window->at = pays ? (int)room : -1;
        if (pays)
            emit_fill(e, window);
        if (window->reads > 1)
            explain(e, window, room + size <= most);
        room += pays ? size : 0;
    }
    write_close(&e->out);
    write_line(&e->out, "#define WINDOW_ROOM %d\n", (int)room);
    e->kernels->has_windows = room > 0;
}

/* The voxel as it lies in a window; or NULL. */
static const char *from_window(Emitter *e, const Inst *voxel)
{
    int offsets[MAX_DIM] = {0}, place = 0;
    const Window *window = is_in_stencil(e, voxel, offsets) ? window_of(e, voxel) : NULL;
    if (!window || window->at < 0)
        return NULL;
    for (int axis = MAX_DIM - 1; axis >= 0; axis--)
        place = place * extent(window, axis) + offsets[axis] - window->low[axis];
    return FORMAT(e, "windows[%d + window_place(nth, DIM, %d, %d)]", window->at + place,
                  extent(window, 0), extent(window, 1));
}

/* ---- The code ---- */

void opencl_emit_voxel(Emitter *e, const Inst *inst)
{
    const ProbeInfo *info = &inst->attr.probe;
    const int id = inst_result(inst)->id;
    const char *image = arg(e, inst, 0),
               *place = FORMAT(e, "place%d + %s", id, operand(e, voxel_component(e->p, inst)));
    Words index = {0};
    for (int axis = 0; axis < MAX_DIM; axis++)
        LIST_PUSH(e->p->arena, index, axis < info->dim ? arg(e, inst, 1 + axis) : "0");
    write_line(&e->out, "const Offset place%d = find_voxel(w, %s, %d, %d, %s, %d, %s);", id, image,
               info->dim, info->components, border_constant(info->leaf.border), line_of(e, inst),
               join_words(e->p->arena, index));
    const char *sample = FORMAT(e, "VOXEL(%s, %s)", image, place), *near = from_window(e, inst);
    if (near)
        sample = FORMAT(e, "BOXED ? %s : %s", near, sample);
    if (info->leaf.border == BORDER_CONSTANT)
        sample = FORMAT(e, "place%d == BEYOND ? %s : %s", id, arg(e, inst, inst->args.count - 1),
                        sample);
    emit_definition(e, inst_result(inst), sample);
}

void opencl_emit_stage(Emitter *e)
{
    const Inst *stage = e->kernels->stage;
    const Block *body = stage->callee->body;
    Value *const *index = body->params.items;
    write_line(&e->out, "/* Written by diderotc: the stage at line %d. */\n", line_of(e, stage));
    emit_windows(e);
    open_function(e, stage->callee, false,
                  FORMAT(e,
                         "INLINE flag run_sample(RtWorker *w, local const real *windows, uint nth, "
                         "integer %s, integer %s, integer %s, RtCell *items)",
                         operand(e, index[0]), operand(e, index[1]), operand(e, index[2])));
    for (int k = MAX_DIM; k < body->params.count; k++)
        opencl_emit_cell(e, body->params.items[k], e->p->globals.count + k - MAX_DIM);
    emit_block(e, body);
    const Values items = stage_items(stage);
    for (int c = 0; c < items.count; c++)
        write_line(&e->out, "items[%d] = %s_cell(%s);", c, scalar_type(items.items[c]->type),
                   operand(e, items.items[c]));
    write_line(&e->out, "return %s;", operand(e, body->yields.items[0]));
    write_close(&e->out);
}
