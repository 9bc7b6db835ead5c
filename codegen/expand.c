/* codegen/expand.c: group the probes into sites, and choose the code for each.
 *
 * A hot site gets inline arithmetic for the sample type that was guessed, and a call of the
 * runtime's general code for any other, and at the border. The rest get only the call, which keeps
 * compiles short. */
#include "codegen/expand.h"

#include "codegen/codegen.h"
#include "codegen/opencl.h"
#include "simple/edit.h"
#include "support/diag.h"

/* Multiplications inlined, in one site and in the program. The C compiler does about 5,000 a
 * second, and the general code is less than twice as slow. */
enum { SITE_BUDGET = 1200, PROGRAM_BUDGET = 3000 };

/* However small a site is, finding its stencil costs the C compiler a tenth of a second. */
enum { MOST_INLINE_SITES = 16 };

typedef struct {
    Program *p;
    Table latest; /* by SiteKey, the innermost site of the block being visited or those round it */
    int budget, inline_sites;
    const Site *unpaired; /* the last inline site, unless it is the second of a pair */
    bool hot;             /* the function is worth inline code */
} Expansion;

int stencil_places(const ProbeInfo *info)
{
    int places = 1;
    for (int axis = 0; axis < info->dim; axis++)
        places *= 2 * kernel_support(info->leaf.kernel);
    return places;
}

int derivative_count(int dim, int order)
{
    int count = 1;
    for (int i = 1; i <= dim; i++)
        count = count * (order + i) / i;
    return count;
}

static int total_order(const RtProbe *leaf)
{
    return leaf->order[0] + leaf->order[1] + leaf->order[2];
}

/* Which of a PROBE_ANY's results is the leaf's. */
static int probe_any_place(const Inst *inst, const RtProbe *leaf)
{
    const ProbeInfo *group = &inst->attr.probe;
    int left = group->leaf.order[0];
    int k = (leaf->component - group->leaf.component) * derivative_count(group->dim, left);
    for (int axis = 0; axis < group->dim; axis++)
        for (int order = 0; order < leaf->order[axis]; order++)
            k += derivative_count(group->dim - 1 - axis, left--);
    return k;
}

typedef struct {
    int first, count, order;
} Extent;

static Extent extent_of(const Site *site)
{
    int first = site->probes.items[0]->attr.probe.leaf.component, last = first, order = 0;
    FOR_EACH (probe, site->probes) {
        const RtProbe *leaf = &probe->attr.probe.leaf;
        first = leaf->component < first ? leaf->component : first;
        last = leaf->component > last ? leaf->component : last;
        order = total_order(leaf) > order ? total_order(leaf) : order;
    }
    return (Extent){first, last - first + 1, order};
}

static Inst *call_general_code(Builder *b, const Site *site, Value **values)
{
    const Inst *first = site->probes.items[0];
    const Extent extent = extent_of(site);
    Inst *inst = ir_emit(b, OP_PROBE_ANY, first->args.count, first->args.items);
    ProbeInfo *group = &inst->attr.probe;
    *group = first->attr.probe;
    group->leaf = (RtProbe){group->leaf.kernel, group->leaf.border, extent.first, {extent.order}};
    for (int i = extent.count * derivative_count(group->dim, extent.order); i > 0; i--)
        ir_add_result(b->program, inst, TY_REAL);
    FOR_EACH (probe, site->probes)
        *values++ = inst->results.items[probe_any_place(inst, &probe->attr.probe.leaf)];
    return inst;
}

/* Or can be made to, by add_gradient. */
static bool covers(Extent given, Extent wanted)
{
    return (wanted.order <= given.order || wanted.order == 1) && wanted.first >= given.first &&
           wanted.first + wanted.count <= given.first + given.count;
}

/* A gradient costs the general code a fifth more than a value, and far less than a second call. */
static void add_gradient(Program *p, Inst *call)
{
    ProbeInfo *group = &call->attr.probe;
    const Values values = call->results;
    call->results = (Values){0};
    group->leaf.order[0] = 1;
    FOR_EACH (value, values) {
        LIST_PUSH(p->arena, call->results, value);
        for (int axis = 0; axis < group->dim; axis++)
            ir_add_result(p, call, TY_REAL);
    }
}

/* The general code gives every derivative up to an order, so the call of a site round this one may
 * have done the work: a gradient that is used only after a test of the Hessian, say. */
