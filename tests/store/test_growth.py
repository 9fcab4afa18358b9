"""The scale benchmark loads its distractors in bulk. That must leave what real adds would."""

import secrets

import numpy as np
import skimage.data

from benchmarks import growth
from benchmarks.distractors import Distractors
from resight.contract.collections import CollectionSettings
from resight.extraction.parts import describe
from resight.indexing.publish import encode
from resight.store.documents import IndexPlan
from resight.store.index import Index
from resight.store.records import Committed
from resight.store.redis import Nodes
from resight.store.shard import TABLES
from resight.vision.image.decode import decode, encode_jpeg
from tests.store.test_shard import compact

SETTINGS = CollectionSettings(model="none")


def test_distractors_get_the_lists_that_their_descriptors_would(stack):
    photo = describe(decode(encode_jpeg(skimage.data.astronaut(), 90), 512, 10**8), SETTINGS)
    distractors = Distractors([photo | {"embedding": np.ones(8, np.float32)}])
    nodes, plan = Nodes(stack.environment["RESIGHT_REDIS_URL"]), IndexPlan(settings=SETTINGS)
    indexes = [Index(nodes, secrets.token_hex(8), plan) for _ in range(2)]
    for index in indexes:
        index.open(0, empty=True)
    bulk, plain = (index.shards[0] for index in indexes)

    loader = growth.Growth(bulk, SETTINGS, distractors)
    for size in 5, 12:
        loader.to(size)
    for number in range(12):
        described, record = distractors.described(number), growth.record_of(number)
        strongest = {name: described[name][:400] for name in ("sift", "keypoints")}
        plain.put(Committed(record.digest, record, "etag"), encode(described | strongest, SETTINGS))

    for table in TABLES:
        lists = np.flatnonzero(plain.sizes(table))
        assert len(lists) > 64 and np.array_equal(bulk.sizes(table), plain.sizes(table))
        assert bulk.lists(table, lists) == plain.lists(table, lists)
    for shard in bulk, plain:
        shard.call("close")
        compact(shard)
        shard.forget()
