/* The shape of the typed tree, which lowering relies on. */
#include "frontend/frontend.h"

#include <CUnit/Basic.h>
#include <stdlib.h>

static Compiler *new_compiler(void)
{
    Compiler *c = calloc(1, sizeof *c);
    c->messages = tmpfile();
    return c;
}

static void free_compiler(Compiler *c)
{
    fclose(c->messages);
    arena_free(&c->arena);
    free(c);
}

static AstProgram *check(Compiler *c, const char *globals, const char *update)
{
    const char *text = arena_format(&c->arena,
                                    "#version 2.0\n%s\nstrand S(int i) { output vec2 pos = [0, 0];"
                                    "update { %s } } create_collection { S(i) | i in 0..1 }",
                                    globals, update);
    CU_ASSERT_PTR_NOT_NULL_FATAL(source_set(c, "test", text, strlen(text)));
    AstProgram *program = frontend_parse(c);
    CU_ASSERT_FATAL(program && frontend_check(c, program));
    return program;
}

static const char *show(Arena *a, const Expr *e);

static const char *show_all(Arena *a, const char *head, Exprs items)
{
    FOR_EACH (item, items)
        head = arena_format(a, "%s %s", head, item ? show(a, item) : ":");
    return arena_format(a, "(%s)", head);
}

/* In prefix form, with each coercion under the name of its type. */
static const char *show(Arena *a, const Expr *e)
{
    static const char *const builtins[] = {
#define BUILTIN(id, ...) #id,
#include "frontend/builtins.def"
#undef BUILTIN
    };
    const char *type = type_spelling(a, e->type, 2);
    switch (e->kind) {
    case EXPR_INT: return arena_format(a, "%lld", (long long)e->integer);
    case EXPR_REAL: return arena_format(a, "%.1f", e->real);
    case EXPR_VARIABLE: return e->variable->name;
    case EXPR_TARGET: return "target";
    case EXPR_KERNEL: return kernel_name(e->kernel);
    case EXPR_BUILTIN: return show_all(a, builtins[e->builtin.id], e->builtin.args);
    case EXPR_SEQUENCE: return show_all(a, type, e->items);
    case EXPR_SLICE: return show_all(a, show(a, e->slice.tensor), e->slice.indices);
    case EXPR_COERCE: return arena_format(a, "(%s %s)", type, show(a, e->operand));
    case EXPR_PROBE:
        return arena_format(a, "(probe %s %s)", show(a, e->probe.field),
                            show(a, e->probe.position));
    default: return type;
    }
}

static void expect_tree(const char *declaration, const char *expected)
{
    Compiler *c = new_compiler();
    const char *globals = arena_format(&c->arena,
                                       "const int K = 1; int n = 1; real x = 1; vec2 u = [1, 2];"
                                       "mat2 m = u⊗u; int[] s = {}; field(2)[] F(p) = p•p; %s;",
                                       declaration);
    Variables all = check(c, globals, "")->globals;
    const char *got = show(&c->arena, all.items[all.count - 1]->init);
    if (strcmp(got, expected) != 0)
        fprintf(stderr, "%s gives %s\n", declaration, got);
    CU_ASSERT_STRING_EQUAL(got, expected);
    free_compiler(c);
}

static void precedence(void)
{
    expect_tree("real r = -x^2", "(NEGATE (POWER x 2))");
    expect_tree("real r = -2^2", "(NEGATE (POWER 2.0 2))");
    expect_tree("real r = x^x^x", "(POWER x (POWER x x))");
    expect_tree("vec2 r = u⊗u•u", "(DOT (OUTER u u) u)");
    expect_tree("int r = n - n - n*n", "(SUBTRACT (SUBTRACT n n) (MULTIPLY n n))");
    expect_tree("int[] r = 0..n-1", "(RANGE 0 (SUBTRACT n 1))");
    expect_tree("vec2 r = ∇F(u)", "(probe (GRADIENT F) u)");
    expect_tree("real r = ∇F[0](u)", "(probe ((GRADIENT F) 0) u)");
}

static void overloads(void)
{
    expect_tree("real r = 1/2", "(real (DIVIDE 1 2))");
    expect_tree("real r = max(n, x)", "(MAX (real n) x)");
    expect_tree("real r = clamp(0, 9, n)", "(CLAMP 0.0 9.0 (real n))");
    expect_tree("int[] r = n @ s @ n @ s", "(CONCATENATE (APPEND (PREPEND n s) n) s)");
    expect_tree("real[] r = {n, x}", "(real[] (real[2] (real n) x))");
    expect_tree("vec2[] r = {}", "(vec2[])");
    expect_tree("mat2 r = grad(grad(F))(u)", "(probe (JACOBIAN (GRADIENT F)) u)");
}

static void constant_indices(void)
{
    expect_tree("vec2 r = m[2*K - 1, :]", "(m 1 :)");
    expect_tree("real r = m[n, K]", "(m n 1)");
    expect_tree("field(2)[] r = F^(K + 1)", "(POWER F 2)");
}

static void loads(void)
{
    expect_tree("field#0(2)[3] r = F*(tent ⊛ load_image(\"a\"))",
                "(MULTIPLY F (CONVOLVE tent image(2)[3]))");
    expect_tree("field#0(3)[2,3] r = ∇⊗(load_image(\"a\") ⊛ ctmr)",
                "(JACOBIAN (CONVOLVE image(3)[2] ctmr))");
}

static void statements(void)
{
    Compiler *c = new_compiler();
    AstProgram *p = check(c, "", "pos[i] += 1; S[] near = sphere(2); die; print(1);");
    Stmts body = p->strand.update->block;
    CU_ASSERT_EQUAL_FATAL(body.count, 3);
    CU_ASSERT_EQUAL(body.items[0]->assign.path.count, 1);
    CU_ASSERT_STRING_EQUAL(show(&c->arena, body.items[0]->assign.value), "(ADD target 1.0)");
    CU_ASSERT_STRING_EQUAL(show(&c->arena, body.items[1]->variable->init), "(SPHERE pos 2.0)");
    CU_ASSERT(p->stepped && p->strand.position->changes);
    free_compiler(c);
}

static bool is_stepped(const char *globals, const char *update)
{
    Compiler *c = new_compiler();
    const bool stepped = check(c, globals, update)->stepped;
    free_compiler(c);
    return stepped;
}

static void stepping(void)
{
    const char *functions = "function int f() = numActive(); function int g() = f(); int n = g();";
    CU_ASSERT_FALSE(is_stepped(functions, "print(n); die;"));
    CU_ASSERT(is_stepped(functions, "print(g());"));
    CU_ASSERT(is_stepped("", "new S(1);"));
}

int main(void)
{
    CU_initialize_registry();
    CU_pSuite suite = CU_add_suite("frontend", NULL, NULL);
    CU_ADD_TEST(suite, precedence);
    CU_ADD_TEST(suite, overloads);
    CU_ADD_TEST(suite, constant_indices);
    CU_ADD_TEST(suite, loads);
    CU_ADD_TEST(suite, statements);
    CU_ADD_TEST(suite, stepping);
    CU_basic_run_tests();
    unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    return failures != 0;
}
