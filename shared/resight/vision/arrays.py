"""Names for the array types that vision code passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Shorts = NDArray[np.int16]
Floats = NDArray[np.float32]
Ints = NDArray[np.integer[Any]]

# Everything extracted from one picture, by name. This is what passes through the object store.
Descriptors = dict[str, NDArray[Any]]
