"""Dynamic sequences in long loops: they stay values, and cost no more memory than they hold."""

import re
import resource

import pytest

MEMORY_CAP = 400 << 20  # most of it for the stack that diderotc reserves
TARGETS = ["sequential", "interpreter"]


def program(update, globals="", last=0):
    return f"""#version 2.0
        input int size = 100000;
        int n = size;
        {globals}
        strand S(int i) {{
            output int out = 0;
            update {{ {update} stabilize; }}
        }}
        create_array {{ S(i) | i in 0..{last} }}"""


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def lines(work, target, source, *arguments, flags=(), **options):
    if target == "interpreter":
        return work.interpret(source, *arguments, flags=flags, **options).stdout.splitlines()
    return work.run(work.build(source, f"--target={target}", *flags), *arguments, **options).stdout.splitlines()


def copies(work, source):
    """For each assignment to an element, whether --explain says that it copies every time."""
    work.write("program.diderot", source)
    result = work.diderotc("--check", "--explain", "program.diderot")
    return [verb == "copies" for verb in re.findall(r"` (copies|changes) the", result.stdout + result.stderr)]


SIEVE = """
    bool[] prime = {};
    initialize {
        foreach (int k in 0..n) { prime = prime @ (k > 1); }
        foreach (int k in 2..n/2) {
            if (prime[k]) { foreach (int m in 2..n/k) { prime[k * m] = false; } }
        }
        print(sum { 1 if p else 0 | p in prime }, "\\n");
    }"""

HISTOGRAM = """
    int[] bins = { 0 | k in 1..n };
    foreach (int k in 0..n - 1 - i) { if (k % 3 != i) { bins[k / 2] += 1; } }
    print(sum(bins), "\\n");"""


@pytest.mark.unsanitizable
@pytest.mark.parametrize("target", TARGETS)
def test_elements_are_assigned_in_place(work, target):
    """With a copy for each assignment, and no sweeping, these would need 80 GB."""
    source = program(HISTOGRAM, SIEVE, last=2)
    assert copies(work, source) == [False, False]
    counts = [str(sum(k % 3 != i for k in range(100000 - i))) for i in range(3)]
    assert lines(work, target, source, flags=["--disable=sweep"], preexec_fn=cap_memory) == ["9592", *counts]


@pytest.mark.unsanitizable
def test_the_global_update_assigns_in_place_and_strands_see_it(work):
    source = """#version 2.0
        input int n = 100000;
        int[] bins = { 0 | k in 1..n };
        strand S(int i) {
            output int out = 0;
            update { print(bins[i + 2], "\\n"); }
            stabilize { print("stable ", bins[2], "\\n"); }
        }
        update {
            foreach (int k in 0..n - 1) { bins[k] += k; }
            print(sum { bins[2] + s.out | s in S.all }, " ");
            foreach (int k in 1..n / 50000) {
                foreach (int j in 1..n) { bins[2] += 1; }
                if (bins[3] > 3 && k == 1) { stabilize; }
            }
        }
        create_array { S(i) | i in 0..0 }"""
    assert copies(work, source) == [False, False]
    expected = ["0", "2 200002", "200004 stable 300004"]
    assert lines(work, "interpreter", source, preexec_fn=cap_memory) == expected


GARBAGE = """
    int[] back = {};
    string[] words = {};
    string word = "";
    int total = 0;
    foreach (int k in 1..(n if i == 1 else 10 + 2000 * i)) {
        back = k @ back;
        int[] both = back @ back;
        total += both[length(both) - k] - k + 1;
        if (k % 1000 == 1) { word = word + "ab"; words = (word + "!") @ words; }
    }
    print(total, " ", back[0], " ", sum(back), " ", words[0], words[length(words) - 1], "\\n");"""


@pytest.mark.unsanitizable
@pytest.mark.parametrize("target", TARGETS)
def test_a_loop_frees_its_garbage(work, target):
    """The longest loop drops 800 MB, while strands that have left it still hold their results."""
    source = program(GARBAGE, f"initialize {{ int i = 1; {GARBAGE} }}", last=2)
    expected = [f"{n} {n} {n * (n + 1) // 2} {'ab' * ((n + 999) // 1000)}!ab!" for n in (10000, 10, 10000, 4010)]
    assert lines(work, target, source, "-size", 10000, preexec_fn=cap_memory) == expected


def test_a_loop_keeps_what_only_an_idle_lane_carries(work):
    """No strand keeps the first `s` of a turn, but the lanes with no strand do, and read it in the next."""
    update = """
        int[] s = {i};
        foreach (int k in 0..9) {
            out += s[0];
            s = {k} @ base;
            if (i > 0) { s = {s[0] + i} @ base; }
        }
        print(out, "\\n");"""
    source = program(update, BASE, last=3).replace("i in 0..", "i in 1..")
    unmap_when_freed = {"MALLOC_MMAP_THRESHOLD_": "65536"}
    assert lines(work, "sequential", source, "-size", 1000000, env=unmap_when_freed) == ["46", "56", "66"]


# Each is the body of a loop over k, with `s` at first the shared `base`; and whether it must copy.
BODIES = [
    ("s[k] = s[k] + i;", False),
    ("s[k] = k;", False),
    ("if (i % 2 == 0) { s[k] = 7; } else { x += s[k]; }", False),
    ("if (i < k) { s[k] = 7; } else { s[0] = x; x += s[1]; }", False),
    ("int old = s[k]; s[k] = i; if (i < k) { x += old; print(old); }", False),
    ("s = s @ i; s[k] = -i;", False),
    ("foreach (int j in 0..i % 5) { s[j] += k; }", False),
    ("foreach (int e in s) { s[k] += e % 3; }", False),
    ("t = t @ s; s[k] = i;", False),
    ("t = s; s[k] = i + 50;", True),
    ("s[k] = i + 50; if (k == i) { t = s; }", True),
    ("int[] u = s; s[k] = 50; x += u[k];", False),
    ("int[] u = s; s[k] = 50; x += u[(k + i) % 5];", True),
    ("int[] u = s; u[k] = 50; x += u[i % 5] + s[i % 5];", True),
    ("s[k] = 50; if (k == i) { s = base; }", True),
    ("s[k] = 50 + i; int[] u = s; s = t; t = u;", True),
    ("s[k] = 50 + i; t = s @ 1;", True),
]


def trial(body):
    return f"""{{
        int[] s = base; int[] t = base; int x = 0;
        foreach (int k in 0..n - 1) {{ {body} }}
        print(s, t, base, x, "\\n");
    }}"""


BASE = "int[] base = { k + 10 | k in 0..n };"


@pytest.mark.parametrize("target", TARGETS)
def test_no_other_variable_or_strand_sees_an_assignment(work, target):
    source = program("".join(trial(body) for body, _ in BODIES), BASE, last=10)
    plain = lines(work, "interpreter", source, "-size", 5, flags=["--disable=all"])
    assert plain[0] == "{10,11,12,13,14,15}" * 3 + "0"
    assert lines(work, target, source, "-size", 5) == plain


@pytest.mark.parametrize(("body", "must_copy"), BODIES)
def test_which_assignments_copy(work, body, must_copy):
    assert set(copies(work, program(trial(body), BASE))) == {must_copy}
