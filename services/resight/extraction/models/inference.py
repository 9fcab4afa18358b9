"""Runs the built towers. Each is loaded by the first call that needs it, in the calling process."""

import math
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from resight.contract.models import MODELS, Model
from resight.extraction.models.folders import built_folder
from resight.extraction.models.native.tower import Tower, run
from resight.extraction.models.options import GPU, uses_gpu
from resight.extraction.models.readiness import unavailable
from resight.vision.arrays import Bytes, Floats
from resight.vision.image.resample import resampled
from resight.vision.simd import has_byte_products

TEXT_TOKENS = 64


class Embedded(NamedTuple):
    whole: Floats  # (width,)
    patches: Floats  # (rows, columns, width)


def embed_picture(model: Model, pixels: Bytes, grid: tuple[int, int]) -> Embedded:
    """Stretches RGB `pixels` over `grid`, in rows and columns of patches."""
    whole, tokens = _image_tower(model, pixels, grid, with_patches=True)
    return Embedded(whole, tokens.reshape(*grid, -1))


def embed_whole(model: Model, pixels: Bytes, grid: tuple[int, int]) -> Floats:
    """The same without the patches, which can spare most of the last block."""
    return _image_tower(model, pixels, grid, with_patches=False)[0]


def embed_text(model: Model, text: str) -> Floats:
    # The model was trained on lower case.
    ids = _tokenizer(model).encode(text.lower(), truncation=Truncation(TEXT_TOKENS)).ids
    words = np.load(_built(model, "words.npy"), mmap_mode="r")
    (embedding,) = _session(model, "text.onnx").run(None, {"tokens": words[ids][None].astype(np.float32)})
    return np.asarray(embedding[0, 0], np.float32)


def _image_tower(
    model: Model, pixels: Bytes, grid: tuple[int, int], *, with_patches: bool
) -> tuple[Floats, Floats]:
    (rows, columns), side = grid, MODELS[model].patch
    size = columns * side, rows * side
    shrinks = pixels.shape[0] * pixels.shape[1] > math.prod(size)
    fitted = resampled(pixels, size) if shrinks else cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)
    patches = fitted.reshape(rows, side, columns, side * 3).swapaxes(1, 2).astype(np.float32, order="C")
    patches, positions = patches.reshape(rows * columns, -1), _positions(model, rows, columns)
    if tower := _native_tower(model):
        tokens = run(tower, patches, positions, 1 + with_patches * len(patches))
        return tokens[0], tokens[1:]
    whole, tokens = _session(model, "image.onnx").run(
        None, {"patches": patches[None], "positions": positions[None]}
    )
    return whole[0, 0], tokens[0]


@cache
def _native_tower(model: Model) -> Tower | None:
    """Its files are mapped, so that all processes share one copy, in the processor's cache too."""
    files = [_built(model, f"{name}.npy") for name in Tower._fields]
    if not (has_byte_products() and files[0].exists()):
        return None
    return Tower._make(np.asarray(np.load(file, mmap_mode="r")) for file in files)


@cache
def _session(model: Model, name: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Worker processes share the cores.
    providers = [GPU, "CPUExecutionProvider"] if uses_gpu() else ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(_built(model, name), options, providers=providers)


@lru_cache(maxsize=32)
def _positions(model: Model, rows: int, columns: int) -> Floats:
    """(rows * columns, width) the learned position embeddings, stretched to the grid."""
    learned = np.load(_built(model, "positions.npy"))
    side = math.isqrt(len(learned))
    planes = learned.T.reshape(-1, side, side)
    stretched = [cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_CUBIC) for plane in planes]
    return np.stack(stretched, axis=-1, dtype=np.float32).reshape(rows * columns, -1)


@cache
def _tokenizer(model: Model) -> CompiledTokenizer:
    """It pads to `TEXT_TOKENS`."""
    return Tokenizer.from_file(str(_built(model, "tokenizer.json"))).compile()


def _built(model: Model, name: str) -> Path:
    if not built_folder(model).exists():
        raise unavailable(model, f"it has not been fetched: run `python -m {__package__} {model}`")
    return built_folder(model) / name
