#include "lift/site.h"

#include "lift/stages.h"

Value *read_on_entry(Program *p, Function *f, Global *global)
{
    Builder entry = {p, f->body, f->body->first, global->at};
    Value *v = ir_read_global(&entry, global);
    v->stage = global->stage;
    return v;
}

static Arena *arena_of(const Site *site)
{
    return site->builder.program->arena;
}

static void **by_id(Site *site, Table *table, const Value *v)
{
    return value_place(arena_of(site), table, v);
}

void site_bind(Site *site, const Value *v, Value *copy)
{
    *by_id(site, &site->copies, v) = copy;
}

static void note_store(Site *site, Global *global, Value *v)
{
    *table_place(arena_of(site), &site->stored, &global, sizeof(Global *)) = v;
    void **holder = by_id(site, &site->globals, v);
    if (!*holder)
        *holder = global;
}

/* Where the site keeps the instruction that does this work under this guard. */
static Inst **available(Site *site, const Inst *work, const Value *guard)
{
    const size_t count = 3 + (size_t)work->args.count;
    const size_t size = count * sizeof(uintptr_t) + sizeof work->attr;
    uintptr_t *key = arena_alloc(arena_of(site), size, 1);
    key[0] = work->op;
    key[1] = (uintptr_t)work->callee;
    key[2] = (uintptr_t)guard;
    for (int i = 0; i < work->args.count; i++)
        key[3 + i] = (uintptr_t)inst_arg(work, i);
    if (prim_info[work->op].flags & COMMUTES && inst_arg(work, 0)->id > inst_arg(work, 1)->id) {
        key[3] = (uintptr_t)inst_arg(work, 1);
        key[4] = (uintptr_t)inst_arg(work, 0);
    }
    memcpy(key + count, &work->attr, sizeof work->attr);
    return (Inst **)table_place(arena_of(site), &site->available, key, size);
}

void site_open(Site *site, Program *p, Function *f, Site *earlier)
{
    *site = (Site){
        .builder = ir_at_end(p, f->body, f->at), .earlier = earlier, .changes = f == p->refresh};
    FOR_EACH_INST (inst, f->body) {
        if (inst->op == OP_STORE && inst->attr.global->changes == site->changes)
            note_store(site, inst->attr.global, inst_arg(inst, 0));
        else if (!inst->blocks[0] && inst_effect(inst) == PURE)
            *available(site, inst, NULL) = inst;
    }
}

/* The instruction just made, or an earlier one that does the same and takes its place. */
static Inst *share(Site *site, Inst *made)
{
    Inst **earlier = available(site, made, NULL);
    if (*earlier)
        ir_remove(made);
    else
        *earlier = made;
    return *earlier;
}

static Value *shared(Site *site, Value *made)
{
    return inst_result(share(site, made->def));
}

Value *site_read(Site *site, Global *global)
{
    Value *stored = table_get(&site->stored, &global, sizeof(Global *));
    if (stored)
        return stored;
    Value *v = shared(site, ir_read_global(&site->builder, global));
    v->stage = global->stage;
    return v;
}

Global *site_global(Site *site, Value *copy)
{
    if (value_is(copy, OP_GLOBAL) && copy->def->attr.global->changes <= site->changes)
        return copy->def->attr.global;
    Global *global = *by_id(site, &site->globals, copy);
    if (global)
        return global;
    Program *p = site->builder.program;
    const char *name = arena_format(p->arena, "early %s", copy->name ? copy->name : "value");
    global = ir_new_global(p, copy->type, name, copy->def ? copy->def->at : site->builder.at);
    global->changes = site->changes;
    global->stage = site->changes ? STAGE_PER_STEP : copy->stage;
    ir_store_global(&site->builder, global, copy);
    note_store(site, global, copy);
    return global;
}

