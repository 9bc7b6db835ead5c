/* opt/simplify.c: one walk that folds constants, applies algebra, reuses available expressions and
 * removes branches. A rewrite puts new code in the place of the old, and the walk resumes there, so
 * rewrites feed each other. Within an arm, the test that led there is a constant. */
#include "eval/eval.h"
#include "opt/algebra.h"
#include "opt/control.h"
#include "opt/helpers.h"
#include "opt/numbering.h"
#include "opt/opt.h"
#include "opt/scope.h"
#include "simple/edit.h"

enum { MAX_ROUNDS = 3, MAX_TEST_DEPTH = 8 };

/* What the initialization stored in a global that never changes: one of these, or neither. */
typedef struct {
    Value *constant;
    Global *same_as;
} Content;

typedef struct {
    Program *program;
    Arena *scratch;
    Scope available; /* from an expression's key to the first instruction that computes it */
    Scope tests;     /* from a bool's id to the constant that it is here */
    Key key;
    Content *contents;     /* by the global's index */
    Value **stored;        /* likewise: what this function stored in it */
    Table holders;         /* from a value's id to the first global that holds it */
    LIST(uint64_t) probes; /* by id: a bit for each probe that the value is computed from */
    int probe_count;
    bool again; /* another round would find more */
} Simplifier;

static void simplify_block(Simplifier *s, Block *block);

static bool replace_inst(Inst *inst, Value *with)
{
    if (!with)
        return false;
    ir_replace(inst_result(inst), with);
    ir_remove(inst);
    return true;
}

/* ---- Tests whose outcome is known ---- */

static void assume(Simplifier *s, Value *test, bool outcome, int depth)
{
    scope_set(&s->tests, &test->id, sizeof test->id, ir_bool(s->program, outcome));
    if (depth == MAX_TEST_DEPTH)
        return;
    if (value_is(test, OP_NOT))
        assume(s, inst_arg(test->def, 0), !outcome, depth + 1);
    else if (value_is(test, outcome ? OP_AND : OP_OR))
        FOR_EACH (part, test->def->args)
            assume(s, part, outcome, depth + 1);
}

static void update_operands(Simplifier *s, Inst *inst)
{
    ir_resolve_all(&inst->args);
    for (int i = 0; i < inst->args.count; i++) {
        const Value *arg = inst_arg(inst, i);
        if (arg->type != TY_BOOL || value_is_literal(arg))
            continue;
        Value *known = table_get(&s->tests.table, &arg->id, sizeof arg->id);
        if (known)
            inst->args.items[i] = known;
    }
}

static bool simplify_check(Simplifier *s, Inst *check)
{
    Value *test = inst_arg(check, 0);
    if (value_is_undefined(test) || value_is_bool(test, true)) {
        ir_remove(check);
        return true;
    }
    if (check->attr.fault != FAULT_NAN)
        assume(s, test, true, 0);
    return false;
}

/* ---- Globals ---- */

static void note_store(Simplifier *s, const Inst *store)
{
    Global *global = store->attr.global;
    Value *v = inst_arg(store, 0);
    if (global->changes || global->input)
        return;
    s->stored[global->index] = v;
    Content *content = &s->contents[global->index];
    if (value_is_constant(v)) {
        content->constant = v;
    } else if (value_is(v, OP_GLOBAL) && !v->def->attr.global->changes) {
        content->same_as = v->def->attr.global;
    } else {
        void **holder = value_place(s->scratch, &s->holders, v);
        content->same_as = *holder;
        if (!*holder)
            *holder = global;
    }
}

static bool simplify_global(Simplifier *s, Inst *read)
{
    const int index = read->attr.global->index;
    Value *stored = s->stored[index];
    if (stored && !value_is_literal(stored) &&
        value_block(stored)->function == read->parent->function)
        return replace_inst(read, stored);
    if (s->contents[index].same_as)
        read->attr.global = s->contents[index].same_as;
    return replace_inst(read, s->contents[index].constant);
}

/* ---- Branches and loops ---- */

static uint64_t probes_behind(const Simplifier *s, const Value *v)
{
    return v->id < s->probes.count ? s->probes.items[v->id] : 0;
}

static uint64_t probes_behind_all(const Simplifier *s, const Values *values)
{
    uint64_t probes = 0;
    FOR_EACH (v, *values)
        probes |= probes_behind(s, v);
    return probes;
}

static void note_probes(Simplifier *s, const Inst *inst)
{
    uint64_t probes = probes_behind_all(s, &inst->args);
    if (inst->op == OP_PROBE)
        probes |= UINT64_C(1) << (s->probe_count++ % 64);
    FOR_EACH (result, inst->results) {
        while (s->probes.count <= result->id)
            LIST_PUSH(s->scratch, s->probes, 0);
        s->probes.items[result->id] = probes;
    }
}

/* Whether the arms need a probe that the test does not, which opt_sink may bring under the test. */
static bool may_spare_a_probe(const Simplifier *s, const Inst *branch)
{
    const uint64_t probes = probes_behind_all(s, &branch->blocks[0]->yields) |
                            probes_behind_all(s, &branch->blocks[1]->yields);
    return probes & ~probes_behind(s, inst_arg(branch, 0));
}

