"""What images cost, and the refusal of one that cannot be had."""

import numpy as np
import pytest
from test_strands import MIB, output, peak_memory

GRID = """#version 2.1
input int n = 4000; input real step = 1; input bool fill = false;
image(3)[] zero = grid({n, n, n}, [0, 0, 0], step*identity[3]);
output real x = 1 + zero[n - 1, n - 1, n - 1];
initialize { if (fill) x = (sample { 1 | p in zero })[1, 1, 1]; }
"""

SERIES = """#version 2.1
input int turns = 1;
output real total = 0;
initialize {
    foreach (int turn in 1..turns) {
        image(3)[] frame = load_image("frame.nrrd");
        image(3)[] next = sample { frame[i, j, k] + turn | (i, j, k) in frame };
        total += next[1, 2, 3];
    }
}
"""


@pytest.mark.unsanitizable
def test_a_grid_takes_no_memory(work):
    work.write("grid.diderot", GRID)
    assert peak_memory(work, work.compiler, "--target=interpreter", "--run", "grid.diderot") < 100 * MIB
    assert output(work, "x", "f4").tolist() == [1]


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("-n 6000 -fill true", ":5: error: out of memory: an image of 6000 x 6000 x 6000 samples needs 864 GB"),
        ("-n 2000000000", ":3: error: out of memory: an image of 2000000000 x 2000000000 x"),
        ("-n 0", ":3: error: a grid has the size 0"),
        ("-step 0", ":3: error: a grid cannot be placed: its axes are singular"),
    ],
)
def test_a_grid_that_cannot_be_had(work, arguments, message):
    assert message in work.interpret(GRID, *arguments.split(), status=1).stderr


@pytest.mark.unsanitizable
def test_images_out_of_reach_are_freed(work):
    header = b"NRRD0004\ntype: float\ndimension: 3\nsizes: 128 128 128\nendian: little\nencoding: raw\n\n"
    work.write("frame.nrrd", header + np.ones(128**3, "<f4").tobytes())
    program = work.build(SERIES)
    few, many = (peak_memory(work, program, "-turns", turns) for turns in (3, 40))
    assert many < few + 24 * MIB and output(work, "total", "f4").tolist() == [40 + 40 * 41 / 2]
