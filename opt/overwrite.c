/* opt/overwrite.c: assign to a sequence's element in place, where a loop would copy it each turn.
 *
 * Needs: to come after every pass that moves or copies code, since what it proves rests on order.
 * Gives: `original` on each REPLACE of a chain. A chain is the versions of one sequence, from a
 *        loop's parameter to its yield, where each is made from the one before, only the newest is
 *        ever read, and none is kept by anything else.
 *        A method's state has chains too, from its parameter to its yield: see StateVar.in_place.
 * Why:   a version then has either the items that the loop began with, which others may share, or
 *        a copy that the chain alone can see. So the first assignment copies, and no other does.
 *
 * That holds for each lane of a packet too. Every version leads to the yield and follows from the
 * parameter, so if one differs between lanes they all do, and each lane makes its own copy. */
#include "opt/opt.h"
#include "simple/build.h"
#include "support/diag.h"

typedef struct {
    Program *program;
    Arena *scratch;
    const Value **chain_of; /* by id: the parameter whose chain it was last found in */
    const Value *start;     /* the parameter whose chain is being followed */
    Insts replaces;         /* in that chain */
} Follower;

static bool is_version(const Follower *f, const Value *v)
{
    return f->chain_of[v->id] == f->start;
}

static Value *add_version(Follower *f, Value *v)
{
    f->chain_of[v->id] = f->start;
    return v;
}

enum { NO_VERSION = -1, SEVERAL_VERSIONS = -2 };

/* Where the one version stands among the values. */
static int find_version(const Follower *f, const Values *values)
{
    int found = NO_VERSION;
    for (int i = 0; i < values->count; i++)
        if (is_version(f, values->items[i]))
            found = found == NO_VERSION ? i : SEVERAL_VERSIONS;
    return found;
}

/* Each of these gives the newest version after the code, or NULL if the code breaks the chain. */
static Value *follow_block(Follower *f, const Block *block, Value *newest);

/* Whether the block's k-th yield is its newest version, and no other yield is a version at all. */
static bool hands_on(const Follower *f, const Block *block, const Value *newest, int k)
{
    const int found = find_version(f, &block->yields);
    if (found == NO_VERSION)
        return value_is_literal(block->yields.items[k]);
    return found == k && block->yields.items[k] == newest;
}

static Value *follow_if(Follower *f, const Inst *branch, Value *newest)
{
    const Block *yes = branch->blocks[0], *no = branch->blocks[1];
    const Value *after_yes = follow_block(f, yes, newest), *after_no = follow_block(f, no, newest);
    if (!after_yes || !after_no)
        return NULL;
    int k = find_version(f, &yes->yields);
    if (k == NO_VERSION)
        k = find_version(f, &no->yields);
    if (k == NO_VERSION)
        return after_yes == newest && after_no == newest ? newest : NULL;
    if (k == SEVERAL_VERSIONS || !hands_on(f, yes, after_yes, k) || !hands_on(f, no, after_no, k))
        return NULL;
    return add_version(f, branch->results.items[k]);
}

static bool carries_chain(Follower *f, const Inst *loop, int k)
{
    const Block *body = loop->blocks[0];
    const int place = LOOP_FIRST_CARRIED + k;
    const Value *last = follow_block(f, body, add_version(f, body->params.items[place]));
    return last && body->yields.items[place] == last && hands_on(f, body, last, place);
}

static Value *follow_loop(Follower *f, const Inst *loop, Value *newest)
{
    const Block *body = loop->blocks[0];
    const int place = find_version(f, &loop->args), k = place - LOOP_FIRST_INITIAL;
    if (place == NO_VERSION) {
        const bool unchanged = follow_block(f, body, newest) == newest;
        return unchanged && find_version(f, &body->yields) == NO_VERSION ? newest : NULL;
    }
    if (place == SEVERAL_VERSIONS || inst_arg(loop, place) != newest || !carries_chain(f, loop, k))
        return NULL;
    return add_version(f, loop->results.items[k]);
}

/* Whether the instruction is done with the sequences that it is given by the time that it ends. */
static bool only_reads(const Inst *inst)
{
    if (inst->op != OP_CALL)
        return inst->op == OP_ITEM || inst->op == OP_CONCAT;
    FOR_EACH (result, inst->results)
        if (type_is_sequence(result->type))
            return false;
    return !block_uses(inst->callee->body, OP_STORE) && !block_uses(inst->callee->body, OP_SPAWN);
}

static Value *follow_inst(Follower *f, Inst *inst, Value *newest)
{
    if (inst->op == OP_IF)
        return follow_if(f, inst, newest);
    if (inst->op == OP_LOOP)
        return follow_loop(f, inst, newest);
    if (inst->op == OP_LENGTH || find_version(f, &inst->args) == NO_VERSION)
        return newest; /* an old version keeps its length */
    FOR_EACH (arg, inst->args)
        if (is_version(f, arg) && arg != newest)
            return NULL;
    if (!op_is(inst->op, ALLOCATION) || inst_arg(inst, 0) != newest)
        return only_reads(inst) ? newest : NULL;
    if (inst->op == OP_REPLACE && !inst->attr.original)
        LIST_PUSH(f->scratch, f->replaces, inst);
    return add_version(f, inst_result(inst));
}

static Value *follow_block(Follower *f, const Block *block, Value *newest)
{
    for (Inst *inst = block->first; inst && newest; inst = inst->next)
        newest = follow_inst(f, inst, newest);
    return newest;
}

static void explain(const Program *p, const Inst *replace)
{
    const Value *original = replace->attr.original;
    diag_remark(p->compiler, TOPIC_SEQUENCES, replace->at, "`%s` %s%s",
                source_excerpt(p->compiler, replace->at),
                !original ? "copies the whole sequence"
                : state_in_place(p, original)
                    ? "changes the state in place, after one copy for each run of updates"
                    : "changes the sequence in place, after one copy for the whole loop",
                which_copies(p, replace->at));
}

/* An outer loop comes first, and so has the first claim on an assignment. */
static void visit(Inst *inst, void *follower)
{
    Follower *f = follower;
    if (inst->op == OP_REPLACE)
        explain(f->program, inst);
    for (int k = 0; inst->op == OP_LOOP && k < inst->results.count; k++) {
        f->start = loop_param(inst, k);
        f->replaces.count = 0;
        if (!type_is_sequence(f->start->type) || !carries_chain(f, inst, k))
            continue;
        FOR_EACH (replace, f->replaces)
            replace->attr.original = loop_initial(inst, k);
    }
}

/* The updates of a strand are a loop around all others. */
static void visit_state(Follower *f, const Block *update)
{
    FOR_EACH (var, f->program->strand.state) {
        Value *param = update->params.items[var->index];
        f->start = param;
        f->replaces.count = 0;
        if (!type_is_sequence(var->type))
            continue;
        const Value *last = follow_block(f, update, add_version(f, param));
        if (!last || !hands_on(f, update, last, var->index))
            continue;
        var->in_place = f->replaces.count > 0;
        FOR_EACH (replace, f->replaces)
            replace->attr.original = param;
    }
}

void opt_overwrite(Program *p)
{
    Arena scratch = {0};
    Follower f = {p, &scratch, NEW_ARRAY(&scratch, const Value *, p->value_count), NULL, {0}};
    if (p->strand.update)
        visit_state(&f, p->strand.update->body);
    FOR_EACH (function, p->functions)
        if (block_uses(function->body, OP_REPLACE))
            block_walk(function->body, visit, &f);
    arena_free(&scratch);
}
