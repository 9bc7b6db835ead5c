/* opt/phis.c: merge the results of `if`s and loops that are proved equal.
 *
 * A loop's carried values are first taken to be one family that never changes. Numbering the
 * function under that belief shows which of them start or turn out differently, and those part from
 * the family. When a round parts nothing, the belief is an induction, and each member is replaced
 * by its family's head. Replacements are a union-find, so families that meet become one. */
#include "opt/numbering.h"
#include "opt/opt.h"
#include "simple/edit.h"

/* A chain of carried values can part one link a round. After this many we believe nothing. */
enum { MAX_ROUNDS = 12 };

/* What is believed of a carried value. A zeroed one is the first belief. */
typedef struct {
    bool changes; /* from its initial value */
    int head;     /* the first of the loop's carried values that it equals */
} Belief;

typedef struct {
    Numbering numbering;
    Belief *beliefs; /* by the id of the loop's result */
    bool trusting, revised;
} Families;

static void number_block(Families *f, const Block *block);

static Belief *belief_in(const Families *f, const Inst *loop, int k)
{
    return &f->beliefs[loop->results.items[k]->id];
}

static void number_as_believed(Families *f, const Inst *loop)
{
    Numbering *n = &f->numbering;
    for (int k = 0; k < loop->results.count; k++) {
        Belief *belief = belief_in(f, loop, k);
        if (!f->trusting)
            *belief = (Belief){.changes = true, .head = k};
        Value *initial = number_of(n, loop_initial(loop, k));
        n->numbers[loop_param(loop, k)->id] =
            belief->changes ? loop_param(loop, belief->head) : initial;
        n->numbers[loop->results.items[k]->id] =
            belief->changes ? loop->results.items[belief->head] : initial;
    }
}

static void revise_beliefs(Families *f, const Inst *loop)
{
    const Numbering *n = &f->numbering;
    Table heads = {0};
    for (int k = 0; k < loop->results.count; k++) {
        Belief *belief = belief_in(f, loop, k);
        const Value *initial = number_of(n, loop_initial(loop, k));
        const Value *next = number_of(n, loop_next(loop, k));
        const bool changes = belief->changes || next != initial;
        const int key[] = {changes, belief->head, initial->id, next->id};
        void **head = table_place(n->arena, &heads, key, sizeof key);
        if (!*head)
            *head = arena_copy(n->arena, &k, 1, sizeof k);
        const Belief revised = {.changes = changes, .head = *(int *)*head};
        f->revised |= changes && (!belief->changes || revised.head != belief->head);
        *belief = revised;
    }
}

static void number_block(Families *f, const Block *block)
{
    FOR_EACH_INST (inst, block) {
        if (inst->op == OP_LOOP)
            number_as_believed(f, inst);
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            number_block(f, inst->blocks[i]);
        if (inst->op == OP_LOOP)
            revise_beliefs(f, inst);
        else
            number_results(&f->numbering, inst);
    }
}

static void merge_carried(const Families *f, Inst *loop)
{
    for (int k = loop->results.count - 1; k >= 0; k--) {
        const Belief *belief = belief_in(f, loop, k);
        if (belief->changes && belief->head == k)
            continue;
        Value *initial = loop_initial(loop, k);
        ir_replace(loop_param(loop, k), belief->changes ? loop_param(loop, belief->head) : initial);
        ir_replace(loop->results.items[k],
                   belief->changes ? loop->results.items[belief->head] : initial);
        ir_remove_result(loop, k);
    }
}

/* A number may lie where the `if` cannot see it, so results are compared with each other too. */
static void merge_results(const Families *f, Inst *branch)
{
    const Numbering *n = &f->numbering;
    Table fellows = {0};
    FOR_EACH (result, branch->results) {
        Value *number = number_of(n, result), *equal = ir_resolve(number);
        if (equal == result ||
            !(value_is_literal(equal) || block_contains(value_block(equal), branch->parent))) {
            void **first = value_place(n->arena, &fellows, number);
            equal = *first = *first ? *first : result;
        }
        ir_replace(result, equal);
    }
    for (int k = branch->results.count - 1; k >= 0; k--)
        if (branch->results.items[k]->replacement)
            ir_remove_result(branch, k);
}

static void merge_block(const Families *f, Block *block)
{
    FOR_EACH_INST (inst, block) {
        if (inst->op == OP_LOOP)
            merge_carried(f, inst);
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            merge_block(f, inst->blocks[i]);
        if (inst->op == OP_IF)
            merge_results(f, inst);
    }
}

static void merge_function(Families *f, Block *body)
{
    Arena scratch = {0};
    int round = 0;
    do {
        arena_free(&scratch);
        f->numbering = (Numbering){.arena = &scratch, .numbers = f->numbering.numbers};
        f->trusting = ++round < MAX_ROUNDS;
        f->revised = false;
        number_block(f, body);
    } while (f->revised);
    merge_block(f, body);
    ir_apply_replacements(body);
    arena_free(&scratch);
}

void opt_merge_phis(Program *p)
{
    Arena scratch = {0};
    Families f = {
        .numbering.numbers = NEW_ARRAY(&scratch, Value *, p->value_count),
        .beliefs = NEW_ARRAY(&scratch, Belief, p->value_count),
    };
    FOR_EACH (function, p->functions)
        merge_function(&f, function->body);
    arena_free(&scratch);
}
