"""What programs without fields compute. Each answer follows from the language's definition."""

import re

from answers import Case, check, program, runs, show


def doubling_functions(levels):
    """f<n>(x) is x + 2^n * step, by 2^n calls."""
    lines = ["input int step = 1;", "function int f0 (int x) = x + step;"]
    lines += [f"function int f{n} (int x) = f{n - 1}(f{n - 1}(x));" for n in range(1, levels + 1)]
    return "\n".join(lines)


def early_returns(count):
    """A local that is declared between the exits lives on past all of them."""
    steps = (f"int t{k + 1} = t{k} + {k}; if (n == {k}) return t{k + 1} + t{k // 2};" for k in range(count))
    return "function int f (int n) { int t0 = 0;\n" + "\n".join(steps) + "\nreturn -1; }"


def triangle(k):
    return k * (k - 1) // 2


EXITS = {
    "return-from-nested-loops": Case(
        program(
            show("find(12 + i, 9)", "find(97, 9)", "find(1, 0)"),
            """function int[] find (int n, int top) {
                foreach (int a in 1..top) { foreach (int b in a..top) { if (a*b == n) return {a, b}; } }
                return {};
            }""",
        ),
        "{2,6} {} {}",
    ),
    "loop-that-always-returns-may-not-run": Case(
        program(
            show("first({7, 8})", "first({})"),
            "function int first (int[] s) { foreach (int x in s) { return x; } return -1; }",
        ),
        "7 -1",
    ),
    "return-from-an-unrolled-loop": Case(
        program(
            'print(rank(i), " ");',
            """function int rank (int n) {
                int seen = 0;
                foreach (int x in {2, 0, 3}) { int next = seen + 10; if (x == n) return next; seen = next + 1; }
                return seen;
            }""",
            strands=4,
        ),
        "21 33 10 32",
    ),
    "possible-exit-guards-what-follows": Case(
        program(
            'print(f(i), " ");',
            """function int f (int n) {
                int x = 1;
                if (n > 0) { x = 2; if (n == 2) return 100; print("a"); } else { x = 3; }
                if (n == 3) { if (x == 2) return 200; else print("never"); }
                print("b");
                return 12/(n - 2) + x;
            }""",
            strands=5,
        ),
        "b-3 ab-10 100 a200 ab8",
        compiled=True,
    ),
    "three-hundred-early-returns": Case(
        program(show("f(n)", "f(n + 24)", "f(n + 299)", "f(n + 300)"), "input int n = 0;\n" + early_returns(300)),
        " ".join(str(triangle(k + 1) + triangle(k // 2)) for k in (0, 24, 299)) + " -1",
    ),
    "state-is-kept-by-each-exit": Case(
        """#version 2.0
        input int top = 9;
        strand S (int i) {
            output int x = 0;
            int[] trail = {};
            update {
                x += 100;
                foreach (int k in 0..top) {
                    x += 1;
                    trail = trail @ k;
                    if (x > 200) stabilize;
                    if (k == i) { if (i == 1) die; if (i == 2) continue; stabilize; }
                }
                x = -1;
            }
            stabilize { print(i, ":", x, trail, " "); if (i == 0) continue; x *= 2; }
        }
        update { print(sum { s.x | s in S.stable }, "\\n"); }
        create_collection { S(i) | i in 0..3 }""",
        "0:101{0} 3:104{0,1,2,3} 309 2:204{0,1,2,0} 717",
        compiled=True,
    ),
    "continue-leaves-a-global-block-from-a-loop": Case(
        """#version 2.0
        input int top = 9;
        int total = 0;
        strand S (int i) { output int x = 0; update { print(total, " "); if (total > 20) stabilize; } }
        start { total = 1; if (top > 0) continue; total = 1000; }
        update { foreach (int k in 1..top) { total += k; if (k == 4) continue; } total = 1000; }
        create_array { S(i) | i in 0..0 }""",
        "1 11 21",
    ),
    "every-strand-dies": Case(
        """#version 2.0
        strand S (int i) { output int x = 0; update { x = 1; if (i == 0) die; else die; } }
        update { print(numStrands()); }
        create_collection { S(i) | i in 0..2 }""",
        "0",
        status=1,
        message="no stable strands",
    ),
}

EVALUATION = {
    "a-large-function-prints-through-a-field-at-every-call": Case(
        program(
            'print("" if K(i) < 9 else "?", " ");' * 6,
            'function real g (real x) { print("g"); return x; } field(1)[] F(x) = g(x);'
            f"function real h (real x) {{ real y = F(x); {'y = sin(y) + x;' * 300} return y; }}"
            "field(1)[] H(x) = h(x); field(1)[] K = H + H;",
        ),
        "gg " * 6,
    ),
    "operands-run-left-to-right-before-printing": Case(
        program(
            'print("<", say(1) - say(2), [say(3), say(4)], ">"); int unused = say(5);'
            "bool b = say(6) > 9 && say(7) > 0 || say(8) > 0 || say(9) > 0;",
            'function int say (int n) { print(n, ";"); return n; }',
        ),
        "1;2;3;4;<-1[3,4]>5;6;8;",
    ),
    "a-loop-prints-each-value-on-the-way-to-a-known-one": Case(
        program('int v = 6; foreach (int k in 1..5) { print(v, " "); v = k; } print(v);'), "6 1 2 3 4 5"
    ),
    "swaps-and-conditional-assignments-in-a-loop": Case(
        program(
            """int a = 1; int b = 2; int c = 3; vec3 v = [1, 0, 0];
            foreach (int k in 1..n) { int t = a; a = b; b = c; c = t; if (k == 2) a += 10; v = v × [0, 0, 1]; }
            print(a, " ", b, " ", c, " ", v);""",
            "input int n = 5;",
        ),
        "13 1 2 [0,-1,0]",
    ),
    "powers": Case(
        program(
            show("2.0^n", "2.0^(-n)", "(-1.0)^least", "0.0^(n - n)", "(-2.0)^(n + 1)", "2.0^(-3)", "nan^0", "4^0.5"),
            "input int n = 10; input int least = -2147483647 - 1;",
        ),
        "1024 0.0009765625 1 1 -2048 0.125 1 2",
    ),
    "clamp-tests-the-lower-bound-first": Case(
        program(show("clamp(5, 1, 3)", "clamp(5, 1, 7)", "clamp(0, 1, nan)", "clerp([2, 0], [1, 4], 1.5)")),
        "5 1 nan [1,4]",
    ),
    "dividing-a-vector-by-a-tiny-number": Case(
        program(show("[tiny, 0]/tiny", "[3, 6]/3"), "input real tiny = 1.0e-40;"),
        "[1,0] [1,2]",
        flags="",
        tolerance=0,
    ),
    "tensors-of-unusual-shapes": Case(
        program(
            "tensor[2,3] m = [[1, 2, 3], [4, 5, 6]]; tensor[2,3,2] t = m ⊗ [1, 10];"
            + show(
                "transpose(m)",
                "t[:,1,:]",
                "t[1,:,0]",
                "m : t",
                "[1, 1] • t",
                "t • [1, 1]",
                "normalize(-3.0)",
                "inv(4.0)",
            )
        ),
        "[[1,4],[2,5],[3,6]] [[2,20],[5,50]] [4,5,6] [91,910] [[5,50],[7,70],[9,90]] [[11,22,33],[44,55,66]] -1 0.25",
    ),
    "casts-and-random": Case(
        program(
            "real u = mean { random(7, k) | k in 1..4000 };"
            + show(
                "int(-2.9)",
                "int(-inf)",
                "abs(-3)",
                "abs(-2.5)",
                "|u - 0.5| < 0.02",
                "random(1, 2) == random(1, 2 + i)",
                "random(1, 2) == random(2, 1)",
                "all { random(i, k) >= 0 && random(i, k) < 1 | k in -50..50 }",
            )
        ),
        "-2 -2147483648 3 2.5 true true false true",
    ),
    "calls-that-multiply": Case(
        program(show("f12(i)", "f3(5)"), doubling_functions(12)), "12288 29", arguments="-step 3", compiled=True
    ),
    "a-helper-prints-and-sees-current-globals": Case(
        f"""#version 2.0
        {doubling_functions(9)}
        function int loud (int x) {{ print("!"); return f9(x); }}
        strand S (int i) {{
            output int x = 0;
            update {{ int a = loud(0); a = loud(0); print(loud(0), " "); if (step == 3) stabilize; }}
        }}
        update {{ step += 1; print(f9(0) + f9(0), " "); step += 1; }}
        create_array {{ S(i) | i in 0..0 }}""",
        "!!!512 2048 !!!1536 4096",
    ),
}

SEQUENCES = {
    "assigning-to-parts": Case(
        program(
            """vec2[2][3] a = {{[1, 2], [3, 4]}, {[5, 6], [7, 8]}, {[9, 10], [11, 12]}};
            a[k][k - 1][k] += 100; a[2][k] = [0, 0];
            mat2[] d = {identity[2], zeros[2,2]}; mat2[] before = d;
            d[k][k, 0] = 7; d[0][:, k] = [8, 9]; d[k][0, :] -= [1, 2];
            string[2] s = {"a", "b"}; s[k] += "c";"""
            + show("a", "d", "before", "s", "d[0][:, k]"),
            "input int k = 1;",
        ),
        "{{[1,2],[3,4]},{[5,106],[7,8]},{[9,10],[0,0]}} {[[1,8],[0,9]],[[-1,-2],[7,0]]}"
        " {[[1,0],[0,1]],[[0,0],[0,0]]} {a,bc} [8,9]",
        compiled=True,
    ),
    "an-index-is-evaluated-once": Case(
        program(
            "int[3] s = {1, 2, 3}; s[say(1)] *= say(5); print(s);",
            'function int say (int n) { print(n, ";"); return n; }',
        ),
        "1;5;{1,10,3}",
    ),
    "empty-sequences": Case(
        program(
            "int[0] none = {}; int[0][] some = {none, none}; some = some @ none;"
            "foreach (int x in none) { print(x); }"
            + show(
                "none",
                "some",
                "length(some)",
                "3..2",
                "sum(none)",
                "max { k | k in 3..2 }",
                "min { 1.0 | k in 3..2 }",
                "mean { 1.0 | k in 3..i }",
                "product { k | k in 1..i }",
                "all { false | k in 1..i }",
                "exists { true | k in 1..i }",
            )
        ),
        "{} {{},{},{}} 3 {} 0 -2147483648 inf nan 1 true false",
    ),
    "strings-bools-and-nesting": Case(
        program(
            """string[] words = {"b"}; words = "a" @ words @ (words[0] + "é");
            real[2][] pairs = {{1, 2}}; pairs = pairs @ { {k, 0.5} | k in 3..4 };
            int[] xs = 1..2; int[] ys = {};"""
            + show(
                "words",
                '{ w == "a" | w in words }',
                "pairs",
                "{xs, ys}",
                "{xs, ys}[i][1]",
                "mean({1.0, 2.0})",
                "{ sum { a*b | b in 1..a } | a in 1..5 }",
            )
        ),
        "{a,b,bé} {true,false,false} {{1,2},{3,0.5},{4,0.5}} {{1,2},{}} 2 1.5 {1,6,18,40,75}",
    ),
    "a-range-may-end-at-the-largest-int": Case(
        program(show("top - 5..top", "sum { 1 | k in 2147483646..2147483647 }"), "input int top = 2147483647;"),
        "{" + ",".join(str(2**31 - k) for k in range(6, 0, -1)) + "} 2",
        tolerance=0,
    ),
    "a-long-fixed-sequence": Case(
        program(
            "int total = 0; foreach (int x in table) { total += x*x; }" + show("total", "table[150 + i]", "max(table)"),
            "int[200] table = {" + ",".join(map(str, range(200))) + "};",
        ),
        f"{sum(x * x for x in range(200))} 150 199",
    ),
    "a-sequence-input-with-a-constant-default": Case(
        program(show("xs", "none"), "const int n = 2*2; input real[] xs = {1, n}; input int[] none = {};"), "{1,4} {}"
    ),
}

FAILURES = {
    name: Case(
        program(f'print("a"); {statement} print("b");', "input int k = 2;"), "a", status=1, message=r":6\b.*" + cause
    )
    for name, statement, cause in [
        ("tensor-index", "real x = [1, 2][k];", "index"),
        ("tensor-assignment", "mat2 m = identity[2]; m[0, -k] = 1;", "index"),
        ("fixed-index", "int x = {1, 2}[k];", "index"),
        ("empty-fixed-index", "int[0] s = {}; int x = s[i];", "index"),
        ("dynamic-index", "vec3[] s = {[1, 2, 3], [4, 5, 6]}; vec3 v = s[k];", "index"),
        ("dynamic-assignment", "int[] s = {1}; s[k] = 1;", "index"),
        ("unrolled-index", "foreach (int n in 0..2) { real x = [1, 2][n]; }", "index"),
        ("unused-quotient", "int x = 1/(k - 2);", "zero"),
        ("remainder", "int x = 1 % (k - 2);", "zero"),
    ]
}

STRANDS = {
    "a-field-function-sees-the-count-of-each-super-step": Case(
        """#version 2.0
        function real scaled (real x) = x*numStable();
        field(1)[] F(x) = scaled(x);
        strand S (int i) {
            output int steps = 0;
            update { print(F(10), " "); if (steps == i) stabilize; steps += 1; }
        }
        create_array { S(i) | i in 0..2 }""",
        "0 0 0 10 10 20",
    ),
    "creation-over-any-sequences": Case(
        """#version 2.0
        input int low = 4;
        string[] names = {"a"};
        initialize { names = names @ "b"; low += 1; }
        strand S (string name, vec2 v, int k) { output int x = k; update { print(name, v, k, " "); stabilize; } }
        create_array { S(name, v, k) | name in names, v in {[low, 0], [0, 1]}, k in low..6 }""",
        "a[5,0]5 a[5,0]6 a[0,1]5 a[0,1]6 b[5,0]5 b[5,0]6 b[0,1]5 b[0,1]6",
    ),
    "new-leaves-its-parent-alone": Case(
        """#version 2.0
        actor S (int depth, int tag) {
            output int x;
            int[] path = {tag};
            initialize { if (depth == 0) x = 1; else x = 10*tag; path = path @ x; }
            update {
                foreach (int k in 1..5*(1 - depth)) { x += 1; if (k > 3) new S(depth + 1, x + tag); }
                print(depth, " ", x, path, " ");
                stabilize;
            }
        }
        create_collection { S(0, t) | t in 1..1 }""",
        "0 6{1,1} 1 60{6,60} 1 70{7,70}",
    ),
    "reductions-see-locals-and-fresh-globals": Case(
        """#version 2.0
        int scale = 1;
        function int scaled (int n) = scale*n;
        strand S (int i) {
            output int x = i;
            int[] seen = 0..i;
            update { }
            stabilize { x += scale; }
        }
        update {
            int[] weights = {1, 10, 100};
            real centre = mean { real(s.x) | s in S.all };
            print(sum { (s.x - centre)^2 | s in S.all }, " ");
            if (centre > 0) { scale = 2; print(sum { scaled(weights[s.x]) | s in S.active }, " "); }
            scale = 5;
            stabilize;
            scale = 7;
            print(numActive(), " ", max { s.x + sum { scaled(k) | k in s.seen } | s in S.stable });
        }
        create_array { S(i) | i in 0..2 }""",
        "2 222 0 28",
        compiled=True,
    ),
    "neighbours-are-values": Case(
        """#version 2.0
        strand S (int i) {
            output real pos = i;
            string[] names = {"n", "e" if i % 2 == 0 else "o"};
            update {
                S[] near = sphere(1.5);
                S last = near[0];
                foreach (S s in near) { if (s.pos > last.pos) last = s; }
                print(last.pos, last.names, sum { s.pos | s in near @ last }, " ");
                stabilize;
            }
        }
        create_array { S(i) | i in 0..2 }""",
        "1{n,o}2 2{n,e}4 1{n,o}2",
    ),
    "debugging-reports-a-nan-in-an-output": Case(
        """#version 2.0
        strand S (int i) {
            output real[] xs = {};
            update { real unused = nan; xs = xs @ 1.0;
                xs = xs @ sqrt(-1.0 - i);
                print(xs); stabilize; }
        }
        create_array { S(i) | i in 0..0 }""",
        "{1,nan}",
        flags="-g",
        message=r":5\b.*NaN",
    ),
    "version-1-has-the-additions": Case(
        """input int k = 1;
        actor S (int i) {
            output vec2 v = [1, 2];
            update { int{2} s = {3, 4}; s[k] = int(pi); v[k] *= abs(-2); print(s, v, dot(v, v)); stabilize; }
        }
        initially [ S(i) | i in 0..0 ];""",
        "{3,3}[1,4]17",
    ),
}


@runs(EXITS | EVALUATION | SEQUENCES | FAILURES | STRANDS)
def test_prints_the_right_answer(work, case, compiled):
    check(work, case, compiled)


def lowered(work, source):
    work.write("program.diderot", source)
    return work.diderotc("--dump=lower", "--target=interpreter", "--run", "program.diderot").stdout


def test_code_does_not_double_with_the_calls(work):
    dump = lowered(work, program("if (step < 0) print(f30(i));", doubling_functions(30)))
    assert 100 < len(dump.splitlines()) < 10_000


def test_early_exits_do_not_nest_without_end(work):
    dump = lowered(work, program("print(f(i));", early_returns(600)))
    assert 20 < max(len(indent) for indent in re.findall(r"(?m)^ *", dump)) < 150


def test_a_program_that_expands_too_far_is_refused(work):
    products = "m = m • m;" * 20
    source = program(f"tensor[64,64] m = identity[64]; {products} print(m[0,0]);")
    result = work.interpret(source, status=1)
    assert re.search(r"program.diderot:6:\d+: error: the program is too large", result.stderr)
