"""evals and evecs, and derivatives through them, against NumPy."""

import itertools

import numpy as np
import pytest

SOLVER = """#version 2.0
input tensor[{n},{n}][] matrices;
strand S (int i) {{
    output tensor[{rows},{n}] system = zeros[{rows},{n}];
    update {{
        real[{n}] values = evals(matrices[i]);
        tensor[{n}][{n}] vectors = evecs(matrices[i]);
        system = [[{values}], {vectors}];
        stabilize;
    }}
}}
create_array {{ S(i) | i in 0..length(matrices)-1 }}
"""


def read_samples(path, kind):
    return np.frombuffer(path.read_bytes().split(b"\n\n", 1)[1], kind).astype(float)


def solve(work, matrices, kind, compiled):
    n = matrices.shape[1]
    source = SOLVER.format(
        n=n,
        rows=n + 1,
        values=", ".join(f"values[{i}]" for i in range(n)),
        vectors=", ".join(f"vectors[{i}]" for i in range(n)),
    )
    header = f"NRRD0004\ntype: double\ndimension: 2\nsizes: {n * n} {len(matrices)}\n"
    header += f"kinds: {n}D-matrix list\nendian: little\nencoding: raw\n\n"
    work.write("matrices.nrrd", header.encode() + matrices.astype("<f8").tobytes())
    flags = ["--double"] if kind == np.float64 else []
    arguments = ["-matrices", "matrices.nrrd", "-o", "system.nrrd"]
    if compiled:
        work.run(work.build(source, *flags), *arguments)
    else:
        work.interpret(source, *arguments, flags=flags)
    system = read_samples(work.folder / "system.nrrd", kind).reshape(-1, n + 1, n)
    return system[:, 0], system[:, 1:]


def hard_matrices(n, kind):
    """Every pattern of close values, at every scale, turned at random, barely, and not at all."""
    random = np.random.default_rng(1)
    gaps = [0, 1e-15, 1e-11, 1e-7, 1e-5, 1e-3, 1]
    scales = [1e-30, 1e-12, 1, 1e30] + ([1e-290, 1e290] if kind == np.float64 else [])
    matrices = []
    for steps, start, scale in itertools.product(itertools.product(gaps, repeat=n - 1), [-1, 0, 1], scales):
        values = random.permutation(start + np.cumsum([0, *steps]))
        for turn in [0, 1e-20, 1e-4, 10, 10]:
            frame = np.linalg.qr(np.eye(n) + turn * random.normal(size=(n, n)))[0]
            matrices.append(scale * (frame * values) @ frame.T)
    matrices = np.array(matrices)
    matrices = (np.triu(matrices) + np.triu(matrices, 1).transpose(0, 2, 1)).astype(kind).astype(float)
    size = abs(matrices).max(axis=(1, 2))
    return matrices[(size == 0) | (size > np.finfo(kind).tiny / np.finfo(kind).eps)]


@pytest.mark.parametrize(("n", "compiled"), [(2, False), (3, False), (3, True)])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_hard_matrices_are_solved_to_rounding(work, n, kind, compiled):
    matrices = hard_matrices(n, kind)
    values, vectors = solve(work, matrices, kind, compiled)
    assert (np.diff(values) <= 0).all()
    size = abs(matrices).max(axis=(1, 2))[:, None]
    size[size == 0] = 1
    matrices, values = matrices / size[:, None], values / size
    tolerance = 20 * np.finfo(kind).eps
    assert abs(values - np.linalg.eigvalsh(matrices)[:, ::-1]).max() < tolerance
    assert abs(vectors @ matrices - values[:, :, None] * vectors).max() < tolerance
    assert abs(vectors @ vectors.transpose(0, 2, 1) - np.eye(n)).max() < tolerance
    assert (np.linalg.det(vectors) > 0).all()


@pytest.mark.parametrize("n", [2, 3])
def test_equal_values_give_the_axes(work, n):
    scales = np.array([0, 0.1, -7, 1e-30, 1e30], np.float32).astype(float)
    values, vectors = solve(work, scales[:, None, None] * np.eye(n), np.float32, compiled=False)
    assert (values == scales[:, None]).all()
    assert (vectors == np.eye(n)).all()
    assert not np.signbit(vectors).any()


@pytest.mark.parametrize("n", [2, 3])
def test_rounding_does_not_flip_signs(work, n):
    matrices = np.zeros((3 ** (n * (n + 1) // 2), n, n))
    matrices[:, *np.triu_indices(n)] = list(itertools.product([-1, 0, 2], repeat=n * (n + 1) // 2))
    matrices = matrices[np.diff(np.linalg.eigvalsh(matrices, "U")).min(axis=1) > 0.01]
    nudged = matrices + 1e-6 * np.random.default_rng(2).normal(size=matrices.shape)
    _, vectors = solve(work, np.concatenate([matrices, nudged]), np.float32, compiled=False)
    assert abs(vectors[: len(matrices)] - vectors[len(matrices) :]).max() < 0.01


DERIVATIVES = """#version 2.0
input vec2 at = [0, 0];
function mat3 matrix (vec2 p) =
    [[1 + p[0], p[0] * p[1] + p[1], 0.5 * p[0]],
     [p[0] * p[1] + p[1], 1 - sin(p[0]), p[1]^2],
     [0.5 * p[0], p[1]^2, 3 + p[1]]];
function real measure (mat3 m) {{
    real[3] v = evals(m);
    vec3[3] e = evecs(m);
    return {formula};
}}
field(2)[] F(p) = measure(matrix(p));
strand S (int i) {{
    output tensor[3,2] slopes = zeros[3,2];
    update {{
        mat2 H = ∇⊗∇F(at);
        slopes = [∇F(at), H[0,:], H[1,:]];
        stabilize;
    }}
}}
create_array {{ S(i) | i in 0..0 }}
"""

MEASURES = {
    "v[1]": lambda v, e: v[1],
    "e[1][0] * e[1][2] + e[2][1]^2": lambda v, e: e[1][0] * e[1][2] + e[2][1] ** 2,
    "exp(v[0]) + exp(v[1]) + exp(v[2])": lambda v, e: np.exp(v).sum(),
    "v[0] * e[0][0]^2": lambda v, e: v[0] * e[0][0] ** 2,
}


def measure(formula, x, y):
    matrix = [[1 + x, x * y + y, 0.5 * x], [0, 1 - np.sin(x), y * y], [0, 0, 3 + y]]
    values, vectors = np.linalg.eigh(matrix, "U")
    return MEASURES[formula](values[::-1], vectors.T[::-1])


# The two lesser values meet at the origin, where the last two measures are smooth all the same.
@pytest.mark.parametrize(
    ("formula", "at"), [(f, (0.3, -0.4)) for f in MEASURES] + [(f, (0, 0)) for f in list(MEASURES)[2:]]
)
def test_derivatives_agree_with_differences(work, formula, at):
    work.interpret(DERIVATIVES.format(formula=formula), "-at", *at, "-o", "slopes.nrrd", flags=["--double"])

    def difference(f, axis, h=2e-4):
        return lambda p: (f(p + h * np.eye(2)[axis]) - f(p - h * np.eye(2)[axis])) / (2 * h)

    first = [difference(lambda p: measure(formula, *p), axis) for axis in range(2)]
    second = [difference(f, axis) for f in first for axis in range(2)]
    expected = [f(np.array(at)) for f in first + second]
    assert read_samples(work.folder / "slopes.nrrd", np.float64) == pytest.approx(expected, abs=1e-5)
