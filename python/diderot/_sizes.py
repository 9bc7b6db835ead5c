"""Constants with no value, such as the N of `input image(3)[N] dwi;`, which come from the data."""

import math
import os
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._images import Image


@dataclass(frozen=True)
class DataSize:
    """A line of `diderotc --sizes`."""

    name: str
    value: int  # 0 if no file told it
    input: str
    dimension: int
    others: int  # the product of the shape's other sizes

    def argument(self, inputs: Mapping[str, Any]) -> Any:
        return inputs.get(self.input, inputs.get(unicodedata.normalize("NFKC", self.input)))

    def of(self, image: Any) -> int:
        """Its value for an image in memory."""
        if hasattr(image, "GetDirection"):
            shape = (*image.GetSize(), image.GetNumberOfComponentsPerPixel())
        else:
            array = image.array if isinstance(image, Image) else image
            fields = getattr(getattr(getattr(array, "dataobj", array), "dtype", None), "names", None)  # as in RGB
            shape = (*np.shape(array), *([len(fields)] if fields else []))
        value, rest = divmod(math.prod(shape[self.dimension :]), self.others)
        if rest or value < 2:
            raise ValueError(
                f"cannot take {self.name} from {self.input}: after its {self.dimension} axes in space it needs "
                f"{self.others} x {self.name} components, for an {self.name} of 2 or more, but its shape is {shape}"
            )
        return int(value)


def parse_sizes(listing: bytes) -> list[DataSize]:
    rows = (line.split() for line in listing.decode().splitlines())
    return [DataSize(name, int(value), image, int(dim), int(others)) for name, value, image, dim, others in rows]


def sort_arguments(sizes: Sequence[DataSize], inputs: Mapping[str, Any]) -> tuple[dict[str, int], list[str]]:
    """The sizes that images in memory tell, and a program's options that name the files for the others."""
    known: dict[str, int] = {}
    words: list[str] = []
    for size in sizes:
        image = size.argument(inputs)
        if isinstance(image, str | bytes | os.PathLike):
            words.append(f"--{size.input}={os.path.join(os.getcwd(), os.fsdecode(image))}")
        elif image is not None and size.name not in known:
            known[size.name] = size.of(image)
    return known, words
