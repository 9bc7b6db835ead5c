/* The shape that each optimisation leaves. Results are tested in tests/test_passes.py. */
#include "opt/opt.h"
#include "frontend/frontend.h"
#include "simple/lower/lower.h"
#include "simple/verify.h"

#include <CUnit/Basic.h>

static Compiler compiler;
static jmp_buf give_up;

/* What every case may use. Nothing is known of the inputs, or of `x`, `y` and `i`. */
static const char program_text[] =
    "#version 2.0\n"
    "input image(2)[] img; input image(2)[] other; input int[] xs; input real u; input int n;\n"
    "field#2(2)[] F = bspln3 ⊛ img;\n"
    "%s\n"
    "strand S(int i) {\n"
    "    output real x = i; output real y = -i; output int k = i; vec2 p = [i, 2 * i];\n"
    "    update { %s }\n"
    "}\n"
    "create_collection { S(i) | i in xs }\n";

static void run(Program *p, void (*pass)(Program *))
{
    pass(p);
    const char *fault = ir_verify(p);
    if (fault)
        fprintf(stderr, "%s\n", fault);
    CU_ASSERT_PTR_NULL_FATAL(fault);
}

static Program *lowered(const char *globals, const char *update)
{
    arena_free(&compiler.arena);
    compiler = (Compiler){.messages = tmpfile(), .give_up = &give_up};
    const char *text = arena_format(&compiler.arena, program_text, globals, update);
    if (setjmp(give_up))
        CU_FAIL_FATAL("the compiler gave up");
    CU_ASSERT_PTR_NOT_NULL_FATAL(source_set(&compiler, "case.diderot", text, strlen(text)));
    AstProgram *ast = frontend_parse(&compiler);
    CU_ASSERT_FATAL(ast && frontend_check(&compiler, ast));
    Program *p = lower_program(&compiler, ast);
    fclose(compiler.messages);
    return p;
}

static Program *tidied(Program *p)
{
    run(p, opt_simplify);
    run(p, opt_remove_dead);
    return p;
}

static Program *simplified(const char *update)
{
    return tidied(lowered("", update));
}

static Program *after(void (*pass)(Program *), const char *globals, const char *update)
{
    Program *p = tidied(lowered(globals, update));
    run(p, pass);
    return tidied(p);
}

/* Those that lie at least `depth` blocks down. */
static int count_below(const Block *block, Op op, int depth)
{
    int count = 0;
    FOR_EACH_INST (inst, block) {
        count += inst->op == op && depth <= 0;
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            count += count_below(inst->blocks[i], op, depth - 1);
    }
    return count;
}

static int count(const Program *p, Op op)
{
    return count_below(p->strand.update->body, op, 0);
}

static int count_nested(const Program *p, Op op)
{
    return count_below(p->strand.update->body, op, 1);
}

static const Inst *first(const Program *p, Op op)
{
    FOR_EACH_INST (inst, p->strand.update->body)
        if (inst->op == op)
            return inst;
    CU_FAIL_FATAL("there is no such instruction");
    return NULL;
}

static const Function *helper(const Program *p)
{
    FOR_EACH (f, p->functions)
        if (f->kind == FUNCTION_HELPER)
            return f;
    return NULL;
}

static bool has_state(const Program *p, const char *name)
{
    FOR_EACH (var, p->strand.state)
        if (strcmp(var->name, name) == 0)
            return true;
    return false;
}

static bool has_global(const Program *p, const char *name)
{
    FOR_EACH (global, p->globals)
        if (global->name && strcmp(global->name, name) == 0)
            return true;
    return false;
}

/* Lowers `update` after enough dead calls of `f` that later ones are not inlined. */
static Program *with_helper(const char *result, const char *update)
{
    Arena arena = {0};
    const char *terms = "a", *calls = "0";
    for (int i = 0; i < 40; i++) {
        terms = arena_format(&arena, "cos(%s + a)", terms);
        calls = arena_format(&arena, "%s + f(x, y, x)[0] + f(y, x, y)[0] + f(x, x, y)[0]", calls);
    }
    Program *p = lowered(
        arena_format(&arena, "function vec2 f(real a, real b, real c) = [%s, %s];", terms, result),
        arena_format(&arena, "if (false) { x = %s; } %s", calls, update));
    arena_free(&arena);
    return p;
}

