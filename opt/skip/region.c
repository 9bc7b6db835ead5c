#include "opt/skip/region.h"

#include "opt/skip/terms.h"

enum { LARGEST_REGION = 20000 };

/* The instruction in `block` that is `inst` or holds it; NULL if there is none. */
static const Inst *ancestor_in(const Block *block, const Inst *inst)
{
    while (inst && inst->parent != block)
        inst = inst->parent->owner;
    return inst;
}

bool region_holds(const Region *region, const Inst *inst)
{
    inst = ancestor_in(region->first->parent, inst);
    for (const Inst *i = region->first; i != region->last->next; i = i->next)
        if (i == inst)
            return true;
    return false;
}

static bool needs_probe(const Study *s, const Values *values)
{
    FOR_EACH (v, *values)
        if (!study_same(s, v))
            return true;
    return false;
}

/* Whether it, or anything inside it, is a premise, or makes or uses what needs the probe. */
static bool is_involved(const Study *s, const Inst *inst, int *size)
{
    bool involved = needs_probe(s, &inst->args) || needs_probe(s, &inst->results);
    for (int i = 0; i < s->assumed->count; i++)
        involved |= s->assumed->premises[i].test->def == inst;
    ++*size;
    for (int i = 0; i < 2 && inst->blocks[i]; i++) {
        involved |= needs_probe(s, &inst->blocks[i]->yields);
        for (const Inst *inner = inst->blocks[i]->first; inner; inner = inner->next)
            involved |= is_involved(s, inner, size);
    }
    return involved;
}

static bool can_host(const Study *s, const Block *block)
{
    for (int i = 0; i < s->assumed->count; i++)
        if (!block_contains(block, value_block(s->assumed->premises[i].test)))
            return false;
    return !needs_probe(s, &block->yields);
}

/* The innermost block that the probe's value never leaves, if its position is known there. */
static Block *find_host(const Study *s)
{
    Block *host = s->probe->parent;
    while (!can_host(s, host)) {
        if (!host->owner || host->owner->op == OP_LOOP)
            return NULL;
        host = host->owner->parent;
    }
    for (int i = 0; i <= s->probe->attr.probe.dim; i++) {
        const Value *v = inst_arg(s->probe, i);
        if (!value_is_literal(v) && !block_contains(value_block(v), host))
            return NULL;
    }
    return host;
}

/* Move the bystanders out, and give the set of the values that the rest define. */
static Table thin_out(const Study *s, const Region *region)
{
    Table defined = {0};
    Inst *const end = region->last->next;
    for (Inst *inst = region->first, *next; inst != end; inst = next) {
        next = inst->next;
        bool stays = inst->blocks[0] || inst_effect(inst) != PURE || inst == region->first ||
                     inst == region->last || needs_probe(s, &inst->results);
        FOR_EACH (arg, inst->args)
            stays |= value_entry(&defined, arg) || !study_same(s, arg);
        if (!stays) {
            ir_move(inst, inst->parent, region->first);
            continue;
        }
        FOR_EACH (result, inst->results)
            *value_place(s->program->arena, &defined, result) = result;
    }
    return defined;
}

typedef struct {
    Arena *arena;
    Table unexported;
    Values *exports;
} Exporter;

static void note_export(Value **use, void *context)
{
    Exporter *e = context;
    if (!value_entry(&e->unexported, *use))
        return;
    *value_place(e->arena, &e->unexported, *use) = NULL;
    LIST_PUSH(e->arena, *e->exports, *use);
}

/* Whether the probe's operands are all defined before the region. */
static bool starts_after_operands(const Study *s, const Region *region)
{
    for (int i = 0; i <= s->probe->attr.probe.dim; i++) {
        const Value *v = inst_arg(s->probe, i);
        if (v->kind == VALUE_RESULT && region_holds(region, v->def))
            return false;
    }
    return true;
}

bool region_find(const Study *s, Region *region)
{
    *region = (Region){0};
    Block *host = find_host(s);
    if (!host)
        return false;
    int size = 0;
    int enclosed = 0;
    FOR_EACH_INST (inst, host) {
        if (is_involved(s, inst, &size)) {
            region->first = region->first ? region->first : inst;
            region->last = inst;
            enclosed = size;
        } else if (!region->first) {
            size = 0;
        }
    }
    if (!region->first || enclosed > LARGEST_REGION || !starts_after_operands(s, region))
        return false;
    Exporter exporter = {s->program->arena, thin_out(s, region), &region->exports};
    ir_visit_uses_from(host, region->last->next, note_export, &exporter);
    FOR_EACH (v, region->exports)
        if (v->type == TY_IMAGE)
            return false;
    return true;
}

static void substitute(Value **use, void *map)
{
    *use = value_map_get(map, *use);
}

static void drop_probe(Inst *inst, void *context)
{
    const Study *s = context;
    if (probes_same_place(inst, s->probe)) {
        ir_replace(inst_result(inst), ir_real(s->program, 0));
        ir_remove(inst);
    }
}

void region_guard(const Study *s, const Region *region, Value *live)
{
    Program *p = s->program;
    Builder b = ir_before(p, region->first);
    Inst *guard = ir_if(&b, live);
    Builder dead = ir_at_end(p, guard->blocks[1], guard->at);
    ValueMap copies = {0};
    for (Inst *inst = NULL; inst != region->last;) {
        inst = guard->next;
        ir_copy(&dead, inst, &copies);
        ir_move(inst, guard->blocks[0], NULL);
    }

    ValueMap merges = {0};
    FOR_EACH (v, region->exports) {
        Value *merge = ir_add_merge(p, guard, v, value_map_get(&copies, v));
        merge->name = v->name;
        value_map_set(p, &merges, v, merge);
    }
    ir_visit_uses_from(guard->parent, guard->next, substitute, &merges);

    for (int i = 0; i < s->assumed->count; i++) {
        const Premise premise = s->assumed->premises[i];
        ir_replace(value_map_get(&copies, premise.test), ir_bool(p, premise.outcome));
    }
    block_walk(dead.block, drop_probe, (void *)s);
    ir_apply_replacements(dead.block);
}