static bool reuse_general_code(Program *p, const Site *site, Value **values)
{
    const Site *outer = site->outer;
    while (outer && !(outer->general && covers(extent_of(outer), extent_of(site))))
        outer = outer->outer;
    if (!outer)
        return false;
    Inst *call = outer->general;
    if (extent_of(site).order > call->attr.probe.leaf.order[0])
        add_gradient(p, call);
    FOR_EACH (probe, site->probes) {
        Value *value = call->results.items[probe_any_place(call, &probe->attr.probe.leaf)];
        *values++ = ir_add_merge(p, call->parent->owner, ir_undefined(p, TY_REAL), value);
    }
    return true;
}

/* Roughly, the multiplications of its inline code, with a fetched sample counting as two. */
static int cost_of(const Site *site)
{
    const ProbeInfo *info = &site->probes.items[0]->attr.probe;
    const Extent extent = extent_of(site);
    return stencil_places(info) *
           (extent.count * (extent.order + 1) + (site->outer ? 0 : 2 * info->components));
}

/* The general code sums each lane's own rows, which beats dealing many long ones to the lanes. */
static bool has_many_long_rows(const ProbeInfo *info)
{
    const int taps = 2 * kernel_support(info->leaf.kernel);
    return info->dim == MAX_DIM && taps > 2 && taps * info->components > 4;
}

static bool earns_inline_code(Expansion *e, const Site *site)
{
    const int cost = cost_of(site);
    if (!e->hot || has_many_long_rows(&site->probes.items[0]->attr.probe) || cost > SITE_BUDGET ||
        cost > e->budget || e->inline_sites == MOST_INLINE_SITES)
        return false;
    e->budget -= cost;
    e->inline_sites++;
    return true;
}

/* Finding a stencil is a long chain with little to do. So if a site follows another that it does
 * not need, both chains come before the first one's work, and run side by side. */
static void pair_sites(Expansion *e, const Site *site)
{
    const Site *before = e->unpaired;
    e->unpaired = site;
    if (!before || before->work->owner->parent != site->work->owner->parent)
        return;
    Inst *mark = before->work->owner, *first = before->work->first;
    ir_move(first, mark->parent, mark);
    if (make_ready_before(mark, site->in_place->def)) {
        ir_move(site->work->first, mark->parent, mark);
        e->unpaired = NULL;
    } else {
        ir_move(first, before->work, before->work->first);
    }
}

static void inline_for_guess(Expansion *e, Builder *b, Site *site, Value **values)
{
    Program *p = b->program;
    const Inst *first = site->probes.items[0];
    if (site->outer) {
        site->in_place = site->outer->in_place;
    } else {
        site->in_place = ir_apply(b, OP_IN_PLACE, 1 + first->attr.probe.dim, first->args.items);
        site->in_place->def->attr.probe = first->attr.probe;
    }
    Inst *branch = ir_if(b, site->in_place);
    Builder fast = ir_at_end(p, branch->blocks[0], b->at);
    Builder general = ir_at_end(p, branch->blocks[1], b->at);
    Value **others = NEW_ARRAY(p->arena, Value *, site->probes.count);
    contract_site(&fast, site, values);
    if (!site->outer)
        pair_sites(e, site);
    if (!reuse_general_code(p, site, others))
        site->general = call_general_code(&general, site, others);
    for (int i = 0; i < site->probes.count; i++)
        values[i] = ir_add_merge(p, branch, values[i], others[i]);
}

static void explain(Program *p, const Site *site)
{
    Compiler *c = p->compiler;
    const Span at = site->probes.items[0]->at;
    if (site->outer && site->work) {
        const Span outer = site->outer->probes.items[0]->at;
        diag_remark(c, TOPIC_PROBES, at, "`%s` reuses the samples and sums of `%s` (%s)",
                    source_excerpt(c, at), source_excerpt(c, outer),
                    source_line_name(c, outer, at));
    }
    int previous = at.start;
    FOR_EACH (probe, site->probes) {
        if (probe->at.start != at.start && probe->at.start != previous)
            diag_remark(c, TOPIC_PROBES, probe->at, "`%s` shares one fetch with `%s` (%s)",
                        source_excerpt(c, probe->at), source_excerpt(c, at),
                        source_line_name(c, at, probe->at));
        previous = probe->at.start;
    }
}

