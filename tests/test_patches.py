"""Reading images in a stage: by rows where the reads move with the grid, and by lanes elsewhere."""

import itertools

import numpy as np
import pytest
from conftest import needs_cpu
from grids import TYPES, noise, oblique, read_array, voxels, write_image

BORDERS = {"clamp": "clamp(img)", "mirror": "mirror(img)", "wrap": "wrap(img)", "fill": "border(img, 7)"}
BUILDS = [
    pytest.param([], id="native"),
    pytest.param(["--double", "--long-int"], id="wide"),
    pytest.param(["--march=x86-64"], id="sse2", marks=needs_cpu("sse2")),
    pytest.param(["--march=haswell"], id="avx2", marks=needs_cpu("avx2")),
]

# Sizes of 1, rows shorter than a vector, rows that end within one, and rows longer than a tile.
SIZES = [(1, 1, 1), (3, 5, 2), (37, 23, 4), (16, 1, 7), (1100, 3, 2)]

INDEXING = """#version 2.1
input image(3)[] img;
input int[3] step;
input int[3] from;
""" + "".join(
    f"""
image(3)[] {name}_image = {control};
output image(3)[5] {name}_reads = sample {{
    [{name}_image[step[0]*i + from[0], step[1]*j + from[1], step[2]*k + from[2]],
     {name}_image[i - 2, j + 1, k], {name}_image[i + 1, j - 3, k], {name}_image[i + 40, j, k - 1],
     {name}_image[j + from[0], i - 1, k*k]] | (i, j, k) in img }};
"""
    for name, control in BORDERS.items()
)


