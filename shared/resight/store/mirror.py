"""A process's copy of the small parts of an index. It follows changes, and fetches nothing twice."""

from collections.abc import Callable, Sequence
from functools import reduce
from threading import RLock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from pydantic import TypeAdapter

from resight.contract.filters import Filter
from resight.store.catalog import Catalog
from resight.store.documents import Record
from resight.store.index import Index
from resight.store.keys import ShardKeys
from resight.store.pictures import PLACE, PLACE_ROW, PlaceRows, StoredPicture
from resight.store.rows import Rows
from resight.store.shard import State
from resight.vision.arrays import Bools, Bytes, Ints

# List sizes are 4 MB a table, so they are fetched again only once this share of the pictures has changed.
SIZES_LAG = 0.02
FILTER = TypeAdapter(Filter)
NO_FILES: tuple[Ints, Bools] = np.arange(0), np.zeros(0, np.bool_)  # and the live slots that they cover


class Selection(NamedTuple):
    pictures: Bools
    files: int


class Mirror:
    """Good for one life of an index's shards. Call `follow` with their states before reading."""

    def __init__(self, index: Index, states: list[State]) -> None:
        self.index = index
        self.catalog = Catalog(index)
        self.life = " ".join(state.life for state in states)
        self.states = [state.model_copy(update={"changes": -1}) for state in states]
        self._lock = RLock()
        self._live = np.zeros(0, np.bool_)
        self._files = NO_FILES
        self._rows: dict[str, Rows] = {}
        self._sizes: dict[str, tuple[Ints, int]] = {}
        self._selections: LRUCache[bytes, Selection] = LRUCache(32)
        self._groups: LRUCache[str, Ints] = LRUCache(4)
        self._records: LRUCache[int, Record] = LRUCache(256)

    def follow(self, states: list[State]) -> None:
        with self._lock:
            if all(new.changes <= old.changes for new, old in zip(states, self.states, strict=True)):
                return
            states = [
                max(pair, key=lambda state: state.changes) for pair in zip(states, self.states, strict=True)
            ]
            live = np.zeros((max(state.slots for state in states) + 1, len(states)), np.bool_)
            for number, (shard, state) in enumerate(zip(self.index.shards, states, strict=True)):
                live[: state.slots + 1, number] = shard.live(state.slots + 1)
            if any(new.widths != old.widths for new, old in zip(states, self.states, strict=True)):
                self._files = NO_FILES  # The first rows of places may have come.
            self._live, self.states = live.ravel(), states
            for outdated in (self._selections, self._groups, self._records):
                outdated.clear()

    @property
    def images(self) -> int:
        """The number of files."""
        return sum(state.images for state in self.states)

    @property
    def pictures(self) -> int:
        return sum(state.pictures for state in self.states)

    @property
    def places(self) -> PlaceRows:
        """(slots,) each picture's place in its file."""
        rows = self.rows(PLACE_ROW)
        return rows.view(PLACE)[:, 0] if rows.shape[1] else np.broadcast_to(np.zeros(1, PLACE), len(rows))

    @property
    def files(self) -> Ints:
        """(slots,) the first slot of each picture's file, which is where the file's record is kept."""
        with self._lock:
            files, covered = self._files
            if covered is not self._live:
                grown = np.arange(len(covered), len(self._live))
                new = np.append(np.flatnonzero(self._live[: len(covered)] > covered), grown)
                files = np.append(files, grown)
                files[new] = new - self.places["number"][new] * len(self.states)
                self._files = files, self._live
            return files

    def slots_of(self, file: int) -> Ints:
        """The slots of a file's pictures in order, given its first. Empty if this copy is too old."""
        places = self.places
        count = max(int(places["count"][file]), 1) if file < len(places) else 0
        return file + np.arange(count) * len(self.states)

    def picture(self, slot: int) -> StoredPicture | None:
        """None for a photo."""
        return StoredPicture.from_row(self.places[slot])

    def records(self, slots: Sequence[int]) -> list[Record | None]:
        """The record of each picture's file. None where it has just gone."""
        files = self.files[list(slots)].tolist()
        with self._lock:
            states = self.states
            found = {file: self._records.get(file) for file in files}
        missing = [file for file, record in found.items() if record is None]
        found.update(zip(missing, self.index.records(missing), strict=True))
        with self._lock:
            if self.states is states:  # Otherwise they may be outdated already.
                self._records.update((file, record) for file, record in found.items() if record)
        return [found[file] for file in files]

    def select(self, conditions: Filter | None) -> Bools:
        """(slots,) the pictures of the files that pass a filter. The array is shared: do not change it."""
        return self._selection(conditions).pictures

    def count(self, conditions: Filter | None) -> int:
        """How many files pass a filter."""
        return self._selection(conditions).files

    def groups(self, field: str) -> Ints:
        """(slots,) a number for each value of a field. A file that lacks it is a group of its own."""
        with self._lock:
            if field not in self._groups:
                codes = self.catalog.groups(field, self.states)[self.files]
                self._groups[field] = np.where(codes < 0, self.files, len(codes) + codes)
            return self._groups[field]

    def rows(self, name: str) -> Bytes:
        """(slots, width) one row for each picture. The width is 0 if the index has no such rows."""
        with self._lock:
            width = self._width(lambda keys: keys.rows(name))
            if not width:
                return np.zeros((len(self._live), 0), np.uint8)
            if name not in self._rows:
                self._rows[name] = Rows(self.index.shards, name, width)
            return self._rows[name].of(self._live)

    def list_sizes(self, table: str, lists: Ints) -> Ints:
        changes = sum(state.changes for state in self.states)
        if table not in self._sizes or changes - self._sizes[table][1] > self.pictures * SIZES_LAG:
            self._sizes[table] = reduce(np.add, (shard.sizes(table) for shard in self.index.shards)), changes
        sizes, read_at = self._sizes[table]
        # A list that was empty may hold a new picture by now.
        return sizes[lists] if read_at == changes else np.maximum(sizes[lists], 1)

    def entry_width(self, table: str) -> int:
        """Bytes in an entry, its slot included. 0 while the table is empty."""
        return self._width(lambda keys: keys.lists(table))

    def _selection(self, conditions: Filter | None) -> Selection:
        if not conditions:
            return Selection(self._live, self.images)
        key = FILTER.dump_json(conditions)
        with self._lock:
            if key not in self._selections:
                pictures = self._live & self.catalog.select(conditions, self.states)[self.files]
                firsts = self.files == np.arange(len(pictures))
                self._selections[key] = Selection(pictures, int(np.count_nonzero(pictures & firsts)))
            return self._selections[key]

    def _width(self, prefix: Callable[[ShardKeys], str]) -> int:
        shards = zip(self.index.shards, self.states, strict=True)
        return max(state.widths.get(prefix(shard.keys), 0) for shard, state in shards)
