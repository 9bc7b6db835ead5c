/* codegen/contract.c: a probe as straight-line arithmetic.
 *
 * The kernel is separable, so the stencil is summed along y, then z, then x, as the runtime's
 * general code does it. Each partial sum depends only on the orders of the axes summed so far, so a
 * value, its gradient and its Hessian share most of theirs. The sums advance a fetch at a time,
 * which keeps few of them live. */
#include "codegen/expand.h"

typedef enum { TERM_FRACTION, TERM_WEIGHT, TERM_WORD, TERM_SAMPLE, TERM_COLUMN, TERM_SUM } TermKind;

/* Names something that a site has computed. Unused members are zero. */
typedef struct {
    TermKind kind;
    int axis;           /* of a fraction or weight; the last one summed, of a sum */
    int component;      /* of a sum */
    int order[MAX_DIM]; /* of the axes summed */
    int tap[MAX_DIM];   /* the last taken on `axis`, and the place on those not yet summed */
} TermKey;

typedef struct {
    Value *value;
    Value *exported; /* the same, as seen after the `if` that holds the site's work */
} Term;

typedef struct {
    Builder *b;
    Site *site;
    const Inst *first;
    ProbeInfo info;
    int taps, rows_at_once;
    bool by_columns;
    Value *stencil;
} Contraction;

static Value *seen_outside(Program *p, const Site *site, Term *term)
{
    Inst *branch = site->work->owner;
    if (site->work == site->probes.items[0]->parent)
        return term->value;
    if (!term->exported)
        term->exported = ir_add_merge(p, branch, term->value, ir_undefined(p, term->value->type));
    return term->exported;
}

static Value *recall(Contraction *c, TermKey key)
{
    for (const Site *site = c->site; site; site = site->outer) {
        Term *term = table_get(&site->terms, &key, sizeof key);
        if (term)
            return site == c->site ? term->value : seen_outside(c->b->program, site, term);
    }
    return NULL;
}

static Value *remember(Contraction *c, TermKey key, Value *value)
{
    Arena *arena = c->b->program->arena;
    Term *term = NEW(arena, Term);
    term->value = value;
    *table_place(arena, &c->site->terms, &key, sizeof key) = term;
    return value;
}

static Value *fraction(Contraction *c, int axis)
{
    const TermKey key = {.kind = TERM_FRACTION, .axis = axis};
    Value *known = recall(c, key), *x = inst_arg(c->first, 1 + axis);
    return known ? known : remember(c, key, IR_OP(c->b, OP_SUB, x, IR_OP(c->b, OP_FLOOR, x)));
}

static Value *horner(Builder *b, const double *polynomial, int power, Value *x)
{
    Value *sum = ir_real(b->program, polynomial[power]);
    while (power-- > 0)
        sum = IR_OP(b, OP_FMA, sum, x, ir_real(b->program, polynomial[power]));
    return sum;
}

static Value *weight(Contraction *c, int axis, int order, int tap)
{
    const TermKey key = {.kind = TERM_WEIGHT, .axis = axis, .order = {order}, .tap = {tap}};
    Value *known = recall(c, key);
    if (known)
        return known;
    double polynomial[MAX_KERNEL_DEGREE + 1];
    kernel_weight(c->info.leaf.kernel, order, tap, polynomial);
    const int degree = kernel_degree(c->info.leaf.kernel) - order;
    return remember(c, key, horner(c->b, polynomial, degree > 0 ? degree : 0, fraction(c, axis)));
}

static Value *stencil(Contraction *c)
{
    if (!c->stencil) {
        Value *corners = ir_apply(c->b, OP_CORNERS, 1 + c->info.dim, c->first->args.items);
        corners->def->attr.probe = c->info;
        Inst *inst = ir_emit(c->b, OP_STENCIL, 2, (Value *[]){inst_arg(c->first, 0), corners});
        inst->attr.probe = c->info;
        c->stencil = ir_add_result(c->b->program, inst, TY_STENCIL);
    }
    return c->stencil;
}

/* How many places are fetched together, from a multiple of four on. */
static int places_from(const Contraction *c, int first)
{
    return c->taps * c->info.components - first > 2 ? 4 : 2;
}

