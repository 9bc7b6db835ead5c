#include "lift/stages.h"

typedef struct {
    const Program *program;
    const Function *function;
    Stage effects; /* the earliest stage at which the next effect can happen */
} Analysis;

Stage stage_join(Stage a, Stage b)
{
    const Stage earlier = a < b ? a : b;
    const Stage later = a < b ? b : a;
    return earlier == STAGE_PER_STEP && later == STAGE_PER_ACTOR ? STAGE_PER_UPDATE : later;
}

bool needs_guard(const Inst *inst)
{
    switch (inst->op) {
    case OP_APPEND: return !value_is_literal(inst_arg(inst, 0));
    case OP_LOOP:
    case OP_CALL:
    case OP_PROBE:
    case OP_VOXEL:
    case OP_COMPONENT:
    case OP_BLOCK_MAP: return true;
    default: return op_is(inst->op, ALLOCATION);
    }
}

static Stage stage_of_all(const Values *values)
{
    Stage stage = STAGE_STATIC;
    FOR_EACH (v, *values)
        stage = stage_join(stage, v->stage);
    return stage;
}

static void set_all(const Values *values, Stage stage)
{
    FOR_EACH (v, *values)
        v->stage = stage;
}

/* Whether it must keep its place among the effects. Writing a global's one value need not. */
static bool is_ordered(const Inst *inst)
{
    switch (inst->op) {
    case OP_IF:
    case OP_LOOP:
    case OP_PROBE: return false;
    case OP_STORE: return inst->attr.global->changes || inst->attr.global->input;
    default: return inst_effect(inst) != PURE;
    }
}

/* The stage of an instruction, leaving out its blocks and the tests around it. */
static Stage own_stage(const Analysis *a, const Inst *inst)
{
    Stage stage = stage_of_all(&inst->args);
    if (inst_makes_image(inst) || inst->op == OP_STAGE || inst->op == OP_LOAD_SEQUENCE)
        stage = stage_join(stage, STAGE_AFTER_LOAD);
    if (is_ordered(inst))
        return stage_join(stage, a->effects);
    return inst->op == OP_GLOBAL ? inst->attr.global->stage : stage;
}

/* The stage of all that a block takes from outside. Its own values are cleared as they are met, so
 * they add nothing, and a loop needs no fixed point. */
static Stage stage_taken_in(const Analysis *a, const Block *block)
{
    Stage stage = STAGE_STATIC;
    set_all(&block->params, STAGE_STATIC);
    for (const Inst *inst = block->first; inst; inst = inst->next) {
        stage = stage_join(stage, own_stage(a, inst));
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            stage = stage_join(stage, stage_taken_in(a, inst->blocks[i]));
        set_all(&inst->results, STAGE_STATIC);
    }
    return stage_join(stage, stage_of_all(&block->yields));
}

static Stage under_guard(const Analysis *a, Stage stage, Stage guard)
{
    stage = stage_join(stage, guard);
    /* Only `update` runs in every step, so only its dear work is worth doing in every step. */
    return stage == STAGE_PER_STEP && a->function != a->program->strand.update ? STAGE_PER_UPDATE
                                                                               : stage;
}

static Stage analyse_inst(const Analysis *a, const Inst *inst, Stage guard);

static Stage analyse_block(const Analysis *a, const Block *block, Stage guard)
{
    Stage stage = STAGE_STATIC;
    for (const Inst *inst = block->first; inst; inst = inst->next)
        stage = stage_join(stage, analyse_inst(a, inst, guard));
    return stage_join(stage, stage_of_all(&block->yields));
}

/* Global code moves an `if` whole. Strand code moves each result that it can, as a `select`. */
static Stage analyse_if(const Analysis *a, const Inst *inst, Stage guard)
{
    const Stage test = inst_arg(inst, 0)->stage;
    Stage whole = test;
    for (int arm = 0; arm < 2; arm++)
        whole = stage_join(whole, analyse_block(a, inst->blocks[arm], stage_join(guard, test)));
    for (int k = 0; k < inst->results.count; k++) {
        const Stage yields = stage_join(inst->blocks[0]->yields.items[k]->stage,
                                        inst->blocks[1]->yields.items[k]->stage);
        inst->results.items[k]->stage =
            a->function->kind == FUNCTION_GLOBAL ? whole : stage_join(test, yields);
    }
    return whole;
}

static Stage analyse_inst(const Analysis *a, const Inst *inst, Stage guard)
{
    if (inst->op == OP_IF)
        return analyse_if(a, inst, guard);
    Stage stage = own_stage(a, inst);
    if (inst->blocks[0])
        stage = stage_join(stage, stage_taken_in(a, inst->blocks[0]));
    if (needs_guard(inst))
        stage = under_guard(a, stage, guard);
    if (inst->blocks[0]) {
        if (inst->results.count == 0) /* it has nothing to hoist, so it stays among the effects */
            stage = stage_join(stage, a->effects);
        const Stage bounds = stage_join(inst_arg(inst, 0)->stage, inst_arg(inst, 1)->stage);
        set_all(&inst->blocks[0]->params, stage);
        analyse_block(a, inst->blocks[0], stage_join(guard, bounds));
    }
    if (inst->op == OP_STORE && !is_ordered(inst))
        inst->attr.global->stage = stage;
    set_all(&inst->results, stage);
    return stage;
}

void stages_of_globals(Program *p, StageVisitor *visit, void *context)
{
    FOR_EACH (global, p->globals) {
        const bool from_file = global->type == TY_IMAGE || type_is_sequence(global->type);
        global->stage = from_file ? STAGE_AFTER_LOAD : STAGE_BEFORE_LOAD;
        if (global->changes)
            global->stage = STAGE_PER_STEP;
    }
    Analysis a = {.program = p, .function = p->initialize, .effects = STAGE_BEFORE_LOAD};
    FOR_EACH_INST (inst, p->initialize->body) {
        const Stage stage = analyse_inst(&a, inst, STAGE_STATIC);
        if (inst->op == OP_STORE ? is_ordered(inst) : inst_effect(inst) != PURE)
            a.effects = stage_join(a.effects, stage);
        if (visit)
            visit(inst, stage, context);
    }
}

void stages_of_function(Program *p, Function *f)
{
    if (f->kind == FUNCTION_CREATE)
        set_all(&f->body->params, STAGE_PER_ACTOR);
    else if (function_takes_state(f))
        FOR_EACH (var, p->strand.state)
            f->body->params.items[var->index]->stage =
                state_changes(p, var) ? STAGE_PER_UPDATE : STAGE_PER_ACTOR;
    /* The other functions may never run, which is a guard that no earlier stage can test. */
    const bool always_runs = f == p->strand.create || f == p->strand.start || f == p->strand.update;
    Analysis a = {.program = p, .function = f, .effects = STAGE_PER_UPDATE};
    analyse_block(&a, f->body, always_runs ? STAGE_STATIC : STAGE_PER_UPDATE);
}
