import os
import signal
from contextlib import ExitStack
from io import BytesIO

from PIL import Image

from resight.client import Upload
from resight.store import keys
from resight.vision.image.pages import BATCH_PICTURES
from tests.documents import bound
from tests.faults.breaking import crash_redis, current_log, kill_child, paused
from tests.faults.postings import index_of, postings
from tests.instance import eventually
from tests.service.looking import BUCKET, files, fill, found, ids, objects, path, refusal, uid
from tests.synthetic import encoded, jpeg, scene


def search(http, collection, seed):
    return http.post(path(collection, "searches?wait=30"), files={"image": jpeg(seed)})


def stored(stack, collection):
    return {
        key: item.last_modified
        for key, item in objects(stack, f"data/{uid(stack, collection)}/files/").items()
    }


def test_an_emptied_redis_says_so_and_is_rebuilt_without_extraction(frail, http, collection):
    fill(collection, 6, lambda n: {"n": n})
    delete = collection.submit_delete("5")
    delete.result()
    before = stored(frail, collection), postings(frail, collection.name)
    with paused(frail, "indexing"):
        frail.redis().flushall()
        reply = search(http, collection, 1)
        assert refusal(reply) == (503, "rebuilding")
        assert reply.headers["Retry-After"]
        assert collection.info().rebuild
        assert http.get(f"/v1/jobs/{delete.id}").json()["result"] == {"deleted": 1}
    assert [found(collection, n, filter={"n": n}) for n in (1, 5)] == [["1"], []]
    assert (stored(frail, collection), postings(frail, collection.name)) == before


def test_writes_that_redis_forgot_are_caught_up_before_it_answers(frail, collection):
    fill(collection, 3)
    log = current_log(frail)
    size = log.stat().st_size
    collection.delete("0")
    collection.add([Upload(jpeg(10), "1"), Upload(jpeg(3), "3")])
    crash_redis(frail, log.stat().st_size - size)
    assert [found(collection, seed) for seed in (0, 1, 10, 2, 3)] == [[], [], ["1"], ["2"], ["3"]]
    collection.add(Upload(jpeg(11), "1"))
    assert found(collection, 11) == ["1"]


def test_a_shard_that_took_half_a_call_is_built_again(frail, collection):
    fill(collection, 3)
    whole, (shard,) = postings(frail, collection.name), index_of(frail, collection.name).shards
    sizes = shard.keys.sizes("visual")
    with frail.redis().pipeline() as half:
        half.hincrby(shard.keys["state"], "torn").bitfield(sizes).incrby("u32", "#7", 1).execute()
        half.execute()
    collection.add(Upload(jpeg(1), "1"))
    assert found(collection, 1) == ["1"]
    assert postings(frail, collection.name) == whole
    assert shard.sizes("visual").sum() + shard.sizes("code").sum() == whole.total()


def test_an_accepted_write_outlives_its_messages(frail, collection):
    with paused(frail, "extraction"):
        job = collection.submit_add([Upload(jpeg(n), str(n)) for n in range(4)])
        assert frail.redis().delete("resight.extraction.live")
    assert len(job.result().added) == 4


def test_a_task_delivered_twice_indexes_once(frail, collection):
    with paused(frail, "extraction"):
        job = collection.submit_add([Upload(jpeg(n), str(n)) for n in range(4)])
        messages = frail.redis().lrange("resight.extraction.live", 0, -1)
        frail.redis().lpush("resight.extraction.live", *messages)
    job.result()
    collection.delete("0", "1")
    frail.redis().lpush("resight.extraction.live", *messages)
    collection.add(Upload(jpeg(9), "9"))
    assert ids(collection) == ["2", "3", "9"]
    indexed = postings(frail, collection.name)
    collection.reindex()
    assert postings(frail, collection.name) == indexed


def test_a_file_that_kills_its_worker_fails_alone(frail, collection):
    slow = encoded(Image.new("RGB", (9000, 9000), "teal"), "PNG")
    job = collection.submit_add([Upload(slow, "killer"), Upload(jpeg(1), "innocent")])
    step, redis = f"resight:board:step:{job.id}/0", frail.redis()
    for attempt in range(1, 6):
        eventually(lambda: int(redis.hget(step, "attempts")) == attempt)  # noqa: B023
        kill_child(frail, "extraction")
    result = job.result()
    assert result.added == ["innocent"]
    assert [(failure.id, failure.code) for failure in result.failed] == [("killer", "worker_lost")]


