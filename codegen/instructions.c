/* codegen/instructions.c: one instruction as C. Most are a template in simple/prims.def. */
#include "codegen/opencl.h"
#include "simple/describe.h"

#include <assert.h>
#include <math.h>

void open_lanes(Emitter *e, const char *mask)
{
    if (e->packets)
        write_open(&e->out, "FOR_LANES (lane, vflag_lanes(%s))", mask);
    e->by_lane = e->packets;
}

void close_lanes(Emitter *e)
{
    if (e->packets)
        write_close(&e->out);
    e->by_lane = false;
}

static void explain_by_lane(Emitter *e, const Inst *inst, const char *why)
{
    if (e->packets)
        diag_remark(e->p->compiler, TOPIC_LANES, inst->at, "%s, so this runs a lane at a time",
                    why);
}

static const char *cell_of(Emitter *e, const Value *v)
{
    return FORMAT(e, "%s_cell(%s)", scalar_type(v->type), operand(e, v));
}

const char *cells_of(Emitter *e, const Inst *inst, int from)
{
    Words cells = {0};
    for (int i = from; i < inst->args.count; i++)
        LIST_PUSH(e->p->arena, cells, cell_of(e, inst_arg(inst, i)));
    return cells.count ? array_operand(e, "RtCell", join_words(e->p->arena, cells)) : "NULL";
}

static void emit_template(Emitter *e, const Inst *inst)
{
    const Value *result = inst_result(inst);
    const char *template = prim_info[inst->op].c, *text = "";
    /* C's own operators mix scalars with vectors, but a bool is 1 where a mask is -1. */
    const bool widen = result->varying && (template[0] == '@' || result->type == TY_BOOL);
    for (const char *c = template; *c; c++) {
        const char *piece = (char[]){*c, '\0'};
        if (*c == '$')
            piece = operand_as(e, inst_arg(inst, *++c - '0'), widen);
        else if (*c == '@')
            piece = c_type(e, inst_arg(inst, inst->args.count - 1)->type, result->varying);
        text = FORMAT(e, "%s%s", text, piece);
    }
    emit_definition(e, result, text);
}

static void emit_pick_by_blends(Emitter *e, const Inst *inst)
{
    const Value *result = inst_result(inst);
    const char *name = operand(e, result), *type = c_type_of(e, result);
    write_line(&e->out, "%s %s = %s;", type, name, operand_as(e, inst_arg(inst, 1), true));
    for (int i = 2; i < inst->args.count; i++)
        write_line(&e->out, "%s = %s_select(vinteger_equal(%s, %d), %s, %s);", name, type,
                   arg(e, inst, 0), i - 1, operand_as(e, inst_arg(inst, i), true), name);
}

/* The first of a PICK's options, if they are neighbouring globals that hold still; else NULL. */
static const Global *table_of(const Inst *pick)
{
    const Global *first = NULL;
    for (int i = 1; i < pick->args.count; i++) {
        if (!value_is(inst_arg(pick, i), OP_GLOBAL))
            return NULL;
        const Global *global = inst_arg(pick, i)->def->attr.global;
        first = first ? first : global;
        if (global->index != first->index + i - 1 || global->changes)
            return NULL;
    }
    return first;
}

/* Reading the globals where they lie spares a copy of the whole table. */
static const char *table_entry(Emitter *e, const Inst *pick, const Global *first)
{
    const Value *result = inst_result(pick);
    const char *i = arg(e, pick, 0), *type = scalar_type(result->type);
    const int count = pick->args.count - 1;
    if (!result->varying)
        return FORMAT(e, "%s_from_cell(w->globals[%d + (%s >= 0 && %s < %d ? %s : 0)])", type,
                      first->index, i, i, count, i);
    return FORMAT(e,
                  "v%s_gather(w->globals + %d, %s * (integer)(sizeof(RtCell) / sizeof(%s)), "
                  "INDEX_FITS(%s, %d))",
                  type, first->index, i, type, i, count);
}

