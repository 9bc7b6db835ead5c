"""Probes against answers that owe nothing to the compiler. tests/oracle/ runs a long campaign."""

import re
import sys

import nibabel
import numpy as np
import pytest
from oracle.images import Image, write_nrrd


def campaign(work, *options, compiler=None, status=0):
    command = [sys.executable, "-B", "-m", "tests.oracle", compiler or work.compiler, "--keep=found", *options]
    result = work.run(*command, env={"PYTHONPATH": str(work.root)}, status=None, timeout=900)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


def test_interpreted_compositions_match_closed_forms(work):
    report = campaign(work, "--seeds", 0, 6, "--each=80", "--targets=interpreter")
    assert "480 compositions, 0 wrong" in report
    assert re.search(r"^(\d+) of \1 operators used", report)


def test_compiled_compositions_match_closed_forms(work):
    assert "30 compositions, 0 wrong" in campaign(work, "--seeds", 6, 3, "--each=10", "--targets=parallel")


def test_a_wrong_kernel_is_noticed(work):
    faulty = work.write("faulty", f"#!/bin/sh\nsed -i s/bspln5/c4hexic/ program.diderot\nexec '{work.compiler}' \"$@\"\n")
    faulty.chmod(0o755)
    assert "is off by" in campaign(work, "--seeds", 1, 1, "--targets=interpreter", compiler=faulty, status=1)


TEEM_KERNELS = {
    "c2ctmr": ["cubic:0,0.5", "cubicd:0,0.5", "cubicdd:0,0.5"],
    "bspln3": ["bspln3", "bspln3d", "bspln3dd"],
    "bspln5": ["bspln5", "bspln5d", "bspln5dd"],
    "c4hexic": ["c4h", "c4hd", "c4hdd"],
}


@pytest.mark.parametrize("flags, tolerance", [("--double", 1e-11), ("", 1e-4)])
def test_a_real_scan_matches_gage(work, flags, tolerance):
    """As its NIfTI file places it, and again with oblique axes. The tolerance is a part of the largest answer."""
    scan = work.root / "examples" / "data" / "ch2.nii.gz"
    shown = ", ".join(f'{d}(img ⊛ {kernel})(p), " "' for kernel in TEEM_KERNELS for d in ("", "∇", "∇⊗∇"))
    source = f"""#version 2.0
        input image(3)[] img = load_image("{scan}");
        vec3[] places = load_sequence("places.nrrd");
        strand S(vec3 p) {{ output int done = 0; update {{ print({shown}, "\\n"); stabilize; }} }}
        create_array {{ S(p) | p in places }}"""
    program = work.build(source, *flags.split())
    work.run("gcc", work.root / "tests" / "oracle" / "gage.c", "-o", "gage", "-lteem")

    nifti, random = nibabel.load(scan), np.random.default_rng(1)
    samples, straight, origin = np.asarray(nifti.dataobj)[..., None], nifti.affine[:3, :3], nifti.affine[:3, 3]
    oblique = np.array([[0.9, 0.2, -0.1], [-0.3, 1.1, 0.2], [0.1, 0.3, -1.4]])
    for axes, file in [(straight, scan), (oblique, "scan.nrrd")]:
        Image(samples, axes, origin).write(work.folder / "scan.nrrd")
        cells = random.integers(3, np.array(samples.shape[:3]) - 4, (500, 3))
        places = ((cells + random.uniform(0.01, 0.99, cells.shape)) @ axes.T + origin).astype(np.float32)
        write_nrrd(work.folder / "places.nrrd", places)
        printed = work.run(program, "-img", file).stdout
        got = np.array(re.findall(r"[^][,\s]+", printed), dtype=float).reshape(len(places), len(TEEM_KERNELS), 13)
        positions = "".join("{!r} {!r} {!r}\n".format(*place) for place in places.tolist())
        for k, kernels in enumerate(TEEM_KERNELS.values()):
            want = np.loadtxt(work.run("./gage", "scan.nrrd", *kernels, input=positions).stdout.splitlines())
            for part in (slice(0, 1), slice(1, 4), slice(4, 13)):
                largest = abs(want[:, part]).max()
                assert largest > 10
                np.testing.assert_allclose(got[:, k, part], want[:, part], rtol=0, atol=tolerance * largest, err_msg=kernels[0])
