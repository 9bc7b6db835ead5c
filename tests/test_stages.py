"""What stages make of their items, how they fail, and what memory they hold."""

import math
import resource
import sys

import numpy as np
import pytest
from conftest import needs, needs_target
from grids import noise, oblique, read_array, write_image
from test_mpi import launch

SINKS = """#version 2.1
input image(3)[] img;
input real cut = 50;
input int bins = 40;
output real total = sum { img[i,j,k] | (i, j, k) in img };
output vec3 centre = mean { [i, j, k]*img[i,j,k] | (i, j, k) in img, img[i,j,k] > cut };
output real least = min { img[i,j,k] | (i, j, k) in img, img[i,j,k] > cut };
output int most = max { int(img[i,j,k]) - j | (i, j, k) in img };
output int count = sum { 1 | (i, j, k) in img, img[i,j,k] > cut };
output real factor = product { 1 + img[i,j,k]/1e5 | (i, j, k) in img, i == 0 };
output bool[2] tests = {all { img[i,j,k] > cut | (i, j, k) in img, i > 0 }, exists { img[i,j,k] > cut | (i, j, k) in img }};
output int[] counts = histogram(bins, { int(img[i,j,k]) | (i, j, k) in img, k != 1 });
output real[] sums = histogram(bins, { i - 3 | (i, j, k) in img }, { img[i,j,k] | (i, j, k) in img });
output int[2][] places = { {i, k} | (i, j, k) in img, img[i,j,k] > cut || i + j + k == 0 };
output image(3)[2] both = sample { [img[i,j,k], j] | (i, j, k) in img };
"""
NAMES = [line.split(" = ")[0].split()[-1] for line in SINKS.splitlines() if line.startswith("output")]


def outputs(work):
    return {name: read_array(work.folder / f"{name}.nrrd") for name in NAMES}


def check_sinks(got, array, bins, epsilon):
    a, kept = array.astype(float), array > 50
    i, j, k = np.indices(a.shape)
    assert abs(got["total"][0] - math.fsum(a.flat)) <= 16 * epsilon * np.abs(a).sum()
    np.testing.assert_allclose(got["centre"], [(x * a)[kept].mean() for x in (i, j, k)], rtol=17 * epsilon)
    assert got["least"] == a[kept].min() and got["most"] == (a.astype(int) - j).max() and got["count"] == kept.sum()
    np.testing.assert_allclose(got["factor"], np.prod(1 + a[0] / 1e5), rtol=a[0].size * epsilon)
    assert list(got["tests"]) == [kept[1:].all(), True]
    numbers = a.astype(int)[k != 1]
    np.testing.assert_array_equal(got["counts"], np.bincount(numbers[(numbers >= 0) & (numbers < bins)], None, bins))
    for n, weight in enumerate(got["sums"]):
        assert abs(weight - math.fsum(a[n + 3 : n + 4].flat)) <= 16 * epsilon * np.abs(a[n + 3 : n + 4]).sum()
    kept[0, 0, 0] = True
    np.testing.assert_array_equal(got["places"], [i.T[kept.T], k.T[kept.T]])
    np.testing.assert_array_equal(got["both"], [a, j])


@pytest.mark.parametrize("flags", [[], ["--double", "--long-int"], ["--target=interpreter"]], ids=" ".join)
def test_sinks_equal_numpy_with_the_same_bits_for_any_workers(work, flags):
    work.write("p.diderot", SINKS)
    for size, bins in (((1, 9, 1), 1), ((61, 35, 9), 40), ((1500, 2, 3), 2000)):
        array = noise(size)
        command = [*flags, "--run", "p.diderot", "-img", write_image(work.folder / "in.nrrd", array, 3), "-bins", bins]
        work.diderotc(*command, "-n", 1)
        one = outputs(work)
        check_sinks(one, array, bins, np.finfo(one["total"].dtype).eps)
        work.diderotc(*command, "-n", 2)
        assert all(one[name].tobytes() == got.tobytes() for name, got in outputs(work).items())

    work.diderotc(*command, "-cut", 1000)
    nothing = outputs(work)
    assert np.isnan(nothing["centre"]).all() and nothing["least"] == np.inf and nothing["count"] == 0
    result = work.diderotc(*command, "-bins", -2, status=1)
    assert result.stderr.startswith("p.diderot:12: error: ") and "-2" in result.stderr


