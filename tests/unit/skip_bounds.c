/* What intervals prove about random expressions is true of every value that they could meet. */
#include "eval/eval.h"
#include "opt/skip/bounds.h"

#include <CUnit/Basic.h>
#include <math.h>

static Compiler compiler;
static Program *p;
static Builder b;
static Value *probe, *unknown;
static int draws;

static int draw(size_t choices)
{
    return (int)(random_real(1, draws++) * (float)choices);
}

#define DRAW_FROM(array) ((array)[draw(sizeof(array) / sizeof *(array))])

static const double numbers[] = {0, -0.0, 1, -1, 0.1, -2.5, 3, 40, 1e-30, 1e30, -1e30};
static const double wild[] = {0, 1, -7, 0.5, 1e30, INFINITY, -INFINITY, NAN};

static void begin(void)
{
    arena_free(&compiler.arena);
    p = ir_new_program(&compiler);
    b = ir_at_end(p, ir_new_function(p, FUNCTION_HELPER, "f", (Span){0})->body, (Span){0});
    unknown = ir_add_param(p, b.block, TY_REAL);
    probe = IR_OP(&b, OP_PROBE, ir_zero(p, TY_IMAGE), unknown);
    probe->def->attr.probe = (ProbeInfo){.dim = 1, .components = 1};
}

static Value *random_test(int depth);

static Value *random_number(int depth)
{
    static const Op ops[] = {OP_ADD, OP_SUB, OP_MUL,  OP_MUL, OP_DIV, OP_NEG,   OP_ABS,   OP_MIN,
                             OP_MAX, OP_POW, OP_SQRT, OP_LOG, OP_EXP, OP_FLOOR, OP_SELECT};
    if (depth == 0) {
        Value *const leaves[] = {probe, probe, unknown, ir_real(p, DRAW_FROM(numbers)),
                                 ir_real(p, DRAW_FROM(wild))};
        return leaves[draw(5)];
    }
    const Op op = DRAW_FROM(ops);
    const int count = (int)strcspn(prim_info[op].signature, ">");
    Value *args[3];
    for (int i = 0; i < count; i++)
        args[i] =
            op == OP_SELECT && i == 0 ? random_test(depth - 1) : random_number(draw((size_t)depth));
    return ir_apply(&b, op, count, args);
}

static Value *random_test(int depth)
{
    static const Op ops[] = {OP_LESS, OP_LESS_EQUAL, OP_EQUAL};
    Value *left = random_number(depth);
    Value *right = random_number(depth / 2);
    Value *test = IR_OP(&b, DRAW_FROM(ops), left, right);
    if (depth == 0 || draw(4))
        return test;
    Value *other = IR_OP(&b, OP_NOT, random_test(depth - 1));
    return IR_OP(&b, draw(2) ? OP_AND : OP_OR, test, other);
}

static Value *evaluate(Value *v, double probed, double other)
{
    if (v == probe || v == unknown)
        return ir_real(p, v == probe ? probed : other);
    if (value_is_literal(v))
        return v;
    Value *args[3];
    for (int i = 0; i < v->def->args.count; i++)
        args[i] = evaluate(inst_arg(v->def, i), probed, other);
    Inst twin = *v->def;
    twin.args.items = args;
    return eval_fold(p, &twin);
}

/* With constants for its parameters, the proof folds to its answer. */
static bool proves(Value *test, bool outcome, double lo, double hi)
{
    Bounds bounds = bounds_new(terms_scratch(p, b.block->function, b.at), probe->def);
    bounds.lo = ir_real(p, lo);
    bounds.hi = ir_real(p, hi);
    return value_is_bool(bounds_prove(&bounds, (Premise){test, outcome}), true);
}

static void proofs_are_sound(void)
{
    enum { EXPRESSIONS = 6000 };
    int proofs = 0;
    int lies = 0;
    for (int i = 0; i < EXPRESSIONS; i++) {
        begin();
        Value *test = random_test(1 + i % 4);
        const double first = DRAW_FROM(numbers);
        const double second = DRAW_FROM(numbers);
        const double lo = fmin(first, second);
        const double hi = fmax(first, second);
        for (int outcome = 0; outcome < 2; outcome++) {
            if (!proves(test, outcome, lo, hi))
                continue;
            proofs++;
            for (size_t k = 0; k < sizeof numbers / sizeof *numbers; k++)
                for (size_t w = 0; w < sizeof wild / sizeof *wild; w++)
                    if (lo <= numbers[k] && numbers[k] <= hi)
                        lies += evaluate(test, numbers[k], wild[w])->flag != outcome;
        }
    }
    CU_ASSERT_EQUAL(lies, 0);
    CU_ASSERT(proofs > EXPRESSIONS / 5);
}

static void a_capped_unknown_gives_a_window(void)
{
    begin(); /* 0 < 1 - |probe - 98| / min(|unknown| + 0.001, 20) */
    Value *slope = IR_OP(&b, OP_ADD, IR_OP(&b, OP_ABS, unknown), ir_real(p, 0.001));
    Value *gap = IR_OP(&b, OP_ABS, IR_OP(&b, OP_SUB, probe, ir_real(p, 98)));
    Value *share = IR_OP(&b, OP_DIV, gap, IR_OP(&b, OP_MIN, slope, ir_real(p, 20)));
    Value *test = IR_OP(&b, OP_LESS, ir_real(p, 0), IR_OP(&b, OP_SUB, ir_real(p, 1), share));
    CU_ASSERT(proves(test, false, 0, 77.9) && proves(test, false, 118.1, 255));
    CU_ASSERT(!proves(test, false, 0, 78.1) && !proves(test, true, 98, 98));
}

static void a_clamped_ramp_is_exactly_zero(void)
{
    begin(); /* 0 < unknown * max(0, probe - 40) */
    Value *ramp = IR_OP(&b, OP_MAX, ir_real(p, 0), IR_OP(&b, OP_SUB, probe, ir_real(p, 40)));
    Value *test = IR_OP(&b, OP_LESS, ir_real(p, 0), IR_OP(&b, OP_MUL, unknown, ramp));
    CU_ASSERT(proves(test, false, 0, 40) && !proves(test, false, 0, 40.01));
}

int main(void)
{
    CU_initialize_registry();
    CU_pSuite suite = CU_add_suite("bounds for skipping", NULL, NULL);
    CU_ADD_TEST(suite, proofs_are_sound);
    CU_ADD_TEST(suite, a_capped_unknown_gives_a_window);
    CU_ADD_TEST(suite, a_clamped_ramp_is_exactly_zero);
    CU_basic_run_tests();
    const unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    arena_free(&compiler.arena);
    return failures != 0;
}
