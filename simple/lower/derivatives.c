/* simple/lower/derivatives.c: grad(f), for a function of the program's.
 *
 * As with a field, f is written out at independent variables, and simple/calculus/ differentiates
 * the scalars that come out. It adds the derivatives to f's own loops and stages, so a value and
 * all its derivatives take one pass. What calculus cannot see is whether the source allows them:
 * on the way through f, lowering notes the hazards, which are looked at once f is complete. */
#include "simple/lower/lowering.h"

/* A probe, or the making of an image or a histogram. */
struct Hazard {
    Span at;
    const char *name;   /* of the built-in; NULL for a probe */
    Flat input;         /* what has to depend on a variable for this to matter */
    Flat value;         /* of a probe, which matters only if the result is computed from it */
    int allowed, taken; /* derivatives */
};

/* One call, written out at variables. */
typedef struct {
    Flat variables, result;
    const Block *block;
    int first_hazard, end_hazard;
    int order; /* of the highest derivative taken so far */
} Trace;

/* ---- Hazards ---- */

static void note_hazard(Lowering *l, Hazard hazard)
{
    if (l->open_traces && !l->testing)
        LIST_PUSH(l->arena, l->hazards, arena_copy(l->arena, &hazard, 1, sizeof hazard));
}

Flat note_underivable(Lowering *l, const char *name, Flat made)
{
    note_hazard(l, (Hazard){.at = l->b.at, .name = name, .input = made});
    return made;
}

Flat note_probe(Lowering *l, int continuity, Flat position, Flat value)
{
    note_hazard(l,
                (Hazard){.at = l->b.at, .input = position, .value = value, .allowed = continuity});
    return value;
}

static Table sources_of(Lowering *l, const Trace *t, Flat values, bool through_ints)
{
    return calculus_sources(l->calculus, t->variables.leaves[0], values.count, values.leaves,
                            through_ints);
}

static bool has_any(const Table *set, Flat values)
{
    for (int i = 0; i < values.count; i++)
        if (value_entry(set, values.leaves[i]))
            return true;
    return false;
}

static _Noreturn void refuse(Lowering *l, const Expr *e, const Hazard *h)
{
    const AstFunction *f = e->call.function;
    const char *x = f->params.items[0]->name;
    if (h->name)
        diag_fatal(l->compiler, h->at, "not-differentiable",
                   "cannot differentiate `%s`: `%s` reaches this `%s`, which has no derivative",
                   f->name, x, h->name);
    diag_fatal(l->compiler, h->at, "not-differentiable",
               "cannot differentiate `%s`: this position depends on `%s`, so the field must be "
               "a field#%d, but it is a field#%d; ctmr gives a field#1, and bspln3 a field#2",
               f->name, x, h->taken, h->allowed);
}

/* A histogram's bins are ints, yet one that moves with x would make the derivative wrongly 0. */
static void check_hazards(Lowering *l, const Expr *e, const Trace *t)
{
    const int more = e->call.order - t->order;
    const Table needed = sources_of(l, t, t->result, false);
    for (int i = t->first_hazard; i < t->end_hazard; i++) {
        Hazard *h = l->hazards.items[i];
        if (!h->name && !h->taken && !has_any(&needed, h->value))
            continue;
        const Table inputs = sources_of(l, t, h->input, h->name && !h->input.form);
        h->taken += has_any(&inputs, t->variables) ? more : 0;
        if (h->taken > h->allowed)
            refuse(l, e, h);
    }
}

/* ---- Traces ---- */

static Trace *new_trace(Lowering *l, const AstFunction *function, Flats args)
{
    const Flat x = args.items[0];
    Trace *t = NEW(l->arena, Trace);
    *t = (Trace){
        .variables = flat_like(l, x), .block = l->b.block, .first_hazard = l->hazards.count};
    calculus_variables(l->calculus, &l->b, x.count, x.leaves, t->variables.leaves);
    args.items[0] = t->variables;
    const bool outer = l->must_inline;
    l->must_inline = true;
    l->open_traces++;
    t->result = lower_function_body(l, function, args.items);
    l->open_traces--;
    l->must_inline = outer;
    t->end_hazard = l->hazards.count;
    return t;
}

/* Derivatives that are added to an earlier call are computed whenever that is, so it has to be in
 * the same block. */
static bool serves(const Lowering *l, const Trace *t, int order)
{
    return t &&
           (t->block == l->b.block || (order <= t->order && block_contains(t->block, l->b.block)));
}

static Trace *trace_of(Lowering *l, const Expr *e, int order)
{
    const AstFunction *function = e->call.function;
    const Flats args = lower_exprs(l, e->call.args);
    if (l->testing)
        return new_trace(l, function, args);
    Key key = {0};
    key_add(l, &key, function);
    FOR_EACH (arg, args)
        key_add_flat(l, &key, arg);
    FOR_EACH (variable, l->callees[function->id].survey.free)
        key_add_flat(l, &key, l->values[variable->id]);
    void **place = key_place(l, &l->traces, &key);
    if (serves(l, *place, order))
        return *place;
    const int prints = l->prints;
    Trace *t = new_trace(l, function, args);
    if (l->prints == prints)
        *place = t;
    return t;
}

Flat lower_traced_call(Lowering *l, const Expr *e)
{
    return trace_of(l, e, 0)->result;
}

Flat differentiate(Lowering *l, Flat value, Flat variables)
{
    const int n = variables.count;
    const Flat result = flat_new(l, value.count * n);
    for (int i = 0; i < result.count; i++) {
        result.leaves[i] =
            calculus_derivative(l->calculus, value.leaves[i / n], variables.leaves[i % n]);
        lowering_check_size(l);
    }
    return result;
}

Flat lower_derivative(Lowering *l, const Expr *e)
{
    Trace *t = trace_of(l, e, e->call.order);
    if (t->order < e->call.order) {
        check_hazards(l, e, t);
        t->order = e->call.order;
    }
    Flat value = t->result;
    for (int i = 0; i < e->call.order; i++)
        value = differentiate(l, value, t->variables);
    return value;
}
