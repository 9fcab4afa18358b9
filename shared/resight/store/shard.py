"""One shard of an index: the files whose ids hash to it, with their postings. See `shard.lua`."""

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
from pydantic import BaseModel, Json

from resight.contract.writes import Refusal
from resight.store.documents import Record, UploadId
from resight.store.keys import ShardKeys
from resight.store.records import Committed
from resight.store.redis import Argument, DirectRedis, Library, Nodes
from resight.vision.arrays import Bools, Bytes, Ints
from resight.vision.index.tables import SLOT_BYTES, Table

LIBRARY = Library(Path(__file__).with_suffix(".lua"))
TABLES: tuple[Table, ...] = get_args(Table)
LISTS = 1 << 20
ROWS_A_CHUNK = 1024
CHECKED = "~"


class Indexed(NamedTuple):
    """What one picture becomes in the index."""

    entries: Mapping[str, tuple[Ints, Bytes]]  # for each table, lists (n,) and bodies (n, width)
    rows: Mapping[str, Bytes]  # codes of a fixed width, which ranking keeps in memory


class Head(BaseModel):
    etag: str  # empty for a file that is left out
    revision: int
    upload_id: UploadId
    slot: int  # 0 for a deleted file


class State(BaseModel):
    opened: bool  # since this Redis started
    life: str = ""  # changes whenever the counters below may have stepped back
    round: str = ""  # changes whenever a comparison in progress must start over
    cursors: Json[list[str]] = []  # for each partition, the last digest that was compared
    torn: int = 0  # calls that took effect in part: the shard must be dropped and built again
    images: int = 0  # files
    further_pictures: int = 0  # beyond each file's first
    damaged: int = 0  # files that are left out
    slots: int = 0
    changes: int = 0
    dead: int = 0  # pictures ever deleted, replaced or abandoned
    buried: int = 0  # those of them whose entries are gone
    widths: dict[str, int] = {}  # bytes in each table's entries and in each kind of row, by key prefix

    @property
    def pictures(self) -> int:
        return self.images + self.further_pictures

    @property
    def ready(self) -> bool:
        return self.opened and not self.torn and set(self.cursors) == {CHECKED}