static void simplify_nested(Simplifier *s, Block *block, Value *test, bool outcome)
{
    const int available = scope_enter(&s->available), tests = scope_enter(&s->tests);
    if (test)
        assume(s, test, outcome, 0);
    simplify_block(s, block);
    scope_leave(&s->available, available);
    scope_leave(&s->tests, tests);
}

/* Gives the instruction at which to resume. */
static Inst *simplify_branch(Simplifier *s, Inst *branch)
{
    control_drop_negation(branch);
    for (int arm = 0; arm < 2; arm++)
        simplify_nested(s, branch->blocks[arm], inst_arg(branch, 0), arm == 0);
    control_drop_plain_results(s->program, branch);
    Block *block = branch->parent;
    Inst *previous = branch->previous, *next = branch->next;
    if (control_is_cheap(branch) && !may_spare_a_probe(s, branch)) {
        control_flatten(s->program, branch);
        return previous ? previous->next : block->first;
    }
    s->again |= control_join(s->program, branch);
    return next;
}

/* ---- Expressions ---- */

static bool reuse(Simplifier *s, Inst *inst)
{
    key_of_expression(s->scratch, &s->key, inst, NULL);
    const Inst *first = table_get(&s->available.table, s->key.items, key_size(&s->key));
    if (!first) {
        scope_set(&s->available, s->key.items, key_size(&s->key), inst);
        note_probes(s, inst);
        return false;
    }
    for (int k = 0; k < inst->results.count; k++)
        ir_replace(inst->results.items[k], first->results.items[k]);
    ir_remove(inst);
    return true;
}

static Value *simpler_value(Program *p, Inst *inst)
{
    if (inst->results.count != 1 || inst->callee || inst_effect(inst) != PURE)
        return NULL;
    Value *folded = eval_fold(p, inst);
    return folded ? folded : algebra_simplify(p, inst);
}

/* Asking the first image that has a grid, rather than a later one, lets the later be freed. */
static void forward_grid(Inst *inst)
{
    const int k = inst->op == OP_STAGE ? STAGE_TARGET : 0;
    if (inst->op == OP_STAGE || op_is(inst->op, GEOMETRY))
        inst->args.items[k] = image_with_same_grid(inst_arg(inst, k));
}

/* Says whether the instruction has gone. */
static bool rewrite(Simplifier *s, Inst *inst)
{
    forward_grid(inst);
    switch (inst->op) {
    case OP_IF:
    case OP_LOOP: return control_settle(inst);
    case OP_CHECK: return simplify_check(s, inst);
    case OP_STORE: note_store(s, inst); return false;
    case OP_GLOBAL: return simplify_global(s, inst) || (is_repeatable(inst) && reuse(s, inst));
    case OP_CALL: helpers_take_results(s->program, inst); break;
    default: break;
    }
    return replace_inst(inst, simpler_value(s->program, inst)) ||
           (is_repeatable(inst) && reuse(s, inst));
}

static void simplify_block(Simplifier *s, Block *block)
{
    for (Inst *inst = block->first; inst;) {
        Inst *previous = inst->previous;
        update_operands(s, inst);
        if (rewrite(s, inst)) {
            inst = previous ? previous->next : block->first;
        } else if (inst->op == OP_IF) {
            inst = simplify_branch(s, inst);
        } else {
            if (inst->blocks[0])
                simplify_nested(s, inst->blocks[0], NULL, false);
            inst = inst->next;
        }
    }
    ir_resolve_all(&block->yields);
}

static void simplify_function(Simplifier *s, Function *f)
{
    simplify_nested(s, f->body, NULL, false);
    if (f->kind == FUNCTION_HELPER)
        f->effect = block_effect(f->body);
}

/* Helpers come before their callers, and the initialization before what reads its globals. */
static int turn_of(const Program *p, const Function *f)
{
    return f->kind == FUNCTION_HELPER ? 0 : f == p->initialize ? 1 : 2;
}

static bool simplify_round(Program *p)
{
    Arena scratch = {0};
    Simplifier s = {
        .program = p,
        .scratch = &scratch,
        .available.arena = &scratch,
        .tests.arena = &scratch,
        .contents = NEW_ARRAY(&scratch, Content, p->globals.count),
        .stored = NEW_ARRAY(&scratch, Value *, p->globals.count),
    };
    for (int turn = 0; turn <= 2; turn++)
        FOR_EACH (f, p->functions)
            if (turn_of(p, f) == turn)
                simplify_function(&s, f);
    arena_free(&scratch);
    return s.again;
}

void opt_simplify(Program *p)
{
    for (int round = 1; round <= MAX_ROUNDS; round++) {
        const bool again = simplify_round(p);
        /* A parameter that has been put to use still looks as if it could be, so try only once. */
        const bool took_arguments = round == 1 && helpers_take_arguments(p);
        if (!again && !took_arguments)
            break;
    }
}
