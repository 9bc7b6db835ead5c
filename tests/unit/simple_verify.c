/* The verifier accepts a sound program and names each fault planted in it; the printer shows it. */
#include "simple/edit.h"
#include "simple/print.h"
#include "simple/verify.h"

#include <CUnit/Basic.h>
#include <stdlib.h>

static Compiler compiler;
static Program *p;
static Global *gain;
static Inst *branch, *loop;
static Value *x, *scaled, *inner;
static Builder end;

/* update: x = x * gain if x < 0.1 else x, and then doubled three times. */
static void build(void)
{
    const Span at = {0};
    arena_free(&compiler.arena);
    p = ir_new_program(&compiler);
    gain = ir_new_global(p, TY_REAL, "gain", at);
    ir_new_state(p, TY_REAL, "x", at);
    p->initialize = ir_new_function(p, FUNCTION_GLOBAL, "initialize", at);
    Builder b = ir_at_end(p, p->initialize->body, at);
    ir_store_global(&b, gain, ir_real(p, 2));

    p->strand.update = ir_new_function(p, FUNCTION_METHOD, "update", at);
    end = ir_at_end(p, p->strand.update->body, at);
    x = ir_add_param(p, end.block, TY_REAL);
    x->name = "x";
    branch = ir_if(&end, IR_OP(&end, OP_LESS, x, ir_real(p, 0.1)));
    b = ir_at_end(p, branch->blocks[0], at);
    inner = IR_OP(&b, OP_MUL, x, ir_read_global(&b, gain));
    scaled = ir_add_merge(p, branch, inner, x);
    loop = ir_loop(&end, ir_int(p, 1), ir_int(p, 3));
    ir_add_carried(p, loop, scaled);
    b = ir_at_end(p, loop->blocks[0], at);
    Value *carried = b.block->params.items[1];
    b.block->yields.items[1] = IR_OP(&b, OP_ADD, carried, carried);
    ir_add_yield(p, end.block, inst_result(loop));
    ir_add_yield(p, end.block, ir_bool(p, true));
    ir_add_yield(p, end.block, ir_bool(p, false));
}

/* Whether the verifier's message has these words. The program is then made afresh. */
static bool rejected(const char *words)
{
    const char *fault = ir_verify(p);
    const bool found = fault && strstr(fault, words);
    build();
    return found;
}

static void a_sound_program_prints(void)
{
    build();
    CU_ASSERT_PTR_NULL(ir_verify(p));
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    ir_print(p, out);
    fclose(out);
    CU_ASSERT_PTR_NOT_NULL(strstr(text, "global gain@0: real\nstate x@0: real\n"));
    CU_ASSERT_PTR_NOT_NULL(strstr(text, "  store gain@0 2.0\n"));
    CU_ASSERT_PTR_NOT_NULL(
        strstr(text, "method update (x%1: real) {\n  %3: bool = less x%1, 0.1\n"));
    CU_ASSERT_PTR_NOT_NULL(strstr(text, "  } else {\n    yield x%1\n  }\n"));
    free(text);
}

static void scope_and_links(void)
{
    build();
    IR_OP(&end, OP_NEG, inner);
    CU_ASSERT(rejected("is not in scope"));
    ir_move(loop, end.block, branch);
    CU_ASSERT(rejected("is not in scope"));
    ir_replace(scaled, x);
    CU_ASSERT(rejected("has been replaced"));
    IR_OP(&end, OP_NEG, x)->id = scaled->id;
    CU_ASSERT(rejected("is defined twice"));
    loop->parent = branch->blocks[0];
    CU_ASSERT(rejected("links are broken"));
    gain->index = 1;
    CU_ASSERT(rejected("another index"));
    p->globals.count = 0;
    CU_ASSERT(rejected("gain is not at its index"));
}

static void types_and_counts(void)
{
    build();
    IR_OP(&end, OP_ADD, x, ir_int(p, 1));
    CU_ASSERT(rejected("is int, not real"));
    IR_OP(&end, OP_ADD, x);
    CU_ASSERT(rejected("1 operands, not 2"));
    IR_OP(&end, OP_APPEND, ir_zero(p, TY_INTS), ir_int(p, 1), x);
    CU_ASSERT(rejected("x%1 is real, not int"));
    branch->blocks[1]->yields.count = 0;
    CU_ASSERT(rejected("0 yields, not 1"));
    loop->blocks[0]->yields.items[0] = x;
    CU_ASSERT(rejected("is real, not bool"));
    end.block->yields.count--;
    CU_ASSERT(rejected("in update: 2 yields, not 3"));
}

static void primitives_keep_to_their_functions(void)
{
    build();
    ir_emit(&end, OP_KILL_ALL, 0, NULL);
    CU_ASSERT(rejected("cannot stand"));
    IR_OP(&end, OP_SELECT, ir_bool(p, true), ir_zero(p, TY_IMAGE), ir_zero(p, TY_IMAGE));
    CU_ASSERT(rejected("cannot stand"));
    p->strand.stepped = true;
    IR_OP(&end, OP_LEAP, ir_int(p, 1));
    CU_ASSERT(rejected("cannot stand"));
    Builder b = ir_at_end(p, p->initialize->body, end.at);
    ir_store_global(&b, gain, ir_real(p, 3));
    CU_ASSERT(rejected("stored twice"));
    ir_emit(&end, OP_CALL, 0, NULL)->callee = ir_new_function(p, FUNCTION_HELPER, "late", end.at);
    CU_ASSERT(rejected("does not come before"));
}

int main(void)
{
    CU_initialize_registry();
    CU_pSuite suite = CU_add_suite("the verifier", NULL, NULL);
    CU_ADD_TEST(suite, a_sound_program_prints);
    CU_ADD_TEST(suite, scope_and_links);
    CU_ADD_TEST(suite, types_and_counts);
    CU_ADD_TEST(suite, primitives_keep_to_their_functions);
    CU_basic_run_tests();
    const unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    arena_free(&compiler.arena);
    return failures != 0;
}