static void emit_pick(Emitter *e, const Inst *inst)
{
    enum { FEW = 6 }; /* blends are quicker than a gather up to about here */
    const Value *result = inst_result(inst), *index = inst_arg(inst, 0);
    const int count = inst->args.count - 1;
    bool options_vary = false;
    for (int i = 1; i <= count; i++)
        options_vary |= inst_arg(inst, i)->varying;
    if (index->varying && (options_vary || count <= FEW)) {
        emit_pick_by_blends(e, inst);
        return;
    }
    const Global *first = table_of(inst);
    if (first) {
        emit_definition(e, result, table_entry(e, inst, first));
        return;
    }
    const char *i = operand(e, index), *options = FORMAT(e, "options%d", result->id);
    write_line(&e->out, "const %s %s[] = {%s};", c_type(e, result->type, options_vary), options,
               operands_as(e, inst, 1, options_vary));
    if (index->varying)
        emit_definition(e, result,
                        FORMAT(e, "%s_gather(%s, %s, INDEX_FITS(%s, %d))", c_type_of(e, result),
                               options, i, i, count));
    else
        emit_definition(e, result,
                        FORMAT(e, "%s[%s >= 0 && %s < %d ? %s : 0]", options, i, i, count, i));
}

bool reads_neighbour_in_turn(const Inst *inst)
{
    return inst->op == OP_ITEM && value_is(inst_arg(inst, 0), OP_SPHERE) &&
           inst_arg(inst, 0)->varying && !inst_arg(inst, 1)->varying;
}

static void emit_sphere(Emitter *e, const Inst *inst)
{
    emit_definition(e, inst_result(inst),
                    FORMAT(e, "neighbours_within(w, rows, %s, (vreal[]){%s}, %d)", e->live,
                           operands_as(e, inst, 0, true), inst->args.count - 1));
    write_line(&e->out, "Turns turns%d = NO_TURNS;", inst_result(inst)->id);
}

static void emit_item(Emitter *e, const Inst *inst)
{
    const Value *result = inst_result(inst), *s = inst_arg(inst, 0);
    if (reads_neighbour_in_turn(inst)) {
        emit_definition(e, result,
                        FORMAT(e, "neighbour_in_turn(&%s, &turns%d, %s)", operand(e, s), s->id,
                               arg(e, inst, 1)));
        return;
    }
    const char *form = s->varying ? "item(&" : result->varying ? "shared_item(" : "item(";
    emit_definition(e, result,
                    FORMAT(e, "%s_%s%s, %s)", c_type_of(e, result), form, operand(e, s),
                           operand_as(e, inst_arg(inst, 1), result->varying)));
}

static bool shares_second_operand(const Inst *inst)
{
    return inst_arg(inst, 0)->varying && !inst_arg(inst, 1)->varying;
}

/* Such as 1 + d / K: see vreal_shared_div_add. The C compiler drops the division itself. */
static void emit_sum(Emitter *e, const Inst *inst)
{
    const int side = value_is_constant(inst_arg(inst, 0));
    const Value *quotient = inst_arg(inst, side), *k = inst_arg(inst, !side);
    if (!value_is(quotient, OP_DIV) || !shares_second_operand(quotient->def) ||
        !value_is_constant(k) || !(fabs(k->real) >= 0x1p-40 && fabs(k->real) <= 0x1p40)) {
        emit_template(e, inst);
        return;
    }
    const bool subtracts = inst->op == OP_SUB;
    emit_definition(e, inst_result(inst),
                    FORMAT(e, "vreal_shared_div_add(%s%s, %s)", subtracts && side ? "-" : "",
                           operands_as(e, quotient->def, 0, false),
                           real_literal(e, subtracts && !side ? -k->real : k->real)));
}

/* These have a quicker form for a second operand that all lanes share. */
static void emit_perhaps_shared(Emitter *e, const Inst *inst)
{
    const Value *result = inst_result(inst);
    if (shares_second_operand(inst))
        emit_definition(e, result,
                        FORMAT(e, "%s_shared_%s(%s)", c_type_of(e, result),
                               prim_info[inst->op].name, operands_as(e, inst, 0, false)));
    else
        emit_template(e, inst);
}

