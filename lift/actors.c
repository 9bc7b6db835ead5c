/* lift/actors.c: staging between a strand's creation and its updates.
 *
 * State that never changes is known when the strand is made. If it is the same in every strand, it
 * need not be state. If not, what `update` computes from it alone may be worth making state too. */
#include "lift/hoist.h"
#include "lift/remarks.h"
#include "lift/site.h"
#include "lift/stages.h"

/* Costs, in additions. More state means more to load, to spill and to copy, so it has to pay. */
enum { COST_OF_DEAR_WORK = 8, COST_WORTH_KEEPING = 4 };

/* Each `new` gets its own copy of what is hoisted; past this many the program would swell. */
enum { MOST_SPAWNS = 8 };

typedef struct {
    Program *program;
    Insts spawns;
    bool in_helper;
} Births;

static void note_spawn(Inst *inst, void *context)
{
    Births *births = context;
    if (inst->op != OP_SPAWN)
        return;
    LIST_PUSH(births->program->arena, births->spawns, inst);
    births->in_helper |= inst->parent->function->kind == FUNCTION_HELPER;
}

static Births find_births(Program *p)
{
    Births births = {.program = p};
    FOR_EACH (f, p->functions)
        block_walk(f->body, note_spawn, &births);
    return births;
}

/* ---- State that is the same in every strand ---- */

static Global *fixed_global(const Value *v)
{
    return value_is(v, OP_GLOBAL) && !v->def->attr.global->changes ? v->def->attr.global : NULL;
}

static bool is_uniform(const Births *births, const StateVar *var, const Value *initial)
{
    const Global *global = fixed_global(initial);
    if (state_changes(births->program, var) || (!global && !value_is_constant(initial)))
        return false;
    FOR_EACH (spawn, births->spawns) {
        const Value *given = inst_arg(spawn, var->index);
        const Function *parent = spawn->parent->function;
        const bool inherited =
            function_takes_state(parent) && given == parent->body->params.items[var->index];
        if (!inherited && (global ? fixed_global(given) != global : given != initial))
            return false;
    }
    return true;
}

/* The variable stays, unchanged, in case it is an output or other strands read it. */
static void replace_state(Program *p, Function *f, const Values *initials)
{
    Value **params = f->body->params.items;
    for (int k = 0; k < initials->count; k++) {
        Value *initial = initials->items[k];
        if (initial)
            ir_replace(params[k], value_is_literal(initial)
                                      ? initial
                                      : read_on_entry(p, f, fixed_global(initial)));
    }
    ir_apply_replacements(f->body);
    for (int k = 0; k < initials->count; k++) {
        params[k]->replacement = NULL;
        if (initials->items[k] && f->kind != FUNCTION_REDUCER)
            f->body->yields.items[k] = params[k];
    }
}

bool hoist_uniform_state(Program *p)
{
    const Births births = find_births(p);
    Values initials = {0}; /* NULL for a variable that is not uniform */
    bool found = false;
    FOR_EACH (var, p->strand.state) {
        Value *initial = p->strand.create->body->yields.items[var->index];
        const bool uniform = is_uniform(&births, var, initial);
        LIST_PUSH(p->arena, initials, uniform ? initial : NULL);
        found |= uniform;
        if (uniform && !var->output && variable_name(p, var->name))
            diag_remark(p->compiler, TOPIC_HOISTED, var->at,
                        "`%s` is the same in every strand, and is kept once for all", var->name);
    }
    if (found)
        FOR_EACH (f, p->functions)
            if (function_takes_state(f))
                replace_state(p, f, &initials);
    return found;
}

/* ---- Values that are the same in each of a strand's updates ---- */

typedef struct {
    Program *program;
    Insts work; /* in order: the instructions of `update` with a result that is per actor */
    bool *used; /* by id: code of a later stage uses it */
    int *cost;  /* by id: of computing it again from the state, up to COST_WORTH_KEEPING */
    Values kept;
} Keeper;

static bool is_per_actor(const Value *v)
{
    return v->stage == STAGE_PER_ACTOR;
}

static void note_uses(Keeper *k, const Values *uses)
{
    FOR_EACH (v, *uses)
        k->used[v->id] = true;
}

