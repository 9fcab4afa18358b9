"""A store that one release wrote must open, whole, in every later one. Never renew a released file.

`python -m tests.store.test_format` writes the file of the current format.
"""

import os
import signal
import tarfile
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from resight.client import ResightError, Upload
from resight.contract.collections import CollectionSettings
from resight.store import fingerprint
from resight.store.documents import DESCRIPTOR_FORMAT, FORMAT, IndexPlan, Record
from resight.store.keys import digest
from tests.faults.postings import index_of
from tests.instance import Instance, eventually
from tests.service.looking import BUCKET, found, ids, objects, uid
from tests.store.documents import document
from tests.synthetic import jpeg

HERE = Path(__file__).parent
NAME = "stored"


def write_store():
    with TemporaryDirectory() as home:
        stack = Instance(home).start()
        try:
            collection = stack.client().collection(NAME)
            collection.create(originals="preview")
            collection.add(Upload(jpeg(1), "preview/é.jpg", {"year": 1999}))
            collection.add(Upload(document([7, 8]), "pages"))
            collection.reindex(originals="keep")
            collection.add([Upload(jpeg(1), "twin"), Upload(jpeg(2), "deleted")])
            collection.update("twin", {"tags": ["a", "b"]})
            collection.delete("deleted")
            collection.find_duplicates()
            os.killpg(stack.pid("extraction"), signal.SIGSTOP)
            collection.submit_add(Upload(jpeg(3), "accepted"))
            with tarfile.open(HERE / f"format-{FORMAT}.tar.gz", "w:gz") as archive:
                for key, item in (objects(stack, "data/") | objects(stack, "collections/")).items():
                    header = tarfile.TarInfo(key)
                    header.size = item.size
                    archive.addfile(header, BytesIO(stack.s3().get_object(BUCKET, key).data))
            os.killpg(stack.pid("extraction"), signal.SIGCONT)
        finally:
            stack.stop()


def put_store(stack, name, number, edit=dict):
    """Puts a format's store in the bucket as this collection, after `edit` has changed its objects."""
    with tarfile.open(HERE / f"format-{number}.tar.gz") as archive:
        stored = {member.name: archive.extractfile(member).read() for member in archive}
    old, fresh = next(iter(stored)).split("/")[1], os.urandom(8).hex()  # so that Redis knows nothing of it
    for key, data in edit(stored).items():
        data = data.replace(old.encode(), fresh.encode()).replace(f'"{NAME}"'.encode(), f'"{name}"'.encode())
        stack.s3().put_object(BUCKET, key.replace(old, fresh).replace(NAME, name), BytesIO(data), len(data))


@pytest.fixture
def restore(stack, new_collection):
    def put(number, edit=dict):
        collection = new_collection()
        put_store(stack, collection.name, number, edit)
        return collection

    return put


def without_descriptors(stored):
    return {key: data for key, data in stored.items() if "/descriptors-" not in key}


def is_upgraded(stack, collection):
    return index_of(stack, collection.name).plan.format == DESCRIPTOR_FORMAT


@pytest.mark.parametrize("edit", [dict, without_descriptors])
def test_format_1_opens_whole(stack, http, restore, edit):
    collection = restore(1, edit)
    eventually(lambda: ids(collection) == ["accepted", "preview/é.jpg", "twin"])
    was_upgraded = False
    while not was_upgraded:
        was_upgraded = is_upgraded(stack, collection)
        assert [sorted(found(collection, seed)) for seed in (1, 3)] == [
            ["preview/é.jpg", "twin"],
            ["accepted"],
        ]
        assert found(collection, 1, mode="similar", filter={"tags": "b"}) == ["twin"]
        assert found(collection, 1, mode="sketch", filter={"year": 1999}) == ["preview/é.jpg"]
        assert collection.original("twin")[:2] == collection.thumbnail("preview/é.jpg")[:2] == b"\xff\xd8"
    assert ids(collection, filter={"file:format": "jpeg"}) == ["accepted", "twin"]
    assert [(g.keep.id, g.extras[0].id) for g in collection.duplicates()] == [("twin", "preview/é.jpg")]
    assert http.get(f"/v1/jobs/{uid(stack, collection)}-4").json()["result"] == {"deleted": 1}
    assert collection.submit_delete("twin").id.endswith("-6")


