"""No loop outlives a failed check, or a request to stop."""

import sys

import pytest
from conftest import DIDEROTC, ROOT

# Left to run, each of these loops would take centuries.
FOREVER = "foreach (int a in 0..most) { foreach (int b in 0..most) { %s } }"


def strands(body):
    return f"""#version 2.1
input int most = 2000000000;
int[] s = {{1, 2, 3}};
strand S(int k) {{ output real y = k; update {{ {body} stabilize; }} }}
create_array {{ S(k) | k in 0..999 }}
"""


FAILURES = {
    "in every lane": (strands(FOREVER % "y += s[b];"), "index 3 is out of range for a length of 3 in strand S (k = 0)"),
    "beside lanes that finish": (
        strands("foreach (int a in 0..most) { if (s[a] == k + 1) { break; } foreach (int b in 0..a) { y += sin(y); } }"),
        "index 3 is out of range for a length of 3 in strand S (k = 3)",
    ),
    "before later strands' loops": (
        strands("if (k == 0) { y = s[most]; } " + FOREVER % "y += sin(y + b);"),
        "index 2000000000 is out of range for a length of 3 in strand S (k = 0)",
    ),
    "in a while": (
        strands("int n = 0; while (s[n] != most) { n += 1; } y = n;"),
        "index 3 is out of range for a length of 3 in strand S (k = 0)",
    ),
    "in a stage": (
        """#version 2.1
image(2)[] g = grid({90, 90}, [0, 0], identity[2]);
int[] s = {1, 2, 3};
function int find(int x) { int n = 0; while (s[n] != x) { n += 1; } return n; }
output int total = sum { find(i + 1) | (i, j) in g };
""",
        "index 3 is out of range for a length of 3 at the sample (3, 0)",
    ),
}


@pytest.mark.parametrize("target", ["parallel", "interpreter"])
@pytest.mark.parametrize("case", FAILURES)
def test_a_failed_check_ends_its_loop(work, case, target):
    source, error = FAILURES[case]
    work.write("p.diderot", source)
    result = work.diderotc(f"--target={target}", "--run", "p.diderot", status=1)
    assert result.stderr == f"p.diderot:4: error: {error}\n"


ENDLESS = """#version 2.1
input int place;
input int most = 2000000000;
function real spin(real x) { real y = x; %s return y; }
function real drift(real x) { real y = x; while (y >= 0) { y += 1; } return y; }
output real a = spin(most) if place == 0 else drift(most) if place == 1 else 0;
output real b = sum { drift(i) if place == 2 else 0 | (i) in grid({5000}, 0, 1) };
strand S(int k) {
    output real y = k;
    update { y = spin(y) if place == 3 else drift(y) if place == 4 else 0; stabilize; }
}
create_array { S(k) | k in 0..99 }
""" % (FOREVER % "y += sin(y + b);")

INTERRUPT = """
import os, signal, threading, time
import diderot

program = diderot.compile("p.diderot")
program(place=-1)
threads = len(os.listdir("/proc/self/task"))
for place in range(5):
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        program(place=place)
    except KeyboardInterrupt:
        timer.join()
        while len(os.listdir("/proc/self/task")) > threads:
            time.sleep(0.01)
        print("stopped")
print(program(place=-1)["b"])
"""


@pytest.mark.unsanitizable
def test_ctrl_c_ends_any_loop_and_leaves_no_thread(work):
    work.write("p.diderot", ENDLESS)
    env = {"PYTHONPATH": str(ROOT / "python"), "PATH": f"{DIDEROTC.rpartition('/')[0]}:{work.env['PATH']}"}
    assert work.run(sys.executable, "-B", "-c", INTERRUPT, env=env).stdout == "stopped\n" * 5 + "0.0\n"
