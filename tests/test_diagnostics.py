"""What the front end accepts, what it refuses, and how it says so."""

import re
import resource

import pytest

STRAND = "strand S(int i) {{ {state} output real out = 0; update {{ {update} stabilize; }} }}"
CREATE = {1: "initially { S(i) | i in 0..3 };", 2: "create_collection { S(i) | i in 0..3 }"}
FIELDS = (
    "input image(2)[] img; input image(2)[2] flow; input image(3)[] vol; "
    "field#2(2)[] F = bspln3 ⊛ img; field#0(2)[] T = tent ⊛ img; field#1(3)[] H = vol ⊛ ctmr; "
    "field#2(2)[2] V = bspln3 ⊛ flow; field#0(2)[2] W = tent ⊛ flow; vec2 p = [1, 2];"
)


def program(top="", update="", state="", after="", version=2):
    """`top` is line 3, the strand line 4, and `after` line 5."""
    strand = STRAND.format(state=state, update=update)
    return f"#version {version}.0\n{FIELDS}\n{top}\n{strand}\n{after}\n{CREATE[version]}\n"


def old(*parts, **named):
    return program(*parts, version=1, **named)


def method(statements):
    return program(update=statements)


def check(work, source, *flags, status, **options):
    work.write("p.diderot", source)
    return work.diderotc("--check", *flags, "p.diderot", status=status, **options).stderr


def found(severity, messages):
    """The line and the name of each diagnostic."""
    pattern = rf"^p\.diderot:(\d+):\d+: {severity}: .* \[([a-z-]+)\]$"
    return [(int(line), name) for line, name in re.findall(pattern, messages, re.MULTILINE)]