/* ---- opt_simplify ---- */

static void folds_constants_through_globals(void)
{
    Program *p = tidied(lowered("real a = 2; real b = a * 3 + 1;", "x = sqrt(b + 2);"));
    const Value *x = p->strand.update->body->yields.items[0];
    CU_ASSERT(x->kind == VALUE_CONSTANT && x->real == 3);
    CU_ASSERT_FALSE(has_global(p, "b"));
}

static void reuses_only_what_dominates(void)
{
    CU_ASSERT_EQUAL(count(simplified("x = sin(x * y) + sin(y * x);"), OP_SIN), 1);
    CU_ASSERT_EQUAL(count(simplified("x = F(p); if (i > 0) y = F(p);"), OP_PROBE), 1);
    CU_ASSERT_EQUAL(count(simplified("if (i > 0) x = sin(y); x += sin(y);"), OP_SIN), 2);
    CU_ASSERT_EQUAL(count(simplified("x = ∇F(p)[0] + ∇F(p)[1] + F(p);"), OP_PROBE), 3);
}

static void minds_nan_and_signed_zero(void)
{
    CU_ASSERT_EQUAL(count(simplified("x = x * 1 - 0.0; k = k * 0;"), OP_MUL), 0);
    CU_ASSERT_EQUAL(count(simplified("x = x * 0;"), OP_MUL), 1);
    CU_ASSERT_EQUAL(count(simplified("x = x + 0;"), OP_ADD), 1);
    CU_ASSERT_EQUAL(count(simplified("x = x - x;"), OP_SUB), 1);
    CU_ASSERT_EQUAL(count(simplified("if (x == x) k = 1;"), OP_EQUAL), 1);
    CU_ASSERT_EQUAL(count(simplified("x = |p|^2;"), OP_SQRT), 1);
    CU_ASSERT_EQUAL(count(simplified("x = sqrt(y)^2;"), OP_SQRT), 1);
    CU_ASSERT_EQUAL(count(simplified("x = x / 4; y = y / 3;"), OP_DIV), 1);
}

static void flattens_cheap_branches(void)
{
    CU_ASSERT_EQUAL(count(simplified("if (x < 0 || y > u + 1) stabilize;"), OP_IF), 0);
    CU_ASSERT_EQUAL(count(simplified("if (k > 9 || !inside(p, F)) stabilize;"), OP_IF), 0);
    CU_ASSERT_EQUAL(count(simplified("x = clamp(-1, 1, x);"), OP_SELECT), 0);
    CU_ASSERT_EQUAL(count(simplified("if (y > x) x = y;"), OP_MAX), 1);
    CU_ASSERT_EQUAL(count(simplified("if (x < 0) y = F(p);"), OP_IF), 1);
    CU_ASSERT_EQUAL(count(simplified("if (k != 0) k = i / k;"), OP_IF), 1);
}

static void knows_a_test_within_its_arms(void)
{
    Program *p = simplified("if (x < 0 && y < 0) { if (x < 0) y = sin(y); else y = cos(y); }");
    CU_ASSERT(count(p, OP_IF) == 1 && count(p, OP_COS) == 0);
    CU_ASSERT_EQUAL(count(simplified("k = xs[i] + xs[i];"), OP_CHECK), 1);
    CU_ASSERT_EQUAL(count(simplified("if (k != 0) k = i / k;"), OP_CHECK), 0);
}

static void joins_branches_on_one_test(void)
{
    Program *p = simplified("if (i > 0) x = F(p); if (!(i > 0)) y = cos(x); else y = F(p) + x;");
    CU_ASSERT(count(p, OP_IF) == 1 && count(p, OP_PROBE) == 1);
    p = simplified("if (i > 0) x = sin(x); x += 1; if (i > 0) y = cos(x);");
    CU_ASSERT_EQUAL(count(p, OP_IF), 2);
}

static void removes_loops_of_no_turn_or_one(void)
{
    Program *p = tidied(lowered("int m = 2;", "foreach (int j in 3..m) { x = sin(x); }"
                                              "foreach (int j in k..k) { y = cos(y + j); }"));
    CU_ASSERT(count(p, OP_LOOP) == 0 && count(p, OP_SIN) == 0 && count(p, OP_COS) == 1);
}

