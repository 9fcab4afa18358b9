"""Bringing indexes up to records that the object store has taken."""

import math
import time
from enum import Enum, auto
from typing import NamedTuple

import structlog

from resight.contract.collections import CollectionSettings
from resight.indexing.postings import encode_entries, in_format_1, local_rows
from resight.indexing.rows import appearance_rows
from resight.store import keys
from resight.store.descriptors import load_descriptors
from resight.store.documents import IndexPlan, StoredCollection
from resight.store.fingerprint import FORMAT_1_ROWS
from resight.store.pictures import PLACE_ROW, load_picture_list
from resight.store.records import Committed
from resight.store.shard import Indexed
from resight.store.stores import stores
from resight.threads import serially
from resight.vision.arrays import Descriptors
from resight.vision.duplicates.signature import signature_rows

STEP_SECONDS = 0.25  # how long a step works before it lets other steps have their turn

log = structlog.get_logger()


class Indexing(Enum):
    DONE = auto()
    UNFINISHED = auto()  # Time ran out. The next call goes on from there.
    UNDESCRIBED = auto()  # Descriptors are missing or damaged.


class Encoded(NamedTuple):
    upload_id: str
    settings: CollectionSettings
    photo: Indexed


def step_deadline() -> float:
    return time.monotonic() + STEP_SECONDS


@serially()
def encode(descriptors: Descriptors, settings: CollectionSettings) -> Indexed:
    rows = local_rows(descriptors, settings) | appearance_rows(descriptors, settings)
    return Indexed(encode_entries(descriptors, settings), rows | signature_rows(descriptors))


def encode_stored(key: str, settings: CollectionSettings) -> Indexed | None:
    """None if the descriptors are missing or damaged."""
    descriptors = load_descriptors(stores().bucket, key)
    try:
        return encode(descriptors, settings) if descriptors else None
    except LookupError, ValueError:  # Format 1 has no checksum, so its damage may show only here.
        log.exception("descriptors cannot be encoded", key=key)
        return None


def put(
    uid: str, plan: IndexPlan, committed: Committed, photo: Indexed | None = None, deadline: float = math.inf
) -> Indexing:
    """Bring one index up to a record."""
    digest, upload_id = committed.digest, committed.record.upload_id
    shard = stores().index(uid, plan).shard_of(digest)
    if shard.put(committed, photo and _fitted(photo, plan)):
        return Indexing.DONE
    for name in plan.stems:
        if photo := encode_stored(keys.Objects(uid).file(digest, upload_id, name), plan.settings):
            shard.put(committed, _fitted(photo, plan))
            return Indexing.DONE
    progress, _ = stage(uid, plan, digest, upload_id, deadline)
    return Indexing.UNFINISHED if progress is Indexing.DONE and not shard.put(committed) else progress


def stage(uid: str, plan: IndexPlan, digest: str, upload_id: str, deadline: float) -> tuple[Indexing, float]:
    """Add a file's listed pictures to an index out of sight. Also returns the share that it then has."""
    stem = keys.Objects(uid).file(digest, upload_id, plan.stems[-1])
    allowed, listed = deadline - time.monotonic(), load_picture_list(stores().bucket, stem)
    deadline = time.monotonic() + allowed  # Reading a very long list must not use up every step.
    if listed is None:
        return Indexing.UNDESCRIBED, 0
    shard, count = stores().index(uid, plan).shard_of(digest), len(listed.pictures)
    number = shard.staged(digest, upload_id, count)
    while number < count:
        picture = listed.pictures[number]
        indexed = encode_stored(keys.picture(stem, picture.serial), plan.settings)
        if indexed is None:
            shard.call("unstage", upload_id)
            return Indexing.UNDESCRIBED, 0
        entries, rows = _fitted(indexed, plan)
        placed = Indexed(entries, {**rows, PLACE_ROW: picture.row(number, count)})
        number = shard.stage(digest, upload_id, count, number, placed)
        if number < count and time.monotonic() > deadline:
            return Indexing.UNFINISHED, number / count
    return Indexing.DONE, 1


def publish(collection: StoredCollection, committed: Committed, encoded: Encoded | None = None) -> None:
    """Make a committed record searchable, then delete the file that it replaced.

    Read `collection` after the commit: an index that is being built beside the live one then either gets
    the change here, or finds it by itself.
    """
    digest, record, _ = committed
    for plan in collection.plans:
        photo = encoded.photo if encoded and encoded[:2] == (record.upload_id, plan.settings) else None
        deadline = math.inf if plan == collection.plan else 0  # Only the live index holds up the write.
        if put(collection.uid, plan, committed, photo, deadline) is not Indexing.DONE:
            stores().index(collection.uid, plan).rewind(digest)
    if record.replaced:
        discard(collection, digest, record.replaced)


def discard(collection: StoredCollection, digest: str, upload_id: str) -> None:
    """Delete an upload that no record names, and any of its pictures that are staged."""
    stores().records(collection.uid).delete_files(digest, upload_id)
    for plan in collection.plans:
        stores().index(collection.uid, plan).shard_of(digest).call("unstage", upload_id)


def _fitted(picture: Indexed, plan: IndexPlan) -> Indexed:
    if plan.format > 1:
        return picture
    return Indexed(
        in_format_1(picture.entries, plan.settings),
        {name: row for name, row in picture.rows.items() if name in FORMAT_1_ROWS},
    )
