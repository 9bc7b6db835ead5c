/* opt/dead.c: drop what nothing needs, across the whole program at once.
 * Everything is dead until an effect, an output or the runtime needs it, so a cycle that feeds only
 * itself (round a loop, or through a state variable from one update to the next) dies too. */
#include "opt/helpers.h"
#include "opt/opt.h"
#include "simple/edit.h"

/* A function that can run. */
typedef struct {
    Insts calls;  /* the live ones */
    bool *yields; /* of a helper: which are live */
} Reached;

typedef struct {
    Program *program;
    Arena *scratch;
    bool *values, *globals, *state; /* live, by id or index */
    int *positions;                 /* by id: value_position, without its search */
    Insts *stores;                  /* by the global's index */
    Insts spawns;
    Table insts;     /* the live ones that have no result to speak for them */
    Table functions; /* to their Reached */
    Values pending;
    LIST(Function *) unscanned;
} Liveness;

/* ---- Marking ---- */

static void need(Liveness *l, Value *v)
{
    if (l->values[v->id])
        return;
    l->values[v->id] = true;
    LIST_PUSH(l->scratch, l->pending, v);
}

static void need_all(Liveness *l, const Values *values)
{
    FOR_EACH (v, *values)
        need(l, v);
}

static Reached *reach(Liveness *l, Function *f)
{
    void **place = table_place(l->scratch, &l->functions, &f, sizeof(Function *));
    if (!*place) {
        Reached *reached = *place = NEW(l->scratch, Reached);
        reached->yields = NEW_ARRAY(l->scratch, bool, f->body->yields.count);
        LIST_PUSH(l->scratch, l->unscanned, f);
    }
    return *place;
}

static void need_yield(Liveness *l, Function *f, int k)
{
    reach(l, f)->yields[k] = true;
    need(l, f->body->yields.items[k]);
}

static void need_state(Liveness *l, int index)
{
    const Program *p = l->program;
    if (l->state[index])
        return;
    l->state[index] = true;
    Function *const makers[] = {p->strand.create, p->strand.start, p->strand.update,
                                p->strand.stabilize};
    for (size_t i = 0; i < sizeof makers / sizeof(Function *); i++)
        if (makers[i])
            need_yield(l, makers[i], index);
    FOR_EACH (spawn, l->spawns)
        need(l, inst_arg(spawn, index));
}

static void need_inst(Liveness *l, Inst *inst);

static void need_global(Liveness *l, const Global *global)
{
    if (l->globals[global->index])
        return;
    l->globals[global->index] = true;
    FOR_EACH (store, l->stores[global->index])
        need_inst(l, store);
}

static void need_call(Liveness *l, Inst *call)
{
    Reached *callee = reach(l, call->callee);
    LIST_PUSH(l->scratch, callee->calls, call);
    for (int k = 0; k < call->args.count; k++)
        if (l->values[call->callee->body->params.items[k]->id])
            need(l, inst_arg(call, k));
}

static void need_spawn(Liveness *l, Inst *spawn)
{
    LIST_PUSH(l->scratch, l->spawns, spawn);
    for (int k = 0; k < spawn->args.count; k++)
        if (l->state[k])
            need(l, inst_arg(spawn, k));
}

/* The runtime calls it, so its results, and a helper's parameters, must stay as they are. */
static void need_callback(Liveness *l, Function *f)
{
    for (int k = 0; k < f->body->yields.count; k++)
        need_yield(l, f, k);
    if (f->kind == FUNCTION_HELPER)
        need_all(l, &f->body->params);
}

/* Whether the stage's k-th item serves only its k-th result. */
static bool item_stands_alone(const Inst *stage, int k)
{
    const StageInfo *info = &stage->attr.stage;
    return info->sink == SINK_REDUCTION &&
           (k > 0 || (info->reduction != REDUCE_MIN && info->reduction != REDUCE_MAX));
}

static void need_stage(Liveness *l, const Inst *stage)
{
    const Values items = stage_items(stage);
    need(l, stage->blocks[0]->yields.items[0]);
    for (int k = 0; k < items.count; k++)
        if (!item_stands_alone(stage, k))
            need(l, items.items[k]);
    if (!item_stands_alone(stage, 0) || block_effect(stage->blocks[0]) == EFFECT)
        need(l, inst_result(stage));
}