ACCEPTED = {
    "names": program("real f' = 1; real x_1'' = f'; real πr = π; real δΩ = πr; real π2 = δΩ;"),
    "reals": program("real[] a = {1e5, 1., .5, 1.5E-3, ∞, inf, nan, 1.e2}; int[] r = 1..3;"),
    "strings": program('string s = "\\065\\t\\"é∇ /* //"; /* "\n */'),
    "keywords of 2.0 are names in 1.0": old("int start = 1; int const = start; int mat3 = const;"),
    "keywords of 1.0 are names in 2.0": program("int global = 1; int load = global;"),
    "actor as a name": old("real{} actor = {1.0}; function real f(real actor) = actor;"),
    "large literals as reals": program("real x = 10000000000; int least = -2147483648;"),
    "divisions that are meant": program("const int N = 5; int n = 7/2; vec4 v = [n/2, N/2, 6/2, 1.0/2];"),
    "bounds that vary": method("out = clamp(-out, 0, p[0]) + clamp(out, 1, p[0]) + clamp(0, out, 1) + clamp(0, 1, 2);"),
    "nested norms": program("real x = | |p| - 1 | + |p|*|p|;"),
    "suffixes": program("real x = identity[2][0,1] + zeros[2][0] + nan[2][1]; vec2 v = nan[2];"),
    "slices": program("mat3 m = identity[3]; vec3 r = m[0,:] + m[:,1]; real d = m:m;"),
    "nested sequences": program("int[2][3] s = {{1,2},{3,4},{5,6}}; real[2][] t = s;"),
    "empty sequences": program(
        "vec2[] a = {}; int[0] b = {}; real[] c = {} @ 1.5; int n = length({}) + sum({});"
        "bool t = all({}); int[] d = {} if t else {1}; string[0][2] e = {{}, {}};"
    ),
    "joining": program("real[] a = 1 @ {2.5} @ 3 @ {4}; int[2][] b = {}; int[2][] c = {1,2} @ b;"),
    "sizes from constants": program(
        "const int N = 2; const int[2] D = {N + 1, 2*N}; const bool big = N > 1 && !false;"
        "tensor[D[0], D[1] if big else 9, length(D), int(2.5)] t = zeros[3,4,2,2];"
    ),
    "sizes within sizes": program("mat2 m = " + "identity[2 if true else int(|" * 40 + "1.0" + "|)]" * 40 + ";"),
    "constant expressions": program("const real h = π/2; input mat2 m = sin(h)*identity[2];"),
    "defaults in 1.0": old("input tensor[3,3] m = identity[3]; input real{} s = {-1, 2.5};"),
    "variables hide functions": method("real sum = 1; out = sum { x*sum | x in {1,2} };"),
    "functions hide built-ins": program("function int sin(int a, int b) = a; int x = sin(1, 2);"),
    "variables hide kernels": program("real tent = 1; real pi = 3; real x = tent + pi;"),
    "shadowing": method("int i = 2; { real i = i; out = i; }"),
    "assigned on each path": method("int k; if (i > 0) k = 1; else die; out = k;"),
    "assigned by start": program(state="int k;").replace("update {", "start { k = 1; } update { out = k;"),
    "function called after its global is set": program(
        "int g; function int f() = g; function int h() = f(); int r; initialize { g = 1; r = h(); }"
    ),
    "continuity in any order": program("field#0(2)[] A = F + T; field#0(2)[2] B = [F, T];"),
    "kernel continuity": program("kernel#3 h = tent#3; field#3(2)[] A = h ⊛ img;"),
    "derivatives": program(
        "field#0(2)[2,2] A = ∇⊗∇F; field#1(2)[] B = ∇•V + ∇×V + ∇⋅V + div(V) + curl(V);"
        "field#0(2)[2,2] C = grad(grad(F)); real x = ∇F[0](p) + (F^(-2))(p);"
    ),
    "derivatives of calls": program(
        "function field#2(2)[] f(real k) = k*F; mat2 h = ∇⊗∇f(2)(p); field#1(2)[2] G = ∇exp(F);"
    ),
    "composition": program("field#2(2)[] A = F∘V; field(1)[] Q(t) = t*t; field#2(2)[] B = Q∘F;"),
    "fields as parameters": program("function real at(field#1(2)[] G) = G(p); real x = at(F);"),
    "loads typed by their use": program(
        'field#0(2)[2] A = 2*(tent ⊛ clamp(load_image("a")))/(tent ⊛ load_image("b")) - V;'
        'field#0(2)[2] B = ∇(ctmr ⊛ load_image("c")); real x = (tent ⊛ load_image("d"))(p);'
        'field#0(2)[] C = V•(tent ⊛ load_image("e")); vec2[] s = load_sequence("f") @ {p};'
    ),
    "components": method(
        "vec3 v = zeros[3]; v[i] = 1; mat2 m = zeros[2,2]; m[i,0] += v[i]; m[1,:] = p;"
        "vec2[2] s = {p, p}; s[i][1] *= 2; s[0] = m[0,:]; out = s[0][0];"
    ),
    "elements in 1.0": old(update="int{2} s = {1, 2}; s{0} = s[1]; s[1] = s{0}; out = s{1};"),
    "strand references": program(
        state="vec2 pos = p;",
        update="S[] near = sphere(1); if (length(near) > 1) { S[2] two = {near[0], near[1]};out = two[1].pos[0]; }",
    ),
    "global blocks": program(
        "input int n = 1;",
        after="start { continue; }; update { n = sum { 1 | s in S.all }; stabilize; die; n += 1; }",
    ),
}


@pytest.mark.parametrize("source", ACCEPTED.values(), ids=ACCEPTED)
def test_accepted(work, source):
    messages = check(work, source, status=0)
    assert {name for _, name in found("warning", messages)} <= {"unused"}


