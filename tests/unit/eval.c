/* What primitives give at their edges, where C itself would be undefined. */
#include "eval/eval.h"
#include "simple/build.h"

#include <CUnit/Basic.h>
#include <math.h>

#define FOLD(b, op, ...) eval_fold((b)->program, IR_OP(b, op, __VA_ARGS__)->def)

static Builder begin(Compiler *c, Settings settings)
{
    *c = (Compiler){.settings = settings};
    Program *p = ir_new_program(c);
    const Span nowhere = {0};
    return ir_at_end(p, ir_new_function(p, FUNCTION_GLOBAL, "f", nowhere)->body, nowhere);
}

static void ints_wrap_and_division_is_total(void)
{
    for (int wide = 0; wide < 2; wide++) {
        Compiler c;
        Builder b = begin(&c, (Settings){.long_int = wide});
        Program *p = b.program;
        Value *most = ir_int(p, wide ? INT64_MAX : INT32_MAX);
        Value *least = ir_int(p, wide ? INT64_MIN : INT32_MIN);
        Value *zero = ir_int(p, 0);
        CU_ASSERT_PTR_EQUAL(FOLD(&b, OP_ADD, most, ir_int(p, 1)), least);
        CU_ASSERT_PTR_EQUAL(FOLD(&b, OP_ABS, least), least);
        CU_ASSERT_PTR_EQUAL(FOLD(&b, OP_QUOT, least, ir_int(p, -1)), least);
        CU_ASSERT_PTR_EQUAL(FOLD(&b, OP_REM, least, ir_int(p, -1)), zero);
        CU_ASSERT_PTR_EQUAL(FOLD(&b, OP_QUOT, most, zero), zero);
        CU_ASSERT_PTR_EQUAL(FOLD(&b, OP_REM, ir_int(p, -7), ir_int(p, 2)), ir_int(p, -1));
        CU_ASSERT_PTR_EQUAL(FOLD(&b, OP_TO_INT, ir_real(p, 1e30)), most);
        CU_ASSERT_PTR_EQUAL(FOLD(&b, OP_TO_INT, ir_real(p, -INFINITY)), least);
        CU_ASSERT_PTR_EQUAL(FOLD(&b, OP_TO_INT, ir_real(p, NAN)), zero);
        arena_free(&c.arena);
    }
}

static void reals_round_to_the_programs_precision(void)
{
    for (int wide = 0; wide < 2; wide++) {
        Compiler c;
        Builder b = begin(&c, (Settings){.use_double = wide});
        Program *p = b.program;
        Value *one = ir_real(p, 1);
        Value *nan = ir_real(p, NAN);
        CU_ASSERT_EQUAL(FOLD(&b, OP_ADD, one, ir_real(p, 1e-10)) == one, !wide);
        CU_ASSERT_PTR_EQUAL(FOLD(&b, OP_MIN, one, nan), one);
        CU_ASSERT_PTR_EQUAL(FOLD(&b, OP_MIN, nan, one), nan);
        CU_ASSERT_PTR_EQUAL(FOLD(&b, OP_LESS_EQUAL, nan, nan), ir_bool(p, false));
        arena_free(&c.arena);
    }
}

static void strings_fold_and_the_rest_declines(void)
{
    Compiler c;
    Builder b = begin(&c, (Settings){0});
    Program *p = b.program;
    Value *one = ir_int(p, 1);
    CU_ASSERT_PTR_EQUAL(FOLD(&b, OP_CONCAT, ir_string(p, "a\0", 2), ir_string(p, "b", 1)),
                        ir_string(p, "a\0b", 3));
    CU_ASSERT_PTR_EQUAL(FOLD(&b, OP_PICK, ir_int(p, 2), one, ir_int(p, 5)), one);
    CU_ASSERT_PTR_EQUAL(FOLD(&b, OP_ITEM, ir_zero(p, TY_INTS), one), ir_int(p, 0));
    CU_ASSERT_PTR_NULL(FOLD(&b, OP_APPEND, ir_zero(p, TY_INTS), one));
    CU_ASSERT_PTR_NULL(FOLD(&b, OP_ADD, one, IR_OP(&b, OP_NEG, one)));
    CU_ASSERT_PTR_NULL(FOLD(&b, OP_LEAP, one));
    arena_free(&c.arena);
}

int main(void)
{
    if (CU_initialize_registry() != CUE_SUCCESS)
        return 1;
    CU_pSuite suite = CU_add_suite("eval", NULL, NULL);
    CU_ADD_TEST(suite, ints_wrap_and_division_is_total);
    CU_ADD_TEST(suite, reals_round_to_the_programs_precision);
    CU_ADD_TEST(suite, strings_fold_and_the_rest_declines);
    CU_basic_run_tests();
    const unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    return failures != 0;
}