static void need_operands(Liveness *l, Inst *inst)
{
    switch (inst->op) {
    case OP_LOOP:
        need(l, inst_arg(inst, 0));
        need(l, inst_arg(inst, 1));
        need(l, inst->blocks[0]->yields.items[0]);
        return;
    case OP_CALL: need_call(l, inst); return;
    case OP_SPAWN: need_spawn(l, inst); return;
    case OP_STAGE: need_stage(l, inst); break;
    case OP_GLOBAL: need_global(l, inst->attr.global); break;
    case OP_NEIGHBOUR:
        inst->attr.state->shared = true;
        need_state(l, inst->attr.state->index);
        break;
    default: break;
    }
    if (inst->callee)
        need_callback(l, inst->callee);
    need_all(l, &inst->args);
}

/* Most instructions have one result, and are live just when it is. */
static bool follows_its_result(const Inst *inst)
{
    return inst->results.count == 1 && !(prim_info[inst->op].flags & (NESTS | EFFECT));
}

static void need_inst(Liveness *l, Inst *inst)
{
    for (; inst; inst = inst->parent->owner) {
        if (!follows_its_result(inst)) {
            void **live = table_place(l->scratch, &l->insts, &inst, sizeof(Inst *));
            if (*live)
                return;
            *live = inst;
        }
        need_operands(l, inst);
    }
}

static void follow_result(Liveness *l, Inst *inst, int k)
{
    need_inst(l, inst);
    if (inst->op == OP_IF) {
        need(l, inst->blocks[0]->yields.items[k]);
        need(l, inst->blocks[1]->yields.items[k]);
    } else if (inst->op == OP_LOOP) {
        need(l, loop_initial(inst, k));
        need(l, loop_next(inst, k));
    } else if (inst->op == OP_CALL) {
        need_yield(l, inst->callee, k);
    } else if (inst->op == OP_STAGE) {
        need(l, stage_items(inst).items[k]);
    }
}

static void follow_param(Liveness *l, const Block *block, int k)
{
    if (block->owner) {
        if (block->owner->op == OP_LOOP && k >= LOOP_FIRST_CARRIED)
            need(l, block->owner->results.items[k - LOOP_FIRST_CARRIED]);
    } else if (block->function->kind == FUNCTION_HELPER) {
        const Reached *helper = reach(l, block->function);
        FOR_EACH (call, helper->calls)
            need(l, inst_arg(call, k));
    } else if (block->function->kind != FUNCTION_CREATE) {
        need_state(l, k);
    }
}

static void note_positions(Liveness *l, const Values *values)
{
    for (int k = 0; k < values->count; k++)
        l->positions[values->items[k]->id] = k;
}

static void scan_inst(Inst *inst, void *context)
{
    Liveness *l = context;
    note_positions(l, &inst->results);
    if (inst->op == OP_LOOP)
        note_positions(l, &inst->blocks[0]->params);
    if (inst->op == OP_STORE && !l->globals[inst->attr.global->index])
        LIST_PUSH(l->scratch, l->stores[inst->attr.global->index], inst);
    else if (!inst->blocks[0] && inst_effect(inst) == EFFECT)
        need_inst(l, inst);
}

static void need_what_the_runtime_uses(Liveness *l)
{
    Program *p = l->program;
    FOR_EACH (f, p->functions) {
        if (f->kind != FUNCTION_HELPER && f->kind != FUNCTION_REDUCER)
            reach(l, f);
        for (int k = p->strand.state.count; f->kind == FUNCTION_METHOD && k < f->body->yields.count;
             k++)
            need_yield(l, f, k);
    }
    FOR_EACH (global, p->globals)
        if (global->pinned)
            need_global(l, global);
    FOR_EACH (var, p->strand.state) {
        var->shared = false;
        if (var->output)
            need_state(l, var->index);
    }
    FOR_EACH (var, p->strand.position) {
        var->shared = true;
        need_state(l, var->index);
    }
}

static void mark(Liveness *l)
{
    need_what_the_runtime_uses(l);
    while (l->unscanned.count || l->pending.count) {
        /* Scanning comes first, as following a value takes its position. */
        if (l->unscanned.count) {
            Block *body = l->unscanned.items[--l->unscanned.count]->body;
            note_positions(l, &body->params);
            block_walk(body, scan_inst, l);
            continue;
        }
        Value *v = l->pending.items[--l->pending.count];
        if (v->kind == VALUE_RESULT)
            follow_result(l, v->def, l->positions[v->id]);
        else if (v->kind == VALUE_PARAM)
            follow_param(l, v->block, l->positions[v->id]);
    }
}

/* ---- Sweeping ---- */

