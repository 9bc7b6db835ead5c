/* codegen/patches.c: choose the shape of each read of an image in a stage. See codegen/patches.h.
 *
 * Indices show at compile time whether they move with the grid. A probe's position depends on
 * geometry, so it keeps its general code for when the test of its steps fails. */
#include "codegen/patches.h"

#include "codegen/affine.h"
#include "codegen/codegen.h"
#include "codegen/emit.h"
#include "simple/edit.h"

/* Reads that are farther apart than this get patches of their own. */
enum { WIDEST_MARGIN = 16 };

/* Reads that one call makes the patches for. */
typedef struct {
    Insts reads;
    int64_t lowest[2], highest[2]; /* of indices: the constants in their x and their y */
    bool leads;
} Group;

typedef struct {
    Program *p;
    Affinity affinity;
    Table by_key;
    LIST(Group *) groups;
} Shaper;

typedef struct {
    const Value *image, *fill, *place[MAX_DIM];
    int64_t apart[MAX_DIM];
    Op op;
    Kernel kernel;
    Border border;
    int component;
} GroupKey;

static const Affine *coordinate(Shaper *s, const Inst *read, int axis)
{
    static const Affine zero;
    return axis < read->attr.probe.dim ? affine_form(&s->affinity, inst_arg(read, 1 + axis))
                                       : &zero;
}

static Value *fill_of(const Shaper *s, const Inst *read)
{
    const int place = 1 + read->attr.probe.dim;
    return place < read->args.count ? inst_arg(read, place) : ir_real(s->p, 0);
}

static Value *held_still(Shaper *s, Value *v)
{
    return affine_start(&s->affinity, affine_form(&s->affinity, v), v->type);
}

static Value *or_zero(const Shaper *s, Value *v, ValueType type)
{
    return v ? v : ir_zero(s->p, type);
}

/* ---- Which reads can have patches ---- */

/* Why the read must find its samples in each lane; NULL if it need not. */
static const char *obstacle(Shaper *s, const Inst *read)
{
    if (!affine_is_still(affine_form(&s->affinity, inst_arg(read, 0))) ||
        !affine_is_still(affine_form(&s->affinity, fill_of(s, read))))
        return "the value beyond its border varies";
    for (int axis = 0; axis < MAX_DIM; axis++) {
        const Affine *form = coordinate(s, read, axis);
        if (!form)
            return "its place is not a multiple of the grid's indices plus a fixed offset";
        if (read->op == OP_VOXEL && ((axis != 0 && form->step[0]) || (axis != 1 && form->step[1])))
            return "its axes are not in the order of the grid's";
        if (read->attr.probe.leaf.order[axis] > MAX_KERNEL_DEGREE)
            return "its derivative is of too high an order";
    }
    return NULL;
}

static bool moves_by_one(const Affine *form, int axis)
{
    const Value *step = axis < 2 ? form->step[axis] : NULL;
    return step && value_is_constant(step) && step->integer == 1;
}

static GroupKey key_of(Shaper *s, const Inst *read)
{
    const RtProbe *leaf = &read->attr.probe.leaf;
    GroupKey key;
    memset(&key, 0, sizeof key);
    key.image = inst_arg(read, 0);
    key.fill = fill_of(s, read);
    key.op = read->op;
    key.kernel = leaf->kernel;
    key.border = leaf->border;
    key.component = read->op == OP_VOXEL ? leaf->component : 0;
    for (int axis = 0; axis < read->attr.probe.dim; axis++) {
        const Affine *form = coordinate(s, read, axis);
        const bool shifts = read->op == OP_VOXEL && moves_by_one(form, axis);
        key.place[axis] = shifts ? form->first : inst_arg(read, 1 + axis);
        if (shifts) /* in bands, each of which has its own margins */
            key.apart[axis] = 1 + (form->constant + (1 << 20) + WIDEST_MARGIN / 2) / WIDEST_MARGIN;
    }
    return key;
}