static const char *items_of(Emitter *e, const Inst *inst, int from)
{
    if (from == inst->args.count)
        return "NULL, 0";
    const char *type = scalar_type(inst_arg(inst, from)->type);
    return FORMAT(e, "%s, %d", array_operand(e, type, operands_as(e, inst, from, false)),
                  inst->args.count - from);
}

/* A packet that runs update after update remembers its state as it took it: see methods.c. */
static const char *original_of(Emitter *e, const Inst *replace)
{
    const Value *original = replace->attr.original;
    if (e->packets && !e->p->strand.stepped && state_in_place(e->p, original))
        return FORMAT(e, "vsequence_lane(taken%d, lane)", original->id);
    return operand(e, original);
}

static const char *new_sequence(Emitter *e, const Inst *inst)
{
    const char *start =
        FORMAT(e, "w, %s, %s", type_constant(inst_result(inst)->type), arg(e, inst, 0));
    switch (inst->op) {
    case OP_APPEND: return FORMAT(e, "rt_append(%s, %s)", start, items_of(e, inst, 1));
    case OP_CONCAT: return FORMAT(e, "sequence_concat(%s, %s)", start, arg(e, inst, 1));
    default:
        if (inst->attr.original)
            return FORMAT(e, "rt_overwrite(%s, %s, %s, %s)", start, arg(e, inst, 1),
                          items_of(e, inst, 2), original_of(e, inst));
        return FORMAT(e, "rt_replace(%s, %s, %s)", start, arg(e, inst, 1), items_of(e, inst, 2));
    }
}

static void emit_new_sequence(Emitter *e, const Inst *inst)
{
    const Value *result = inst_result(inst);
    const char *name = operand(e, result);
    if (!result->varying) {
        emit_definition(e, result, new_sequence(e, inst));
        return;
    }
    explain_by_lane(e, inst, "each strand builds a sequence or string of its own");
    write_line(&e->out, "vsequence %s = %s;", name, operand_as(e, inst_arg(inst, 0), true));
    open_lanes(e, e->live);
    write_line(&e->out, "vsequence_change(&%s, lane, %s);", name, new_sequence(e, inst));
    close_lanes(e);
}

static void emit_print(Emitter *e, const Inst *inst)
{
    explain_by_lane(e, inst, "each strand prints its own text");
    open_lanes(e, e->live);
    FOR_EACH (v, inst->args)
        write_line(&e->out, "rt_print(w, %s, %s, %s);", e->row, type_constant(v->type),
                   cell_of(e, v));
    close_lanes(e);
}

static void emit_check(Emitter *e, const Inst *inst)
{
    static const char *const faults[] = {[FAULT_DIVISION] = "FAULT_DIVISION",
                                         [FAULT_INDEX] = "FAULT_INDEX",
                                         [FAULT_BINS] = "FAULT_BINS",
                                         [FAULT_WEIGHTS] = "FAULT_WEIGHTS",
                                         [FAULT_NAN] = "FAULT_NAN"};
    const char *holds = operand_as(e, inst_arg(inst, 0), e->packets);
    const char *details = FORMAT(e, "%d, %s, %s", line_of(e, inst), faults[inst->attr.fault],
                                 operands_as(e, inst, 1, e->packets));
    if (e->packets) {
        write_line(&e->out, "if (!vflag_all(%s, %s))", e->live, holds);
        write_line(&e->out, "    packet_fail(w, rows, %s & ~%s, %s);", e->live, holds, details);
    } else {
        write_line(&e->out, "if (!%s)", holds);
        write_line(&e->out, "    rt_fail(w, %s, %s);", e->row, details);
    }
}

static void emit_spawn(Emitter *e, const Inst *inst)
{
    explain_by_lane(e, inst, "new strands join a list");
    open_lanes(e, e->live);
    write_line(&e->out, "rt_spawn(w, %s, %s);", e->row, cells_of(e, inst, 0));
    close_lanes(e);
}

