"""Running the manual's commands as a reader would, and comparing the pictures that it shows."""

import os
from pathlib import Path

import numpy as np
from PIL import Image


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
