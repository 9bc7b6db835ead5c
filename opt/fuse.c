/* opt/fuse.c: when the lanes of a packet part at an `if`, both arms run. So dear work that both do
 * is done once before the `if`, each lane selecting its own arm's operands:
 *
 *     if (c) { v = F(p); } else { v = 2 * F(q); }    w = F(p if c else q); v = w if c else 2 * w;
 *
 * The cheap code that computes those operands comes out with it. */
#include "opt/costs.h"
#include "opt/numbering.h"
#include "opt/opt.h"
#include "opt/stencils.h"
#include "support/diag.h"

/* How much may come out of each arm for the sake of one job, in additions and in instructions. */
enum { PROBE_BUDGET = 80, MATHS_BUDGET = 16, MAX_FEEDERS = 128 };

/* One dear instruction, or all of an arm's probes that read the same samples. */
typedef struct Job {
    Insts insts;
    struct Job *next_alike;
} Job;

typedef LIST(Job *) Jobs;

/* The instructions of an arm that a job needs, in an order in which they can run. */
typedef struct {
    Inst *insts[MAX_FEEDERS];
    int count, visits, budget;
} Feeders;

typedef struct {
    Program *program;
    Arena *scratch;
    const bool *uniform;
    int known_values; /* how many `uniform` covers; the later ones are selected, and so vary */
    Key key;
} Fuser;

static bool varies(const Fuser *f, const Value *v)
{
    return v->id >= f->known_values || !is_uniform(f->uniform, v);
}

static bool is_dear(const Inst *inst)
{
    if (inst->op == OP_PROBE)
        return true;
    FOR_EACH (arg, inst->args)
        if (arg->type != TY_REAL && arg->type != TY_INT && inst->op != OP_CALL)
            return false;
    return (prim_info[inst->op].flags & COSTLY) && inst_effect(inst) == PURE &&
           speculation_cost(inst) == TOO_DEAR && inst->op != OP_QUOT && inst->op != OP_REM;
}

/* Work that is the same for all strands is left for lift_hoist. */
static Jobs find_jobs(Fuser *f, const Block *arm)
{
    Jobs jobs = {0};
    Table stencils = {0};
    FOR_EACH_INST (inst, arm) {
        if (!is_dear(inst) || !inst->results.count || !varies(f, inst_result(inst)))
            continue;
        void *alone = NULL, **place = &alone;
        if (inst->op == OP_PROBE) {
            const StencilKey key = stencil_key(inst);
            place = table_place(f->scratch, &stencils, &key, sizeof key);
        }
        if (!*place) {
            *place = NEW(f->scratch, Job);
            LIST_PUSH(f->scratch, jobs, *place);
        }
        Job *job = *place;
        LIST_PUSH(f->scratch, job->insts, inst);
    }
    return jobs;
}

/* Where the jobs that could be fused with this one are queued. An image is never selected. */
static void **queue_for(Fuser *f, Table *queues, const Job *job)
{
    const Inst *inst = job->insts.items[0];
    if (inst->op == OP_PROBE) {
        const StencilKey stencil = stencil_key(inst);
        const int key[] = {OP_PROBE, stencil.image, stencil.kernel, stencil.border,
                           stencil.interior};
        return table_place(f->scratch, queues, key, sizeof key);
    }
    key_of_operation(f->scratch, &f->key, inst);
    FOR_EACH (arg, inst->args)
        if (arg->type == TY_IMAGE)
            LIST_PUSH(f->scratch, f->key, arg->id);
    return table_place(f->scratch, queues, f->key.items, key_size(&f->key));
}

/* Says whether the operands that the arm computes are all cheap enough. */
static bool find_feeders(Feeders *feeders, const Inst *user)
{
    FOR_EACH (arg, user->args) {
        bool found = value_block(arg) != user->parent;
        for (int i = 0; i < feeders->count && !found; i++)
            found = feeders->insts[i] == arg->def;
        if (found)
            continue;
        feeders->budget -= speculation_cost(arg->def);
        if (feeders->budget < 0 || ++feeders->visits > MAX_FEEDERS ||
            !find_feeders(feeders, arg->def))
            return false;
        feeders->insts[feeders->count++] = arg->def;
    }
    return true;
}

static bool bring_out_feeders(Inst *branch, Job *const jobs[2])
{
    Feeders feeders[2];
    for (int arm = 0; arm < 2; arm++) {
        const bool probes = jobs[arm]->insts.items[0]->op == OP_PROBE;
        feeders[arm] = (Feeders){.budget = probes ? PROBE_BUDGET : MATHS_BUDGET};
        FOR_EACH (inst, jobs[arm]->insts)
            if (!find_feeders(&feeders[arm], inst))
                return false;
    }
    for (int arm = 0; arm < 2; arm++)
        for (int i = 0; i < feeders[arm].count; i++)
            ir_move(feeders[arm].insts[i], branch->parent, branch);
    return true;
}

/* Both arms' instructions come out, with the same operands, and opt_simplify then merges them. A
 * constant border's fill belongs to one component, so it cannot be selected for the whole job. */
static void fuse(Fuser *f, Inst *branch, Job *const jobs[2])
{
    const Inst *x = jobs[0]->insts.items[0], *y = jobs[1]->insts.items[0];
    const int count = x->op == OP_PROBE ? 1 + x->attr.probe.dim : x->args.count;
    Builder b = ir_before(f->program, branch);
    Value **selected = NEW_ARRAY(f->scratch, Value *, count);
    for (int i = 0; i < count; i++)
        selected[i] = inst_arg(x, i) == inst_arg(y, i) ? inst_arg(x, i)
                                                       : IR_OP(&b, OP_SELECT, inst_arg(branch, 0),
                                                               inst_arg(x, i), inst_arg(y, i));
    for (int arm = 0; arm < 2; arm++)
        FOR_EACH (inst, jobs[arm]->insts) {
            memcpy(inst->args.items, selected, (size_t)count * sizeof(Value *));
            ir_move(inst, branch->parent, branch);
        }
    Compiler *c = f->program->compiler;
    diag_remark(c, TOPIC_BRANCHES, x->at, "`%s` and `%s`, in the other arm, are computed as one",
                source_excerpt(c, x->at), source_excerpt(c, y->at));
}

static void fuse_branch(Fuser *f, Inst *branch)
{
    const Jobs if_true = find_jobs(f, branch->blocks[0]),
               if_false = find_jobs(f, branch->blocks[1]);
    Table queues = {0};
    for (int i = if_false.count - 1; i >= 0; i--) {
        void **queue = queue_for(f, &queues, if_false.items[i]);
        if_false.items[i]->next_alike = *queue;
        *queue = if_false.items[i];
    }
    FOR_EACH (job, if_true) {
        void **queue = queue_for(f, &queues, job);
        Job *const pair[2] = {job, *queue};
        if (pair[1] && bring_out_feeders(branch, pair)) {
            fuse(f, branch, pair);
            *queue = pair[1]->next_alike;
        }
    }
}

/* Inner branches come first, so that work can rise through a chain of `else if`s. */
static void fuse_block(Fuser *f, Block *block)
{
    FOR_EACH_INST (inst, block) {
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            fuse_block(f, inst->blocks[i]);
        if (inst->op == OP_IF && varies(f, inst_arg(inst, 0)) && !block_is_global(block))
            fuse_branch(f, inst);
    }
}

void opt_fuse_branches(Program *p)
{
    Arena scratch = {0};
    Fuser f = {p, &scratch, find_uniform_values(p, &scratch), p->value_count, {0}};
    FOR_EACH (function, p->functions)
        fuse_block(&f, function->body);
    arena_free(&scratch);
}
