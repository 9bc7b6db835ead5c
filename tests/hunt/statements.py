"""Random statements: nested branches and loops, early exits, and the shapes that passes look for."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

from .expressions import TYPES, Expressions, Field
from .tree import Node, fill, statement


class Statements(Expressions):
    def __init__(self, random: Random, exact: bool) -> None:
        super().__init__(random, exact)
        self.exits: list[Callable[[], Node]] = []  # the ways to leave the body being generated
        self.extras: list[Callable[[], Node]] = []  # other statements that only it allows
        self.prints = False
        self.loop_depth = 0

    def statements(self, count: int, depth: int) -> Node:
        return Node("statement", [self.statement(depth) for _ in range(count)])

    def block(self, depth: int, may_exit: bool = True) -> Node:
        with self.scope():
            body = self.statements(self.random.randint(1, 3), depth - 1)
            if may_exit and self.exits and self.chance(0.2):
                body.parts.append(self.random.choice(self.exits)())
        return body

    def statement(self, depth: int) -> Node:
        nests, loops = depth > 0, depth > 0 and self.loop_depth < 2
        return self.choose(
            (3, self.declaration),
            (7, self.assignment),
            (1, self.swap),
            (0.7 * self.prints, self.printing),
            (4 * nests, lambda: self.branch(depth)),
            (1 * nests, lambda: self.twin_branches(depth)),
            (2 * loops, lambda: self.loop(depth)),
            (1 * loops, lambda: self.counters(depth)),
            (1 * nests, lambda: self.early_work(depth)),
            (3, lambda: self.record(self.storable(self.random.choice(["int", "real"])))),
            (1.5 * (nests and bool(self.fields)), lambda: self.sampling(depth)),
            (0.7 * bool(self.fields), self.probes_in_both_arms),
            (1.5 * bool(self.extras), lambda: self.random.choice(self.extras)()),
        )

    def declaration(self) -> Node:
        kind = self.random.choice(TYPES)
        value = self.storable(kind)
        return statement("$ $ = $;", kind, self.declare(kind, assignable=True), value)

    def target(self, kind: str) -> str | None:
        names = [v.name for v in self.variables if v.assignable and v.kind == kind]
        return self.random.choice(names) if names else None

    def assignment(self) -> Node:
        targets = [v for v in self.variables if v.assignable]
        if not targets:
            return self.declaration()
        v = self.random.choice(targets)
        if v.kind not in ("bool", "int", "real", "vec2") and self.chance(0.4):
            element = "int" if v.kind.startswith("int") else "real"
            index = self.index(f"length({v.name})" if v.kind.endswith("[]") else "3", 1)
            return statement("$[$] = $;", v.name, index, self.storable(element))
        if v.kind in ("int", "real") and self.chance(0.5):
            return self.accumulation(v.name, self.storable(v.kind))
        return statement("$ = $;", v.name, self.storable(v.kind))

    def accumulation(self, name: str, term: Node) -> Node:
        """An assignment that keeps something of the old value, so that no fault is overwritten."""
        template = "$ = (3 * $ + $) % 997;" if term.kind == "int" else "$ = 0.75 * $ + 0.25 * $;"
        return statement(template, name, name, term)

    def swap(self) -> Node:
        kind = self.random.choice(TYPES)
        x, y = self.target(kind), self.target(kind)
        if not x:
            return self.assignment()
        return statement(f"{{\n{kind} spare = {x};\n{x} = {y};\n{y} = spare;\n}}")

    def printing(self) -> Node:
        return statement('print($, " ", $, "\\n");', *(self.storable(self.random.choice(TYPES), 1) for _ in "ab"))

    def branch(self, depth: int, test: Node | None = None) -> Node:
        test = test or self.expression("bool", 2)
        if self.chance(0.5):
            return statement("if ($) {\n$}", test, self.block(depth))
        return statement("if ($) {\n$} else {\n$}", test, self.block(depth), self.block(depth, False))

    def twin_branches(self, depth: int) -> Node:
        """Two branches on one test, which can be joined."""
        with self.scope():
            test = self.expression("bool", 2)
            name = self.declare("bool")
            first = self.branch(depth, fill("bool", name))
            second = self.branch(depth, fill("bool", self.random.choice([name, f"!{name}"])))
        return statement("{\nbool $ = $;\n$$}", name, test, first, second)

    def loop_body(self, depth: int) -> Node:
        self.loop_depth += 1
        body = self.block(depth, may_exit=self.chance(0.2))
        self.loop_depth -= 1
        return body

    def loop(self, depth: int) -> Node:
        element = self.random.choice(["int", "real"])
        s = self.leaf(f"{element}[]")
        with self.scope():
            if self.chance(0.3):
                return statement("foreach ($ $ in $) {\n$}", element, self.declare(element), s, self.loop_body(depth))
            if self.chance(0.6) or not str(s)[0].isalpha():
                ends = fill("", "$ % 2 .. $ % 4", self.storable("int", 1), self.storable("int", 1))
                return statement("foreach (int $ in $) {\n$}", self.declare("int"), ends, self.loop_body(depth))
            copy, i = self.declare(s.kind), self.declare("int")
            indices = [i, f"length({copy}) - 1 - {i}", f"({i} + 1) % length({copy})", f"{i} / 2"]
            index = self.random.choice(indices + [f"{i} + 1", f"{i} - 1"] * self.may_fail)
            head = f"foreach (int {i} in 0..length({copy}) - 1) {{\n"
            head += f"{element} {self.declare(element)} = {copy}[{index}];"
            return statement(f"{{\n{s.kind} {copy} = $;\n{head}\n$}}\n}}", s, self.loop_body(depth))

    def counters(self, depth: int) -> Node:
        """Variables that go round a loop in step, or nearly so."""
        with self.scope():
            starts = [str(self.leaf("int")) for _ in range(2)]
            x, y, z = names = [self.declare("int") for _ in range(3)]
            head = "".join(f"int {name} = {self.random.choice(starts)};\n" for name in names)
            head += "foreach (int turn in 0..$ % 5) {"
            sources = self.random.sample(["turn", x, y, z, f"({x} + 1) % 9"], 2)
            head += "".join(
                f"\nint new_{name} = {self.random.choice([*sources, f'({name} + 1) % 9'])};" for name in names
            )
            tail = "".join(f"{name} = new_{name};\n" for name in names)
            uses = [self.record(fill("int", f"{x} + 2 * {y} - 5 * {z}")) for _ in range(2)]
            holes = [self.leaf("int"), uses[0], self.loop_body(depth), uses[1]]
            return statement(f"{{\n{head}\n$${tail}}}\n$}}", *holes)

    def record(self, value: Node) -> Node:
        """Mix the value into the oldest variable of its type, which in a strand is an output."""
        names = [v.name for v in self.variables if v.assignable and v.kind == value.kind]
        return self.accumulation(names[0], value) if names else Node("")

    def early_work(self, depth: int) -> Node:
        """Something that is computed, perhaps with effects, before the one branch that uses it."""
        kind = self.random.choice(["int", "real"])
        first, test = self.storable(kind), self.expression("bool", 1)
        guard, effect = self.expression("bool", 1), self.printing() if self.prints else ""
        with self.scope():
            name = self.declare(kind)
            step = self.accumulation(name, self.storable(kind))
        with self.scope():
            opening = self.random.choice(["if ($) {", "foreach (int turn in 0..(2 if $ else -1)) {"])
            use = self.record(fill(kind, name))
            template = f"{{\n{kind} {name} = $;\n{opening}\n$$}}\n$if ($) {{\n$}}\n}}"
            between = self.statement(depth - 1)
            return statement(template, first, guard, effect, step, between, test, use)

    def threshold(self, value: str, field: Field, position: str) -> Node:
        """A test that block bounds may be able to settle."""
        level, width = self.odd(0.1, 1.8), self.odd(0.1, 0.6)
        tests = [f"{value} > {level}"] * 3 + [f"{value} < {level}", f"abs({value} - {level}) < {width}"]
        tests += [f"{value} * {value} > {level}", f"min(1, ({value} - {level}) / {width}) > 0"]
        tests += [f"{value} > {level} && $", f"{value} > {level} || $"]
        if field.continuity:
            tests += [f"1 - abs({value} - {level}) / ({width} * min(| ∇{field.name}({position}) | + 0.01, 2)) > 0"]
        test = self.random.choice(tests)
        return fill("bool", test, *(self.expression("bool", 1) for _ in range(test.count("$"))))

    def sampling(self, depth: int, field: Field | None = None, at: Node | None = None) -> Node:
        """A probe, most often under `inside`, whose value decides whether there is more to do."""
        field = field or self.random.choice([f for f in self.fields if f.kind == "real"])
        at = at or self.storable(f"vec{field.dim}", 2)
        with self.scope():
            p = self.declare(at.kind, stem="p")
            other = self.random.choice([f for f in self.fields if f.dim == field.dim])
            guards = [f"inside({p}, {field.name})"] * 3 + [f"inside({p}, {other.name})", "true"]
            guards += [f"!(!inside({p}, {field.name}) || $)", f"$ && inside({p}, {field.name})"]
            guards += [f"$ || inside({p}, {field.name})"]
            guard = self.random.choice(guards)
            test = fill("bool", guard, *(self.expression("bool", 1) for _ in range(guard.count("$"))))
            value = self.declare("real")
            early = self.probe(self.random.choice([field, other]), 0, p)
            extra = self.declare("real")
            use = self.record(fill("real", f"({value} - {extra}) / 2"))
            body = statement("if ($) {\n$$}", self.threshold(value, field, p), use, self.block(depth))
            inner = f"real {value} = {field.name}({p});\nreal {extra} = $;\n$"
            return statement(f"{{\n{at.kind} {p} = $;\nif ($) {{\n{inner}}}\n}}", at, test, early, body)

    def probes_in_both_arms(self) -> Node:
        field = self.random.choice(self.fields)
        arms = [self.record(self.probe(field, 1)) for _ in range(2)]
        return statement("if ($) {\n$} else {\n$}", self.expression("bool", 1), *arms)
