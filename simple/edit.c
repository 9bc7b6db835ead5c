#include "simple/edit.h"

void ir_insert(Inst *inst, Block *block, Inst *before)
{
    inst->parent = block;
    inst->next = before;
    inst->previous = before ? before->previous : block->last;
    *(inst->previous ? &inst->previous->next : &block->first) = inst;
    *(before ? &before->previous : &block->last) = inst;
}

void ir_remove(Inst *inst)
{
    *(inst->previous ? &inst->previous->next : &inst->parent->first) = inst->next;
    *(inst->next ? &inst->next->previous : &inst->parent->last) = inst->previous;
    inst->previous = inst->next = NULL;
}

void ir_move(Inst *inst, Block *block, Inst *before)
{
    ir_remove(inst);
    ir_insert(inst, block, before);
}

void ir_move_all(Block *from, Block *to, Inst *before)
{
    FOR_EACH_INST (inst, from)
        ir_move(inst, to, before);
}

void ir_visit_uses(Inst *inst, UseVisitor *visit, void *context)
{
    for (int i = 0; i < inst->args.count; i++)
        visit(&inst->args.items[i], context);
    for (int i = 0; i < 2 && inst->blocks[i]; i++)
        ir_visit_uses_from(inst->blocks[i], inst->blocks[i]->first, visit, context);
}

void ir_visit_uses_from(Block *block, Inst *first, UseVisitor *visit, void *context)
{
    for (Inst *inst = first; inst; inst = inst->next)
        ir_visit_uses(inst, visit, context);
    for (int i = 0; i < block->yields.count; i++)
        visit(&block->yields.items[i], context);
}

void ir_replace(Value *old, Value *with)
{
    with = ir_resolve(with);
    if (with == old)
        return;
    old->replacement = with;
    if (!with->name && !value_is_literal(with))
        with->name = old->name;
}

Value *ir_resolve(Value *v)
{
    Value *root = v;
    while (root->replacement)
        root = root->replacement;
    while (v->replacement) {
        Value *next = v->replacement;
        v->replacement = root;
        v = next;
    }
    return root;
}

void ir_resolve_all(Values *values)
{
    for (int i = 0; i < values->count; i++)
        values->items[i] = ir_resolve(values->items[i]);
}

void ir_apply_replacements(Block *block)
{
    FOR_EACH_INST (inst, block) {
        ir_resolve_all(&inst->args);
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            ir_apply_replacements(inst->blocks[i]);
    }
    ir_resolve_all(&block->yields);
}

void ir_remove_result(Inst *inst, int k)
{
    LIST_REMOVE(inst->results, k);
    if (inst->op == OP_IF) {
        LIST_REMOVE(inst->blocks[0]->yields, k);
        LIST_REMOVE(inst->blocks[1]->yields, k);
    } else {
        LIST_REMOVE(inst->args, LOOP_FIRST_INITIAL + k);
        LIST_REMOVE(inst->blocks[0]->params, LOOP_FIRST_CARRIED + k);
        LIST_REMOVE(inst->blocks[0]->yields, LOOP_FIRST_CARRIED + k);
    }
}

void value_map_set(Program *p, ValueMap *map, const Value *from, Value *to)
{
    *value_place(p->arena, &map->table, from) = to;
}

Value *value_map_get(const ValueMap *map, Value *from)
{
    from = ir_resolve(from);
    Value *to = value_entry(&map->table, from);
    return to ? to : from;
}

static void map_to_twin(Program *p, ValueMap *map, const Value *original, Value *twin)
{
    twin->name = original->name;
    twin->stage = original->stage;
    value_map_set(p, map, original, twin);
}

static Block *copy_block(Program *p, const Block *block, Inst *owner, ValueMap *map)
{
    Block *copy = NEW(p->arena, Block);
    copy->owner = owner;
    copy->function = owner->parent->function;
    FOR_EACH (param, block->params)
        map_to_twin(p, map, param, ir_add_param(p, copy, param->type));
    Builder inside = ir_at_end(p, copy, owner->at);
    FOR_EACH_INST (inst, block)
        ir_copy(&inside, inst, map);
    FOR_EACH (yield, block->yields)
        ir_add_yield(p, copy, value_map_get(map, yield));
    return copy;
}

Inst *ir_copy(Builder *b, const Inst *inst, ValueMap *map)
{
    Program *p = b->program;
    Inst *copy = ir_emit(b, inst->op, inst->args.count, inst->args.items);
    copy->at = inst->at;
    copy->callee = inst->callee;
    memcpy(&copy->attr, &inst->attr, sizeof inst->attr);
    for (int i = 0; i < copy->args.count; i++)
        copy->args.items[i] = value_map_get(map, inst_arg(inst, i));
    for (int i = 0; i < 2 && inst->blocks[i]; i++)
        copy->blocks[i] = copy_block(p, inst->blocks[i], copy, map);
    FOR_EACH (result, inst->results)
        map_to_twin(p, map, result, ir_add_result(p, copy, result->type));
    return copy;
}

void ir_number_slots(Program *p)
{
    for (int i = 0; i < p->globals.count; i++)
        p->globals.items[i]->index = i;
    for (int i = 0; i < p->strand.state.count; i++)
        p->strand.state.items[i]->index = i;
}