static void survey(Keeper *k, Block *block)
{
    FOR_EACH_INST (inst, block) {
        if (inst->op != OP_IF && inst->results.count > 0 && is_per_actor(inst_result(inst))) {
            LIST_PUSH(k->program->arena, k->work, inst);
            continue;
        }
        note_uses(k, &inst->args);
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            survey(k, inst->blocks[i]);
        if (inst->op == OP_IF)
            LIST_PUSH(k->program->arena, k->work, inst);
    }
    const bool is_arm = block->owner && block->owner->op == OP_IF;
    for (int i = 0; i < block->yields.count; i++)
        if (!is_arm || !is_per_actor(block->owner->results.items[i]))
            k->used[block->yields.items[i]->id] = true;
}

static int cost_of(const Keeper *k, const Inst *inst, int result)
{
    int cost = prim_info[inst->op].flags & COSTLY || inst->op == OP_LOOP ? COST_OF_DEAR_WORK : 1;
    FOR_EACH (arg, inst->args)
        cost += k->cost[arg->id];
    for (int arm = 0; arm < 2 && inst->op == OP_IF; arm++)
        cost += k->cost[inst->blocks[arm]->yields.items[result]->id];
    return cost < COST_WORTH_KEEPING ? cost : COST_WORTH_KEEPING;
}

static void choose(Keeper *k)
{
    FOR_EACH (inst, k->work)
        for (int i = 0; i < inst->results.count; i++) {
            Value *v = inst->results.items[i];
            if (!is_per_actor(v))
                continue;
            const int cost = cost_of(k, inst, i);
            if (cost == COST_WORTH_KEEPING && k->used[v->id] && v->type <= TY_REAL)
                LIST_PUSH(k->program->arena, k->kept, v);
            else
                k->cost[v->id] = cost;
        }
}

/* Computes the kept values where a strand is made, and adds them to the state that it is given. */
static void compute_at_birth(Keeper *k, Builder builder, Values *state)
{
    Program *p = k->program;
    Site site = {.builder = builder};
    for (int i = 0; i < state->count; i++)
        site_bind(&site, p->strand.update->body->params.items[i], state->items[i]);
    FOR_EACH (inst, k->work) {
        if (inst->op != OP_IF)
            site_copy(&site, inst);
        for (int i = 0; i < inst->results.count && inst->op == OP_IF; i++)
            if (is_per_actor(inst->results.items[i]))
                site_copy_merge(&site, inst, i);
    }
    FOR_EACH (v, k->kept)
        LIST_PUSH(p->arena, *state, site_value(&site, v));
}

/* Gives a function the last state variable, which it passes on unchanged. */
static Value *add_last_variable(Program *p, Function *f)
{
    const int index = p->strand.state.count - 1;
    Value *param = ir_add_param(p, f->body, p->strand.state.items[index]->type);
    param->name = p->strand.state.items[index]->name;
    param->stage = STAGE_PER_ACTOR;
    if (f->kind == FUNCTION_REDUCER)
        return param;
    Values *yields = &f->body->yields;
    ir_add_yield(p, f->body, param);
    for (int i = yields->count - 1; i > index; i--)
        yields->items[i] = yields->items[i - 1];
    yields->items[index] = param;
    return param;
}

static void keep(Program *p, Value *v)
{
    const char *name = arena_format(p->arena, "kept %s", v->name ? v->name : "value");
    ir_new_state(p, v->type, name, v->def->at);
    FOR_EACH (f, p->functions) {
        Value *param = function_takes_state(f) ? add_last_variable(p, f) : NULL;
        if (f == p->strand.update)
            ir_replace(v, param);
    }
}

static bool updates_only_once(const Program *p)
{
    Value *const *stops = p->strand.update->body->yields.items + p->strand.state.count;
    return value_is_bool(stops[0], true) || value_is_bool(stops[1], true);
}

void hoist_to_state(Program *p)
{
    const Births births = find_births(p);
    if (updates_only_once(p) || births.in_helper || births.spawns.count > MOST_SPAWNS)
        return;
    stages_of_function(p, p->strand.update);
    Keeper k = {.program = p,
                .used = NEW_ARRAY(p->arena, bool, (size_t)p->value_count),
                .cost = NEW_ARRAY(p->arena, int, (size_t)p->value_count)};
    survey(&k, p->strand.update->body);
    choose(&k);
    if (k.kept.count == 0)
        return;
    compute_at_birth(&k, ir_at_end(p, p->strand.create->body, p->strand.create->at),
                     &p->strand.create->body->yields);
    FOR_EACH (spawn, births.spawns)
        compute_at_birth(&k, ir_before(p, spawn), &spawn->args);
    FOR_EACH (v, k.kept) {
        remark_moved(p, v, true, "once for each strand, and kept in its state");
        keep(p, v);
    }
    ir_apply_replacements(p->strand.update->body);
}
