/* The shape that each staging pass leaves. Results are tested in tests/test_staging.py. */
#include "lift/lift.h"
#include "frontend/frontend.h"
#include "opt/opt.h"
#include "simple/lower/lower.h"
#include "simple/verify.h"

#include <CUnit/Basic.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    Compiler compiler;
    jmp_buf give_up;
    Program *p;
} Case;

static void run(Case *t, void (*pass)(Program *))
{
    pass(t->p);
    const char *fault = ir_verify(t->p);
    if (fault)
        fprintf(stderr, "%s\n", fault);
    CU_ASSERT_PTR_NULL_FATAL(fault);
}

/* Lowers a program of one strand type, S(int i), given its globals and the strand's body. */
static Program *lower(Case *t, const char *globals, const char *strand, const char *after)
{
    *t = (Case){.compiler = {.messages = tmpfile(), .give_up = &t->give_up}};
    CU_ASSERT_PTR_NOT_NULL_FATAL(t->compiler.messages);
    Compiler *c = &t->compiler;
    const char *text = arena_format(&c->arena,
                                    "#version 2.0\n%s\nstrand S(int i) {\n%s\n}\n%s\n"
                                    "create_collection { S(i) | i in 0..9 }\n",
                                    globals, strand, after);
    if (setjmp(t->give_up))
        CU_FAIL_FATAL("the compiler gave up");
    CU_ASSERT_PTR_NOT_NULL_FATAL(source_set(c, "case.diderot", text, strlen(text)));
    AstProgram *ast = frontend_parse(c);
    CU_ASSERT_FATAL(ast && frontend_check(c, ast));
    t->p = lower_program(c, ast);
    return t->p;
}

static Program *reduced(Case *t, const char *globals, const char *strand)
{
    lower(t, globals, strand, "");
    run(t, lift_statics);
    run(t, opt_remove_dead);
    return t->p;
}

static Program *hoisted(Case *t, const char *globals, const char *strand, const char *after)
{
    lower(t, globals, strand, after);
    run(t, opt_simplify);
    run(t, opt_merge_phis);
    run(t, opt_remove_dead);
    run(t, lift_hoist);
    run(t, opt_remove_dead);
    return t->p;
}

static void finish(Case *t)
{
    CU_ASSERT_EQUAL(fclose(t->compiler.messages), 0);
    arena_free(&t->compiler.arena);
}

typedef struct {
    Op op;
    int count;
    Inst *last;
} Search;

static void match(Inst *inst, void *context)
{
    Search *search = context;
    if (inst->op == search->op) {
        search->count++;
        search->last = inst;
    }
}

static Search search(const Function *f, Op op)
{
    Search found = {.op = op};
    if (f)
        block_walk(f->body, match, &found);
    return found;
}

static int count(const Function *f, Op op)
{
    return search(f, op).count;
}

static void static_loops_and_branches_become_constants(void)
{
    Case t;
    Program *p =
        reduced(&t,
                "function int total(int n) {"
                "  int s = 0; foreach (int k in 1..n) { s += k; } return s; }"
                "int big = total(100); string name = \"a\" + (\"b\" if big > 9 else \"c\");",
                "output int v = 0;"
                "update { if (name == \"ab\") v = big; else print(i); stabilize; }");
    CU_ASSERT_EQUAL(count(p->initialize, OP_LOOP), 0);
    CU_ASSERT_PTR_NULL(p->strand.update->body->first);
    CU_ASSERT_EQUAL(
        p->strand.update->body->yields.items[p->outputs.items[0].state.items[0]->index]->integer,
        5050);
    finish(&t);
}

static void defaults_failures_and_long_loops_wait_for_run_time(void)
{
    Case t;
    Program *p = reduced(&t,
                         "input int n = 3; int twice = 2 * n; int zero = 0; int bad = 1 / zero;"
                         "function int spin() { int s = 1;"
                         "  foreach (int k in 1..2000000000) { s += s + k; } return s; }"
                         "int slow = spin();",
                         "output int v = twice + bad + slow; update { stabilize; }");
    CU_ASSERT_EQUAL(count(p->initialize, OP_MUL), 1);
    CU_ASSERT_EQUAL(count(p->initialize, OP_CHECK), 1);
    CU_ASSERT_EQUAL(count(p->initialize, OP_LOOP), 1);
    finish(&t);
}