def test_a_long_sum_loses_no_more_than_a_short_one(work):
    work.write("p.diderot", """#version 2.1
image(3)[] g = grid({300, 300, 300}, [0, 0, 0], identity[3]);
output real total = sum { 0.1 | p in g };
output real[] bin = histogram(1, { 0 | p in g }, { 0.1 | p in g });
""")  # fmt: skip
    work.diderotc("--run", "p.diderot")
    for name in ("total", "bin"):
        np.testing.assert_allclose(read_array(work.folder / f"{name}.nrrd"), 27e5, rtol=16 * 2.0**-23)


FAILING = """#version 2.1
input image(3)[] img;
int[] table = {1, 2, 3};
output image(3)[] looked = sample { table[int(img[i,j,k])] | (i, j, k) in img };
"""
FAILING_ERROR = "program.diderot:4: error: index 7 is out of range for a length of 3 at the sample (30, 58, 2)\n"


def write_failing_image(work):
    array = np.zeros((50, 60, 40), "uint8")
    array[30, 58, 2], array[31, 58, 2], array[0, 0, 3], array[5, 5, 39] = 7, 8, 9, 10
    return write_image(work.folder / "in.nrrd", array, 3)


def test_the_first_sample_that_fails_is_reported(work):
    image = write_failing_image(work)
    assert work.run(work.build(FAILING), "-img", image, status=1).stderr == FAILING_ERROR
    assert work.interpret(FAILING, "-img", image, status=1).stderr == FAILING_ERROR
    assert not (work.folder / "looked.nrrd").exists()


CHAINED = """#version 2.1
input image(3)[] img;
image(3)[2] pair = sample { [img[i,j,k]/3, i] | (i, j, k) in img };
image(3)[] product = sample { pair[i,j,k][0]*pair[i,j,k][1] | (i, j, k) in pair };
image(3)[] twice = sample { 2*product[i,j,k] | (i, j, k) in product };
image(3)[] shifted = sample { wrap(twice)[i + 1, j, k] | (i, j, k) in img };
output real total = sum { shifted[i,j,k] | (i, j, k) in img };
output real most = max { shifted[i,j,k]*j | (i, j, k) in img };
"""


def test_a_stage_that_reads_each_sample_in_place_takes_in_the_one_before(work):
    work.write("p.diderot", CHAINED)
    said = work.diderotc("--check", "--explain", "p.diderot").stdout
    assert [line.split(":")[1] for line in said.splitlines() if "makes no image" in line] == ["3", "4"]
    array = noise((20, 9, 5))
    work.diderotc("--run", "p.diderot", "-img", write_image(work.folder / "in.nrrd", array, 3))
    i, j, _ = np.indices(array.shape, "float32")
    shifted = np.roll(2 * (array / np.float32(3) * i), -1, 0)
    assert read_array(work.folder / "most.nrrd") == (shifted * j).max()
    np.testing.assert_allclose(read_array(work.folder / "total.nrrd"), shifted.sum(dtype=float), atol=0.5)


# ---- A strand for each voxel ----

VOXELS = """#version 2.0
input image(3)[] img;
input int width = 0;
field#2(3)[] F = bspln3 ⊛ clamp(img);
int[] table = {1, 2, 3};
strand Voxel(int i, int j, int k) {
    output vec3 slope = [0, 0, -1];
    output bool high = false;
    output int number = i + 100*j;
    update {
        vec3 p = axes(img)•[i, j, k] + origin(img);
        slope = ∇F(p);
        high = i > j;
        if (k == width) { number = table[i]; }
        stabilize;
    }
    stabilize { number += 10000*k; }
}
create_array { Voxel(i, j, k) | k in 1..size(img)[2]-1, j in 0..size(img)[1]-1, i in 0..size(img)[0]-1 }
"""


