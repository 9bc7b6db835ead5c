/* opt/at_once.c: run an array of strands as a stage, if each stabilizes in its first update.
 *
 * Needs: to follow hoisting, and to come before opt_outline_stages.
 * Gives: `at_once` in place of `update` and `stabilize`: a stage over the iterators that makes a
 *        strand, runs them both and yields its outputs. `create` stays, for outputs before the run.
 * Why:   such a strand needs no state, status or queue, which cost more than most filters do. */
#include "opt/opt.h"
#include "simple/edit.h"
#include "support/diag.h"

static bool any_method_uses(const Strand *strand, Op op)
{
    return block_uses(strand->create->body, op) || block_uses(strand->update->body, op) ||
           (strand->stabilize && block_uses(strand->stabilize->body, op));
}

static bool has_plain_outputs(const Program *p)
{
    FOR_EACH (output, p->outputs)
        if (!output.global && (output.state.count == 0 || output.state.items[0]->type > TY_REAL))
            return false;
    return p->outputs.count > 0 && !p->outputs.items[0].global;
}

/* Why strands that update once cannot be a stage; or NULL. */
static const char *obstacle(const Program *p)
{
    const Strand *strand = &p->strand;
    if (strand->stepped || strand->start || p->global_start)
        return "they run in super-steps, or there is a `start`";
    if (strand->iterators.count < 1 || strand->iterators.count > MAX_DIM)
        return "a grid has from one to three iterators";
    if (!has_plain_outputs(p))
        return "an output is a sequence";
    if (any_method_uses(strand, OP_PRINT) || block_uses(strand->create->body, OP_CHECK))
        return "they print, or making one can fail, and that must happen in order";
    /* Square packets keep more lanes busy in a loop, and the strand's own cost is then small. */
    if (any_method_uses(strand, OP_LOOP) || any_method_uses(strand, OP_LEAP))
        return "they have a loop";
    return NULL;
}

/* Writes the function out with these values for its parameters, and gives what it yields. */
static Values inline_function(Builder *b, const Function *f, Values args)
{
    Program *p = b->program;
    ValueMap map = {0};
    for (int k = 0; k < f->body->params.count; k++)
        value_map_set(p, &map, f->body->params.items[k], args.items[k]);
    FOR_EACH_INST (inst, f->body)
        ir_copy(b, inst, &map);
    Values yields = {0};
    FOR_EACH (yield, f->body->yields)
        LIST_PUSH(p->arena, yields, value_map_get(&map, yield));
    return yields;
}

static void remove_function(Program *p, Function **f)
{
    for (int i = p->functions.count - 1; i >= 0; i--)
        if (p->functions.items[i] == *f)
            LIST_REMOVE(p->functions, i);
    *f = NULL;
}

/* The last iterator varies fastest, as a stage's first index does. */
static void make_stage(Program *p)
{
    Strand *strand = &p->strand;
    const int dim = strand->iterators.count;
    strand->at_once = ir_new_function(p, FUNCTION_GLOBAL, "at_once", strand->update->at);
    Builder b = ir_at_end(p, strand->at_once->body, strand->update->at);
    Value *sizes[MAX_DIM];
    for (int axis = 0; axis < dim; axis++)
        sizes[axis] = ir_read_global(&b, strand->iterators.items[dim - 1 - axis].count);
    b.block = ir_stage(&b, (StageInfo){.sink = SINK_OUTPUTS, .dim = dim}, sizes, NULL)->blocks[0];

    Values state = {0};
    for (int axis = dim - 1; axis >= 0; axis--)
        LIST_PUSH(p->arena, state, b.block->params.items[axis]);
    state = inline_function(&b, strand->update, inline_function(&b, strand->create, state));
    if (strand->stabilize)
        state = inline_function(&b, strand->stabilize, state);
    FOR_EACH (output, p->outputs)
        FOR_EACH (var, output.state)
            ir_add_yield(p, b.block, state.items[var->index]);
    remove_function(p, &strand->update);
    remove_function(p, &strand->stabilize);
}

void opt_run_at_once(Program *p)
{
    const Strand *strand = &p->strand;
    if (!strand->is_array || p->compiler->settings.target == TARGET_OPENCL)
        return;
    Value *const *stops = strand->update->body->yields.items + strand->state.count;
    if (!value_is_bool(stops[0], true) || !value_is_bool(stops[1], false))
        return;
    const char *why = obstacle(p);
    if (why)
        diag_remark(p->compiler, TOPIC_STAGES, strand->update->at,
                    "the strands update once, but do not run as a stage: %s", why);
    else
        make_stage(p);
}
