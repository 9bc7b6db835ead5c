"""Images as NRRD files, for the tests of stages. Arrays are indexed [i, j, k] and then by component."""

import numpy as np

TYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]
NRRD_NAMES = {"float32": "float", "float64": "double"}
NUMPY_NAMES = {"float": "f4", "double": "f8", "int": "i4", "long long int": "i8", "unsigned char": "u1"}


def vector(numbers):
    return "(" + ",".join(repr(float(x)) for x in numbers) + ")"


def write_image(path, array, dim, axes=None, origin=None):
    """The columns of `axes` are the steps along the array's first `dim` axes."""
    axes = np.eye(dim) if axes is None else axes
    samples = np.moveaxis(array, -1, 0) if array.ndim > dim else array
    directions = ["none"] * (array.ndim - dim) + [vector(column) for column in axes.T]
    header = f"""NRRD0004
type: {NRRD_NAMES.get(array.dtype.name, array.dtype.name)}
dimension: {samples.ndim}
sizes: {" ".join(map(str, samples.shape))}
space dimension: {dim}
space directions: {" ".join(directions)}
space origin: {vector(np.zeros(dim) if origin is None else origin)}
endian: little
encoding: raw

"""
    path.write_bytes(header.encode() + samples.tobytes(order="F"))
    return path


def read_array(path):
    """As NRRD has it, fastest axis first: so any components come first."""
    header, _, data = path.read_bytes().partition(b"\n\n")
    fields = dict(line.split(": ", 1) for line in header.decode().splitlines() if ": " in line)
    sizes = [int(size) for size in fields["sizes"].split()]
    return np.frombuffer(data, NUMPY_NAMES.get(fields["type"], fields["type"])).reshape(sizes, order="F")


def noise(shape, sample_type="float32", seed=0):
    low = 0 if sample_type.startswith("u") else -100
    return np.random.default_rng(seed).uniform(low, 100, shape).astype(sample_type)


def oblique(dim, seed=0):
    """Axes that are turned and unequally spaced, and an origin."""
    rng = np.random.default_rng(seed)
    return np.linalg.qr(rng.normal(size=(dim, dim)))[0] * rng.uniform(0.4, 3, dim), rng.uniform(-120, 120, dim)


def border_index(border, index, size):
    """The index that stands for another; -1 for the fill."""
    if border == "clamp":
        return np.clip(index, 0, size - 1)
    if border == "wrap":
        return index % size
    if border == "mirror":
        return np.minimum(index % (2 * size), 2 * size - 1 - index % (2 * size))
    return np.where((index >= 0) & (index < size), index, -1)


def voxels(array, border, indices, fill=0):
    found = [border_index(border, index, size) for index, size in zip(indices, array.shape)]
    outside = np.any(np.broadcast_arrays(*[index < 0 for index in found]), axis=0)
    return np.where(outside, fill, array[tuple(found)].astype(float))
