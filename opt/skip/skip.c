/* opt/skip/skip.c: choosing the probes to guard, and the cases in which they are skipped. */
#include "opt/skip/skip.h"

#include "opt/skip/bounds.h"
#include "opt/skip/lookup.h"
#include "opt/skip/region.h"
#include "support/diag.h"

enum {
    MOST_GUARDS = 8,      /* in a program: each has a map, and copies some code */
    MOST_CANDIDATES = 10, /* premises for one probe */
    STUDY_FUEL = 4 << 20,
};

/* A probe that is needed however a test comes out. */
typedef struct {
    const Inst *probe;
    const char *test;
} Refusal;

typedef LIST(Refusal) Refusals;

/* The search for one probe's cases. */
typedef struct {
    Study *study;
    Bounds bounds;
    LIST(Premise) candidates;
    Cases found; /* the cheapest first */
    int least_cost;
    bool all_interior;
} Search;

/* A candidate compares something that comes from the probe, and bounds can settle it. */
static void note_candidate(Inst *inst, void *context)
{
    Search *search = context;
    if (probes_same_place(inst, search->study->probe))
        search->all_interior &= inst->attr.probe.interior;
    if (!inst_compares(inst, TY_REAL) || study_same(search->study, inst_result(inst)))
        return;
    for (int outcome = 0; outcome < 2 && search->candidates.count < MOST_CANDIDATES; outcome++) {
        const Premise premise = {inst_result(inst), outcome};
        if (!value_is_literal(bounds_prove(&search->bounds, premise)))
            LIST_PUSH(search->study->program->arena, search->candidates, premise);
    }
}

static bool has_premise(const Case *c, const Value *test, bool outcome)
{
    for (int i = 0; i < c->count; i++)
        if (c->premises[i].test == test && c->premises[i].outcome == outcome)
            return true;
    return false;
}

static bool implies_one_found(const Search *search, const Case *c)
{
    FOR_EACH (other, search->found) {
        int shared = 0;
        for (int i = 0; i < other.count; i++)
            shared += has_premise(c, other.premises[i].test, other.premises[i].outcome);
        if (shared == other.count)
            return true;
    }
    return false;
}

static void try_case(Search *search, const Case *c)
{
    Study *s = search->study;
    if (s->fuel <= 0 || implies_one_found(search, c) || !study_case(s, c))
        return;
    Cases *found = &search->found;
    LIST_PUSH(s->program->arena, *found, *c);
    if (found->count == 1 || s->cost < search->least_cost) {
        found->items[found->count - 1] = found->items[0];
        found->items[0] = *c;
        search->least_cost = s->cost;
    }
}

/* Each way to bring the case up to `size` premises with the candidates from `next` on. */
static void try_cases(Search *search, Case c, int size, int next)
{
    if (c.count == size) {
        try_case(search, &c);
        return;
    }
    for (int i = next; i < search->candidates.count; i++) {
        const Premise premise = search->candidates.items[i];
        if (has_premise(&c, premise.test, !premise.outcome))
            continue;
        Case longer = c;
        longer.premises[longer.count++] = premise;
        try_cases(search, longer, size, i + 1);
    }
}

/* Whether the region does in this case just what it does in another, whose exports are given. */
static bool does_the_same(Study *s, const Case *c, const Region *region, Value *const *exports)
{
    for (int i = 0; i < c->count; i++)
        if (!region_holds(region, c->premises[i].test->def))
            return false;
    study_case(s, c);
    for (int i = 0; i < region->exports.count; i++)
        if (!exports[i] || exports[i] != study_plain(s, region->exports.items[i]))
            return false;
    return !s->steers_effects;
}

/* The first case, and all that its code serves as well, such as the other side of a window. */
static Cases cases_like_first(Study *s, const Cases *found, const Region *region)
{
    Arena *arena = s->program->arena;
    Cases like = {0};
    LIST_PUSH(arena, like, found->items[0]);
    if (s->steers_effects)
        return like;
    Value **exports = NEW_ARRAY(arena, Value *, (size_t)region->exports.count);
    for (int i = 0; i < region->exports.count; i++)
        exports[i] = study_plain(s, region->exports.items[i]);
    for (int i = 1; i < found->count; i++)
        if (does_the_same(s, &found->items[i], region, exports))
            LIST_PUSH(arena, like, found->items[i]);
    study_case(s, &found->items[0]);
    return like;
}

