"""A shard on a real Redis, held against a dictionary."""

import secrets

import numpy as np
import pytest

from resight.contract.collections import CollectionSettings
from resight.contract.files import Place
from resight.contract.images import Image
from resight.store import keys
from resight.store.documents import IndexPlan, Record
from resight.store.index import Index
from resight.store.mirror import Mirror
from resight.store.pictures import PLACE_ROW, StoredPicture
from resight.store.records import Committed
from resight.store.redis import Nodes
from resight.store.shard import LISTS, TABLES, Indexed

SOME_LISTS = np.array([0, 1, 256, 70_000, LISTS - 1])


@pytest.fixture
def index(stack):
    index = Index(
        Nodes(stack.environment["RESIGHT_REDIS_URL"]),
        secrets.token_hex(8),
        IndexPlan(settings=CollectionSettings()),
    )
    index.open(0, empty=True)
    (shard,) = index.shards
    yield index
    shard.call("close")
    compact(shard)
    shard.forget()
    assert not list(shard.redis.scan_iter(f"{shard.keys.tag}*", 10_000))


def compact(shard):
    for table in TABLES:
        shard.compact(table, np.flatnonzero(shard.sizes(table)))
    shard.call("compact_rows", 0)


def change(image_id, revision, upload_id, random, pictures=1):
    image = Image(id=image_id, filename="", sha256="", bytes=1, width=1, height=1, frames=1, metadata={})
    record = Record(
        version=(revision, 0), revision=revision, image=image if upload_id else None, upload_id=upload_id
    )
    indexed = [picture(random, number, pictures) for number in range(pictures)]
    return Committed(keys.digest(image_id), record, str(revision)), indexed


def picture(random, number, pictures):
    count = random.choice([0, 3, 40, 1200 // pictures])
    entries = random.choice(SOME_LISTS, count), random.integers(0, 256, (count, 20), np.uint8)
    rows = {"code": random.integers(1, 256, 7, np.uint8)}
    if pictures > 1:
        stored = StoredPicture(serial=number, place=Place(page=number + 1), size=(1, 1), box=(0, 0, 1, 1))
        rows[PLACE_ROW] = stored.row(number, pictures)
    return Indexed({"visual": entries}, rows)


def advance(index, committed, indexed):
    """One call's worth of indexing a file. Whether that finished it."""
    shard, name = index.shard_of(committed.digest), (committed.digest, committed.record.upload_id)
    if len(indexed) == 1:
        return shard.put(committed, indexed[0])
    if shard.put(committed):
        return True
    number = shard.staged(*name, len(indexed))
    for _ in range(2):
        assert shard.stage(*name, len(indexed), number, indexed[number]) == number + 1
    return False


def held(shard):
    entries = (
        np.frombuffer(data or b"", np.uint8).reshape(-1, 23) for data in shard.lists("visual", SOME_LISTS)
    )
    return sorted(
        (number, int.from_bytes(entry[:3]), entry[3:].tobytes())
        for number, listed in zip(SOME_LISTS, entries, strict=True)
        for entry in listed
        if entry[:3].any()
    )


@pytest.mark.parametrize("seed", range(4))
def test_changes_in_any_order_and_repeated_leave_the_last_of_each(index, seed):
    random, (shard,) = np.random.default_rng(seed), index.shards
    changes = [
        change(str(random.integers(6)), revision, upload_id, random, random.choice([1, 1, 3, 19]))
        for revision in range(1, 30)
        for upload_id in [f"p{revision}" if random.random() < 0.7 else ""]
    ]
    by_upload = {committed.record.upload_id: indexed for committed, indexed in changes}
    waiting, mirror = changes * 2, Mirror(index, index.states())
    while waiting:
        turn = random.integers(len(waiting))
        if advance(index, *waiting[turn]):
            del waiting[turn]
        if random.random() < 0.1:
            compact(shard)
        mirror.follow(index.states())
        assert seen(mirror) == {upload_id: codes(by_upload[upload_id]) for upload_id in seen(mirror)}
    shard.call("unstage_idle", -1)  # files that were overtaken while they were being staged
    compact(shard)

    last = {committed.digest: (committed.record, indexed) for committed, indexed in changes}
    standing = {record.image.id: indexed for record, indexed in last.values() if record.image}
    slots, state = dict(index.walk()), shard.state()
    assert slots.keys() == standing.keys()
    assert (state.images, state.pictures) == (len(standing), sum(map(len, standing.values())))
    assert state.dead == state.slots - state.pictures
    assert held(shard) == sorted(
        (number, slots[image_id] + offset, body.tobytes())
        for image_id, indexed in standing.items()
        for offset, each in enumerate(indexed)
        for number, body in zip(*each.entries["visual"], strict=True)
    )
    assert shard.sizes("visual").sum() == len(held(shard))
    (rows,) = shard.rows("code", [range(state.slots + 1)], 7)
    assert rows.any(axis=1).tolist() == mirror.select(None).tolist()


def codes(indexed):
    return [each.rows["code"].tolist() for each in indexed]


def seen(mirror):
    """The rows of the pictures that a search would see, by upload."""
    slots, found = np.flatnonzero(mirror.select(None)).tolist(), {}
    for slot, record in zip(slots, mirror.records(slots), strict=True):
        assert slot in mirror.slots_of(mirror.files[slot])
        found.setdefault(record.upload_id, []).append(mirror.rows("code")[slot].tolist())
    return found


def test_a_shard_that_missed_writes_which_the_journal_has_forgotten_is_dropped(index):
    (shard,) = index.shards
    index.settle(5)
    for first_write, torn in (6, 0), (7, 1):
        shard.redis.hset(shard.keys["state"], "run", "an earlier one")
        index.open(first_write, 9)
        assert shard.state().torn == torn


def test_compaction_finds_the_lists_that_hold_a_slot(index):
    random, (shard,) = np.random.default_rng(2), index.shards
    for revision in range(1, 12):
        advance(index, *change(str(revision), revision, f"p{revision}", random))
    for slot in range(12):
        marked = np.arange(slot + 1) == slot  # Later slots lie past its end, and padding has slot 0.
        expected = sorted({number for number, owner, _ in held(shard) if owner == slot})
        assert shard.lists_with("visual", np.append(SOME_LISTS, 5), marked, 23).tolist() == expected


def test_a_long_list_wastes_little_memory(index):
    random, (shard,) = np.random.default_rng(0), index.shards
    for revision in range(1, 40):
        advance(index, *change(str(revision), revision, f"p{revision}", random))
    used = shard.redis.memory_usage(shard.keys.lists("visual").encode() + bytes(3))
    assert used < 1.27 * 23 * shard.sizes("visual")[0]


@pytest.mark.parametrize("shards", [2, 3, 7])
def test_shards_lie_in_different_parts_of_a_cluster(shards):
    slots = [keys.key_slot(keys.shard_tag("abc", number, shards).encode()) for number in range(shards)]
    assert [slot * shards // 16384 for slot in slots] == list(range(shards))
