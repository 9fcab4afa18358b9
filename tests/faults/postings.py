"""An index's entries, read straight from Redis."""

from collections import Counter

import numpy as np

from resight.store.documents import StoredCollection
from resight.store.index import Index
from resight.store.redis import Nodes
from resight.store.shard import TABLES
from resight.vision.index.tables import SLOT_BYTES
from tests.service.looking import BUCKET


def index_of(stack, name):
    collection = StoredCollection.model_validate_json(
        stack.s3().get_object(BUCKET, f"collections/{name}.json").data
    )
    return Index(Nodes(stack.environment["RESIGHT_REDIS_URL"]), collection.uid, collection.plan)


def postings(stack, name, *, dead=False):
    """How often each (id, table, list, body) occurs. With `dead`, deleted images' count too, under None."""
    index = index_of(stack, name)
    (shard,), ids, found = index.shards, {slot: image_id for image_id, slot in index.walk()}, Counter()
    for table in TABLES:
        lists, width = (
            np.flatnonzero(shard.sizes(table)),
            shard.state().widths.get(shard.keys.lists(table), 0),
        )
        for number, data in zip(lists.tolist(), shard.lists(table, lists) if len(lists) else [], strict=True):
            for at in range(0, len(data or b""), width):
                slot = int.from_bytes(data[at : at + SLOT_BYTES])
                if slot in ids or (dead and slot):
                    found[ids.get(slot), table, number, data[at + SLOT_BYTES : at + width]] += 1
    return found