@pytest.mark.parametrize("flags", BUILDS)
def test_indexing_equals_numpy(work, flags):
    program = work.build(INDEXING, *flags)
    courses = [((1, 1, 1), (0, 0, 0)), ((2, 3, -1), (-3, 1, 2)), ((-1, -2, 0), (20, 9, -1)), ((0, 1, 2), (5, -50, 0)),
               ((1, 1, 1), (2**31 - 9, 0, 0)), ((2**30, 1, 1), (0, 2, 1))]  # fmt: skip
    for n, (size, (step, start)) in enumerate(itertools.product(SIZES, courses)):
        array = noise(size, TYPES[(n + n // len(TYPES)) % len(TYPES)], n)
        work.run(program, "-img", write_image(work.folder / "in.nrrd", array, 3), "-step", *step, "-from", *start)
        i, j, k = np.indices(size, "int64" if "--long-int" in flags else "int32")
        a, b = np.array(step, i.dtype), np.array(start, i.dtype)
        places = [(a[0] * i + b[0], a[1] * j + b[1], a[2] * k + b[2]), (i - 2, j + 1, k), (i + 1, j - 3, k),
                  (i + 40, j, k - 1), (j + b[0], i - 1, k * k)]  # fmt: skip
        for name in BORDERS:
            got = read_array(work.folder / f"{name}_reads.nrrd")
            want = np.array([voxels(array, name, [x.astype("int64") for x in place], 7) for place in places])
            np.testing.assert_array_equal(got, want.astype(got.dtype), f"{name} {size} {step} {start} {array.dtype}")


def test_indexing_of_vectors_in_fewer_dimensions_and_in_loops(work):
    program = work.build("""#version 2.1
input image(2)[3] img;
input image(1)[] line;
input int r = 2;
output image(2)[3] same = sample { img[i, j] | (i, j) in img };
output image(2)[] box = sample { sum { mirror(img)[i + d, j - d][1] | d in -r..r } | (i, j) in img };
output image(1)[] change = sample { wrap(line)[i + 1] - line[i] | (i) in line };
""")
    for sample_type in ("uint8", "float32"):
        array, line = noise((45, 9, 3), sample_type), noise(5000, sample_type)
        write_image(work.folder / "img.nrrd", array, 2)
        result = work.run(program, "-img", "img.nrrd", "-line", write_image(work.folder / "line.nrrd", line, 1))
        assert result.stderr == ""
        i, j = np.indices((45, 9))
        np.testing.assert_array_equal(read_array(work.folder / "same.nrrd"), np.moveaxis(array, -1, 0))
        box = sum(voxels(array[..., 1], "mirror", (i + d, j - d)) for d in range(-2, 3))
        np.testing.assert_allclose(read_array(work.folder / "box.nrrd"), box, atol=1e-4)
        reals = line.astype("float32")
        np.testing.assert_array_equal(read_array(work.folder / "change.nrrd"), np.roll(reals, -1) - reals)


def probing(dim, fields):
    """A program that samples each field on a grid, given in the index space of `img`."""
    tensor, product = ("real", "*") if dim == 1 else (f"tensor[{dim}]", "•")
    return f"""#version 2.1
input image({dim})[] img;
input image({dim})[2] pair;
input int[{dim}] sizes;
input {tensor} corner;
input {"real" if dim == 1 else f"tensor[{dim},{dim}]"} steps;
image({dim})[] place = grid(sizes, axes(img){product}corner + origin(img), axes(img){product}steps);
""" + "".join(
        f"output image({dim})[{shape}] out{n} = sample({field}, place);\n" for n, (shape, field) in enumerate(fields)
    )


FIELDS = {
    1: [("", "ctmr ⊛ mirror(img)"), ("2", "bspln5 ⊛ wrap(pair)"), ("", "∇(bspln3 ⊛ clamp(img))")],
    2: [("", "tent ⊛ border(img, 3)"), ("2,2", "∇⊗∇(c4hexic ⊛ wrap(img))"), ("2,2", "∇⊗(ctmr ⊛ clamp(pair))")],
    3: [("3", "∇(bspln3 ⊛ clamp(img))"), ("3,3", "∇⊗∇(bspln3 ⊛ mirror(img))"), ("2", "tent ⊛ wrap(pair)"),
        ("3", "∇(bspln5 ⊛ border(img, -5))")],
}  # fmt: skip

# On the samples, between them, strided, reversed, far outside; then steps that are not quite whole.
COURSES = [([0, 0, 0], [1, 1, 1]), ([0.5, 0, 0.25], [1, 1, 1]), ([-3, 1, -1], [2, 3, 0.7]), ([30, 9.5, 2], [-1, -2, 1]),
           ([-70, 40, 9], [1, 1, 1]), ([0, 0, 0], [1.0005, 1, 1]), ([0, 0, 0], [1, 0.999, 1]),
           ([0.002, 0, 0], [1, 1, 1]), ([0, 0, 0], [5, 1, 1])]  # fmt: skip


def compare_with_interpreter(work, dim, flags, cases):
    program = work.build(probing(dim, FIELDS[dim]), *flags)
    for n, (size, (start, steps)) in enumerate(cases):
        size, sample_type = size[:dim], ["float32", "int16", "float64", "uint8"][n % 4]
        axes, origin = oblique(dim, n) if n % 2 else (np.eye(dim), np.zeros(dim))
        for name, shape in (("img", size), ("pair", (*size, 2))):
            write_image(work.folder / f"{name}.nrrd", noise(shape, sample_type, n), dim, axes, origin)
        sizes = [min(x, 40) + 2 for x in size[: dim - 1]] + [min(size[-1], 1100 if dim == 1 else 5)]
        arguments = ["-img", "img.nrrd", "-pair", "pair.nrrd", "-sizes", *sizes, "-corner", *start[:dim],
                     "-steps", *np.diag(steps[:dim]).ravel()]  # fmt: skip
        work.run(program, *arguments)
        got = [read_array(work.folder / f"out{k}.nrrd") for k in range(len(FIELDS[dim]))]
        work.diderotc("--double", "--disable=all", "--target=interpreter", "--run", "program.diderot", *arguments)
        for k, array in enumerate(got):
            want = read_array(work.folder / f"out{k}.nrrd")
            # A float's position is uncertain by an epsilon of the coordinates, and the samples are white noise.
            doubt = 1e-11 if "--double" in flags else 2e-6 * (10 + np.abs(origin).max() + max(sizes) * max(steps))
            assert np.abs(array - want).max() <= doubt * max(100, np.abs(want).max()), (k, size, start, steps)


@pytest.mark.parametrize("flags", BUILDS)
def test_probes_on_grids_equal_the_interpreter(work, flags):
    compare_with_interpreter(work, 3, flags, zip(itertools.cycle(SIZES[:4]), COURSES * 2))


@pytest.mark.parametrize("dim", [1, 2])
def test_probes_on_grids_of_fewer_dimensions(work, dim):
    compare_with_interpreter(work, dim, [], zip(itertools.cycle(SIZES), COURSES * 2))


def test_a_probe_on_the_samples_leaves_out_their_neighbours(work):
    """This shows that the rows were used, even on an oblique grid: 0 times NaN would be NaN."""
    program = work.build("""#version 2.1
input image(3)[] img;
output image(3)[] same = sample(tent ⊛ img, img);
""")
    array = noise((150, 70, 30))
    array[::3, ::2, ::2] = np.nan
    for seed in range(8):
        result = work.run(program, "-img", write_image(work.folder / "in.nrrd", array, 3, *oblique(3, seed)))
        assert result.stderr == ""
        np.testing.assert_array_equal(read_array(work.folder / "same.nrrd"), array)


def test_an_int_in_a_position_wraps_round(work):
    program = work.build("""#version 2.1
input image(1)[] img;
output image(1)[] jittered = sample { (tent ⊛ clamp(img))(20 + real(i*1073741824)/1073741824) | (i) in img };
""")
    array = noise(40)
    work.run(program, "-img", write_image(work.folder / "in.nrrd", array, 1))
    np.testing.assert_array_equal(read_array(work.folder / "jittered.nrrd"), np.tile(array[[20, 21, 18, 19]], 10))


def test_only_a_read_that_happens_outside_warns(work):
    program = work.build("""#version 2.1
input image(2)[] img;
input int guard = 1;
input real shift = 0;
output real a = sum { img[i - 1, j] if i >= guard else 0 | (i, j) in img };
output real b = sum { (tent ⊛ img)(p + [0, shift]) | p in img };
""")
    image = write_image(work.folder / "in.nrrd", noise((40, 9)), 2)
    assert work.run(program, "-img", image).stderr == ""
    assert "program.diderot:5: warning:" in work.run(program, "-img", image, "-guard", 0).stderr
    assert "program.diderot:6: warning:" in work.run(program, "-img", image, "-shift", 0.5).stderr


def test_explain_gives_each_read_its_shape(work):
    work.write("p.diderot", """#version 2.1
input image(2)[] img;
field#0(2)[] F = tent ⊛ clamp(blur(img, 1));
output real total = sum { img[i + 1, j] + img[j, i] + img[i*i, j] + F([i, j]) | (i, j) in img };
""")  # fmt: skip
    said = work.diderotc("--check", "--explain", "p.diderot").stdout
    assert "p.diderot:3: `blur(img, 1)` is a filter" in said
    assert "is a stage, which is reduced as it goes" in said
    assert "`img[i + 1, j]` is read by rows" in said
    assert "`img[j, i]` is fetched for each lane, not by rows: its axes are not in the order" in said
    assert "`img[i*i, j]` is fetched for each lane, not by rows: its place is not a multiple" in said
    assert "`F([i, j])` is summed by rows if" in said