def test_format_2_opens_whole(stack, http, restore):
    collection = restore(2)
    eventually(lambda: ids(collection) == ["accepted", "pages", "preview/é.jpg", "twin"])
    assert [(hit.id, hit.page) for hit in collection.search(jpeg(8)).hits] == [("pages", 2)]
    assert found(collection, 1, mode="similar", filter={"tags": "b", "file:format": "jpeg"}) == ["twin"]
    assert [(g.keep.id, g.extras[0].id) for g in collection.duplicates()] == [("twin", "preview/é.jpg")]
    assert http.get(f"/v1/jobs/{uid(stack, collection)}-5").json()["result"] == {"deleted": 1}
    assert collection.check().model_dump() == {"checked": 4, "mended": [], "damaged": []}


def test_an_upgrade_finds_the_other_pages_and_keeps_a_file_that_it_cannot_read(stack, restore):
    def edit(stored):
        original = next(key for key in stored if digest("twin") in key and key.endswith("/original"))
        preview = next(key for key in stored if key.endswith("/preview"))
        return stored | {original: document([1, 7, 8]), preview: b"noise"}

    collection = restore(1, edit)
    eventually(lambda: ids(collection) and is_upgraded(stack, collection))
    assert [(hit.id, hit.page) for hit in collection.search(jpeg(8)).hits] == [("twin", 3)]
    assert sorted(found(collection, 1)) == ["preview/é.jpg", "twin"]
    assert "could not be read again" in collection.get("preview/é.jpg").damage


def test_an_upgrade_waits_until_redis_has_room_for_two_indexes(private_stack):
    stack = private_stack("--extraction", "1", "--ranking", "1")
    with stack.redis() as redis, stack.client() as client:
        redis.setrange("ballast", 50_000_000, "x")  # so that the few pictures do not change the shares
        redis.config_set("maxmemory", round(1.7 * redis.info("memory")["used_memory"]))
        put_store(stack, NAME, 1)
        collection = client.collection(NAME)
        eventually(lambda: ids(collection) == ["accepted", "preview/é.jpg", "twin"])
        eventually(lambda: "upgrade put off" in stack.log("indexing"))
        assert not collection.add(Upload(jpeg(4), "meanwhile")).failed
        assert found(collection, 4) == ["meanwhile"]
        assert not is_upgraded(stack, collection) and collection.info().rebuild is None

        redis.config_set("maxmemory", 10 * redis.info("memory")["used_memory"])
        eventually(lambda: is_upgraded(stack, collection))
        assert [found(collection, seed) for seed in (3, 4)] == [["accepted"], ["meanwhile"]]


def test_the_index_that_format_1_left_in_redis_keeps_its_name():
    def name(**settings):
        plan = IndexPlan(settings=CollectionSettings(shards=1, **settings), format=1)
        return fingerprint.index_name("cb0d607a2cbf7272", plan)

    assert name() == "61e37a6783"
    assert name(code_bits=256) != "aa57772468"  # Those codes have changed.


def test_a_newer_format_is_refused():
    with pytest.raises(ResightError, match="Upgrade"):
        Record.model_validate_json(f'{{"format": {FORMAT + 1}, "version": [1, 0]}}')


def test_an_index_that_was_built_another_way_has_another_name(monkeypatch):
    def name(**settings):
        return fingerprint.index_name("uid", IndexPlan(settings=CollectionSettings(**settings)))

    changes = [
        {},
        {"model": "none"},
        {"detail": "high"},
        {"code_bits": 64},
        {"alpha": 0.1},
        {"whiten": False},
    ]
    names = [name(**change) for change in changes]
    monkeypatch.setattr(fingerprint, "fingerprint", lambda *_: "another vocabulary")
    assert len({*names, name()}) == len(changes) + 1


if __name__ == "__main__":
    write_store()
