/* tests/unit/tally.c: reductions are exact, however their elements are grouped. */
#include "runtime/tally.h"

#include "runtime/base/bytes.h"

#include <CUnit/Basic.h>
#include <float.h>
#include <math.h>

/* Reduces the elements whole, and again one at a time and backwards, which must agree. */
static double reduce(bool use_double, Reduction reduction, const void *elements, int count)
{
    RtProgram program = {.use_double = use_double};
    RtReducer reducer = {.reduction = reduction, .type = TY_REAL};
    Tally whole, merged, one;
    tally_clear(&whole, &program, &reducer);
    merged = whole;
    tally_add(&whole, &program, &reducer, elements, count);
    for (int i = count - 1; i >= 0; i--) {
        tally_clear(&one, &program, &reducer);
        tally_add(&one, &program, &reducer, (const char *)elements + i * (use_double ? 8 : 4), 1);
        tally_merge(&merged, &reducer, &one);
    }
    RtCell a = tally_result(&whole, &program, &reducer);
    RtCell b = tally_result(&merged, &program, &reducer);
    CU_ASSERT(use_double ? a.i64 == b.i64 : a.i32 == b.i32);
    return real_value(&a, use_double, 0);
}

#define OF(T, reduction, ...)                                          \
    reduce(sizeof(T) == sizeof(double), reduction, (T[]){__VA_ARGS__}, \
           sizeof((T[]){__VA_ARGS__}) / sizeof(T))

static void sums_lose_nothing_to_cancellation(void)
{
    CU_ASSERT(OF(double, REDUCE_SUM, 1e300, 1e-300, -1e300) == 1e-300);
    CU_ASSERT(OF(double, REDUCE_SUM, DBL_MAX, DBL_MAX, -DBL_MAX) == DBL_MAX);
    CU_ASSERT(OF(double, REDUCE_SUM, -1, -DBL_TRUE_MIN, 1) == -DBL_TRUE_MIN);
    CU_ASSERT(OF(float, REDUCE_SUM, 1e30F, -0.1F, -1e30F) == -0.1F);
    CU_ASSERT(OF(float, REDUCE_MEAN, 1e30F, 6, -1e30F) == 2);
}

static void sums_are_rounded_once(void)
{
    CU_ASSERT(OF(double, REDUCE_SUM, 1, 0x1p-53) == 1);
    CU_ASSERT(OF(double, REDUCE_SUM, 1, 0x1p-53, 0x1p-900) == 1 + 0x1p-52);
    CU_ASSERT(OF(float, REDUCE_SUM, -1, -0x1p-24F, -0x1p-120F) == -1 - 0x1p-23);
}

static void special_values_do_not_depend_on_order(void)
{
    CU_ASSERT(OF(double, REDUCE_SUM, DBL_MAX, DBL_MAX) == INFINITY);
    CU_ASSERT(OF(float, REDUCE_SUM, 1, -INFINITY, FLT_MAX) == -INFINITY);
    CU_ASSERT(isnan(OF(float, REDUCE_SUM, INFINITY, -NAN, -INFINITY)));
    CU_ASSERT(OF(float, REDUCE_MAX, NAN, -2, NAN) == -2);
    CU_ASSERT(!signbit(OF(double, REDUCE_MAX, -0.0, 0.0)));
    CU_ASSERT(signbit(OF(double, REDUCE_MIN, 0.0, -0.0)));
    CU_ASSERT(isnan(reduce(false, REDUCE_MEAN, NULL, 0)));
    CU_ASSERT(reduce(true, REDUCE_MIN, NULL, 0) == INFINITY);
}

/* Whole packets are folded in lanes, so each place in turn holds the element that decides. */
static void every_element_counts_in_a_long_run(void)
{
    enum { COUNT = 53 };
    const RtProgram program = {0};
    for (int at = 0; at < COUNT; at++) {
        float floats[COUNT];
        int32_t ints[COUNT];
        bool flags[COUNT];
        for (int i = 0; i < COUNT; i++) {
            floats[i] = i == at ? -0.0F : i % 3 ? 0.0F : NAN;
            ints[i] = i == at ? INT32_MIN : -2;
            flags[i] = i == at;
        }
        CU_ASSERT(signbit(reduce(false, REDUCE_MIN, floats, COUNT)));
        floats[at] = 3;
        CU_ASSERT_EQUAL(reduce(false, REDUCE_MAX, floats, COUNT), 3);
        const RtReducer reducers[] = {{REDUCE_MIN, .type = TY_INT},
                                      {REDUCE_MAX, .type = TY_INT},
                                      {REDUCE_SUM, .type = TY_INT},
                                      {REDUCE_EXISTS, .type = TY_BOOL},
                                      {REDUCE_ALL, .type = TY_BOOL}};
        const int32_t wanted[] = {INT32_MIN, -2, INT32_MAX - 2 * (COUNT - 1) + 1, true, false};
        for (int i = 0; i < 5; i++) {
            const bool of_ints = reducers[i].type == TY_INT;
            Tally tally;
            tally_clear(&tally, &program, &reducers[i]);
            tally_add(&tally, &program, &reducers[i], of_ints ? (void *)ints : flags, COUNT);
            const RtCell result = tally_result(&tally, &program, &reducers[i]);
            CU_ASSERT_EQUAL(of_ints ? result.i32 : result.flag, wanted[i]);
        }
    }
}

int main(void)
{
    if (CU_initialize_registry() != CUE_SUCCESS)
        return 1;
    CU_pSuite suite = CU_add_suite("tally", NULL, NULL);
    CU_ADD_TEST(suite, sums_lose_nothing_to_cancellation);
    CU_ADD_TEST(suite, sums_are_rounded_once);
    CU_ADD_TEST(suite, special_values_do_not_depend_on_order);
    CU_ADD_TEST(suite, every_element_counts_in_a_long_run);
    CU_basic_run_tests();
    const unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    return failures != 0;
}
