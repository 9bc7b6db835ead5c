"""Generated programs of stages: with every pass, interpreted and compiled, against the interpreter with none.

STAGE_SEEDS=N tries more. No test of reals is generated, so rounding decides nothing.
"""

import os
import random

import numpy as np
import pytest
from grids import noise, oblique, read_array, write_image

SEEDS = int(os.environ.get("STAGE_SEEDS", "40"))
VARIABLES = ["u", "v", "w"]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.dim = self.random.choice([1, 2, 3, 3])
        self.indices = "ijk"[: self.dim]
        self.names = 0

    def pick(self, *options):
        option = self.random.choice(options)
        return option() if callable(option) else option

    def name(self):
        self.names += 1
        return f"n{self.names}"

    def image(self):
        return self.pick("a", "b", *VARIABLES, *VARIABLES)

    def bordered(self):
        return self.pick("clamp({})", "mirror({})", "wrap({})", "border({}, 2)", "border({}, s)").format(self.image())

    def index(self, own):
        other, n = self.pick(*self.indices), self.random.randint(-3, 3)
        return self.pick(own, own, own, f"{own} + {n}", f"{own} + {n}", f"{n}*{own} + 1", f"step - {own}", other, f"{own}/2")

    def voxel(self, in_place):
        indices = self.indices if in_place else map(self.index, self.indices)
        return f"{self.bordered()}[{', '.join(indices)}]"

    def probe(self, grid):
        place = f"position({self.pick(grid, grid, self.image)}, {', '.join(map(self.index, self.indices))})"
        place = self.pick(place, place, f"{place} + 0.25*origin(b)", f"0.9*{place}")
        field = f"({self.pick('ctmr', 'bspln3', 'bspln5')} ⊛ {self.bordered()})"
        return self.pick(f"{field}({place})", f"|∇{field}({place})|", f"(tent ⊛ {self.bordered()})({place})")

    def element(self, grid, depth=2):
        if depth == 0:
            return self.pick(lambda: self.voxel(True), lambda: self.voxel(False), lambda: self.probe(grid), "s", "real(i)")
        x, y, d = self.element(grid, depth - 1), self.element(grid, depth - 1), self.name()
        return self.pick(
            x, f"({x} - {y})/2", f"({x}*{y}/(1 + abs({y})))", f"max({x}, {y})", f"bend({x})", f"({x} if {self.test()} else {y})",
            f"mean {{ {self.bordered()}[{', '.join(f'{i} + {d}' for i in self.indices)}] + {x} | {d} in 0..step }}",
        )  # fmt: skip

    def test(self):
        return self.pick(f"{self.pick(*self.indices)} % 3 != 1", f"{self.pick(*self.indices)} < step + 3", "step > 1")

    def comprehension(self, test=""):
        grid = self.image()
        return f"{{ {self.element(grid)} | ({', '.join(self.indices)}) in {grid}{test} }}"

    def pointwise(self):
        """What the pass `chain` looks for."""
        grid, own, at = self.image(), self.name(), ", ".join(self.indices)
        return (f"image({self.dim})[] {own} = sample {{ {self.element(grid, 1)} | ({at}) in {grid} }}; "
                f"{self.pick(*VARIABLES)} = sample {{ {own}[{at}]/2 + {self.element(grid, 0)} | ({at}) in {own} }};")  # fmt: skip

    def statement(self, depth):
        target, at, n = self.pick(*VARIABLES), ", ".join(self.indices), self.name()
        plain = [
            lambda: f"{target} = sample {self.comprehension()};",
            lambda: f"{target} = sample {self.comprehension()};",
            lambda: f"{target} = {self.pick(self.image, self.bordered)};",
            lambda: f"{target} = {self.pick('blur({}, 1.3)', 'prefilter({}, bspln3)', 'halved({})').format(self.bordered())};",
            lambda: f"s = (s + {self.pick('mean', 'max', 'min')} {self.comprehension(f', i == 0 || {self.test()}')})/2;",
            lambda: f"s += histogram(3, {{ i % 4 | ({at}) in b }}, {{ {self.element('b', 1)} | ({at}) in b }})[1]/1000;",
            lambda: f"real[] {n} = {self.comprehension(f', i == 0 || {self.test()}')}; s += {n}[length({n})/2]/4;",
            self.pointwise,
        ]
        nested = [
            lambda: f"if (step > {self.pick(0, 5)}) {self.block(depth - 1)} else {self.block(depth - 1)}",
            lambda: f"foreach (int {n} in 1..step) {self.block(depth - 1)}",
            lambda: f"int {n} = 0; while (true) {{ {self.block(depth - 1)} {n} += 1; if ({n} >= step) {{ break; }} }}",
        ]
        return self.pick(*plain, *(nested if depth > 0 else []))

    def block(self, depth, count=2):
        return "{\n" + "\n".join(self.statement(depth) for _ in range(count)) + "\n}"

    def program(self):
        image = f"image({self.dim})[]"
        halves = ", ".join(f"(size(img)[{axis}] + 1)/2" for axis in range(self.dim))
        strand = f"""strand S(int i) {{
            output real y = 0;
            update {{ y += (tent ⊛ clamp(w))(position(v, {", ".join("i" * self.dim)})); {self.pick("", "if (y != 0 || i >= 0)")} stabilize; }}
        }}
        create_array {{ S(i) | i in 0..20 }}"""
        return f"""#version 2.1
input {image} a;
input {image} b;
input int step = 2;
function real bend(real x) {{ if (step == 7) return 0; return 20*sin(x/20); }}
function {image} halved({image} img) = sample(tent ⊛ img, grid({{{halves}}}, origin(img), 2*axes(img)));
output real s = 1;
output {image} u = a;
{image} v = b;
{image} w = a;
initialize {self.block(2, 4)}
{self.pick("", strand)}
"""


def outputs_of(work, *flags):
    work.diderotc("--double", *flags, "--run", "p.diderot", "-a", "a.nrrd", "-b", "b.nrrd")
    return [read_array(path) for name in "suy" if (path := work.folder / f"{name}.nrrd").exists()]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_passes_and_lanes_change_no_result(work, seed):
    writer = Writer(seed)
    work.write("p.diderot", writer.program())
    dim, geometry = writer.dim, oblique(writer.dim, seed)
    write_image(work.folder / "a.nrrd", noise((19, 6, 3)[:dim], "float64", seed), dim, *geometry)
    write_image(work.folder / "b.nrrd", noise((writer.pick(1, 5, 19), 6, 2)[:dim], "uint8", seed), dim, *geometry)
    wanted = outputs_of(work, "--target=interpreter", "--disable=all")
    for flags in [["--target=interpreter"], *([[]] if seed % 10 == 0 else [])]:
        for got, want in zip(outputs_of(work, *flags), wanted, strict=True):
            np.testing.assert_allclose(got, want, rtol=1e-8, atol=1e-8, equal_nan=False)