static void takes_constants_into_helpers(void)
{
    Program *p = tidied(with_helper("exp(b) + c", "vec2 v = f(x, 0, y); x = v[0] + v[1];"));
    CU_ASSERT_PTR_NOT_NULL_FATAL(helper(p));
    CU_ASSERT_FALSE(block_uses(helper(p)->body, OP_EXP));
    p = tidied(with_helper("exp(b) + c", "x = f(x, 0, y)[1] + f(x, 1, y)[1];"));
    CU_ASSERT(block_uses(p->strand.update->body, OP_EXP));
}

/* ---- opt_remove_dead ---- */

static void drops_cycles_that_feed_only_themselves(void)
{
    Program *p = simplified("p = 2 * p; real a = 0; foreach (int j in xs) { a = sin(a); k += j; }");
    CU_ASSERT_FALSE(has_state(p, "p[0]") || has_state(p, "i"));
    CU_ASSERT(count(p, OP_SIN) == 0 && first(p, OP_LOOP)->results.count == 1);
    p = simplified("x = p[1]; new S(k);");
    CU_ASSERT(has_state(p, "p[1]") && !has_state(p, "p[0]"));
    CU_ASSERT_EQUAL(first(p, OP_SPAWN)->args.count, 4);
}

static void keeps_effects_and_inputs(void)
{
    Program *p = tidied(lowered("real unused = sin(u);", "int a = xs[i]; if (x > 0) print(y);"));
    CU_ASSERT(count(p, OP_CHECK) == 1 && count(p, OP_PRINT) == 1 && count(p, OP_ITEM) == 0);
    CU_ASSERT(has_global(p, "u") && !has_global(p, "unused"));
}

static void trims_helpers(void)
{
    Program *p = tidied(with_helper("exp(b) + c", "x = f(x, y, u)[0];"));
    CU_ASSERT_PTR_NOT_NULL_FATAL(helper(p));
    CU_ASSERT(helper(p)->body->params.count == 1 && helper(p)->body->yields.count == 1);
    CU_ASSERT_PTR_NULL(helper(tidied(with_helper("b", ""))));
}

/* ---- opt_merge_phis ---- */

static int carried_after_merging(const char *declarations, const char *turn)
{
    char update[300];
    snprintf(update, sizeof update, "%s foreach (int j in xs) { %s } x = a; y = b;", declarations,
             turn);
    return first(after(opt_merge_phis, "", update), OP_LOOP)->results.count;
}

static void merges_what_goes_round_in_step(void)
{
    CU_ASSERT_EQUAL(carried_after_merging("real a = x; real b = x;", "a += j; b += j;"), 1);
    CU_ASSERT_EQUAL(carried_after_merging("real a = x; real b = y;", "a += j; b += j;"), 2);
    CU_ASSERT_EQUAL(carried_after_merging("real a = x; real b = x;", "a += j; b += k;"), 2);
    CU_ASSERT_EQUAL(
        carried_after_merging("real a = x; real b = x;", "real t = a; a = sin(b); b = sin(t);"), 1);
    CU_ASSERT_EQUAL(carried_after_merging("real a = x; real b = x; real c = x; real d = x;",
                                          "a = c; c = d; d += 1; b += a;"),
                    4);
}

static void drops_what_goes_round_unchanged(void)
{
    CU_ASSERT_EQUAL(
        carried_after_merging("real a = x; real b = x;", "k += j; real t = a; a = b; b = t;"), 1);
    CU_ASSERT_EQUAL(
        carried_after_merging("real a = x; real b = y;", "k += j; real t = a; a = b; b = t;"), 3);
}

static void merges_identical_results(void)
{
    Program *p = after(opt_merge_phis, "", "if (i > 0) { x = sin(x); y = x; } else y = x;");
    CU_ASSERT_EQUAL(first(p, OP_IF)->results.count, 1);
}

/* ---- opt_ranges ---- */

static void note_interior(Inst *inst, void *found)
{
    *(int *)found += inst->op == OP_PROBE && inst->attr.probe.interior;
}