static void a_missing_file_is_listed_and_is_no_error(void)
{
    Case t;
    reduced(&t, "input string s = \"no\"; image(1)[] img = load_image(s + \"where.nrrd\");",
            "output real v = (tent ⊛ img)(real(i)); update { stabilize; }");
    CU_ASSERT_EQUAL(t.compiler.error_count, 0);
    CU_ASSERT_EQUAL_FATAL(t.compiler.headers_read.count, 1);
    CU_ASSERT_STRING_EQUAL(t.compiler.headers_read.items[0], "nowhere.nrrd");
    finish(&t);
}

static void write_image(char *path, const char *type)
{
    FILE *file = fdopen(mkstemp(path), "w");
    CU_ASSERT_PTR_NOT_NULL_FATAL(file);
    fprintf(file, "NRRD0004\ntype: %s\ndimension: 1\nsizes: 2\nencoding: ascii\n\n1 2\n", type);
    CU_ASSERT_EQUAL(fclose(file), 0);
}

static void each_probe_gets_its_own_images_guess(void)
{
    char bytes[] = "guess-XXXXXX";
    char shorts[] = "guess-XXXXXX";
    write_image(bytes, "uchar");
    write_image(shorts, "short");
    char globals[256];
    snprintf(globals, sizeof globals,
             "input bool flip = false; input image(1)[] b;"
             "image(1)[] a = load_image(\"absent\" if flip else \"%s\");",
             bytes);
    Case t;
    Program *p = lower(&t, globals,
                       "output real v = (tent ⊛ a)(real(i)); update { v = (tent ⊛ b)(v); }", "");
    LIST_PUSH(p->arena, t.compiler.settings.expected, (FixedValue){"b", shorts});
    run(&t, lift_statics);
    CU_ASSERT_EQUAL(search(p->strand.create, OP_PROBE).last->attr.probe.guess, SAMPLE_U8);
    CU_ASSERT_EQUAL(search(p->strand.update, OP_PROBE).last->attr.probe.guess, SAMPLE_I16);
    CU_ASSERT(count(p->strand.create, OP_IMAGE_TO_INDEX) > 0); /* no geometry is folded in */
    CU_ASSERT_EQUAL(unlink(bytes) | unlink(shorts), 0);
    finish(&t);
}

static void uniform_work_leaves_the_strands_and_is_shared(void)
{
    Case t;
    Program *p = hoisted(&t, "input real a = 1; input image(2)[] img;",
                         "output real v = exp(a) * i;"
                         "update { if (v > 0) v += exp(a) * (tent ⊛ img)([v, v]);"
                         "  if (v > 9) stabilize; }",
                         "");
    CU_ASSERT_EQUAL(count(p->strand.create, OP_EXP) + count(p->strand.update, OP_EXP), 0);
    CU_ASSERT_EQUAL(count(p->initialize, OP_EXP), 1);
    CU_ASSERT_EQUAL(count(p->strand.update, OP_IMAGE_TO_INDEX), 0);
    CU_ASSERT_EQUAL(count(p->strand.update, OP_PROBE), 1);
    CU_ASSERT_PTR_NULL(p->refresh);
    finish(&t);
}

static void work_on_changing_globals_goes_to_refresh(void)
{
    Case t;
    Program *p = hoisted(&t, "input real a = 1; real heat = 1;",
                         "output real v = i; update { v += exp(heat * sin(a)); }",
                         "update { heat *= 0.5; }");
    CU_ASSERT_EQUAL(count(p->strand.update, OP_EXP), 0);
    CU_ASSERT_EQUAL(count(p->refresh, OP_EXP), 1);
    CU_ASSERT_EQUAL(count(p->initialize, OP_SIN), 1);
    finish(&t);
}

static void probes_and_loops_keep_their_guards(void)
{
    Case t;
    Program *p =
        hoisted(&t, "input bool on = true; input int n = 1; input image(1)[] img;",
                "output real v = i; update {"
                "  if (on) v += (tent ⊛ img)(1.0);"
                "  if (v > 3) { v += (ctmr ⊛ img)(2.0);"
                "    real s = 0; foreach (int k in 1..n) { s += sin(real(k)); } v += s; } }",
                "");
    CU_ASSERT_EQUAL(count(p->strand.update, OP_PROBE), 1);
    CU_ASSERT_EQUAL(count(p->strand.update, OP_LOOP), 1);
    const Inst *probe = search(p->initialize, OP_PROBE).last;
    CU_ASSERT_FATAL(probe && probe->parent->owner);
    CU_ASSERT_STRING_EQUAL(inst_arg(probe->parent->owner, 0)->name, "on");
    finish(&t);
}

