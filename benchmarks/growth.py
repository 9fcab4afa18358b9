"""Loading distractors into a collection's index in bulk.

Each variant of a feature goes through the real encoder once, and each record takes the real `put`. Lists and
rows are written in bulk, as `shard.lua` would leave them. The object store gets no records of them.
"""

import hashlib
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import batched, pairwise, starmap

import numpy as np
from redis import Redis

from benchmarks.distractors import LOT, STRIPS, VARIANTS, Distractors, Draw
from resight.contract.collections import CollectionSettings
from resight.contract.files import Facts
from resight.contract.images import Image
from resight.indexing.postings import INDEXED, encode_entries
from resight.indexing.publish import encode
from resight.store.documents import Record
from resight.store.records import Committed
from resight.store.shard import LISTS, ROWS_A_CHUNK, TABLES, Indexed, Shard, three_bytes
from resight.vision import vectors
from resight.vision.arrays import Bytes, Ints
from resight.vision.index.postings import KEYPOINT_BYTES, pack_keypoints
from resight.vision.index.tables import SLOT_BYTES

FOLDER = "synthetic/"
BATCH = 125_000  # pictures whose postings are appended at once, which takes 2 GB
LISTS_A_CALL = 1024
STRING_HEADER, EXACT_BYTES = 10, 64  # as in `shard.lua`

type Listed = tuple[Ints, Bytes]  # lists, and their entries or bodies


def record_of(number: int) -> Record:
    name = f"{FOLDER}{number // 1000:04}/{number:07}.jpg"
    digest = hashlib.sha256(name.encode()).hexdigest()
    image = Image(
        id=name,
        filename=name[-11:],
        sha256=digest,
        bytes=1_000_000,
        width=512,
        height=384,
        frames=1,
        metadata={"batch": number % 100},
        facts=Facts(format="jpeg"),
    )
    return Record(version=(1, 0), revision=1_800_000_000_000, image=image, upload_id=digest[-16:])


def number_of(record: Record) -> int:
    assert record.image and record.image.id.startswith(FOLDER), "a real image has lost its descriptors"
    return int(record.image.id[-11:-4])


@contextmanager
def unlogged(redis: Redis) -> Iterator[None]:
    """Redis's log is off meanwhile, and is then written afresh."""
    redis.config_set("appendonly", "no")
    yield
    redis.config_set("appendonly", "yes")
    await_rewrite(redis)


def await_rewrite(redis: Redis) -> None:
    while (log := redis.info("persistence"))["aof_rewrite_in_progress"] or log["aof_rewrite_scheduled"]:
        time.sleep(1)


