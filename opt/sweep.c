/* opt/sweep.c: have loops free the strings and sequences that their turns leave behind.
 *
 * Needs: to come after every pass that moves or copies code.
 * Gives: `sweeps` on each loop that allocates, if the only way out of a turn for what it makes is
 *        to be carried to the next.
 * Why:   the heap is otherwise collected only between methods, however long one of them runs. */
#include "opt/opt.h"

typedef struct {
    bool allocates;
    bool leaks; /* gives the runtime something to keep, or has it use the heap for itself */
} HeapUse;

static bool has_heap_operand(const Inst *inst)
{
    FOR_EACH (arg, inst->args)
        if (type_is_on_heap(arg->type))
            return true;
    return false;
}

typedef struct {
    Table helpers; /* a HeapUse for each Function */
    bool on_host;
} Sweeper;

static HeapUse mark_block(Sweeper *s, Block *block);

static HeapUse either(HeapUse a, HeapUse b)
{
    return (HeapUse){a.allocates || b.allocates, a.leaks || b.leaks};
}

static HeapUse mark_inst(Sweeper *s, Inst *inst)
{
    switch (inst->op) {
    case OP_IF: return either(mark_block(s, inst->blocks[0]), mark_block(s, inst->blocks[1]));
    case OP_LOOP: {
        const HeapUse use = mark_block(s, inst->blocks[0]);
        inst->attr.loop.sweeps = s->on_host && use.allocates && !use.leaks;
        return use;
    }
    case OP_CALL: return *(HeapUse *)table_get(&s->helpers, &inst->callee, sizeof(Function *));
    case OP_STAGE:
        return (HeapUse){.allocates =
                             inst->results.count && type_is_sequence(inst_result(inst)->type)};
    case OP_STORE:
    case OP_SPAWN: return (HeapUse){.leaks = has_heap_operand(inst)};
    case OP_LOAD_IMAGE:
    case OP_LOAD_SEQUENCE:
    case OP_BLOCK_MAP:
    case OP_SPHERE:
    case OP_REDUCE:
    case OP_STABILIZE_ALL:
    case OP_KILL_ALL: return (HeapUse){.leaks = true};
    default: return (HeapUse){.allocates = op_is(inst->op, ALLOCATION)};
    }
}

static HeapUse mark_block(Sweeper *s, Block *block)
{
    HeapUse use = {0};
    FOR_EACH_INST (inst, block)
        use = either(use, mark_inst(s, inst));
    return use;
}

void opt_sweep(Program *p)
{
    Arena scratch = {0};
    Sweeper s = {0};
    FOR_EACH (f, p->functions) {
        HeapUse *use = NEW(&scratch, HeapUse);
        s.on_host = function_runs_on_host(p, f);
        *use = mark_block(&s, f->body);
        *table_place(&scratch, &s.helpers, &f, sizeof(Function *)) = use;
    }
    arena_free(&scratch);
}