def test_a_store_that_is_down_is_named(frail, http, collection):
    fill(collection, 1)
    for name, called in (("minio", "object store"), ("redis", "Redis")):
        store = frail.pid(name)
        os.kill(frail.pid("up"), signal.SIGSTOP)
        try:
            os.killpg(store, signal.SIGKILL)
            eventually(lambda: http.get("/readyz").status_code == 503)
            for reply in (
                search(http, collection, 0),
                http.post(path(collection, "images"), files={"image": jpeg(1)}),
            ):
                assert refusal(reply) == (503, "store_unavailable")
                assert called in reply.json()["error"]["message"]
            assert http.get("/healthz").status_code == 200
        finally:
            os.kill(frail.pid("up"), signal.SIGCONT)
        assert found(collection, 0) == ids(collection) == ["0"]


def test_a_full_redis_refuses_adds_and_still_searches_and_deletes(frail, http, collection):
    fill(collection, 2)
    redis = frail.redis()
    limit = redis.config_get("maxmemory")["maxmemory"]
    redis.set("ballast", bytes(100_000_000))
    redis.config_set("maxmemory", int(redis.info("memory")["used_memory"] / 0.96))
    try:
        reply = http.post(path(collection, "images"), files={"image": jpeg(2)})
        assert refusal(reply) == (503, "store_unavailable")
        assert "memory is full" in reply.json()["error"]["message"]
        assert (found(collection, 0), collection.delete("1")) == (["0"], 1)
    finally:
        redis.config_set("maxmemory", limit)
        redis.delete("ballast")
    assert collection.add(Upload(jpeg(2), "2")).added == ["2"]


def test_leftovers_are_cleared_without_being_asked(frail, collection):
    fill(collection, 9)
    collection.add(Upload(jpeg(20), "0"))
    collection.delete("1")
    kept = stored(frail, collection)
    strays = [
        keys.query("forgotten", "image"),
        keys.Objects(uid(frail, collection)).file(keys.digest("2"), "0" * 16, "original"),
        keys.Objects("f" * 16).record("f" * 32),
    ]
    for key in strays:
        frail.s3().put_object(BUCKET, key, BytesIO(b"x"), 1)
    eventually(lambda: not any(objects(frail, key) for key in strays))
    eventually(lambda: postings(frail, collection.name, dead=True) == postings(frail, collection.name))
    assert stored(frail, collection) == kept

    index = index_of(frail, collection.name)
    collection.drop()
    eventually(lambda: not next(frail.redis().scan_iter(f"{index.shards[0].keys.tag}*", 100_000), None))
    collection.create(model="none")


def test_an_upload_that_waits_is_not_taken_for_a_leftover(frail, collection):
    with paused(frail, "extraction"):
        job = collection.submit_add(Upload(jpeg(1), "patient"))
        stray = keys.Objects(uid(frail, collection)).file(keys.digest("stray"), "0" * 16, "original")
        frail.s3().put_object(BUCKET, stray, BytesIO(b"x"), 1)
        eventually(lambda: not objects(frail, stray))
        assert files(frail, collection) == ["original"]
    assert job.result().added == ["patient"]


def test_a_search_outlives_the_extraction_process_that_held_its_late_parts(frail, collection):
    """A large query that is mostly something else needs its sharp pixels, which extraction keeps."""
    fill(collection, 2)
    shelf = scene(9, (1200, 900))
    shelf.paste(scene(1).resize((240, 180)), (800, 600))
    with paused(frail, "ranking"):
        submitted = collection.submit_search(encoded(shelf))
        eventually(lambda: submitted.poll().timings)
        kill_child(frail, "extraction")
    assert [hit.id for hit in submitted.result(60).hits] == ["1"]


def test_a_later_round_outlives_that_process_too_and_keeps_what_earlier_ones_found(frail, collection):
    fill(collection, 2)
    shelf = scene(9, (1200, 900))
    shelf.paste(scene(1).resize((240, 180)), (800, 600))
    pages = [scene(0, (480, 360)), *(scene(20 + n, (200, 150)) for n in range(BATCH_PICTURES - 1)), shelf]

    with ExitStack() as extraction_paused:
        with paused(frail, "ranking"):
            submitted = collection.submit_search(bound(pages, "TIFF"))
            first_round = eventually(lambda: submitted.poll().timings)
            extraction_paused.enter_context(paused(frail, "extraction"))
        eventually(lambda: len(submitted.poll().timings) == 2)
        with paused(frail, "ranking"):
            extraction_paused.close()
            eventually(lambda: not first_round.items() <= submitted.poll().timings.items())
            kill_child(frail, "extraction")
    found = {hit.id: hit.query_page for hit in submitted.result(60).hits}
    assert found == {"0": 1, "1": len(pages)}
