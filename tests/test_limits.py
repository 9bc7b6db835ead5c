"""Large programs, awkward names and text, and too little memory, all the way through the C compiler."""

import resource

import numpy as np
import pytest
from answers import split_numbers
from conftest import needs_target
from oracle.images import write_nrrd

MIB = 1 << 20


def capped(seconds=60, memory=None):
    """For each process, the C compiler's too. The time is CPU time, and many times what is needed."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        if memory:
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))

    return cap


def program(update, top="", state=""):
    return f"""#version 2.0
        input real a = 0.5;
        {top}
        strand S(int i) {{
            output real x = i * a;
            {state}
            update {{ {update} stabilize; }}
            stabilize {{ print(x, " "); }}
        }}
        create_array {{ S(i) | i in 0..20 }}"""


def repeated(count, text, separator="\n"):
    return separator.join(text.replace("NEXT", str((k + 1) % count)).replace("K", str(k)) for k in range(count))


LARGE = {
    "statements": program(repeated(3000, "x = x * a + K * i;")),
    "branches": program(repeated(1000, "if (x < K) { x = x * a + K + i; } else { x -= 1; }")),
    "exits": program(repeated(300, "x += 1; if (x > 15 * i) { stabilize; }")),
    "state": program(repeated(250, "sK = sK * a + sNEXT;") + "x += s0; if (x < 100) { continue; }", state=repeated(250, "real sK = i + K;")),
    "appends": program(repeated(100, "if (x < K) { s = s @ K * a; }") + "x += sum(s);", state="real[] s = {};"),
    "table": program("x = t[i * 204] + u[1364 - i][2];", top=f"real[4096] t = {{{repeated(4096, 'K.5', ', ')}}}; vec3[] u = {{{repeated(1365, '[1, 2, K]', ', ')}}};"),
    "nested-branches": program(repeated(450, "if (x < 20 * i + K / 2) { x += 1;") + "}" * 450),
    "nested-loops": program(repeated(200, "foreach (int jK in 0..(1 if i == K else 0)) { x += jK;") + "}" * 200),
    "nested-expression": program("x = " + "(1 + a * " * 300 + "x" + ")" * 300 + " + i;"),
    "functions": program("x = f0(x);", top="function real f400(real y) = y;\n" + "\n".join(f"function real f{k}(real y) = f{k + 1}(y + a);" for k in reversed(range(400)))),
}


@pytest.mark.parametrize("name", LARGE)
def test_a_large_program_compiles(work, name):
    work.write("program.diderot", LARGE[name])
    work.diderotc("--exec", "program.diderot", preexec_fn=capped())
    _, got = split_numbers(work.run("./program").stdout)
    _, want = split_numbers(work.interpret(LARGE[name], flags=["--disable=all"]).stdout)
    assert len(set(want)) > 10
    assert got == pytest.approx(want, rel=1e-5)


def test_only_a_few_of_many_small_probes_are_inline(work):
    """Each costs the C compiler far more than its arithmetic would suggest."""
    write_nrrd(work.folder / "image.nrrd", np.ones((4, 4), np.uint8))
    source = program(repeated(100, "x += F([x, K]);"), top='field#0(2)[] F = tent ⊛ wrap(load_image("image.nrrd"));')
    _, got = split_numbers(work.run(work.build(source, "--emit-c")).stdout)
    assert got == [100 + i / 2 for i in range(21)]
    assert 0 < (work.folder / "program.c").read_text().count("stencil_at(") <= 16


# ---- Text stays text ----

NAMES = """auto break case char default do double enum extern float for goto long register restrict short signed sizeof
    static struct switch typedef union unsigned void volatile while asm typeof inline linux unix NULL errno main
    global local private constant half float4 uint barrier get_global_id w batch live lane rows queue budget updates
    program initialize_ inputs LANES INLINE vreal integer flag sequence v1 v12 text3 α β Δ αβ x' x'' x_ x_1 x1' X""".split()


@pytest.mark.parametrize("target", ["parallel", pytest.param("opencl", marks=needs_target("opencl"))])
def test_names_mean_nothing_to_the_c_compiler(work, target):
    """Each name is an input, a function and a local; and every fourth is a state variable."""
    top = "\n".join(f"input int {name} = {k};" for k, name in enumerate(NAMES))
    functions = "\n".join(f"function int {name}(int {name}) = {name} + 1;" for name in NAMES)
    calls = "function int called(int n) { int sum = n; " + "".join(f"sum = {name}(sum);" for name in NAMES) + " return sum; }"
    state = "\n".join(f"int {name} = {name} + that;" for name in NAMES[::4])
    steps = "\n".join(f"{name} += total % 2;" for name in NAMES[::4])
    uses = "\n".join(f"int {name} = {name} * that; total += {name};" for name in NAMES)
    source = f"""#version 2.0
        {functions}
        {calls}
        {top}
        strand typedef(int that) {{
            {state}
            output int total = called(that);
            output int δ' = 0;
            update {{
                {steps}
                {uses}
                δ' += 1;
                if (δ' == 3) {{ print(total, " "); stabilize; }}
            }}
        }}
        create_array {{ typedef(i) | i in 0..9 }}"""
    arguments = ["-x''", 100, "--α=7", "-switch", 3]
    printed = work.run(work.build(source, f"--target={target}"), *arguments).stdout
    assert (work.folder / "δ'.nrrd").exists()

    want = []
    for that in range(10):
        values = {name: k for k, name in enumerate(NAMES)} | {"x''": 100, "α": 7, "switch": 3}
        values |= {name: values[name] + that for name in NAMES[::4]}
        total = that + len(NAMES)
        for _ in range(3):
            values |= {name: values[name] + total % 2 for name in NAMES[::4]}
            total += that * sum(values.values())
        want.append(str(total))
    assert printed.split() == want


TEXTS = ['"', "'", "%s%n%d%", "*/ x /*", "// x\\", "\\", "??/", "??=??(??)??'??!", "a\nb\r\n#error\n", "\t\a\x7f", "\x017", "é1 ∇ 🧠", "$0 @ {}", "a\0b"]


def quoted(text):
    return '"' + "".join(f"\\{ord(c):03d}" if c < " " or c in '"\\\x7f' else c for c in text) + '"'


@pytest.mark.parametrize("cc, flags", [("gcc", "-trigraphs"), ("clang", "")])
def test_text_is_never_code(work, cc, flags):
    """In what is printed and compared, in defaults and descriptions, and in the names of files."""
    odd = 'a "%s" *∕ ??) \\ \n??'
    source = f"""#version 2.0
        input string greeting ({quoted("".join(TEXTS[:-1]))}) = {quoted("".join(TEXTS[:-1]))};
        string[] texts = {{{", ".join(map(quoted, TEXTS))}}};
        field#0(1)[] F = tent ⊛ load_image({quoted(odd + "/*/image.nrrd")}); // ends in a backslash \\
        strand S(int i) {{
            output real x = F(0.5);
            update {{
                {" ".join(f"if (texts[i] == {quoted(text)}) print({quoted(text)}, texts[i] + {quoted(text)});" for text in TEXTS)}
                if (i == 0) print(greeting, x);
                x = 1 / ({len(TEXTS) - 1} - i); // ??/
                stabilize;
            }}
        }}
        create_array {{ S(i) | i in 0..{len(TEXTS) - 1} }}"""
    path = work.write(f"{odd}/*/%n.diderot", source)
    write_nrrd(path.parent / "image.nrrd", np.array([2, 4], np.uint8))
    work.diderotc("--exec", "-o", "program", path.relative_to(work.folder), env={"CC": cc, "CFLAGS": flags})
    result = work.run("./program", "-print", "printed", status=1)
    want = [text * 3 for text in TEXTS]
    want.insert(1, "".join(TEXTS[:-1]) + "3")
    assert (work.folder / "printed").read_bytes() == "".join(want).encode()
    assert "/*/%n.diderot:10" in result.stderr and "division" in result.stderr
    assert "%s%n%d%*/ x /*// x\\\\??/??=" in work.run("./program", "--help").stdout


# ---- Too little memory ----


@pytest.mark.unsanitizable
@pytest.mark.parametrize("megabytes", [100, 200])
def test_the_compiler_says_when_memory_runs_out(work, megabytes):
    work.write("program.diderot", program("mat4 m = identity[4] * x;" + repeated(6000, "m = m • m;") + "x = m[0,0];"))
    result = work.diderotc("--exec", "program.diderot", status=1, preexec_fn=capped(memory=megabytes * MIB))
    assert "error: out of memory" in result.stderr
    assert not (work.folder / "program").exists()


@pytest.mark.unsanitizable
def test_the_interpreter_says_when_memory_runs_out(work):
    source = program("s = s @ s; x = length(s); continue;", state="int[] s = {i};")
    assert "out of memory" in work.interpret(source, status=1, preexec_fn=capped(memory=600 * MIB)).stderr


@pytest.mark.unsanitizable
def test_a_range_that_does_not_fit_is_a_message(work):
    executable = work.build(program("int[] s = 0..n; s[i] = 1; x = s[n - i];", top="input int n;"))
    assert "out of memory" in work.run(executable, "-n", 2_000_000_000, status=1, preexec_fn=capped(memory=400 * MIB)).stderr
