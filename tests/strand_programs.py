"""Programs that strain the scheduler, shared by the tests of workers, MPI processes and OpenCL."""

import re

# Births in `start` and `update`, deaths, sequences and strings that neighbours read, queries of any
# radius about any centre, every kind of reduction, and a global `stabilize` that asks for neighbours.
COLONY = """#version 2.0
input int count = 600;
input int steps = 20;
int step = 0;
strand Cell(int seed, vec2 at) {
    output vec2 pos = at;
    output real[] trail = {};
    output int crowd = 0;
    string[] names = {};
    real weight = 1 + (random(seed, 0) - 0.5) / 64;
    start {
        if (seed % 50 == 7) { new Cell(seed + 100001, pos + [0.01, 0]); print("start ", seed, "\\n"); }
    }
    update {
        real radius = 0.02 * 4^random(seed, step + 1);
        vec2 centre = [1, 1] - pos if seed % 40 == step else pos;
        vec2 push = [0, 0];
        foreach (Cell other in sphere(centre, radius)) {
            push = 0.9 * push + (pos - other.pos);
            crowd += length(other.trail) + length(other.names);
            if (length(other.names) > 0 && other.names[0] == "ab") { crowd += 1; }
        }
        pos += 0.05 * push;
        trail = trail @ pos[0];
        names = names @ ("a" + ("b" if seed % 2 == 0 else "c"));
        real fate = random(seed, 1000 + step);
        if (fate < 0.02) { new Cell(seed * 31 % 99991 + step, pos + [0, 0.01]); }
        if (fate < 0.005) { print(seed, " sees ", crowd, " of ", numActive(), "\\n"); }
        if (fate > 0.98) { die; }
        if (fate > 0.97) { stabilize; }
    }
    stabilize { crowd += length(sphere(0.3)); }
}
update {
    print(step, " ", numActive(), " ", numStable(), " ", sum { c.pos[0] | c in Cell.all }, " ",
          mean { c.pos[1] | c in Cell.active }, " ", product { c.weight | c in Cell.all }, " ",
          max { c.crowd | c in Cell.stable }, " ", exists { c.crowd > 50 | c in Cell.all }, "\\n");
    step += 1;
    if (step == steps) { stabilize; }
}
create_collection { Cell(i, [random(i, -1), random(i, -2)]) | i in 0..count-1 }
"""

# The same with no `print` in a method, so that the strands are kept in spatial order, and with a
# product, which puts them back in list order, only now and then.
SILENT_COLONY = (
    re.sub(r'print\((?:"start "|seed), [^;]*;', "", COLONY)
    .replace("product { c.weight | c in Cell.all }", "step")
    .replace("step += 1;", "if (step == 5) { print(product { c.weight | c in Cell.all }); } step += 1;")
)

# A few walkers among the many stable strands that they leave, which they see and are counted with.
FRONT = """#version 2.0
input int walkers = 3;
input int steps = 500;
int step = 0;
real total = 0;
strand Step(int seed, vec2 at) {
    output vec2 pos = at;
    output real felt = 0;
    int[] past = { seed };
    update {
        foreach (Step other in sphere(0.05*(1 + seed % 3))) { felt = 0.9*felt + other.felt/64 + other.past[0] % 7; }
        past = past @ step;
        if (seed % 1000 == 0) print(seed, " feels ", felt, "\\n");
        if (seed < 0) die;
        if (random(seed, step) < 0.8) {
            real turn = 6.3*random(seed, -1);
            new Step((seed*31 + step) % 99991, pos + 0.02*[cos(turn), sin(turn)]);
            if (seed % 5 == 0) new Step(-1, pos);
            stabilize;
        }
    }
}
update {
    total += sum { s.felt | s in Step.all } + max { s.pos[0] | s in Step.stable };
    total += product { 1 + s.pos[1]/64 | s in Step.active };
    print(total, " ", numStable(), " ", sum { s.felt*step | s in Step.all }, "\\n");
    if (step % 200 == 0) print(product { 1 + s.pos[1]/4096 | s in Step.all }, "\\n");
    step += 1;
    if (step == steps) { print(total, "\\n"); stabilize; }
}
create_collection { Step(i + 1, [0.1*i, 0]) | i in 0..walkers-1 }
"""
SILENT_FRONT = re.sub(r"if \(seed % 1000[^;]*;", "", FRONT)

# Strands that do not interact, stop at different times and leave sequences of different lengths.
WALKS = """#version 2.0
input int rows = 37;
input int columns = 45;
strand Walk(int y, int x) {
    output vec2 place = [x, y];
    output int[] path = {};
    update {
        if (length(path) == (x * 7 + y) % 5) {
            if ((x + y) % 3 == 0) { die; }
            stabilize;
        }
        path = path @ (1000 * y + x + length(path));
    }
}
create_collection { Walk(y, x) | y in 0..rows-1, x in 0..columns-1 }
"""

# Strand 700 fails late, strand 900 fails at once, and those between them never stop.
FAILING = """#version 2.0
strand S(int i) {
    output int n = 0;
    update {
        n += 1;
        if (i % 100 == 0 && n == 1) { print(i, "\\n"); }
        if (i == 700 && n == 20000 || i == 900) { n = 1 / (n - n); print("too late\\n"); }
        if (i < 700) { stabilize; }
    }
}
create_array { S(i) | i in 0..4999 }
"""
FAILING_TEXT = "".join(f"{i}\n" for i in range(0, 701, 100))
FAILING_ERROR = "program.diderot:7: error: division by zero in strand S (i = 700)\n"


def take_outputs(work):
    """The bytes of every output file in the folder, which are then removed."""
    paths = sorted(work.folder.glob("*.nrrd"))
    contents = {path.name: path.read_bytes() for path in paths}
    for path in paths:
        path.unlink()
    assert contents
    return contents


def endless_with_late_failure(method):
    """No strand ever stops, and one of the last fails in `method`."""
    return f"""#version 2.0
        strand S(int i) {{
            output int n = 0;
            {method} {{ n = 10 / (i - 99990); }}
            update {{ n += 1; if (i < 0) stabilize; }}
        }}
        create_array {{ S(i) | i in 0..99999 }}"""
