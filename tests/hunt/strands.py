"""Random programs of strands, each of which ends, and has one defined result."""

from __future__ import annotations

from random import Random

from .cases import Case, Trial
from .expressions import TYPES, Field, Function, Variable
from .statements import Statements
from .tree import Node, fill, fixed, statement

KERNELS = {"tent": 0, "ctmr": 1, "bspln3": 2, "bspln5": 4, "c4hexic": 4}


class Strands(Statements):
    def __init__(self, seed: int, exact: bool) -> None:
        super().__init__(Random(seed), exact)
        self.flags = () if exact and seed % 4 else ("--double",)
        self.style = self.random.choice(["plain", "plain", "rays", "rays", "stepped", "neighbours"])
        self.is_collection = self.style != "rays" and self.chance(0.5)
        self.interacts = self.style in ("stepped", "neighbours")
        self.prints = self.chance(0.35)
        self.may_fail = self.chance(0.1)
        self.arguments = ["-l", str(self.random.randint(2, 12))] if self.chance(0.1) else []
        self.state: list[Variable] = []

    # ---- Globals ----

    def inputs(self) -> Node:
        lines: list[str | Node] = []
        for kind in ("int", "real", "bool"):
            default = str(self.literal(kind))
            name = self.declare(kind, stem="in")
            lines.append(statement(f"input {kind} {name} = {default};"))
            if self.chance(0.3):
                self.arguments += [f"-{name}", str(self.literal(kind)).strip("()")]
        return Node("", lines)

    def load(self, stem: str, dim: int) -> Node:
        """One of two files, chosen in one of the ways that staging must see through."""
        first, second = self.random.sample([f'"{stem}-a.nrrd"', f'"{stem}-b.nrrd"'], 2)
        head, test = f"image({dim})[] {stem} =", self.leaf("bool")
        way = self.random.randrange(4)
        if way == 0:
            return fixed(f"{head} load_image({first});")
        if way == 1:
            return fixed(f"{head} load_image({first} if $ else {second});", test)
        if way == 2:
            self.arguments += [f"-{stem}", second.strip('"')] * self.chance(0.5)
            return fixed(f"input {head} load_image({first});")
        self.arguments += [f"-{stem}Kind", "b"] * self.chance(0.5)
        return fixed(f'input string {stem}Kind = "a";\n{head} load_image("{stem}-" + {stem}Kind + ".nrrd");')

    def field(self, name: str, image: str, dim: int, kind: str, scale: str = "") -> Node:
        kernel = self.random.choice(list(KERNELS)[: 3 if self.chance(0.85) else 5])
        fill_value = "0.5" if kind == "real" else "[0.5, 1]"
        borders = ["%s", "%s", "clamp(%s)", "mirror(%s)", "wrap(%s)", f"border(%s, {fill_value})"]
        self.fields.append(Field(name, dim, kind, KERNELS[kernel]))
        shape = "[]" if kind == "real" else "[2]"
        definition = f"({kernel} ⊛ {self.random.choice(borders) % image}){scale}"
        return statement(f"field#{KERNELS[kernel]}({dim}){shape} {name} = {definition};")

    def images(self) -> Node:
        if self.style != "rays" and self.chance(0.4):
            return Node("")
        parts: list[str | Node] = [self.load("balls", 3), self.load("plane", 2)]
        parts += [self.field("F", "balls", 3, "real", " / 64"), self.field("G", "plane", 2, "real")]
        if self.chance(0.4):
            parts.append(self.field("H", "plane", 2, "real"))
        if self.chance(0.4):
            parts += [
                fixed('image(2)[2] swirl = load_image("swirl.nrrd");'),
                self.field("V", "swirl", 2, "vec2"),
            ]
        return Node("", parts)

    def function(self, number: int) -> Node:
        kind = self.random.choice(TYPES)
        kinds = self.random.choices(TYPES, k=self.random.randint(1, 3))
        with self.scope():
            parameters = ", ".join(f"{k} {self.declare(k, stem='a')}" for k in kinds)
            self.exits = [lambda: statement("return $;", self.storable(kind, 2))]
            first = self.storable(kind, 1)
            result = self.declare(kind, assignable=True)
            body = self.statements(self.random.choice([1, 2, 6]), 2)
        self.exits = []
        self.functions.append(Function(f"f{number}", kind, kinds))
        head = f"function {kind} f{number} ({parameters}) {{\n{kind} {result} = $;"
        return statement(f"{head}\n$return {result};\n}}", first, body)

    def constant(self) -> Node:
        kind = self.random.choice(TYPES)
        value = self.storable(kind, 2)
        return statement("$ $ = $;", kind, self.declare(kind, stem="g"), value)

    def global_block(self, name: str, variables: list[Variable]) -> Node:
        for v in variables:
            v.assignable = True
        self.extras = [self.strand_reduction] * 3 if name != "initialize" else []
        with self.scope():
            body = self.statements(self.random.randint(1, 3), 2)
        self.extras = []
        for v in variables:
            v.assignable = False
        return statement(name + " {\n$}", body)

    def strand_reduction(self) -> Node:
        """No reduction over strands may stand in a loop."""
        kind = self.random.choice(["int", "real"])
        total = self.target(kind)
        if not total or self.loop_depth:
            return self.assignment()
        with self.scope():
            self.variables += [Variable(f"s.{v.name}", v.kind) for v in self.state]
            element = self.storable(kind, 2)
        operation = self.random.choice(["sum"] if kind == "int" else ["sum", "max", "min"])
        strands = self.random.choice(["all", "active", "stable"])
        template = f"{operation} {{ $ | s in S.{strands} }}"
        term = fill(kind, f"({template} % 997)" if kind == "int" else f"clamp(-4.0, 4.0, {template})", element)
        return self.accumulation(total, term)

    # ---- The strand ----

    def state_variable(self, kind: str, output: bool) -> Node:
        value = self.storable(kind, 2)
        name = self.declare(kind, assignable=output or self.chance(0.8), stem="s")
        self.state.append(self.variables[-1])
        return fill("" if output else "statement", "$$ $ = $;\n", "output " * output, kind, name, value)

    def neighbours(self) -> Node:
        """Their order is unspecified, so they are only summed, and only as ints if every bit counts."""
        kind = "int" if self.exact else self.random.choice(["int", "real"])
        with self.scope():
            self.variables += [Variable(f"n.{v.name}", v.kind) for v in self.state] * 2
            self.variables.append(Variable("n.pos", "vec2"))
            functions, may_fail, self.functions, self.may_fail = self.functions, self.may_fail, [], False
            term, test = self.storable(kind, 2), self.expression("bool", 1)
            self.functions, self.may_fail = functions, may_fail
        centre = self.random.choice(["", f"pos + [{self.odd()}, 0], "])
        mean = fill(kind, "total % 997" if kind == "int" else "total / (count + 1)")
        head = f"{kind} total = 0;\nint count = 0;\nforeach (S n in sphere({centre}{self.odd(0.5, 3)})) {{"
        loop = f"{head}\nif ($) {{\ntotal += $;\ncount += 1;\n}}\n}}"
        return statement(f"{{\n{loop}\n$}}", test, term, self.accumulation(self.target(kind) or "", mean))

    def spawn(self) -> Node:
        template = "if (generation == 0 && age == 1 && $) {\nnew S($, 1);\n}"
        return statement(template, self.expression("bool", 1), self.storable("int", 1))

    def counts(self) -> Node:
        count = self.random.choice(["numActive()", "numStable()", "numStrands()"])
        return self.accumulation(self.target("int") or "", fill("int", count))

    def dead_calls(self) -> Node:
        """Enough to use up the budget for inlining, so that passes must work through later calls."""
        if not self.functions or self.chance(0.5):
            return Node("")
        f = self.random.choice(self.functions)
        call = f"{f.name}({', '.join(str(self.leaf(kind)) for kind in f.parameters)})"
        return statement("if (false) {\n$\n}", " ".join(f"{f.kind} dead{n} = {call};" for n in range(30)))

    def method_body(self, count: int, exits: list[str]) -> Node:
        self.exits = [lambda: statement(self.random.choice(exits) + ";")] if exits else []
        with self.scope():
            return self.statements(count, 3)

    def update(self) -> Node:
        """The test of `age` comes first, so no exit can pass it by."""
        self.extras = [self.counts] * self.interacts + [self.neighbours] * 3 * (self.style == "neighbours")
        self.extras += [self.spawn] * (self.interacts and self.is_collection)
        exits = ["stabilize", "continue"] + ["die"] * self.is_collection
        body = self.method_body(self.random.randint(2, 6), exits)
        if self.style == "neighbours":
            body.parts.insert(0, self.neighbours())
            body.parts.append(statement("pos = 0.8 * pos + 0.2 * $;", self.storable("vec2", 1)))
        self.extras = []
        head = "update {\nage += 1;\nif (age > 2 + abs(id) % 3) {\nstabilize;\n}"
        return fixed(head + "\n$$}", self.dead_calls(), body)

    def ray(self) -> tuple[Node, Node]:
        """The state and the `update` of a strand that marches across an image."""
        field = self.random.choice(self.fields[:2])
        waves = [self.wave(f"id * {k + 1}.0") for k in range(field.dim)]
        axes = [f"{self.odd(-0.3, 0.3)} + {self.odd(0.2, 0.5)} * {wave}" for wave in waves]
        axes[0] = self.odd(0.8, 1)
        eye = ["-6.1", self.odd(), self.odd()][: field.dim]
        state = fixed(f"vec{field.dim} dir = [{', '.join(axes)}];\nreal t = {self.odd(0, 1)};")
        self.exits = [lambda: statement("stabilize;")]
        at = fill(f"vec{field.dim}", f"[{', '.join(eye)}] + t * dir")
        sampling = self.sampling(2, field, at)
        more = self.method_body(self.random.choice([0, 0, 1]), ["stabilize"])
        stop = fill(
            "",
            "t > $$",
            self.odd(9, 13),
            fill("", " || $ > 1.7123", self.target("real")) if self.chance(0.5) else "",
        )
        step = self.random.choice(["0.25", "0.5", "0.3"])
        return state, fixed(f"update {{\n$$t += {step};\nif ($) {{\nstabilize;\n}}\n}}", sampling, more, stop)

    def strand(self) -> Node:
        with self.scope():
            self.variables += [Variable("id", "int")] * 3 + [Variable("place", "vec2")]
            across, down = f"id * {self.odd(1, 2)}", f"id * {self.odd(2, 3)}"
            parts: list[str | Node] = [
                fixed("strand S (int id, int generation) {\nint age = 0;"),
                fixed(f"vec2 place = 3.5 * [{self.wave(across)}, {self.wave(down, 'cos')}];"),
                fixed("vec2 pos = place;") if self.style == "neighbours" else "",
            ]
            outputs = ["real", "int"] + self.random.sample(TYPES, 2)
            parts += [self.state_variable(kind, True) for kind in outputs]
            parts += [self.state_variable(self.random.choice(TYPES), False) for _ in range(3)]
            self.variables.append(Variable("age", "int"))
            if self.style == "rays":
                parts += self.ray()
            else:
                parts.append(self.update())
            if self.chance(0.25):
                parts.append(statement("start {\n$}", self.method_body(2, ["stabilize", "continue"])))
            if self.chance(0.4):
                parts.append(statement("stabilize {\n$}", self.method_body(2, ["continue"])))
            self.exits = []
        return Node("", [*parts, "}\n"])

    def case(self) -> Case:
        parts: list[str | Node] = ["#version 2.0\n", self.inputs(), self.images()]
        first_global = len(self.variables)
        parts += [self.constant() for _ in range(self.random.randint(0, 3))]
        for kind in ("int", "real") * self.interacts:
            value = self.literal(kind)
            parts.append(statement("$ $ = $;", kind, self.declare(kind, stem="g"), value))
        own_globals = self.variables[first_global:]
        parts += [self.function(number) for number in range(self.random.randint(0, 3))]
        if self.chance(0.25):
            parts.append(self.global_block("initialize", own_globals))
        parts.append(self.strand())
        if self.interacts and self.chance(0.3):
            parts.append(self.global_block("start", own_globals))
        if self.interacts:
            parts.append(self.global_block("update", own_globals))
        last = self.random.choice([0, 4, 16, 20, 36, 36, 299 if self.style == "plain" else 50])
        create = "create_collection" if self.is_collection else "create_array"
        parts.append(fixed(create + " { S(i, 0) | i in 0..$ }", fill("int", str(last), bound=last)))
        return Case(Node("", parts), self.flags, [Trial(self.arguments)], self.exact, bool(self.fields))
