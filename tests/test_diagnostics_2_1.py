"""What the front end makes of version 2.1: where its forms may stand, and the mistakes that they invite."""

import pytest
from test_diagnostics import check, found, method, program

IMAGES = "input image(2)[] img; input image(2)[2] flow; field#2(2)[] F = bspln3 ⊛ img; output int done = 1;"
LOUD = "function real loud(real x) { print(x); return x; } "
SOFT = "function image(2)[] soft(image(2)[] u) = blur(u, 1); "


def recent(top, after=""):
    """`top` is line 3, and `after` line 4."""
    return f"#version 2.1\n{IMAGES}\n{top}\n{after}\n"


def strand(update="", top="", after=""):
    """The strand is line 4, and `after` line 5."""
    text = f"strand S(int i) {{ real v = 0; update {{ {update} stabilize; }} }}\n{after}\n"
    return recent(top, text + "create_collection { S(i) | i in 0..3 }")


def initialize(statements, top=""):
    return recent(top, f"initialize {{ {statements} }}")


# The program, the line and name of its one error, and words of the message or of its hint.
REFUSED = [
    # Older versions are told which they need
    (program("real x = img[1, 2];"), 3, "version", "indexing an image belongs to version 2.1"),
    (program("real x = sum { q[0] | q in img };"), 3, "version", "over an image belongs to version 2.1"),
    (program("int x = sum { n | n in 0..3, n > 1 };"), 3, "version", "a test in a comprehension"),
    (program("vec2 x = sum({p, p});"), 3, "version", "adding up tensors"),
    (program("image(2)[] u = blur(img, 1);"), 3, "unknown-name", "`blur` belongs to version 2.1"),
    (program("real x = tanh(1);"), 3, "unknown-name", "`tanh` belongs to version 2.1"),
    (program("field#0(2)[] L = nearest ⊛ img;"), 3, "unknown-name", "`nearest` belongs to version 2.1"),
    (program("real x = det(identity[4]);"), 3, "operands", "with `#version 2.1`, any square matrix"),
    (program("function real f(real x) = x; real d = grad(f)(1);"), 3, "version", "derivative of a function"),
    (program("function real f(real x) = x; function real f(vec2 x) = 1;"), 3, "redeclared", "to overload it"),
    (program("initialize { img = clamp(img); }"), 3, "read-only", "without `#version 2.1`"),
    (method("foreach (int k in 0..3) { if (k > 1) break; }"), 4, "syntax", "`break` belongs to version 2.1"),
    (method("foreach (int k in 0..3) { if (k > 1) out = 1; else break; }"), 4, "syntax", "`break` belongs"),
    # Outputs and the outline
    ("#version 2.1\nreal x = 1;", 2, "incomplete", "no output and no strand"),
    (recent("update { done = 2; }"), 3, "order", "cannot stand here"),
    (recent('output string s = "a";'), 3, "bad-type", "an output cannot have type string"),
    (recent("output field#2(2)[] G = F;"), 3, "bad-type", "`sample(F, img)`"),
    (recent("output real x;"), 3, "unassigned", "never gets a value"),
    (strand().replace("real v", "output real done"), 4, "redeclared", "already an output `done`"),
    (recent("int n = numStrands();"), 3, "misplaced", "no strands"),
    # Samples and comprehensions
    (recent("real x = img[1];"), 3, "bad-index", "probe a field"),
    (recent("real x = flow[1, 2, 0];"), 3, "bad-index", "`img[i, j][n]`"),
    (recent("real x = img[1, :];"), 3, "bad-index", "an int for each axis"),
    (recent("real x = img[1.5, 2];"), 3, "type", "an index must be int"),
    (recent("vec2 x = position(img, 1);"), 3, "operands", "an int for each of its axes"),
    (recent("int x = sum { i | (i, j, k) in img };"), 3, "bad-index", "has 2 indices, not 3"),
    (recent("int x = sum { i | (i, i) in img };"), 3, "redeclared", "`i` is already declared"),
    (recent("int x = sum { i | (i) in 0..3 };"), 3, "type", "range over an image"),
    (recent("int x = sum { 1 | p in img, 1 };"), 3, "type", "the test must be bool"),
    (recent("vec2 x = max { p | p in img };"), 3, "type", "each component"),
    (recent("image(2)[] u = sample { 1 | p in img, p[0] > 0 };"), 3, "syntax", "takes no test"),
    (recent("image(2)[] u = sample { p[0] > 0 | p in img };"), 3, "type", "a mask is"),
    (recent("image(1)[] u = sample { n | n in 0..3 };"), 3, "type", "`sample` ranges over an image"),
    (recent("real m = mean(img);"), 3, "type", "`mean { img[i, j] | (i, j) in img }`"),
    (recent("image(2)[] u = F;"), 3, "type", "makes an image of a field"),
    (recent("image(2)[] u = { 1 | p in img };"), 3, "type", "makes an image of a comprehension"),
    (recent("int x = sum { i | i, j in img };"), 3, "syntax", "indices stand in parentheses"),
    (strand().replace("i in 0..3", "i in 0..3, i > 1"), 6, "syntax", "filter first"),
    (recent("real x = frangi(identity[3], 1);"), 3, "unknown-name", "add `import features;`"),
    (recent("image(2)[] u = img - img;"), 3, "operands", "its samples one by one"),
    (recent("image(2)[] u = grid({4, 4}, 0, 1);"), 3, "operands", "`grid(sizes, origin, axes)`"),
    (recent("int[] h = histogram(4, { F(p) | p in img });"), 3, "operands", "an int for each bin"),
    (strand().replace("i in 0..3", "i in img"), 6, "type", "a global can hold its positions"),
    (strand().replace("i in 0..3", "(i, j) in img"), 6, "syntax", "make a sequence first"),
    (
        strand(after="update { print(histogram(2, { 1 | s in S.all }, { s.v | s in S.all, s.v > 0 })); }"),
        5,
        "arguments",
        "the same strands",
    ),
    # Where staged code may stand
    (strand("v = blur(img, i)[3, 3];"), 4, "misplaced", "`blur` can stand only in a global's initialiser"),
    (strand("v = sum { F(p) | p in img };"), 4, "misplaced", "a comprehension over an image can stand only"),
    (strand("v = twice(img)[0, 0];", SOFT + "function image(2)[] twice(image(2)[] u) = soft(soft(u));"), 4,
     "misplaced", "because of this, in `twice`"),
    (strand(after="update { done = sum { 1 | p in img }; }"), 5, "misplaced", "only these call"),
    (recent("field(2)[] G(p) = prefilter(img, bspln3)[0, 0];"), 3, "misplaced", "`prefilter` can stand only"),
    (recent("real x = sum { sum { 1 | q in img } | p in img };"), 3, "misplaced", "inside a comprehension over"),
    (recent(SOFT + "int x = sum { 1 | p in img, soft(img)[0, 0] > 0 };"), 3, "misplaced", "a call of `soft`"),
    (recent("real x = sum { (F if p[0] > 0 else -F)(p) | p in img };"), 3, "misplaced", "image cannot choose"),
    (recent('real x = sum { (tent ⊛ load_image("a"))(p) | p in img };'), 3, "misplaced", "cannot load a file"),
    (recent(LOUD + "real x = sum { loud(1) | p in img };"), 3, "misplaced", "cannot print"),
    (recent(LOUD + "field(2)[] G(p) = loud(1); image(2)[] u = sample(2*G, img);"), 3, "misplaced", "this `print`"),
    # Image variables
    (strand("image(2)[] u = img; u = clamp(u);"), 4, "read-only", "only until the global `initialize` ends"),
    (strand(after="update { img = clamp(img); }"), 5, "read-only", "changes only until"),
    (initialize("img[0, 0] = 1;"), 4, "read-only", "its samples never change"),
    (initialize("F = -F;"), 4, "read-only", "a kernel or a field never changes"),
    (initialize("image(2)[] u; foreach (int n in 1..2) { u = img; } img = u;"), 4, "unassigned", "some path"),
    # Loops
    (initialize("while (done < 3) done += 1;"), 4, "syntax", "needs braces"),
    (initialize("break;"), 4, "misplaced", "only in a `while` or a `foreach`"),
    (initialize("while (done) { }"), 4, "type", "the condition must be bool"),
    (initialize("int n; while (done > 0) { n = 1; break; } done = n;"), 4, "unassigned", "may have no value"),
    (initialize("int n; while (true) { if (done > 0) break; n = 1; break; } done = n;"), 4, "unassigned", "`n` may"),
    (recent("function int f() { while (true) { break; } }"), 3, "missing-return", "can reach its end"),
    (strand(after="update { while (exists { s.v > 0 | s in S.all }) { } }"), 5, "misplaced", "inside a loop"),
    # Overloads and derivatives
    (recent("function int f(vec2 x) = 1; function int f(vec3 x) = 1; int n = f(1);"), 3, "operands", "no `f` takes int"),
    (recent("function int f(int a, real b) = 1; function int f(real a, int b) = 2; int n = f(1, 1);"), 3,
     "operands", "more than one `f`"),
    (recent("function real f(int n) = n; real d = grad(f)(1);"), 3, "not-differentiable", "first parameter"),
    (recent("function vec3 f(vec2 x) = zeros[3]; real d = grad(grad(f))([1, 2]);"), 3, "type", "tensor[3,2,2]"),
    (recent("function real f(real x) = x; real d = grad(f);"), 3, "unknown-name", "`grad(f)(x)`"),
    (recent("vec2 x = solve(identity[3], [1, 2]);"), 3, "operands", "as many rows"),
]  # fmt: skip


@pytest.mark.parametrize(("source", "line", "name", "words"), REFUSED, ids=[r[3] for r in REFUSED])
def test_refused_with_one_error(work, source, line, name, words):
    messages = check(work, source, status=1)
    assert found("error", messages) == [(line, name)], messages
    assert words in messages