static Value *fetched(Contraction *c, int place, int y, int z)
{
    TermKey key = {.kind = TERM_SAMPLE, .tap = {place, y, z}};
    Value *known = recall(c, key);
    if (known)
        return known;
    Program *p = c->b->program;
    const int first = place / 4 * 4;
    Inst *fetch = ir_emit(c->b, OP_FETCH, 4,
                          (Value *[]){stencil(c), ir_int(p, y), ir_int(p, z), ir_int(p, first)});
    fetch->attr.probe = c->info;
    for (key.tap[0] = first; key.tap[0] < first + places_from(c, first); key.tap[0]++)
        remember(c, key, ir_add_result(p, fetch, TY_REAL));
    return fetch->results.items[place - first];
}

/* The word that holds a narrow sample. */
static Value *word(Contraction *c, int place, int y, int z, int to_a_word)
{
    const TermKey wanted = {.kind = TERM_WORD, .tap = {place - place % to_a_word, y, z}};
    Value *known = recall(c, wanted);
    if (known)
        return known;
    Program *p = c->b->program;
    const int first = place / 4 * 4;
    const int top = y - y % c->rows_at_once;
    Value *args[] = {stencil(c), ir_int(p, top), ir_int(p, z), ir_int(p, first),
                     ir_int(p, c->rows_at_once)};
    Inst *packed = ir_emit(c->b, OP_PACKED, 5, args);
    packed->attr.probe = c->info;
    for (int row = top; row < top + c->rows_at_once; row++)
        for (int at = first; at < first + places_from(c, first); at += to_a_word)
            remember(c, (TermKey){.kind = TERM_WORD, .tap = {at, row, z}},
                     ir_add_result(p, packed, TY_INT));
    return recall(c, wanted);
}

/* A site inside another unpacks the words again, which costs less than storing every sample. */
static Value *unpacked(Contraction *c, int place, int y, int z, int to_a_word)
{
    const TermKey key = {.kind = TERM_SAMPLE, .tap = {place, y, z}};
    const Term *known = table_get(&c->site->terms, &key, sizeof key);
    if (known)
        return known->value;
    Value *all = word(c, place, y, z, to_a_word);
    Value *one = IR_OP(c->b, OP_UNPACK, all, ir_int(c->b->program, place % to_a_word));
    one->def->attr.probe = c->info;
    return remember(c, key, one);
}

static Value *sample(Contraction *c, int place, int y, int z)
{
    const int to_a_word = (int)sizeof(int32_t) / sample_bytes(c->info.guess);
    return to_a_word > 1 ? unpacked(c, place, y, z, to_a_word) : fetched(c, place, y, z);
}

/* The sum along y, with no derivative, at one place of a plane's rows: see
 * runtime/lanes/columns.h. */
static Value *column(Contraction *c, int place, int z)
{
    TermKey key = {.kind = TERM_COLUMN, .tap = {place, 0, z}};
    Value *known = recall(c, key);
    if (known)
        return known;
    const int first = place - place % 8;
    const int end = first + (first + 8 <= c->taps * c->info.components ? 8 : 4);
    Program *p = c->b->program;
    Value *args[COLUMNS_FIRST_WEIGHT + MAX_TAPS] = {stencil(c), ir_int(p, z), ir_int(p, first)};
    for (int y = 0; y < c->taps; y++)
        args[COLUMNS_FIRST_WEIGHT + y] = weight(c, 1, 0, y);
    Inst *columns = ir_emit(c->b, OP_COLUMNS, COLUMNS_FIRST_WEIGHT + c->taps, args);
    columns->attr.probe = c->info;
    for (key.tap[0] = first; key.tap[0] < end; key.tap[0]++)
        remember(c, key, ir_add_result(p, columns, TY_REAL));
    return columns->results.items[place - first];
}

static bool has_column(const Contraction *c, int place)
{
    const int places = c->taps * c->info.components;
    return c->by_columns && place < places - places % 4;
}

static bool is_summed_after(int axis, int other)
{
    return other != 0 && (axis == 0 || axis > other);
}

static TermKey sum_key(const RtProbe *leaf, int axis, const int tap[MAX_DIM])
{
    TermKey key = {.kind = TERM_SUM, .axis = axis, .component = leaf->component};
    for (int a = 0; a < MAX_DIM; a++) {
        key.order[a] = is_summed_after(a, axis) ? 0 : leaf->order[a];
        key.tap[a] = is_summed_after(axis, a) ? 0 : tap[a];
    }
    return key;
}

