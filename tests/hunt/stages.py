"""Random programs of version 2.1: stages, image variables, `while` and `break`, modules and `grad`.

They are short, since each stage costs the C compiler as much as a strand does. An exact one has no probe, filter or
real sum over an image, and is in floats more often than not.
"""

from __future__ import annotations

from collections.abc import Callable
from random import Random

import numpy as np

from tests import grids

from .cases import Case, Trial
from .expressions import Function, Variable
from .images import Image, guess_flag, random_frame, random_sizes
from .statements import Statements
from .tree import Node, fill, fixed, statement

VARIABLES = ["u", "v"]
STEPS = 2  # the value of the input `steps`


class Stages(Statements):
    def __init__(self, seed: int) -> None:
        super().__init__(Random(seed), exact=seed % 3 == 0)
        self.pick = self.random.choice
        self.dim = self.pick([1, 2, 2, 3])
        self.indices = "ijk"[: self.dim]
        self.at = ", ".join(self.indices)
        self.kind = f"image({self.dim})[]"
        self.may_fail = self.chance(0.08)
        self.probes_left = 0 if self.exact else self.pick([0, 1, 2, 2])
        self.pictures = ["a", "b", *VARIABLES, *VARIABLES]
        self.definitions: list[str | Node] = []  # the functions that the program turns out to need

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def define(self, template: str, *holes: object) -> None:
        self.definitions.append(statement(template, *holes))

    # ---- Reads ----

    def bordered(self, image: str = "") -> str:
        forms = ["{}", "clamp({})", "mirror({})", "wrap({})", "border({}, 2)", "border({}, s)"]
        return self.pick(forms).format(image or self.pick(self.pictures))

    def stride(self, own: str) -> str:
        n = self.random.randint(-3, 3)
        near = [own, own, own, f"{own} + {n}", f"{own} + {n}", f"{own} + {7 * n}", f"{own} + in1"]
        return self.pick([*near, f"{n}*{own} + 1", f"steps - {own}", self.pick(self.indices), f"{own}/2"])

    def voxel(self) -> str:
        return f"{self.bordered()}[{self.at if self.chance(0.4) else ', '.join(map(self.stride, self.indices))}]"

    def stencil(self) -> str:
        shifted = ", ".join(self.pick([i, f"{i} + d - 1", f"{i} - d"]) for i in self.indices)
        reduction = self.pick(["mean", "max", "min", "median"])
        return f"{reduction} {{ {self.bordered()}[{shifted}] | d in 0..{self.pick(['2', '2', 'steps'])} }}"

    def image_probe(self, grid: str) -> str:
        self.probes_left -= 1
        place = f"position({self.pick([grid, grid, *self.pictures])}, {', '.join(map(self.stride, self.indices))})"
        place = self.pick([place, place, f"position({grid}, {self.at})", f"{place} + 0.25*origin(b)", f"0.9*{place}"])
        field = f"({self.pick(['ctmr', 'bspln3', 'bspln3', 'bspln5'][: 6 - self.dim])} ⊛ {self.bordered()})"
        return self.pick([f"{field}({place})", f"|∇{field}({place})|/4", f"(tent ⊛ {self.bordered()})({place})"])

    def read(self, grid: str) -> str:
        if self.probes_left and self.chance(0.5):
            return self.image_probe(grid)
        return self.stencil() if self.chance(0.15) else self.voxel()

    # ---- Comprehensions ----

    def over(self, grid: str, make: Callable[[], Node], tested: bool = False) -> Node:
        """Its element is made with the indices and some reads as variables. A test always keeps the first sample."""
        with self.scope():
            self.variables += [Variable(index, "int") for index in self.indices] * 2
            self.variables += [Variable(f"({self.read(grid)})", "real") for _ in range(self.pick([1, 1, 2]))]
            element = make()
            test = fill("", ", i == 0 || $", self.expression("bool", 1)) if tested else ""
        return fill("", f"{{ $ | ({self.at}) in {grid}$ }}", element, test)

    def value(self) -> Node:
        """It depends on the last read, however the rest turns out."""
        read = fill("real", self.variables[-1].name)
        called = self.chance(0.3)
        rest = self.call(self.pick(self.functions), 1) if called else self.storable("real", self.pick([0, 1, 2]))
        return fill("real", "(($ + $)/2)", read, rest)

    def pair(self) -> Node:
        return fill("vec2", "[$, $]", self.value(), self.leaf("real"))

    def values(self, tested: bool = False) -> Node:
        return self.over(self.pick(self.pictures), self.value, tested)

    def new_grid(self) -> str:
        """Steps of some samples of another's, which may be turned round."""
        other, step = self.pick(self.pictures), self.pick(["2", "(-1)", "3", "0.5", "1"])
        sizes = [self.pick([f"(size({other})[{axis}] + 1)/2", "1", "5", "steps + 7"]) for axis in range(self.dim)]
        return f"grid({{{', '.join(sizes)}}}, position({other}, {', '.join('1' * self.dim)}), {step}*axes({other}))"

    # ---- Statements of the global `initialize` ----

    def assign(self, template: str, *holes: object) -> Node:
        return statement(f"{self.pick(VARIABLES)} = {template};", *holes)

    def tally(self, term: Node) -> Node:
        return self.accumulation("s", fill("real", "clamp(-4.0, 4.0, $)", term))

    def resampling(self) -> Node:
        name = self.name("g")
        made = self.assign("sample $", self.over(name, self.value))
        return statement(f"{{\n{self.kind} {name} = {self.new_grid()};\n$}}", made)

    def filtering(self) -> Node:
        """The last three are the library's."""
        forms = ["blur({}, 1.3)", "blur({}, 0.4)", "prefilter({}, bspln3)"] * 2
        forms += ["halve({})", "dilate({})", "median_filter({})"] * (self.dim == 2)
        return self.assign(self.pick(forms).format(self.bordered()))

    def by_position(self) -> Node:
        field = f"({self.pick(['tent', 'ctmr', 'bspln3'])} ⊛ {self.bordered()})"
        grid = self.pick([self.pick(self.pictures), self.new_grid()])
        if self.chance(0.5):
            return self.assign(f"sample({field}, {grid})")
        return self.tally(fill("real", f"mean {{ {field}(p)*cos(|p|) | p in {grid} }}"))

    def chain(self) -> Node:
        """An image, of scalars or of vectors, that only the next stage reads."""
        name, grid, is_vector = self.name("c"), self.pick(self.pictures), self.chance(0.4)
        first = self.over(grid, self.pair if is_vector else self.value)
        own = f"{name}[{self.at}]" + " • [0.75, 0.25]" * is_vector
        second = self.assign("sample $", self.over(name, lambda: fill("", f"({own} + $)/2", self.value())))
        return statement(f"{{\nimage({self.dim})[{'2' * is_vector}] {name} = sample $;\n$}}", first, second)

    def measure(self) -> Node:
        """Zero is added, since the greatest of 0 and -0 depends on their order."""
        tested, grid = self.chance(0.5), self.pick(self.pictures)
        if self.chance(0.3):
            count = self.over(grid, lambda: self.storable("int", 2), tested)
            return self.accumulation("n", fill("int", f"{self.pick(['sum', 'max', 'min'])} $", count))
        if self.chance(0.15):
            holds = self.over(grid, lambda: self.expression("bool", 2), tested)
            return self.accumulation("n", fill("int", f"(1 if {self.pick(['all', 'exists'])} $ else 0)", holds))
        name = self.pick(["max", "min"] + ["mean", "mean", "sum"] * (not self.exact))
        return self.tally(fill("real", f"({name} $/{100 if name == 'sum' else 1} + 0)", self.values(tested)))

    def histogram(self) -> Node:
        grid, which = self.pick(self.pictures), self.random.randrange(4)
        bins = self.over(grid, lambda: fill("", f"int(2*$ + {self.odd(1, 2)})", self.value()))
        if self.exact or self.chance(0.5):
            return self.accumulation("n", fill("int", f"histogram(4, $)[{which}]", bins))
        return self.tally(fill("real", f"histogram(4, $, $)[{which}]/100", bins, self.over(grid, self.value)))

    def listing(self) -> Node:
        name = self.name("list")
        use = self.tally(fill("real", f"{name}[length({name})/2]"))
        return statement(f"{{\nreal[] {name} = $;\nn += length({name});\n$n %= 997;\n}}", self.values(tested=True), use)

    def image_function(self) -> Node:
        name = self.name("made")
        with self.scope():
            pictures, self.pictures = self.pictures, ["given", "given", "a"]
            self.define(f"function {self.kind} {name}({self.kind} given, real s) = sample $;", self.values())
            self.pictures = pictures
        return self.assign(f"{name}({self.bordered()}, s)")

    def derivative(self) -> Node:
        """Its plain spelling is a difference, so the function is smooth and nothing else uses the result."""
        name, second = self.name("cost"), self.chance(0.25)
        shift = ["x[0]", "x", "[x[0], x[1], x[0]*x[1]]"][self.dim - 1]
        field = f"({self.pick(['bspln3', 'bspln5'][: 4 - self.dim])} ⊛ {self.bordered()})"
        terms = [f"sin(x[0]*{self.voxel()} + x[1])", f"(x • x)*{self.voxel()}", f"swing(x[1], {self.pick('i1')})*x[0]"]
        terms += [f"(x[0]^3 if i % 2 == 0 else cos(x[1]*{self.voxel()}))", "evals([[x[0], x[1]], [x[1], 5 + i]])[1]"]
        terms += [f"{field}(position(b, {self.at}) + {shift})"] * 3 * (not second)
        element = fill("real", "$ + $", *(fill("real", term) for term in self.random.sample(terms, 2)))
        stage = f"{self.pick(['mean', 'mean', '0.01*sum', 'max', 'min'])} {{ $ | ({self.at}) in b }}"
        if "swing" in str(element) and not any("real swing" in str(part) for part in self.definitions):
            test = fill("", "turns % 3 == n")
            loop = self.while_loop(fixed("x = 0.5*x + sin(x);"), test, fixed("x *= 0.9;"), "turns")
            self.define("function real swing(real from, int n) {\nreal x = from;\n$return x;\n}", loop)
        self.define(f"function real {name}(vec2 x, {self.kind} u, {self.kind} v, real s) = {stage};", element)
        x, rest = f"[in2/4 + {self.odd()}, {self.odd()}]", "u, v, s"
        inner = f"grad({name})({{}}, {rest})[0]" if second else f"{name}({{}}, {rest})"
        steps = [f"{inner.format(f'{x} + {h}')} - {inner.format(f'{x} - {h}')}" for h in ("[1e-6, 0]", "[0, 1e-6]")]
        exactly = f"grad(grad({name}))({x}, {rest})[0, :]" if second else f"grad({name})({x}, {rest})"
        return statement(f"slope += ⟦{exactly}‖[{', '.join(steps)}]/2e-6⟧/100;")

    def work(self) -> Node:
        return self.choose(
            (5, lambda: self.assign("sample $", self.values())),
            (2, lambda: self.assign(self.bordered())),
            (1.5, self.resampling),
            (1.5 * (not self.exact), self.filtering),
            (1 * (not self.exact), self.by_position),
            (1.5, self.chain),
            (3, self.measure),
            (1, self.histogram),
            (0.7, self.listing),
            (1, self.image_function),
            (2.5 * (not self.exact), self.derivative),
        )

    def light_work(self) -> Node:
        """Statements with no stage, which change what the variables hold and which border they have."""
        swap = statement(f"{{\n{self.kind} spare = u;\nu = v;\nv = spare;\n}}")
        return self.pick([swap, self.assign(self.bordered()), self.assign(self.bordered()), Node("")])

    def image_control(self) -> Node:
        body, other = Node("statement", self.random.sample([self.work(), self.light_work()], 2)), self.light_work()
        test, turns = self.expression("bool", 1), self.name("turns")
        unrolled = "$" * STEPS
        return self.choose(
            (1, lambda: statement("if ($) {\n$} else {\n$}", test, body, other)),
            (2, lambda: statement(f"⟦foreach (int {turns} in 1..steps) {{\n$}}‖{unrolled}⟧", *[body] * (1 + STEPS))),
            (2, lambda: self.while_loop(body, fill("", f"{turns} > 1 && $", test), other, turns)),
        )

    # ---- Statements of functions and strands ----

    def while_loop(self, before: Node, test: Node, after: Node, turns: str, limit: object = 3) -> Node:
        """Its plain spelling has a flag in place of `break`."""
        done = f"{turns}_done"
        head = self.pick([f"while ({turns} < {turns}_most)", f"foreach (int {turns}_each in 1..{turns}_most)"])
        template = f"{{\nint {turns} = 0;\nint {turns}_most = $;\n⟦‖bool {done} = false;⟧\n"
        template += f"⟦{head} {{‖foreach (int {turns}_each in 1..{turns}_most) {{\nif (!{done}) {{⟧\n{turns} += 1;\n$"
        template += f"if ($) {{\n⟦break;‖{done} = true;⟧\n}}\n⟦‖if (!{done}) {{⟧\n$⟦‖}}\n}}⟧\n}}\n}}"
        return statement(template, limit, before, test, after)

    def statement(self, depth: int) -> Node:
        return self.choose(
            (3, lambda: self.record(self.storable(self.pick(["int", "real"]), 2))),
            (1 * (depth > 0), lambda: self.branch(depth)),
            (3 * (depth > 0), lambda: self.loop(depth)),
        )

    def loop(self, depth: int) -> Node:
        limit = self.pick([2, 3, fill("", "abs($) % 5", self.storable("int", 1))])  # a constant one may be unrolled
        with self.scope():
            turns = self.declare("int", stem="turns")
            before, test = self.statement(depth - 1), self.expression("bool", 1)
            return self.while_loop(before, test, self.block(1), turns, limit)

    def function(self) -> Node:
        name = self.name("f")
        with self.scope():
            x, n = self.declare("real", stem="x"), self.declare("int", stem="n")
            result = self.declare("real", assignable=True)
            self.exits = [lambda: statement("return $;", self.storable("real", 1))]
            body = Node("statement", [self.loop(self.pick([1, 1, 2])), self.statement(0)])
        self.exits = []
        self.functions += [Function(name, "real", ["real", "int"])] * 3
        head = f"function real {name}(real {x}, int {n}) {{\nreal {result} = {x};"
        return statement(f"{head}\n$return {result};\n}}", body)

    def module(self) -> Node:
        """It has the inputs, an overloaded function, and a `gain` that the program's own hides."""
        inputs = [f"input {kind} {self.declare(kind, stem='in')} = {self.literal(kind)};\n" for kind in ("int", "real")]
        lines = [
            f"input int steps = {STEPS};\n",
            f"real ⟦gain‖inner_gain⟧ = {self.odd()} + in2/8;\n",
            "function real damp(real x) = x*⟦gain‖inner_gain⟧/2;\n",
            "function real ⟦damp‖damp_int⟧(int n) = n % 4;\n",
        ]
        self.functions += [Function("damp", "real", ["real"]), Function("⟦damp‖damp_int⟧", "real", ["int"])]
        return Node("", [*inputs, *lines, self.function() if self.chance(0.5) else ""])

    def strand(self) -> Node:
        """Some have an update so cheap that several packets run abreast, and lives of very unequal lengths."""
        is_cheap, is_collection = self.chance(0.5), self.chance(0.3)
        with self.scope():
            self.variables += [Variable("i", "int")] * 3
            self.variables += [Variable("y", "real", assignable=True), Variable("z", "int", assignable=True)]
            place = ", ".join(["i", "age", "i/3"][: self.dim])
            read = f"v[{place}]" if self.exact else f"(tent ⊛ {self.bordered('v')})(0.9*position(u, {place}))"
            self.exits = [lambda: statement(self.pick(["stabilize;", "continue;"] + ["die;"] * is_collection))]
            first = self.branch(1) if is_cheap else self.loop(self.pick([1, 2]))
            body = Node("statement", [first, self.statement(0)])
        life, last = self.pick(["2", "i % 3", "i % 37", "(30 if i % 50 == 7 else 1)"]), self.pick([20, 130, 300])
        head = "strand S(int i) {\noutput real y = 0;\noutput int z = i;\nint age = 0;\nupdate {\nage += 1;"
        turn = f"if (age > {life}) {{\nstabilize;\n}}\ny = (y + {'s' if is_cheap else read})/2;"
        create = f"create_{'collection' if is_collection else 'array'} {{ S(i) | i in 0..{last} }}"
        return fixed(f"{head}\n{turn}\n$}}\n}}\n{create}", body)

    # ---- The whole ----

    def image(self, sample: str, frame: tuple[np.ndarray, np.ndarray]) -> Image:
        noise = grids.noise(random_sizes(self.random, self.dim, 600), "float64", self.random.getrandbits(32)) / 25
        return Image((abs(noise) if sample.startswith("u") else noise).astype(sample), *frame)

    def trial(self, sample: str) -> Trial:
        frame = random_frame(self.random, self.dim, 3)
        other = frame if self.chance(0.6) else random_frame(self.random, self.dim, 3)
        arguments = ["-in1", str(self.random.randint(-2, 3)), "-in2", f"{self.random.uniform(-2, 2):.7f}"]
        return Trial(arguments, {"a": self.image(sample, frame), "b": self.image(self.pick(grids.TYPES), other)})

    def case(self) -> Case:
        module, has_strand = self.module(), self.chance(0.3)
        head = fixed("#version 2.1\nimport filters;\n⟦import parts;‖$⟧", module)
        own = f"input {self.kind} a;\ninput {self.kind} b;\nreal gain = {self.odd()};\n"
        self.variables.append(Variable("gain", "real"))
        count = self.pick([1, 2] if has_strand else [2, 3, 3, 4])
        body = Node("statement", [self.pick([self.work, self.image_control])() for _ in range(count)])
        outputs = "output real s = 1;\noutput int n = 0;\noutput vec2 slope = [0, 0];\n"
        outputs += f"output {self.kind} u = a;\n{self.pick(['output '] * 2 + [''] * has_strand)}{self.kind} v = b;\n"
        beyond = f"{self.pick(VARIABLES)}[{', '.join(['-1'] * self.dim)}]"  # shows the border that it has by then
        initialize = fixed("initialize {\n$$}", body, self.accumulation("s", fill("real", beyond)))
        program = Node("", [head, own, *self.definitions, outputs, initialize, self.strand() if has_strand else ""])
        guess = self.pick(grids.TYPES)
        flags = (guess_flag("a", guess), *["--double"] * (not self.exact or self.chance(0.25)))
        trials = [self.trial(sample) for sample in (guess, guess, self.pick(grids.TYPES))]
        return Case(program, flags, trials, self.exact, module=module)
