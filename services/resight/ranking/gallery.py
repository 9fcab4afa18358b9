"""A collection as one search sees it: postings from Redis, descriptors from the object store."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from resight.contract.collections import CollectionSettings
from resight.store.descriptors import load_descriptors
from resight.store.documents import Record
from resight.store.keys import Objects, picture
from resight.store.mirror import Mirror
from resight.store.pictures import PlaceRows
from resight.store.stores import stores
from resight.vision.arrays import Bools, Bytes, Descriptors, Ints
from resight.vision.index.lists import Postings
from resight.vision.index.tables import Table
from resight.vision.signs import Signs

CACHED_BYTES = 256_000_000
PARALLEL_READS = 8

# By an index's life and a slot. That slot's picture never changes, so this needs no invalidation.
_cache: LRUCache[tuple[str, int], Descriptors] = LRUCache(
    CACHED_BYTES, lambda held: sum(a.nbytes for a in held.values())
)
_cache_lock = Lock()
_signs: WeakKeyDictionary[Mirror, Signs] = WeakKeyDictionary()
_readers = ThreadPoolExecutor(PARALLEL_READS)


class StoredGallery:
    def __init__(self, mirror: Mirror, uid: str, settings: CollectionSettings, allowed: Bools) -> None:
        self._mirror = mirror
        self._uid = uid
        self.settings = settings
        self.allowed = allowed
        self.images = mirror.pictures

    @property
    def files(self) -> Ints:
        return self._mirror.files

    @property
    def places(self) -> PlaceRows:
        return self._mirror.places

    @property
    def signs(self) -> Signs:
        return _signs.setdefault(self._mirror, Signs())

    def list_sizes(self, table: Table, lists: Ints) -> Ints:
        return self._mirror.list_sizes(table, lists)

    def rows(self, name: str) -> Bytes:
        return self._mirror.rows(name)

    def read(self, table: Table, lists: Ints) -> Postings:
        replies = [shard.lists(table, lists) for shard in self._mirror.index.shards]
        pieces = [piece or b"" for pieces in zip(*replies, strict=True) for piece in pieces]
        return Postings(pieces, len(replies), self._mirror.entry_width(table))

    def stored(self, slots: Sequence[int]) -> list[Descriptors | None]:
        life = self._mirror.life
        with _cache_lock:
            found = {slot: _cache.get((life, slot)) for slot in slots}
        if missing := [slot for slot, descriptors in found.items() if descriptors is None]:
            choices = [
                self._keys(slot, record) if record else ()
                for slot, record in zip(missing, self._mirror.records(missing), strict=True)
            ]
            each = _readers.map if len(missing) > 1 else map
            for slot, descriptors in zip(missing, each(_load_first, choices), strict=True):
                if descriptors:
                    with _cache_lock:
                        found[slot] = _cache[life, slot] = descriptors
        return [found[slot] for slot in slots]

    def _keys(self, slot: int, record: Record) -> tuple[str, ...]:
        """Where a picture's descriptors may be."""
        folder, place = Objects(self._uid).file(record.digest, record.upload_id), self.places[slot]
        stems = self._mirror.index.plan.stems
        if place["count"]:
            return (picture(folder + stems[-1], int(place["serial"])),)
        return tuple(folder + stem for stem in stems)


def _load_first(keys: tuple[str, ...]) -> Descriptors | None:
    return next(filter(None, (load_descriptors(stores().bucket, key) for key in keys)), None)
