"""Which back end runs the towers on this machine."""

from typing import Literal

from resight.extraction.models.graph import GraphBackEnd
from resight.extraction.models.native.back_end import NativeBackEnd
from resight.extraction.models.options import uses_gpu
from resight.vision.simd import HAS_BYTE_PRODUCTS

# `build` writes a tower's file. An instance loads that file, and can `run` it.
type BackEnd = GraphBackEnd | NativeBackEnd


def back_end_name() -> Literal["gpu", "native", "cpu"]:
    return "gpu" if uses_gpu() else "native" if HAS_BYTE_PRODUCTS else "cpu"


def back_end() -> type[BackEnd]:
    return NativeBackEnd if back_end_name() == "native" else GraphBackEnd