static void only_dear_work_becomes_state(void)
{
    Case t;
    Program *p = hoisted(&t, "",
                         "real x = i; output real v = 0;"
                         "update { v += sin(x); v *= x + 1; if (v > 5) new S(i + 20); }",
                         "");
    CU_ASSERT_EQUAL(count(p->strand.update, OP_SIN), 1); /* for the new strand */
    CU_ASSERT_PTR_EQUAL(search(p->strand.update, OP_SIN).last->parent,
                        search(p->strand.update, OP_SPAWN).last->parent);
    CU_ASSERT_EQUAL(count(p->strand.create, OP_SIN), 1);
    CU_ASSERT_EQUAL(p->strand.state.count, 4); /* i, x, v and sin(x) */
    finish(&t);
}

static void uniform_state_becomes_a_global(void)
{
    Case t;
    Program *p = hoisted(&t, "input real a = 1;",
                         "real h = a / 3; output real v = i; update { v += exp(h); }", "");
    CU_ASSERT_EQUAL(p->strand.state.count, 1);
    CU_ASSERT_EQUAL(count(p->initialize, OP_EXP), 1);
    finish(&t);
}

static void invariant_work_leaves_a_loop(void)
{
    Case t;
    Program *p = hoisted(&t, "input int n = 1;",
                         "output real v = i; update { real w = v;"
                         "  foreach (int k in 1..n) { v += exp(w) * sin(v); } }",
                         "");
    CU_ASSERT_PTR_EQUAL(search(p->strand.update, OP_EXP).last->parent, p->strand.update->body);
    CU_ASSERT_PTR_NOT_EQUAL(search(p->strand.update, OP_SIN).last->parent, p->strand.update->body);
    finish(&t);
}

static void a_large_choice_becomes_a_table(void)
{
    Case t;
    Program *p = hoisted(&t, "input real a = 1; real[13] s = {a,1,2,3,4,5,6,7,8,9,10,11,12};",
                         "output real v = s[i]; update { stabilize; }", "");
    CU_ASSERT_EQUAL(count(p->strand.create, OP_PICK), 0);
    CU_ASSERT_EQUAL(count(p->strand.create, OP_ITEM), 1);
    CU_ASSERT_EQUAL(count(p->initialize, OP_APPEND), 1);
    finish(&t);
}

static void the_split_keeps_effects_in_order(void)
{
    Case t;
    Program *p = lower(&t,
                       "input real a = 1; real b = 0; real c = 0; initialize {"
                       "  print(a); image(1)[] img = load_image(\"x.nrrd\"); print(a);"
                       "  b = exp(a); c = sin(b * size(img)[0]); }",
                       "output real v = b + c; update { stabilize; }", "");
    run(&t, lift_split);
    CU_ASSERT_EQUAL(count(p->before_load, OP_PRINT), 1);
    CU_ASSERT_EQUAL(count(p->before_load, OP_EXP), 1);
    CU_ASSERT_EQUAL(count(p->initialize, OP_LOAD_IMAGE), 1);
    CU_ASSERT_EQUAL(count(p->initialize, OP_PRINT), 1);
    CU_ASSERT_EQUAL(count(p->initialize, OP_SIN), 1);
    finish(&t);
}

int main(void)
{
    if (CU_initialize_registry() != CUE_SUCCESS)
        return 1;
    CU_pSuite suite = CU_add_suite("lift", NULL, NULL);
    CU_ADD_TEST(suite, static_loops_and_branches_become_constants);
    CU_ADD_TEST(suite, defaults_failures_and_long_loops_wait_for_run_time);
    CU_ADD_TEST(suite, a_missing_file_is_listed_and_is_no_error);
    CU_ADD_TEST(suite, each_probe_gets_its_own_images_guess);
    CU_ADD_TEST(suite, uniform_work_leaves_the_strands_and_is_shared);
    CU_ADD_TEST(suite, work_on_changing_globals_goes_to_refresh);
    CU_ADD_TEST(suite, probes_and_loops_keep_their_guards);
    CU_ADD_TEST(suite, only_dear_work_becomes_state);
    CU_ADD_TEST(suite, uniform_state_becomes_a_global);
    CU_ADD_TEST(suite, invariant_work_leaves_a_loop);
    CU_ADD_TEST(suite, a_large_choice_becomes_a_table);
    CU_ADD_TEST(suite, the_split_keeps_effects_in_order);
    CU_basic_run_tests();
    const unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    return failures != 0;
}
