"""A grown collection in this process, as it stands or as it stood at an earlier size."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.distractors import Distractors
from benchmarks.growth import number_of
from benchmarks.verdict.gallery import whole_query
from resight.contract.status import Limits
from resight.extraction.local import working_size
from resight.jobs.recovery import current_mirror
from resight.ranking.gallery import StoredGallery
from resight.ranking.interface import Query
from resight.ranking.methods import RANKERS
from resight.store.descriptors import save_descriptors
from resight.store.documents import descriptors_name
from resight.store.keys import Objects
from resight.store.shard import TABLES
from resight.store.stores import stores
from resight.vision.arrays import Bytes, Descriptors, Ints
from resight.vision.image.decode import decode
from resight.vision.index.lists import Postings
from resight.vision.index.tables import Table

PAGE = 20  # hits that a search asks for
PATIENCE = 300  # seconds for an index to be reconciled, if the last run was cut short
READ_STARTS = """
local starts = {}
for i, key in ipairs(KEYS) do starts[i] = redis.call('GETRANGE', key, 0, ARGV[i]) end
return starts
"""


class Grown(StoredGallery):
    """It stores a distractor's descriptors when they are wanted. `photos` are what those are made from."""

    def __init__(self, name: str, photos: Sequence[str] = ()) -> None:
        self.collection, self._photos = stores().collections.get(name), photos
        self.mirror = current_mirror(name, self.collection.uid, self.collection.plan, PATIENCE)
        super().__init__(self.mirror, self.collection.uid, self.collection.settings, self.mirror.select(None))

    @cached_property
    def distractors(self) -> Distractors:
        return Distractors(list(filter(None, super().stored(self.slots(self._photos)))))

    def slots(self, ids: Sequence[str]) -> list[int]:
        return list(filter(None, self.mirror.index.slots(ids)))

    def stored(self, slots: Sequence[int]) -> list[Descriptors | None]:
        missing = [slot for slot, found in zip(slots, super().stored(slots), strict=True) if found is None]
        for record in filter(None, self.mirror.records(missing)):
            name = descriptors_name(self.settings)
            key = Objects(self.collection.uid).file(record.digest, record.upload_id, name)
            save_descriptors(stores().bucket, key, self.distractors.described(number_of(record)))
        return super().stored(slots)

    def described(self, path: Path, method: str = "verified") -> Descriptors:
        side = working_size(self.settings, query=True)
        return whole_query(decode(path.read_bytes(), side, Limits().max_image_pixels), self.settings, method)

    def rehearse(self, path: Path, method: str) -> None:
        """Afterwards the services find the descriptors of every distractor that this search fetches."""
        list(islice(RANKERS[method](Query(self.described(path, method)), self).hits, PAGE))

    def mark(self, folder: Path) -> None:
        """Saves what `Stage` needs."""
        (shard,) = self.mirror.index.shards
        memory, sizes = shard.redis.info("memory"), {table: shard.sizes(table) for table in TABLES}
        folder.mkdir(exist_ok=True)
        np.savez(
            folder / f"{self.mirror.images}.npz",
            allow_pickle=False,
            slots=shard.state().slots,
            redis_bytes=memory["used_memory"],
            resident=memory["used_memory_rss"],
            **sizes,
        )


class Stage(Grown):
    """Lists only grow. So with the sizes and slots of an earlier time, a look-up finds what it did then."""

    def __init__(self, name: str, mark: Path) -> None:
        super().__init__(name)
        self._marked = dict(np.load(mark))
        self.images, self.allowed = int(mark.stem), self.allowed[: self._marked["slots"] + 1]
        self.redis_bytes, self.resident = int(self._marked["redis_bytes"]), int(self._marked["resident"])

    def list_sizes(self, table: Table, lists: Ints) -> Ints:
        sizes: Ints = self._marked[table][lists]
        return sizes

    def read(self, table: Table, lists: Ints) -> Postings:
        (shard,), width = self.mirror.index.shards, self.mirror.entry_width(table)
        names = (shard.keys.lists(table).encode() + number.to_bytes(3) for number in lists.tolist())
        lasts = (self.list_sizes(table, lists) * width - 1).tolist()
        return Postings(shard.redis.eval_ro(READ_STARTS, len(lists), *names, *lasts), 1, width)

    def rows(self, name: str) -> Bytes:
        return super().rows(name)[: len(self.allowed)]
