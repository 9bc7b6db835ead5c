/* codegen/interleave.c: put probes that do not depend on each other side by side.
 *
 * A probe is a long chain: position, address, loads, sums. One that needs the result of the probe
 * before it leaves the CPU idle, while an independent one overlaps it. So each run of pure
 * instructions is sorted by how many probes lie on the longest path to each: two streamlines that
 * are traced in one update then advance in turns. */
#include "codegen/expand.h"

#include "simple/edit.h"

typedef LIST(Inst *) Round;

typedef struct {
    Program *p;
    int *ready;          /* by value id: the round from which it is known */
    const Inst **run_of; /* by value id: the first instruction of the run that set `ready` */
} Schedule;

static bool can_move(const Inst *inst)
{
    return !inst->blocks[0] && (inst->op == OP_PROBE || inst_effect(inst) == PURE);
}

static int round_of(const Schedule *s, const Inst *inst, const Inst *run)
{
    int round = 0;
    FOR_EACH (arg, inst->args) {
        if (s->run_of[arg->id] == run && s->ready[arg->id] > round)
            round = s->ready[arg->id];
    }
    return round;
}

/* Sorts the run that starts at `first`, and gives the instruction after it. */
static Inst *sort_run(Schedule *s, Inst *first)
{
    Arena *arena = s->p->arena;
    LIST(Round) rounds = {0};
    Inst *end = first;
    for (; end && can_move(end); end = end->next) {
        const int round = round_of(s, end, first);
        if (round == rounds.count)
            LIST_PUSH(arena, rounds, (Round){0});
        LIST_PUSH(arena, rounds.items[round], end);
        FOR_EACH (result, end->results) {
            s->ready[result->id] = round + (end->op == OP_PROBE);
            s->run_of[result->id] = first;
        }
    }
    /* Without a probe that waits for another, sorting would only keep more values alive. */
    if (rounds.count > 2) {
        FOR_EACH (round, rounds) {
            FOR_EACH (inst, round)
                ir_move(inst, first->parent, end);
        }
    }
    return end;
}

static void interleave_block(Schedule *s, Block *block)
{
    for (Inst *inst = block->first; inst;) {
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            interleave_block(s, inst->blocks[i]);
        inst = can_move(inst) ? sort_run(s, inst) : inst->next;
    }
}

void interleave_probes(Program *p)
{
    Schedule s = {p, NEW_ARRAY(p->arena, int, p->value_count),
                  NEW_ARRAY(p->arena, const Inst *, p->value_count)};
    FOR_EACH (f, p->functions) {
        if (f->kind != FUNCTION_GLOBAL)
            interleave_block(&s, f->body);
    }
}

/* Whether an operand of `user` comes from `mark`, or from what lies between them. */
static bool waits_for(const Inst *user, const Inst *mark)
{
    for (const Inst *inst = mark; inst != user; inst = inst->next) {
        FOR_EACH (arg, user->args) {
            if (ir_resolve(arg)->kind == VALUE_RESULT && ir_resolve(arg)->def == inst)
                return true;
        }
    }
    return false;
}

bool make_ready_before(Inst *mark, const Inst *user)
{
    enum { MOST_BETWEEN = 32 };
    int between = 0;
    for (const Inst *inst = mark->next; inst != user; inst = inst->next)
        if (!inst || !can_move(inst) || inst->op == OP_PROBE || ++between > MOST_BETWEEN)
            return false;
    for (Inst *inst = mark->next, *next; inst != user; inst = next) {
        next = inst->next;
        if (!waits_for(inst, mark))
            ir_move(inst, mark->parent, mark);
    }
    return !waits_for(user, mark);
}
