"""What we ask of an S3 store, on two real ones."""

import io
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from minio import Minio
from minio.versioningconfig import VersioningConfig

from resight.store.bucket import PART_BYTES, Bucket, attempts


def test_plain_calls(bucket):
    for key in ("a/2", "a/1", "a/b/3", "c"):
        bucket.put(key, key.encode())
    assert [listed.key for listed in bucket.walk("a/")] == ["a/1", "a/2", "a/b/3"]
    assert [listed.key for listed in bucket.walk("a/", after="a/1")] == ["a/2", "a/b/3"]
    assert sorted(bucket.children("a/")) == ["a/1", "a/2", "a/b/"]
    assert bucket.get("c") == (b"c", next(bucket.walk("c")).etag)
    bucket.delete(["c", "never there"])
    assert (bucket.get("c"), bucket.open("c"), bucket.download("c")) == (None, None, None)


def test_a_swap_needs_the_current_etag(bucket):
    first = bucket.swap("key", b"1", None)
    assert bucket.swap("key", b"2", None) is None
    assert bucket.swap("key", b"3", first)
    assert bucket.swap("key", b"4", first) is None
    assert bucket.get("key").data == b"3"


def test_five_writers_lose_no_update_and_meet_no_false_outage(bucket):
    def increment(writer):
        for _ in attempts("the list"):
            found = bucket.get("list")
            if bucket.swap("list", found.data + bytes([writer]), found.etag):
                return

    bucket.put("list", b"")
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(increment, range(60)))
    assert sorted(bucket.get("list").data) == list(range(60))


def test_a_large_object_goes_in_parts_and_reads_as_a_file(bucket):
    chance = random.Random(1)
    data = chance.randbytes(PART_BYTES + 5_000_001)
    bucket.upload("film", io.BytesIO(data), len(data))
    assert next(bucket.walk("film")).etag.endswith("-2")
    chunks, size = bucket.download("film")
    assert (b"".join(chunks), size) == (data, len(data))
    plain = io.BytesIO(data)
    with bucket.open("film") as file:
        for _ in range(40):
            place = chance.choice(
                [(chance.randrange(len(data) + 9), 0), (-chance.randrange(9000), 2), (7, 1)]
            )
            size = chance.choice([0, 1, 5000, 3_000_000, -1])
            assert (file.seek(*place), file.read(size)) == (plain.seek(*place), plain.read(size))


@pytest.mark.parametrize("data", [b"", b"small"])
def test_a_small_object_opens(bucket, data):
    bucket.upload("key", io.BytesIO(data), len(data))
    with bucket.open("key") as file:
        assert file.read() == data
    assert b"".join(bucket.download("key").chunks) == data


def test_a_versioned_bucket_keeps_nothing_that_was_deleted_or_overwritten(settings):
    key, secret = settings.s3_access_key.get_secret_value(), settings.s3_secret_key.get_secret_value()
    s3 = Minio(settings.s3_url.removeprefix("http://"), access_key=key, secret_key=secret, secure=False)
    s3.make_bucket(settings.s3_bucket)
    s3.set_bucket_versioning(settings.s3_bucket, VersioningConfig("Enabled"))
    bucket = Bucket(settings)
    for name in ("gone", "gone-not"):
        bucket.put(name, b"1")
        bucket.put(name, b"2")
    assert bucket.swap("gone-not", b"3", bucket.get("gone-not").etag)
    Bucket(settings).delete(["gone"])
    versions = s3.list_objects(settings.s3_bucket, recursive=True, include_version=True)
    assert [item.object_name for item in versions if not item.is_dir] == ["gone-not"]
    assert bucket.get("gone-not").data == b"3"
