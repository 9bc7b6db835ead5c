/* simple/lower/histograms.c: `histogram`, of sequences and over images. */
#include "simple/lower/lowering.h"

#include "support/source.h"

/* ---- Of sequences. A REPLACE does nothing out of range, which is how a bin is dropped. ---- */

static Value *add_to_bin(Lowering *l, Value *totals, Value *bin, Value *amount)
{
    return EMIT(l, REPLACE, totals, bin, EMIT(l, ADD, EMIT(l, ITEM, totals, bin), amount));
}

static Flat count_one(Lowering *l, Op op, Flat counts, Flat bin)
{
    (void)op;
    return flat_of(l, add_to_bin(l, counts.leaves[0], bin.leaves[0], ir_int(l->program, 1)));
}

Flat histogram_of(Lowering *l, Value *length, Value *bins, Value *weights)
{
    Value *count = EMIT(l, LENGTH, bins);
    if (weights)
        require_same_length(l, count, EMIT(l, LENGTH, weights));
    Value *zeros = sequence_filled(l, length, ir_zero(l->program, weights ? TY_REAL : TY_INT));
    const Loop loop = loop_below(l, count);
    Value *totals = loop_carry(l, &loop, zeros);
    Value *amount = weights ? EMIT(l, ITEM, weights, loop.counter) : ir_int(l->program, 1);
    Value *bin = EMIT(l, ITEM, bins, loop.counter);
    totals = loop_yield(&loop, totals, add_to_bin(l, totals, bin, amount));
    loop_close(l, &loop);
    return flat_of(l, totals);
}

/* ---- With weights, over images ----
 * The n-th bin goes with the n-th weight. If both comprehensions visit the same samples then one
 * stage makes both, and otherwise the sequences have to be built. */

typedef struct {
    const Expr *e;
    Grid grid;
} Side;

static bool same_names(const Expr *a, const Expr *b)
{
    const Variable *p = a->over_image.position, *q = b->over_image.position;
    if (p || q)
        return p && q && strcmp(p->name, q->name) == 0;
    for (int axis = 0; axis < a->over_image.indices.count; axis++)
        if (strcmp(a->over_image.indices.items[axis]->name,
                   b->over_image.indices.items[axis]->name) != 0)
            return false;
    return true;
}

static bool same_text(const Compiler *c, Span a, Span b)
{
    const int length = a.end - a.start;
    return length == b.end - b.start &&
           memcmp(c->source.text + a.start, c->source.text + b.start, (size_t)length) == 0;
}

/* They stand in one scope, so a test that is spelt the same means the same. */
static bool plainly_pass_alike(const Lowering *l, Side a, Side b)
{
    const Expr *first = a.e->over_image.test, *second = b.e->over_image.test;
    if (!first || !second)
        return first == second;
    const bool same_grid = grid_source(a.grid.image) == grid_source(b.grid.image);
    return same_names(a.e, b.e) && (same_grid || !a.e->over_image.position) &&
           same_text(l->compiler, first->at, second->at);
}

static Value *same_sizes(Lowering *l, Grid a, Grid b)
{
    Value *same = ir_bool(l->program, true);
    if (grid_source(a.image) == grid_source(b.image))
        return same;
    const Flat sizes = grid_sizes(l, a);
    const Flat equal = zip(l, OP_EQUAL, sizes, grid_sizes(l, b));
    for (int axis = 0; axis < equal.count; axis++)
        same = both(l, same, equal.leaves[axis]);
    return same;
}

static Value *visit_same_samples(Lowering *l, Side a, Side b)
{
    Value *sizes_agree = same_sizes(l, a.grid, b.grid);
    if (plainly_pass_alike(l, a, b))
        return sizes_agree;
    Fork *fork = fork_open(l, sizes_agree);
    const Sweep sweep = sweep_open(l, a.grid, (StageInfo){SINK_REDUCTION, REDUCE_ALL, 0}, NULL);
    Value *first = visit_sample(l, a.e, a.grid, sweep.indices);
    Value *agree = EMIT(l, EQUAL, first, visit_sample(l, b.e, b.grid, sweep.indices));
    const Flat all = sweep_close(l, &sweep, ir_bool(l->program, true), flat_of(l, agree));
    fork_switch(l, fork);
    return fork_choose(l, fork, all, flat_of(l, ir_bool(l->program, false))).leaves[0];
}

static Flat weigh_in_one_stage(Lowering *l, Value *length, Side bins, Side weights)
{
    const Sweep sweep = sweep_open(l, bins.grid, (StageInfo){.sink = SINK_HISTOGRAM}, length);
    Value *keep = visit_sample(l, bins.e, bins.grid, sweep.indices);
    Flat items[2] = {lower_if_kept(l, keep, bins.e->over_image.element)};
    name_sample(l, weights.e, weights.grid, sweep.indices);
    items[1] = lower_if_kept(l, keep, weights.e->over_image.element);
    return sweep_close(l, &sweep, keep, flat_join(l, 2, items));
}

static Flat weigh_over_images(Lowering *l, Value *length, const Expr *first, const Expr *second)
{
    const Side bins = {first, grid_of(l, first)};
    const Side weights = {second, grid_of(l, second)};
    Value *paired = visit_same_samples(l, bins, weights);
    if (value_is_bool(paired, true))
        return weigh_in_one_stage(l, length, bins, weights);
    Fork *fork = fork_open(l, paired);
    const Flat at_once = weigh_in_one_stage(l, length, bins, weights);
    fork_switch(l, fork);
    Value *all_bins = collect_samples(l, first, bins.grid).leaves[0];
    Value *all_weights = collect_samples(l, second, weights.grid).leaves[0];
    return fork_choose(l, fork, at_once, histogram_of(l, length, all_bins, all_weights));
}

/* ---- Choosing among them ---- */

static int image_dim(const Expr *e)
{
    return e->kind == EXPR_OVER_IMAGE ? e->over_image.image->type->dim : 0;
}

static Flat count_bins(Lowering *l, Value *length, const Expr *bins)
{
    if (image_dim(bins))
        return stage_elements(l, bins, grid_of(l, bins), (StageInfo){.sink = SINK_HISTOGRAM},
                              length);
    const Flat zeros = flat_of(l, sequence_filled(l, length, ir_int(l->program, 0)));
    const Stream s = stream_of(l, bins);
    return stream_fold(l, &s, count_one, OP_ADD, zeros);
}

static Flat weigh_bins(Lowering *l, Value *length, const Expr *bins, const Expr *weights)
{
    if (image_dim(bins) && image_dim(bins) == image_dim(weights))
        return weigh_over_images(l, length, bins, weights);
    Value *all_bins = lower_scalar(l, bins);
    return histogram_of(l, length, all_bins, lower_scalar(l, weights));
}

Flat lower_histogram(Lowering *l, const Expr *e)
{
    Expr *const *args = e->builtin.args.items;
    Value *length = lower_scalar(l, args[0]);
    require_bins(l, length);
    return e->builtin.args.count == 2 ? count_bins(l, length, args[1])
                                      : weigh_bins(l, length, args[1], args[2]);
}
