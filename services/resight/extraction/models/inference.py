"""Runs the built towers. Each is loaded by the first call that needs it, in the calling process."""

import math
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from resight.contract.models import MODELS, Model
from resight.extraction.models.back_ends import BackEnd, back_end
from resight.extraction.models.folders import built_folder
from resight.extraction.models.readiness import unavailable
from resight.extraction.models.towers import TOWERS, Modality
from resight.vision.arrays import Bytes, Floats
from resight.vision.image.resample import resampled

TEXT_TOKENS = 64


class Embedded(NamedTuple):
    whole: Floats  # (width,)
    patches: Floats  # (rows, columns, width)


def embed_picture(model: Model, pixels: Bytes, grid: tuple[int, int]) -> Embedded:
    """Stretches RGB `pixels` over `grid`, in rows and columns of patches."""
    whole, tokens = _image_tower(model, pixels, grid, whole_only=False)
    return Embedded(whole, tokens.reshape(*grid, -1))


def embed_whole(model: Model, pixels: Bytes, grid: tuple[int, int]) -> Floats:
    """The same without the patches, which can spare most of the last block."""
    return _image_tower(model, pixels, grid, whole_only=True)[0]


def embed_text(model: Model, text: str) -> Floats:
    # The model was trained on lower case.
    ids = _tokenizer(model).encode(text.lower(), truncation=Truncation(TEXT_TOKENS)).ids
    words = np.load(_built(model, "words.npy"), mmap_mode="r")
    (embedding,) = _tower(model, "text").run({"words": np.asarray(words[ids], np.float32)}, True)
    return embedding.ravel()


def _image_tower(
    model: Model, pixels: Bytes, grid: tuple[int, int], *, whole_only: bool
) -> tuple[Floats, Floats]:
    (rows, columns), side = grid, MODELS[model].patch
    size = columns * side, rows * side
    shrinks = pixels.shape[0] * pixels.shape[1] > math.prod(size)
    fitted = resampled(pixels, size) if shrinks else cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)
    patches = fitted.reshape(rows, side, columns, side * 3).swapaxes(1, 2).astype(np.float32, order="C")
    inputs = {"patches": patches.reshape(rows * columns, -1), "positions": _positions(model, rows, columns)}
    whole, tokens = _tower(model, "image").run(inputs, whole_only)
    return whole[0], tokens


@cache
def _tower(model: Model, modality: Modality) -> BackEnd:
    return back_end()(TOWERS[MODELS[model].architecture, modality], _built(model, f"{modality}.tower"))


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