static void join_group(Shaper *s, Inst *read)
{
    Arena *arena = s->p->arena;
    const GroupKey key = key_of(s, read);
    Group **place = (Group **)table_place(arena, &s->by_key, &key, sizeof key);
    if (!*place) {
        *place = NEW(arena, Group);
        LIST_PUSH(arena, s->groups, *place);
    }
    Group *group = *place;
    for (int axis = 0; axis < 2; axis++) {
        const int64_t constant = coordinate(s, read, axis)->constant;
        if (!group->reads.count || constant < group->lowest[axis])
            group->lowest[axis] = constant;
        if (!group->reads.count || constant > group->highest[axis])
            group->highest[axis] = constant;
    }
    LIST_PUSH(arena, group->reads, read);
}

static void consider(Inst *read, void *context)
{
    Shaper *s = context;
    Compiler *c = s->p->compiler;
    if (read->op != OP_PROBE && read->op != OP_VOXEL)
        return;
    const char *why = obstacle(s, read), *text = source_excerpt(c, read->at);
    if (why)
        diag_remark(c, TOPIC_STAGES, read->at, "`%s` is fetched for each lane, not by rows: %s",
                    text, why);
    else if (read->op == OP_VOXEL)
        diag_remark(c, TOPIC_STAGES, read->at, "`%s` is read by rows", text);
    else
        diag_remark(c, TOPIC_STAGES, read->at,
                    "`%s` is summed by rows if, when it runs, the grid steps along the image's own "
                    "axes by whole samples, 4 at most; if not, it is fetched for each lane",
                    text);
    if (!why)
        join_group(s, read);
}

/* ---- Making them ---- */

static Value *patch_item(Builder *b, const Inst *read, Value *patch, int64_t columns, int64_t rows)
{
    Value *index = b->block->function->body->params.items[0];
    Value *item = IR_OP(b, OP_PATCH_ITEM, patch, index, ir_int(b->program, columns),
                        ir_int(b->program, rows));
    item->def->attr.probe = read->attr.probe;
    item->def->at = read->at;
    return item;
}

static Inst *open_patches(Shaper *s, Op op, const Group *group, Values *operands)
{
    const Inst *read = group->reads.items[0];
    Values args = {0};
    LIST_PUSH(s->p->arena, args, held_still(s, inst_arg(read, 0)));
    LIST_PUSH(s->p->arena, args, held_still(s, fill_of(s, read)));
    FOR_EACH (operand, *operands)
        LIST_PUSH(s->p->arena, args, operand);
    Inst *inst = ir_emit(&s->affinity.top, op, args.count, args.items);
    inst->attr.probe = read->attr.probe;
    inst->attr.probe.leads = group->leads;
    return inst;
}

static void shape_voxels(Shaper *s, const Group *group)
{
    Program *p = s->p;
    const Inst *first = group->reads.items[0];
    Value *operands[MAX_DIM + 4];
    for (int axis = 0; axis < MAX_DIM; axis++) {
        Affine corner = *coordinate(s, first, axis);
        if (axis < 2) {
            corner.constant = group->lowest[axis];
            operands[MAX_DIM + axis] = or_zero(s, corner.step[axis], TY_INT);
            operands[MAX_DIM + 2 + axis] = ir_int(p, group->highest[axis] - group->lowest[axis]);
        }
        operands[axis] = affine_start(&s->affinity, &corner, TY_INT);
    }
    Inst *inst = open_patches(s, OP_VOXEL_PATCH, group, &(Values){operands, MAX_DIM + 4, 0});
    Value *patch = ir_add_result(p, inst, TY_STENCIL);
    FOR_EACH (read, group->reads) {
        Builder b = ir_before(p, read);
        ir_replace(inst_result(read),
                   patch_item(&b, read, patch, coordinate(s, read, 0)->constant - group->lowest[0],
                              coordinate(s, read, 1)->constant - group->lowest[1]));
    }
}

