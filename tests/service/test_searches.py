import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from resight.client import Upload
from resight.contract.methods import METHODS
from resight.store import keys
from tests.faults.breaking import paused
from tests.instance import eventually
from tests.service.looking import fill, found, path, refusal
from tests.service.queries import held
from tests.synthetic import encoded, jpeg, scene

BY_PICTURE = [method for method in METHODS if method != "text"]


@pytest.fixture(scope="module")
def twelve(client):
    collection = client.collection("twelve")
    collection.create(model="none")
    fill(collection, 12, lambda n: {"n": n, "tags": ["all", "odd" if n % 2 else "even"]})
    yield collection
    collection.drop()


@pytest.mark.parametrize("method", BY_PICTURE)
def test_every_method_obeys_a_filter_and_scores_in_order(twelve, method):
    result = twelve.search(jpeg(3), method=method, filter={"tags": "odd", "n": {"lt": 9}})
    scores = [hit.score for hit in result.hits]
    assert result.searched == 4
    assert result.hits
    assert {hit.id for hit in result.hits} <= {"1", "3", "5", "7"}
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] <= scores[0] <= 1


@pytest.mark.parametrize("method", BY_PICTURE)
def test_every_method_answers_on_an_empty_collection(collection, method):
    assert collection.search(jpeg(3), method=method).hits == []


@pytest.mark.parametrize("mode", ["similar", "sketch"])
def test_paging_reaches_every_image_once(twelve, mode):
    paged = [hit for offset in (0, 5, 10) for hit in found(twelve, 3, mode=mode, limit=5, offset=offset)]
    assert paged == found(twelve, 3, mode=mode)
    assert len(set(paged)) == 12


def test_min_score_cuts_the_tail(twelve):
    hits = twelve.search(jpeg(3), mode="similar").hits
    assert found(twelve, 3, mode="similar", min_score=(hits[0].score + hits[1].score) / 2) == ["3"]


@pytest.mark.parametrize("mode", ["match", "similar", "sketch"])
def test_a_search_by_id_leaves_that_image_out(twelve, mode):
    result = twelve.search(image_id="3", mode=mode)
    assert result.searched == 11
    assert "3" not in [hit.id for hit in result.hits]


@pytest.mark.parametrize("mode", ["match", "similar"])
def test_a_region_picks_one_half_of_a_query(twelve, mode):
    both = scene(99, (640, 240))
    both.paste(scene(4), (0, 0))
    both.paste(scene(5), (320, 0))
    for image_id, x in (("4", 0), ("5", 320)):
        assert twelve.search(encoded(both), mode=mode, region=(x, 0, 320, 240)).hits[0].id == image_id


def test_shards_do_not_change_the_answers(twelve, new_collection):
    sharded = new_collection()
    sharded.create(model="none", shards=4)
    fill(sharded, 12)
    for method in ("verified", "cross-index", "embedding", "hog"):
        one, four = (
            {h.id: h.score for h in c.search(jpeg(7), method=method).hits} for c in (twelve, sharded)
        )
        assert four == pytest.approx(one, abs=1e-3)


def test_a_comparison_agrees_with_search(twelve):
    crop = encoded(scene(2).crop((60, 30, 300, 210)))
    (hit,) = twelve.search(crop).hits
    same, other = (twelve.compare(crop, other_id=image_id) for image_id in ("2", "3"))
    assert (same.match.kind, same.score) == (hit.kind, pytest.approx(hit.score, abs=0.02))
    assert len(same.points) == same.match.inliers
    assert all(abs(x + 60 - u) < 6 and abs(y + 30 - v) < 6 for (x, y), (u, v) in same.points)
    assert other.match is None


def test_a_query_is_dropped_when_its_job_ends(twelve, stack):
    jobs = [twelve.submit_search(data) for data in (jpeg(1), jpeg(50), b"junk")]
    assert [job.poll(60).state for job in jobs] == ["succeeded", "succeeded", "failed"]
    assert jobs[2].job.error.code == "unreadable_image"
    eventually(lambda: not any(held(stack, job) for job in jobs))


def test_a_warm_search_needs_no_object_store(private_stack):
    stack = private_stack("--no-model", "--extraction", "1", "--ranking", "1")  # Each process warms itself.
    with stack.client() as client:
        collection = client.collection("warm")
        collection.create(model="none")
        fill(collection, 4)
        # Redis keeps the collection's document for a few seconds only, which could end at any moment.
        document = keys.CACHED_COLLECTION.format(name="warm")
        eventually(lambda: found(collection, 3) == ["3"] and stack.redis().persist(document))
        with paused(stack, "minio"):
            assert found(collection, 3) == ["3"]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"mode": "psychic"}, "mode"),
        ({"mode": "sketch", "method": "verified"}, "chamfer"),
        ({"limit": "0"}, "limit"),
        ({"limt": "5"}, "limt"),
        ({"region": "1,2,3"}, "region"),
        ({"filter": "{"}, "filter"),
        ({"filter": '{"n": {"above": 1}}'}, "above"),
        ({"image_id": "1"}, "exactly one"),
        ({"min_score": "nan"}, "min_score"),
    ],
)
def test_a_bad_search_is_refused_by_name(twelve, http, fields, named):
    reply = http.post(path(twelve, "searches"), data=fields, files={"image": jpeg(1)})
    assert refusal(reply) == (422, "invalid_request")
    assert named in reply.json()["error"]["message"]


def test_words_are_refused_with_the_remedy(twelve, http):
    assert "reindex" in http.post(path(twelve, "searches"), data={"text": "a bus"}).json()["error"]["message"]


def test_what_does_not_exist_is_404(twelve, http):
    for reply in (
        http.post("/v1/collections/absent/searches", files={"image": jpeg(1)}),
        http.post(path(twelve, "searches"), data={"image_id": "absent"}),
        http.get("/v1/jobs/absent"),
        http.get(f"/v1/jobs/{'0' * 16}-1"),
        http.get("/v1/absent"),
    ):
        assert refusal(reply) == (404, "not_found")


def test_waiting_clients_do_not_starve_the_gateway(collection, stack, http):
    job = collection.submit_add([Upload(jpeg(n), str(n)) for n in range(8)] * 30)

    def wait(_):
        return http.get(f"/v1/jobs/{job.id}", params={"wait": 60}).json()["state"]

    with ThreadPoolExecutor(64) as pool, stack.http() as other:
        waiters = pool.map(wait, range(64))
        time.sleep(0.3)
        assert other.post(f"/v1/jobs/{job.id}/cancel").is_success
        assert set(waiters) == {"cancelled"}


def test_a_search_starts_over_if_its_late_embedding_does_not_come(stack, client, new_collection):
    def is_queued(service):
        return client.status().services[service].queued

    collection = new_collection()
    collection.add(Upload(jpeg(0), "other"))
    with ExitStack() as silence:
        with paused(stack, "ranking"):
            search = collection.submit_search(jpeg(1))
            eventually(lambda: is_queued("ranking"))
            silence.enter_context(paused(stack, "extraction"))
        eventually(lambda: is_queued("extraction"))
    assert search.result().hits == []
