"""How the GPU's scripts run the programs of grids/: on a small block, and on a whole scan."""

from __future__ import annotations

from pathlib import Path

import inputs
import nibabel
import numpy as np

AFFINE = "-turn 0.95 -0.27 -0.14 0.25 0.96 -0.16 0.17 0.12 0.98 -shift 2.3 -1.7 0.6"

# By name: the program, and its arguments besides -img. {labels} goes with the image.
JOBS = {
    "gradient-strands": ("gradient-strands", ""),
    "gradient": ("gradient", ""),
    "resample": ("resample", AFFINE),
    "resample-cubic": ("resample-cubic", AFFINE),
    "blur-2": ("blur", "-sigma 2"),
    "blur-8": ("blur", "-sigma 8"),
    "vesselness": ("vesselness", "-scales ../data/scales.txt"),
    "diffusion": ("diffusion", "-steps 20"),
    "label-means": ("label-means", "-labels ../data/{labels}.nrrd"),
}


def arguments(job: str, image: str, labels: str) -> str:
    return f"-img ../data/{image}.nrrd {JOBS[job][1].format(labels=labels)}"


def write_data(folder: Path, sides: tuple[int, int, int]) -> None:
    """The atlas `aal`; `block`, of floats from the middle of the scan; and its `block-labels`."""
    inputs.write_scan(folder / "aal.nrrd", "aal")
    scan = np.asarray(nibabel.load(inputs.SCANS / "ch2.nii.gz").dataobj).T
    block = scan[60:, 70:, 50:][: sides[2], : sides[1], : sides[0]].astype(np.float32)
    labels = (np.indices(block.shape).sum(0) % 116).astype(np.uint8)
    for name, samples in ("block", block), ("block-labels", labels):
        inputs.write_nrrd(folder / f"{name}.nrrd", samples, [-side / 2 for side in sides], [1, 1, 1])
    (folder / "scales.txt").write_text("1\n2\n4\n")
