/* lift/loops.c: loop-invariant code motion for `foreach` and for stages, in every function.
 *
 * A value's level is the number of loops around its definition. A pure instruction moves to just
 * before the outermost loop that is deeper than all its operands. One that `needs_guard` leaves
 * only loops that are sure to reach it. */
#include "lift/hoist.h"
#include "lift/remarks.h"
#include "lift/stages.h"
#include "simple/edit.h"

typedef struct {
    Program *program;
    Insts loops; /* around the current instruction, outermost first */
    int *level;  /* by id */
    int needed;  /* the deepest level among the operands seen so far */
} Mover;

/* A value that is deeper than the instruction is defined inside it, and goes with it. */
static void note_level(Value **use, void *context)
{
    Mover *m = context;
    const int level = m->level[(*use)->id];
    if (level > m->needed && level <= m->loops.count)
        m->needed = level;
}

static bool surely_turns(const Inst *loop)
{
    if (loop->op == OP_STAGE)
        return true;
    const Value *first = inst_arg(loop, 0);
    const Value *last = inst_arg(loop, 1);
    return value_is_constant(first) && value_is_constant(last) && first->integer <= last->integer;
}

static bool can_move(const Inst *inst)
{
    if (inst->op == OP_IF)
        return !inst->blocks[0]->first && !inst->blocks[1]->first;
    return inst_effect(inst) == PURE;
}

static void set_level(Mover *m, const Values *values, int level)
{
    FOR_EACH (v, *values)
        m->level[v->id] = level;
}

/* The level that the instruction ends up at. `sure` is the outermost that is sure to reach it. */
static int place(Mover *m, Inst *inst, int sure)
{
    if (m->loops.count == 0 || !can_move(inst))
        return m->loops.count;
    m->needed = needs_guard(inst) ? sure : 0;
    ir_visit_uses(inst, note_level, m);
    if (m->needed == m->loops.count)
        return m->needed;
    Inst *loop = m->loops.items[m->needed];
    ir_move(inst, loop->parent, loop);
    if (inst->op != OP_GLOBAL)
        FOR_EACH (result, inst->results)
            remark_moved(m->program, result, false, "before the loop around it");
    return m->needed;
}

static void visit_block(Mover *m, Block *block, int sure)
{
    const int level = m->loops.count;
    set_level(m, &block->params, level);
    FOR_EACH_INST (inst, block) {
        if (inst->op == OP_LOOP || inst->op == OP_STAGE) {
            LIST_PUSH(m->program->arena, m->loops, inst);
            visit_block(m, inst->blocks[0], surely_turns(inst) ? sure : level + 1);
            m->loops.count--;
        }
        for (int arm = 0; arm < 2 && inst->op == OP_IF; arm++)
            visit_block(m, inst->blocks[arm], level);
        set_level(m, &inst->results, place(m, inst, sure));
    }
}

void hoist_from_loops(Program *p)
{
    Mover m = {.program = p, .level = NEW_ARRAY(p->arena, int, (size_t)p->value_count)};
    FOR_EACH (f, p->functions)
        visit_block(&m, f->body, 0);
}