# The program, the line and name of its one error, and words of the message or of its hint.
REFUSED = [
    # Syntax
    ("#version 3.0\n", 1, "version", "1.0, 2.0 or 2.1"),
    ("", 1, "incomplete", "no strand"),
    (program("int a = 1\n"), 3, "syntax", "expected `;` after `1`"),
    (program("int _a = 1;"), 3, "bad-character", "must start with a letter"),
    (program('string s = "\\q";'), 3, "bad-escape", "\\\\ for a backslash"),
    (program('string s = "\\256";'), 3, "bad-escape", "\\255"),
    (program("/* never closed"), 3, "unclosed", "*/"),
    (program("real x = 2^-1;"), 3, "syntax", "x^(-1)"),
    (program('#include "lib.diderot"'), 3, "syntax", "`import name;`"),
    (program("#define N 3"), 3, "syntax", "no macros"),
    (program("# remark"), 3, "syntax", "a comment starts with"),
    (program("real x = ∇²F(p);"), 3, "bad-character", "`∇•∇F`, or"),
    (program("real x = ΔF(p);"), 3, "unknown-name", "the Laplacian is written `∇•∇F`"),
    (program("real x = sqr(2);"), 3, "unknown-name", "`x^2`"),
    (program("real x = asinh(2);"), 3, "unknown-name", "not built in"),
    (program("real x = 2**3;"), 3, "syntax", "x^y"),
    (program("real x = ||p|-1|;"), 3, "syntax", "| |x| - 1 |"),
    (program("int[] r = 1..2..3;"), 3, "syntax", "found `..`"),
    (program("real in = 1;"), 3, "syntax", "`in` is a keyword"),
    (program("real x = (1 +\n2;"), 4, "syntax", "this `(` is still open"),
    (program("output real x = 1;"), 3, "version", "outside the strand"),
    (method("for (int j = 0; j < 3; j += 1) { out = j; }"), 4, "syntax", "foreach"),
    (method("while (out < 3) { out += 1; }\n"), 4, "syntax", "`while` belongs to version 2.1"),
    (method("stabilise;"), 4, "syntax", "did you mean `stabilize`"),
    (program().replace("update {", "updaet { out = 1;"), 4, "syntax", "did you mean `update`"),
    (program().replace("strand", "strnad"), 4, "syntax", "did you mean `strand`"),
    (program("fucntion real f(real x) = x;"), 3, "syntax", "did you mean `function`"),
    (method("sin(out);"), 4, "syntax", "cannot stand as a statement"),
    (method("out++;"), 4, "syntax", "i += 1"),
    (method("if (i = 1) out = 2;"), 4, "syntax", "=="),
    (method("if (i > 0) {"), 6, "syntax", "this `{` is still open"),
    (program(after="int late = 1;"), 5, "order", "in order"),
    (program(after=STRAND.format(state="", update="")), 5, "order", "only one strand"),
    (method("} int k = 1; start {"), 4, "order", "state variables first"),
    (program().replace(CREATE[2], ""), 4, "incomplete", "create_array"),
    # The other version
    (old().replace(CREATE[1], CREATE[2]), 6, "syntax", "initially { ... }"),
    (program().replace(CREATE[2], CREATE[1]), 6, "syntax", "create_collection"),
    (old("const int N = 1;"), 3, "syntax", "#version 2.0"),
    (old("mat2 m = identity[2];"), 3, "unknown-name", "tensor[2,2]"),
    (old("real[] s = {1.0};"), 3, "version", "T{}"),
    (old("int k;"), 3, "version", "without a value"),
    (old("tensor[1+1] t = p;"), 3, "version", "not a literal"),
    (old("function int f(int{} s) = 1;"), 3, "version", "int{}"),
    (old(update="foreach (int j in 0..2) out += j;"), 4, "syntax", "ranges only in `initially`"),
    (old(after="update { }"), 5, "version", "global { ... }"),
    (program(after="global { out = 1; }"), 5, "syntax", "update { ... }"),
    (program("real{} s = {1.0};"), 3, "version", "T[]"),
    (program('image(2)[] a = image("a");'), 3, "version", "load_image"),
    (program('real[] a = load("a");'), 3, "unknown-name", "load_sequence"),
    (method("foreach (int j in 0..2) out += j;"), 4, "version", "without braces"),
    # Names
    (program("real radius = 1; real x = raduis;"), 3, "unknown-name", "did you mean `radius`"),
    (program("vec2 x = normalise(p);"), 3, "unknown-name", "did you mean `normalize`"),
    (program("field#2(2)[] G = bspline3 ⊛ img;"), 3, "unknown-name", "did you mean `bspln3`"),
    (program("int a = b; int b = 1;"), 3, "unknown-name", "declared later"),
    (program("int a = a + a;"), 3, "unknown-name", "its own declaration"),
    (program("float x = 1;"), 3, "unknown-name", "`real`"),
    (program("real max = 1; real x = max(1, 2);"), 3, "not-a-field", "hides the function"),
    (program("function int f() = 1; function int f() = 2;"), 3, "redeclared", "of the same types"),
    (program(state="int i = 0;"), 4, "redeclared", "first declared here"),
    (method("stabilize; } update {"), 4, "redeclared", "already has `update`"),
    (method("new R(1);"), 4, "unknown-name", "called `S`"),
    (program().replace("0..3", "0..3, j in 0..i"), 6, "unknown-name", "i"),
    # Types
    (program("tensor[1] t = 1;"), 3, "bad-size", "at least 2"),
    (program("input image(4)[] big;"), 3, "bad-size", "dimension"),
    (program("real x = [1];"), 3, "bad-size", "at least two"),
    (program("int[][] s = {};"), 3, "bad-type", "dynamic"),
    (program("input kernel#1 h = ctmr;"), 3, "bad-type", "an input"),
    (program(state="field#2(2)[] G = F;"), 4, "bad-type", "a state variable"),
    (program(state='output string s = "";'), 4, "bad-type", "an output"),
    (program("int n = 2; tensor[n] t = p;"), 3, "not-constant", "`n`"),
    (program("const int N = 1/0; tensor[N] t = p;"), 3, "not-constant", "cannot work out"),
    (program("input int a = 1; input int b = a;"), 3, "not-constant", "default of `b`"),
    (program("int n = 2; field#2(2)[] G = F^n;"), 3, "not-constant", "exponent"),
    (program("int n = 2147483648;"), 3, "large-number", "--long-int"),
    (program("vec2 v = 0;"), 3, "type", "never spread"),
    (program("vec2 v = {1, 2};"), 3, "type", "square brackets"),
    (program("real[] s = 1..3;"), 3, "type", "comprehension"),
    (program("kernel#0 h = ctmr;"), 3, "type", "kernel#1"),
    (program("real x = F;"), 3, "type", "probe the field"),
    (program("real x = real(1.5);"), 3, "type", "converts an int"),
    (program("real x = mean { j | j in 1..3 };"), 3, "type", "real(i)"),
    (program("real x = p[2];"), 3, "bad-index", "from 0 to 1"),
    (program("real x = identity[2][0];"), 3, "bad-index", "m[i,:]"),
    (program("real x = p.x;"), 3, "type", "v[0]"),
    (program("real x = img(p);"), 3, "not-a-field", "convolve"),
    (program("real x = F(1, 2);"), 3, "arguments", "F([x, y])"),
    (program("real x = H(p);"), 3, "type", "3-D field must be vec3"),
    (program("real x = p * p;"), 3, "operands", "use `•`"),
    (program("vec2 x = 2 ⊗ p;"), 3, "operands", "int and vec2"),
    (program("bool b = p == p;"), 3, "operands", "|a - b|"),
    (program("mat2 m = ∇V(p);"), 3, "operands", "use `∇⊗`"),
    (program("vec2 g = ∇⊗F(p);"), 3, "operands", "use `∇` for"),
    (program("vec2 g = ∇(F(p));"), 3, "operands", "only a field"),
    (program("real x = (F + H)(p);"), 3, "operands", "differ in their dimension"),
    (program("real x = log(F)(p);"), 3, "operands", "field function"),
    (program("bool b = inside(F, p);"), 3, "operands", "inside(position, field)"),
    (program("vec2 g = ∇T(p);"), 3, "not-differentiable", "smoother kernel"),
    (program("field#2(2)[] G = F*T;"), 3, "type", "lower continuity"),
    (program('int n = length(load_sequence("a"));'), 3, "load-type", "on its own"),
    (program('initialize { print({} if p[0] > 0 else load_sequence("a")); }'), 3, "load-type", "cannot tell"),
    (program('initialize { print({} if p[0] > 0 else {load_sequence("a")}); }'), 3, "load-type", "should give"),
    (program('real x = (tent ⊛ load_image("a"))(1, 2);'), 3, "arguments", "but is given 2"),
    (program('real x = (tent ⊛ load_image("a"))();'), 3, "load-type", "`load_image`"),
    (method("int k = 1; k += 0.5;"), 4, "type", "`k` must be int"),
    (method("foreach (real x in 1..3) { out += x; }"), 4, "type", "declared real"),
    (method("print(F);"), 4, "type", "cannot print"),
    # Assignment
    (method("int k; foreach (int j in 1..3) { k = j; } out = k;"), 4, "unassigned", "some path"),
    (
        program(state="int k;").replace("update {", "start { if (i > 0) k = 1; } update { out = k;"),
        4,
        "unassigned",
        "`k` may have no value",
    ),
    (method("vec2 v; v[0] = 1;"), 4, "unassigned", "before it has a value"),
    (method("field#0(2)[] G; G = T;"), 4, "unassigned", "where it is declared"),
    (program(state="output int k;"), 4, "unassigned", "`initialize`"),
    (program("int g; initialize { if (p[0] > 0) g = 1; }"), 3, "unassigned", "every path"),
    (
        program("int g; function int f() = g; int r = f(); initialize { g = 1; }"),
        3,
        "unassigned",
        "`g` is read before",
    ),
    (program("const int N;"), 3, "unassigned", "--CN=VALUE"),
    (method("foreach (int j in 1..3) { j = 1; }"), 4, "read-only", "loop's variable"),
    (program("function int f() { p = p; return 1; }"), 3, "read-only", "global blocks"),
    (program("initialize { T = F; }"), 3, "read-only", "never changes"),
    (
        program("field#0(2)[] G; initialize { if (p[0] > 0) G = T; G = F; }"),
        3,
        "read-only",
        "once on each path",
    ),
    # Where things may stand
    (program("function int f() { continue; return 1; }"), 3, "misplaced", "`continue`"),
    (program("initialize { stabilize; }"), 3, "misplaced", "`stabilize`"),
    (method("return 1;"), 4, "misplaced", "a function"),
    (method("} stabilize {"), 4, "misplaced", "`stabilize`"),
    (method('image(2)[] a = load_image("a");'), 4, "misplaced", "into a global"),
    (method("out = (F if i > 0 else T)(p);"), 4, "misplaced", "each arm"),
    (program(after="update { new S(1); }"), 5, "misplaced", "`new`"),
    (program(after="update { int n = length(S.all); }"), 5, "misplaced", "reduced over"),
    (
        program(after="update { foreach (int j in 1..2) { print(sum { 1 | s in S.all }); } }"),
        5,
        "misplaced",
        "inside a loop",
    ),
    (program(after="update { print(sum { s.i | s in S.all }); }"), 5, "unknown-name", "parameter"),
    (program(state="vec2 pos = p; int n = length(sphere(1));"), 4, "misplaced", "`sphere`"),
    (program(state="vec4 pos = zeros[4];", update="print(sphere(1));"), 4, "no-position", "vec4"),
    # Limits
    (program("tensor[100,100] t = 0;"), 3, "limit", "10000 components"),
    (program("int[4000][4000] s = {};"), 3, "limit", "over the limit"),
    (program("tensor[2,2,2,2,2,2,2,2,2] t = 0;"), 3, "limit", "9 axes"),
    (program("real x = |" + "⊗".join("p" * 9) + "|;"), 3, "limit", "axes"),
    (program("field(1)[] Q(t) = t; real x = " + "∇" * 9 + "Q(0);"), 3, "limit", "order 9"),
]


