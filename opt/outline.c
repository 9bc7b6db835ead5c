/* opt/outline.c: make each stage's block a function, which an engine can run as it does a method.
 *
 * Needs: to follow the passes that gain from seeing a stage among the values round it.
 * Gives: a FUNCTION_STAGE as each stage's callee, with a parameter for each value that it captures.
 *        Where a sample is not kept, a reduction's or a histogram's items are neutral. */
#include "opt/opt.h"
#include "simple/edit.h"
#include "support/diag.h"

typedef struct {
    Program *program;
    Inst *stage;
    ValueMap twins; /* in the function, of the values in and round the block */
} Outliner;

static void capture(Value **use, void *context)
{
    Outliner *o = context;
    Program *p = o->program;
    Value *v = *use;
    if (value_is_literal(v) || block_contains(o->stage->blocks[0], value_block(v)) ||
        value_map_get(&o->twins, v) != v)
        return;
    Value *param = ir_add_param(p, o->stage->callee->body, v->type);
    param->name = v->name;
    value_map_set(p, &o->twins, v, param);
    LIST_PUSH(p->arena, o->stage->args, v);
}

/* What changes nothing when it is taken into the sink. */
static Value *neutral_item(Program *p, const StageInfo *info, ValueType type)
{
    if (info->sink == SINK_HISTOGRAM)
        return type == TY_REAL ? ir_real(p, 0) : ir_int(p, -1);
    return ir_reduction_of_none(p, info->reduction, type);
}

/* The sink can then take every sample, with no test. */
static void neutralise_what_is_not_kept(Program *p, const Inst *stage)
{
    Block *block = stage->blocks[0];
    Value *keep = block->yields.items[0];
    const StageInfo *info = &stage->attr.stage;
    if (value_is_bool(keep, true) || info->sink == SINK_SEQUENCE)
        return;
    Builder b = ir_at_end(p, block, stage->at);
    const Values items = stage_items(stage);
    for (int k = 0; k < items.count; k++)
        items.items[k] =
            IR_OP(&b, OP_SELECT, keep, items.items[k], neutral_item(p, info, items.items[k]->type));
    if (info->sink == SINK_HISTOGRAM)
        block->yields.items[0] = ir_bool(p, true);
}

static void outline(Inst *stage, void *program)
{
    if (stage->op != OP_STAGE)
        return;
    Program *p = program;
    Block *block = stage->blocks[0];
    neutralise_what_is_not_kept(p, stage);

    stage->callee = ir_new_function(p, FUNCTION_STAGE, "stage", stage->at);
    stage->callee->stage = stage;
    Block *body = stage->callee->body;
    Outliner o = {.program = p, .stage = stage};
    FOR_EACH (index, block->params) {
        Value *param = ir_add_param(p, body, TY_INT);
        param->name = index->name;
        value_map_set(p, &o.twins, index, param);
    }
    ir_visit_uses_from(block, block->first, capture, &o);
    Builder b = ir_at_end(p, body, stage->at);
    FOR_EACH_INST (inst, block)
        ir_copy(&b, inst, &o.twins);
    FOR_EACH (yield, block->yields)
        ir_add_yield(p, body, value_map_get(&o.twins, yield));
    stage->blocks[0] = NULL;
}

static void explain(Inst *inst, void *program)
{
    static const char *const sinks[] = {[SINK_IMAGE] = "makes an image",
                                        [SINK_SEQUENCE] = "makes a sequence",
                                        [SINK_REDUCTION] = "is reduced as it goes",
                                        [SINK_HISTOGRAM] = "fills its bins as it goes"};
    Compiler *c = ((Program *)program)->compiler;
    if (inst->op == OP_STAGE && inst->attr.stage.sink == SINK_OUTPUTS)
        diag_remark(c, TOPIC_STAGES, inst->at,
                    "the strands update once, so they run as a stage, with no state");
    else if (inst->op == OP_STAGE)
        diag_remark(c, TOPIC_STAGES, inst->at, "`%s` is a stage, which %s",
                    source_excerpt(c, inst->at), sinks[inst->attr.stage.sink]);
    else if (inst->op == OP_BLUR || inst->op == OP_PREFILTER)
        diag_remark(c, TOPIC_STAGES, inst->at,
                    "`%s` is a filter, which goes along each axis in turn",
                    source_excerpt(c, inst->at));
}

void opt_outline_stages(Program *p)
{
    FOR_EACH (f, p->functions)
        block_walk(f->body, explain, p);
    block_walk(p->initialize->body, outline, p);
    if (p->strand.at_once)
        block_walk(p->strand.at_once->body, outline, p);
}
