"""A collection in memory, so that searches run in process on descriptors that are cached on disk."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from resight.contract.collections import CollectionSettings
from resight.contract.methods import METHODS
from resight.contract.status import Limits
from resight.extraction.local import working_size
from resight.extraction.parts import describe, describe_query, late_parts
from resight.indexing.postings import encode_entries, local_rows
from resight.store.descriptors import pack_descriptors, unpack_descriptors
from resight.store.packing import packed, unpacked
from resight.store.shard import three_bytes
from resight.vision.arrays import Bytes, Descriptors, Ints
from resight.vision.image.decode import decode
from resight.vision.image.picture import Picture
from resight.vision.index.lists import Postings
from resight.vision.index.tables import Table
from resight.vision.signs import Signs
from resight.vision.vectors import encode


def whole_query(picture: Picture, settings: CollectionSettings, method_name: str = "verified") -> Descriptors:
    """A query with its late parts."""
    method = METHODS[method_name]
    late = late_parts(picture, settings, method.late)
    return describe_query(picture, settings, method.parts) | {name: late[name].make() for name in late}


def described(path: Path, cache: Path, *, query: bool) -> Descriptors:
    """What `match` needs of a picture, with default settings."""
    data, settings = path.read_bytes(), CollectionSettings()
    file = cache / f"{hashlib.sha256(data).hexdigest()[:20]}-{'query' if query else 'stored'}"
    if not file.exists():
        picture = decode(data, working_size(settings, query=query), Limits().max_image_pixels)
        arrays = whole_query(picture, settings) if query else packed(describe(picture, settings))
        file.write_bytes(pack_descriptors(arrays))
    return unpacked(unpack_descriptors(file.read_bytes()))


class MemoryGallery:
    """Picture n has slot n."""

    def __init__(self, pictures: list[Descriptors], settings: CollectionSettings) -> None:
        self.settings, self.images, self.allowed = settings, len(pictures), np.ones(len(pictures), np.bool_)
        self._pictures, self.signs = pictures, Signs()
        self._features = np.stack([local_rows(picture, settings)["features"] for picture in pictures])
        entries, self._tables = [encode_entries(picture, settings) for picture in pictures], {}
        for table in entries[0]:
            lists, bodies = map(np.concatenate, zip(*(own[table] for own in entries), strict=True))
            slots = np.repeat(np.arange(len(entries)), [len(own[table][0]) for own in entries])
            order, sizes = np.argsort(lists, kind="stable"), np.bincount(lists, minlength=1 << 20)
            listed = np.hstack([three_bytes(slots), bodies])[order]
            self._tables[table] = np.append(0, sizes.cumsum()), listed.tobytes(), listed.shape[1]

    def list_sizes(self, table: Table, lists: Ints) -> Ints:
        starts = self._tables[table][0]
        return starts[lists + 1] - starts[lists]

    def read(self, table: Table, lists: Ints) -> Postings:
        starts, data, width = self._tables[table]
        bounds = zip((starts[lists] * width).tolist(), (starts[lists + 1] * width).tolist(), strict=True)
        return Postings([data[start:end] for start, end in bounds], 1, width)

    @cached_property
    def _embeddings(self) -> Bytes:
        return encode(np.stack([picture["embedding"] for picture in self._pictures]))

    def rows(self, name: str) -> Bytes:
        """Only those that `match` reads."""
        return self._embeddings if name == "embedding" else self._features

    def stored(self, slots: Sequence[int]) -> list[Descriptors | None]:
        return [self._pictures[slot] for slot in slots]
