"""The transformers, written once. A back end supplies only the operations.

An image tower reads `patches` (n, side * side * 3), RGB from 0 to 255, and their `positions`. It returns the
embedding and the patch tokens. A text tower reads `words`, already looked up, and returns the embedding.
"""

from collections.abc import Callable
from typing import Any, Literal, Protocol

from resight.contract.models import Architecture

type Modality = Literal["image", "text"]
# With its second argument, only the embedding is wanted, which may spare most of the last block.
type Tower = Callable[[Operations[Any], bool], tuple[Any, ...]]

DEPTH = 12
HEAD_WIDTH = 64
NORM_EPSILON = 1e-6
FIRST, OTHERS, LAST = slice(0, 1), slice(1, None), slice(-1, None)


class Operations[Tokens](Protocol):
    """Weights and inputs are given by name."""

    def array(self, name: str) -> Tokens: ...

    def add(self, first: Tokens, second: Tokens) -> Tokens: ...

    def join(self, first: Tokens, second: Tokens) -> Tokens: ...

    def pick(self, tokens: Tokens, which: slice) -> Tokens: ...

    def norm(self, tokens: Tokens, name: str) -> Tokens: ...

    def linear(self, tokens: Tokens, name: str) -> Tokens: ...

    def gelu(self, tokens: Tokens) -> Tokens: ...

    def attention(self, projected: Tokens) -> Tokens:
        """Among tokens that are each a query, a key and a value, side by side."""


def dinov2_image[Tokens](ops: Operations[Tokens], whole_only: bool) -> tuple[Tokens, Tokens]:
    tokens = ops.join(ops.array("class_token"), _embedded_patches(ops))
    tokens = _encoder(ops, tokens, FIRST if whole_only else None)
    return ops.pick(tokens, FIRST), ops.pick(tokens, OTHERS)


def siglip_image[Tokens](ops: Operations[Tokens], _whole_only: bool) -> tuple[Tokens, Tokens]:
    tokens = _encoder(ops, _embedded_patches(ops), None)
    return _mlp(ops, _attention(ops, tokens, "head", FIRST), "head"), tokens


def siglip_text[Tokens](ops: Operations[Tokens], _whole_only: bool) -> tuple[Tokens]:
    tokens = ops.add(ops.array("words"), ops.array("word_positions"))
    return (ops.linear(_encoder(ops, tokens, LAST), "head"),)


def _embedded_patches[Tokens](ops: Operations[Tokens]) -> Tokens:
    return ops.add(ops.linear(ops.array("patches"), "projection"), ops.array("positions"))


def _encoder[Tokens](ops: Operations[Tokens], tokens: Tokens, wanted: slice | None) -> Tokens:
    for block in map(str, range(DEPTH)):
        kept = wanted if block == str(DEPTH - 1) else None
        attended = _attention(ops, ops.norm(tokens, f"{block}.attention_norm"), block, kept)
        tokens = _mlp(ops, ops.add(ops.pick(tokens, kept) if kept else tokens, attended), block)
    return ops.norm(tokens, "last_norm")


def _attention[Tokens](ops: Operations[Tokens], tokens: Tokens, block: str, kept: slice | None) -> Tokens:
    mixed = ops.attention(ops.linear(tokens, f"{block}.attention_in"))
    return ops.linear(ops.pick(mixed, kept) if kept else mixed, f"{block}.attention_out")


def _mlp[Tokens](ops: Operations[Tokens], tokens: Tokens, block: str) -> Tokens:
    wide = ops.gelu(ops.linear(ops.norm(tokens, f"{block}.mlp_norm"), f"{block}.widen"))
    return ops.add(tokens, ops.linear(wide, f"{block}.narrow"))


TOWERS: dict[tuple[Architecture, Modality], Tower] = {
    ("dinov2", "image"): dinov2_image,
    ("siglip", "image"): siglip_image,
    ("siglip", "text"): siglip_text,
}
