#include "opt/skip/cases.h"

#include "opt/skip/terms.h"

/* How far the probe has a say in something: in order, so that the greater of two prevails. */
typedef enum {
    SAY_NONE,
    SAY_SETTLED, /* only through the premises */
    SAY_OPEN,
    SAY_UNREACHED, /* of a block that does not run in this case */
} Say;

bool probes_same_place(const Inst *inst, const Inst *probe)
{
    if (inst->op != OP_PROBE || inst_arg(inst, 0) != inst_arg(probe, 0))
        return false;
    for (int axis = 0; axis < probe->attr.probe.dim; axis++)
        if (inst_arg(inst, 1 + axis) != inst_arg(probe, 1 + axis))
            return false;
    return true;
}

Border mapped_border(const Inst *probe)
{
    const Border border = probe->attr.probe.leaf.border;
    if (border != BORDER_CONSTANT)
        return border;
    return value_is_real(inst_arg(probe, probe->args.count - 1), 0) ? border : BORDER_NONE;
}

Value *study_same(const Study *s, Value *v)
{
    return value_is_literal(v) ? v : s->same[v->id];
}

Value *study_plain(const Study *s, Value *v)
{
    Value *same = study_same(s, v);
    return same && (value_is_literal(same) || !s->decided[same->id]) ? same : NULL;
}

static Say greater(Say a, Say b)
{
    return a > b ? a : b;
}

static Say say_in(const Study *s, Value *v)
{
    return !study_same(s, v) ? SAY_OPEN : study_plain(s, v) == v ? SAY_NONE : SAY_SETTLED;
}

static Say say_in_all(const Study *s, const Values *values)
{
    Say say = SAY_NONE;
    FOR_EACH (v, *values)
        say = greater(say, say_in(s, v));
    return say;
}

static void record(Study *s, Value *v, Say say)
{
    s->same[v->id] = say == SAY_OPEN ? NULL : v;
    s->decided[v->id] = say != SAY_NONE;
}

static void study_block(Study *s, const Block *block, Say control);

static void study_if(Study *s, const Inst *branch, Say control)
{
    Value *test = study_same(s, inst_arg(branch, 0));
    const Say say = say_in(s, inst_arg(branch, 0));
    for (int arm = 0; arm < 2; arm++)
        study_block(s, branch->blocks[arm],
                    value_is_bool(test, arm == 1) ? SAY_UNREACHED : greater(control, say));
    for (int k = 0; k < branch->results.count; k++) {
        Value *result = branch->results.items[k];
        Value *first = branch->blocks[0]->yields.items[k];
        Value *second = branch->blocks[1]->yields.items[k];
        if (value_is_bool(test, false))
            s->same[result->id] = study_same(s, second);
        else if (value_is_bool(test, true) || study_same(s, first) == study_same(s, second))
            s->same[result->id] = study_same(s, first);
        else
            record(s, result, greater(say, greater(say_in(s, first), say_in(s, second))));
    }
}

static void study_loop(Study *s, const Inst *loop, Say control)
{
    const Block *body = loop->blocks[0];
    const Say before = say_in_all(s, &loop->args);
    const bool holds_probe = block_contains(body, s->probe->parent);
    study_block(s, body, holds_probe ? control : greater(control, SAY_SETTLED));
    const Say say = greater(before, say_in_all(s, &body->yields));
    s->needed |= say == SAY_OPEN && control != SAY_UNREACHED;
    FOR_EACH (result, loop->results)
        record(s, result, greater(say, SAY_SETTLED));
}

static Value *settled(Study *s, const Inst *inst)
{
    for (int i = 0; i < s->assumed->count; i++)
        if (s->assumed->premises[i].test->def == inst)
            return ir_bool(s->program, s->assumed->premises[i].outcome);
    Value *args[3];
    if (inst->args.count > 3 || inst->results.count != 1)
        return NULL;
    for (int i = 0; i < inst->args.count; i++)
        args[i] = study_same(s, inst_arg(inst, i));
    return term_shortcut(s->program, inst, args);
}

static void study_primitive(Study *s, const Inst *inst, Say control)
{
    if (probes_same_place(inst, s->probe)) {
        record(s, inst_result(inst), SAY_OPEN);
        return;
    }
    const Say say = say_in_all(s, &inst->args);
    Value *same = say == SAY_NONE ? NULL : settled(s, inst);
    FOR_EACH (result, inst->results)
        record(s, result, say);
    if (same)
        s->same[inst_result(inst)->id] = same;
    if (control == SAY_UNREACHED)
        return;
    s->cost += same ? 0 : prim_info[inst->op].flags & COSTLY ? 8 : 1;
    /* What is not pure must not be given a stand-in for the probe, even if nothing uses it. */
    const PrimFlags effect = inst_effect(inst);
    s->needed |= effect != PURE && say == SAY_OPEN;
    if (effect == EFFECT) {
        s->needed |= control == SAY_OPEN;
        s->steers_effects |= greater(control, say) != SAY_NONE;
    }
}

static void study_block(Study *s, const Block *block, Say control)
{
    FOR_EACH (param, block->params)
        record(s, param, SAY_NONE);
    for (const Inst *inst = block->first; inst; inst = inst->next) {
        s->fuel--;
        if (inst->op == OP_IF)
            study_if(s, inst, control);
        else if (inst->op == OP_LOOP)
            study_loop(s, inst, control);
        else
            study_primitive(s, inst, control);
    }
}

/* Empty space is where strands pass through unchanged, so anything else counts against a case. */
static int cost_of_yields(const Study *s, const Block *body)
{
    int cost = 0;
    for (int i = 0; i < body->yields.count; i++) {
        const Value *v = study_same(s, body->yields.items[i]);
        if (i < body->params.count)
            cost += v == body->params.items[i] ? 0 : 4;
        else if (value_is_bool(v, true) && i == body->params.count)
            cost += 64; /* it stabilizes */
    }
    return cost;
}

bool study_case(Study *s, const Case *assumed)
{
    const Block *body = s->probe->parent->function->body;
    if (s->capacity < s->program->value_count) {
        s->capacity = 2 * s->program->value_count;
        s->same = NEW_ARRAY(s->program->arena, Value *, (size_t)s->capacity);
        s->decided = NEW_ARRAY(s->program->arena, bool, (size_t)s->capacity);
    }
    s->assumed = assumed;
    s->needed = s->steers_effects = false;
    s->cost = 0;
    study_block(s, body, SAY_NONE);
    s->cost += cost_of_yields(s, body);
    return !s->needed && say_in_all(s, &body->yields) != SAY_OPEN;
}
