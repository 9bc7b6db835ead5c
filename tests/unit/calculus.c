/* Derivatives of Simple: their values against differences, and what they share and leave out. */
#include "simple/calculus/calculus.h"
#include "eval/eval.h"
#include "simple/edit.h"
#include "simple/verify.h"

#include <CUnit/Basic.h>
#include <math.h>

static Compiler compiler = {.settings.use_double = true};
static Program *p;
static Calculus *c;
static Builder b;
static Value *x, *y;

static void begin(double at_x, double at_y)
{
    arena_free(&compiler.arena);
    p = ir_new_program(&compiler);
    c = calculus_new(p);
    b = ir_at_end(p, ir_new_function(p, FUNCTION_HELPER, "f", (Span){0})->body, (Span){0});
    Value *variables[2];
    calculus_variables(c, &b, 2, (Value *[]){ir_real(p, at_x), ir_real(p, at_y)}, variables);
    x = variables[0];
    y = variables[1];
}

static Value *d(Value *v, Value *by)
{
    return calculus_derivative(c, v, by);
}

/* The number that straight-line code comes to. */
static double finish(Value *v)
{
    calculus_finish(c);
    CU_ASSERT_PTR_NULL(ir_verify(p));
    FOR_EACH_INST (inst, b.block) {
        ir_resolve_all(&inst->args);
        ir_replace(inst_result(inst), eval_fold(p, inst));
    }
    return ir_resolve(v)->real;
}

static int count_ops(Op op)
{
    int count = 0;
    FOR_EACH_INST (inst, b.block)
        count += inst->op == op;
    return count;
}

/* op(x y, x + y²), differentiated `order` times by x. */
static double sample(Op op, int order, double at)
{
    begin(at, 0.6);
    Value *args[] = {IR_OP(&b, OP_MUL, x, y), IR_OP(&b, OP_ADD, x, IR_OP(&b, OP_MUL, y, y))};
    if (op == OP_FMOD)
        args[0] = IR_OP(&b, OP_DIV, args[0], ir_real(p, 0.1));
    Value *v = ir_apply(&b, op, (int)strcspn(prim_info[op].signature, ">"), args);
    while (order-- > 0)
        v = d(v, x);
    return finish(v);
}

static void each_rule_agrees_with_differences(void)
{
    static const Op ops[] = {OP_ADD,  OP_SUB,  OP_MUL,   OP_NEG,  OP_ABS,  OP_MIN,  OP_MAX,
                             OP_DIV,  OP_SQRT, OP_FLOOR, OP_EXP,  OP_LOG,  OP_LOG2, OP_LOG10,
                             OP_SIN,  OP_COS,  OP_TAN,   OP_ASIN, OP_ACOS, OP_ATAN, OP_ERF,
                             OP_ERFC, OP_POW,  OP_FMOD,  OP_ATAN2};
    const double at = 0.7;
    const double h = 1e-5;
    for (size_t i = 0; i < sizeof ops / sizeof *ops; i++) {
        for (int order = 0; order < 4; order++) {
            const double rise = sample(ops[i], order, at + h) - sample(ops[i], order, at - h);
            const double slope = rise / (2 * h);
            CU_ASSERT_DOUBLE_EQUAL(sample(ops[i], order + 1, at), slope, 1e-7 * (1 + fabs(slope)));
        }
    }
}

static void corners_are_not_nan(void)
{
    begin(0, 0);
    CU_ASSERT(finish(d(IR_OP(&b, OP_ABS, x), x)) == 0);
    begin(-1, 0);
    CU_ASSERT(finish(d(d(IR_OP(&b, OP_SQRT, IR_OP(&b, OP_MAX, y, x)), x), x)) == 0);
    begin(0, 2);
    CU_ASSERT(finish(d(d(IR_OP(&b, OP_POW, x, y), x), x)) == 2);
    begin(0, 2);
    CU_ASSERT(finish(d(d(d(IR_OP(&b, OP_POW, x, y), x), x), x)) == 0);
}