static void push_course(Shaper *s, Values *operands, const Inst *probe, int axis)
{
    const Affine *form = coordinate(s, probe, axis);
    Value *course[COURSE_OPERANDS] = {affine_start(&s->affinity, form, TY_REAL),
                                      or_zero(s, form->step[0], TY_REAL),
                                      or_zero(s, form->step[1], TY_REAL),
                                      affine_rounding(&s->affinity, inst_arg(probe, 1 + axis))};
    for (int i = 0; i < COURSE_OPERANDS; i++)
        LIST_PUSH(s->p->arena, *operands, course[i]);
}

/* The probes of one block share an `if`, so that their general code still shares its fetches. */
static void choose_at_run_time(Shaper *s, const Group *group, const Inst *patches)
{
    Program *p = s->p;
    Table branches = {0};
    for (int k = 0; k < group->reads.count; k++) {
        Inst *probe = group->reads.items[k];
        Inst **branch = (Inst **)table_place(p->arena, &branches, &probe->parent, sizeof(Block *));
        Builder b = ir_before(p, probe);
        *branch = *branch ? *branch : ir_if(&b, inst_result(patches));
        Builder by_rows = ir_at_end(p, (*branch)->blocks[0], probe->at);
        Builder by_lanes = ir_at_end(p, (*branch)->blocks[1], probe->at);
        Value *item = patch_item(&by_rows, probe, patches->results.items[1 + k], 0, 0);
        Value *general = inst_result(ir_copy(&by_lanes, probe, &(ValueMap){0}));
        ir_replace(inst_result(probe), ir_add_merge(p, *branch, item, general));
    }
}

static void shape_probes(Shaper *s, const Group *group)
{
    Program *p = s->p;
    const Inst *first = group->reads.items[0];
    Values operands = {0};
    for (int axis = 0; axis < first->attr.probe.dim; axis++)
        push_course(s, &operands, first, axis);
    FOR_EACH (probe, group->reads) {
        const RtProbe *leaf = &probe->attr.probe.leaf;
        LIST_PUSH(p->arena, operands, ir_int(p, leaf->component));
        for (int axis = 0; axis < MAX_DIM; axis++)
            LIST_PUSH(p->arena, operands, ir_int(p, leaf->order[axis]));
    }
    Inst *patches = open_patches(s, OP_PROBE_PATCHES, group, &operands);
    ir_add_result(p, patches, TY_BOOL);
    for (int k = 0; k < group->reads.count; k++)
        ir_add_result(p, patches, TY_STENCIL);
    choose_at_run_time(s, group, patches);
}

static int64_t plane_offset(Shaper *s, const Group *group)
{
    return coordinate(s, group->reads.items[0], 2)->constant;
}

/* The other planes that a stencil reads were read for earlier tiles, and are in the cache. */
static void choose_leaders(Shaper *s)
{
    Table by_image = {0};
    FOR_EACH (group, s->groups) {
        Group **leader =
            (Group **)value_place(s->p->arena, &by_image, inst_arg(group->reads.items[0], 0));
        if (!*leader || plane_offset(s, group) > plane_offset(s, *leader))
            *leader = group;
    }
    FOR_EACH (group, s->groups)
        group->leads = value_entry(&by_image, inst_arg(group->reads.items[0], 0)) == group;
}

static void shape_stage(Program *p, Function *f)
{
    /* What is made at the top goes before this, which must not be a read that is then replaced. */
    Builder start = {p, f->body, f->body->first, f->at};
    Inst *mark = ir_emit(&start, OP_TILE, 0, NULL);
    Shaper s = {.p = p, .affinity = affinity_of(p, f)};
    block_walk(f->body, consider, &s);
    choose_leaders(&s);
    FOR_EACH (group, s.groups)
        (group->reads.items[0]->op == OP_VOXEL ? shape_voxels : shape_probes)(&s, group);
    FOR_EACH (group, s.groups)
        FOR_EACH (read, group->reads)
            ir_remove(read);
    ir_remove(mark);
    ir_apply_replacements(f->body);
}

void codegen_make_patches(Program *p)
{
    FOR_EACH (f, p->functions)
        if (f->kind == FUNCTION_STAGE && !strands_run_on_device(p))
            shape_stage(p, f);
}
