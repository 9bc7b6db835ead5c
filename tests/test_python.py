"""The Python package, in this process and freshly installed."""

import gc
import multiprocessing
import os
import pickle
import re
import shutil
import signal
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nibabel
import numpy as np
import pytest
import SimpleITK
from conftest import DIDEROTC, ROOT, needs_target

sys.path.insert(0, str(ROOT / "python"))
import diderot  # noqa: E402

# Python cannot load a library that was built with a sanitizer.
pytestmark = pytest.mark.unsanitizable

SAMPLE = """#version 2.0
input image(3)[] img ("a volume");
input image(2)[2,2] mats = load_image("absent.nrrd");
input vec3[] points;
field#0(3)[] F = tent ⊛ clamp(img);
field#0(2)[2,2] M = tent ⊛ clamp(mats);
strand Sample(vec3 p) {
    output real value = 0;
    output mat2 matrix = zeros[2,2];
    update { value = F(p); matrix = M([1, 2]); stabilize; }
}
create_array { Sample(p) | p in points }
"""

ECHO = """#version 2.0
input bool flag = false;
input int count = 1;
input real ϕ = 0;
input string self = "me";
input tensor[2,3] t = zeros[2,3];
input vec2[2] pair = {[0, 0], [0, 0]};
input int[] numbers = {};
input string[] words = {};
input int rounds = 1;
strand Echo(int j, int i) {
    output bool b = flag;
    output int n = count + 10 * j + i;
    output real r = ϕ;
    output tensor[2,3] tt = t;
    output vec2[2] pp = pair;
    output vec2[] trail = {};
    output int[] ns = numbers;
    output int age = 0;
    update {
        if (age == 0 && i + j == 0 && rounds != 1) { print(self); foreach (string w in words) { print(" ", w); } print("\\n"); }
        if (age < i) trail = trail @ [real(j), real(age)];
        if (rounds > 0) age += 1; else age = 1;
        if (age >= 3 * rounds && rounds > 0) stabilize;
    }
}
create_array { Echo(j, i) | j in 0..1, i in 0..2 }
"""

AFFINE = np.array([[0, 2, 0.5, -3], [-1, 0, 0, 4], [0, 0.25, 3, 1], [0, 0, 0, 1]])
VOLUME = np.arange(4 * 5 * 6).reshape(4, 5, 6)
INDICES = np.array([[0, 0, 0], [3, 1, 2], [1, 4, 5]])
MATRICES = np.arange(3 * 4 * 4.0).reshape(3, 4, 2, 2)


@pytest.fixture(scope="module", autouse=True)
def environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(Path(DIDEROTC).parent), prepend=os.pathsep)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module")
def sample():
    return diderot.compile(source=SAMPLE)


@pytest.fixture(scope="module")
def echo():
    return diderot.compile(source=ECHO, double=True)


@pytest.fixture(scope="module")
def count():
    return diderot.compile(ROOT / "tests" / "clients" / "count.diderot", target="sequential", long_int=True)


def check_samples(sample, image, affine=AFFINE, volume=VOLUME):
    points = nibabel.affines.apply_affine(affine, INDICES)
    values = sample(img=image, mats=MATRICES, points=points)["value"]
    np.testing.assert_allclose(values, volume[tuple(INDICES.T)], atol=1e-4)


# ---- Images ----


@pytest.mark.parametrize("dtype", ["i1", "u1", ">i2", "u2", "i4", ">u4", "i8", "u8", "f2", "f4", ">f8", "g", "?"])
def test_every_sample_type(sample, dtype):
    volume = VOLUME.astype(dtype)
    check_samples(sample, volume, np.eye(4), volume.astype(float))


def test_strides_do_not_matter(sample):
    padded = np.zeros((8, 5, 6, 3), np.int16)
    padded[::-2, :, :, 1] = VOLUME
    for array in (VOLUME, np.asfortranarray(VOLUME), padded[::-2, :, :, 1], VOLUME[..., None], VOLUME.tolist()):
        check_samples(sample, diderot.Image(array, AFFINE))
    plane = np.broadcast_to(VOLUME[:, :, :1], VOLUME.shape)
    check_samples(sample, diderot.Image(plane, AFFINE), volume=plane)


def test_components_come_last(sample):
    swapped = MATRICES.swapaxes(2, 3)
    for array, wanted in ((MATRICES, MATRICES), (MATRICES.reshape(3, 4, 4), MATRICES), (swapped, swapped)):
        assert (sample(img=VOLUME, mats=array, points=[[0, 0, 0]])["matrix"][0] == wanted[1, 2]).all()
    colours = MATRICES.astype(np.uint8).reshape(3, 4, 4).view([(band, "u1") for band in "RGBA"])
    for image in (nibabel.Nifti1Image(MATRICES.reshape(3, 4, 1, 1, 4), np.eye(4)), nibabel.Nifti1Image(colours, np.eye(4))):
        assert (sample(img=VOLUME, mats=image, points=[[0, 0, 0]])["matrix"][0] == MATRICES[1, 2]).all()