static void explain(Program *p, const Inst *probe, const Cases *cases)
{
    Compiler *c = p->compiler;
    const char *text = "";
    FOR_EACH (one, *cases)
        for (int i = 0; i < one.count; i++)
            text = arena_format(p->arena, "%s%s`%s`", text,
                                i       ? " and "
                                : *text ? ", or "
                                        : "",
                                source_excerpt(c, one.premises[i].test->def->at));
    diag_remark(c, TOPIC_SKIPPING, probe->at,
                "`%s` is skipped in blocks of the image whose samples settle %s%s",
                source_excerpt(c, probe->at), text, which_copies(p, probe->at));
}

/* A comparison that the programmer wrote, not one within a built-in such as `clamp`; or NULL. */
static const char *written_candidate(Compiler *c, const Search *search)
{
    FOR_EACH (premise, search->candidates) {
        const char *test = source_excerpt(c, premise.test->def->at);
        if (strpbrk(test, "<=>"))
            return test;
    }
    return NULL;
}

/* If no case spares the probe, `refusals` may get the reason. */
static bool try_guard(Study *s, Inst *probe, Refusals *refusals)
{
    Program *p = s->program;
    Function *f = probe->parent->function;
    Search search = {.study = s, .all_interior = true};
    search.bounds = bounds_new(terms_scratch(p, f, probe->at), probe);
    if (!bounds_is_fixed(&search.bounds, inst_arg(probe, 0)))
        return false;
    const Case none = {0};
    s->probe = probe;
    if (study_case(s, &none))
        return false; /* nothing needs it at all */
    block_walk(f->body, note_candidate, &search);
    for (int size = 1; size <= MAX_PREMISES; size++)
        try_cases(&search, none, size, 0);

    if (!search.found.count) {
        const char *test = written_candidate(p->compiler, &search);
        if (test && s->fuel > 0)
            LIST_PUSH(p->arena, *refusals, (Refusal){probe, test});
        return false;
    }
    Region region;
    if (!study_case(s, &search.found.items[0]) || !region_find(s, &region))
        return false;
    const Cases cases = cases_like_first(s, &search.found, &region);
    const bool inside = probe->attr.probe.interior && probe->parent == region.first->parent;
    const GuardReach reach = inside                ? REACH_INSIDE
                             : search.all_interior ? REACH_HARMLESS
                                                   : REACH_ANYWHERE;
    Builder b = ir_before(p, region.first);
    region_guard(s, &region, lookup_emit(&b, probe, &cases, reach));
    explain(p, probe, &cases);
    return true;
}

typedef struct {
    Arena *arena;
    Insts probes;
} Collector;

static void collect_probe(Inst *inst, void *context)
{
    static const int underived[MAX_DIM] = {0};
    Collector *c = context;
    if (inst->op == OP_PROBE && !memcmp(inst->attr.probe.leaf.order, underived, sizeof underived))
        LIST_PUSH(c->arena, c->probes, inst);
}

static bool shares_a_place(const Insts *guarded, const Inst *probe)
{
    FOR_EACH (other, *guarded)
        if (probes_same_place(probe, other))
            return true;
    return false;
}

/* One probe in the source may be many here: copies, components, or the images of one field. */
static void explain_refusal(Compiler *c, Refusal refusal, const Insts *guarded)
{
    const Span at = refusal.probe->at;
    FOR_EACH (other, *guarded)
        if (other->at.start == at.start && other->at.end == at.end)
            return;
    if (!shares_a_place(guarded, refusal.probe))
        diag_remark(c, TOPIC_SKIPPING, at,
                    "`%s` is never skipped: it is needed however `%s` comes out",
                    source_excerpt(c, at), refusal.test);
}

void opt_skip_empty_space(Program *p)
{
    Collector collector = {.arena = p->arena};
    FOR_EACH (f, p->functions)
        if (f->kind != FUNCTION_GLOBAL && f->kind != FUNCTION_HELPER)
            block_walk(f->body, collect_probe, &collector);

    /* Last to first, so that a region that is copied already has its inner guards. */
    Study study = {.program = p, .fuel = STUDY_FUEL};
    Insts guarded = {0};
    Refusals refusals = {0};
    for (int i = collector.probes.count - 1; i >= 0; i--) {
        Inst *probe = collector.probes.items[i];
        if (study.fuel <= 0 || guarded.count == MOST_GUARDS)
            break;
        if (!shares_a_place(&guarded, probe) && try_guard(&study, probe, &refusals))
            LIST_PUSH(p->arena, guarded, probe);
    }
    FOR_EACH (refusal, refusals)
        explain_refusal(p->compiler, refusal, &guarded);
}
