"""Long fixed sequences live in memory: as inputs, globals, locals, state and outputs, on every target."""

import re

import numpy as np
import pytest
from conftest import needs_target


def zeros(n):
    return "{" + ", ".join("0" * n) + "}"


N = 4096
TABLES = f"""#version 2.1
input int[{N}] table = {zeros(N)};
input real[100] weights = {{{", ".join(str(k / 4) for k in range(100))}}};
output real[{N}] curve = {zeros(N)};
function int[{N}] bumped(int[{N}] counts, int k) {{ int[{N}] more = counts; more[k] += 100; return more; }}
initialize {{ foreach (int k in 0..{N - 1}) {{ curve[k] = table[k]/2.0; }} }}
strand S(int i) {{
    int steps = 0;
    int[{N}] first = table;
    output int[{N}] counts = table;
    output real total = 0;
    update {{
        counts[(i + 1)*steps % {N}] += 1;
        steps += 1;
        if (steps == 2) first[i] = bumped(table, counts[0])[1];
        if (steps < 5000 + 40*i) continue;
        real[100] local = weights;
        foreach (int k in 1..i) {{ local[k] += local[k - 1]; }}
        total = sum(local) + curve[i] + first[i] + first[0];
        stabilize;
    }}
}}
create_array {{ S(i) | i in 0..20 }}
"""


@pytest.mark.parametrize("target", ["parallel", "interpreter", pytest.param("opencl", marks=needs_target("opencl"))])
def test_tables_and_histograms(work, target):
    table = np.arange(N) % 7
    work.write("p.diderot", TABLES)
    work.diderotc(f"--target={target}", "--run", "p.diderot", "-table", *table, "-o-curve", "curve.txt", "-o-counts", "counts.txt", "-o-total", "total.txt")
    assert np.array_equal(np.loadtxt(work.folder / "curve.txt").ravel(), table / 2)
    counts = [table + np.bincount((i + 1) * np.arange(5000 + 40 * i) % N, minlength=N) for i in range(21)]
    assert np.array_equal(np.loadtxt(work.folder / "counts.txt"), counts)
    weights = np.arange(100) / 4
    sums = [weights[: i + 1].cumsum().sum() + weights[i + 1 :].sum() for i in range(21)]
    totals = [sums[i] + table[i] / 2 + 101 * (2 if i == 0 else 1) for i in range(21)]
    assert np.array_equal(np.loadtxt(work.folder / "total.txt"), totals)


def test_a_table_is_no_more_code_than_a_number_and_is_changed_in_place(work):
    work.write("p.diderot", TABLES)
    result = work.diderotc("--check", "--explain", "--dump=sweep", "p.diderot")
    assert len(result.stdout.splitlines()) < 300
    assert re.search(r"`counts\[.*` changes the state in place", result.stdout + result.stderr)
    assert "default 0 0.25 0.5 0.75 1 " in work.interpret(TABLES, "--help").stdout


def test_long_sequences_nest_convert_and_stay_values(work):
    row = "{" + ", ".join(map(str, range(70))) + "}"
    source = f"""#version 2.1
        input int n = 1;
        int[70] whole = {row};
        real[70] row = whole;
        output real[70][3] rows = {{row, whole, row}};
        initialize {{
            real[70] kept = rows[n];
            foreach (int k in 0..69) {{ rows[n][k] += rows[n - 1][69 - k]; }}
            rows[n + 1] = sort(rows[n]);
            rows[0][n] = -1;
            real[70][] more = rows;
            more = more @ kept;
            more[3][n] = 7;
            vec2[40] pairs = {{{", ".join(["[0, 1]"] * 40)}}};
            pairs[n][n] = 5;
            print(kept[1], " ", rows[0][1], " ", rows[1][5], " ", sum(rows[2]), " ", length(more), " ");
            print(more[1][1], " ", more[3][1], " ", sum(pairs), " ", median(whole), " ", whole);
        }}"""
    assert work.interpret(source).stdout == f"1 -1 69 4830 4 69 7 [0,44] 34.5 {row.replace(' ', '')}"
    beyond = source.replace("rows[0][n] = -1", "rows[0][70*n] = -1")
    assert "index 70 is out of range for a length of 70" in work.interpret(beyond, status=1).stderr


TENSORS = """#version 2.1
    input int n = 2;
    output tensor[64,64] joint = zeros[64,64];
    function real peak(real x) {
        tensor[100] t = zeros[100];
        foreach (int k in 0..99) { t[k] = k*x^2; }
        return t[n];
    }
    initialize {
        foreach (int k in 0..9999) { joint[k % 64, k*k % 64] += grad(peak)(0.25); }
    }
    strand S(int i) {
        real pos = i;
        output tensor[10,8] t = zeros[10,8];
        update {
            t[i, n] += 1 + sum { s.t[1 - i, n] + |s.t| | s in sphere(1.5) };
            if (t[i, n] < 2) continue;
            t[n, :] = 2*t[i, :];
            t[:, n + 1] = t[:, n];
            t *= 10;
            stabilize;
        }
    }
    create_array { S(i) | i in 0..1 }"""


@pytest.mark.parametrize("target", ["parallel", "interpreter"])
def test_a_large_tensor_that_is_filled_in_is_a_table_too(work, target):
    work.write("p.diderot", TENSORS)
    initialization = work.diderotc("--check", "--dump=lower", "p.diderot").stdout.split("\nmethod")[0]
    assert "real = select" not in initialization
    work.diderotc(f"--target={target}", "--run", "p.diderot", "-o-joint", "joint.txt", "-o-t", "t.txt")
    k = np.arange(10000)
    assert np.array_equal(np.loadtxt(work.folder / "joint.txt").ravel(), np.bincount(k % 64 * 64 + k * k % 64, None, N))
    expected = np.zeros((2, 10, 8))
    for i in range(2):
        expected[i, i, 2:4], expected[i, 2, 2:4] = 40, 80
    assert np.array_equal(np.loadtxt(work.folder / "t.txt").reshape(2, 10, 8), expected)