static void only_the_variable_varies(void)
{
    begin(3, 0);
    Value *inner; /* d/dx (x · d/du (x u²) at u = x) = d/dx 2x³ */
    calculus_variables(c, &b, 1, &x, &inner);
    Value *slope = d(IR_OP(&b, OP_MUL, x, IR_OP(&b, OP_MUL, inner, inner)), inner);
    CU_ASSERT(finish(d(IR_OP(&b, OP_MUL, x, slope), x)) == 54);
}

static void zeros_and_mixed_partials_cost_nothing(void)
{
    begin(1, 2);
    Value *of_y = IR_OP(&b, OP_SIN, y);
    const Inst *last = b.block->last;
    CU_ASSERT(d(of_y, x) == ir_real(p, 0) && b.block->last == last);
    Value *v = IR_OP(&b, OP_DIV, IR_OP(&b, OP_MUL, x, of_y), IR_OP(&b, OP_ADD, x, y));
    CU_ASSERT_PTR_EQUAL(d(d(v, x), y), d(d(v, y), x));
    CU_ASSERT_PTR_EQUAL(d(d(d(v, y), y), x), d(d(d(v, y), x), y));
    CU_ASSERT(count_ops(OP_DIV) == 2 && count_ops(OP_SIN) == 1 && count_ops(OP_COS) == 1);
}

static void probes_rise_in_order(void)
{
    begin(1, 2);
    Value *v = IR_OP(&b, OP_PROBE, ir_zero(p, TY_IMAGE), x, y);
    v->def->attr.probe = (ProbeInfo){.leaf.kernel = KERNEL_TENT, .dim = 2, .components = 1};
    const Value *mixed = d(d(v, y), x);
    CU_ASSERT_FATAL(value_is(mixed, OP_PROBE));
    CU_ASSERT(mixed->def->attr.probe.leaf.order[0] == 1 &&
              mixed->def->attr.probe.leaf.order[1] == 1);
    CU_ASSERT_PTR_EQUAL(d(d(v, x), x), ir_real(p, 0));
}

static void loops_carry_only_what_varies(void)
{
    begin(1, 2);
    Inst *loop = ir_loop(&b, ir_int(p, 1), ir_int(p, 3));
    ir_add_carried(p, loop, ir_real(p, 1));
    ir_add_carried(p, loop, y);
    Builder inside = ir_at_end(p, loop->blocks[0], b.at);
    Value **carried = inside.block->params.items + LOOP_FIRST_CARRIED;
    Value *power = IR_OP(&inside, OP_MUL, IR_OP(&inside, OP_MUL, carried[0], carried[1]), x);
    inside.block->yields.items[LOOP_FIRST_CARRIED] = power;
    CU_ASSERT(d(d(inst_result(loop), x), x)->def == loop);
    CU_ASSERT_EQUAL(loop->results.count, 4);
    calculus_finish(c);
    CU_ASSERT_PTR_NULL(ir_verify(p));
}

static void a_long_chain_needs_no_deep_stack(void)
{
    enum { LENGTH = 200000 };
    begin(1, 2);
    Value *v = x;
    for (int i = 1; i < LENGTH; i++)
        v = IR_OP(&b, OP_ADD, v, x);
    CU_ASSERT_PTR_EQUAL(d(v, x), ir_real(p, LENGTH));
}

int main(void)
{
    CU_initialize_registry();
    CU_pSuite suite = CU_add_suite("the calculus", NULL, NULL);
    CU_ADD_TEST(suite, each_rule_agrees_with_differences);
    CU_ADD_TEST(suite, corners_are_not_nan);
    CU_ADD_TEST(suite, only_the_variable_varies);
    CU_ADD_TEST(suite, zeros_and_mixed_partials_cost_nothing);
    CU_ADD_TEST(suite, probes_rise_in_order);
    CU_ADD_TEST(suite, loops_carry_only_what_varies);
    CU_ADD_TEST(suite, a_long_chain_needs_no_deep_stack);
    CU_basic_run_tests();
    const unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    arena_free(&compiler.arena);
    return failures != 0;
}
