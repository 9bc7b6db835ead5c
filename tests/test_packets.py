"""The SIMD code at each width and with each C compiler, against NumPy and the interpreter."""

import math
import platform
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import pytest
from oracle.images import KERNELS, Image, write_nrrd

X86 = platform.machine() == "x86_64"
CPU_FLAGS = Path("/proc/cpuinfo").read_text().split()


@dataclass
class Build:
    cc: str
    flags: str = ""
    cflags: str = ""

    @property
    def real(self):
        return np.float64 if "--double" in self.flags else np.float32

    @property
    def integer(self):
        return np.int64 if "--long-int" in self.flags else np.int32

    def make(self, work, source, *flags):
        if not shutil.which(self.cc):
            pytest.skip(f"not installed: {self.cc}")
        if ("x86" in self.flags and not X86) or ("v3" in self.flags and "avx2" not in CPU_FLAGS):
            pytest.skip(f"this machine cannot run {self.flags}")
        work.env.update(CC=self.cc, CFLAGS=self.cflags)
        return work.build(source, *self.flags.split(), *flags)


BUILDS = {
    "native": Build("gcc"),
    "native-double-long": Build("clang", "--double --long-int"),
    "sse2": Build("gcc", "--march=x86-64"),
    "sse2-clang-long": Build("clang", "--march=x86-64 --long-int"),
    "sse2-double": Build("gcc", "--march=x86-64 --double"),
    "avx2-clang": Build("clang", "--march=x86-64-v3"),
    "avx2-long": Build("gcc", "--march=x86-64-v3 --long-int"),
    "avx2-double": Build("gcc", "--march=x86-64-v3 --double"),
    "portable-128": Build("clang", "", "-DPORTABLE -DVECTOR_BITS=128"),
    "portable-256": Build("gcc", "--double --long-int", "-DPORTABLE -DVECTOR_BITS=256"),
    "portable-512": Build("clang", "", "-DPORTABLE -DVECTOR_BITS=512"),
    "avx2": Build("gcc", "--march=x86-64-v3"),
}


def numbers_in(line):
    return re.findall(r"[^][,\s]+", line)


# ---- Probes ----

TYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]
BORDERS = ["none", "clamp", "mirror", "wrap", "inside", "border"]  # "inside" has none, but tests first
COMPONENTS = [1, 2, 3, 4, 5, 9]
FILL = 7
BEYOND_PADDING = 4 << 20  # bytes
INLINE_WORK = 2000  # for a program's sites to stay within what the compiler writes inline


@dataclass
class Site:
    dim: int
    kernel: str
    border: str
    components: int
    guess: str
    gradient: bool = True

    @property
    def work(self):
        return 4 * self.components * (2 * len(KERNELS[self.kernel])) ** self.dim

    @property
    def has_long_rows(self):
        """Such a stencil gets no inline code."""
        return self.dim == 3 and self.kernel != "tent" and self.components * len(KERNELS[self.kernel]) > 2

    def declarations(self, n):
        shape = f"[{self.components}]" if self.components > 1 else "[]"
        fill = f"[{', '.join(str(FILL + c) for c in range(self.components))}]" if self.components > 1 else f"{FILL}.0"
        image = {"none": f"I{n}", "inside": f"I{n}", "border": f"border(I{n}, {fill})"}.get(self.border, f"{self.border}(I{n})")
        return f"""input image({self.dim}){shape} I{n} = load_image("{n}.nrrd");
            field#1({self.dim}){shape} F{n} = {self.kernel}#1 ⊛ {image};"""

    def statement(self, n):
        axes = ", ".join(f"anchor[{a}] * size(I{n})[{a}] + offset[{a}]" for a in range(self.dim))
        p = f"[{axes}]" if self.dim > 1 else axes
        show = f'print(F{n}({p}), " ", grad(F{n})({p}), "\\n");' if self.gradient else f'print(F{n}({p}), "\\n");'
        return f'if (inside({p}, F{n})) {show} else print("\\n");' if self.border == "inside" else show


