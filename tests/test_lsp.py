"""`diderot lsp` and `diderotc --editor`. ‹ marks the cursor, and ‹ › a range."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import ROOT
from lsp_client import Client, environment

PAGE = (ROOT / "docs" / "editors.md").read_text()

SHAPES = """#version 2.1
// Distances to shapes.

input real radius ("of the ball") = 1;

// How far p lies outside the ball.
function real ball(vec2 p) = |p| - radius;
function real ball(vec3 p) = |p| - radius;
"""

PROGRAM = """#version 2.1
import shapes;
import grids;
input image(3)[] img;
const int K = 3;
// The scan, made smooth.
field#2(3)[] F = bspln3 ⊛ img;
real σ = 2; // In millimetres.
function real steep(vec3 p, real gain) {
    vec3 g = ∇F(p);
    if (gain > 0) {
        real σ = |g|*gain;
        return σ;
    }
    return ball(g);
}
output real total = sum { steep(q, σ) | q in img };
strand Dot(int n) {
    output vec3 pos = middle(img);
    real mass = K;
    update {
        real pull = sum { o.mass | o in sphere(σ) };
        pos += pull*(∇⊗∇F(pos))•pos;
        stabilize;
    }
}
update { print(sum { d.mass | d in Dot.all }); }
create_collection { Dot(i) | i in 0..9 }
"""


@pytest.fixture(scope="module")
def shared_client(tmp_path_factory):
    client = Client(tmp_path_factory.mktemp("server"))
    yield client
    client.stop()


@pytest.fixture
def client(shared_client):
    yield shared_client
    for uri in list(shared_client.texts):
        shared_client.tell("didClose", uri)


@pytest.fixture
def main(work):
    """A file that has never been saved, beside shapes.diderot."""
    return (work.write("my scans é/shapes.diderot", SHAPES).parent / "main.diderot").as_uri()


def changed(old, new, text=PROGRAM):
    assert text.count(old) == 1
    return text.replace(old, new)


def codes(client, uri):
    return [d["code"] for d in client.diagnostics(uri)]


def test_diagnostics_follow_the_typing(client, main):
    client.type(main, PROGRAM)
    assert client.diagnostics(main) == []

    client.type(main, text := changed("bspln3 ⊛", "tent ⊛"))
    [error] = client.diagnostics(main)
    assert (error["code"], error["severity"], error["range"]) == ("type", 1, client.range(text, "‹tent ⊛ img›"))
    assert error["message"].startswith("`F` must be field#2(3)[], but this is field#0(3)[]\nhint: declare a lower")

    client.type(main, text := changed("pos += pull", "K = 2; pos += pull"))
    [error] = client.diagnostics(main)
    assert error["message"] == "cannot assign to `K`: it is a constant\nnote: line 5: it is declared here"
    [note] = error["relatedInformation"]
    assert note["location"] == {"uri": main, "range": client.range(text, "int ‹K›")}

    client.type(main, changed("pos += pull*", "pos += "))
    assert [(d["code"], d["severity"], d["tags"]) for d in client.diagnostics(main)] == [("unused", 2, [1])]

    client.type(main, changed("vec3 g = ∇F(p);", "vec3 g = ∇F(p)"))
    assert codes(client, main) == ["syntax"]
    client.tell("didClose", main)
    assert client.diagnostics(main) == []


def test_errors_of_lowering_and_of_unfinished_programs_are_shown(client, main):
    rough = "input image(1)[] a; function real f(real x) = (tent ⊛ a)(x); output real y = grad(f)(1);"
    client.type(main, f"#version 2.1\n{rough}")
    assert codes(client, main) == ["not-differentiable"]
    client.type(main, "#version 2.0\nint n = 1.5;\n")
    assert codes(client, main) == ["incomplete", "type"]
    client.type(main, "#version 2.1\nconst int n = 1;\n")
    assert codes(client, main) == []
    client.type(main, "#version 2.1\n// \0\n")
    assert codes(client, main) == ["encoding"]
    assert client.hover(main, "‹//") is None
    client.type("untitled:Untitled-1", "#version 2.1\nimport grids;\noutput int n = 0.5;")
    assert codes(client, "untitled:Untitled-1") == ["type"]


@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-32"])
def test_positions_are_in_the_units_of_the_client(work, client, main, encoding):
    client = Client(work.folder, encoding=encoding) if encoding else client
    line = 'input image(2)[] a ("😀𝛁"); field#1(2)[] G = ctmr ⊛ a; /* \f\u2028 */ output real y = ∇G([0, 0])•wrong + |∇G([1, 1])|;'
    for start in ["#version 2.1\n", "#version 2.1\r\n\r\n", "#version 2.1\r", "\ufeff#version 2.1 "]:
        client.type(main, text := start + line)
        assert [d["range"] for d in client.diagnostics(main)] == [client.range(text, "‹wrong›")]
        assert client.ask("hover", main, "|∇‹G")["range"] == client.range(text, "|∇‹G›")
        assert client.ask("definition", main, "|∇‹G") == [{"uri": main, "range": client.range(text, "] ‹G› =")}]
        client.type(main, text := text.replace("wrong", "\\nab"))
        assert client.offers(main, "\\nab‹")["\\nabla"]["textEdit"]["range"] == client.range(text, "‹\\nab›")
    if encoding:
        client.stop()


def test_unsaved_modules_count(work, client, main):
    shapes = main.replace("main.", "shapes.")
    client.type(main, PROGRAM)
    client.type(shapes, SHAPES.replace("ball(", "sphere_gap("))
    assert (codes(client, shapes), codes(client, main)) == ([], ["unknown-name"])

    client.type(shapes, text := changed("vec2 p) = |p| -", "vec2 p) = p -", "#version 2.1\n\n" + SHAPES[13:]))
    assert codes(client, shapes) == ["operands"]
    [error] = client.diagnostics(main)
    assert error["range"] == client.range(PROGRAM, "import ‹shapes›")
    assert error["message"].startswith("line 8 of shapes.diderot: `-` cannot be applied to vec2 and real")
    assert error["relatedInformation"][0]["location"] == {"uri": shapes, "range": client.range(text, "= p ‹-›")}
    assert client.ask("definition", main, "‹ball(g)") == [{"uri": shapes, "range": client.range(text, "‹ball›(vec3")}]

    client.tell("didClose", shapes)
    assert codes(client, main) == []


def test_modules_are_followed_by_any_path(work, client):
    inner = work.write("real/inner.diderot", "#version 2.1\nconst int a = 1;")
    (work.folder / "link").symlink_to("real")
    main = (work.folder / "main.diderot").as_uri()
    client.type(main, text := '#version 2.1\nimport grids;\nimport "link/outer.diderot";\noutput int c = b;')
    assert codes(client, main) == ["import"]
    client.tell("didSave", work.write("real/outer.diderot", "#version 2.1\nimport inner;\nint b = a;").as_uri())
    assert codes(client, main) == []
    client.type(inner.as_uri(), "#version 2.1\nconst int a = ;")
    assert [d["range"] for d in client.diagnostics(main)] == [client.range(text, '‹"link/outer.diderot"›')]
    assert client.ask("definition", main, "link/‹outer")[0]["uri"] == inner.with_stem("outer").as_uri()


OPEN = """#version 2.1
const int N;
const real limit;
input image(3)[N] dwi;
input tensor[N - 1 if N > 2 else 2] weights;
image(3)[N] other = load_image("absent.nii");
output image(3)[] b0 = sample { clamp(1, limit, dwi[i, j, k][5] + other[i, j, k][0] + weights[0]) | (i, j, k) in dwi };
"""


def test_a_constant_with_no_value_is_no_error(work, client, main):
    client.type(main, OPEN)
    assert client.diagnostics(main) == []
    assert client.hover(main, "‹dwi[") == "input image(3)[N] dwi"
    assert client.hover(main, "dwi[i, ‹j") == "int j"
    client.type(main, changed("weights[0]", "weight", OPEN))
    assert codes(client, main) == ["unknown-name"]
    work.write("sized.diderot", changed("const real limit;", "const real limit = 2;", OPEN))
    assert work.diderotc("--sizes", "sized.diderot").stdout == "N 0 dwi 3 1\n"


def test_options_reach_the_compiler(work, main):
    work.write("more/extra.diderot", "#version 2.1\nconst int E = 1;")
    client = Client(work.folder, "--stdio", "-I", "more", "--CN=4", "--Climit=2", name="Eglot")
    client.type(main, changed("const int N;", "import extra;\nconst int N;", OPEN) + "// \\nab")
    assert codes(client, main) == ["bad-index"]
    assert client.ask("definition", main, "‹extra")[0]["uri"] == (work.folder / "more/extra.diderot").as_uri()
    assert client.offers(main, "\\nab‹")["nabla"]["filterText"] == "nabla"
    client.stop()

    client = Client(work.folder, "--duble")
    client.type(main, PROGRAM)
    assert "did you mean '--double'?" in client.diagnostics(main)[0]["message"]
    assert client.hover(main, "‹middle") is None
    client.stop()


HOVERS = {
    "∇‹F(p)": "field#2(3)[] F\n\nThe scan, made smooth.",
    "[] ‹F =": "field#2(3)[] F\n\nThe scan, made smooth.",
    "= ‹∇F": "field#1(3)[3]",
    "(∇⊗∇F‹(pos)": "mat3",
    "bspln3 ‹⊛": "field#2(3)[]",
    "‹bspln3": "kernel#2",
    "‹sphere": "Dot[]",
    "steep(q, ‹σ": "real σ\n\nIn millimetres.",
    "return ‹σ": "real σ",
    "steep(‹q": "vec3 q",
    "= ‹K;": "const int K = 3",
    "‹steep(q": "function real steep(vec3 p, real gain)",
    "‹ball(g)": "function real ball(vec3 p)\n\nHow far p lies outside the ball.",
    "‹middle": "function vec3 middle(image(3)[] img)\n\nThe position of the image's middle.",
    "o.‹mass": "real mass",
    "‹pos +=": "output vec3 pos",
    "{ ‹Dot(i)": "strand Dot(int n)",
    "The ‹scan": None,
    "‹stabilize": None,
}


def test_hover(client, main):
    client.type(main, PROGRAM)
    assert {marked: client.hover(main, marked) for marked in HOVERS} == HOVERS
    assert client.hover(main, "‹shapes").endswith("/shapes.diderot\n\nDistances to shapes.")
    client.type(main, "#version 2.1\nint e = 1;\nint sum = 2;\nreal x = sum { 1e-3 | i in 0..e };")
    assert [client.hover(main, marked) for marked in ("1‹e-3", "‹sum {", "..‹e")] == ["real", "real", "int e"]


def test_definition(client, main):
    client.type(main, PROGRAM)
    library = ROOT / "library" / "grids.diderot"
    shapes = main.replace("main.", "shapes.")
    for marked, uri, text, declared in [
        ("return ‹σ", main, PROGRAM, "real ‹σ› = |g|"),
        ("sphere(σ‹)", main, PROGRAM, "real ‹σ› = 2"),
        ("d.‹mass", main, PROGRAM, "real ‹mass›"),
        ("‹Dot.all", main, PROGRAM, "strand ‹Dot›"),
        ("Dot(‹i)", main, PROGRAM, "| ‹i› in"),
        ("‹ball(g)", shapes, SHAPES, "‹ball›(vec3"),
        ("‹shapes", shapes, SHAPES, "‹#version"),
        ("mid‹dle", library.as_uri(), library.read_text(), "vec3 ‹middle›"),
    ]:
        assert client.ask("definition", main, marked) == [{"uri": uri, "range": client.range(text, declared)}], marked
    assert client.ask("definition", main, "‹bspln3") == []


def test_completion(work, client, main):
    work.write("my scans é/finished.diderot", PROGRAM)
    client.type(main, PROGRAM)
    offers = client.offers(main, "return ‹σ")
    assert {"g", "gain", "p", "F", "K", "radius", "ball", "middle", "evals", "mean", "nearest", "while"} <= set(offers)
    assert not {"steep", "total", "q", "mass", "initially", "actor"} & set(offers)
    assert "documentation" not in offers["evals"] and "millimetres" not in offers["σ"]["documentation"]["value"]
    assert offers["ball"]["documentation"]["value"].count("function real ball(") == 2
    assert {"steep", "q"} <= set(offers := client.offers(main, "steep(‹q")) and "gain" not in offers
    assert set(client.offers(main, "o.‹mass")) == {"pos", "mass"}
    assert set(client.offers(main, "Dot.a‹ll")) == {"all", "active", "stable"}
    assert "K" in client.offers(main, "0..‹9")
    assert set(client.offers(main, "import s‹hapes")) == {"shapes", *(path.stem for path in ROOT.glob("library/*.diderot"))}
    assert client.offers(main, "made sm‹ooth") == client.offers(main, "real σ = 2‹;") == {}

    client.type(main, "input real x = 1;\n")
    assert {"initially", "x", "tent"} <= set(offers := client.offers(main, ";\n‹"))
    assert not {"while", "const", "mat3", "blur", "nearest"} & set(offers)


def test_symbols_are_those_of_the_manual_and_of_the_language(client, main):
    client.type(main, '#version 2.1\nstring s = "a\\n";\nreal x = \\')
    symbols = {label: item["textEdit"]["newText"] for label, item in client.offers(main, "= \\‹").items()}
    listed = re.findall(r"^\| (`\\.*) \| `(.*)` \|$", PAGE.split("## Symbols")[1], re.M)
    listed = {name: symbol for names, symbol in listed for name in re.findall(r"`(.*?)`", names)}
    assert len(listed) > 20 and listed.items() <= symbols.items()
    assert client.offers(main, "a\\n‹") == {}
    letters = {symbols[name] for name in symbols.keys() - listed.keys()}
    assert len(letters) == 45
    client.type(main, "#version 2.1\n" + "".join(f"real {letter} = 1;\n" for letter in letters))
    assert client.diagnostics(main) == []


@pytest.mark.parametrize(
    "typed",
    ["real t = F(", "real t = ", "real t", "vec3 t = \\nab", "if (pull > ", "if (pull > 0) {", "foreach (int t in {1, ",
     "t", "o.", 'print("', "pos = [pull, |", "} }", "if (true) { pull = 1; } )", "real t = 1 − （2"],
)  # fmt: skip
def test_all_works_while_a_line_is_half_typed(client, main, typed):
    client.type(main, changed("        pos += pull", f"        {typed} //\n        vec2 later = [1, 2];\n        pos += pull"))
    assert "syntax" in (found := codes(client, main)) or {"bad-character", "unclosed"} & set(found)
    assert "unknown-name" not in found
    assert {"pull", "mass", "n", "steep", "ball"} <= set(client.offers(main, "sphere(σ) };‹"))
    assert client.hover(main, "(‹∇⊗∇F") == "field#0(3)[3,3]" or typed == "} }"
    assert client.hover(main, "‹later") == "vec2 later"
    assert client.hover(main, "Dot(‹i)") == "int i"


def test_names_are_known_inside_what_does_not_parse(client, main):
    client.type(main, text := changed("bspln3 ⊛ img;", "bspln3 ⊛ img + radius*"))
    assert client.hover(main, "= ‹∇F") == "field#1(3)[3]"
    assert client.hover(main, "‹radius") == 'input real radius ("of the ball") = 1'
    assert client.ask("definition", main, "⊛ ‹img") == [{"uri": main, "range": client.range(text, "[] ‹img›;")}]

    client.type(main, PROGRAM[: PROGRAM.index("pull*")])
    assert {"pull", "mass", "n", "F"} <= set(client.offers(main, "pos += ‹"))
    client.type(main, "#version 2.1\nfunction real f(real width) = 2*wi + ")
    assert "width" in client.offers(main, "wi + ‹")


def test_the_report_survives_any_cut(work):
    """The checker sees trees here that it never does otherwise."""
    work.write("shapes.diderot", SHAPES)
    words = list(re.finditer(r"\w+|\S", PROGRAM))
    texts = [PROGRAM[: w.end()] for w in words[::9]] + [PROGRAM[: w.start()] + PROGRAM[w.end() :] for w in words[4::5]]
    texts += [PROGRAM + "stabilize { }", PROGRAM + PROGRAM, PROGRAM[: PROGRAM.index("stabilize")] + "\n0", "#version 2.1\nfunction real f（real x） = x;"]

    def report(text):
        return json.loads(work.diderotc("--editor", "p.diderot", input=f"p.diderot\0{len(text.encode())}\0{text}").stdout)

    with ThreadPoolExecutor(2) as pool:
        assert [text for text, said in zip(texts, pool.map(report, texts)) if "symbols" not in said and said["diagnostics"][0]["name"] != "version"] == []


def test_the_report_refuses_bad_input(work):
    for given in ["p.diderot", "p.diderot\0-1\0", "p.diderot\x009\0short"]:
        assert "standard input should hold" in work.diderotc("--editor", "p.diderot", input=given, status=1).stderr
    for given, name in [("", "unreadable"), ("p.diderot\x005000000\0" + " " * 5000000, "limit")]:
        said = json.loads(work.diderotc("--editor", "p.diderot", input=given).stdout)
        assert (said["version"], [d["name"] for d in said["diagnostics"]]) == (None, [name])


def test_neovim_with_the_lines_of_the_manual(work):
    version = re.match(r"NVIM v(\d+)\.(\d+)", subprocess.check_output(["nvim", "-v"], text=True))
    new, old = re.findall(r"^```lua\n(.*?)^```", PAGE, re.M | re.S)
    is_new = (int(version[1]), int(version[2])) >= (0, 11)
    work.write("init.lua", new if is_new else old)
    work.write("shapes.diderot", SHAPES)
    work.write("main.diderot", changed("vec3 g = ∇F(p);", "vec3 g = /*😀⊛*/ F(p);"))
    homes = {f"XDG_{kind}_HOME": str(work.folder / "home") for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    script = ROOT / "tests" / "neovim.lua"
    work.run("nvim", "--headless", "-n", "-i", "NONE", "-u", "init.lua", "main.diderot", "-S", script,
             env={**environment(work.folder), **homes}, stdin=subprocess.DEVNULL)  # fmt: skip
    seen = json.loads((work.folder / "seen.json").read_text())
    assert seen["error"] == ["F(p)", "type"]
    assert seen["line"] == "    vec3 g = /*😀⊛*/ ∇F(p);"
    assert "field#2(3)[] F" in seen["hover"] and "The scan, made smooth." in seen["hover"]
    assert seen["definition"] == ["shapes.diderot", "ball(vec3 p) = |p| - radius;"]
    assert seen["word"] == "    return ball(g)*radius;"
    assert seen["colours"] == "c"
