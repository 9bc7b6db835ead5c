#include "simple/ir.h"

#include <float.h>

const PrimInfo prim_info[] = {
#define PRIM(id, ...) [OP_##id] = {.name = __VA_ARGS__},
#include "simple/prims.def"
#undef PRIM
};

Block *value_block(const Value *v)
{
    return v->kind == VALUE_RESULT ? v->def->parent : v->block;
}

int value_position(const Value *v)
{
    const Values *siblings = v->kind == VALUE_RESULT ? &v->def->results : &v->block->params;
    int position = 0;
    while (siblings->items[position] != v)
        position++;
    return position;
}

bool block_contains(const Block *outer, const Block *inner)
{
    while (inner && inner != outer)
        inner = inner->owner ? inner->owner->parent : NULL;
    return inner != NULL;
}

static PrimFlags worse(PrimFlags a, PrimFlags b)
{
    return a > b ? a : b;
}

PrimFlags inst_effect(const Inst *inst)
{
    switch (inst->op) {
    case OP_IF: return worse(block_effect(inst->blocks[0]), block_effect(inst->blocks[1]));
    case OP_LOOP: return block_effect(inst->blocks[0]);
    case OP_STAGE: return worse(READS, block_effect(stage_body(inst)));
    case OP_CALL: return inst->callee->effect;
    case OP_PROBE: return inst->attr.probe.interior ? READS : PURE;
    case OP_GLOBAL:
        return inst->attr.global->changes && inst->parent->function->kind == FUNCTION_GLOBAL ? READS
                                                                                             : PURE;
    default: return prim_info[inst->op].flags & (READS | EFFECT);
    }
}

PrimFlags block_effect(const Block *block)
{
    PrimFlags effect = PURE;
    for (const Inst *inst = block->first; inst && effect != EFFECT; inst = inst->next)
        effect = worse(effect, inst_effect(inst));
    return effect;
}

void block_walk(Block *block, InstVisitor *visit, void *context)
{
    FOR_EACH_INST (inst, block) {
        visit(inst, context);
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            block_walk(inst->blocks[i], visit, context);
    }
}

/* `seen` keeps a helper that is called many times from being searched more than once. */
static bool search(const Block *block, Op op, Arena *scratch, Table *seen)
{
    for (const Inst *inst = block->first; inst; inst = inst->next) {
        if (inst->op == op)
            return true;
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            if (search(inst->blocks[i], op, scratch, seen))
                return true;
        if (inst->op != OP_CALL)
            continue;
        void **visited = table_place(scratch, seen, &inst->callee, sizeof(Function *));
        if (*visited)
            continue;
        *visited = inst->callee;
        if (search(inst->callee->body, op, scratch, seen))
            return true;
    }
    return false;
}

bool block_uses(const Block *block, Op op)
{
    Arena scratch = {0};
    Table seen = {0};
    const bool found = search(block, op, &scratch, &seen);
    arena_free(&scratch);
    return found;
}

bool block_allocates(const Block *block)
{
    return block_uses(block, OP_SPHERE) || block_uses(block, OP_APPEND) ||
           block_uses(block, OP_CONCAT) || block_uses(block, OP_REPLACE);
}

bool inst_makes_image(const Inst *inst)
{
    return inst->op == OP_LOAD_IMAGE || inst->op == OP_GRID || inst->op == OP_BLUR ||
           inst->op == OP_PREFILTER ||
           (inst->op == OP_STAGE && inst->attr.stage.sink == SINK_IMAGE);
}

bool image_is_computed(const Value *v)
{
    if (value_is(v, OP_LOOP))
        return image_is_computed(loop_next(v->def, value_position(v)));
    return v->kind == VALUE_RESULT && inst_makes_image(v->def) && v->def->op != OP_LOAD_IMAGE;
}

Value *image_with_same_grid(Value *v)
{
    while (v->kind == VALUE_RESULT && inst_makes_image(v->def) && v->def->op != OP_LOAD_IMAGE &&
           v->def->op != OP_GRID)
        v = inst_arg(v->def, v->def->op == OP_STAGE ? STAGE_TARGET : 0);
    return v;
}

bool block_is_global(const Block *block)
{
    while (block->owner && block->owner->op != OP_STAGE)
        block = block->owner->parent;
    return !block->owner && block->function->kind == FUNCTION_GLOBAL;
}

bool function_takes_state(const Function *f)
{
    return f->kind == FUNCTION_METHOD || f->kind == FUNCTION_STABILIZE ||
           f->kind == FUNCTION_REDUCER;
}

bool function_runs_on_host(const Program *p, const Function *f)
{
    return f->kind == FUNCTION_GLOBAL || p->compiler->settings.target != TARGET_OPENCL;
}

static bool method_changes(const Function *method, int index)
{
    return method && method->body->yields.items[index] != method->body->params.items[index];
}

bool state_changes(const Program *p, const StateVar *var)
{
    return method_changes(p->strand.start, var->index) ||
           method_changes(p->strand.update, var->index) ||
           method_changes(p->strand.stabilize, var->index);
}

bool state_in_place(const Program *p, const Value *v)
{
    return v->kind == VALUE_PARAM &&
           v->block == (p->strand.update ? p->strand.update->body : NULL) &&
           p->strand.state.items[value_position(v)]->in_place;
}

const char *which_copies(const Program *p, Span at)
{
    return table_get(&p->repeated, &at, sizeof at) ? " (in at least one copy of this code)" : "";
}

int64_t largest_int(const Program *p)
{
    return p->compiler->settings.long_int ? INT64_MAX : INT32_MAX;
}

double real_epsilon(const Program *p)
{
    return p->compiler->settings.use_double ? DBL_EPSILON : FLT_EPSILON;
}