@pytest.mark.parametrize(("source", "line", "name", "words"), REFUSED, ids=[r[3] for r in REFUSED])
def test_refused_with_one_error(work, source, line, name, words):
    messages = check(work, source, status=1)
    assert found("error", messages) == [(line, name)], messages
    assert words in messages


WARNED = [
    (method("stabilize; out = 1;"), 4, "unreachable"),
    (program().replace("stabilize;", ""), 4, "endless"),
    (program("field#2(2)[] G = V•W;"), 3, "continuity"),
    (program("vec2 g = ∇(F/T)(p);"), 3, "continuity"),
    (program("field#2(2)[] G = ∇•V;"), 3, "continuity"),
    (program("real d = ∇•W(p);"), 3, "continuity"),
    (program("real x = 1e39;"), 3, "large-number"),
    (method("if (i > 9) out = {1, 2}[2];"), 4, "bad-index"),
    (method("out = 1/2*out;"), 4, "int-division"),
    (method("out = -(4/3*i + 1)*π;"), 4, "int-division"),
    (method("out = out^(1/3);"), 4, "int-division"),
    (method("out = 1/i;"), 4, "int-division"),
    (method("out = clamp(out, 0, 1);"), 4, "clamp-order"),
    (method("out = clamp(i, 0, size(img)[0] - 1);"), 4, "clamp-order"),
    (method("out = |clamp(p, [-1, -1], [1, 1])|;"), 4, "clamp-order"),
    (method("real low = 0; real high = 1; out = clamp(out, low, high);"), 4, "clamp-order"),
    (method("out = clamp(1, -1, out);"), 4, "clamp-order"),
    (method("if (out != nan) out = 1;"), 4, "nan-test"),
    ("// a comment\n" + old().replace("1.0", "2.0", 1), 2, "late-version"),
]