def test_strands_that_update_once_run_as_a_stage(work):
    staged, plain = work.build(VOXELS, "--snapshot"), work.build(VOXELS, "--disable=once", name="plain")
    assert "so they run as a stage" in work.diderotc("--check", "--explain", "program.diderot").stdout
    for size in ((3, 20, 4), (37, 11, 5)):
        image = write_image(work.folder / "in.nrrd", noise(size), 3, *oblique(3))
        results = []
        for command in ([plain], [staged], [staged, "-s", 1]):
            work.run(*command, "-img", image)
            results.append([read_array(work.folder / f"{name}.nrrd") for name in ("slope", "high", "number")])
        for want, got, with_snapshots in zip(*results):
            np.testing.assert_allclose(got, want, atol=0.05 if want.dtype.kind == "f" else 0)
            np.testing.assert_array_equal(with_snapshots, got)
    assert (read_array(work.folder / "slope-0000.nrrd")[2] == -1).all()
    error = work.run(staged, "-img", image, "-width", 2, status=1).stderr
    assert error.endswith("index 3 is out of range for a length of 3 in strand Voxel (k = 2, j = 0, i = 3)\n")


# ---- Across processes ----


@needs_target("mpi")
@needs("mpirun")
@pytest.mark.unsanitizable
def test_processes_share_a_stage(work):
    image = write_image(work.folder / "in.nrrd", noise((61, 35, 9)), 3)
    for source, names in ((SINKS, NAMES), (VOXELS, ["slope", "high", "number"])):
        program = work.build(source, "--target=mpi")
        work.run(program, "-img", image)
        alone = [(work.folder / f"{name}.nrrd").read_bytes() for name in names]
        launch(work, 3, program, "-img", image)
        assert [(work.folder / f"{name}.nrrd").read_bytes() for name in names] == alone
    result = launch(work, 3, work.build(FAILING, "--target=mpi"), "-img", write_failing_image(work), status=1)
    assert result.stderr == FAILING_ERROR


# ---- Memory ----


# A child's peak starts from its parent's, so the parent must be small.
PEAK = "import os, sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"


@pytest.mark.unsanitizable
def test_a_run_holds_only_the_images_that_it_can_still_read(work):
    program = work.build("""#version 2.1
input image(3)[] img;
image(3)[] soft = blur(img, 1);
image(3)[] softer = blur(soft, 1);
output image(3)[] result = sample { 2*softer[i,j,k] | (i, j, k) in img };
initialize {
    foreach (int step in 1..20) {
        image(3)[] u = clamp(result);
        if (step % 3 == 0) { result = blur(u, 0.5); }
        else { result = sample { (u[i-1,j,k] + u[i,j,k+1])/2 | (i, j, k) in u }; }
    }
}
""")
    array = np.ones((320, 320, 320), "float32")
    write_image(work.folder / "in.nrrd", array, 3)
    kilobytes = int(work.run(sys.executable, "-c", PEAK, program, "-img", "in.nrrd").stdout)
    assert 1024 * kilobytes < 3.2 * array.nbytes
    np.testing.assert_allclose(read_array(work.folder / "result.nrrd"), 2, rtol=1e-5)


@pytest.mark.unsanitizable
@pytest.mark.parametrize("flags", [[], ["--target=interpreter"]], ids=" ".join)
def test_images_loaded_in_a_loop_are_freed(work, flags):
    work.write("p.diderot", """#version 2.0
real total = 0;
initialize {
    foreach (int k in 1..1000) {
        image(3)[] scan = load_image("frame.nrrd");
        total += (tent ⊛ scan)([30, 30, 30]);
    }
}
strand S(int i) { output real y = total; update { stabilize; } }
create_array { S(i) | i in 0..0 }
""")  # fmt: skip
    write_image(work.folder / "frame.nrrd", np.ones((64, 64, 64), "float32"), 3)
    work.diderotc(*flags, "--run", "p.diderot")
    limit = 900 << 20
    work.diderotc(*flags, "--run", "p.diderot", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)))
    assert read_array(work.folder / "y.nrrd") == 1000


def test_a_grid_too_large_for_memory_is_refused_with_its_size(work):
    source = "#version 2.1\noutput image(3)[9] a = sample { zeros[9] | p in grid({6000, 6000, 6000}, zeros[3], identity[3]) };"
    error = work.interpret(source, status=1, timeout=20).stderr
    assert error.startswith("program.diderot:2: error: out of memory: an image of 6000 x 6000 x 6000 samples needs")
