/* opt/ranges.c: walk each function with the facts that hold at each place (opt/facts.h), and use
 * them: a probe under `inside` needs no border test, a check that cannot fail goes, and a test
 * whose outcome is known becomes a constant for opt_simplify to fold. */
#include "opt/facts.h"
#include "opt/helpers.h"
#include "opt/opt.h"
#include "simple/edit.h"
#include "support/diag.h"

typedef struct {
    Program *program;
    Facts facts;
    Interval **globals; /* by index: of an int that never changes, once it has been stored */
} Ranger;

static void walk_block(Ranger *r, Block *block);

/* Gives the test, or the constant that it must be. */
static Value *settle(Ranger *r, Value *test)
{
    const Verdict verdict = facts_decide(&r->facts, test);
    return verdict == UNSURE ? test : ir_bool(r->program, verdict == ALWAYS);
}

static void walk_branch(Ranger *r, Inst *branch)
{
    Value *test = inst_arg(branch, 0);
    branch->args.items[0] = settle(r, test);
    Interval *results = NEW_ARRAY(r->facts.scope.arena, Interval, branch->results.count);
    for (int arm = 0; arm < 2; arm++) {
        const int mark = scope_enter(&r->facts.scope);
        facts_assume(&r->facts, test, arm == 0);
        walk_block(r, branch->blocks[arm]);
        for (int k = 0; k < branch->results.count; k++) {
            const Value *yield = branch->blocks[arm]->yields.items[k];
            if (yield->type != TY_INT)
                continue;
            const Interval here = facts_interval(&r->facts, yield);
            results[k] = arm == 0 ? here : interval_union(results[k], here);
        }
        scope_leave(&r->facts.scope, mark);
    }
    for (int k = 0; k < branch->results.count; k++)
        if (branch->results.items[k]->type == TY_INT)
            facts_confine(&r->facts, branch->results.items[k], results[k]);
}

static void walk_loop(Ranger *r, Inst *loop)
{
    const int mark = scope_enter(&r->facts.scope);
    Value *counter = loop->blocks[0]->params.items[0];
    facts_order(&r->facts, inst_arg(loop, 0), counter, 0);
    facts_order(&r->facts, counter, inst_arg(loop, 1), 0);
    walk_block(r, loop->blocks[0]);
    scope_leave(&r->facts.scope, mark);
}

static void walk_stage(Ranger *r, Inst *stage)
{
    const int mark = scope_enter(&r->facts.scope);
    for (int axis = 0; axis < MAX_DIM; axis++) {
        Value *index = stage->blocks[0]->params.items[axis];
        facts_order(&r->facts, ir_int(r->program, 0), index, 0);
        facts_order(&r->facts, index, inst_arg(stage, axis), 1);
    }
    walk_block(r, stage->blocks[0]);
    scope_leave(&r->facts.scope, mark);
}

static void walk_check(Ranger *r, Inst *check)
{
    Compiler *c = r->program->compiler;
    if (check->attr.fault == FAULT_NAN)
        return;
    if (facts_decide(&r->facts, inst_arg(check, 0)) != ALWAYS) {
        facts_assume(&r->facts, inst_arg(check, 0), true);
        return;
    }
    diag_remark(c, TOPIC_CHECKS, check->at, "`%s` needs no check: %s%s",
                source_excerpt(c, check->at),
                check->attr.fault == FAULT_INDEX      ? "the index is in range"
                : check->attr.fault == FAULT_DIVISION ? "the divisor is not 0"
                                                      : "the histogram's lengths are right",
                which_copies(r->program, check->at));
    ir_remove(check);
}

/* The border control goes too, so that probes that differ only in that can be merged. */
static void walk_probe(Ranger *r, Inst *inst)
{
    Compiler *c = r->program->compiler;
    ProbeInfo *probe = &inst->attr.probe;
    if (probe->interior || !facts_cover(&r->facts, inst))
        return;
    probe->interior = true;
    probe->leaf.border = BORDER_NONE;
    inst->args.count = 1 + probe->dim;
    diag_remark(c, TOPIC_CHECKS, inst->at, "`%s` needs no border test: `inside` holds there%s",
                source_excerpt(c, inst->at), which_copies(r->program, inst->at));
}

static void walk_store(Ranger *r, const Inst *store)
{
    const Global *global = store->attr.global;
    if (global->type != TY_INT || global->changes || global->input)
        return;
    const Interval stored = facts_interval(&r->facts, inst_arg(store, 0));
    r->globals[global->index] = arena_copy(r->facts.scope.arena, &stored, 1, sizeof stored);
}

static void walk_value(Ranger *r, Inst *inst)
{
    Value *v = inst_result(inst);
    if (inst->op == OP_SELECT)
        inst->args.items[0] = settle(r, inst_arg(inst, 0));
    if (inst->op == OP_GLOBAL && r->globals[inst->attr.global->index])
        facts_confine(&r->facts, v, *r->globals[inst->attr.global->index]);
    else if (v->type == TY_INT)
        facts_define(&r->facts, inst);
}

static void walk_block(Ranger *r, Block *block)
{
    FOR_EACH_INST (inst, block) {
        switch (inst->op) {
        case OP_IF: walk_branch(r, inst); break;
        case OP_LOOP: walk_loop(r, inst); break;
        case OP_STAGE: walk_stage(r, inst); break;
        case OP_CHECK: walk_check(r, inst); break;
        case OP_PROBE: walk_probe(r, inst); break;
        case OP_STORE: walk_store(r, inst); break;
        default:
            if (inst->results.count == 1)
                walk_value(r, inst);
        }
    }
}

static void walk_function(Ranger *r, Function *f)
{
    const int mark = scope_enter(&r->facts.scope);
    walk_block(r, f->body);
    scope_leave(&r->facts.scope, mark);
}

void opt_ranges(Program *p)
{
    Arena scratch = {0};
    Ranger r = {p, facts_new(p, &scratch), NEW_ARRAY(&scratch, Interval *, p->globals.count)};
    walk_function(&r, p->initialize);
    FOR_EACH (f, p->functions)
        if (f != p->initialize)
            walk_function(&r, f);
    helpers_update_effects(p);
    arena_free(&scratch);
}
