"""Running the manual's commands as a reader would: their scans, their results and the pictures that it shows."""

import os
import re
from pathlib import Path

import nibabel
import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation


def shell(work, command):
    """Run a command line with diderotc on the PATH. Gives its status and all that it wrote."""
    path = f"{Path(work.compiler).parent}{os.pathsep}{os.environ['PATH']}"
    result = work.run("sh", "-c", f"exec 2>&1; {command}", status=None, env={"PATH": path})
    return result.returncode, result.stdout


def picture(path):
    """Rows of RGB values from 0 to 1."""
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB")) / 255


def assert_looks_like(made, shown):
    """Rounding differs between CPUs, and moves a particle or an edge, so compare patches' means."""
    pictures = picture(made), picture(shown)
    assert pictures[0].shape == pictures[1].shape
    rows, columns = (size // 20 for size in pictures[0].shape[:2])
    difference = (pictures[0] - pictures[1])[: rows * 20, : columns * 20]
    patches = difference.reshape(rows, 20, columns, 20, 3).mean(axis=(1, 3))
    assert abs(patches).mean() < 0.01, f"{shown} is not what its command makes"


def array(work, name):
    """A float NRRD, with its slowest axis first."""
    header, data = (work.folder / name).read_bytes().split(b"\n\n", 1)
    sizes = re.search(rb"^sizes: (.*)", header, re.M)[1].split()
    return np.frombuffer(data, "f4").reshape([int(size) for size in reversed(sizes)])


def save_scan(work, name, samples, affine):
    nibabel.save(nibabel.Nifti1Image(samples, affine), work.folder / name)


def slanted(spacing, origin=(-20, 10, 5)):
    """The affine of an oblique grid."""
    affine = np.eye(4)
    affine[:3] = np.c_[Rotation.from_rotvec([0.3, -0.2, 0.4]).as_matrix() * spacing, origin]
    return affine


def positions(shape, affine):
    return nibabel.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1))