def test_nibabel_images_and_their_files_agree(sample, tmp_path):
    image = nibabel.Nifti1Image(VOLUME.astype(np.int16), AFFINE)
    check_samples(sample, image)
    image.header.set_slope_inter(0.5, -7)
    path = tmp_path / "scaled é.nii.gz"
    image.to_filename(path)
    for scaled in (nibabel.load(path), path, str(path)):
        check_samples(sample, scaled, volume=VOLUME * 0.5 - 7)


def test_a_simpleitk_image_keeps_its_frame(sample):
    image = SimpleITK.GetImageFromArray(VOLUME.T.astype(np.int16))
    image.SetDirection((0, 1, 0, -1, 0, 0, 0, 0, 1))
    image.SetSpacing((1, 2, 3))
    image.SetOrigin((5, 6, 7))
    check_samples(sample, image, np.array([[0, 2, 0, 5], [-1, 0, 0, 6], [0, 0, 3, 7], [0, 0, 0, 1]]))
    with pytest.warns(diderot.DiderotWarning, match="LPS space.*RAS space") as caught:
        sample(img=image, mats=diderot.Image(MATRICES, space="RAS"), points=[])
    assert caught[0].filename == __file__


# ---- Values ----


def test_every_type_goes_in_and_comes_out(echo, capsys):
    t, pair = np.arange(6).reshape(3, 2).T, [[1, 2], [3, 0.1]]
    out = echo(flag=True, count=-5, ϕ=0.1, self="é%s", t=t, pair=pair, numbers=range(3), words=["x", "", "yz"], rounds=2)
    assert capsys.readouterr().out == "é%s x  yz\n"
    assert list(out) == ["b", "n", "r", "tt", "pp", "trail", "ns", "age"]
    assert [out[name].dtype for name in ("b", "n", "r", "trail")] == [bool, np.int32, np.float64, object]
    assert out["b"].all() and (out["r"] == 0.1).all() and out["n"].tolist() == [[-5, -4, -3], [5, 6, 7]]
    assert out["tt"].shape == (2, 3, 2, 3) and (out["tt"] == t).all() and (out["pp"][1, 2] == pair).all()
    assert out["trail"].shape == (2, 3) and out["trail"][1, 0].shape == (0, 2)
    assert out["trail"][1, 2].tolist() == [[1, 0], [1, 1]] and out["ns"][0, 1].tolist() == [0, 1, 2]
    assert echo()["ns"][0, 0].shape == (0,)
    assert (echo(ϕ=10**30)["r"] == 1e30).all()


def test_nested_sequences_and_awkward_names():
    nested = diderot.compile(
        source="""#version 2.0
        input int[3][2] Δ'; input bool[2][] flags; input real[1] Delta_prime; input real ϑ; input int u03D1;
        strand S(int i) {
            output int[3][2] same = Δ';
            output int corner = Δ'[1][2] + u03D1;
            output bool[2][] kept = flags;
            output real[1] one = {Delta_prime[0] + ϑ};
            update { stabilize; }
        }
        create_array { S(i) | i in 0..0 }"""
    )
    table, flags = [[1, 2, 3], [4, 5, 6]], [[True, False], [False, False], [True, True]]
    out = nested(**{"Δ'": table}, flags=flags, Delta_prime=[2], ϑ=0.5, u03D1=10)
    assert {name: array[0].tolist() for name, array in out.items()} == {"same": table, "corner": 16, "kept": flags, "one": [2.5]}


def test_a_sequence_from_a_file(echo, tmp_path):
    (tmp_path / "numbers.txt").write_text("4\n5\n")
    assert echo(numbers=tmp_path / "numbers.txt")["ns"][0, 0].tolist() == [4, 5]


def test_a_program_describes_itself(sample):
    img, mats, points = sample.inputs.values()
    assert (img.description, img.dimension, img.has_default) == ("a volume", 3, False)
    assert (mats.shape, mats.has_default, points.dynamic, points.dtype) == ((2, 2), True, True, np.float32)
    assert repr(sample) == "<diderot.Program source.diderot(img, mats, points) -> value, matrix>"


