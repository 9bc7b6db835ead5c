"""Random expressions that have one defined value.

Every number carries a bound, so no int overflows and no real grows large. Every threshold has a long
random constant in it, so rounding does not decide a test, and no function is used where it is steep.
An exact program uses only what IEEE 754 gives one result, so it has no need of that care, and its
constants invite ties.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

from .tree import Node, fill

# What a variable of each type may hold.
BOUNDS = {"bool": 0, "int": 1000, "real": 4, "vec2": 4, "vec3": 4}
BOUNDS |= {"int[3]": 1000, "real[3]": 4, "int[]": 1000, "real[]": 4}
TYPES = ["int", "int", "real", "real", "real", "bool", "vec2", "vec3", "int[3]", "real[3]", "int[]", "real[]"]
LARGEST_REAL = 40


@dataclass
class Variable:
    name: str
    kind: str
    assignable: bool = False


@dataclass
class Function:
    name: str
    kind: str
    parameters: list[str]


@dataclass
class Field:
    name: str
    dim: int
    kind: str  # of its values
    continuity: int


class Expressions:
    def __init__(self, random: Random, exact: bool) -> None:
        self.random, self.exact = random, exact
        self.variables: list[Variable] = []
        self.functions: list[Function] = []
        self.fields: list[Field] = []
        self.recent: list[Node] = []  # to repeat, so that there are expressions to merge
        self.may_fail = False
        self.names = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def choose(self, *choices: tuple[float, Callable[[], Node]]) -> Node:
        """Make one of the choices, each of which comes with its weight."""
        return self.random.choices([make for _, make in choices], [weight for weight, _ in choices])[0]()

    def declare(self, kind: str, assignable: bool = False, stem: str = "v") -> str:
        self.names += 1
        self.variables.append(Variable(f"{stem}{self.names}", kind, assignable))
        return self.variables[-1].name

    @contextmanager
    def scope(self) -> Iterator[None]:
        variables, recent = len(self.variables), len(self.recent)
        yield
        del self.variables[variables:], self.recent[recent:]

    def odd(self, lo: float = -1, hi: float = 1) -> str:
        """A real that nothing else is likely to equal, or in an exact program one that others may."""
        return f"({self.random.uniform(lo, hi):.{1 if self.exact else 8}f})"

    def wave(self, x: str, name: str = "sin") -> str:
        """Between -1 and 1."""
        return f"(abs(fmod({x}, 4)) / 2 - 1)" if self.exact else f"{name}({x})"

    def literal(self, kind: str) -> Node:
        pick = self.random.choice
        if kind == "bool":
            return fill(kind, pick(["true", "false"]))
        if kind == "int":
            value = pick([0, 0, 1, 1, 2, 3, -1, self.random.randint(-50, 50)])
            return fill(kind, str(value) if value >= 0 else f"({value})", bound=abs(value))
        if kind == "real":
            return fill(kind, pick(["0.0", "1.0", "2.0", "0.5", "(-1.0)", self.odd(-2, 2)]), bound=2)
        return self.listed(kind, self.literal)

    def listed(self, kind: str, make: Callable[[str], Node]) -> Node:
        vector = kind.startswith("vec")
        count = int(kind[3]) if vector else 3 if "3" in kind else self.random.randint(1, 4)
        items = [make("real" if vector else kind.partition("[")[0]) for _ in range(count)]
        template = ("[%s]" if vector else "{%s}") % ", ".join("$" * count)
        return fill(kind, template, *items, bound=max(item.bound for item in items))

    def leaf(self, kind: str) -> Node:
        names = [v.name for v in self.variables if v.kind == kind]
        if not names or self.chance(0.15):
            return self.literal(kind)
        return fill(kind, self.random.choice(names + 2 * names[-3:]), bound=BOUNDS[kind])

    def within(self, e: Node, bound: float) -> Node:
        """The expression, cut down to the bound if it might pass it."""
        if e.bound <= bound:
            return e
        if e.kind == "int":
            return fill("int", "($ % $)", e, self.random.choice([7, 97, 997]), bound=997)
        if self.chance(0.3):
            return fill(e.kind, "clamp(-4.0, 4.0, $)", e, bound=4)
        if e.kind == "real" and self.chance(0.5):
            return fill("real", "fmod($, 3.9)" if self.exact else "(2.5 * atan($ / 3))", e, bound=4)
        return fill(e.kind, "($ / $)", e, f"{e.bound / 3.9:.3f}", bound=4)

    def storable(self, kind: str, depth: int = 3) -> Node:
        return self.within(self.expression(kind, depth), BOUNDS[kind])

    def expression(self, kind: str, depth: int) -> Node:
        if depth <= 0 or self.chance(0.12):
            return self.leaf(kind)
        earlier = [e for e in self.recent[-12:] if e.kind == kind]
        if earlier and self.chance(0.12):
            e = self.random.choice(earlier)
            return fill(kind, "$", str(e), bound=e.bound)
        functions = [f for f in self.functions if f.kind == kind]
        own = {"bool": self.boolean, "int": self.integer, "real": self.real}.get(kind)
        other = self.vector if kind.startswith("vec") else self.sequence
        e = self.choose(
            (10, lambda: own(depth - 1) if own else other(kind, depth - 1)),
            (1, lambda: self.conditional(kind, depth - 1)),
            (2 * bool(functions), lambda: self.call(self.random.choice(functions), depth - 1)),
        )
        e = e if kind == "int" or "[" in kind else self.within(e, LARGEST_REAL)
        if len(str(e)) < 200:
            self.recent.append(e)
        return e

    def conditional(self, kind: str, depth: int) -> Node:
        x, y = self.expression(kind, depth), self.expression(kind, depth)
        if kind.endswith("[]"):  # two lists of different lengths have no common type
            x, y = self.dynamic(x), self.dynamic(y)
        return fill(kind, "($ if $ else $)", x, self.expression("bool", depth), y, bound=max(x.bound, y.bound))

    def dynamic(self, e: Node) -> Node:
        return fill(e.kind, "{ x | x in $ }", e, bound=e.bound) if str(e).startswith("{") else e

    def call(self, function: Function, depth: int) -> Node:
        arguments = [self.storable(kind, min(depth, 1)) for kind in function.parameters]
        template = f"{function.name}({', '.join('$' * len(arguments))})"
        return fill(function.kind, template, *arguments, bound=BOUNDS[function.kind])

    def boolean(self, depth: int) -> Node:
        def of(template: str, *kinds: str) -> Node:
            return fill("bool", template, *(self.expression(kind, depth) for kind in kinds))

        pick = self.random.choice
        order = pick(["<", "<=", ">", ">="])
        return self.choose(
            (4, lambda: of(f"($ {order} $ + {self.odd()})", "real", "real")),
            (2, lambda: of(f"($ {order} {self.odd()})", "real")),
            (4, lambda: of(f"($ {pick([order, order, '==', '!='])} $)", "int", "int")),
            (2, lambda: of(f"($ % {pick([2, 3])} == 0)", "int")),
            (4, lambda: of(f"($ {pick(['&&', '||', '&&', '||', '==', '!='])} $)", "bool", "bool")),
            (1, lambda: of("(!$)", "bool")),
            (0.5, lambda: self.reduction(pick(["all", "exists"]), "bool", depth)),
            (bool(self.fields), lambda: self.inside(pick(self.fields), depth)),
        )

    def inside(self, field: Field, depth: int) -> Node:
        return fill("bool", "inside($, $)", self.storable(f"vec{field.dim}", depth), field.name)

    def integer(self, depth: int) -> Node:
        pick = self.random.choice
        x, y = self.storable("int", depth), self.storable("int", depth)
        both, most = x.bound + y.bound, max(x.bound, y.bound)
        divide = pick("/%")
        guarded = fill("int", f"($ {divide} $ if $ != 0 else 1)", x, str(y), str(y), bound=x.bound + 1)
        return self.choose(
            (5, lambda: fill("int", f"($ {pick('+-')} $)", x, y, bound=both)),
            (2, lambda: fill("int", "($ * $)", x, y, bound=x.bound * y.bound)),
            (2, lambda: fill("int", f"($ {divide} {pick(['1', '2', '3', '(-4)', '7'])})", x, bound=x.bound)),
            (1, lambda: fill("int", f"($ {divide} (abs($) + 1))", x, y, bound=x.bound)),
            (1, lambda: guarded),
            (0.2 * self.may_fail, lambda: fill("int", f"($ {divide} $)", x, y, bound=x.bound)),
            (2, lambda: fill("int", f"{pick(['min', 'max'])}($, $)", x, y, bound=most)),
            (1, lambda: fill("int", pick(["(-$)", "abs($)"]), x, bound=x.bound)),
            (1, lambda: fill("int", f"int(3 * $ + {self.odd()})", self.storable("real", depth), bound=13)),
            (
                1,
                lambda: fill("int", "length($)", self.expression(pick(["int[]", "real[]"]), depth), bound=99),
            ),
            (2, lambda: self.element("int", depth)),
            (0.5, lambda: self.reduction("sum", "int", depth)),
        )

    def index(self, length: str, depth: int) -> Node:
        """An index below a positive length, in the forms that range analysis meets."""
        i = self.storable("int", depth)
        # A constant that is out of range would be refused before the run, so add an input to it.
        is_constant = set(re.findall(r"[a-z]\w*", str(i))) <= {"abs", "min", "max", "if", "else", "true", "false"}
        risky = fill("", "($ + in1)", i) if is_constant else i
        return self.choose(
            (3, lambda: fill("", "abs($) % $", i, length)),
            (2, lambda: fill("", "max(0, min($, $ - 1))", i, length)),
            (1, lambda: fill("", "($ % $ + $) % $", i, length, length, length)),
            (1, lambda: fill("", "$ - 1", length)),
            (0.5 * self.may_fail, lambda: fill("", "$ % $", risky, length)),
            (0.5 * self.may_fail, lambda: fill("", "min(abs($), $)", risky, length)),
        )

    def element(self, kind: str, depth: int) -> Node:
        """No generated sequence is empty."""
        holder = self.random.choice([f"{kind}[3]", f"{kind}[]"] + ["vec3"] * (kind == "real"))
        s = self.leaf(holder)
        length = f"length({s})" if holder.endswith("[]") else "3"
        if self.chance(0.7):
            return fill(kind, "$[$]", str(s), self.index(length, depth), bound=s.bound)
        i = str(self.leaf("int"))
        if not i[0].isalpha():
            return fill(kind, "$[0]", s, bound=s.bound)
        below = "<=" if self.may_fail and self.chance(0.3) else "<"
        template = f"({s}[{i}] if {i} >= 0 && {i} {below} {length} else $)"
        return fill(kind, template, self.leaf(kind), bound=BOUNDS[kind])

    def reduction(self, name: str, kind: str, depth: int) -> Node:
        element = self.random.choice(["int", "real"])
        source = self.leaf(f"{element}[]")
        with self.scope():
            x = self.declare(element, stem="x")
            body = self.storable(kind, depth)
        bound = body.bound * (20 if name == "sum" else 1)
        return fill(kind, f"{name} {{ $ | {x} in $ }}", body, source, bound=bound)

    def real(self, depth: int) -> Node:
        pick = self.random.choice

        def of(template: str, bound: Callable[..., float], *kinds: str) -> Node:
            operands = [self.expression(kind, depth) for kind in kinds]
            return fill("real", template, *operands, bound=bound(*(e.bound for e in operands)))

        def small(template: str, bound: float, *kinds: str) -> Node:
            return fill("real", template, *(self.storable(kind, depth) for kind in kinds), bound=bound)

        vector = pick(["vec2", "vec3"])
        smooth = ["sin($)", "cos($)", "atan($)", "exp(-abs($))", "sqrt(abs($) + 1)", "log(abs($) + 1)"]
        smooth += ["pow(abs($) + 1, 0.7)", "erf($)", f"floor($ + {self.odd()})", "($^2 / 4)"]
        if self.exact:
            smooth = ["sqrt(abs($))", "floor($)", "round($)", "($^3 / 16)", "(1 + $ / 3)", "(1 - $ / (abs(in2) + 1))"]
        return self.choose(
            (5, lambda: of(f"($ {pick('+-')} $)", lambda x, y: x + y, "real", "real")),
            (3, lambda: of("($ * $)", lambda x, y: x * y, "real", "real")),
            (1, lambda: of("($ / (abs($) + 1))", lambda x, _: x, "real", "real")),
            (1, lambda: of(f"($ / {pick(['2', '3', '(-4.0)', self.odd(1, 3)])})", float, "real")),
            (2, lambda: of(f"{pick(['min', 'max'])}($, $)", max, "real", "real")),
            (1.5, lambda: of(pick(["(-$)", "abs($)"]), float, "real")),
            (3, lambda: small(pick(smooth), 5, "real")),
            (1.5, lambda: small("(real($ % 9) / 2)", 4, "int")),
            (0.3, lambda: small("random($, $)", 1, "int", "int")),
            (1, lambda: small("($ • $ / 4)", 12, vector, vector)),
            (1, lambda: small(pick(["(| $ |)", "(| $ |^2 / 8)", "$[0]", "$[1]"]), 7, vector)),
            (1.5, lambda: self.element("real", depth)),
            (0.5, lambda: self.reduction(pick(["sum", "max", "min", "mean"]), "real", depth)),
            (4 * bool(self.fields), lambda: self.probe(pick(self.fields), depth)),
        )

    def probe(self, field: Field, depth: int, position: str = "") -> Node:
        """A real from the field's value, or from one of its derivatives."""
        at = position or self.storable(f"vec{field.dim}", min(depth, 1))
        order = self.random.randint(0, min(field.continuity, 2))
        first = "∇" if field.kind == "real" else "∇⊗"
        indices = [self.random.randrange(2) for _ in range(order + (field.kind != "real"))]
        derivative = ["", first, "∇⊗" + first][order]
        subscript = str(indices) if indices else ""
        return fill("real", f"({derivative}{field.name}($){subscript} / {3**order})", at, bound=4)

    def vector(self, kind: str, depth: int) -> Node:
        x, y = self.storable(kind, depth), self.storable(kind, depth)
        flows = [f.name for f in self.fields if f.kind == kind]
        slopes = [f.name for f in self.fields if f.kind == "real" and f"vec{f.dim}" == kind and f.continuity]
        return self.choose(
            (3, lambda: self.listed(kind, lambda item: self.expression(item, depth))),
            (3, lambda: fill(kind, f"($ {self.random.choice('+-')} $)", x, y, bound=8)),
            (2, lambda: fill(kind, "($ * $)", self.storable("real", depth), x, bound=16)),
            (1, lambda: fill(kind, "($ / (| $ | + 1))", x, y, bound=4)),
            (1, lambda: fill(kind, "lerp($, $, 0.3)", x, y, bound=4)),
            (kind == "vec3", lambda: fill(kind, "($ × $)", x, y, bound=32)),
            (2 * bool(flows), lambda: fill(kind, "$($)", self.random.choice(flows), x, bound=4)),
            (2 * bool(slopes), lambda: fill(kind, "∇$($)", self.random.choice(slopes), x, bound=12)),
        )

    def sequence(self, kind: str, depth: int) -> Node:
        """A dynamic one grows only while it is short."""
        element = kind.partition("[")[0]
        listed = self.listed(kind, lambda item: self.storable(item, depth))
        s = self.leaf(kind)
        if kind.endswith("[3]") or not str(s)[0].isalpha() or self.chance(0.3):
            return listed
        if self.chance(0.3):
            with self.scope():
                x = self.declare(element, stem="x")
                return fill(kind, f"{{ $ | {x} in {s} }}", self.storable(element, depth), bound=BOUNDS[kind])
        longer = self.random.choice([f"{s} @ $", f"$ @ {s}", f"{s} @ {s} @ $"])
        template = f"({longer} if length({s}) < 4 else {s})"
        return fill(kind, template, self.storable(element, depth), bound=BOUNDS[kind])
