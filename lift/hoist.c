/* lift/hoist.c: loop-invariant code motion, with the grid of strands as the loop.
 *
 * Each instruction of strand code whose stage is a global one is copied to `initialize` or to
 * `refresh`, and removed. Where code that stays uses its result, it reads a global. A helper cannot
 * read globals, so it gains a parameter, and each of its calls an operand. */
#include "lift/hoist.h"

#include "lift/lift.h"
#include "lift/remarks.h"
#include "lift/site.h"
#include "lift/stages.h"

/* From this many items on, looking one up in memory beats choosing among them all. */
enum { SMALLEST_TABLE = 12 };

typedef struct {
    Insts calls;
    bool runs_in_global_code; /* perhaps before the globals that it would gain are set */
} Callers;

typedef struct {
    Program *program;
    Function *function;
    Site initialize, refresh;
    Table callers; /* by helper */
    Table reads;   /* from a function and a global to the value that has it there */
    Table sources; /* from the id of a helper's parameter to the global that it always has */
} Hoister;

static Site *site_for(Hoister *h, Stage stage)
{
    Program *p = h->program;
    if (stage != STAGE_PER_STEP)
        return &h->initialize;
    if (!p->refresh)
        p->refresh = ir_new_function(p, FUNCTION_GLOBAL, "refresh", p->strand.update->at);
    if (!h->refresh.earlier)
        site_open(&h->refresh, p, p->refresh, &h->initialize);
    return &h->refresh;
}

static const char *when(Stage stage)
{
    return stage == STAGE_PER_STEP ? "once in each step, for all strands"
                                   : "once, at start-up, for all strands";
}

static Callers *callers_of(Hoister *h, const Function *helper)
{
    void **place = table_place(h->program->arena, &h->callers, &helper, sizeof(Function *));
    if (!*place)
        *place = NEW(h->program->arena, Callers);
    return *place;
}

static void note_call(Inst *inst, void *context)
{
    Hoister *h = context;
    if (inst->op == OP_CALL)
        LIST_PUSH(h->program->arena, callers_of(h, inst->callee)->calls, inst);
}

static void note_global_call(Inst *inst, void *context)
{
    if (inst->callee)
        callers_of(context, inst->callee)->runs_in_global_code = true;
}

/* ---- Getting a global's value to where it is used ---- */

static Value **place_of_read(Hoister *h, const Function *f, const Global *global)
{
    const void *key[] = {f, global};
    return (Value **)table_place(h->program->arena, &h->reads, key, sizeof key);
}

static void give_source(Hoister *h, Value *param, Global *global)
{
    *value_place(h->program->arena, &h->sources, param) = global;
    *place_of_read(h, param->block->function, global) = param;
    param->stage = global->stage;
    Site *site = site_for(h, global->stage);
    site_bind(site, param, site_read(site, global));
}

static Value *read_in(Hoister *h, Function *f, Global *global)
{
    Program *p = h->program;
    Value **read = place_of_read(h, f, global);
    if (*read)
        return *read;
    if (f->kind != FUNCTION_HELPER)
        return *read = read_on_entry(p, f, global);
    give_source(h, ir_add_param(p, f->body, global->type), global);
    (*read)->name = global->name;
    FOR_EACH (call, callers_of(h, f)->calls)
        LIST_PUSH(p->arena, call->args, read_in(h, call->parent->function, global));
    return *read;
}

static bool has_moved(const Value *v)
{
    return v->kind == VALUE_RESULT && v->def->op != OP_GLOBAL && stage_is_global(v->stage);
}

/* For a use by code that stays. */
static void redirect(Hoister *h, Value **use)
{
    Value *v = *use;
    if (!has_moved(v))
        return;
    Site *site = site_for(h, v->stage);
    Value *copy = site_value(site, v);
    *use = value_is_literal(copy) ? copy : read_in(h, h->function, site_global(site, copy));
    if (!value_is_literal(copy))
        remark_moved(h->program, v, true, when(v->stage));
}

/* ---- Moving instructions ---- */

static void move(Hoister *h, Inst *inst)
{
    const Stage stage = inst_result(inst)->stage;
    site_copy(site_for(h, stage), inst);
    note_global_call(inst, h);
    if (inst->blocks[0])
        block_walk(inst->blocks[0], note_global_call, h);
    FOR_EACH (result, inst->results)
        remark_moved(h->program, result, false, when(stage));
    ir_remove(inst);
}

