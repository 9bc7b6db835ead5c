/* codegen/stages.c: the loop that runs a stage over a tile, and the instructions that serve it.
 *
 * Packets run on from one row into the next, so that rows of any length fill them. But a
 * stage that reads a patch with margins between its rows must go row by row.
 */
#include "codegen/affine.h"
#include "codegen/emit.h"
#include "codegen/patches.h"
#include "codegen/varying.h"
#include "simple/describe.h"

/* ---- Patches ---- */

static const char *operands_between(Emitter *e, const Inst *inst, int from, int count)
{
    Words words = {0};
    for (int i = from; i < from + count; i++)
        LIST_PUSH(e->p->arena, words, arg(e, inst, i));
    return join_words(e->p->arena, words);
}

static const char *emit_plan(Emitter *e, const Inst *inst, const RtProbe *leaves, int count)
{
    const int id = inst_result(inst)->id;
    write_open_table(&e->out, "static const RtProbe leaves%d[]", id);
    for (const RtProbe *leaf = leaves; leaf < leaves + count; leaf++)
        write_line(&e->out, "%s,", strchr(probe_constant(e, leaf), '{'));
    write_close_table(&e->out);
    write_line(&e->out,
               "static const PatchPlan plan%d = {%d, %d, leaves%d, FIRST_PATCH_BUFFER + %d};", id,
               inst->attr.probe.dim, count, id, e->patches);
    e->patches += count;
    return FORMAT(e, "w, tile, %s, &plan%d", arg(e, inst, 0), id);
}

static void emit_voxel_patch(Emitter *e, const Inst *inst)
{
    const char *start = emit_plan(e, inst, &inst->attr.probe.leaf, 1);
    write_line(
        &e->out,
        "const Patch %s = rt_patch_voxels(%s, (int64_t[]){%s}, (int64_t[]){%s}, (int[]){%s}, %s);",
        operand(e, inst_result(inst)), start,
        operands_between(e, inst, PATCH_FIRST_OPERAND, MAX_DIM),
        operands_between(e, inst, VOXEL_STEPS, 2), operands_between(e, inst, VOXEL_MARGINS, 2),
        arg(e, inst, PATCH_FILL));
}

static void emit_probe_patches(Emitter *e, const Inst *inst)
{
    const int id = inst_result(inst)->id, count = inst->results.count - 1;
    int next = PATCH_FIRST_OPERAND;
    Words courses = {0};
    for (int axis = 0; axis < inst->attr.probe.dim; axis++, next += COURSE_OPERANDS)
        LIST_PUSH(e->p->arena, courses,
                  FORMAT(e, "{%s}", operands_between(e, inst, next, COURSE_OPERANDS)));
    RtProbe *leaves = NEW_ARRAY(e->p->arena, RtProbe, (size_t)count);
    for (int k = 0; k < count; k++, next += LEAF_OPERANDS) {
        leaves[k] = inst->attr.probe.leaf;
        leaves[k].component = (int)inst_arg(inst, next)->integer;
        for (int axis = 0; axis < MAX_DIM; axis++)
            leaves[k].order[axis] = (int)inst_arg(inst, next + 1 + axis)->integer;
    }
    const char *start = emit_plan(e, inst, leaves, count);
    write_line(&e->out, "Patch patches%d[%d] = {0};", id, count);
    emit_definition(e, inst_result(inst),
                    FORMAT(e, "rt_patch_probes(%s, (Course[]){%s}, %s, patches%d)", start,
                           join_words(e->p->arena, courses), arg(e, inst, PATCH_FILL), id));
    for (int k = 0; k < count; k++)
        write_line(&e->out, "const Patch %s = patches%d[%d];",
                   operand(e, inst->results.items[1 + k]), id, k);
}

static void emit_patch_item(Emitter *e, const Inst *inst)
{
    const ProbeInfo *info = &inst->attr.probe;
    const char *patch = arg(e, inst, 0), *columns = arg(e, inst, 2), *rows = arg(e, inst, 3);
    const char *place =
        !patch_has_margins(inst_arg(inst, 0)->def)
            ? "place"
            : FORMAT(e, "(row + %s) * %s.pitch + column + %s", rows, patch, columns);
    if (info->leaf.border == BORDER_NONE && !info->interior)
        write_line(&e->out, "note_strays(&outside, %d, &%s, %s, columns + %s, lines + %s);",
                   line_of(e, inst), patch, e->live, columns, rows);
    emit_definition(e, inst_result(inst),
                    FORMAT(e, "UNALIGNED(vreal, %s.values + (%s))", patch, place));
}

void emit_patch_inst(Emitter *e, const Inst *inst)
{
    static const char *const entries[] = {[TILE_FIRST_X] = "first[0]",
                                          [TILE_FIRST_Y] = "first[1]",
                                          [TILE_LENGTH] = "length",
                                          [TILE_ROWS] = "rows"};
    switch (inst->op) {
    case OP_VOXEL_PATCH: emit_voxel_patch(e, inst); break;
    case OP_PROBE_PATCHES: emit_probe_patches(e, inst); break;
    case OP_PATCH_ITEM: emit_patch_item(e, inst); break;
    default:
        emit_definition(e, inst_result(inst),
                        FORMAT(e, "(integer)tile->%s", entries[inst->attr.entry.row]));
    }
}

