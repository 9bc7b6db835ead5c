#include "codegen/varying.h"

#include "codegen/patches.h"
#include "simple/build.h"

static bool any_varies(const Values *values)
{
    FOR_EACH (v, *values) {
        if (v->varying)
            return true;
    }
    return false;
}

/* Returns whether this is news. An image never varies: see simple/ir.h. */
static bool mark(Value *v, bool varying)
{
    const bool news = varying && !v->varying && v->type != TY_IMAGE;
    v->varying |= news;
    return news;
}

bool loop_diverges(const Inst *loop)
{
    return inst_arg(loop, 0)->varying || inst_arg(loop, 1)->varying ||
           loop->blocks[0]->yields.items[0]->varying;
}

static bool mark_merges(Inst *branch)
{
    bool news = false;
    for (int k = 0; k < branch->results.count; k++)
        news |= mark(branch->results.items[k], inst_arg(branch, 0)->varying ||
                                                   branch->blocks[0]->yields.items[k]->varying ||
                                                   branch->blocks[1]->yields.items[k]->varying);
    return news;
}

static bool mark_carried(Inst *loop)
{
    const Block *body = loop->blocks[0];
    bool news = mark(body->params.items[0], inst_arg(loop, 0)->varying);
    for (int k = 0; k < loop->results.count; k++) {
        const bool varying = loop_diverges(loop) ||
                             inst_arg(loop, LOOP_FIRST_INITIAL + k)->varying ||
                             body->yields.items[LOOP_FIRST_CARRIED + k]->varying;
        news |= mark(body->params.items[LOOP_FIRST_CARRIED + k], varying);
        news |= mark(loop->results.items[k], varying);
    }
    return news;
}

static bool results_vary(const Inst *inst)
{
    switch (inst->op) {
    case OP_LEAP:
    case OP_IN_PLACE: return false;
    case OP_CALL:
    case OP_SPHERE:
    case OP_NEIGHBOUR:
    case OP_CORNERS:
    case OP_PROBE_ANY: return true;
    default: return any_varies(&inst->args);
    }
}

static bool mark_block(Block *block)
{
    bool news = false;
    FOR_EACH_INST (inst, block) {
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            news |= mark_block(inst->blocks[i]);
        if (inst->op == OP_IF) {
            news |= mark_merges(inst);
        } else if (inst->op == OP_LOOP) {
            news |= mark_carried(inst);
        } else {
            const bool varying = results_vary(inst);
            FOR_EACH (result, inst->results)
                news |= mark(result, varying);
        }
    }
    return news;
}

static void clear(const Values *values)
{
    FOR_EACH (v, *values)
        v->varying = false;
}

static void clear_inst(Inst *inst, void *context)
{
    (void)context;
    clear(&inst->results);
    if (inst->op == OP_LOOP)
        clear(&inst->blocks[0]->params);
}

bool stage_goes_by_rows(const Function *f)
{
    FOR_EACH_INST (inst, f->body)
        if (inst->op == OP_VOXEL_PATCH && patch_has_margins(inst))
            return true;
    return false;
}

void mark_varying(Function *f, bool packets)
{
    clear(&f->body->params);
    block_walk(f->body, clear_inst, NULL);
    if (!packets)
        return;
    const int varying = f->kind != FUNCTION_STAGE ? f->body->params.count
                        : stage_goes_by_rows(f)   ? 1
                                                  : 2;
    for (int k = 0; k < varying; k++)
        mark(f->body->params.items[k], true);
    while (mark_block(f->body)) {
    }
}
