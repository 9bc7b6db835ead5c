/* tests/unit/codegen.c: probes share their work, lanes are told apart, and text stays text. */
#include "codegen/codegen.h"
#include "codegen/expand.h"
#include "codegen/varying.h"
#include "codegen/writer.h"

#include <CUnit/Basic.h>

/* An `update` whose parameters are a position, for tests to add to. */
typedef struct {
    Compiler c;
    Builder b;
    Value *operands[1 + MAX_DIM];
} Fixture;

static void begin(Fixture *f)
{
    *f = (Fixture){.c.source = {.path = "test.diderot", .text = ""}};
    Program *p = ir_new_program(&f->c);
    p->strand.update = ir_new_function(p, FUNCTION_METHOD, "update", (Span){0});
    f->b = ir_at_end(p, p->strand.update->body, (Span){0});
    f->operands[0] = ir_read_global(&f->b, ir_new_global(p, TY_IMAGE, "img", (Span){0}));
    for (int axis = 0; axis < MAX_DIM; axis++)
        f->operands[1 + axis] = ir_add_param(p, p->strand.update->body, TY_REAL);
}

static Value *probe(Builder *b, Value *const *operands, int x, int y, int z)
{
    Value *v = ir_apply(b, OP_PROBE, 1 + MAX_DIM, operands);
    v->def->attr.probe = (ProbeInfo){
        .leaf = {KERNEL_BSPLN3, BORDER_CLAMP, 0, {x, y, z}}, .dim = MAX_DIM, .components = 1};
    return v;
}

static void tally(Inst *inst, void *counts)
{
    ((int *)counts)[inst->op]++;
}

static void a_gradient_under_a_branch_fetches_nothing_again(void)
{
    Fixture f;
    begin(&f);
    Program *p = f.b.program;
    Value *value = probe(&f.b, f.operands, 0, 0, 0);
    Inst *branch = ir_if(&f.b, IR_OP(&f.b, OP_LESS, ir_real(p, 40), value));
    Builder arm = ir_at_end(p, branch->blocks[0], (Span){0});
    probe(&arm, f.operands, 1, 0, 0);
    probe(&arm, f.operands, 0, 1, 0);
    probe(&arm, f.operands, 0, 0, 1);
    codegen_expand_probes(p);

    int counts[256] = {0};
    block_walk(p->strand.update->body, tally, counts);
    CU_ASSERT_EQUAL(counts[OP_PROBE], 0);
    CU_ASSERT_EQUAL(counts[OP_STENCIL], 1);
    CU_ASSERT_EQUAL(counts[OP_PACKED], 4);
    CU_ASSERT_EQUAL(counts[OP_PROBE_ANY], 1);
    arena_free(&f.c.arena);
}

static void independent_probes_come_before_those_that_wait(void)
{
    Fixture f;
    begin(&f);
    Value *first = probe(&f.b, f.operands, 0, 0, 0);
    Value *waiting = probe(&f.b, (Value *[]){f.operands[0], first, first, first}, 0, 0, 0);
    Value *free_to_go = probe(&f.b, f.operands, 1, 0, 0);
    IR_OP(&f.b, OP_ADD, waiting, free_to_go);
    interleave_probes(f.b.program);
    CU_ASSERT_PTR_EQUAL(first->def->next, free_to_go->def);
    CU_ASSERT_PTR_EQUAL(free_to_go->def->next, waiting->def);
    arena_free(&f.c.arena);
}

static int corners_in(const Block *block)
{
    int count = 0;
    FOR_EACH_INST (inst, block)
        count += inst->op == OP_CORNERS;
    return count;
}

static void only_independent_stencils_are_found_side_by_side(void)
{
    for (int waits = 0; waits < 2; waits++) {
        Fixture f;
        begin(&f);
        Value *first = probe(&f.b, f.operands, 0, 0, 0);
        Value *x = IR_OP(&f.b, OP_NEG, waits ? first : f.operands[1]);
        probe(&f.b, (Value *[]){f.operands[0], x, x, x}, 0, 0, 0);
        codegen_expand_probes(f.b.program);
        CU_ASSERT_EQUAL(corners_in(f.b.program->strand.update->body), waits ? 0 : 2);
        arena_free(&f.c.arena);
    }
}

static void a_counter_is_uniform_though_lanes_leave_at_different_turns(void)
{
    Fixture f;
    begin(&f);
    Program *p = f.b.program;
    Inst *loop = ir_loop(&f.b, ir_int(p, 0), IR_OP(&f.b, OP_TO_INT, f.operands[1]));
    Value *counter = loop->blocks[0]->params.items[0];
    const int k = ir_add_carried(p, loop, ir_int(p, 0));
    loop->blocks[0]->yields.items[LOOP_FIRST_CARRIED + k] = counter;
    mark_varying(p->strand.update, true);
    CU_ASSERT_FALSE(counter->varying);
    CU_ASSERT_TRUE(inst_result(loop)->varying);
    mark_varying(p->strand.update, false);
    CU_ASSERT_FALSE(inst_result(loop)->varying);
    arena_free(&f.c.arena);
}

static void text_and_names_cannot_change_the_c(void)
{
    Arena a = {0};
    CU_ASSERT_STRING_EQUAL(quote_bytes(&a, "a\"\\?\0001\n", 7), "\"a\\042\\134\\077\\0001\\n\"");
    CU_ASSERT_STRING_EQUAL(safe_name(&a, "M_PI", 2), "mpi_2");
    CU_ASSERT_STRING_EQUAL(safe_name(&a, "λ1'", 7), "v7");
    arena_free(&a);
}

int main(void)
{
    if (CU_initialize_registry() != CUE_SUCCESS)
        return 1;
    CU_pSuite suite = CU_add_suite("codegen", NULL, NULL);
    CU_ADD_TEST(suite, a_gradient_under_a_branch_fetches_nothing_again);
    CU_ADD_TEST(suite, independent_probes_come_before_those_that_wait);
    CU_ADD_TEST(suite, only_independent_stencils_are_found_side_by_side);
    CU_ADD_TEST(suite, a_counter_is_uniform_though_lanes_leave_at_different_turns);
    CU_ADD_TEST(suite, text_and_names_cannot_change_the_c);
    CU_basic_run_tests();
    const unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    return failures != 0;
}