static int interior_probes(const char *update)
{
    int found = 0;
    const char *fields = "field#0(2)[] T = tent ⊛ img; field#2(2)[] G = bspln3 ⊛ other;"
                         "field#2(2)[] W = bspln3 ⊛ border(img, 1);";
    block_walk(after(opt_ranges, fields, update)->strand.update->body, note_interior, &found);
    return found;
}

static void finds_interior_probes(void)
{
    CU_ASSERT_EQUAL(interior_probes("if (inside(p, F)) x = F(p) + T(p);"), 2);
    CU_ASSERT_EQUAL(interior_probes("if (k > 9 || !inside(p, F)) die; x = F(p);"), 1);
    CU_ASSERT_EQUAL(interior_probes("if (sin(y) > 0 && inside(p, F)) x = F(p);"), 1);
    CU_ASSERT_EQUAL(interior_probes("if (inside(p, F)) { x = F(p); y = W(p); }"), 1);
}

static void leaves_other_probes_their_borders(void)
{
    CU_ASSERT_EQUAL(interior_probes("if (inside(p, T)) x = F(p);"), 0);
    CU_ASSERT_EQUAL(interior_probes("if (inside(p, G)) x = F(p);"), 0);
    CU_ASSERT_EQUAL(interior_probes("if (inside(p, F)) x = F(2 * p); else y = F(p);"), 0);
    CU_ASSERT_EQUAL(interior_probes("if (k > 9 || inside(p, F)) x = F(p);"), 0);
    CU_ASSERT_EQUAL(interior_probes("if (inside(p, F)) x = sin(x); y = F(p);"), 0);
}

static int checks(const char *update)
{
    return count(after(opt_ranges, "", update), OP_CHECK);
}

static int checks_in_loop(const char *index)
{
    char update[200];
    snprintf(update, sizeof update, "foreach (int j in 0..length(xs) - 1) { k += xs[%s]; }", index);
    return checks(update);
}

static void drops_checks_that_cannot_fail(void)
{
    CU_ASSERT_EQUAL(checks_in_loop("j"), 0);
    CU_ASSERT_EQUAL(checks_in_loop("length(xs) - 1 - j"), 0);
    CU_ASSERT_EQUAL(checks_in_loop("(j + 1) % length(xs)"), 0);
    CU_ASSERT_EQUAL(checks_in_loop("max(j - 1, 0)"), 0);
    CU_ASSERT_EQUAL(checks("foreach (int j in 1..length(xs) - 1) { k += xs[j - 1]; }"), 0);
    CU_ASSERT_EQUAL(checks("if (i >= 0 && i < length(xs)) k = xs[i];"), 0);
    CU_ASSERT_EQUAL(checks("x = p[(i % 2 + 2) % 2];"), 0);
    CU_ASSERT_EQUAL(checks("if (i <= 0) stabilize; k = k / i;"), 0);
}

static void keeps_checks_that_can(void)
{
    CU_ASSERT_EQUAL(checks_in_loop("j + 1"), 1);
    CU_ASSERT_EQUAL(checks_in_loop("j - 1"), 1);
    CU_ASSERT_EQUAL(checks_in_loop("length(xs) - j"), 1);
    CU_ASSERT_EQUAL(checks("if (i >= 0 && i <= length(xs)) k = xs[i];"), 1);
    CU_ASSERT_EQUAL(checks("x = p[i % 2];"), 1);
    CU_ASSERT_EQUAL(checks("if (i > 0) k = k / (i * i);"), 1); /* 65536 squared wraps to 0 */
    CU_ASSERT_EQUAL(checks("x = p[abs(i) % 2];"), 1);          /* the least int stays negative */
}

/* ---- opt_sink ---- */

static void sinks_into_the_arm_that_uses(void)
{
    Program *p = after(opt_sink, "", "vec2 g = ∇F(p); if (F(p) > u) x += g[0] * g[1];");
    CU_ASSERT(count(p, OP_PROBE) == 3 && count_nested(p, OP_PROBE) == 2);
    p = after(opt_sink, "", "real s = sin(y); if (i > 0) x = exp(s); else x = cos(s);");
    CU_ASSERT_EQUAL(count_nested(p, OP_SIN), 0);
}