Value *site_value(Site *site, Value *v)
{
    if (value_is_literal(v))
        return v;
    if (value_is(v, OP_GLOBAL))
        return site_read(site, v->def->attr.global);
    Value *copy = value_entry(&site->copies, v);
    if (copy)
        return copy;
    copy = site_value(site->earlier, v);
    return value_is_literal(copy) ? copy : site_read(site, site_global(site->earlier, copy));
}

/* Whether the block would run, or its first turn if it is a loop's body. NULL if it always does. */
static Value *guard_of(Site *site, const Block *block)
{
    const Inst *owner = block->owner;
    if (!owner)
        return NULL;
    Value **guard = (Value **)table_place(arena_of(site), &site->guards, &block, sizeof(Block *));
    if (*guard)
        return *guard;
    Builder *b = &site->builder;
    Value *outer = guard_of(site, owner->parent);
    Value *test = site_value(site, inst_arg(owner, 0));
    if (owner->op == OP_LOOP) {
        Value *last = site_value(site, inst_arg(owner, 1));
        test = shared(site, IR_OP(b, OP_LESS_EQUAL, test, last));
    } else if (block == owner->blocks[1]) {
        test = shared(site, IR_OP(b, OP_NOT, test));
    }
    *guard = outer ? shared(site, IR_OP(b, OP_AND, outer, test)) : test;
    return *guard;
}

/* Wraps the instruction just made in an `if`, whose results are its own or else zero. */
static Inst *put_under_guard(Site *site, Inst *made, Value *guard)
{
    Program *p = site->builder.program;
    Inst **earlier = made->blocks[0] ? NULL : available(site, made, guard);
    if (earlier && *earlier) {
        ir_remove(made);
        return *earlier;
    }
    Inst *branch = ir_if(&site->builder, guard);
    ir_move(made, branch->blocks[0], NULL);
    FOR_EACH (result, made->results)
        ir_add_merge(p, branch, result, ir_zero(p, result->type))->stage = result->stage;
    if (earlier)
        *earlier = branch;
    return branch;
}

typedef struct {
    Site *site;
    const Inst *inst;
    ValueMap operands;
} Copying;

static void map_operand(Value **use, void *context)
{
    Copying *c = context;
    const Block *body = c->inst->blocks[0];
    if (!body || !block_contains(body, value_block(*use)))
        value_map_set(c->site->builder.program, &c->operands, *use, site_value(c->site, *use));
}

/* What made a probe interior may be a check that stays behind. */
static void forget_interior(Inst *inst, void *context)
{
    (void)context;
    if (inst->op == OP_PROBE)
        inst->attr.probe.interior = false;
}

void site_copy(Site *site, Inst *inst)
{
    site->builder.at = inst->at;
    Value *guard = needs_guard(inst) ? guard_of(site, inst->parent) : NULL;
    Copying copying = {.site = site, .inst = inst};
    ir_visit_uses(inst, map_operand, &copying);
    Inst *copy = ir_copy(&site->builder, inst, &copying.operands);
    forget_interior(copy, NULL);
    if (copy->blocks[0])
        block_walk(copy->blocks[0], forget_interior, NULL);
    if (guard)
        copy = put_under_guard(site, copy, guard);
    else if (!copy->blocks[0])
        copy = share(site, copy);
    for (int k = 0; k < inst->results.count; k++)
        site_bind(site, inst->results.items[k], copy->results.items[k]);
}

void site_copy_merge(Site *site, Inst *branch, int k)
{
    site->builder.at = branch->at;
    const Value *result = branch->results.items[k];
    Value *if_true = site_value(site, branch->blocks[0]->yields.items[k]);
    Value *if_false = site_value(site, branch->blocks[1]->yields.items[k]);
    Value *copy = value_is_undefined(if_true) ? if_false : if_true;
    if (copy != if_false && !value_is_undefined(if_false)) {
        Value *test = site_value(site, inst_arg(branch, 0));
        copy = IR_OP(&site->builder, OP_SELECT, test, if_true, if_false);
        copy->name = result->name;
        copy->stage = result->stage;
        copy = shared(site, copy);
    }
    site_bind(site, result, copy);
}