/* Of the `count` values from `first` on, drop those for which `keep` is false. */
static void keep_only(Values *values, int first, const bool *keep, int count)
{
    int kept = first;
    for (int i = first; i < values->count; i++)
        if (i >= first + count || keep[i - first])
            values->items[kept++] = values->items[i];
    values->count = kept;
}

static const bool *which_are_live(const Liveness *l, const Values *values)
{
    bool *live = NEW_ARRAY(l->scratch, bool, values->count);
    for (int k = 0; k < values->count; k++)
        live[k] = l->values[values->items[k]->id];
    return live;
}

static const Reached *reached(const Liveness *l, const Function *f)
{
    return table_get(&l->functions, &f, sizeof(Function *));
}

static void sweep_results(const Liveness *l, Inst *inst)
{
    const int count = inst->results.count;
    const bool *live = which_are_live(l, &inst->results);
    keep_only(&inst->results, 0, live, count);
    if (inst->op == OP_IF) {
        keep_only(&inst->blocks[0]->yields, 0, live, count);
        keep_only(&inst->blocks[1]->yields, 0, live, count);
    } else if (inst->op == OP_STAGE) {
        keep_only(&inst->blocks[0]->yields, STAGE_FIRST_ITEM, live, count);
    } else {
        keep_only(&inst->args, LOOP_FIRST_INITIAL, live, count);
        keep_only(&inst->blocks[0]->params, LOOP_FIRST_CARRIED, live, count);
        keep_only(&inst->blocks[0]->yields, LOOP_FIRST_CARRIED, live, count);
    }
}

static void sweep_block(const Liveness *l, Block *block)
{
    FOR_EACH_INST (inst, block) {
        const bool live = follows_its_result(inst) ? l->values[inst_result(inst)->id]
                                                   : !!table_get(&l->insts, &inst, sizeof(Inst *));
        if (!live) {
            ir_remove(inst);
        } else if (inst->op == OP_SPAWN) {
            keep_only(&inst->args, 0, l->state, inst->args.count);
        } else if (inst->blocks[0]) {
            sweep_results(l, inst);
            for (int i = 0; i < 2 && inst->blocks[i]; i++)
                sweep_block(l, inst->blocks[i]);
        }
    }
}

static void sweep_helper_signature(const Liveness *l, Function *helper)
{
    const Reached *r = reached(l, helper);
    Values *params = &helper->body->params, *yields = &helper->body->yields;
    const bool *live_params = which_are_live(l, params);
    FOR_EACH (call, r->calls) {
        keep_only(&call->args, 0, live_params, params->count);
        keep_only(&call->results, 0, r->yields, yields->count);
    }
    keep_only(params, 0, live_params, params->count);
    keep_only(yields, 0, r->yields, yields->count);
}

static void sweep_function(const Liveness *l, Function *f)
{
    const int state_count = l->program->strand.state.count;
    sweep_block(l, f->body);
    if (f->kind == FUNCTION_HELPER)
        sweep_helper_signature(l, f);
    if (function_takes_state(f))
        keep_only(&f->body->params, 0, l->state, state_count);
    if (f->kind == FUNCTION_METHOD || f->kind == FUNCTION_STABILIZE || f->kind == FUNCTION_CREATE)
        keep_only(&f->body->yields, 0, l->state, state_count);
}

#define KEEP_IF(item, list, condition)         \
    do {                                       \
        int kept = 0;                          \
        FOR_EACH (item, list)                  \
            if (condition)                     \
                (list).items[kept++] = (item); \
        (list).count = kept;                   \
    } while (0)

static void sweep(const Liveness *l)
{
    Program *p = l->program;
    KEEP_IF(f, p->functions, reached(l, f));
    FOR_EACH (f, p->functions)
        sweep_function(l, f);
    KEEP_IF(global, p->globals, l->globals[global->index]);
    KEEP_IF(var, p->strand.state, l->state[var->index]);
    ir_number_slots(p);
    helpers_update_effects(p);
}

void opt_remove_dead(Program *p)
{
    Arena scratch = {0};
    Liveness l = {
        .program = p,
        .scratch = &scratch,
        .values = NEW_ARRAY(&scratch, bool, p->value_count),
        .globals = NEW_ARRAY(&scratch, bool, p->globals.count),
        .state = NEW_ARRAY(&scratch, bool, p->strand.state.count),
        .positions = NEW_ARRAY(&scratch, int, p->value_count),
        .stores = NEW_ARRAY(&scratch, Insts, p->globals.count),
    };
    mark(&l);
    sweep(&l);
    arena_free(&scratch);
}
