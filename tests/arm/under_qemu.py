"""NEON's code, under qemu: ARM_TOOLS names a folder that tests/arm/make-tools has filled."""

import os
import re
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
import test_packets
import test_rounding
from oracle.images import write_nrrd

TOOLS = Path(os.environ["ARM_TOOLS"])


class ArmBuild(test_packets.Build):
    def make(self, work, source, *flags):
        """Gives a command that runs the program. The interpreter is still this machine's."""
        work.write("program.diderot", source)
        work.run(TOOLS / "diderotc", "--exec", *self.flags.split(), *flags, "program.diderot", env={"CC": self.cc})
        command = work.write("emulated", f"#!/bin/sh\nexec '{TOOLS}/run' ./program \"$@\"\n")
        command.chmod(0o755)
        return command


BUILDS = {
    "floats": ArmBuild("gcc"),
    "doubles": ArmBuild("gcc", "--double"),
    "clang-floats-long": ArmBuild("clang", "--long-int"),
    "clang-doubles-long": ArmBuild("clang", "--double --long-int"),
}


@pytest.fixture(autouse=True)
def lend_builds(monkeypatch):
    """To the tests of other CPUs, which take a build by its name."""
    for name, build in BUILDS.items():
        monkeypatch.setitem(test_packets.BUILDS, name, build)
        monkeypatch.setitem(test_rounding.TARGETS, name, build)


@pytest.mark.parametrize("name", BUILDS)
def test_primitives(work, name):
    test_packets.test_primitives(work, name)


@pytest.mark.parametrize(("seed", "name"), [(0, "floats"), (1, "clang-doubles-long")])
def test_probes(work, seed, name):
    probing = test_packets.Probing(work, BUILDS[name], seed)
    for shift, scale in [(0, "small"), (0, "tiny"), (3, "small")]:
        probing.check(shift, scale)
    probing.check_bits()


@pytest.mark.parametrize("name", ["floats", "clang-doubles-long"])
def test_parking(work, name):
    test_packets.test_state_of_every_type_survives_parking(work, name, "")


def test_functions_of_floats(work):
    test_rounding.test_functions_and_quotients_of_floats_are_the_interpreters(work, "floats")


# ---- Functions of doubles ----


def erf_in_decimals(x):
    total, term, n = Decimal(0), Decimal(x), 0
    while total + term != total:  # all terms have one sign
        total, n = total + term, n + 1
        term *= 2 * Decimal(x) ** 2 / (2 * n + 1)
    return Decimal("1.1283791670955125738961589031215") * (-Decimal(x) ** 2).exp() * total


def erfc_in_decimals(x):
    """Far out, by its continued fraction."""
    if x < 3:
        return 1 - erf_in_decimals(max(x, -7))
    rest = x = Decimal(min(x, 30))
    for k in range(120, 0, -1):
        rest = x + Decimal(k) / 2 / rest
    return Decimal("0.56418958354775628694807945156077") * (-x * x).exp() / rest


def in_long_doubles(function):
    return lambda x, _: np.array([np.longdouble(str(function(float(v)))) for v in x])


def numpy_function(name):
    function = getattr(np, name.replace("a", "arc", name[0] == "a"))
    return lambda x, _: function(x)


def test_functions_of_doubles_are_within_4_ulps(work):
    """Nor does a lane's result depend on the others."""
    references = {f"{name}(x)": numpy_function(name) for name in test_rounding.FUNCTIONS if "erf" not in name}
    references |= {
        "atan2(x, y)": np.arctan2,
        "pow(x, y)": np.power,
        "pow(0.7 + |y|/9, x)": lambda x, y: np.power(0.7 + abs(y.astype(float)) / 9, x),
        "erf(x)": in_long_doubles(lambda x: erf_in_decimals(min(max(x, -7), 7))),
        "erfc(x)": in_long_doubles(erfc_in_decimals),
    }
    source = f"""#version 2.1
        input real[] xs; input real[] ys;
        strand S(real x, real y) {{
            output real[{len(references)}] z = {{{", ".join(references)}}};
            update {{ stabilize; }}
        }}
        create_array {{ S(xs[k], ys[k]) | k in 0..length(xs) - 1 }}"""
    random = np.random.default_rng(7)
    spread = [random.uniform(-most, most, 1000) for most in (1, 4, 30, 750, 2e6)]
    spread += [random.uniform(-1, 1, 1000) * 2.0 ** random.integers(-most, most, 1000) for most in (60, 1023)]
    x = np.hstack([[27, 8, 1e22], *spread, np.arange(1, 300) * (np.pi / 2)])
    y = random.uniform(-9, 9, len(x))
    program = BUILDS["doubles"].make(work, source)

    def results(order):
        write_nrrd(work.folder / "xs.nrrd", x[order])
        write_nrrd(work.folder / "ys.nrrd", y[order])
        work.run(program, "-xs", "xs.nrrd", "-ys", "ys.nrrd", "-o", "z.npy")
        return np.load(work.folder / "z.npy").reshape(len(x), -1)[np.argsort(order)]

    got = results(np.arange(len(x)))
    np.testing.assert_array_equal(results(random.permutation(len(x))), got)
    columns = dict(zip(references, got.T))
    assert (columns["cbrt(x)"][0], columns["log2(x)"][1], columns["log10(x)"][2]) == (3, 3, 22)
    with np.errstate(all="ignore"):
        for call, reference in references.items():
            want = reference(x.astype(np.longdouble), y.astype(np.longdouble))
            finite = np.isfinite(want.astype(float))
            np.testing.assert_array_equal(columns[call][~finite], want.astype(float)[~finite], err_msg=call)
            ulps = (abs(columns[call] - want) / np.spacing(abs(want.astype(float))))[finite]
            assert ulps.max() <= 4, (call, x[finite][ulps.argmax()], ulps.max())


@pytest.mark.parametrize("name", ["floats", "doubles"])
def test_no_lane_is_computed_alone(work, name):
    source = """#version 2.1
        strand S(int i) {
            output real x = i;
            update {
                x = min(max(sqrt(x) + floor(x) * round(x), -x), atan(x) + exp(x)) / real(i);
                if (x < 1 || x == 7) stabilize;
            }
        }
        create_array { S(i) | i in 1..99 }"""
    BUILDS[name].make(work, source)
    listing = work.run("aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", "program").stdout
    code = "".join(re.findall(r"<(?:update_\d+|vreal_atan|packet_exp)[\w.]*>:\n(.*?)\n\n", listing, re.S))
    for instruction in ("fcmgt", "fsqrt", "frintm", "frinta", "fmla", "fdiv", "scvtf", "umaxp"):
        assert re.search(rf"\t{instruction}\tv", code), instruction
    assert not re.findall(r"\t(?:fcmpe?|fsqrt|frint.|fmadd|fdiv|scvtf)\t[sd]\d.*", code)