/* ---- The function ---- */

void emit_stage_params(Emitter *e, const Function *f)
{
    const Values *params = &f->body->params;
    for (int k = MAX_DIM - 1; k < params->count; k++) {
        const Value *v = params->items[k];
        emit_definition(e, v,
                        k < MAX_DIM ? "(integer)tile->first[2]"
                                    : FORMAT(e, "%s_from_cell(tile->captured[%d])",
                                             scalar_type(v->type), k - MAX_DIM));
    }
    e->patches = 0;
}

static void open_by_rows(Emitter *e, const Function *f)
{
    write_open(&e->out, "for (ptrdiff_t row = 0; row < height; row++)");
    write_open(&e->out, "for (ptrdiff_t column = 0; column < length; column += LANES)");
    write_line(&e->out, "const ptrdiff_t place = row * length + column;");
    write_line(&e->out, "const vstrand rows = (int)place + LANE_NUMBERS;");
    write_line(
        &e->out,
        "const vword columns = (int)column + LANE_NUMBERS, lines = vstrand_splat((int)row);");
    write_line(&e->out, "const vflag live = CONVERT(columns < length, vflag);");
    emit_definition(e, f->body->params.items[1], "y + (integer)row");
}

static void open_by_places(Emitter *e, const Function *f)
{
    write_line(&e->out, "const float per_length = 1 / (float)length;");
    write_open(&e->out, "for (ptrdiff_t place = 0; place < end; place += LANES)");
    write_line(&e->out, "const vstrand rows = (int)place + LANE_NUMBERS;");
    write_line(
        &e->out,
        "const vword lines = rows_of_places(rows, per_length), columns = rows - lines * length;");
    write_line(&e->out, "const vflag live = CONVERT(rows < end, vflag);");
    emit_definition(e, f->body->params.items[1], "y + CONVERT(lines, vinteger)");
}

static void prefetch_for_next_tile(Emitter *e, const Function *f)
{
    FOR_EACH_INST (inst, f->body)
        if ((inst->op == OP_VOXEL_PATCH || inst->op == OP_PROBE_PATCHES) && inst->attr.probe.leads)
            write_line(&e->out, "prefetch_forecast(%s.next, place);",
                       operand(e, inst->results.items[inst->results.count - 1]));
    const Sink sink = f->stage->attr.stage.sink;
    if ((sink == SINK_IMAGE || sink == SINK_OUTPUTS) && stage_items(f->stage).count == 1)
        write_line(&e->out, "__builtin_prefetch((%s *)yield1 + (ahead + place), 1, 2);",
                   scalar_type(stage_items(f->stage).items[0]->type));
}

static void put_yields(Emitter *e, const Function *f)
{
    const Values *yields = &f->body->yields;
    for (int k = value_is_bool(yields->items[0], true); k < yields->count; k++)
        write_line(&e->out, "%s_put(yield%d, place, end, %s);",
                   c_type(e, yields->items[k]->type, true), k,
                   operand_as(e, yields->items[k], true));
}

void emit_stage(Emitter *e, Function *f)
{
    open_function(
        e, f, true,
        FORMAT(e, "static void %s(RtWorker *w, const RtTile *tile)", function_name(e, f, true)));
    write_line(&e->out, "const RtBatch *const batch = NULL;");
    write_line(&e->out,
               "const int length = tile->length, height = tile->rows, end = length * height;");
    write_line(&e->out, "const integer x = (integer)tile->first[0], y = (integer)tile->first[1];");
    write_line(&e->out, "void *const yield0 = tile->keep;");
    for (int k = STAGE_FIRST_ITEM; k < f->body->yields.count; k++)
        write_line(&e->out, "void *const yield%d = tile->items[%d];", k, k - STAGE_FIRST_ITEM);
    write_line(&e->out, "const int64_t ahead = tile->ahead;");
    write_line(&e->out, "int outside = 0;");

    const bool by_rows = stage_goes_by_rows(f);
    (by_rows ? open_by_rows : open_by_places)(e, f);
    emit_definition(e, f->body->params.items[0], "x + CONVERT(columns, vinteger)");
    prefetch_for_next_tile(e, f);
    emit_block(e, f->body);
    put_yields(e, f);
    if (block_allocates(f->body))
        write_line(&e->out, "rt_drop_temporaries(w);");
    for (int loops = 1 + by_rows; loops > 0; loops--)
        write_close(&e->out);
    write_line(&e->out, "if (outside)");
    write_line(&e->out, "    rt_probed_outside(w, outside);");
    write_close(&e->out);
}

/* ---- In global code ---- */

void emit_run_stage(Emitter *e, const Inst *inst)
{
    const int id = describe_function_index(e->p, inst->callee);
    write_line(&e->out, "RtCell results%d[%d];", id, inst->results.count + !inst->results.count);
    write_line(&e->out, "rt_run_stage(w, %d, %s, results%d);", id, cells_of(e, inst, 0), id);
    for (int k = 0; k < inst->results.count; k++) {
        const Value *result = inst->results.items[k];
        emit_definition(e, result,
                        FORMAT(e, "%s_from_cell(results%d[%d])", scalar_type(result->type), id, k));
    }
}
