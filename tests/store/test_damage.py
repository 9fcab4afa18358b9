"""One damaged object harms only its own file, which is named, and can be mended, replaced or deleted."""

import hashlib
import os
import signal
from io import BytesIO

import pytest

from resight.client import ResightError, Upload
from resight.indexing.integrity import continued_sha256
from resight.stack.programs import installed_programs
from resight.store import keys
from resight.store.ranged import BLOCK_BYTES
from tests.instance import eventually
from tests.service.looking import BUCKET, files, fill, found, ids, objects, uid
from tests.store.documents import document
from tests.synthetic import jpeg


def cut(stack, key):
    data = stack.s3().get_object(BUCKET, key).data
    stack.s3().put_object(BUCKET, key, BytesIO(data), len(data) * 2 // 3)


def zero(stack, key):
    data = bytearray(stack.s3().get_object(BUCKET, key).data)
    data[len(data) // 2 : len(data) // 2 + 40] = bytes(40)
    stack.s3().put_object(BUCKET, key, BytesIO(data), len(data))


def cut_on_disk(stack, key):
    """Below MinIO, which then cannot read the object at all."""
    file = stack.home.path / "minio" / BUCKET / key / "xl.meta"
    os.truncate(file, file.stat().st_size // 2)


def remove(stack, key):
    stack.s3().remove_object(BUCKET, key)


HARMS = [cut, zero, cut_on_disk, remove]


def record_key(stack, collection, image_id):
    return keys.Objects(uid(stack, collection)).record(keys.digest(image_id))


def file_key(stack, collection, image_id, name):
    held = objects(stack, f"data/{uid(stack, collection)}/files/")
    return next(key for key in held if keys.digest(image_id) in key and name in keys.basename(key))


def named(refusals):
    return sorted({each.id for each in refusals})


def test_check_mends_records_and_descriptors_and_names_originals(collection, stack):
    fill(collection, 13)
    collection.add(Upload(document([20, 21, 22]), "pages"))
    for number, harm in enumerate(HARMS):
        harm(stack, file_key(stack, collection, str(number + 4), "descriptors"))
        harm(stack, file_key(stack, collection, str(number + 8), "original"))
        harm(stack, record_key(stack, collection, str(number)))
    zero(stack, file_key(stack, collection, "pages", "normal.2"))

    result = collection.check()
    assert (result.checked, named(result.mended)) == (14, [*"01234567", "pages"])
    assert named(result.damaged) == ["10", "11", "8", "9"]
    assert [found(collection, seed) for seed in (*range(13), 22)] == [[str(n)] for n in range(13)] + [
        ["pages"]
    ]

    collection.add([Upload(jpeg(8), "8"), Upload(jpeg(10), "10")])
    collection.delete("9", "11")
    assert collection.check().model_dump() == {"checked": 12, "mended": [], "damaged": []}


def test_a_long_original_is_hashed_a_piece_at_a_time():
    data = os.urandom(3 * BLOCK_BYTES + 1)
    answers = [continued_sha256(BytesIO(data), name, deadline=0) for name in "aaabaa"]
    assert answers == [None, None, None, None, hashlib.sha256(data).hexdigest(), None]


@pytest.mark.parametrize("harm", [cut, cut_on_disk])
def test_a_damaged_record_takes_writes_and_is_purged(collection, stack, harm):
    fill(collection, 5, lambda n: {"n": n})
    for image_id in "01234":
        harm(stack, record_key(stack, collection, image_id))
    collection.add(Upload(jpeg(10), "0"))
    assert collection.delete("1") == 1
    collection.update("2", {"more": True})
    assert (found(collection, 10), found(collection, 0), files(stack, collection, "1")) == (["0"], [], [])
    assert collection.get("2").metadata == {"n": 2, "more": True}
    assert collection.reindex(code_bits=64).images == 4

    harm(stack, record_key(stack, collection, "4"))
    harm(stack, file_key(stack, collection, "4", "original"))
    folder = stack.home.path / "minio" / BUCKET / "data" / uid(stack, collection)
    collection.drop()
    eventually(lambda: not folder.exists() or not any(folder.rglob("xl.meta")))


def test_a_rebuild_names_what_it_leaves_out(collection, stack):
    fill(collection, 4)
    remove(stack, file_key(stack, collection, "0", "original"))
    stack.s3().put_object(BUCKET, file_key(stack, collection, "1", "original"), BytesIO(b"noise"), 5)
    ran = stack.run("reindex", "-c", collection.name, "--detail", "high")
    assert (ran.returncode, "Left out: 0: " in ran.stderr, "Left out: 1: " in ran.stderr) == (1, True, True)
    assert (ids(collection), collection.info().damaged) == (["2", "3"], 2)

    cut(stack, record_key(stack, collection, "1"))  # The index has no copy of this one.
    assert named(collection.submit_reindex().result().left_out) == ["0", "1"]
    collection.add(Upload(jpeg(0), "0"))
    assert collection.delete("1") == 1
    assert (ids(collection), files(stack, collection, "1")) == (["0", "2", "3"], [])
    assert collection.info().damaged == 0


@pytest.mark.parametrize("harm", [cut, remove])
def test_a_damaged_journal_entry_fails_alone(collection, stack, harm):
    fill(collection, 1)
    journal = keys.Objects(uid(stack, collection))
    stack.s3().put_object(BUCKET, journal.write(2), BytesIO(b'{"format": 2, "coll'), 19)
    os.killpg(stack.pid("extraction"), signal.SIGSTOP)
    try:
        running = collection.submit_add(Upload(jpeg(1), "1"))
        harm(stack, journal.write(3))
    finally:
        os.killpg(stack.pid("extraction"), signal.SIGCONT)
    with pytest.raises(ResightError, match=f"{journal.write(3)} is damaged"):
        running.result()
    with stack.http() as http:
        assert http.get(f"/v1/jobs/{uid(stack, collection)}-2").json()["error"]["code"] == "damaged"
    assert collection.delete("0", "1") == 2


def test_the_number_of_a_lost_journal_entry_is_not_taken_again(collection, stack):
    fill(collection, 1)
    remove(stack, keys.Objects(uid(stack, collection)).write(1))
    stack.redis().delete(keys.JOURNAL.format(uid=uid(stack, collection)))  # as after a restart
    collection.add(Upload(jpeg(1), "0"))
    assert found(collection, 1) == ["0"]


def test_an_add_waits_for_a_model_that_is_missing_and_says_so(private_stack, tmp_path):
    (tmp_path / "servers").symlink_to(installed_programs().parent)
    stack = private_stack("--no-model", "--extraction", "1", cache=tmp_path, models=tmp_path / "empty")
    with stack.client() as client:
        collection = client.collection("pictures")
        adding = collection.submit_add(Upload(jpeg(0), "0"))
        eventually(lambda: "RESIGHT_MODELS" in (adding.poll().waiting or ""))
        assert files(stack, collection) == ["original"]
        collection.reindex(model="none")
        assert (adding.result().added, found(collection, 0)) == (["0"], ["0"])