class Growth:
    """Of a shard that nothing else writes to."""

    def __init__(self, shard: Shard, settings: CollectionSettings, distractors: Distractors) -> None:
        self._shard, self._settings, self._distractors = shard, settings, distractors
        self._each = INDEXED[self._settings.detail] // STRIPS
        rows = [encode(photo, self._settings).rows for photo in distractors.photos]
        self._rows = {name: np.stack([own[name] for own in rows]) for name in rows[0]}
        self._variants = self._encode_variants()

    def to(self, size: int) -> None:
        for first in range(self._shard.state().images, size, BATCH):
            last = min(first + BATCH, size)
            bounds = [first, *range(first // LOT * LOT + LOT, last, LOT), last]
            lots = [self._put(numbers) for numbers in starmap(range, pairwise(bounds))]
            for table in TABLES:
                self._append(table, *self._postings(table, lots))

    def _encode_variants(self) -> dict[str, Listed]:
        """For each table, lists (strips, features a strip, VARIANTS) and the bodies that go with them."""
        variants = np.arange(VARIANTS).reshape(-1, 1, STRIPS).repeat(self._each, axis=1)
        encoded: dict[str, Listed] = {}
        for strip in range(self._distractors.strips):
            draw = Draw(np.full((len(variants), STRIPS), strip), variants)
            pictures = zip(self._distractors.sift(draw), self._distractors.keypoints(draw), strict=True)
            for picture, (sift, keypoints) in enumerate(pictures):
                entries = encode_entries({"sift": sift, "keypoints": keypoints}, self._settings)
                for table, (lists, bodies) in entries.items():
                    if table not in encoded:
                        shape = self._distractors.strips, len(lists) // STRIPS, VARIANTS
                        encoded[table] = np.empty(shape, np.int32), np.empty(shape, f"V{bodies.shape[1]}")
                    for held, new in zip(encoded[table], (lists, bodies), strict=True):
                        held[strip][:, variants[picture, 0]] = new.view(held.dtype).reshape(-1, STRIPS)
        return encoded

    def _put(self, numbers: range) -> tuple[Ints, Draw]:
        """Puts their records and rows. Returns their slots, and what they are made of."""
        draw, first = self._distractors.draw(numbers, self._each), self._shard.state().slots + 1
        rows = {name: rows[self._distractors.sources(draw)[:, 0]] for name, rows in self._rows.items()}
        self._set_rows(first, rows | {"embedding": vectors.encode(self._distractors.embeddings(draw))})
        for record in map(record_of, numbers):
            self._shard.put(Committed(record.digest, record, record.digest[::-1]), Indexed({}, {}))
        return first + np.arange(len(numbers)), draw._replace(variants=draw.variants.copy())

    def _set_rows(self, first: int, rows: Mapping[str, Bytes]) -> None:
        for name, new in rows.items():
            chunk, held = divmod(first, ROWS_A_CHUNK)
            prefix, chunk_bytes = self._shard.keys.rows(name), ROWS_A_CHUNK * new.shape[1]
            data = self._shard.rows(name, [range(first - held, first + 1)], new.shape[1])[0][:held].tobytes()
            data += new.tobytes()
            for number, at in enumerate(range(0, len(data), chunk_bytes), chunk):
                self._shard.redis.set(
                    f"{prefix}{number}", data[at : at + chunk_bytes].ljust(chunk_bytes, b"\0")
                )

    def _postings(self, table: str, lots: list[tuple[Ints, Draw]]) -> Listed:
        all_lists, all_bodies = self._variants[table]
        each, pictures = all_lists.shape[1], sum(len(slots) for slots, _ in lots)
        lists = np.empty((pictures, each * STRIPS), np.int32)
        entries = np.empty((*lists.shape, SLOT_BYTES + all_bodies.itemsize), np.uint8)
        own = slice(0)
        for slots, (strips, variants) in lots:
            draw, own = Draw(strips, variants[:, :each]), slice(own.stop, own.stop + len(slots))
            chosen = np.ravel_multi_index(draw.features(), all_lists.shape).reshape(len(slots), -1)
            lists[own], entries[own, :, :SLOT_BYTES] = all_lists.take(chosen), three_bytes(slots)[:, None]
            entries[own, :, SLOT_BYTES:] = all_bodies.take(chosen)[..., None].view(np.uint8)
            if table == "visual":
                packed = pack_keypoints(self._distractors.keypoints(draw).reshape(-1, 4))
                entries[own, :, -KEYPOINT_BYTES:] = packed.reshape(len(slots), -1, KEYPOINT_BYTES)
        return lists.ravel(), entries.reshape(lists.size, -1)

    def _append(self, table: str, lists: Ints, entries: Bytes) -> None:
        shard, width, prefix = self._shard, entries.shape[1], self._shard.keys.lists(table).encode()
        added, old = np.bincount(lists, minlength=LISTS), shard.sizes(table)
        # With the lists as their high halves, sorting the positions is a quick, stable argsort.
        order = np.arange(len(lists), dtype="<u8")
        order.view("<u4")[1::2] = lists
        order.sort()
        positions, starts = order.view("<u4")[::2], np.append(0, added.cumsum())
        kept, padding = old * width, (_room(old + added, width) - old - added) * width
        for some in batched(np.flatnonzero(added).tolist(), LISTS_A_CALL, strict=False):
            grown = {}
            for n, held in zip(some, shard.lists(table, np.array(some)), strict=True):
                new = entries.take(positions[starts[n] : starts[n + 1]], axis=0).tobytes()
                grown[prefix + n.to_bytes(3)] = (held or b"")[: kept[n]] + new + bytes(int(padding[n]))
            shard.redis.mset(grown)
        shard.redis.set(shard.keys.sizes(table), (old + added).astype(">u4").tobytes())


def _room(counts: Ints, width: int) -> Ints:
    """The entries that `shard.lua` makes room for."""
    needed = counts * width + STRING_HEADER
    step = 1 << (np.frexp(needed - 1)[1] - 3)
    return np.where(needed <= EXACT_BYTES, counts, (-(-needed // step) * step - STRING_HEADER) // width)
