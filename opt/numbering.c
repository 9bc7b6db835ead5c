#include "opt/numbering.h"

bool is_repeatable(const Inst *inst)
{
    switch (inst->op) {
    case OP_IF:
    case OP_LOOP: return false;
    case OP_PROBE:
    case OP_BLUR:
    case OP_PREFILTER: return true;
    /* Other strands stand still while strand code runs. */
    case OP_COUNT:
    case OP_SPHERE:
    case OP_NEIGHBOUR: return inst->parent->function->kind != FUNCTION_GLOBAL;
    default: return inst_effect(inst) == PURE;
    }
}

static void add_pointer(Arena *a, Key *key, const void *pointer)
{
    const uint64_t bits = (uintptr_t)pointer;
    LIST_PUSH(a, *key, (int)(uint32_t)bits);
    LIST_PUSH(a, *key, (int)(uint32_t)(bits >> 32));
}

/* Whether it is interior is left out, as that does not change what a probe gives. */
static void add_probe(Arena *a, Key *key, const ProbeInfo *probe)
{
    LIST_PUSH(a, *key, (int)probe->leaf.kernel);
    LIST_PUSH(a, *key, (int)probe->leaf.border);
    LIST_PUSH(a, *key, (int)probe->guess);
    LIST_PUSH(a, *key, probe->leaf.component);
    for (int axis = 0; axis < MAX_DIM; axis++)
        LIST_PUSH(a, *key, probe->leaf.order[axis]);
}

void key_of_operation(Arena *a, Key *key, const Inst *inst)
{
    key->count = 0;
    LIST_PUSH(a, *key, (int)inst->op);
    LIST_PUSH(a, *key, inst->args.count);
    if (inst->callee)
        add_pointer(a, key, inst->callee);
    switch (inst->op) {
    case OP_GLOBAL: add_pointer(a, key, inst->attr.global); break;
    case OP_NEIGHBOUR: add_pointer(a, key, inst->attr.state); break;
    case OP_COUNT: LIST_PUSH(a, *key, (int)inst->attr.set); break;
    case OP_INSIDE: LIST_PUSH(a, *key, kernel_support(inst->attr.probe.leaf.kernel)); break;
    case OP_PROBE:
    case OP_VOXEL:
    case OP_COMPONENT:
    case OP_BLUR:
    case OP_PREFILTER:
    case OP_BLOCK_MAP: add_probe(a, key, &inst->attr.probe); break;
    default: LIST_PUSH(a, *key, inst->attr.entry.row); LIST_PUSH(a, *key, inst->attr.entry.column);
    }
}

void key_of_expression(Arena *a, Key *key, const Inst *inst, Value *const *numbers)
{
    key_of_operation(a, key, inst);
    FOR_EACH (arg, inst->args)
        LIST_PUSH(a, *key, numbers && numbers[arg->id] ? numbers[arg->id]->id : arg->id);
    int *last_two = key->items + key->count - 2;
    if ((prim_info[inst->op].flags & COMMUTES) && last_two[0] > last_two[1]) {
        const int larger = last_two[0];
        last_two[0] = last_two[1];
        last_two[1] = larger;
    }
}

Value *number_of(const Numbering *n, Value *v)
{
    return n->numbers[v->id] ? n->numbers[v->id] : v;
}

/* The result of an `if` is a choice between two values, wherever they were computed. */
static Value *number_merge(Numbering *n, const Inst *branch, int k)
{
    Value *if_true = number_of(n, branch->blocks[0]->yields.items[k]);
    Value *if_false = number_of(n, branch->blocks[1]->yields.items[k]);
    if (if_true == if_false)
        return if_true;
    const int key[] = {OP_IF, number_of(n, inst_arg(branch, 0))->id, if_true->id, if_false->id};
    void **first = table_place(n->arena, &n->expressions, key, sizeof key);
    if (!*first)
        *first = branch->results.items[k];
    return *first;
}

void number_results(Numbering *n, const Inst *inst)
{
    if (inst->op == OP_IF) {
        for (int k = 0; k < inst->results.count; k++)
            n->numbers[inst->results.items[k]->id] = number_merge(n, inst, k);
    } else if (is_repeatable(inst)) {
        key_of_expression(n->arena, &n->key, inst, n->numbers);
        void **place = table_place(n->arena, &n->expressions, n->key.items, key_size(&n->key));
        if (!*place)
            *place = (void *)inst;
        const Inst *first = *place;
        for (int k = 0; k < inst->results.count; k++)
            n->numbers[inst->results.items[k]->id] = first->results.items[k];
    }
}
