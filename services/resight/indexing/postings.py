"""From an image's local features to its entries in the index."""

from collections.abc import Mapping

import numpy as np

from resight.contract.collections import CollectionSettings
from resight.indexing.interface import Entries
from resight.vision.arrays import Bytes, Descriptors, Ints
from resight.vision.index.postings import (
    binary_codes,
    code_bytes,
    code_keys,
    code_words,
    pack_keypoints,
    pack_links,
)
from resight.vision.index.vocabulary import root_sift, shipped

# These features are what an image costs in memory. The others serve only to verify.
INDEXED = {"normal": 400, "high": 5000}
LINKED_SHARE = 0.16  # of those, that the code table holds too: the second key adds little
# A feature's chance of being matched falls with its rank in strength, and rises with its evenness, about so.
RANK_OFFSET, EVENNESS_POWER = 30, 8
LEAST_EVENNESS = 0.78  # A drawing's strongest features are all uneven, and must not give way to noise.


def encode_entries(descriptors: Descriptors, settings: CollectionSettings) -> dict[str, Entries]:
    chosen = likeliest(descriptors["sift"], INDEXED[settings.detail])
    roots = root_sift(descriptors["sift"][chosen])
    codes = binary_codes(shipped().whiten(roots) if settings.whiten else roots, settings)
    words = shipped().words(roots, 1)[:, 0]
    linked = round(LINKED_SHARE * len(words))
    code_lists, checks = code_keys(code_words(codes[:linked]))
    return {
        "visual": Entries(words, np.hstack([codes, pack_keypoints(descriptors["keypoints"][chosen])])),
        "code": Entries(code_lists, pack_links(checks, words[:linked])),
    }


def likeliest(sift: Bytes, count: int) -> Ints | slice:
    """The `count` features that a query will most likely match, strongest first.

    A descriptor whose gradients lie in a few of its cells is often of an outline against a blank ground,
    which another photograph of the thing does not have.
    """
    if len(sift) <= count:
        return slice(None)
    cells = sift.reshape(-1, 16, 8).astype(np.float32)
    energies = np.einsum("ncb,ncb->nc", cells, cells)
    evenness = np.sqrt(energies).mean(axis=1) / np.sqrt(energies.mean(axis=1)).clip(1)
    chances = evenness.clip(LEAST_EVENNESS) ** EVENNESS_POWER / (np.arange(len(sift)) + RANK_OFFSET)
    return np.sort(np.argsort(-chances, kind="stable")[:count])


def in_format_1(
    entries: Mapping[str, tuple[Ints, Bytes]], settings: CollectionSettings
) -> dict[str, Entries]:
    """Its postings have room for a whole code. No search reads the second half."""
    (words, bodies), half = entries["visual"], code_bytes(settings)
    return {
        "visual": Entries(words, np.insert(bodies, [half] * half, 0, axis=1)),
        "code": Entries(*entries["code"]),
    }


def local_rows(descriptors: Descriptors, settings: CollectionSettings) -> dict[str, Bytes]:
    """What ranking keeps in memory for each image: its number of indexed features."""
    return {
        "features": np.array([min(len(descriptors["sift"]), INDEXED[settings.detail])], "<u2").view(np.uint8)
    }