@pytest.mark.parametrize(
    "inputs, error, message",
    [
        ({"cuont": 1}, TypeError, "did you mean 'count'"),
        ({"count": 2.5}, TypeError, "count needs integers"),
        ({"count": 2**31}, OverflowError, "count must be from"),
        ({"count": 2**70}, OverflowError, "count must be from"),
        ({"flag": "no"}, TypeError, "flag needs bools"),
        ({"ϕ": 1j}, TypeError, "needs real numbers"),
        ({"self": 3}, TypeError, "self needs a string"),
        ({"self": "a\0b"}, ValueError, "NUL"),
        ({"t": np.zeros((3, 2))}, ValueError, "t needs the shape (2, 3), not (3, 2)"),
        ({"numbers": 3}, ValueError, "numbers needs the shape (n,)"),
        ({"numbers": "absent.txt"}, diderot.RunError, "absent.txt"),
    ],
)
def test_a_bad_value(echo, inputs, error, message):
    with pytest.raises(error, match=re.escape(message)):
        echo(**inputs)


@pytest.mark.parametrize(
    "image, error, message",
    [
        (VOLUME[0], ValueError, "img needs an array of the shape (i, j, k), not (5, 6)"),
        (MATRICES, ValueError, "img needs an array of the shape (i, j, k)"),
        (VOLUME[:0], diderot.RunError, "each must be from 1"),
        (VOLUME * 1j, TypeError, "complex"),
        (None, TypeError, "needs a path"),
        (diderot.Image(VOLUME, np.eye(3)), ValueError, "must have the shape (4, 4)"),
        (diderot.Image(VOLUME, AFFINE.T), ValueError, "the last row"),
        (diderot.Image(VOLUME, np.diag([1, 0, 1, 1])), diderot.RunError, "singular"),
        ("absent.nii", diderot.RunError, "absent.nii"),
    ],
)
def test_a_bad_image(sample, image, error, message):
    with pytest.raises(error, match=re.escape(message)):
        sample(img=image, mats=MATRICES, points=[])


def test_errors_carry_the_message(count, monkeypatch):
    with pytest.raises(diderot.CompileError, match=r"source.diderot:3:\d+: error: .*nowhere"):
        diderot.compile(source=SAMPLE.replace('load_image("absent.nrrd")', "nowhere"))
    with pytest.raises(diderot.CompileError, match="absent.diderot"):
        diderot.compile("absent.diderot")
    with pytest.raises(diderot.RunError, match="the input n has no default"):
        count()
    with pytest.raises(diderot.RunError, match="count.diderot:11: error: division by zero"):
        count(n=2, divisor=0)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(diderot.CompileError, match="not on the PATH"):
        diderot.compile(source=SAMPLE)


# ---- Running ----


def test_a_collection_in_steps(count):
    assert count(n=5)["square"].tolist() == [1, 9, 25] and count(n=0)["square"].shape == (0,)
    with count.start(n=5) as run:
        assert (run.step(2), run.steps, run.active, run.stable) == (2, 2, 3, 1)
        assert run.outputs()["square"].tolist() == [1]
        assert [frame["square"].tolist() for frame in run.frames(2)] == [[1, 4, 4, 4], [1, 9, 16], [1, 9, 25]]
        assert run.step() == 0
    with pytest.raises(diderot.RunError, match="closed"):
        run.step()
    assert count.start(n=5).finish(limit=3)["square"].tolist() == [1, 9]
    assert len(list(count.start(n=5))) == 6


class Alarm:
    """Stands for sys.stdout, and sends Ctrl-C from another Python thread once the program prints."""

    def write(self, text):
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()