class Shard:
    def __init__(self, nodes: Nodes, tag: str) -> None:
        self._nodes = nodes
        self.keys = ShardKeys(tag)

    @property
    def redis(self) -> DirectRedis:
        return self._nodes.holding(self.keys.tag)

    def call(self, function: str, *arguments: Argument) -> Any:
        return LIBRARY.call(self.redis, function, *arguments, keys=self.keys.fixed)

    def state(self) -> State:
        state, widths = map(_pairs, self.call("state"))
        return State.model_validate(state | {"widths": widths})

    def put(self, committed: Committed, photo: Indexed | None = None) -> bool:
        """Bring one id up to its record. False if that needs a `photo`, or pictures that are staged."""
        digest, record, etag = committed
        head = digest, record.revision, etag, record.upload_id, record.image.id if record.image else ""
        copy = record.model_dump_json(exclude_defaults=True)
        return bool(self.call("put", *head, copy, *(self._arguments(photo) if photo else ())))

    def staged(self, digest: str, upload_id: str, count: int) -> int:
        """How many of a file's `count` pictures the shard has."""
        return int(self.call("stage", digest, upload_id, count, -1))

    def stage(self, digest: str, upload_id: str, count: int, number: int, picture: Indexed) -> int:
        """Add a file's next picture, unseen until `put`. How many of its pictures the shard then has."""
        return int(self.call("stage", digest, upload_id, count, number, *self._arguments(picture)))

    def leave_out(self, digest: str, revision: int, cause: Refusal) -> None:
        self.call("leave_out", digest, revision, cause.model_dump_json())

    def left_out(self) -> list[Refusal]:
        return list(map(Refusal.model_validate_json, self._read("HVALS", self.keys["damaged"])))

    def rewind(self, partition: int, cursor: str) -> None:
        self.call("rewind", secrets.token_hex(8), partition, cursor)

    def compact(self, table: str, lists: Ints) -> None:
        self.call("compact", self.keys.lists(table), self.keys.sizes(table), three_bytes(lists).tobytes())

    def forget(self) -> None:
        self.call("forget", *map(self.keys.sizes, TABLES))

    def heads(self, digests: Sequence[str]) -> list[Head | None]:
        return [Head.model_validate_json(head) if head else None for head in self._fields("heads", digests)]

    def records(self, slots: Sequence[int]) -> list[Record | None]:
        return _records(self._fields("records", slots))

    def find(self, digests: Sequence[str]) -> list[Record | None]:
        return _records(self.call("find", *digests))

    def ids(self, start: bytes, end: bytes, count: int) -> list[bytes]:
        """The first ids between two bounds, as ZRANGE BYLEX takes them."""
        return list(self._read("ZRANGE", self.keys["ids"], start, end, "BYLEX", "LIMIT", 0, count))

    def changed(self, since: int) -> list[int]:
        return list(map(int, self._read("ZRANGE", self.keys["changes"], f"({since}", "+inf", "BYSCORE")))

    def live(self, slots: int) -> Bools:
        bitmap = np.frombuffer(self._read("GET", self.keys["live"]) or b"", np.uint8)
        return np.unpackbits(np.pad(bitmap, (0, 1)), count=slots).view(np.bool_)

    def sizes(self, table: str) -> Ints:
        """(LISTS,) the number of entries in each list."""
        held = np.frombuffer(self._read("GET", self.keys.sizes(table)) or b"", ">u4")
        sizes = np.zeros(LISTS, np.int32)
        sizes[: len(held)] = held
        return sizes

    def lists(self, table: str, lists: Ints) -> list[bytes | None]:
        prefix = np.frombuffer(self.keys.lists(table).encode(), np.uint8)
        names = np.empty((len(lists), len(prefix) + 3), np.uint8)
        names[:, :-3] = prefix
        names[:, -3:] = three_bytes(lists)
        return self.redis.get_many(names)

    def lists_with(self, table: str, lists: Ints, marked: Bools, width: int) -> Ints:
        """Those of the lists that have an entry of a marked slot. Entries are `width` bytes."""
        pieces = [piece or b"" for piece in self.lists(table, lists)]
        high, middle, low = np.frombuffer(b"".join(pieces), np.uint8).reshape(-1, width)[:, :SLOT_BYTES].T
        slots = high.astype(np.int32) << 16 | middle.astype(np.int32) << 8 | low
        found = np.flatnonzero((slots > 0) & (slots < len(marked)) & marked.take(slots, mode="clip"))
        ends = np.cumsum([len(piece) // width for piece in pieces])
        return lists[np.unique(np.searchsorted(ends, found, side="right"))]

    def rows(self, name: str, runs: Sequence[range], width: int) -> list[Bytes]:
        """(slots, width) for each run of slots. A run lies within one chunk. Missing rows are zeros."""
        pipeline = self.redis.pipeline(transaction=False)
        for run in runs:
            chunk, first = divmod(run.start, ROWS_A_CHUNK)
            pipeline.getrange(f"{self.keys.rows(name)}{chunk}", first * width, (first + len(run)) * width - 1)
        return [
            np.frombuffer(found or bytes(len(run) * width), np.uint8).reshape(len(run), width)
            for run, found in zip(runs, pipeline.execute(), strict=True)
        ]

    def _arguments(self, picture: Indexed) -> list[Argument]:
        tables = {table: entries for table, entries in picture.entries.items() if len(entries[0])}
        arguments: list[Argument] = [len(tables)]
        for table, (lists, bodies) in tables.items():
            arguments += (
                self.keys.lists(table),
                self.keys.sizes(table),
                three_bytes(lists).tobytes(),
                bodies.tobytes(),
            )
        for name, row in picture.rows.items():
            arguments += self.keys.rows(name), row.tobytes()
        return arguments

    def _fields(self, name: str, fields: Sequence[Argument]) -> list[bytes | None]:
        return self._read("HMGET", self.keys[name], *fields) if fields else []

    def _read(self, *command: Argument) -> Any:
        return self.redis.execute_command(*command)


def _records(found: list[bytes | None]) -> list[Record | None]:
    return [Record.model_validate_json(each) if each else None for each in found]


def _pairs(flat: list[bytes]) -> dict[str, str]:
    return {name.decode(): value.decode() for name, value in zip(flat[::2], flat[1::2], strict=True)}


def three_bytes(numbers: Ints) -> Bytes:
    """(n, 3) big-endian, as lists and slots are numbered."""
    return numbers.astype(">u4").view(np.uint8).reshape(-1, 4)[:, 1:]