static void never_sinks_into_a_loop(void)
{
    Program *p =
        after(opt_sink, "",
              "real s = sin(y); if (i > 0) { foreach (int j in xs) { if (j > 0) x += exp(s); } }");
    CU_ASSERT(count_nested(p, OP_SIN) == 1 && count_below(p->strand.update->body, OP_SIN, 2) == 0);
}

static void keeps_one_probe_above_its_siblings(void)
{
    Program *p = after(opt_sink, "",
                       "real v = F(p); vec2 g = ∇F(p); if (i > 0) x = sin(v); else x = cos(g[0]);");
    CU_ASSERT_EQUAL(count(p, OP_PROBE) - count_nested(p, OP_PROBE), 1);
}

/* ---- opt_fuse_branches ---- */

static int after_fusing(Op op, const char *update)
{
    return count(after(opt_fuse_branches, "field#2(2)[] G = bspln3 ⊛ other;", update), op);
}

static void fuses_dear_work(void)
{
    CU_ASSERT_EQUAL(after_fusing(OP_PROBE, "if (i > 0) x = F(p); else y = 2 * F(p + [x, y]);"), 1);
    CU_ASSERT_EQUAL(after_fusing(OP_PROBE, "x = F(p) if i > 0 else F(-p) if k > 0 else F(2 * p);"),
                    1);
    CU_ASSERT_EQUAL(after_fusing(OP_EXP, "if (i > 0) x = exp(sin(x)); else x = exp(sin(y) + 1);"),
                    1);
}

static void fuses_nothing_else(void)
{
    CU_ASSERT_EQUAL(after_fusing(OP_PROBE, "if (n > 0) x = F(p); else x = F(-p);"), 2);
    CU_ASSERT_EQUAL(after_fusing(OP_PROBE, "if (i > 0) x = F(p); else x = G(p);"), 2);
    CU_ASSERT_EQUAL(after_fusing(OP_EXP, "if (i > 0) x = exp(sin(x)); else x = exp(y);"), 2);
    CU_ASSERT_EQUAL(after_fusing(OP_EXP, "if (i > 0) x = exp(u); else x = exp(y);"), 2);
}

int main(void)
{
    CU_initialize_registry();
    CU_pSuite suite = CU_add_suite("opt", NULL, NULL);
    CU_ADD_TEST(suite, folds_constants_through_globals);
    CU_ADD_TEST(suite, reuses_only_what_dominates);
    CU_ADD_TEST(suite, minds_nan_and_signed_zero);
    CU_ADD_TEST(suite, flattens_cheap_branches);
    CU_ADD_TEST(suite, knows_a_test_within_its_arms);
    CU_ADD_TEST(suite, joins_branches_on_one_test);
    CU_ADD_TEST(suite, removes_loops_of_no_turn_or_one);
    CU_ADD_TEST(suite, takes_constants_into_helpers);
    CU_ADD_TEST(suite, drops_cycles_that_feed_only_themselves);
    CU_ADD_TEST(suite, keeps_effects_and_inputs);
    CU_ADD_TEST(suite, trims_helpers);
    CU_ADD_TEST(suite, merges_what_goes_round_in_step);
    CU_ADD_TEST(suite, drops_what_goes_round_unchanged);
    CU_ADD_TEST(suite, merges_identical_results);
    CU_ADD_TEST(suite, finds_interior_probes);
    CU_ADD_TEST(suite, leaves_other_probes_their_borders);
    CU_ADD_TEST(suite, drops_checks_that_cannot_fail);
    CU_ADD_TEST(suite, keeps_checks_that_can);
    CU_ADD_TEST(suite, sinks_into_the_arm_that_uses);
    CU_ADD_TEST(suite, never_sinks_into_a_loop);
    CU_ADD_TEST(suite, keeps_one_probe_above_its_siblings);
    CU_ADD_TEST(suite, fuses_dear_work);
    CU_ADD_TEST(suite, fuses_nothing_else);
    CU_basic_run_tests();
    const bool failed = CU_get_number_of_failures() > 0;
    CU_cleanup_registry();
    arena_free(&compiler.arena);
    return failed;
}
