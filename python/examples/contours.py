#!/usr/bin/python3
"""Move particles onto a contour of one slice of an MRI scan, and plot them before and after.

usage: contours.py [PICTURE.png]      with no file name, it opens a window
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import nibabel
import numpy as np

import diderot

SOURCE = """#version 2.0
input image(2)[] img;
input vec2[] seeds;
input real level ("the value whose contour is sought");

field#2(2)[] F = bspln3 ⊛ img;

strand Particle(vec2 seed) {
    output vec2 x = seed;
    output real value = 0;
    int steps = 0;
    update {
        if (!inside(x, F) || steps > 20) die;
        value = F(x);
        if (|value - level| < 0.05) stabilize;
        vec2 g = ∇F(x);
        if (|g| < 0.5) die;
        vec2 move = (level - value) * g / (g • g);   // Newton's step, of at most 1 mm
        x += move / max(1.0, |move|);
        steps += 1;
    }
}

create_collection { Particle(p) | p in seeds }
"""
SCAN = Path(__file__).resolve().parents[2] / "examples" / "data" / "ch2.nii.gz"
LEVEL = 95.0  # between grey and white matter

# One axial slice, with the part of the scan's affine that places it in millimetres.
scan = nibabel.Nifti1Image.from_filename(SCAN)
plane = np.asarray(scan.dataobj[:, :, 95])
affine = np.asarray(scan.affine)[np.ix_([0, 1, 3], [0, 1, 3])]
low, high = (affine @ (0, 0, 1))[:2], (affine @ (plane.shape[0] - 1, plane.shape[1] - 1, 1))[:2]
seeds = np.random.default_rng(0).uniform(low, high, (30000, 2))

contours = diderot.compile(source=SOURCE)
with contours.start(img=diderot.Image(plane, affine), seeds=seeds, level=LEVEL) as run:
    run.step()
    early = run.snapshot()
    final = run.finish()
    error = abs(final["value"] - LEVEL).max()
    print(f"{run.stable} particles reached the contour in {run.steps} steps, to within {error:.3f}")

edges = (low[0] - 0.5, high[0] + 0.5, low[1] - 0.5, high[1] + 0.5)
figure, panels = plt.subplots(1, 2, figsize=(10, 6), sharey=True, layout="tight")
for panel, state, title in zip(panels, (early, final), ("After one step", "At the end")):
    # An array's first index is x, where Matplotlib's is y.
    panel.imshow(plane.T, origin="lower", cmap="gray", extent=edges)
    panel.scatter(*state["x"].T, s=0.6, color="orange", linewidths=0)
    panel.set(title=title, xlabel="mm")
if len(sys.argv) > 1:
    figure.savefig(sys.argv[1], dpi=120)
else:
    plt.show()