@pytest.mark.parametrize(("source", "line", "name"), WARNED, ids=[w[2] for w in WARNED])
def test_warned(work, source, line, name):
    warnings = found("warning", check(work, source, status=0))
    assert [w for w in warnings if w[1] != "unused"] == [(line, name)]


def test_only_unread_variables_are_called_unused(work):
    messages = check(work, method("int idle = 1; int busy = 2; out = busy;"), status=0)
    assert "`idle` is never read" in messages
    assert not re.search("`(busy|out|i)`", messages)


def test_several_syntax_errors_in_one_run(work):
    source = """#version 2.0
int a = (1 + ;
int b = 2
function int f(int x { return x; }
strand S(int i) {
    output int v = {1, 2;};
    update {
        if (v > ) { v = 1; } else { v = 2; }
        v = v $ 1;
        v = 3;
        v = [1, 2;
    }
}
create_array { S(i) | i in 0..3 }
"""
    assert [line for line, _ in found("error", check(work, source, status=1))] == [2, 3, 4, 6, 8, 9, 11]


def test_several_type_errors_and_no_cascade(work):
    source = program("vex3 a = 1; real b = |a| + nope;", "out = a[0]*b + nope; out = true;")
    expected = [(3, "unknown-name"), (3, "unknown-name"), (4, "type")]
    assert found("error", check(work, source, status=1)) == expected