def sites_for(seed):
    """Each sample type inline, constant borders, and two stencils too wide to be inline."""
    random = Random(seed)

    def site(k, border):
        """Counting k through the sample types and the seeds pairs each kernel with each border."""
        kernel = list(KERNELS)[(k + k // 5) % 5]
        return Site(random.randint(1, 3), kernel, border, random.choice(COMPONENTS), TYPES[(k + seed) % len(TYPES)])

    while True:
        inline = [site(k, BORDERS[k % 5]) for k in range(10 * seed, 10 * seed + 10)]
        small = sum(s.work for s in inline) <= INLINE_WORK and not any(s.has_long_rows for s in inline)
        if small and {s.dim for s in inline} == {1, 2, 3}:
            break
    wide = [Site(3, kernel, BORDERS[(seed + i) % 6], COMPONENTS[1 + (seed + i) % 5], random.choice(TYPES)) for i, kernel in enumerate(["bspln5", "c4hexic"])]
    return [*inline, site(seed, "border"), site(seed + 2, "border"), *wide]


def probing_program(sites):
    declarations = "\n".join(site.declarations(n) for n, site in enumerate(sites))
    statements = "\n".join(site.statement(n) for n, site in enumerate(sites))
    return f"""#version 2.0
        input vec3[] anchors = load_sequence("anchors.nrrd");
        input vec3[] offsets = load_sequence("offsets.nrrd");
        {declarations}
        strand S(vec3 anchor, vec3 offset) {{
            output int done = 0;
            update {{
                {statements}
                stabilize;
            }}
        }}
        create_array {{ S(anchors[i], offsets[i]) | i in 0..length(offsets) - 1 }}"""


def places(random):
    """Whole packets in the middle, then at the edges, then with lanes that are far away or nowhere."""
    anchors = np.vstack([np.full((16, 3), 0.5), random.integers(0, 2, (32, 3)), random.integers(0, 3, (53, 3)) / 2])
    offsets = random.integers(-320, 320, anchors.shape) / 64
    offsets[:16] /= 4
    offsets[16:32] = np.round(offsets[16:32] / 2)
    offsets[48:64] *= 7
    strange = [1e6 + 0.25, -1e6 - 0.5, 2.0**23 - 64, 3e7, -3e7, 2.0**31, -(2.0**31), 2.0**32, 1e12, -1e15, -1e-20, np.nan, np.inf, -np.inf, 3e38, -3e38]
    for i, value in enumerate(strange):
        anchors[66 + 2 * i, 0] = 0
        offsets[66 + 2 * i, random.integers(0, 3) * (i % 3 == 0)] = value
    return anchors.astype(np.float32), offsets.astype(np.float32)


def huddles(random):
    """Runs of 64 strands in the middle of the image, which lie in 1 to 10 cells. A few are nowhere."""
    corners = [random.permutation(np.indices((3, 3, 3)).reshape(3, -1).T - 1)[:cells] for cells in (1, 2, 3, 4, 5, 8, 10)]
    offsets = np.vstack([cells[random.integers(0, len(cells), 64)] for cells in corners]) + random.integers(0, 32, (7 * 64, 3)) / 64
    offsets[::23] = np.nan
    return np.full(offsets.shape, 0.5, np.float32), offsets.astype(np.float32)


def random_image(random, site, sample, sizes):
    """Integers take their whole range."""
    shape = (*sizes, site.components)
    if "int" in sample:
        samples = np.frombuffer(random.bytes(math.prod(shape) * np.dtype(sample).itemsize), sample).reshape(shape)
    else:
        samples = random.uniform(-100, 100, shape).astype(sample)
    return Image(samples, np.eye(site.dim), np.zeros(site.dim))


def sizes_for(random, site, sample, scale):
    if scale == "tiny":
        return random.integers(1, 4, site.dim)
    if scale == "small":
        return random.integers(9, 15, site.dim)
    least = (BEYOND_PADDING / site.components / np.dtype(sample).itemsize) ** (1 / site.dim)
    return math.ceil(least) + random.integers(1, 4, site.dim)


def check_probes(site, image, x, lines, real):
    support = len(KERNELS[site.kernel])
    shown = np.full(len(x), True)
    if site.border == "inside":
        shown = np.all((support - 1 < x) & (x < np.array(image.sizes) - support), axis=1)
    assert [bool(line) for line in lines] == list(shown), site
    # Where neighbouring reals are a cell apart, rounding alone decides what a wrapped image gives.
    defined = shown & np.all(abs(x) < (1 / np.finfo(real).eps if site.border == "wrap" else 1e18), axis=1)
    if not defined.any():
        return
    got = np.array([numbers_in(line) for line, wanted in zip(lines, defined) if wanted], dtype=float)
    fill = FILL + np.arange(site.components)
    value, *slopes = (image.convolve(site.kernel, site.border, fill, x[defined].T, orders) for orders in np.eye(site.dim + 1, dtype=int)[:, 1:])
    want = np.hstack([value, np.stack(slopes, axis=-1).reshape(len(value), -1)]) if site.gradient else value
    largest = np.iinfo(image.samples.dtype).max if image.samples.dtype.kind != "f" else 100
    np.testing.assert_allclose(got, want, rtol=0, atol=largest * 32 * float(np.finfo(real).eps), err_msg=f"{site} {image.samples.dtype} {image.sizes}")


class Probing:
    def __init__(self, work, build, seed, *flags, sites=None, places=places):
        self.work, self.build, self.sites, self.random = work, build, sites or sites_for(seed), np.random.default_rng(seed)
        self.anchors, self.offsets = places(self.random)
        write_nrrd(work.folder / "anchors.nrrd", self.anchors)
        write_nrrd(work.folder / "offsets.nrrd", self.offsets)
        self.write_images(0, "small")
        self.program = build.make(work, probing_program(self.sites), *flags)

    def write_images(self, shift, scale):
        """A shift of 0 gives each image the type that was guessed."""
        images = []
        for n, site in enumerate(self.sites):
            sample = TYPES[(TYPES.index(site.guess) + shift) % len(TYPES)]
            sizes = sizes_for(self.random, site, sample, scale if scale != "large" or n % 2 == shift % 2 else "small")
            images.append(random_image(self.random, site, sample, sizes))
            images[-1].write(self.work.folder / f"{n}.nrrd")
        return images

    def check_bits(self, shifts=(0, 3)):
        """Neither the sample type, which chooses between inline and general code, nor a strand's packet-mates change a bit."""
        sizes = [sizes_for(self.random, site, "uint8", "small") for site in self.sites]
        samples = [self.random.integers(0, 128, (*size, site.components), np.uint8) for size, site in zip(sizes, self.sites)]
        printed = []
        for shift, order in [*((shift, np.arange(len(self.offsets))) for shift in shifts), (shifts[0], self.random.permutation(len(self.offsets)))]:
            write_nrrd(self.work.folder / "anchors.nrrd", self.anchors[order])
            write_nrrd(self.work.folder / "offsets.nrrd", self.offsets[order])
            for n, site in enumerate(self.sites):
                sample = TYPES[(TYPES.index(site.guess) + shift) % len(TYPES)]
                Image(samples[n].astype(sample), np.eye(site.dim), np.zeros(site.dim)).write(self.work.folder / f"{n}.nrrd")
            lines = np.array(self.work.run(self.program).stdout.replace("-nan", "nan").splitlines())
            printed.append(lines.reshape(len(order), -1)[np.argsort(order)])
        near = np.all(abs(self.offsets) < 2**22, axis=1)  # beyond, a padded copy wraps less exactly
        np.testing.assert_array_equal(printed[1][near], printed[0][near])
        np.testing.assert_array_equal(printed[2], printed[0])

    def check(self, shift, scale, *launcher):
        images = self.write_images(shift, scale)
        lines = self.work.run(*launcher, self.program).stdout.splitlines()
        assert len(lines) == len(self.sites) * len(self.offsets)
        for n, (site, image) in enumerate(zip(self.sites, images)):
            real = self.build.real
            x = self.anchors[:, : site.dim].astype(real) * np.array(image.sizes, real) + self.offsets[:, : site.dim].astype(real)
            check_probes(site, image, x.astype(float), lines[n :: len(self.sites)], real)
        for n in range(len(images)):
            (self.work.folder / f"{n}.nrrd").unlink()


def test_the_probes_cover_every_kind():
    inline = [site for seed in range(len(BUILDS)) for site in sites_for(seed)[: len(TYPES)]]
    assert len({(s.dim, len(KERNELS[s.kernel])) for s in inline}) == 8  # all but six taps in 3-D
    assert len({(s.dim, s.border) for s in inline}) == 15
    assert len({(s.kernel, s.border) for s in inline}) == 25
    assert {s.components for s in inline} == set(COMPONENTS)


@pytest.mark.parametrize("seed, name", enumerate(BUILDS))
def test_probes(work, seed, name):
    probing = Probing(work, BUILDS[name], seed, "--emit-c")
    inlined = set(re.findall(r"(?:fetch_\d|unpack)_(\w+)", (work.folder / "program.c").read_text()))
    assert len(inlined) == len(TYPES)
    for shift, scale in [(0, "small"), (0, "tiny"), (0, "large"), (1 + seed % 9, "small"), (9 - seed % 9, "tiny"), (5, "large")]:
        probing.check(shift, scale)
    probing.check_bits()


@pytest.mark.parametrize("name", ["native", "avx2", "avx2-clang", "sse2", "avx2-double"])
def test_vector_fields_whose_rows_are_summed_first(work, name):
    """Rows of eight floats, of more, and of fewer; then each type that has precompiled code of this form."""
    sites = [
        Site(2, "ctmr", "clamp", 2, "float32", gradient=False),
        Site(3, "bspln3", "wrap", 3, "float32", gradient=False),
        Site(3, "tent", "inside", 9, "float32", gradient=False),
        Site(2, "c4hexic", "mirror", 3, "float32", gradient=False),
        Site(2, "tent", "none", 3, "float32", gradient=False),
        Site(2, "ctmr", "wrap", 5, "uint64", gradient=False),
        Site(3, "tent", "clamp", 4, "uint64", gradient=False),
        Site(2, "tent", "mirror", 17, "uint64", gradient=False),
        Site(2, "bspln3", "clamp", 2, "float32"),
        Site(3, "tent", "mirror", 3, "uint64"),
    ]
    probing = Probing(work, BUILDS[name], 40, "--emit-c", sites=sites)
    assert ("sum_8_columns(" in (work.folder / "program.c").read_text()) == ("double" not in name)
    for shift, scale in [(0, "small"), (0, "tiny"), (0, "large"), (1, "small"), (1, "large"), (3, "tiny"), (4, "small"), (5, "small")]:
        probing.check(shift, scale)
    probing.check_bits()


@pytest.mark.parametrize("name", ["native", "native-double-long", "avx2"])
def test_lanes_that_share_cells(work, name):
    """These are summed in another way than the scattered packets that check_bits makes of them."""
    shapes = [(3, "bspln5", 1), (3, "c4hexic", 3), (3, "bspln5", 9), (3, "bspln3", 9), (3, "ctmr", 2), (3, "bspln3", 17), (3, "tent", 1), (2, "bspln5", 5), (1, "ctmr", 3)]
    sites = [Site(dim, kernel, "inside", components, "int8", gradient) for dim, kernel, components in shapes for gradient in (False, True)]
    probing = Probing(work, BUILDS[name], 50, sites=sites, places=huddles)
    for shift in 1, 2, 3, 8, 9:
        probing.check(shift, "small")
    probing.check_bits(shifts=(1, 8))


@pytest.mark.parametrize("sample", ["float32", "int16"])
def test_derivatives_under_a_test_of_the_same_position(work, sample):
    """The inner probes reuse the outer ones' work, whether or not the type was guessed."""
    source = """#version 2.0
        input image(3)[] scalars = load_image("scalars.nrrd");
        input image(2)[2] vectors = load_image("vectors.nrrd");
        field#2(3)[] F = bspln3 ⊛ clamp(scalars);
        field#1(2)[2] V = ctmr ⊛ clamp(vectors);
        strand S(int i) {
            output int done = 0;
            update {
                vec3 p = [0.21 * i, 7 - 0.13 * i, 0.3 * (i % 11)];
                vec2 q = [p[0], p[1]];
                if (trace(∇⊗∇F(p)) > 0) print(F(p), " ", ∇F(p), " ");
                if (V(q)[0] > 0) print(∇⊗V(q), " ");
                if (|V(q / 2)| > 50) print(∇⊗V(q / 2), " ");
                print((∇⊗V(2 * q))[0, 0], "\\n");
                stabilize;
            }
        }
        create_array { S(i) | i in 0..49 }"""
    random = np.random.default_rng(5)

    def write_images(kind):
        for name, shape in {"scalars": (9, 9, 9, 1), "vectors": (9, 9, 2)}.items():
            dim = len(shape) - 1
            Image(random.uniform(-100, 100, shape).astype(kind), np.eye(dim), np.zeros(dim)).write(work.folder / f"{name}.nrrd")

    write_images("float32")
    program = work.build(source, "--emit-c")
    assert (work.folder / "program.c").read_text().count("rt_probe_any(") == 5  # only the test of one component needs a second
    write_images(sample)
    got, want = (np.array(numbers_in(run.stdout), float) for run in (work.run(program), work.interpret(source)))
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-3)


@pytest.mark.unsanitizable
def test_no_probe_reads_outside_its_image(work):
    probing = Probing(work, Build("gcc", "--march=x86-64-v3 --target=sequential"), 20)
    for shift, scale in [(0, "tiny"), (3, "large")]:
        probing.check(shift, scale, "valgrind", "-q", "--error-exitcode=9", "--undef-value-errors=no")


def test_probes_that_read_an_image_alike_share_a_grid(work):
    source = """#version 2.0
        image(2)[] img = load_image("in/image.nrrd");
        strand S(int i) {
            output vec4 seen = [0, 0, 0, 0];
            update {
                vec2 p = [i - 3.25, 0.5 * i];
                vec2 q = p + [1.5, 1];
                seen = [(tent ⊛ wrap(img))(p), (tent ⊛ wrap(img))(q), (tent ⊛ clamp(img))(p), (ctmr ⊛ wrap(img))(q)];
                print(seen, "\\n");
                stabilize;
            }
        }
        create_array { S(i) | i in 0..12 }"""
    (work.folder / "in").mkdir()
    write_nrrd(work.folder / "in" / "image.nrrd", np.arange(35, dtype=np.uint8).reshape(5, 7))
    program = work.build(source, "--emit-c")
    text = (work.folder / "program.c").read_text()
    assert [text.count(call) for call in ("stencil_at(", "= grid_of(")] == [4, 3]
    assert results(work, lambda: work.run(program)) == results(work, lambda: work.interpret(source))


def test_the_warning_is_for_live_lanes_that_are_outside(work):
    source = """#version 2.0
        input vec2 odd;
        input bool reached = true;
        field#2(2)[] F = bspln3 ⊛ load_image("image.nrrd");
        strand S(int i) {
            output real v = 0;
            update {
                vec2 p = odd if i == 13 else [1 + i / 8.0, 3];
                if (reached || i != 13)
                    v = F(p);
                stabilize;
            }
        }
        create_array { S(i) | i in 0..20 }"""
    write_nrrd(work.folder / "image.nrrd", np.ones((8, 8), np.uint8))
    program = work.build(source)
    for sample, size in [(np.uint8, 8), (np.int16, 8), (np.uint8, 2100), (np.int16, 2100)]:
        write_nrrd(work.folder / "image.nrrd", np.ones((size, size), sample))
        for x in (0, size - 1, size - 1.5):
            assert work.run(program, "-odd", x, x).stderr == ""
        for x, y in [(-0.01, 3), (3, size - 0.99), (3, size + 1), (1e20, 3), ("nan", 3), (3, "-inf")]:
            warnings = work.run(program, "-odd", x, y).stderr.splitlines()
            assert len(warnings) == 1 and re.search(r":10\b.*outside", warnings[0]), (sample, size, x, y)
        assert work.run(program, "-odd", -5, "nan", "-reached", "false").stderr == ""


# ---- Primitives ----


def awkward_reals(real):
    info = np.finfo(real)
    whole = 2.0**info.nmant
    sizes = [0, info.smallest_subnormal, info.tiny, np.nextafter(real(0.5), real(0)), 0.5, 1, 1.5, 2, 2.5, 3, 100, 720]
    sizes += [whole - 0.5, whole + 1, 2.0**31 - 128, 2.0**31, 2.0**63, info.max, np.inf]
    return np.array([*sizes, *(-real(size) for size in sizes), np.nan], real)


def awkward_integers(integer):
    info = np.iinfo(integer)
    return np.array([0, 1, -1, 2, -2, 3, 7, -7, 2**24 + 1, 2**30, -(2**30) - 1, info.max // 3, info.max - 1, info.max, info.min + 1, info.min], integer)


def rounded(x):
    return np.trunc(x) + np.copysign(abs(x - np.trunc(x)) >= 0.5, x).astype(x.dtype)


def quotient(i, j):
    return (i - np.fmod(i, j)) // j


def saturated(x, integer):
    info = np.iinfo(integer)
    return np.array([0 if math.isnan(v) else int(min(max(v, info.min), info.max)) for v in x.tolist()], integer)


def primitives(x, y, i, j):
    """What must be exact, down to the sign of a zero; and what the C library rounds."""
    divisor, wide = np.where(j == 0, 5, j).astype(j.dtype), x.astype(float)
    exact = {
        "-x": -x,
        "|x|": abs(x),
        "x + y": x + y,
        "x - y": x - y,
        "x * y": x * y,
        "x / y": x / y,
        "x * 0": x * 0,
        "x + 0": x + 0,
        "0 - x": 0 - x,
        "x - x": x - x,
        "x * x - y * y": x * x - y * y,
        "x * y + x": x * y + x,
        "x / 3": x / x.dtype.type(3),
        "x / 0.7": x / x.dtype.type(0.7),
        "x / (-49)": x / x.dtype.type(-49),
        "1 + x / 400": 1 + x / x.dtype.type(400),
        "1 - x / 0.7": 1 - x / x.dtype.type(0.7),
        "x / 3 - 1e-12": x / x.dtype.type(3) - x.dtype.type(1e-12),
        "|[x, y]|^2": np.sqrt(x * x + y * y) ** 2,
        "normalize([x, y])[0]": x / np.sqrt(x * x + y * y),
        "sqrt(x)": np.sqrt(x),
        "floor(x)": np.floor(x),
        "ceil(x)": np.ceil(x),
        "trunc(x)": np.trunc(x),
        "round(x)": rounded(x),
        "fmod(x, y)": np.fmod(x, y),
        "min(x, y)": np.where(y < x, y, x),
        "max(x, y)": np.where(x < y, y, x),
        "max(0, x)": np.where(x > 0, x, 0),
        "min(x, 1)": np.where(x > 1, 1, x),
        "clamp(y, 2, x)": np.where(x <= y, y, np.where(x >= 2, 2, x)),
        "clamp(0, 1, x)": np.where(x <= 0, 0, np.where(x >= 1, 1, x)),
        "x < y": x < y,
        "x >= y": x >= y,
        "!(x > y)": ~(x > y),
        "x == y": x == y,
        "x != y": x != y,
        "x == x": x == x,
        "(x < y) == (i < j)": (x < y) == (i < j),
        "i if x <= y else j": np.where(x <= y, i, j),
        "x if i >= j else y": np.where(i >= j, x, y),
        "int(x)": saturated(x, i.dtype),
        "real(i)": i.astype(x.dtype),
        "i + j": i + j,
        "i * j": i * j,
        "|i|": abs(i),
        "min(i, j)": np.minimum(i, j),
        "max(i, j)": np.maximum(i, j),
        "i / (j if j != 0 else 5)": quotient(i, divisor),
        "i % j if j != 0 else i % 5": np.fmod(i, divisor),
        "i / 2": quotient(i, i.dtype.type(2)),
        "i % 4": np.fmod(i, i.dtype.type(4)),
        "i / (-7)": quotient(i, i.dtype.type(-7)),
    }
    close = {f"{name}(x)": getattr(np, name.replace("a", "arc", name[0] == "a"))(wide) for name in "exp log log2 log10 sin cos tan asin acos atan".split()}
    close |= {"erf(x)": np.vectorize(math.erf)(wide), "erfc(x)": np.vectorize(math.erfc)(wide)}
    close |= {"atan2(x, y)": np.arctan2(wide, y), "pow(x, y)": np.power(wide, y), "x ^ y": np.power(wide, y)}
    close |= {"x ^ 2.0": wide * wide, "x ^ 0": wide**0, "pow(x, 0.5)": np.power(wide, np.full_like(wide, 0.5)), "1.5 ^ (i % 9)": 1.5 ** np.fmod(i, 9)}
    close |= {f"pow(x, {n})": np.power(wide, n) for n in [3.0, 30.0, 127.0, 1024.0, 1025.0, 2.5, -3.0]}
    return exact, {text: want.astype(x.dtype) for text, want in close.items()}


def primitives_program(expressions):
    shown = ', " ", '.join(expressions)
    return f"""#version 2.0
        input real[] xs; input real[] ys; input int[] is; input int[] js;
        strand S(real x, real y, int i, int j) {{
            output int done = 0;
            update {{ print({shown}, "\\n"); stabilize; }}
        }}
        create_array {{ S(xs[k], ys[k], is[k], js[k]) | k in 0..length(xs) - 1 }}"""


def check_primitives(work, build, run):
    x, y = (axis.ravel() for axis in np.meshgrid(*[awkward_reals(build.real)] * 2))
    i, j = (np.resize(axis, len(x)) for axis in np.meshgrid(*[awkward_integers(build.integer)] * 2))
    arguments = []
    for name, values in {"xs": x, "ys": y, "is": i, "js": j}.items():
        write_nrrd(work.folder / f"{name}.nrrd", values)
        arguments += [f"-{name}", f"{name}.nrrd"]
    with np.errstate(all="ignore"):
        exact, close = primitives(x, y, i, j)
    printed = run(primitives_program(exact | close), arguments).stdout
    columns = np.array(printed.replace("true", "1").replace("false", "0").split()).reshape(len(x), -1).T
    info, wrong = np.finfo(build.real), []
    for (text, want), column in zip((exact | close).items(), columns, strict=True):
        if want.dtype.kind == "f":
            got, slack = column.astype(float).astype(build.real), (5 if info.bits == 64 else 1) * (text in close)
            right = np.isclose(got, want, rtol=slack * info.eps, atol=slack * info.smallest_subnormal, equal_nan=True)
            right &= (np.signbit(got) == np.signbit(want)) | np.isnan(want)
        else:
            right = column.astype(np.int64) == want
        wrong += [f"{text} is {column[k]}, not {want[k]}, for x={x[k]} y={y[k]} i={i[k]} j={j[k]}" for k in np.flatnonzero(~right)[:1]]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("name", BUILDS)
def test_primitives(work, name):
    check_primitives(work, BUILDS[name], lambda source, arguments: work.run(BUILDS[name].make(work, source), *arguments))


@pytest.mark.parametrize("flags", ["", "--double --long-int"])
def test_primitives_in_the_interpreter(work, flags):
    check_primitives(work, Build("none", flags), lambda source, arguments: work.interpret(source, *arguments, flags=flags.split()))


# ---- State and helpers ----

# Lifetimes differ widely, so lanes are parked and moved. Every real is a small whole number.
STATE = """#version 2.0
    input string[] words = {"a", "", "βγ"};
    strand S(int i, string name) {
        bool odd = i % 2 == 1;
        bool[3] seen = {false, i < 40, true};
        string text = name;
        string[] said = {};
        output int[] path = {i};
        vec2[] steps = {};
        bool[] turns = {};
        output vec3 v = [i, 0, 1];
        int n = i + 1;
        start { if (i % 17 == 5) { text = text + "!"; stabilize; } }
        update {
            if (n == 1 || length(path) > i % 50) { stabilize; }
            odd = n % 2 == 1 && !(odd && seen[n % 3]);
            seen[n % 3] = !seen[(n + 1) % 3];
            n = 3 * n + 1 if n % 2 == 1 else n / 2;
            path = path @ n;
            if (odd) { text = text + words[n % 3]; steps = [n, i] @ steps; continue; }
            if (text == name + "a") { said = said @ text; }
            turns = turns @ seen[0];
            v[n % 3] += length(steps);
            foreach (vec2 step in steps) { if (step[0] < n) { v = [v[1], v[2], v[0]]; } }
            if (n % 10 == 0) { print(i, " passes ", n, "\\n"); }
        }
        stabilize { print(i, odd, seen, text, said, path, steps, turns, v, "\\n"); }
    }
    create_array { S(i, words[i % 3] + "-") | i in 0..700 }"""


def results(work, run):
    files = {}
    printed = run().stdout
    for path in work.folder.glob("*.nrrd"):
        files[path.name] = path.read_bytes()
        path.unlink()
    assert printed and files
    return printed.splitlines(), files


@pytest.mark.parametrize(
    "name, flags",
    [("native", ""), ("sse2-clang-long", ""), ("avx2-double", ""), ("portable-512", ""), ("avx2-long", "--force-bsp"), ("sse2-double", "--force-bsp")],
)
def test_state_of_every_type_survives_parking(work, name, flags):
    build, flags = BUILDS[name], ["--snapshot", *flags.split()]
    program = build.make(work, STATE, *flags)
    for arguments in ([], ["-s", 16, "--limit", 37]):
        want = results(work, lambda a=arguments: work.interpret(STATE, *a, flags=[*flags, *build.flags.split()]))
        assert results(work, lambda a=arguments: work.run(program, *a)) == want


# So cheap that packets run abreast. Some strands end at once, some together after many updates, and some alone.
CHEAP = """#version 2.0
    strand S(int i) {
        int left = 1500 if i < 70 else 5000 if i == 200 else 1 + i * 7 % 41;
        output bool odd = false;
        output vec2 v = [i, 0];
        output int n = 0;
        start { if (i % 17 == 5) stabilize; }
        update {
            odd = !odd;
            v = [v[1], v[0] + 0.5];
            left -= 1;
            n += left;
            if (left == 9 && i % 3 == 0) die;
            if (left == 0) stabilize;
        }
    }
    create_collection { S(i) | i in 0..40000 }"""


@pytest.mark.parametrize("name", ["native", "sse2-clang-long", "avx2-double"])
def test_cheap_updates_run_abreast_to_the_same_end(work, name):
    program = BUILDS[name].make(work, CHEAP, "--emit-c")
    assert "ABREAST" in (work.folder / "program.c").read_text()
    i = np.arange(40001)
    life = np.where(i % 17 == 5, 0, np.where(i < 70, 1500, np.where(i == 200, 5000, 1 + i * 7 % 41)))
    for limit in (5000, 1499, 20):
        kept = (life <= limit) & ~((life > 9) & (i % 3 == 0))
        steps = re.search(r"done: (\d+) super-steps", work.run(program, "--limit", limit, "--verbose").stderr)
        k, n = i[kept], life[kept]
        v = np.where(n % 2, [n // 2 / 2, k + (n + 1) / 4], [k + n / 4, n / 4]).T
        want = {"odd": (n % 2).astype("u1"), "v": v.astype(BUILDS[name].real), "n": (n * (n - 1) // 2).astype(BUILDS[name].integer)}
        for output, values in want.items():
            assert (work.folder / f"{output}.nrrd").read_bytes().split(b"\n\n", 1)[1] == values.tobytes()
        assert int(steps[1]) == limit


def helpers_program():
    """Each level calls the one below twice. `ballast` soon uses up what the compiler will inline, and is then dropped."""
    levels = "\n".join(
        f"""function int[] f{k}(int[] s, bool flip, string tag, vec2 p, field#0(2)[] F) {{
                if (s[0] % 13 == {k}) {{ return s; }}
                return f{k - 1}(f{k - 1}(s, flip, tag, p, F), !flip, tag + "{k}", [p[1], p[0]], F);
            }}"""
        for k in range(1, 6)
    )
    return f"""#version 2.0
        input int scale = 3;
        field#0(2)[] G = tent ⊛ wrap(load_image("in/image.nrrd"));
        function int[] f0(int[] s, bool flip, string tag, vec2 p, field#0(2)[] F) {{
            tensor[12,12] ballast = (identity[12] * p[0]) • (identity[12] * p[1]);
            int n = (s[0] * scale + int(F(p + [s[0], 0]))) % 1009;
            if (n % 97 == 0) {{ print(tag, flip, p, "\\n"); return n @ s; }}
            int[] t = s;
            t[0] = n + 1 if flip else n / (1 + n % 3);
            return t;
        }}
        {levels}
        strand S(int i) {{
            output int[] found = {{i}};
            update {{
                if (i % 3 != 1) {{ found = f5(found, i < 20, "s", [i, 2], G); }}
                stabilize;
            }}
        }}
        create_array {{ S(i) | i in 0..42 }}"""


@pytest.mark.parametrize("name", ["native", "native-double-long"])
def test_helpers_past_the_inlining_budget(work, name):
    source, build = helpers_program(), BUILDS[name]
    (work.folder / "in").mkdir()
    write_nrrd(work.folder / "in" / "image.nrrd", np.arange(35, dtype=np.uint8).reshape(5, 7))
    program = build.make(work, source)
    assert "helper" in work.diderotc("--check", "--dump=split", "program.diderot").stdout
    assert results(work, lambda: work.run(program)) == results(work, lambda: work.interpret(source, flags=build.flags.split()))


# ---- AVX-512 ----


@pytest.mark.parametrize("flags", ["", "--long-int"])
def test_avx512_builds_without_optimisation(work, flags):
    source = primitives_program(["i / j", "real(i)", "int(x)", "pow(x, 3.0)"])
    program = Build("gcc", f"--march=x86-64-v4 {flags}", "-O0").make(work, source)
    assert (work.folder / program).exists()


@pytest.mark.parametrize("cc, flags", [("gcc", ""), ("clang", ""), ("gcc", "--double --long-int"), ("clang", "--double")])
def test_avx512_runs_or_says_that_it_cannot(work, cc, flags):
    probing = Probing(work, Build(cc, f"--march=x86-64-v4 {flags}"), 30)
    if "avx512vl" in CPU_FLAGS:
        probing.check(0, "small")
    else:
        assert "lacks" in work.run(probing.program, status=1).stderr