/* Turns a choice among many invariant values into a look-up in a hoisted sequence. */
static void tabulate(Hoister *h, Inst *pick)
{
    Program *p = h->program;
    const int count = pick->args.count - 1;
    Stage stage = STAGE_STATIC;
    for (int i = 1; i <= count; i++)
        stage = stage_join(stage, inst_arg(pick, i)->stage);
    const ValueType type = inst_result(pick)->type;
    if (count < SMALLEST_TABLE || type > TY_STRING || !stage_is_global(stage))
        return;

    Builder b = ir_before(p, pick);
    Value *table = ir_apply(&b, OP_APPEND, pick->args.count, pick->args.items);
    table->def->args.items[0] = ir_zero(p, type_of_sequence(type));
    table->type = type_of_sequence(type);
    table->stage = stage;
    move(h, table->def);

    /* Out of range, a `pick` gives its first item, where `item` would give zero. */
    Value *index = inst_arg(pick, 0);
    Value *zero = ir_int(p, 0);
    Value *below_count = IR_OP(&b, OP_LESS, index, ir_int(p, count));
    Value *natural = IR_OP(&b, OP_MAX, index, zero);
    index = IR_OP(&b, OP_SELECT, below_count, natural, zero);
    index->stage = STAGE_PER_UPDATE;
    pick->op = OP_ITEM;
    pick->args.items[0] = table;
    pick->args.items[1] = index;
    pick->args.count = 2;
}

static void hoist_block(Hoister *h, Block *block);

static void hoist_merges(Hoister *h, Inst *branch)
{
    for (int k = 0; k < branch->results.count; k++) {
        Value *result = branch->results.items[k];
        if (has_moved(result)) {
            site_copy_merge(site_for(h, result->stage), branch, k);
            remark_moved(h->program, result, false, when(result->stage));
        }
        for (int arm = 0; arm < 2; arm++) {
            Value **yield = &branch->blocks[arm]->yields.items[k];
            if (has_moved(result))
                *yield = ir_undefined(h->program, result->type);
            else
                redirect(h, yield);
        }
    }
}

static void redirect_all(Hoister *h, Values *uses)
{
    for (int i = 0; i < uses->count; i++)
        redirect(h, &uses->items[i]);
}

static void hoist_block(Hoister *h, Block *block)
{
    FOR_EACH_INST (inst, block) {
        if (inst->op != OP_IF && inst->results.count > 0 && has_moved(inst_result(inst))) {
            move(h, inst);
            continue;
        }
        if (inst->op == OP_PICK)
            tabulate(h, inst);
        redirect_all(h, &inst->args);
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            hoist_block(h, inst->blocks[i]);
        if (inst->op == OP_IF)
            hoist_merges(h, inst);
    }
    if (!block->owner || block->owner->op != OP_IF)
        redirect_all(h, &block->yields);
}

static void hoist_function(Hoister *h, Function *f)
{
    h->function = f;
    stages_of_function(h->program, f);
    hoist_block(h, f->body);
    block_walk(f->body, note_call, h);
}

/* ---- Helpers ---- */

static Global *source_of(const Hoister *h, const Value *v)
{
    return value_is(v, OP_GLOBAL) ? v->def->attr.global : value_entry(&h->sources, v);
}

/* A parameter is as early as a global or a literal if every call passes that same one. */
static void stage_parameter(Hoister *h, const Callers *callers, Value *param, int k)
{
    Value *first = inst_arg(callers->calls.items[0], k);
    Global *global = source_of(h, first);
    param->stage = STAGE_PER_UPDATE;
    FOR_EACH (call, callers->calls)
        if (global ? source_of(h, inst_arg(call, k)) != global : inst_arg(call, k) != first)
            return;
    if (global) {
        give_source(h, param, global);
    } else if (value_is_literal(first)) {
        param->stage = STAGE_STATIC;
        site_bind(&h->initialize, param, first);
    }
}

static void hoist_helper(Hoister *h, Function *helper)
{
    const Callers *callers = callers_of(h, helper);
    if (callers->runs_in_global_code || callers->calls.count == 0) {
        block_walk(helper->body, note_global_call, h);
        return;
    }
    for (int k = 0; k < helper->body->params.count; k++)
        stage_parameter(h, callers, helper->body->params.items[k], k);
    hoist_function(h, helper);
}

/* Global code may now call any helper, and a helper must come before its callers. */
static void put_helpers_first(Program *p)
{
    Function **functions =
        arena_copy(p->arena, p->functions.items, (size_t)p->functions.count, sizeof(Function *));
    int placed = 0;
    for (int helpers = 1; helpers >= 0; helpers--)
        for (int i = 0; i < p->functions.count; i++)
            if ((functions[i]->kind == FUNCTION_HELPER) == helpers)
                p->functions.items[placed++] = functions[i];
}

void hoist_to_globals(Program *p)
{
    Hoister h = {.program = p};
    put_helpers_first(p);
    stages_of_globals(p, NULL, NULL);
    site_open(&h.initialize, p, p->initialize, NULL);
    FOR_EACH (f, p->functions) {
        if (f->kind == FUNCTION_GLOBAL)
            block_walk(f->body, note_global_call, &h);
        else if (f->kind != FUNCTION_HELPER)
            hoist_function(&h, f);
    }
    for (int i = p->functions.count - 1; i >= 0; i--)
        if (p->functions.items[i]->kind == FUNCTION_HELPER)
            hoist_helper(&h, p->functions.items[i]);
}

void lift_hoist(Program *p)
{
    if (p->strand.update) {
        hoist_to_globals(p);
        if (hoist_uniform_state(p))
            hoist_to_globals(p);
        hoist_to_state(p);
    }
    hoist_from_loops(p);
}