/* The sum along `axis` of taps 0 to tap[axis], the axes before it having been summed in full. */
static Value *sum(Contraction *c, const RtProbe *leaf, int axis, const int tap[MAX_DIM])
{
    const TermKey key = sum_key(leaf, axis, tap);
    Value *known = recall(c, key);
    if (known)
        return known;
    const int place = tap[0] * c->info.components + leaf->component;
    if (axis == 1 && has_column(c, place))
        return remember(c, key, column(c, place, tap[2]));

    int other[MAX_DIM] = {tap[0], tap[1], tap[2]};
    other[axis]--;
    Value *so_far = tap[axis] > 0 ? sum(c, leaf, axis, other) : NULL;
    other[axis]++;
    const int inner = (axis > 0 ? axis : c->info.dim) - 1; /* 0 if this axis is the first */
    if (inner > 0)
        other[inner] = c->taps - 1;
    Value *item = inner > 0 ? sum(c, leaf, inner, other) : sample(c, place, tap[1], tap[2]);
    Value *w = weight(c, axis, leaf->order[axis], tap[axis]);
    return remember(c, key,
                    so_far ? IR_OP(c->b, OP_FMA, item, w, so_far) : IR_OP(c->b, OP_MUL, item, w));
}

static bool is_known(const Contraction *c, TermKey key)
{
    const Site *site = c->site;
    while (site && !table_get(&site->terms, &key, sizeof key))
        site = site->outer;
    return site != NULL;
}

/* Take one more sample into the leaf's sums, unless an outer site has already done without it. */
static void advance(Contraction *c, const RtProbe *leaf, int place, int y, int z)
{
    const int last = c->taps - 1, dim = c->info.dim, x = place / c->info.components;
    const bool plane_ends = dim < 2 || y == last;
    if (place % c->info.components != leaf->component || x > last)
        return;
    if (dim > 1 && !is_known(c, sum_key(leaf, 1, (int[]){x, last, z})) &&
        (plane_ends || !has_column(c, place)))
        sum(c, leaf, 1, (int[]){x, y, z});
    if (dim > 2 && plane_ends && !is_known(c, sum_key(leaf, 2, (int[]){x, last, last})))
        sum(c, leaf, 2, (int[]){x, last, z});
    if (plane_ends && (dim < 3 || z == last) && !is_known(c, sum_key(leaf, 0, (int[]){last, 0, 0})))
        sum(c, leaf, 0, (int[]){x, y, z});
}

/* A site inside this one finds no samples to reuse, but few vector fields are probed that way, and
 * few fields in a stage. */
static bool suits_columns(const Program *p, const Site *site, int taps)
{
    const ProbeInfo *info = &site->probes.items[0]->attr.probe;
    FOR_EACH (probe, site->probes) {
        if (probe->attr.probe.leaf.order[1] > 0)
            return false;
    }
    const bool floats = info->guess == SAMPLE_F32 && !p->compiler->settings.use_double;
    const int fewest = site->probes.items[0]->parent->function->kind == FUNCTION_STAGE ? 4 : 8;
    return floats && taps * info->components >= fewest && info->dim > 1 && !site->outer;
}

/* A plane's words are quicker fetched together, but a Hessian's sums leave no registers for them.
 */
static int rows_at_once(const Site *site, int taps)
{
    FOR_EACH (probe, site->probes) {
        if (probe->attr.probe.dim == 1 || probe->attr.probe.leaf.order[1] > 1)
            return 1;
    }
    return taps;
}

void contract_site(Builder *b, Site *site, Value **values)
{
    const Inst *first = site->probes.items[0];
    const ProbeInfo info = first->attr.probe;
    const int taps = 2 * kernel_support(info.leaf.kernel);
    Contraction c = {b,
                     site,
                     first,
                     info,
                     taps,
                     rows_at_once(site, taps),
                     suits_columns(b->program, site, taps),
                     NULL};
    const int last_y = info.dim > 1 ? c.taps - 1 : 0, last_z = info.dim > 2 ? c.taps - 1 : 0;
    site->work = b->block;
    if (!site->outer)
        stencil(&c); /* first, so that its loads are under way while the weights are found */
    for (int four = 0; four < taps * info.components; four += 4)
        for (int z = 0; z <= last_z; z++)
            for (int y = 0; y <= last_y; y++)
                for (int place = four; place < four + 4; place++)
                    FOR_EACH (probe, site->probes)
                        advance(&c, &probe->attr.probe.leaf, place, y, z);
    FOR_EACH (probe, site->probes)
        *values++ = sum(&c, &probe->attr.probe.leaf, 0, (int[]){taps - 1, last_y, last_z});
}
