"""A session does not repeat a reduction whose operands are as they were, and does repeat every other."""

import warnings

import numpy as np
import pytest
from test_python import diderot, environment  # noqa: F401

pytestmark = pytest.mark.unsanitizable

SOURCE = """#version 2.1
input image(2)[] img;
input real gain = 1;
input real lift = 0;
input int bins = 4;
input int rounds = 1;
input real reach = 0;
input real[] weights = {1.0};
input string[2] words = {"a", "é"};
input mat2 m = [[1, 2], [3, 0.1]];
input bool flag = true;

// It is called often, and is large, so that it stays a helper which reads `lift` itself.
function real lifted(real x) { real y = x; foreach (int n in 0..bins) { y = max(y, sin(y) + cos(y) - 3); } return y + lift; }
image(2)[] made = sample { gain + img[i,j] | (i, j) in img };
field#0(2)[] F = tent ⊛ img;

output real plain = sum { img[i,j] | (i, j) in img };
output real scaled = sum { gain*img[i,j] | (i, j) in img };
output real helped = max { lifted(img[i,j]) + lifted(i) + lifted(j) | (i, j) in img };
output real of_made = sum { made[j,i] | (i, j) in made };
output real weighed = sum { weights[0]*img[i,j] | (i, j) in img };
output int[] tally = histogram(bins, { int(img[i,j]) | (i, j) in img });
output real probed = sum { F([1 + reach + i/100.0, 1]) | (i, j) in img };
output real looped = 0;
initialize { foreach (int n in 1..rounds) { looped += sum { n*img[i,j] | (i, j) in img }; } if (!flag) print(words, m); }
"""
IMAGE = np.arange(64, dtype=np.float32).reshape(8, 8) % 7


@pytest.fixture(scope="module")
def program():
    return diderot.compile(source=SOURCE)


def outcome(call, inputs):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        results = {name: np.asarray(value).tolist() for name, value in call(**inputs).items()}
    return results, [str(warning.message) for warning in caught]


def test_a_session_answers_as_fresh_calls_do(program):
    inputs = {"img": IMAGE}
    session = program.session(**inputs)
    changes = [{}, {"gain": 2}, {"lift": 3}, {"bins": 6}, {"bins": 0}, {"weights": [5]}, {"weights": [7]}, {"rounds": 100}]
    changes += [{"img": IMAGE + n} for n in (1, 2, 3)] + [{"rounds": 2}, {"reach": 50}]
    for change in changes:
        inputs |= change
        wanted = outcome(program, inputs)
        assert outcome(session, change) == wanted and outcome(session, {}) == wanted, change
    assert "outside" in wanted[1][0]


def test_what_is_unchanged_is_not_read_again(program):
    """Changing a lent array breaks the rules, and so shows which results were worked out anew."""
    memory = np.zeros(4096, np.float32)
    start = -memory.ctypes.data % 4096 // 4
    lent = memory[start : start + 64].reshape(8, 8, order="F")
    session = program.session()
    session._world.set_inputs(program._understand({"img": lent}), lend=True)
    assert session()["plain"] == 0
    lent[:] = 1
    again = session(gain=2)
    assert (again["plain"], again["tally"].tolist(), again["scaled"]) == (0, [64, 0, 0, 0], 128)


def test_defaults_are_those_of_the_source(program):
    defaults = {name: np.asarray(value).tolist() for name, value in program.defaults.items()}
    assert defaults.pop("m") == np.float32([[1, 2], [3, 0.1]]).tolist()
    assert defaults == {"gain": 1, "lift": 0, "bins": 4, "rounds": 1, "reach": 0, "words": ["a", "é"], "flag": True}
