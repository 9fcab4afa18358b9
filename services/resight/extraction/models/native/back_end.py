"""A tower's operations as calls of kernels, and the file of its weights."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from resight.extraction.models.native.attention import attention
from resight.extraction.models.native.functions import gelu, normalised
from resight.extraction.models.native.linear import linear, packed
from resight.extraction.models.published import Linear, Weights
from resight.extraction.models.towers import Tower
from resight.vision.arrays import Floats

HEADER_BYTES = 1 << 16  # at most, for the names and shapes of all arrays


class NativeBackEnd:
    @staticmethod
    def build(_tower: Tower, weights: Weights, file: Path) -> None:
        """The file is one NumPy record, with a field for each array."""
        arrays = dict(_arrays(weights))
        fields = [(name, array.dtype, array.shape) for name, array in arrays.items()]
        with file.open("wb") as stream:
            np.save(stream, np.array([tuple(arrays.values())], fields))

    def __init__(self, tower: Tower, file: Path) -> None:
        # Mapped, so that all processes share one copy, in the processor's cache too.
        record = np.asarray(np.load(file, mmap_mode="r", max_header_size=HEADER_BYTES))
        self._tower, self._weights = tower, {name: record[name][0] for name in record.dtype.names or ()}

    def run(self, inputs: dict[str, Floats], whole_only: bool) -> list[Floats]:
        return list(self._tower(_Kernels(self._weights | inputs), whole_only))


class _Kernels:
    """Tokens are (count, width) arrays."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._arrays = arrays

    def array(self, name: str) -> Floats:
        return self._arrays[name]

    def add(self, first: Floats, second: Floats) -> Floats:
        return first + second

    def join(self, first: Floats, second: Floats) -> Floats:
        return np.concatenate([first, second])

    def pick(self, tokens: Floats, which: slice) -> Floats:
        return tokens[which]

    def norm(self, tokens: Floats, name: str) -> Floats:
        return normalised(tokens, self._arrays[name])

    def linear(self, tokens: Floats, name: str) -> Floats:
        weight, bias = self._arrays[name], self._arrays[f"{name}.bias"]
        if (steps := self._arrays.get(f"{name}.steps")) is None:
            return np.asarray(tokens @ weight.T + bias)
        return linear(tokens, weight, steps, bias)

    def gelu(self, tokens: Floats) -> Floats:
        return gelu(tokens)

    def attention(self, projected: Floats) -> Floats:
        return attention(projected)


def _arrays(weights: Weights) -> Iterator[tuple[str, NDArray[Any]]]:
    for name, layer in weights:
        if not isinstance(layer, Linear):
            yield name, layer
            continue
        yield f"{name}.bias", layer.bias
        if layer.exact:
            yield name, layer.weight
        else:
            yield from zip((name, f"{name}.steps"), packed(layer.weight), strict=True)