static void emit_call(Emitter *e, const Inst *inst)
{
    Words args = {0};
    LIST_PUSH(e->p->arena, args, e->packets ? FORMAT(e, "w, batch, rows, %s", e->live) : "w");
    FOR_EACH (v, inst->args)
        LIST_PUSH(e->p->arena, args, operand_as(e, v, e->packets));
    FOR_EACH (result, inst->results) {
        emit_declaration(e, result);
        LIST_PUSH(e->p->arena, args, FORMAT(e, "&%s", operand(e, result)));
    }
    write_line(&e->out, "%s(%s);", function_name(e, inst->callee, e->packets),
               join_words(e->p->arena, args));
}

static void emit_voxel(Emitter *e, const Inst *inst)
{
    const ProbeInfo *info = &inst->attr.probe;
    const bool varying = inst_result(inst)->varying, filled = info->leaf.border == BORDER_CONSTANT;
    Words args = {0};
    if (varying)
        LIST_PUSH(e->p->arena, args, e->live);
    for (int axis = 0; axis < MAX_DIM; axis++)
        LIST_PUSH(
            e->p->arena, args,
            operand_as(e, axis < info->dim ? inst_arg(inst, 1 + axis) : ir_int(e->p, 0), varying));
    LIST_PUSH(e->p->arena, args, operand_as(e, voxel_component(e->p, inst), varying));
    LIST_PUSH(e->p->arena, args,
              operand_as(e, filled ? inst_arg(inst, 1 + info->dim) : ir_real(e->p, 0), varying));
    emit_definition(e, inst_result(inst),
                    FORMAT(e, "%s_voxel(w, %s, (VoxelShape){%d, %s, %d}, %s)",
                           c_type_of(e, inst_result(inst)), arg(e, inst, 0), info->dim,
                           border_constant(info->leaf.border), line_of(e, inst),
                           join_words(e->p->arena, args)));
}

static const char *image_entry(Emitter *e, const Inst *inst)
{
    const char *start =
        FORMAT(e, "%s(%s, %d", prim_info[inst->op].name, arg(e, inst, 0), inst->attr.entry.row);
    if (inst->op == OP_IMAGE_SIZE || inst->op == OP_IMAGE_ORIGIN)
        return FORMAT(e, "%s)", start);
    return FORMAT(e, "%s, %d)", start, inst->attr.entry.column);
}

/* Every lane of a vstrand is a row that exists, so none is masked. */
static const char *neighbour_state(Emitter *e, const Inst *inst, const char *type)
{
    const StateVar *var = inst->attr.state;
    const char *others = operands_as(e, inst, 0, true);
    for (int axis = 0; e->p->strand.position.count > 1 && axis < e->p->strand.position.count;
         axis++)
        if (e->p->strand.position.items[axis] == var)
            return FORMAT(e, "neighbour_position(batch, %d, %d, %s)", var->index, axis, others);
    return FORMAT(e, "%s_gather(batch->shared[%d], CONVERT(%s, vinteger), vflag_splat(true))", type,
                  var->index, others);
}

static const char *filtered(Emitter *e, const Inst *inst)
{
    const RtProbe *leaf = &inst->attr.probe.leaf;
    const char *how = inst->op == OP_BLUR
                          ? FORMAT(e, "%s, %s", arg(e, inst, 1), cells_of(e, inst, 2))
                          : kernel_constant(leaf->kernel);
    return FORMAT(e, "rt_%s(w, %d, %s, %s, %s, &FOR_THIS_CPU(rt_convolver))",
                  prim_info[inst->op].name, line_of(e, inst), arg(e, inst, 0),
                  border_constant(leaf->border), how);
}

