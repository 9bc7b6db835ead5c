/* opt/skip/leap.c: the leap at the end of `update`.
 *
 *   asked = 0
 *   if (it was idle, and goes on) { asked = safe steps in dead blocks, or outside the image }
 *   loop (1, leap(asked)) { t = t + step }
 *
 * Every lane asks, so that a packet stays in step; one that is busy pays only for the `if`. */
#include "opt/skip/skip.h"

#include "opt/skip/motion.h"
#include "support/diag.h"

enum {
    LARGEST_UPDATE = 5000, /* instructions; the analyses recurse over them */
    MOST_TRIED = 4,        /* of the tests for being inside an image */
};

/* One way of being idle: terms for whether the update just made was so, and for how long. */
typedef struct {
    Idle idle;
    Value *happened, *safe_steps;
} Lull;

/* The byte as the end of `update` sees it: 0 if its guard was not reached. */
static Value *export_byte(Program *p, Value *byte)
{
    for (Block *block = value_block(byte); block->owner; block = block->owner->parent) {
        Value *zero = ir_int(p, 0);
        const bool first = block == block->owner->blocks[0];
        byte = ir_add_merge(p, block->owner, first ? byte : zero, first ? zero : byte);
    }
    return byte;
}

static bool find_dead_lull(Terms *terms, Lull *lull)
{
    Program *p = terms->builder.program;
    Idle *idle = &lull->idle;
    *idle = (Idle){.terms = terms, .in_dead_blocks = true};
    if (!idle_find(idle) || !idle->lookups.count)
        return false;
    Value **bytes = NEW_ARRAY(p->arena, Value *, (size_t)idle->lookups.count);
    lull->happened = ir_bool(p, true);
    for (int i = 0; i < idle->lookups.count; i++) {
        bytes[i] = export_byte(p, inst_result(idle->lookups.items[i]));
        Value *dead = TERM(terms, OP_LESS, ir_int(p, 1), bytes[i]); /* with room to move */
        lull->happened = TERM(terms, OP_AND, lull->happened, dead);
    }
    lull->safe_steps = motion_safe_steps(idle, bytes);
    return lull->safe_steps != NULL;
}

static bool find_outside_lull(Terms *terms, Lull *lull)
{
    Program *p = terms->builder.program;
    Idle survey = {.terms = terms};
    idle_find(&survey);
    for (int i = 0; i < survey.insides.count && i < MOST_TRIED; i++) {
        Value *inside = survey.insides.items[i];
        lull->idle = (Idle){.terms = terms};
        LIST_PUSH(p->arena, lull->idle.premises, (Premise){inside, false});
        lull->happened = TERM(terms, OP_NOT, inside);
        lull->safe_steps = idle_find(&lull->idle) ? motion_safe_steps(&lull->idle, NULL) : NULL;
        if (lull->safe_steps)
            return true;
    }
    return false;
}

static Value *place(Builder *b, const Lull *lull, Value *term)
{
    ValueMap copies = {0};
    return terms_copy(b, &copies, term, lull->idle.terms->builder.block);
}

/* For a strand in one of these lulls. */
static Value *emit_safe_steps(Builder *b, const Lull *lulls, int count)
{
    if (count == 1)
        return place(b, lulls, lulls->safe_steps);
    Program *p = b->program;
    Inst *branch = ir_if(b, place(b, lulls, lulls->happened));
    Builder yes = ir_at_end(p, branch->blocks[0], b->at);
    Builder no = ir_at_end(p, branch->blocks[1], b->at);
    Value *first = emit_safe_steps(&yes, lulls, 1);
    return ir_add_merge(p, branch, first, emit_safe_steps(&no, lulls + 1, count - 1));
}

static Value *emit_request(Builder *b, const Lull *lulls, int count)
{
    Program *p = b->program;
    Value *const *stops = b->block->yields.items + p->strand.state.count;
    Value *idle = ir_bool(p, false);
    for (int i = 0; i < count; i++)
        idle = IR_OP(b, OP_OR, idle, place(b, &lulls[i], lulls[i].happened));
    Value *goes_on = IR_OP(b, OP_NOT, IR_OP(b, OP_OR, stops[0], stops[1]));
    Inst *branch = ir_if(b, IR_OP(b, OP_AND, idle, goes_on));
    Builder arm = ir_at_end(p, branch->blocks[0], b->at);
    return ir_add_merge(p, branch, emit_safe_steps(&arm, lulls, count), ir_int(p, 0));
}

static void emit_leap(Program *p, const Lull *lulls, int count)
{
    Value **yields = p->strand.update->body->yields.items;
    Builder b = ir_at_end(p, p->strand.update->body, p->strand.update->at);
    Value *asked = emit_request(&b, lulls, count);
    Inst *loop = ir_loop(&b, ir_int(p, 1), IR_OP(&b, OP_LEAP, asked));
    Builder inside = ir_at_end(p, loop->blocks[0], b.at);
    for (int i = 0; i < p->strand.state.count; i++) {
        if (!lulls->idle.steps[i])
            continue;
        const int k = ir_add_carried(p, loop, yields[i]);
        Value *step = place(&inside, lulls, lulls->idle.steps[i]);
        loop_set_next(loop, k, IR_OP(&inside, OP_ADD, loop_param(loop, k), step));
        yields[i] = loop->results.items[k];
    }
}

static void explain(Program *p, const Lull *lull)
{
    const char *names = "";
    for (int i = 0; i < p->strand.state.count; i++)
        if (lull->idle.steps[i])
            names = arena_format(p->arena, "%s%s`%s`", names, *names ? ", " : "",
                                 p->strand.state.items[i]->name);
    diag_remark(p->compiler, TOPIC_SKIPPING, p->strand.update->at,
                "%s, `update` only advances %s, so it leaps over many steps at once",
                lull->idle.in_dead_blocks ? "in skipped blocks" : "outside the image", names);
}

static void count_inst(Inst *inst, void *count)
{
    (void)inst;
    ++*(int *)count;
}

static bool step_alike(const Program *p, const Lull *a, const Lull *b)
{
    for (int i = 0; i < p->strand.state.count; i++)
        if (a->idle.steps[i] != b->idle.steps[i])
            return false;
    return true;
}

void opt_leap(Program *p)
{
    if (!p->strand.update)
        return;
    int size = 0;
    block_walk(p->strand.update->body, count_inst, &size);
    if (p->strand.stepped || size > LARGEST_UPDATE)
        return;
    Terms terms = terms_scratch(p, p->strand.update, p->strand.update->at);
    Lull lulls[2];
    int count = find_dead_lull(&terms, &lulls[0]);
    if (find_outside_lull(&terms, &lulls[count]) && step_alike(p, &lulls[0], &lulls[count]))
        count++;
    if (count)
        emit_leap(p, lulls, count);
    for (int i = 0; i < count; i++)
        explain(p, &lulls[i]);
}
