/* opt/chain.c: compute an image's samples where they are read, if each is read once, in its place.
 *
 * Needs: opt_simplify, which makes the sizes of one grid the same values.
 * Gives: the code of a `sample` inside the one later stage that reads its image, where that stage
 *        has the same grid and reads only the sample that it is at. opt_remove_dead drops the
 * first. Why:   the image would be written to memory and read back, which takes longer than most of
 * what is done to a sample. A stencil's input is not chained, as each sample would be redone. */
#include "opt/opt.h"
#include "simple/edit.h"
#include "support/diag.h"

typedef struct {
    Program *program;
    const Inst *producer;
    Inst *consumer;
    Insts reads;
    int uses;
} Chain;

static Inst *stage_around(const Inst *inst)
{
    Inst *owner = inst->parent->owner;
    while (owner && owner->op != OP_STAGE)
        owner = owner->parent->owner;
    return owner;
}

static bool reads_in_place(const Inst *read, const Inst *producer, const Inst *stage)
{
    for (int axis = 0; axis < MAX_DIM; axis++)
        if (inst_arg(stage, axis) != inst_arg(producer, axis) ||
            (axis < read->attr.probe.dim &&
             inst_arg(read, 1 + axis) != stage->blocks[0]->params.items[axis]))
            return false;
    return true;
}

/* A stage in a later loop would do the work again in each turn. */
static void find_read(Inst *inst, void *context)
{
    Chain *chain = context;
    if (inst->op != OP_VOXEL || inst_arg(inst, 0) != inst_result(chain->producer))
        return;
    Inst *stage = stage_around(inst);
    if (!stage || stage->parent != chain->producer->parent ||
        (chain->consumer && stage != chain->consumer) ||
        !reads_in_place(inst, chain->producer, stage))
        return;
    chain->consumer = stage;
    LIST_PUSH(chain->program->arena, chain->reads, inst);
}

static void count_use(Value **use, void *context)
{
    Chain *chain = context;
    chain->uses += *use == inst_result(chain->producer);
}

static void move_into_consumer(const Chain *chain)
{
    Program *p = chain->program;
    const Block *from = chain->producer->blocks[0];
    Block *to = chain->consumer->blocks[0];
    ValueMap map = {0};
    for (int axis = 0; axis < MAX_DIM; axis++)
        value_map_set(p, &map, from->params.items[axis], to->params.items[axis]);
    Builder b = {p, to, to->first, chain->producer->at};
    FOR_EACH_INST (inst, from)
        ir_copy(&b, inst, &map);
    const Values items = stage_items(chain->producer);
    FOR_EACH (read, chain->reads) {
        ir_replace(inst_result(read),
                   value_map_get(&map, items.items[read->attr.probe.leaf.component]));
        ir_remove(read);
    }
    ir_apply_replacements(to);
}

/* A check in the first stage must fail before anything that follows it happens. */
static void chain_stage(Inst *stage, void *program)
{
    Program *p = program;
    if (stage->op != OP_STAGE || stage->attr.stage.sink != SINK_IMAGE ||
        inst_effect(stage) == EFFECT)
        return;
    Chain chain = {.program = p, .producer = stage};
    ir_visit_uses_from(stage->parent, stage->next, count_use, &chain);
    block_walk(stage->parent, find_read, &chain);
    if (chain.uses == 0 || chain.uses != chain.reads.count)
        return;
    move_into_consumer(&chain);
    diag_remark(p->compiler, TOPIC_STAGES, stage->at,
                "`%s` makes no image: its samples are computed in the stage on %s",
                source_excerpt(p->compiler, stage->at),
                source_line_name(p->compiler, chain.consumer->at, stage->at));
}

void opt_chain_stages(Program *p)
{
    block_walk(p->initialize->body, chain_stage, p);
}