def test_ctrl_c_stops_a_run_that_never_ends(echo, monkeypatch):
    """The timer's thread can only run if the GIL is released."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    run = echo.start(rounds=0)
    monkeypatch.setattr(sys, "stdout", Alarm())
    run.step()
    with pytest.raises(KeyboardInterrupt):
        run.finish()
    signal.signal(signal.SIGINT, before)
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join(30)
    with pytest.raises(diderot.RunError, match="the run has failed"):
        run.step()
    assert echo()["age"][0, 0] == 3


def test_a_failure_to_print_ends_the_run(echo, monkeypatch):
    with open(os.devnull) as unwritable:
        monkeypatch.setattr(sys, "stdout", unwritable)
        with pytest.raises(OSError, match="not writable"):
            echo(rounds=2)


def test_a_world_is_freed_without_the_collector(count):
    gc.disable()
    try:
        run = count.start(n=5)
        run.step()
        world = weakref.ref(run._world)
        run.close()
        assert world() is None
    finally:
        gc.enable()


def first_count(echo, count):
    return int(echo(count=count)["n"][0, 0])


def status_of_fork(job):
    child = multiprocessing.get_context("fork").Process(target=job, daemon=True)
    child.start()
    child.join(60)
    return child.exitcode


def test_threads_forks_and_pickles(echo):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(first_count, [echo] * 20, range(20))) == list(range(20))
    assert first_count(pickle.loads(pickle.dumps(echo)), 7) == 7

    run = echo.start()
    run.step()
    assert status_of_fork(lambda: os._exit(int(run.finish()["age"][0, 0]) + first_count(echo, 40))) == 43
    assert run.steps == 1


@needs_target("opencl")
def test_a_device_gives_the_same_and_refuses_a_fork(count):
    with pytest.raises(diderot.RunError, match="no device to choose"):
        diderot.compile(ROOT / "tests" / "clients" / "count.diderot", device="0")(n=1)
    on_device = diderot.compile(ROOT / "tests" / "clients" / "count.diderot", target="opencl", device="0")
    assert on_device(n=9)["square"].tolist() == count(n=9)["square"].tolist()

    with pytest.raises(diderot.RunError, match="division by zero"):
        on_device(n=2, divisor=0)
    assert on_device(n=5)["square"].tolist() == on_device(n=5)["square"].tolist() == [1, 9, 25]
    with pytest.raises(diderot.RunError, match="the input n has no default"):
        on_device()  # the world that it keeps has forgotten

    def try_in_child():
        with pytest.raises(diderot.RunError, match="spawn"):
            on_device(n=1)

    assert status_of_fork(try_in_child) == 0


def test_builds_are_cached_and_only_a_large_image_earns_another(tmp_path, monkeypatch):
    log, wrapper = tmp_path / "log", tmp_path / "logging-cc"
    wrapper.write_text(f'#!/bin/sh\necho >>"{log}"\nexec cc "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("CC", str(wrapper))
    path = tmp_path / "sample.diderot"
    path.write_text(SAMPLE)
    program = diderot.compile(path)
    check_samples(diderot.compile(path), VOLUME, np.eye(4))
    assert log.read_text() == "\n"

    path.write_text("the program keeps its own text")
    large = np.pad(VOLUME.astype(np.uint8), (0, 80))
    nibabel.Nifti1Image(large, AFFINE).to_filename(tmp_path / "large.nii")
    for image in (diderot.Image(large, AFFINE), tmp_path / "large.nii"):
        check_samples(program, image)
    assert log.read_text() == "\n\n"

    # Another type waits until the calls have taken long enough.
    monkeypatch.setattr(diderot._program, "_SECONDS_TO_EARN_A_BUILD", 1000)
    other = diderot.Image(large.astype(np.int16), AFFINE)
    check_samples(program, other)
    assert log.read_text() == "\n\n"
    monkeypatch.setattr(diderot._program, "_SECONDS_TO_EARN_A_BUILD", 1e-9)
    check_samples(program, other)
    assert log.read_text() == "\n\n\n"


def test_no_cache_is_needed(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)
    assert diderot.compile(ROOT / "tests" / "clients" / "count.diderot")(n=1)["square"].tolist() == [1]


# ---- Installed ----

DEMO = """
import sys, diderot, nibabel, numpy
assert diderot.__file__.startswith(sys.prefix) and open(diderot.__path__[0] + "/py.typed")
(picture,) = diderot.compile(sys.argv[1])(img=nibabel.load(sys.argv[2])).values()
assert picture.max() > 0.5 and picture.tobytes() == open("demo.nrrd", "rb").read()[-picture.nbytes:]
"""


def test_fresh_installations_render_the_demo_as_the_command_line_does(work):
    """The environments borrow NumPy and setuptools from the system, so no network is needed."""
    demo, scan = ROOT / "examples" / "head.diderot", ROOT / "examples" / "data" / "ch2.nii.gz"
    work.diderotc("--run", demo, "-img", scan, "-o", "demo.nrrd")

    checkout = work.folder / "checkout"
    shutil.copytree(ROOT / "python", checkout / "python", copy_function=shutil.copyfile)
    work.run("chmod", "-R", "u+w", checkout)
    git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
        work.run(*git, *command)
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    work.run(sys.executable, "-m", "pip", "wheel", *offline, checkout / "python")
    (wheel,) = work.folder.glob("diderot-*.whl")
    assert wheel.name.split("-")[1] == work.diderotc("--version").stdout.split()[1]

    for name, origin in (("wheel", wheel), ("git", f"git+{checkout.as_uri()}#subdirectory=python")):
        work.run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", name)
        work.run(f"{name}/bin/python", "-m", "pip", "install", "--ignore-installed", *offline, origin)
        work.run(f"{name}/bin/python", "-c", DEMO, demo, scan)


def test_the_example_plots_its_result(work):
    example = ROOT / "python" / "examples" / "contours.py"
    result = work.run(sys.executable, "-B", example, "plot.png", env={"PYTHONPATH": str(ROOT / "python")})
    assert (work.folder / "plot.png").read_bytes().startswith(b"\x89PNG")
    found, error = re.search(r"(\d+) particles.* within (\S+)", result.stdout).groups()
    assert int(found) > 1000 and float(error) < 0.1


def test_the_manual_s_code_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.S)), names)
    assert len(names["frames"]) > 2 and np.nanmax(names["frames"][-1]) > 200