static void expand_site(Expansion *e, Site *site)
{
    Program *p = e->p;
    Builder b = ir_before(p, site->probes.items[0]);
    Value **values = NEW_ARRAY(p->arena, Value *, site->probes.count);
    if (!earns_inline_code(e, site))
        call_general_code(&b, site, values);
    else
        inline_for_guess(e, &b, site, values);
    explain(p, site);
    FOR_EACH (probe, site->probes) {
        ir_replace(inst_result(probe), *values++);
        ir_remove(probe);
    }
}

SiteKey site_key(const Inst *probe)
{
    SiteKey key = {.kernel = probe->attr.probe.leaf.kernel,
                   .border = probe->attr.probe.leaf.border};
    for (int i = 0; i < probe->args.count; i++)
        key.operands[i] = inst_arg(probe, i);
    return key;
}

/* The site of each probe that is the first of its site, by the probe's address. */
static Table find_sites(Arena *arena, Block *block)
{
    Table by_key = {0}, by_first = {0};
    FOR_EACH_INST (inst, block) {
        if (inst->op != OP_PROBE)
            continue;
        const SiteKey key = site_key(inst);
        void **site = table_place(arena, &by_key, &key, sizeof key);
        if (!*site)
            *site = *table_place(arena, &by_first, &inst, sizeof(Inst *)) = NEW(arena, Site);
        LIST_PUSH(arena, ((Site *)*site)->probes, inst);
    }
    return by_first;
}

/* The nearest site with inline code whose values are visible at the probe. */
static const Site *enclosing(const Site *site, const Inst *probe)
{
    while (site && !(block_contains(site->probes.items[0]->parent, probe->parent) &&
                     site->probes.items[0]->attr.probe.guess == probe->attr.probe.guess))
        site = site->outer;
    return site;
}

/* `inside` is two tests on each axis, against bounds that the emitter finds once. */
static void expand_inside(Program *p, Inst *inst)
{
    Builder b = ir_before(p, inst);
    const int support = kernel_support(inst->attr.probe.leaf.kernel);
    Value *all = NULL;
    for (int axis = 0; axis + 1 < inst->args.count; axis++) {
        Value *x = inst_arg(inst, axis + 1);
        Value *size = ir_image_entry(&b, OP_IMAGE_SIZE, inst_arg(inst, 0), axis, 0);
        Value *end = IR_OP(&b, OP_TO_REAL, IR_OP(&b, OP_SUB, size, ir_int(p, support)));
        Value *above = IR_OP(&b, OP_LESS, ir_real(p, support - 1), x);
        Value *within = IR_OP(&b, OP_AND, above, IR_OP(&b, OP_LESS, x, end));
        all = all ? IR_OP(&b, OP_AND, all, within) : within;
    }
    ir_replace(inst_result(inst), all);
    ir_remove(inst);
}

static void expand_block(Expansion *e, Block *block)
{
    Arena *arena = e->p->arena;
    const Table sites = find_sites(arena, block);
    LIST(Inst *) insts = {0}; /* a site removes probes that come later */
    FOR_EACH_INST (inst, block)
        LIST_PUSH(arena, insts, inst);
    FOR_EACH (inst, insts) {
        Site *site = table_get(&sites, &inst, sizeof(Inst *));
        if (site) {
            const SiteKey key = site_key(inst);
            void **latest = table_place(arena, &e->latest, &key, sizeof key);
            site->outer = enclosing(*latest, inst);
            expand_site(e, site);
            *latest = site->work ? site : *latest;
        }
        if (inst->op == OP_INSIDE)
            expand_inside(e->p, inst);
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            expand_block(e, inst->blocks[i]);
    }
}

static void expand_function(Expansion *e, Function *f, bool hot)
{
    e->hot = hot && f->kind != FUNCTION_GLOBAL && !strands_run_on_device(e->p);
    expand_block(e, f->body);
    ir_apply_replacements(f->body);
}

void codegen_expand_probes(Program *p)
{
    opencl_settle_target(p);
    Expansion e = {.p = p, .budget = PROGRAM_BUDGET};
    /* What runs once for each strand matters only if `update` is not where the probing is. */
    Function *update = p->strand.update;
    const bool update_probes = !update || block_uses(update->body, OP_PROBE);
    if (strands_run_on_device(p))
        opencl_gather_probes(p);
    else
        shorten_positions(p);
    interleave_probes(p);
    if (update)
        expand_function(&e, update, true);
    FOR_EACH (f, p->functions) {
        if (f != update)
            expand_function(
                &e, f, f->kind == FUNCTION_STAGE || (f->kind != FUNCTION_HELPER && !update_probes));
    }
}
