/* opt/sink.c: move each instruction into the innermost arm that holds all its uses, but never into
 * a loop or a stage. The walk goes backward, so an instruction's users have found their places
 * before it. */
#include "opt/opt.h"
#include "opt/stencils.h"
#include "simple/edit.h"
#include "support/diag.h"

/* A block, in the tree as it stands after its owner has moved. */
typedef struct Place {
    Block *block;
    const struct Place *outer;
    int depth;
} Place;

/* The probes of one block that read the same samples. */
typedef struct {
    int unplaced;
    const Place *around; /* the innermost place that holds all that have been placed */
    bool occupied;       /* one of them is in that very block */
} Siblings;

typedef struct {
    Program *program;
    Arena *scratch;
    const Place **uses; /* by id: the innermost place that holds all the uses seen so far */
    bool replaces;      /* the function assigns to an element of a sequence */
} Sinker;

/* Either may be NULL, for nowhere. */
static const Place *enclosing(const Place *a, const Place *b)
{
    if (!a || !b)
        return a ? a : b;
    while (a != b)
        if (a->depth > b->depth)
            a = a->outer;
        else
            b = b->outer;
    return a;
}

static void note_uses(Sinker *s, const Values *values, const Place *place)
{
    FOR_EACH (v, *values) {
        const Place *known = s->uses[v->id];
        if (v->kind == VALUE_RESULT && !(known && known->block == v->def->parent))
            s->uses[v->id] = enclosing(known, place);
    }
}

/* What strand code reads does not change while it runs, so there it can be read later. But an item
 * that is read after an assignment to its sequence would keep opt_overwrite from sparing a copy. */
static bool may_be_put_off(const Sinker *s, const Inst *inst)
{
    if (s->replaces && inst->op == OP_ITEM)
        return false;
    return inst_effect(inst) <= (block_is_global(inst->parent) ? PURE : READS);
}

static const Place *best_place(const Sinker *s, const Inst *inst, const Place *here)
{
    const Place *best = NULL;
    FOR_EACH (result, inst->results)
        best = enclosing(best, s->uses[result->id]);
    for (const Place *place = best; place && place != here; place = place->outer)
        if (place->block->owner->op != OP_IF)
            best = place->outer;
    return best && best != here && may_be_put_off(s, inst) ? best : here;
}

static Siblings *siblings_of(Sinker *s, Table *stencils, const Inst *probe)
{
    const StencilKey key = stencil_key(probe);
    void **place = table_place(s->scratch, stencils, &key, sizeof key);
    if (!*place)
        *place = NEW(s->scratch, Siblings);
    return *place;
}

/* Siblings that went to separate arms would each fetch the samples, so one stays above them all. */
static const Place *place_among(Siblings *siblings, const Place *best)
{
    const Place *around = enclosing(siblings->around, best);
    siblings->occupied = best == around || (siblings->occupied && siblings->around == around);
    siblings->around = around;
    return --siblings->unplaced == 0 && !siblings->occupied ? around : best;
}

static void explain(Compiler *c, const Inst *probe, const Place *place)
{
    diag_remark(c, TOPIC_BRANCHES, probe->at, "`%s` is put off until the branch on %s needs it",
                source_excerpt(c, probe->at),
                source_line_name(c, place->block->owner->at, probe->at));
}

static void sink_block(Sinker *s, Block *block, const Place *outer)
{
    Place *here = NEW(s->scratch, Place);
    *here = (Place){block, outer, outer ? outer->depth + 1 : 0};
    Table stencils = {0};
    FOR_EACH_INST (inst, block)
        if (inst->op == OP_PROBE)
            siblings_of(s, &stencils, inst)->unplaced++;
    note_uses(s, &block->yields, here);
    for (Inst *inst = block->last, *previous = NULL; inst; inst = previous) {
        previous = inst->previous;
        const Place *place = best_place(s, inst, here);
        if (inst->op == OP_PROBE)
            place = place_among(siblings_of(s, &stencils, inst), place);
        if (place != here)
            ir_move(inst, place->block, place->block->first);
        if (place != here && inst->op == OP_PROBE)
            explain(s->program->compiler, inst, place);
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            sink_block(s, inst->blocks[i], place);
        note_uses(s, &inst->args, place);
    }
}

void opt_sink(Program *p)
{
    Arena scratch = {0};
    Sinker s = {p, &scratch, NEW_ARRAY(&scratch, const Place *, p->value_count), false};
    FOR_EACH (f, p->functions) {
        s.replaces = block_uses(f->body, OP_REPLACE);
        sink_block(&s, f->body, NULL);
    }
    arena_free(&scratch);
}
