"""A collection's index in Redis: its shards as one, and whether they can be trusted."""

import json
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from resight.contract.writes import Refusal
from resight.store import keys
from resight.store.documents import IndexPlan, Record
from resight.store.fingerprint import index_name
from resight.store.redis import Nodes
from resight.store.shard import CHECKED, Head, Shard, State

# The first digest of each partition. A comparison with the object store runs on all partitions at once.
PARTITION_STARTS = ("0", "4", "8", "c")
PAGE = 1000


def partition_of(digest: str) -> int:
    return sum(start <= digest for start in PARTITION_STARTS) - 1


def checked_share(partition: int, cursor: str) -> float:
    if cursor == CHECKED:
        return 1
    return int(cursor[:4].ljust(4, "0"), 16) / 0x10000 * len(PARTITION_STARTS) - partition


class Index:
    """A slot here is the slot in its shard, times the number of shards, plus the shard's number.

    The slots that these methods take and give are files' slots: those of their first pictures.
    """

    def __init__(self, nodes: Nodes, uid: str, plan: IndexPlan) -> None:
        count = plan.settings.shards or 1
        self.plan = plan
        self.name = index_name(uid, plan)
        self.shards = [Shard(nodes, keys.shard_tag(self.name, number, count)) for number in range(count)]

    def shard_of(self, digest: str) -> Shard:
        return self.shards[self._number(digest)]

    def states(self) -> list[State]:
        return [shard.state() for shard in self.shards]

    def open(self, first_write: int = 0, last_write: int = 0, *, empty: bool = False) -> None:
        """Trust the shards that hold every write, and mark the others for a comparison with the object store.

        The numbers are the first and last that the journal holds. An `empty` collection needs no comparison.
        """
        starts = json.dumps([CHECKED] * len(PARTITION_STARTS) if empty else PARTITION_STARTS)
        for shard in self.shards:
            shard.call("open", secrets.token_hex(8), first_write, last_write, starts)

    def require_room(self) -> None:
        for shard in self.shards:
            shard.call("require_room")

    def settle(self, last_write: int) -> None:
        """Note that every write up to this one is in the index, which spares work after a restart."""
        for shard in self.shards:
            shard.call("settle", last_write)

    def advance(self, rounds: Sequence[str], partition: int, cursor: str) -> None:
        for shard, round_ in zip(self.shards, rounds, strict=True):
            shard.call("advance", round_, partition, cursor)

    def rewind(self, digest: str) -> None:
        """Have the next comparison with the object store include this record."""
        self.shard_of(digest).rewind(partition_of(digest), digest[:-1])

    def heads(self, digests: Sequence[str]) -> list[Head | None]:
        return self._gather([(self._number(digest), digest) for digest in digests], Shard.heads)

    def slots(self, ids: Sequence[str]) -> list[int | None]:
        digests = [keys.digest(image_id) for image_id in ids]
        return [self._slot(digest, head) for digest, head in zip(digests, self.heads(digests), strict=True)]

    def standing(self, upload_ids: Sequence[tuple[str, str]]) -> list[int | None]:
        """The slots of (digest, upload id) pairs. None where the file has been deleted or replaced since."""
        heads = self.heads([digest for digest, _ in upload_ids])
        return [
            self._slot(digest, head) if head and head.upload_id == upload_id else None
            for (digest, upload_id), head in zip(upload_ids, heads, strict=True)
        ]

    def records(self, slots: Sequence[int]) -> list[Record | None]:
        count = len(self.shards)
        return self._gather([(int(slot) % count, int(slot) // count) for slot in slots], Shard.records)

    def find(self, ids: Sequence[str]) -> list[Record | None]:
        return self._gather([(self._number(digest), digest) for digest in map(keys.digest, ids)], Shard.find)

    def copy_of(self, digest: str) -> Record | None:
        """The record as the index last took it, which can stand in for a damaged one."""
        head = self.heads([digest])[0]
        if slot := self._slot(digest, head):
            return self.records([slot])[0]
        return Record(version=(0, 0), revision=head.revision) if head and head.etag else None

    def left_out(self) -> list[Refusal]:
        """The files that could not be indexed, in order of id."""
        return sorted(
            chain.from_iterable(shard.left_out() for shard in self.shards), key=lambda each: each.id
        )

    def walk(self, after: str | None = None, prefix: str = "", page: int = PAGE) -> Iterator[tuple[str, int]]:
        """Each image's id and slot, in order of id."""
        start = b"(" + after.encode() if after is not None and after >= prefix else b"[" + prefix.encode()
        end = b"(" + prefix.encode() + b"\xff"  # no UTF-8 text holds this byte
        while found := sorted(chain.from_iterable(shard.ids(start, end, page) for shard in self.shards))[
            :page
        ]:
            ids = [image_id.decode() for image_id in found]
            yield from ((image_id, slot) for image_id, slot in zip(ids, self.slots(ids), strict=True) if slot)
            start = b"(" + found[-1]

    def _number(self, digest: str) -> int:
        return int(digest[-8:], 16) % len(self.shards)

    def _slot(self, digest: str, head: Head | None) -> int | None:
        return head.slot * len(self.shards) + self._number(digest) if head and head.slot else None

    def _gather[Key, Found](
        self, wanted: list[tuple[int, Key]], read: Callable[[Shard, list[Key]], list[Found]]
    ) -> list[Found]:
        """Read keys from their shards, with one call a shard, and keep their order."""
        by_shard: dict[int, list[Key]] = defaultdict(list)
        for number, key in wanted:
            by_shard[number].append(key)
        replies = {number: iter(read(self.shards[number], asked)) for number, asked in by_shard.items()}
        return [next(replies[number]) for number, _ in wanted]