def test_types_are_spelt_as_the_version_writes_them(work):
    text = "int n = {identity[2]};"
    assert "tensor[2,2]{1}" in check(work, old(text), status=1)
    assert "mat2[1]" in check(work, program(text), status=1)


def test_caret_lines_up_after_tabs_and_wide_characters(work):
    messages = check(work, program("\tvec2 g = /* 日本 e\u0301 */ ∇(bspln3⊛img)(qq);"), status=1)
    heading, _, carets = messages.splitlines()[:3]
    assert heading.startswith("p.diderot:3:37: error:")
    assert carets == "      | " + " " * 40 + "^~"


def test_errors_are_bounded_in_number_and_length(work):
    messages = check(work, method("out = true;" * 5000), status=1)
    assert len(found("error", messages)) == 50
    assert max(map(len, messages.splitlines())) < 250


def capped():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def chain(first, link):
    return first + "".join(link.format(n + 1, n) for n in range(5000))


TOO_DEEP = {
    "parentheses": program("int a = " + "(" * 100000 + "1" + ")" * 100000 + ";"),
    "sum": program("int a = 1" + "+1" * 100000 + ";"),
    "negation": program("int a = " + "-" * 100000 + "1;"),
    "blocks": method("{" * 100000 + "}" * 100000),
    "else if": method("if (i > 0) out = 1; else " * 50000 + "out = 2;"),
    "sequence type": program("int" + "[1]" * 100000 + " s = {};"),
    "calls": program(chain("function int f0() = 1;", "function int f{}() = f{}();")),
    "fields": program(chain("field#2(2)[] G0 = F;", "field#2(2)[] G{} = -G{};")),
}