/* The instructions that are one expression, though not a template's. */
static const char *expression(Emitter *e, const Inst *inst)
{
    const Value *result = inst_result(inst);
    const char *type = c_type_of(e, result);
    switch (inst->op) {
    case OP_GLOBAL:
        return FORMAT(e, "%s_from_cell(w->globals[%d])", type, inst->attr.global->index);
    case OP_IMAGE_SIZE:
    case OP_IMAGE_ORIGIN:
    case OP_IMAGE_AXIS:
    case OP_IMAGE_TO_INDEX: return image_entry(e, inst);
    case OP_LOAD_IMAGE:
    case OP_LOAD_SEQUENCE:
        return FORMAT(e, "rt_%s(w, %d, %s, &(RtType)%s)", prim_info[inst->op].name,
                      line_of(e, inst), arg(e, inst, 0), type_initializer(e, inst->attr.file_type));
    case OP_GRID:
        return FORMAT(e, "rt_grid(w, %d, %d, %s)", line_of(e, inst), grid_dim(inst),
                      cells_of(e, inst, 0));
    case OP_BLUR:
    case OP_PREFILTER: return filtered(e, inst);
    case OP_BLOCK_MAP:
        return FORMAT(e, "rt_block_map(w, %s, &%s, block_test%d, %s)", arg(e, inst, 0),
                      probe_constant(e, &inst->attr.probe.leaf), result->id, cells_of(e, inst, 1));
    case OP_BLOCK_BYTE:
        if (result->varying)
            return FORMAT(e, "ask_block_map(&%s, %s, %s)", variable(e, patience_name(e, inst)),
                          e->live, operands_as(e, inst, 0, false));
        return FORMAT(e, "block_byte(%s)", operands_as(e, inst, 0, false));
    case OP_LEAP:
        return FORMAT(e, "packet_leap(&budget, %s, %s)", e->live, operands_as(e, inst, 0, true));
    case OP_COUNT: return FORMAT(e, "(integer)rt_count(w, %d)", inst->attr.set);
    case OP_NEIGHBOUR: return neighbour_state(e, inst, type);
    default:
        assert(inst->op == OP_REDUCE);
        return FORMAT(e, "%s_from_cell(rt_reduce(w, %d))", type,
                      describe_function_index(e->p, inst->callee));
    }
}

void emit_inst(Emitter *e, const Inst *inst)
{
    if (e->kernels && opencl_emit_inst(e, inst))
        return;
    if (!e->kernels && strands_run_on_device(e->p))
        opencl_fetch_images(e, inst);
    switch (inst->op) {
    case OP_IF: emit_if(e, inst); break;
    case OP_LOOP: emit_loop(e, inst); break;
    case OP_CALL: emit_call(e, inst); break;
    case OP_PICK: emit_pick(e, inst); break;
    case OP_SPHERE: emit_sphere(e, inst); break;
    case OP_ITEM: emit_item(e, inst); break;
    case OP_ADD:
    case OP_SUB: emit_sum(e, inst); break;
    case OP_DIV:
    case OP_QUOT:
    case OP_REM:
    case OP_POW: emit_perhaps_shared(e, inst); break;
    case OP_APPEND:
    case OP_CONCAT:
    case OP_REPLACE: emit_new_sequence(e, inst); break;
    case OP_CORNERS: emit_corners(e, inst); break;
    case OP_STENCIL: emit_stencil(e, inst); break;
    case OP_FETCH: emit_fetch(e, inst); break;
    case OP_PACKED: emit_packed(e, inst); break;
    case OP_UNPACK: emit_unpack(e, inst); break;
    case OP_COLUMNS: emit_columns(e, inst); break;
    case OP_PROBE_ANY: emit_probe_any(e, inst); break;
    case OP_IN_PLACE: emit_in_place(e, inst); break;
    case OP_COMPONENT:
    case OP_VOXEL: emit_voxel(e, inst); break;
    case OP_STAGE: emit_run_stage(e, inst); break;
    case OP_KEEP_IMAGES:
        write_line(&e->out, "rt_keep_images(w, %s, %d);", cells_of(e, inst, 0), inst->args.count);
        break;
    case OP_PRINT: emit_print(e, inst); break;
    case OP_CHECK: emit_check(e, inst); break;
    case OP_SPAWN: emit_spawn(e, inst); break;
    case OP_STORE:
        write_line(&e->out, "w->globals[%d] = %s;", inst->attr.global->index,
                   cell_of(e, inst_arg(inst, 0)));
        break;
    case OP_STABILIZE_ALL:
    case OP_KILL_ALL: write_line(&e->out, "rt_%s(w);", prim_info[inst->op].name); break;
    default:
        if (op_is(inst->op, PATCHING))
            emit_patch_inst(e, inst);
        else if (prim_info[inst->op].c)
            emit_template(e, inst);
        else
            emit_definition(e, inst_result(inst), expression(e, inst));
    }
}
