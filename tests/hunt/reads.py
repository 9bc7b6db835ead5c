"""Programs that only read an image, so that each number can be held to the bounds of docs/rounding.md.

The source chooses the kernel, the border, the derivatives and who probes. The data choose the code that runs: the
sample type, whether a grid's steps are whole, and whether the lanes of a packet share a cell.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from tests import grids

from .cases import Case, Leeway, Trial
from .images import Image, guess_flag, random_frame, random_sizes
from .tree import Node, fill, fixed


@dataclass
class Kernel:
    name: str
    support: float
    orders: int  # of the derivatives that may be taken
    continuous: int  # up to this order


KERNELS = [Kernel("tent", 1, 0, 0), Kernel("ctmr", 2, 1, 1), Kernel("bspln3", 2, 2, 2)] * 3
KERNELS += [Kernel("bspln5", 3, 3, 4), Kernel("c4hexic", 3, 3, 4)] * 2
KERNELS += [Kernel("nearest", 0.5, 0, -1), Kernel("c1tent", 1, 1, 0), Kernel("c2ctmr", 2, 2, 1)]
SHAPES = [()] * 8 + [(2,), (2,), (3,), (3,), (4,), (2, 2), (7,), (3, 3), (40,)]
TYPES = grids.TYPES + ["uint8", "int16", "uint16", "float32", "float32", "float32"]
FILL = 3
MOST_PLACES = 700


@dataclass
class Column:
    """One component of the output."""

    component: int
    order: int


@dataclass
class Places:
    """Where the reads are made, and the images besides `img` that tell the program so."""

    world: np.ndarray  # a row for each, in the order of the output
    terms: np.ndarray  # the most that its coordinates could be if no terms cancelled
    images: dict[str, Image]


def indices_of(sizes: tuple[int, ...]) -> np.ndarray:
    return np.indices(sizes).reshape(len(sizes), -1, order="F").T


def tensor(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"[{', '.join(items)}]"


class Reads:
    def __init__(self, seed: int) -> None:
        self.random, self.rng = Random(seed), np.random.default_rng(seed)
        pick = self.random.choice
        self.real = pick(["float32", "float32", "float64"])
        self.dim, self.shape, self.guess = pick([1, 2, 2, 3, 3, 3]), pick(SHAPES), pick(TYPES)
        self.kernel, self.border = pick(KERNELS), pick(["", "", "clamp", "mirror", "wrap", "border"])
        self.on_grid = self.chance(0.45)
        self.indexes = self.on_grid and self.chance(0.15)
        self.guarded = not self.indexes and self.chance(0.1 if self.on_grid else 0.5)
        self.columns: list[Column] = []
        # On a grid, the place of the sample n of `self.grid` is that of its sample strides•n + offsets.
        self.grid = pick(["like", "like", "img"])
        self.strides, self.offsets = np.eye(self.dim, dtype=int), np.zeros(self.dim, dtype=int)
        if self.on_grid and self.chance(0.8 if self.indexes or self.grid == "img" else 0.2):
            self.strides = np.diag(self.random.choices([1, 1, 1, 2, -1, -2, 3, 4, 5, 0], k=self.dim))
            self.strides = self.rng.permutation(self.strides) if self.chance(0.15) else self.strides
            self.offsets = self.rng.integers(-3, 6, self.dim)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    # ---- The program ----

    def bordered(self) -> str:
        value = str(np.full(self.shape, FILL).tolist())
        return {"": "img", "border": f"border(img, {value})"}.get(self.border, f"{self.border}(img)")

    def strided(self, spread: int = 0) -> str:
        sums = [[f"{step}*{name}" for step, name in zip(row, "ijk") if step] for row in self.strides]
        offsets = self.offsets + self.rng.integers(-spread, spread + 1, self.dim)
        return ", ".join(" + ".join([*terms, str(offset)]) for terms, offset in zip(sums, offsets))

    def read(self, at: str, component: int, along: tuple[int, ...]) -> Node:
        self.columns.append(Column(component, len(along)))
        subscript = [*map(int, np.unravel_index(component, self.shape)), *along * (self.dim > 1)]
        probe = f"{'grad(' * len(along)}F{')' * len(along)}({at})"
        whole = f"{self.bordered()}[{self.strided(self.random.choice([1, 2, 20]))}]" if self.indexes else probe
        return fill("real", whole + (str(subscript) if subscript else ""))

    def reads(self, at: str) -> Node:
        """Some components of the value and its derivatives. A test may stand between them, as a renderer's does."""
        most = min(self.kernel.orders, self.random.choice([0, 1, 1, 2, 2, 3])) * (not self.indexes)
        most = min(most, 1) if math.prod(self.shape) > 9 else most  # the reference works out every component
        ways = [w for n in range(most + 1) for w in itertools.combinations_with_replacement(range(self.dim), n)]
        wanted = list(itertools.product(range(math.prod(self.shape)), ways)) * (3 if self.indexes else 1)
        wanted = self.random.sample(wanted, min(len(wanted), self.random.choice([1, 2, 4, 10, 10])))
        items = [self.read(at, component, along) for component, along in sorted(wanted, key=lambda w: len(w[1]))]
        if self.chance(0.35):
            test = self.random.choice(["i % 3 != 1", "i % 16 == 5", "i > 6"])
            items[1:] = [fill("real", f"($ if {test} else 0.0)", item) for item in items[1:]]
        value = fill("", tensor(["$"] * len(items)), *items)
        zero = tensor(["0.0"] * len(items))
        return fill("", f"($ if inside({at}, F) else {zero})", value) if self.guarded else value

    def output_shape(self) -> str:
        return f"[{len(self.columns)}]" if len(self.columns) > 1 else "[]"

    def strands(self, grid: str, indices: str, state: str, update: Node) -> Node:
        parameters = ", ".join(f"int {name}" for name in indices)
        ranges = ", ".join(f"{name} in 0..size({grid})[{axis}] - 1" for axis, name in [*enumerate(indices)][::-1])
        zero = tensor(["0.0"] * len(self.columns))
        head = f"strand S({parameters}) {{\n{state}output tensor{self.output_shape()} y = {zero};"
        return fixed(f"{head}\nupdate {{\n$}}\n}}\ncreate_array {{ S({', '.join(indices)}) | {ranges} }}", update)

    def over_a_grid(self) -> Node:
        indices = "ijk"[: self.dim]
        reads = self.reads(f"position({self.grid}, {self.strided()})")
        head = f"input image({self.dim})[] like;\n" * (self.grid == "like")
        if self.chance(0.25):
            return Node("", [head, self.strands(self.grid, indices, "", fixed("y = $;\nstabilize;", reads))])
        output = f"output image({self.dim}){self.output_shape()} y"
        return fixed(f"{head}{output} = sample {{ $ | ({', '.join(indices)}) in {self.grid} }};", reads)

    def at_given_places(self) -> Node:
        head = f"input image(2)[{self.dim if self.dim > 1 else ''}] places;\n"
        who = self.random.choices(["rays", "stage", "global code"], [14, 5, 1])[0]
        if who == "stage":
            reads = self.reads("places[i, j]")
            return fixed(f"{head}output image(2){self.output_shape()} y = sample {{ $ | (i, j) in places }};", reads)
        if who == "global code":
            reads = self.reads("places[i % size(places)[0], i / size(places)[0]]")
            every = "0..size(places)[0]*size(places)[1] - 1"
            return fixed(f"{head}output tensor{self.output_shape()}[] y = {{ $ | i in {every} }};", reads)
        # Each ray ends at its place. If they take unequal times, the last probes are made in packets with gaps.
        steps = self.random.choice(["1", "(3*i + j) % 3", "2 if i % 11 == 3 else 0"])
        state = f"tensor[{self.dim if self.dim > 1 else ''}] end = places[i, j];\nreal t = {steps};\n"
        reads = self.reads(f"end + t*{tensor(['0.25', '-0.125', '0.5'][: self.dim])}")
        update = fixed("y = $;\nif (t == 0) {\nstabilize;\n}\nt -= 1;", reads)
        return Node("", [head, self.strands("places", "ij", state, update)])

    def program(self) -> Node:
        shape = str(list(self.shape))
        field = f"field#{self.kernel.orders}({self.dim}){shape} F = {self.kernel.name} ⊛ {self.bordered()};"
        body = self.over_a_grid() if self.on_grid else self.at_given_places()
        return fill("", f"#version 2.1\ninput image({self.dim}){shape} img;\n{field}\n$", body)

    # ---- The data ----

    def sizes(self) -> tuple[int, ...]:
        """Any; or roomy enough for most probes to be inside; or with long rows, along which a step's error grows."""
        roomy = 2 * math.ceil(self.kernel.support) + self.rng.integers(1, 9 if self.dim < 3 else 5, self.dim)
        if self.chance(0.1 if self.guarded else 0.3):
            return random_sizes(self.random, self.dim, MOST_PLACES)
        if self.on_grid and self.chance(0.5):
            return (self.random.randint(60, 300), *([self.random.randint(1, 3), 1][: self.dim - 1]))
        return tuple(roomy)

    def image(self, sample: str) -> Image:
        """Its samples may use every bit of their type."""
        sizes = self.sizes()
        shape = sizes + (math.prod(self.shape),) * bool(self.shape)
        samples = grids.noise(shape, sample, self.random.getrandbits(32))
        if "int" in sample and self.chance(0.9):
            samples = self.rng.integers(np.iinfo(sample).min, np.iinfo(sample).max, shape, sample, endpoint=True)
        return Image(samples, *random_frame(self.random, self.dim, self.random.choice([3, 3, 100])))

    def little(self) -> float:
        """From well within rounding to well beyond it."""
        epsilon = np.finfo(self.real).eps
        most = self.random.choice([1e3 * epsilon, 1e3 * epsilon, 0.03])
        return self.random.choice([1, -1]) * math.exp(self.random.uniform(math.log(epsilon), math.log(most)))

    def like(self, img: Image) -> Image:
        """A grid whose steps are whole numbers of the image's, or would be but for one flaw."""
        pick = self.random.choice
        steps = np.diag(self.random.choices([1, 1, 1, 1, -1, 2, -2, 3, 4, -4], k=self.dim)).astype(float)
        row, column = self.rng.integers(0, self.dim, 2) * self.chance(0.6)
        steps[row, column] += pick([0, 0, 0, 0, self.little(), self.little(), self.little(), pick([0.5, 5, 0.37])])
        steps = self.rng.permutation(steps) if self.chance(0.08) else steps
        covering = tuple(np.ceil(img.sizes / abs(steps).sum(0)).astype(int) + self.rng.integers(0, 2, self.dim))
        sizes = covering if self.chance(0.6) else random_sizes(self.random, self.dim, MOST_PLACES)
        first = self.rng.integers(-2, 2, self.dim) - np.minimum(steps.round(), 0) @ np.minimum(sizes, covering)
        nearly = [pick([0, self.little(), self.random.uniform(-0.02, 0.02)]) for _ in sizes]
        first += pick([0, 0, 0.5, self.rng.random(self.dim), [pick([0, 0.25]) for _ in sizes], nearly, nearly])
        return Image(np.zeros(sizes, "uint8"), img.axes @ steps, img.axes @ first + img.origin)

    def grid_places(self, img: Image) -> Places:
        grid = self.like(img) if self.grid == "like" else img
        n = indices_of(grid.sizes)
        terms = abs(grid.axes) @ (abs(self.strides) @ n.max(0) + abs(self.offsets)) + abs(grid.origin)
        world = (n @ self.strides.T + self.offsets) @ grid.axes.T + grid.origin
        return Places(world, np.broadcast_to(terms, world.shape), {"like": grid} if self.grid == "like" else {})

    def given_places(self, world: np.ndarray, sizes: tuple[int, ...]) -> Places:
        world = world.astype(self.real)
        samples = world.reshape((*sizes, self.dim)[: 2 + (self.dim > 1)], order="F")
        return Places(world.astype(float), abs(world), {"places": Image(samples, np.eye(2), np.zeros(2))})

    def scattered(self, img: Image, count: int) -> np.ndarray:
        margin = self.random.choice([1 - self.kernel.support] * (7 if self.guarded else 2) + [0, 4, 60])
        return self.rng.random((count, self.dim)) * (np.array(img.sizes) - 1 + 2 * margin) - margin

    def loose_places(self, img: Image) -> Places:
        """Neighbours share a cell, lie in neighbouring cells, or are far apart."""
        sizes = self.random.choice([(8, 8), (16, 16), (32, 12), (21, 13), (3, 5), (70, 1)])
        n = indices_of(sizes)
        centres, spread = self.scattered(img, 4), self.random.choice([0.003, 0.03, 0.1, 0.25])
        huddle = centres[(n[:, 0] // 16 + n[:, 1] // 8) % 4] + spread * self.rng.normal(size=(len(n), self.dim))
        sheet = centres[0] + (n - n.mean(0)) @ (spread * self.rng.normal(size=(2, self.dim)))
        x = self.random.choice([huddle, sheet, self.scattered(img, len(n))])
        x = (2 * x).round() / 2 if self.chance(0.1) else x
        return self.given_places(x @ img.axes.T + img.origin, sizes)

    def with_strays(self, img: Image, places: Places) -> Places:
        """Some move elsewhere, or nowhere, which must not matter to those that share their packets."""
        world, count = places.world.copy(), len(places.world)
        moved = self.rng.random(count) < self.random.choice([0.03, 0.1, 0.5])
        world[moved] = (self.scattered(img, count) @ img.axes.T + img.origin)[moved]
        if self.chance(0.4):
            world[moved & (self.rng.random(count) < 0.4), -1] = self.random.choice([np.nan, np.inf, -3e9, 1e30])
        return self.given_places(world, places.images["places"].sizes)

    def spoiled(self, img: Image) -> Image:
        samples = img.samples.astype(self.guess if img.samples.dtype == self.guess == "float64" else self.real)
        for _ in range(self.random.choice([1, 1, 3])):
            samples.flat[self.random.randrange(samples.size)] = self.random.choice([np.nan, np.inf, -np.inf])
        return replace(img, samples=samples)

    # ---- What may differ ----

    def touches(self, img: Image, lowest: np.ndarray, highest: np.ndarray) -> np.ndarray:
        """Whether each component has a sample that is not finite in each of these boxes of indices."""
        bad = ~np.isfinite(img.samples).reshape(*img.sizes, -1)
        found = np.zeros((len(lowest), bad.shape[-1]), bool)
        for *index, component in np.argwhere(bad):
            run = np.minimum(lowest[..., None] + np.arange(2 * self.kernel.support + 1), highest[..., None])
            stands_for = grids.border_index(self.border or "clamp", run, np.array(img.sizes)[:, None])
            found[:, component] |= (stands_for == np.array(index)[:, None]).any(2).all(1)
        return found[:, [column.component for column in self.columns]]

    def leeway(self, img: Image, places: Places, before: Places | None) -> Leeway:
        epsilon, support, inverse = np.finfo(self.real).eps, self.kernel.support, np.linalg.inv(img.axes)
        x = (places.world - img.origin) @ inverse.T
        doubt = 8 * epsilon * (places.terms + abs(img.origin)) @ abs(inverse).T
        lowest, highest = np.floor(x - doubt - support) + 1, np.floor(x + doubt + support)
        whole = highest - lowest >= 2 * support
        on_a_sample = whole.any(1, keepdims=True)

        # The error in the position counts by the slope, which about doubles with each derivative.
        orders = np.array([column.order for column in self.columns])
        peak = max(FILL, abs(np.nan_to_num(img.samples.astype(float), posinf=0, neginf=0)).max())
        in_index_space = 32 * epsilon + doubt.sum(1, keepdims=True) * 2.0**orders
        error = peak * in_index_space * abs(inverse).sum(0).max() ** orders
        error[:] = 0 if self.kernel.name == "nearest" else error
        error[on_a_sample & (orders > self.kernel.continuous)] = np.inf
        error[~(doubt < 0.01).all(1)] = np.inf
        if self.guarded:
            edges = np.minimum(abs(x - (support - 1)), abs(x - (np.array(img.sizes) - support)))
            error[(edges <= doubt).any(1)] = np.inf

        touched = self.touches(img, lowest, highest)
        # However small its weight, a sample counts in a value if it is the very one along each whole coordinate.
        counts = self.touches(img, np.where(whole, x.round(), lowest), np.where(whole, x.round(), highest))
        borderline = touched & on_a_sample & ~(counts & (orders == 0))
        kept = ((places.world == before.world).all(1, keepdims=True) & ~touched).ravel() if before else None
        return Leeway(error.ravel(), borderline.ravel(), kept)

    def trial(self, img: Image, places: Places, before: Places | None) -> Trial:
        with np.errstate(invalid="ignore", over="ignore"):
            leeway = None if self.indexes else self.leeway(img, places, before)
        return Trial([], {"img": img, **places.images}, leeway)

    def pair_of_trials(self, sample: str) -> list[Trial]:
        """The second has other neighbours, another sample type or some bad samples, and otherwise the same bits."""
        img = self.image(sample)
        places = self.grid_places(img) if self.on_grid else self.loose_places(img)
        first = self.trial(img, places, None)
        change = self.random.choice(["type", "samples", "samples" if self.on_grid else "places"])
        other_places = self.with_strays(img, places) if change == "places" else places
        if change == "type":
            img = replace(img, samples=img.samples.astype("float64" if sample == self.real else self.real))
        img = self.spoiled(img) if change == "samples" else img
        return [first, self.trial(img, other_places, places)]

    def case(self) -> Case:
        program = self.program()
        samples = [self.guess, self.guess, self.guess, self.random.choice(TYPES)]
        trials = [trial for sample in samples for trial in self.pair_of_trials(sample)]
        flags = (guess_flag("img", self.guess), *["--double"] * (self.real == "float64"))
        return Case(program, flags, trials, exact=self.indexes)