@pytest.mark.parametrize("source", TOO_DEEP.values(), ids=TOO_DEEP)
def test_nesting_past_the_limit_is_refused(work, source):
    messages = check(work, source, status=1, preexec_fn=capped)
    assert [name for _, name in found("error", messages)] == ["limit"]


def test_a_long_program_is_checked_through(work):
    body = "".join(f"int k{n}; if (i > {n}) k{n} = 1; else k{n} = 2;" for n in range(50000))
    constants = chain("const int c0 = 2;", "const int c{0} = c{1} + c{1} - c{1};")
    source = program(constants + "tensor[c5000] t = p;", body + "out = true;")
    assert found("error", check(work, source, status=1, preexec_fn=capped)) == [(4, "type")]


SHOW = "strand S(int i) { output int v = 0; update { print(x); stabilize; } }\n" + CREATE[2]


@pytest.mark.parametrize(
    ("declaration", "value", "printed"),
    [
        ("const int x = 1;", "-3", "-3"),
        ("const real x;", "+2.5", "2.5"),
        ("input bool x = false;", "true", "true"),
        ("input vec2 x;", "[1,-2]", "[1,-2]"),
        ("input real[] x;", "{1,2.5}", "{1,2.5}"),
        ("input string x;", '"a\\tb"', "a\tb"),
        ("input string x;", "no quotes\\", "no quotes\\"),
        ("input int[] x;", "list.txt", "{4,5}"),
        ("const int N = 2; tensor[N] x = zeros[N];", None, "[0,0,0]"),
    ],
)
def test_fixed_values(work, declaration, value, printed):
    work.write("list.txt", "4\n5\n")
    flags = [f"--Cx={value}"] if value else ["--CN=9", "--CN=3"]
    source = f"#version 2.0\n{declaration}\n{SHOW}".replace("0..3", "0..0")
    assert work.interpret(source, flags=flags).stdout == printed


@pytest.mark.parametrize(
    ("value", "words"),
    [("2.5", "the command line has --Cx=2.5"), ("1 2", "--Cx:1:3: error"), ("", "an expression")],
)
def test_bad_fixed_values(work, value, words):
    assert words in check(work, f"#version 2.0\ninput int x;\n{SHOW}", f"--Cx={value}", status=1)


def test_unknown_fixed_name_warns(work):
    messages = check(work, f"#version 2.0\nint x = 1;\n{SHOW}", "--Cx=2", status=0)
    assert "warning: --Cx is ignored" in messages


def test_the_index_explains_every_diagnostic(work):
    given = set()
    call = r'(?:diag_(?:error|warning|fatal|refuse_source)|token_refuse|complain)\(\s*[^";]*?,\s*"([a-z-]+)",'
    for path in work.root.glob("*/**/*.[cly]"):
        if path.relative_to(work.root).parts[0] not in ("build", "tests", "runtime"):
            given.update(re.findall(call, path.read_text()))
    index = (work.root / "docs" / "errors.md").read_text()
    assert given == set(re.findall(r"^\| `([a-z-]+)` \|", index, re.MULTILINE))


ARISING = """#version 2.0
input real given = 1;
function real root(real x) = sqrt(x);
strand S(int i) {
    output real out = 0;
    update {
        real x = root(2 - i)*given;
        real y = x + 1;
        out = y;
        stabilize;
    }
}
create_array { S(i) | i in 0..4 }
"""


@pytest.mark.parametrize(("given", "line", "strand"), [("1", 3, 3), ("nan", 9, 0)])
def test_a_nan_is_reported_where_it_arises_or_else_where_it_is_stored(work, given, line, strand):
    expected = f"program.diderot:{line}: warning: the first NaN appears here in strand S (i = {strand})\n"
    assert work.interpret(ARISING, "-given", given, flags=["-g"]).stderr == expected


def test_a_number_in_a_field_is_not_explained_under_the_fields_name(work):
    work.write("p.diderot", program("real k = sqrt(4.0); field#2(2)[] G = k*sqrt(6.0)*F;", "out = G(i*p) + k;"))
    explanation = work.diderotc("--check", "--explain", "p.diderot").stdout
    assert "`k` = 2" in explanation
    assert "`G` =" not in explanation
