"""Bringing indexes up to records that the object store has taken."""

from collections.abc import Iterable, Mapping

from resight.contract.collections import CollectionSettings
from resight.indexing.postings import encode_entries, local_rows
from resight.indexing.rows import appearance_rows
from resight.store.descriptors import descriptors_key, load_descriptors
from resight.store.documents import Plan
from resight.store.records import Committed
from resight.store.shard import Indexed
from resight.store.stores import stores
from resight.vision.arrays import Descriptors


def encode(descriptors: Descriptors, settings: CollectionSettings) -> Indexed:
    rows = local_rows(descriptors, settings) | appearance_rows(descriptors, settings)
    return Indexed(encode_entries(descriptors, settings), rows)


def encode_stored(uid: str, digest: str, picture: str, plan: Plan) -> Indexed | None:
    """None if the picture has no descriptors for this plan."""
    descriptors = load_descriptors(stores().bucket, descriptors_key(uid, digest, picture, plan.settings))
    return encode(descriptors, plan.settings) if descriptors else None


def put(uid: str, plan: Plan, committed: Committed, indexed: Indexed | None = None) -> bool:
    """Bring one index up to a record. False if its picture must be extracted first."""
    shard = stores().index(uid, plan).shard_of(committed.digest)
    if shard.put(committed, indexed):
        return True
    indexed = encode_stored(uid, committed.digest, committed.record.picture, plan)
    return indexed is not None and shard.put(committed, indexed)


def publish(
    name: str, uid: str, changes: Iterable[Committed], ready: Mapping[tuple[str, Plan], Indexed]
) -> None:
    """Make committed records searchable, then delete the pictures that they replaced.

    `ready` has what is already encoded, by picture and plan. The collection is read only now, after the
    commits, so that an index being built beside the live one either gets a change here or finds it itself.
    """
    plans = stores().collections.get(name, uid).plans
    for committed in changes:
        digest, record, _ = committed
        for plan in plans:
            if not put(uid, plan, committed, ready.get((record.picture, plan))):
                stores().index(uid, plan).rewind(digest)
        if record.replaced:
            stores().records(uid).delete_files(digest, record.replaced)
